#include "fovea/core/partition.hpp"

#include <algorithm>
#include <numeric>

#include "fovea/core/comm.hpp"

namespace fovea {

Partition::Partition(std::vector<Node> starts, int rank)
    : starts_(std::move(starts)), first_(starts_[rank]), owned_(starts_[rank + 1] - first_) {}

Partition Partition::even(MPI_Comm comm, Node total, Node block) {
  const int ranks = size_of(comm);
  const std::int64_t blocks = (std::int64_t{total} + block - 1) / block;
  std::vector<Node> starts(ranks + 1);
  for (int rank = 0; rank <= ranks; ++rank) {
    starts[rank] = static_cast<Node>(std::min<std::int64_t>(total, blocks * rank / ranks * block));
  }
  return {std::move(starts), rank_of(comm)};
}

Partition Partition::of_sizes(MPI_Comm comm, Node owned) {
  auto starts = gather_each(comm, owned);
  starts.push_back(0);
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0);
  return {std::move(starts), rank_of(comm)};
}

Partition Partition::by_work(MPI_Comm comm, Node total, Node block,
                             std::span<const std::int64_t> work) {
  const int ranks = size_of(comm);
  const std::int64_t all_work = std::reduce(work.begin(), work.end());
  std::vector<Node> starts(ranks + 1, total);
  starts.front() = 0;
  std::int64_t done = 0;
  int rank = 1;
  for (std::size_t k = 0; k < work.size(); done += work[k++]) {
    // A block goes to the rank whose share holds its middle.
    for (; rank < ranks && (2 * done + work[k]) * ranks > 2 * all_work * rank; ++rank) {
      starts[rank] = static_cast<Node>(k) * block;
    }
  }
  return {std::move(starts), rank_of(comm)};
}

}  // namespace fovea
