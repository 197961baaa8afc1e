#pragma once

#include <mpi.h>

#include <cstdint>
#include <optional>
#include <span>

namespace fovea {

/// Something that a file may give only once, and the line on which it does.
struct Listing {
  std::uint64_t key = 0;
  std::int64_t line = 0;
};

struct Repetition {
  std::int64_t line = 0;
  std::int64_t earlier_line = 0;
};

/// The first line, over all ranks, that gives a key again. Collective.
[[nodiscard]] std::optional<Repetition> first_repetition(MPI_Comm comm,
                                                         std::span<const Listing> listings);

}  // namespace fovea
