// Writing each entry straight into its row would miss the cache every time. Entries go instead to
// a few hundred buckets of neighbouring rows, inside the graph's own arrays, and each bucket is
// then sorted within the cache.

#include "core/listed_rows.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "fovea/core/comm.hpp"

namespace fovea {
namespace {

constexpr std::size_t edges_per_batch = std::size_t{1} << 15;
constexpr std::size_t edges_for_balance = std::size_t{1} << 14;  // each rank's sample
constexpr std::int64_t most_work_blocks = 1 << 14;
constexpr std::int64_t work_per_row = 4;  // in entries
constexpr std::int64_t entries_ahead = 24;
constexpr Node buckets_per_rank = 256;
constexpr int longest_shift = 16;  // so that a row's place in its bucket takes two bytes

// An entry sorts as a number: by row, then by its Listed, then by the bits of its weight.
using PlainEntry = std::uint64_t;
using WeightedEntry = hwy::uint128_t;

template <class Entry>
constexpr bool has_weight = std::is_same_v<Entry, WeightedEntry>;

std::uint64_t position_of(PlainEntry entry) { return entry; }
std::uint64_t position_of(const WeightedEntry& entry) { return entry.hi; }

template <class Entry>
Entry make_entry(Node row, Listed listed, const LargeVector<double>& weights, std::size_t index) {
  const std::uint64_t position = static_cast<std::uint64_t>(row) << 32 | listed;
  if constexpr (has_weight<Entry>) {
    return {.lo = std::bit_cast<std::uint64_t>(weights[index]), .hi = position};
  } else {
    return position;
  }
}

Partition balanced_rows(MPI_Comm comm, Node nodes, const EdgeList& list, Node smallest_block) {
  if (size_of(comm) == 1) return Partition::even(comm, nodes);
  const auto block =
      static_cast<Node>(smallest_block * (nodes / smallest_block / most_work_blocks + 1));
  std::vector<std::int64_t> work((std::int64_t{nodes} + block - 1) / block);
  const std::size_t stride = list.edges.size() / edges_for_balance + 1;
  for (std::size_t k = 0; k < list.edges.size(); k += stride) {
    work[list.edges[k].from / block] += static_cast<std::int64_t>(stride);
    work[list.edges[k].to / block] += static_cast<std::int64_t>(stride);
  }
  all_reduce(comm, std::span(work), MPI_SUM);
  for (auto& share : work) share += work_per_row * block;
  return Partition::by_work(comm, nodes, block, work);
}

template <class Entry>
class RowBuckets {
 public:
  RowBuckets(Graph& graph, const EdgeList& list) : graph_(graph), list_(list) {
    const auto rows = graph.nodes() / graph.rows.ranks() / buckets_per_rank;
    shift_ = std::min<int>(longest_shift, std::bit_width(static_cast<std::uint32_t>(rows)));
    first_bucket_ = graph.rows.first() >> shift_;
    for (std::int64_t row = 0; row < graph.nodes(); row += 1 << shift_) {
      first_owners_.push_back(graph.rows.owner(static_cast<Node>(row)));
    }
  }

  void fill_rows() {
    make_room();
    route();
    graph_.offsets.assign(graph_.rows.owned() + 1, 0);
    const hwy::Sorter sorter;
    for (std::size_t bucket = 0; bucket < ends_.size(); ++bucket) sort(bucket, sorter);
    // An empty row ends where the one before it does.
    std::partial_sum(graph_.offsets.begin(), graph_.offsets.end(), graph_.offsets.begin(),
                     std::ranges::max);
  }

 private:
  /// Faster than a search, as few buckets have more than one owner.
  [[nodiscard]] int owner(Node row) const {
    int rank = first_owners_[row >> shift_];
    while (row >= graph_.rows.starts()[rank + 1]) ++rank;
    return rank;
  }

  /// Calls `visit(row, listed, edge)` for the entries that a range of the edges makes.
  template <class Visit>
  void for_entries(std::size_t begin, std::size_t end, Visit visit) const {
    const bool both_ends = !graph_.directed;
    for (std::size_t k = begin; k < end; ++k) {
      const Edge edge = list_.edges[k];
      visit(edge.from, static_cast<Listed>(edge.to) << 1, k);
      if (both_ends && edge.from != edge.to) {
        visit(edge.to, static_cast<Listed>(edge.from) << 1 | 1, k);
      }
    }
  }

