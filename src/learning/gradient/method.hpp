#pragma once

#include <memory>
#include <span>

#include "fovea/learning/evaluator.hpp"
#include "learning/engine/simulation.hpp"

namespace fovea::learning {

/// A way to differentiate the loss, on the ranks that share a network's neurons.
class Method {
 public:
  virtual ~Method() = default;

  /// Collective. Returns the records' loss. Unless `gradient` is empty, it must be zero and gets
  /// their gradient, with the synapses' part as `chain_gains` expects it.
  /// @param records The longest first.
  virtual Loss evaluate(const Network& network, Batch records, std::span<double> gradient) = 0;

  [[nodiscard]] const Cost& cost() const { return cost_; }

 protected:
  void count_updates(std::size_t updates) { cost_.updates += static_cast<std::int64_t>(updates); }
  void count_fold() { ++cost_.folds; }
  void note_storage(double bytes) { cost_.storage = std::max(cost_.storage, bytes); }

 private:
  Cost cost_;
};

/// These forms need a gradient to fill, and a simulation on one rank that outlives them.
[[nodiscard]] std::unique_ptr<Method> make_forward_adjoint(Simulation& simulation,
                                                           GradientMethod form);

[[nodiscard]] std::unique_ptr<Method> make_windowed_adjoint(MPI_Comm comm, const Layout& layout,
                                                            const Scheme& scheme,
                                                            const EvaluatorOptions& options);

}  // namespace fovea::learning
