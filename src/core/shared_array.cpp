#include "core/shared_array.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <map>

#include "core/shared_pages.hpp"

namespace fovea {
namespace {

constexpr std::size_t fill_piece = std::size_t{4} << 20;

MPI_Comm ranks_sharing(const Machine& machine, std::size_t size) {
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(machine.comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  const int group = SharedPages::fit(node, size) ? machine.ranks_per_node : 1;
  if (group <= 0) return node;
  MPI_Comm part = MPI_COMM_NULL;
  MPI_Comm_split(node, rank_of(node) / group, 0, &part);
  MPI_Comm_free(&node);
  return part;
}

}  // namespace

SharedBytes::SharedBytes(const Machine& machine, std::size_t size) : comm_(machine.comm) {
  if (size_of(comm_) > 1) {
    {
      const TrafficScope scope(0);
      sharers_ = ranks_sharing(machine, size);
    }
    find_proxies();
  }
  if (sharers_ != MPI_COMM_NULL && size_of(sharers_) > 1) {
    pages_ = std::make_unique<SharedPages>(sharers_, size);
    data_ = pages_->data();
  } else {
    private_.resize(size);
    data_ = private_.data();
  }
  synchronise();
}

SharedBytes::~SharedBytes() {
  // Freeing is collective, and the other ranks may not be failing with this one.
  if (std::uncaught_exceptions() > 0) return;
  const TrafficScope scope(0, 0);
  if (sharers_ != MPI_COMM_NULL) MPI_Comm_free(&sharers_);
}

void SharedBytes::find_proxies() {
  const int me = rank_of(comm_);
  const auto leaders = gather_each(comm_, all_min(sharers_, me));
  std::map<int, std::vector<int>> copies;
  for (int rank = 0; rank < std::ssize(leaders); ++rank) copies[leaders[rank]].push_back(rank);
  copies.erase(leaders[me]);
  for (const auto& [leader, ranks] : copies) proxies_.push_back(ranks[me % ranks.size()]);
}

void SharedBytes::fill(std::span<const std::byte> mine) {
  auto next = gather_each(comm_, mine.size());
  std::exclusive_scan(next.begin(), next.end(), next.begin(), std::size_t{0});
  std::ranges::copy(mine, data_ + next[rank_of(comm_)]);
  Outbox<std::byte> outbox(next.size());
  std::vector<std::byte> received;
  while (!has_one_copy() && any_rank(comm_, !mine.empty())) {
    const auto piece = mine.first(std::min(mine.size(), fill_piece));
    mine = mine.subspan(piece.size());
    for (const int proxy : proxies_) outbox[proxy].assign(piece.begin(), piece.end());
    const auto counts = exchange(comm_, outbox, received);
    const std::byte* source = received.data();
    for (std::size_t rank = 0; rank < counts.size(); source += counts[rank++]) {
      std::copy_n(source, counts[rank], data_ + next[rank]);
      next[rank] += counts[rank];
    }
  }
  synchronise();
}

void SharedBytes::synchronise() const {
  if (!pages_) return;
  std::atomic_thread_fence(std::memory_order_seq_cst);
  barrier(sharers_);
  std::atomic_thread_fence(std::memory_order_seq_cst);
}

}  // namespace fovea
