#pragma once

// The adjoint method: TSSolve forward, then TSAdjointSolve back over the same stages.

#include <memory>
#include <span>

#include "learning/gradient/method.hpp"
#include "learning/gradient/tangent.hpp"

namespace fovea::learning {

class Adjoint final : public Method, private TrajectoryHooks {
 public:
  /// What is carried back in place of the network's own residuals; at most one is given.
  struct Source {
    std::span<const double> direction{};  ///< The outputs' derivative along this.
    const Network* other = nullptr;       ///< This network's residuals, whose loss is returned.
  };

  /// `simulation` must outlive it.
  Adjoint(Simulation& simulation, const EvaluatorOptions& options);

  Loss evaluate(const Network& network, Batch records, std::span<double> gradient) override {
    return evaluate(network, records, gradient, Source{{}, nullptr});
  }
  Loss evaluate(const Network& network, Batch records, std::span<double> gradient, Source source);

 private:
  [[nodiscard]] double bytes(std::size_t steps, std::size_t stretch) const;
  [[nodiscard]] std::size_t leanest_stretch(std::size_t steps) const;
  [[nodiscard]] std::size_t batch_size(Batch records) const;
  std::size_t choose_stretch(std::size_t rows);
  Loss run_forward(Batch batch, std::size_t stretch);
  void store(std::size_t point) override;
  void recall(std::size_t point) override;
  void step_tangent(std::size_t step) override { tangent_->advance(step); }
  void copy_state(ConstRows from, Rows to);

  Simulation& simulation_;
  double budget_;
  bool whole_tape_pays_;
  double step_bytes_;  ///< All ranks must plan alike, so these are the neediest's.
  double state_bytes_;
  std::unique_ptr<Tangent> tangent_;
  bool has_direction_ = false;
  std::size_t steps_ = 0;
  std::size_t stretch_ = 0;       ///< Steps between checkpoints; 0 when no gradient is wanted.
  std::size_t last_stretch_ = 0;  ///< Where it begins. It needs no checkpoint.
  std::size_t accumulated_ = 0;   ///< The steps from here on have given their share of dE/dA.
  std::span<double> gradient_;
  Matrix checkpoints_;
};

}  // namespace fovea::learning
