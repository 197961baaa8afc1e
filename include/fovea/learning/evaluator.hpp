#pragma once

// Loss, gradient and Gauss-Newton matrix of a network on records, by any method.

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "fovea/learning/network.hpp"
#include "fovea/learning/record.hpp"
#include "fovea/learning/scheme.hpp"

namespace fovea {
class Run;
}

namespace fovea::learning {

enum class GradientMethod {
  adjoint,          ///< Forward, then backward in time.
  forward_adjoint,  ///< Forward only, restarted whenever digits are at risk.
  sensitivity,      ///< Forward only, carrying du/dp.
  one_pass,         ///< The forward adjoint without restarts: for short horizons only.
  two_pass          ///< The same in N^2 storage, at the price of a second run.
};

/// The limit of every method but the adjoint.
inline constexpr std::size_t most_neurons_forward = 256;

/// The most records that the adjoint steps together.
inline constexpr std::size_t largest_batch = 48;

/// What the ranks share out.
enum class Sharing { automatic, records, neurons };

/// Whether ranks gain by sharing out the neurons of such a network.
[[nodiscard]] bool is_worth_splitting(const Layout& layout, GradientMethod method);

/// A jumping window: at each step only the blocks of neurons that move are stepped.
struct WindowOptions {
  bool enabled = false;
  std::size_t block_size = 64;
  std::size_t capacity = 0;  ///< Most neurons in the window; 0 to go by `share`.
  double share = 1;          ///< Of all neurons.
  /// A block rests while its |du/dt| is below this share of the largest seen so far.
  double threshold = 1e-5;
};

struct EvaluatorOptions {
  GradientMethod method = GradientMethod::adjoint;
  Sharing sharing = Sharing::automatic;
  /// Bytes per rank for the adjoint's trajectory. Past it, stretches are recomputed from
  /// checkpoints.
  double memory_budget = 1e9;
  WindowOptions window{};
  /// Only one gradient is wanted, so a long trajectory cannot repay its memory by being reused.
  bool single_use = false;
};

/// R'R, with R the Jacobian of the weighted residuals. An initial state touches only its own
/// records, so the matrix is kept as an arrow: the shared block, and a strip for each state.
struct Curvature {
  std::size_t shared_size = 0;  ///< Parameters before the initial states.
  std::vector<double> shared;   ///< Symmetric, by rows.
  /// For each neuron of each initial state, a row over the shared parameters and then that state.
  std::vector<double> strips;
};

struct Trajectory {
  std::vector<double> outputs;  ///< A row for each point.
  std::vector<double> states;   ///< A row for each point that was asked for.
  std::vector<double> lowest;   ///< Each neuron's extremes over all points.
  std::vector<double> highest;
};

/// What the evaluations so far have cost this rank.
struct Cost {
  std::int64_t evaluations = 0;  ///< Of the gradient.
  std::int64_t updates = 0;      ///< Steps of single neurons, forward in time.
  std::int64_t folds = 0;        ///< Restarts of the forward adjoint.
  double storage = 0;            ///< Most bytes held for the method's own state.
};

/// All calls are collective, with the same arguments on every rank, and so are their results.
/// A run that overflows gives a loss that is not finite. If the layout is a part, networks and
/// gradients hold only its synapses, and the method must be the adjoint.
class Evaluator {
 public:
  /// Serves every network with this layout, whatever its number of initial states.
  /// Throws InputError if the method cannot handle it.
  Evaluator(MPI_Comm comm, const Layout& layout, const Scheme& scheme,
            const EvaluatorOptions& options = {});
  ~Evaluator();

  Loss loss(const Network& network, std::span<const Record> records);

  /// Fills `gradient`, which has the size of the parameters, with that of `Loss::fit`.
  /// The one-pass and two-pass methods throw InputError rather than lose their digits.
  Loss gradient(const Network& network, std::span<const Record> records,
                std::span<double> gradient);

  /// The same by sensitivities, whatever the method, and the Gauss-Newton matrix too.
  Loss curvature(const Network& network, std::span<const Record> records,
                 std::span<double> gradient, Curvature& curvature);

  /// product = R'R `direction`, by a tangent forward and an adjoint back. No matrix is formed.
  void curvature_times(const Network& network, std::span<const Record> records,
                       std::span<const double> direction, std::span<double> product);
  /// R'r with R taken at `network` but the residuals r at `other`, whose loss is returned.
  Loss chord_gradient(const Network& network, const Network& other, std::span<const Record> records,
                      std::span<double> gradient);
  /// A free run of all neurons. @param points Where to keep the state, in rising order.
  Trajectory simulate(const Network& network, const Record& record,
                      std::span<const std::size_t> points = {});

  [[nodiscard]] Cost cost() const;
  [[nodiscard]] MPI_Comm comm() const;
  [[nodiscard]] GradientMethod method() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Compares the gradient with central differences along a few random directions in each group of
/// parameters, and returns the largest difference, relative to the gradient's size. Collective.
[[nodiscard]] double check_gradient(Evaluator& evaluator, const Network& network,
                                    std::span<const Record> records);

/// Does that, and puts the result into the summary and the report.
void report_gradient_check(Evaluator& evaluator, const Network& network,
                           std::span<const Record> records, Run& run);

}  // namespace fovea::learning
