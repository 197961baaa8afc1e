#pragma once

#include <mpi.h>

#include <bit>
#include <cstdint>
#include <span>

#include "fovea/core/partition.hpp"

namespace fovea {

/// Scatters ids evenly, so that a window of equal benefits does not fall on the first ranks alone.
inline constexpr std::uint32_t id_scatter = 0x9e3779b1;
inline constexpr std::uint32_t id_unscatter = 0xe8b2f51;
static_assert(id_scatter * id_unscatter == 1);

/// Orders units by benefit, which must not be negative, and equal ones by their scattered id.
[[nodiscard]] inline std::uint64_t priority(float benefit, Node id) {
  return std::uint64_t{std::bit_cast<std::uint32_t>(benefit)} << 32 |
         ~(static_cast<std::uint32_t>(id) * id_scatter);
}

/// The id that `priority` was given.
[[nodiscard]] inline Node id_of(std::uint64_t priority) {
  return static_cast<Node>(~static_cast<std::uint32_t>(priority) * id_unscatter);
}

/// The benefit that `priority` was given.
[[nodiscard]] inline float benefit_of(std::uint64_t priority) {
  return std::bit_cast<float>(static_cast<std::uint32_t>(priority >> 32));
}

/// The limiter b, which saturates at `level`; the identity if that is 0.
[[nodiscard]] inline double limited(double benefit, double level) {
  return level > 0 ? benefit / (1 + benefit / level) : benefit;
}

/// A bound that exactly the `count` highest priorities of all ranks reach, or all if there are
/// fewer. Priorities must be distinct, and `count` positive. Collective.
[[nodiscard]] std::uint64_t threshold_of_best(MPI_Comm comm, std::span<const std::uint64_t> mine,
                                              std::int64_t count);

/// The same bound, found by the dynamics of a winner-take-all network whose inputs are the limited
/// benefits. Benefits must be positive, and there must be more than `count`. Collective.
[[nodiscard]] std::uint64_t threshold_by_competition(MPI_Comm comm,
                                                     std::span<const std::uint64_t> mine,
                                                     std::int64_t count, double limiter);

}  // namespace fovea
