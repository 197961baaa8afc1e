#include "io/repetition.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <limits>

#include "core/random.hpp"
#include "fovea/core/comm.hpp"

namespace fovea {

std::optional<Repetition> first_repetition(MPI_Comm comm, std::span<const Listing> listings) {
  constexpr auto never = std::numeric_limits<std::int64_t>::max();
  Outbox<hwy::uint128_t> outbox(size_of(comm));
  for (auto& parcel : outbox) parcel.reserve(listings.size() / outbox.size());
  for (const Listing& listing : listings) {
    outbox[mix(listing.key) % outbox.size()].push_back(
        {.lo = static_cast<std::uint64_t>(listing.line), .hi = listing.key});
  }
  std::vector<hwy::uint128_t> sorted = exchange(comm, outbox);
  hwy::Sorter()(sorted.data(), sorted.size(), hwy::SortAscending());
  Repetition mine{never, 0};
  for (std::size_t k = 1; k < sorted.size(); ++k) {
    const auto line = static_cast<std::int64_t>(sorted[k].lo);
    if (sorted[k].hi != sorted[k - 1].hi || line > mine.line) continue;
    mine = {line, static_cast<std::int64_t>(sorted[k - 1].lo)};
  }
  const Repetition first = std::ranges::min(gather_each(comm, mine), {}, &Repetition::line);
  return first.line == never ? std::nullopt : std::optional(first);
}

}  // namespace fovea
