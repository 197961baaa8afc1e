#pragma once

#include <mpi.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "fovea/attention/benefits.hpp"
#include "fovea/attention/grid.hpp"

namespace fovea {

/// The units that are real now.
struct Window {
  std::vector<Node> units;  ///< This rank's, counted from its first, ascending.
  std::int64_t size = 0;    ///< On all ranks; 0 when the network is at rest.
};

enum class AttentionKind { all, independent, jumping, rolling };

/// How a network scores a neuron.
enum class BenefitKind {
  descent,   ///< g'(u) (dE/dv)^2: how fast it would lower the energy.
  gradient,  ///< |dE/dv|
};

/// How independent and jumping attention find the best units.
enum class Control {
  exact,   ///< By selection.
  neural,  ///< By running a winner-take-all network, which ends on the same choice.
};

struct AttentionOptions {
  AttentionKind kind = AttentionKind::independent;
  /// A window's size, as a share of all units. With 0, and no `count`, attention takes in every
  /// unit or block whose benefit is near the best, so it widens and narrows by itself.
  double share = 0.25;
  std::int64_t count = 0;  ///< A window's size in units; if positive, it overrides `share`.
  Node block = 1;          ///< Units in a jumping block. Ranks must own whole blocks.
  int windows = 0;         ///< How many windows of that size (of one block, if there is none).
  BenefitKind benefit = BenefitKind::descent;  ///< For the network to heed.
  Control control = Control::exact;
  double limiter = 0;          ///< If positive, benefit B counts as b(B) = B / (1 + B / limiter).
  std::optional<Grid> grid{};  ///< Where the units lie; rolling needs it.
};

/// A policy that moves the window. It knows nothing of what the units stand for.
class Attention {
 public:
  virtual ~Attention() = default;
  /// Collective. The choice does not depend on the rank count.
  [[nodiscard]] virtual Window choose(Benefits& benefits) = 0;

  /// What the policy carries from round to round, for a checkpoint. The same on all ranks.
  [[nodiscard]] virtual std::vector<double> memory() const { return {}; }
  virtual void recall(std::span<const double> /*memory*/) {}
};

/// Throws InputError if rolling attention has no grid.
[[nodiscard]] std::unique_ptr<Attention> make_attention(MPI_Comm comm,
                                                        const AttentionOptions& options);

/// The size that `options` ask of one window over `total` units; 0 if they leave it open.
[[nodiscard]] std::int64_t window_size(const AttentionOptions& options, Node total);

}  // namespace fovea
