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

/// A listing on its way to its row. It takes no room for what the graph lacks.
template <bool weighted, bool typed>
struct RowEntry {
  struct NoWeight {};
  struct NoType {};
  Node row;
  Listed listed;
  [[no_unique_address]] std::conditional_t<weighted, double, NoWeight> weight;
  [[no_unique_address]] std::conditional_t<typed, EdgeType, NoType> type;
};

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

template <bool weighted, bool typed>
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
  using Entry = RowEntry<weighted, typed>;
  /// The place in the bucket, the neighbour, the type and the direction, over the weight's bits.
  using SortKey = std::conditional_t<weighted, hwy::uint128_t, std::uint64_t>;
  static constexpr int place_shift = 64 - longest_shift;
  static constexpr int type_bits = typed ? std::countr_zero(most_edge_types) : 0;

  [[nodiscard]] Entry entry_of(Node row, Listed listed, std::size_t edge) const {
    Entry entry{.row = row, .listed = listed};
    if constexpr (weighted) entry.weight = list_.weights[edge];
    if constexpr (typed) entry.type = list_.types[edge];
    return entry;
  }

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
    if constexpr (weighted) graph_.weights.resize(entries);
    if constexpr (typed) graph_.types.types.resize(entries);
  }

  void deposit(const Entry& entry) {
    const std::int64_t slot = ends_[(entry.row >> shift_) - first_bucket_]++;
    places_[slot] = static_cast<std::uint16_t>(entry.row & ((1 << shift_) - 1));
    graph_.neighbours[slot] = static_cast<Node>(entry.listed);
    if constexpr (weighted) graph_.weights[slot] = entry.weight;
    if constexpr (typed) graph_.types.types[slot] = entry.type;
    // There are too many buckets for the processor to follow by itself.
    const std::size_t soon = std::min<std::size_t>(slot + entries_ahead, places_.size());
    __builtin_prefetch(places_.data() + soon);
    __builtin_prefetch(graph_.neighbours.data() + soon);
    if constexpr (weighted) __builtin_prefetch(graph_.weights.data() + soon);
    if constexpr (typed) __builtin_prefetch(graph_.types.types.data() + soon);
  }

  void route() {
    const std::size_t edges = list_.edges.size();
    if (graph_.rows.ranks() == 1) {
      for_entries(0, edges, [&](Node row, Listed listed, std::size_t edge) {
        deposit(entry_of(row, listed, edge));
      });
      return;
    }
    Outbox<Entry> outbox(graph_.rows.ranks());
    std::vector<Entry> received;
    const auto post = [&](Node row, Listed listed, std::size_t edge) {
      outbox[owner(row)].push_back(entry_of(row, listed, edge));
    };
    const std::size_t longest = all_max(graph_.comm, edges);
    for (std::size_t start = 0; start < longest; start += edges_per_batch) {
      for_entries(start, std::min(edges, start + edges_per_batch), post);
      exchange(graph_.comm, outbox, received);
      for (const Entry& entry : received) deposit(entry);
    }
  }

  [[nodiscard]] SortKey key_at(std::int64_t slot) const {
    std::uint64_t key = static_cast<Listed>(graph_.neighbours[slot]);
    if constexpr (typed)
      key = ((key >> 1) << type_bits | graph_.types.types[slot]) << 1 | (key & 1);
    key |= std::uint64_t{places_[slot]} << place_shift;
    if constexpr (weighted) {
      return {.lo = std::bit_cast<std::uint64_t>(graph_.weights[slot]), .hi = key};
    } else {
      return key;
    }
  }

  /// @return The row's place in its bucket.
  Node store(std::int64_t slot, std::uint64_t key) {
    graph_.neighbours[slot] = static_cast<Node>((key >> (type_bits + 1)) << 1 | (key & 1));
    if constexpr (typed) graph_.types.types[slot] = (key >> 1) % most_edge_types;
    return static_cast<Node>(key >> place_shift);
  }

  Node store(std::int64_t slot, const hwy::uint128_t& key) {
    graph_.weights[slot] = std::bit_cast<double>(key.lo);
    return store(slot, key.hi);
  }

  void sort(std::size_t bucket, const hwy::Sorter& sorter) {
    std::int64_t slot = bucket == 0 ? 0 : ends_[bucket - 1];
    sorted_.resize(ends_[bucket] - slot);
    for (std::size_t k = 0; k < sorted_.size(); ++k) sorted_[k] = key_at(slot + k);
    sorter(sorted_.data(), sorted_.size(), hwy::SortAscending());
    const Node base = ((first_bucket_ + static_cast<Node>(bucket)) << shift_) - graph_.rows.first();
    for (const SortKey& key : sorted_) {
      const Node place = store(slot++, key);
      graph_.offsets[base + place + 1] = slot;
    }
  }

  Graph& graph_;
  const EdgeList& list_;
  int shift_ = 0;
  Node first_bucket_ = 0;
  std::vector<int> first_owners_;      ///< Of each bucket of the whole graph.
  std::vector<std::int64_t> ends_;     ///< Of the filled part of each owned bucket.
  LargeVector<std::uint16_t> places_;  ///< Each entry's row within its bucket.
  LargeVector<SortKey> sorted_;
};

template <bool weighted>
void fill_listed_rows(Graph& graph, const EdgeList& list) {
  if (graph.typed()) return RowBuckets<weighted, true>(graph, list).fill_rows();
  RowBuckets<weighted, false>(graph, list).fill_rows();
}

}  // namespace

Graph listed_rows(MPI_Comm comm, Node nodes, const EdgeList& list, const AssemblyOptions& options) {
  Graph graph{.comm = comm,
              .rows = balanced_rows(comm, nodes, list, options.block),
              .directed = options.directed,
              .weighted = any_rank(comm, !list.weights.empty())};
  if (list.type_names.size() > 1) graph.types.names = list.type_names;
  graph.weighted ? fill_listed_rows<true>(graph, list) : fill_listed_rows<false>(graph, list);
  return graph;
}

}  // namespace fovea
