#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fovea/attention/scheduler.hpp"
#include "fovea/dynamics/kinetic.hpp"
#include "fovea/energy/energy.hpp"
#include "fovea/energy/layout.hpp"
#include "fovea/energy/quadratic.hpp"
#include "fovea/run/effort.hpp"
#include "fovea/run/run.hpp"

namespace fovea {

/// The state of a relaxation between two rounds.
struct Snapshot {
  Attendance attendance{};
  double time = 0;  ///< Of the neurons' clock; for a discrete problem, in steps.
  std::int64_t window = 0;
  std::span<const Node> real{};       ///< The window's owned rows, if the neurons are analog.
  std::span<const double> outputs{};  ///< Of all owned rows, likewise.
  /// Collective. For a discrete problem, the objective of the best state so far or, within an
  /// anneal that the ranks run together, of its first replica.
  std::function<double()> energy{};
};

/// Called on all ranks at the start, unless the run is resumed, and after each round.
using Observer = std::function<void(const Snapshot&)>;

/// How the replicas of a discrete problem are annealed.
enum class Annealing {
  automatic,  ///< First-order if there is a kinetic term or a window; else the better of the rest.
  first_order,  ///< Analog neurons under `RelaxOptions::kinetic`, as they cool.
  inertial,     ///< Neurons with mass, coupled through their signs.
  thermal,      ///< Two-state neurons that flip at random.
};

struct RelaxOptions {
  /// Its block and grid are taken from the problem's layout.
  AttentionOptions attention{.kind = AttentionKind::jumping, .share = 0};
  std::optional<Kinetic> kinetic{};  ///< Hopfield's, if unset.
  Effort effort = Effort::normal;
  Observer observe{};

  // Continuous problems.
  Neuron neuron{};
  int dwell = 16;  ///< The most steps between two moves of the window.
  /// A neuron rests once |dE/dv| is below this. If unset, it follows the effort and the scale of
  /// the problem.
  std::optional<double> tolerance{};
  /// Makes an attention policy of your own, which takes the place of `attention.kind`.
  std::function<std::unique_ptr<Attention>()> policy{};

  // Discrete problems.
  Annealing annealing = Annealing::automatic;
  bool windowed = false;  ///< Anneal under `attention`, rather than with all neurons real.
  std::uint64_t seed = 1;
  std::optional<std::int64_t> sweeps{};  ///< For each replica; if unset, by effort and size.
  int replicas = 64;                     ///< Shared out among the ranks, if each holds the problem.
  std::optional<double> target{};        ///< Stop once the objective is at least this good.
  int solutions = 1;                     ///< How many distinct states to return.

  /// The first state of a `Quadratic`, of which each rank holds any share. A discrete problem needs
  /// every variable, and its answer is never worse. A neuron that is left out starts from u = 0.
  std::vector<VariableValue> start{};
};

struct Solution {
  LargeVector<double> values;
  double energy = 0;
};

/// The constraints whose penalties a discrete problem's coefficients show.
struct ConstraintSummary {
  std::int64_t found = 0;
  std::int64_t broken = 0;  ///< By the answer.
  std::string kinds{};      ///< Such as "1 x permutation of 30".
};

struct Relaxed {
  LargeVector<double> values;  ///< Of the owned neurons.
  double energy = 0;           ///< Of these values; for a `Quadratic`, its objective.
  bool converged = false;
  std::vector<Solution> others{};  ///< The next best, if `solutions` asks for them.
  ConstraintSummary constraints{};
};

/// Lets analog neurons come to rest. Collective. Throws InputError if the energy's fields are not
/// the slopes of its shares.
/// @param start The owned neurons' first outputs; if empty, they start from u = 0.
[[nodiscard]] Relaxed relax(const Energy& energy, const Layout& layout,
                            std::span<const double> start, const RelaxOptions& options, Run& run);

/// Anneals a discrete problem, or lets a continuous one come to rest. Collective.
[[nodiscard]] Relaxed relax(const Quadratic& problem, const RelaxOptions& options, Run& run);

/// The tolerance that an effort asks for, where normal effort asks for `normal`.
[[nodiscard]] double tolerance_for(Effort effort, double normal);

/// What assembling and relaxing a problem of this size will take.
[[nodiscard]] MemoryNeed relax_memory(Domain domain, double variables, double products,
                                      const RelaxOptions& options);

}  // namespace fovea
