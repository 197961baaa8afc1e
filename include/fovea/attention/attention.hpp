#pragma once

#include <mpi.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "fovea/attention/benefits.hpp"

namespace fovea {

/// The units that are real now.
struct Window {
  std::vector<Node> units;  ///< This rank's, counted from its first, ascending.
  std::int64_t size = 0;    ///< On all ranks; 0 when the network is at rest.
};

enum class AttentionKind { all, independent, jumping };

struct AttentionOptions {
  AttentionKind kind = AttentionKind::independent;
  double share = 0.25;     ///< The window's size, as a share of all units.
  std::int64_t count = 0;  ///< The window's size in units; if positive, it overrides `share`.
  Node block = 1;          ///< Units in a jumping block. Ranks must own whole blocks.
};

/// A policy that moves the window. It knows nothing of what the units stand for.
class Attention {
 public:
  virtual ~Attention() = default;
  /// Collective. The choice does not depend on the rank count.
  [[nodiscard]] virtual Window choose(Benefits& benefits) = 0;
};

[[nodiscard]] std::unique_ptr<Attention> make_attention(MPI_Comm comm,
                                                        const AttentionOptions& options);

}  // namespace fovea
