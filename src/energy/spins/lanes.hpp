#pragma once

// Kernels that move 16 replicas at once, one in each lane of a vector.

#include <cstdint>
#include <span>

#include "fovea/core/partition.hpp"

namespace fovea::spins {

inline constexpr int lane_count = 16;

/// One spin in every replica: bit r is set where replica r has -1.
using Lanes = std::uint16_t;
inline constexpr Lanes all_lanes = 0xffff;

[[nodiscard]] inline int spin_in(Lanes lanes, int lane) { return 1 - 2 * (lanes >> lane & 1); }

/// Couplings for the kernels. The force -dE/ds on a spin is its bias, plus the push of each
/// neighbour that is -1, so a neighbour costs one masked addition.
struct LaneRows {
  const std::int64_t* offsets = nullptr;
  const Node* columns = nullptr;
  const float* pushes = nullptr;
  const float* biases = nullptr;
  bool scattered = false;  ///< A sweep skips through more rows than the cache holds.
};

/// @param[out] out `lane_count` forces for each of `rows`.
void lane_forces(const LaneRows& couplings, std::span<const Node> rows, const Lanes* spins,
                 float* out);

/// Offers each of `rows` in turn a flip by Metropolis's rule; at temperature 0, only one that
/// gains.
/// @param first The global id of row 0, which with `key` picks the noise.
/// @return Whether anything flipped.
bool flip_rows(const LaneRows& couplings, std::span<const Node> rows, Lanes* spins,
               float temperature, Node first, std::uint64_t key);

/// v'' = pull * force - spring * v + heating * v'
struct InertialForces {
  const float* pulls = nullptr;  ///< For each row.
  float spring = 0;
  float heating = 0;
};

/// One symplectic Euler step between walls at -1 and 1, which stop a neuron dead.
/// @param state For each of `rows`, `lane_count` positions and as many velocities.
/// @param[out] signs For each of `rows`, those of its new positions.
void symplectic_step(const LaneRows& couplings, std::span<const Node> rows, const Lanes* spins,
                     const InertialForces& forces, float step, float* state, Lanes* signs);

}  // namespace fovea::spins
