#include "fovea/core/graph_assembly.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "fovea/core/comm.hpp"

namespace fovea {
namespace {

constexpr std::size_t edges_per_batch = std::size_t{1} << 17;
constexpr std::int64_t most_work_blocks = 1 << 14;
constexpr std::int64_t work_per_row = 4;  // in entries
constexpr Node most_buckets = 512;        // few enough to be filled within the cache

// An entry sorts as a number: by row, then column, then the bits of its weight.
using PlainEntry = std::uint64_t;
using WeightedEntry = hwy::uint128_t;

std::uint64_t position_of(PlainEntry entry) { return entry; }
std::uint64_t position_of(const WeightedEntry& entry) { return entry.hi; }

template <class Entry>
Node row_of(const Entry& entry) {
  return static_cast<Node>(position_of(entry) >> 32);
}

template <class Entry>
Entry make_entry(Node row, Node column, const EdgeList& list, std::size_t edge) {
  const std::uint64_t position = static_cast<std::uint64_t>(row) << 32 | column;
  if constexpr (std::is_same_v<Entry, PlainEntry>) {
    return position;
  } else {
    return {.lo = std::bit_cast<std::uint64_t>(list.weights[edge]), .hi = position};
  }
}

Partition balanced_rows(MPI_Comm comm, Node nodes, const EdgeList& list,
                        const AssemblyOptions& options) {
  if (size_of(comm) == 1) return Partition::even(comm, nodes);
  const auto block =
      static_cast<Node>(options.block * (nodes / options.block / most_work_blocks + 1));
  std::vector<std::int64_t> work((std::int64_t{nodes} + block - 1) / block);
  for (const Edge& edge : list.edges) {
    ++work[edge.from / block];
    ++work[edge.to / block];
  }
  all_reduce(comm, std::span(work), MPI_SUM);
  for (auto& share : work) share += work_per_row * block;
  return Partition::by_work(comm, nodes, block, work);
}

/// Entries of the owned rows, in buckets of neighbouring rows that can be sorted one at a time.
template <class Entry>
std::vector<std::vector<Entry>> routed_entries(const Graph& graph, EdgeList list) {
  const Partition& rows = graph.rows;
  const auto shift = std::bit_width(static_cast<std::uint32_t>(rows.owned() / most_buckets));
  std::vector<std::vector<Entry>> buckets((rows.owned() >> shift) + 1);
  Outbox<Entry> outbox(rows.ranks());
  std::vector<Entry> received;
  const auto post = [&](Node row, Node column, std::size_t edge) {
    outbox[rows.owner(row)].push_back(make_entry<Entry>(row, column, list, edge));
  };
  const std::size_t longest = all_max(graph.comm, list.edges.size());
  for (std::size_t start = 0; start < longest; start += edges_per_batch) {
    for (auto k = start; k < std::min(list.edges.size(), start + edges_per_batch); ++k) {
      const Edge edge = list.edges[k];
      post(edge.from, edge.to, k);
      if (!graph.directed && edge.from != edge.to) post(edge.to, edge.from, k);
    }
    exchange(graph.comm, outbox, received);
    for (const Entry& entry : received) {
      buckets[(row_of(entry) - rows.first()) >> shift].push_back(entry);
    }
  }
  return buckets;
}

template <class Entry>
void append_sorted(Graph& graph, const std::vector<Entry>& entries, Repeats repeats) {
  for (std::size_t k = 0; k < entries.size(); ++k) {
    const bool repeated = k > 0 && position_of(entries[k]) == position_of(entries[k - 1]);
    if (!repeated) {
      graph.neighbours.push_back(static_cast<Node>(position_of(entries[k])));
      ++graph.offsets[row_of(entries[k]) - graph.rows.first() + 1];
    }
    if constexpr (std::is_same_v<Entry, WeightedEntry>) {
      const auto weight = std::bit_cast<double>(entries[k].lo);
      if (repeated) {
        double& kept = graph.weights.back();
        kept = repeats == Repeats::sum ? kept + weight : std::max(kept, weight);
      } else {
        graph.weights.push_back(weight);
      }
    }
  }
}

template <class Entry>
void fill_rows(Graph& graph, EdgeList list, Repeats repeats) {
  auto buckets = routed_entries<Entry>(graph, std::move(list));
  std::size_t entries = 0;
  for (const auto& bucket : buckets) entries += bucket.size();
  graph.offsets.assign(graph.rows.owned() + 1, 0);
  graph.neighbours.reserve(entries);
  if (graph.weighted) graph.weights.reserve(entries);
  const hwy::Sorter sort;
  for (auto& bucket : buckets) {
    sort(bucket.data(), bucket.size(), hwy::SortAscending());
    append_sorted(graph, bucket, repeats);
    release(bucket);
  }
  std::partial_sum(graph.offsets.begin(), graph.offsets.end(), graph.offsets.begin());
}

}  // namespace

Graph assemble_graph(MPI_Comm comm, Node nodes, EdgeList list, const AssemblyOptions& options) {
  Graph graph{.comm = comm,
              .rows = balanced_rows(comm, nodes, list, options),
              .directed = options.directed,
              .weighted = any_rank(comm, !list.weights.empty())};
  if (graph.weighted) {
    fill_rows<WeightedEntry>(graph, std::move(list), options.repeats);
  } else {
    fill_rows<PlainEntry>(graph, std::move(list), options.repeats);
  }
  return graph;
}

}  // namespace fovea