  void make_room() {
    // Adding the owner keeps apart the two parts of a bucket that ranks share.
    const Partition& rows = graph_.rows;
    std::vector<std::int64_t> sizes((rows.total() >> shift_) + rows.ranks());
    for_entries(0, list_.edges.size(),
                [&](Node row, Listed, std::size_t) { ++sizes[(row >> shift_) + owner(row)]; });
    all_reduce(graph_.comm, std::span(sizes), MPI_SUM);
    if (rows.owned() == 0) return;
    const auto mine =
        std::span(sizes).subspan(first_bucket_ + rank_of(graph_.comm),
                                 ((rows.first() + rows.owned() - 1) >> shift_) - first_bucket_ + 1);
    ends_.resize(mine.size());
    std::exclusive_scan(mine.begin(), mine.end(), ends_.begin(), std::int64_t{0});
    const std::int64_t entries = ends_.back() + mine.back();
    graph_.neighbours.resize(entries);
    places_.resize(entries);
    if (graph_.weighted) graph_.weights.resize(entries);
  }

  void store(std::int64_t slot, const Entry& entry) {
    graph_.neighbours[slot] = static_cast<Node>(position_of(entry));
    if constexpr (has_weight<Entry>) graph_.weights[slot] = std::bit_cast<double>(entry.lo);
  }

  void deposit(const Entry& entry) {
    const auto row = static_cast<Node>(position_of(entry) >> 32);
    const std::int64_t slot = ends_[(row >> shift_) - first_bucket_]++;
    places_[slot] = static_cast<std::uint16_t>(row & ((1 << shift_) - 1));
    store(slot, entry);
    // There are too many buckets for the processor to follow by itself.
    const std::size_t soon = std::min<std::size_t>(slot + entries_ahead, places_.size());
    __builtin_prefetch(places_.data() + soon);
    __builtin_prefetch(graph_.neighbours.data() + soon);
    if constexpr (has_weight<Entry>) __builtin_prefetch(graph_.weights.data() + soon);
  }

  void route() {
    const std::size_t edges = list_.edges.size();
    if (graph_.rows.ranks() == 1) {
      for_entries(0, edges, [&](Node row, Listed listed, std::size_t edge) {
        deposit(make_entry<Entry>(row, listed, list_.weights, edge));
      });
      return;
    }
    Outbox<Entry> outbox(graph_.rows.ranks());
    std::vector<Entry> received;
    const auto post = [&](Node row, Listed listed, std::size_t edge) {
      outbox[owner(row)].push_back(make_entry<Entry>(row, listed, list_.weights, edge));
    };
    const std::size_t longest = all_max(graph_.comm, edges);
    for (std::size_t start = 0; start < longest; start += edges_per_batch) {
      for_entries(start, std::min(edges, start + edges_per_batch), post);
      exchange(graph_.comm, outbox, received);
      for (const Entry& entry : received) deposit(entry);
    }
  }

  void sort(std::size_t bucket, const hwy::Sorter& sorter) {
    const std::int64_t begin = bucket == 0 ? 0 : ends_[bucket - 1];
    sorted_.resize(ends_[bucket] - begin);
    for (std::size_t k = 0; k < sorted_.size(); ++k) {
      const auto listed = static_cast<Listed>(graph_.neighbours[begin + k]);
      sorted_[k] = make_entry<Entry>(places_[begin + k], listed, graph_.weights, begin + k);
    }
    sorter(sorted_.data(), sorted_.size(), hwy::SortAscending());
    const Node base = ((first_bucket_ + static_cast<Node>(bucket)) << shift_) - graph_.rows.first();
    std::int64_t slot = begin;
    for (const Entry& entry : sorted_) {
      store(slot++, entry);
      graph_.offsets[base + static_cast<Node>(position_of(entry) >> 32) + 1] = slot;
    }
  }

  Graph& graph_;
  const EdgeList& list_;
  int shift_ = 0;
  Node first_bucket_ = 0;
  std::vector<int> first_owners_;      ///< Of each bucket of the whole graph.
  std::vector<std::int64_t> ends_;     ///< Of the filled part of each owned bucket.
  LargeVector<std::uint16_t> places_;  ///< Each entry's row within its bucket.
  LargeVector<Entry> sorted_;
};

}  // namespace

Graph listed_rows(MPI_Comm comm, Node nodes, const EdgeList& list, const AssemblyOptions& options) {
  Graph graph{.comm = comm,
              .rows = balanced_rows(comm, nodes, list, options.block),
              .directed = options.directed,
              .weighted = any_rank(comm, !list.weights.empty())};
  if (graph.weighted) {
    RowBuckets<WeightedEntry>(graph, list).fill_rows();
  } else {
    RowBuckets<PlainEntry>(graph, list).fill_rows();
  }
  return graph;
}

}  // namespace fovea
