#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/shared_array.hpp"

namespace fovea::matching {

enum class Gather { to_all, to_first_rank };

/// The ranks' values, joined in rank order. Collective.
template <class Sequence, class T = std::remove_cv_t<typename Sequence::value_type>>
[[nodiscard]] std::vector<T> gather(MPI_Comm comm, const Sequence& mine, Gather to) {
  if (to == Gather::to_all) return all_gather(comm, mine);
  Outbox<T> outbox(size_of(comm));
  outbox.front().assign(mine.begin(), mine.end());
  return exchange(comm, outbox);
}

/// Values that no longer change, so that copies can share them.
template <Plain T>
class ConstArray : public std::span<const T> {
 public:
  ConstArray() = default;
  explicit ConstArray(LargeVector<T> values) {
    const auto owner = std::make_shared<LargeVector<T>>(std::move(values));
    *this = {*owner, owner};
  }
  /// Without an `owner`, the values are borrowed.
  ConstArray(std::span<const T> values, std::shared_ptr<const void> owner)
      : std::span<const T>(values), owner_(std::move(owner)) {}

  /// The ranks' arrays joined, once on each node of the machine. Collective, as is the destruction
  /// of the last copy.
  [[nodiscard]] ConstArray shared(const Machine& machine) const {
    if (size_of(machine.comm) == 1) return *this;
    const auto owner = std::make_shared<SharedArray<T>>(machine, *this);
    return {owner->values(), owner};
  }
  /// The ranks' arrays joined, in a rank's own memory. Collective.
  [[nodiscard]] ConstArray gathered(MPI_Comm comm, Gather to) const {
    if (size_of(comm) == 1) return *this;
    const auto all = gather(comm, std::span<const T>(*this), to);
    return ConstArray(LargeVector<T>(all.begin(), all.end()));
  }

 private:
  std::shared_ptr<const void> owner_;
};

/// This rank's part of the offsets of all ranks' rows, from offsets that start at 0 on each.
/// Collective.
[[nodiscard]] inline ConstArray<std::int64_t> continued(MPI_Comm comm,
                                                        const ConstArray<std::int64_t>& offsets) {
  const std::int64_t before = sum_before(comm, offsets.back());
  if (rank_of(comm) == 0) return offsets;
  LargeVector<std::int64_t> part(offsets.begin() + 1, offsets.end());
  for (std::int64_t& offset : part) offset += before;
  return ConstArray(std::move(part));
}

}  // namespace fovea::matching
