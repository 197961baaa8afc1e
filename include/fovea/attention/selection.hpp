#pragma once

#include <mpi.h>

#include <bit>
#include <cstdint>
#include <span>

#include "fovea/core/partition.hpp"

namespace fovea {

/// Orders units by benefit, which must not be negative, and equal ones by lower global id.
[[nodiscard]] inline std::uint64_t priority(float benefit, Node id) {
  return std::uint64_t{std::bit_cast<std::uint32_t>(benefit)} << 32 |
         ~static_cast<std::uint32_t>(id);
}

/// The id that `priority` was given.
[[nodiscard]] inline Node id_of(std::uint64_t priority) {
  return static_cast<Node>(~static_cast<std::uint32_t>(priority));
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
