#include <fmt/compile.h>
#include <fmt/ranges.h>
#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/io/output.hpp"
#include "fovea/matching/generate.hpp"
#include "fovea/run/memory.hpp"
#include "matching/generate/parent.hpp"
#include "matching/generate/shuffle.hpp"

namespace fovea::matching {
namespace {

enum class PairStream { names, order, lost_edges, lost_nodes, weights, truth, types, vectors };

/// This rank's stretch of one noisy copy's edges, in their shuffled order.
class NoisyCopy {
 public:
  /// Collective. `side` is 0 for A and 1 for B.
  NoisyCopy(MPI_Comm comm, const ParentGraph& parent, const PairOptions& options, int side)
      : parent_(parent),
        options_(options),
        side_(side),
        key_(keyed_bits(options.seed, side)),
        names_(parent.nodes, keyed_bits(key_, PairStream::names)),
        type_names_(std::max(1, options.types), keyed_bits(key_, PairStream::types)),
        cipher_(keyed_bits(key_, PairStream::order)),
        present_(parent.nodes / bits_per_word + 1) {
    if (side == 1 || !options.one_sided) {
      noise_ = {side == 1 ? options.noise_b.value_or(options.noise) : options.noise,
                options.node_noise, parent.weight_noise, options.vector_noise};
    }
    draw_edges(comm);
    hwy::Sorter()(codes_.data(), codes_.size(), hwy::SortAscending());
    codes_.erase(std::unique(codes_.begin(), codes_.end()), codes_.end());
    all_reduce(comm, std::span(present_), MPI_BOR);
  }

  /// Calls `visit(edge, weight, type)` for each edge, under this copy's names.
  template <class Visit>
  void for_each_edge(Visit visit) const {
    for (const std::uint64_t code : codes_) {
      const Edge edge = cipher_.decode(code);
      const Edge named{name(edge.from), name(edge.to)};
      const bool turned = !parent_.directed && code % 2 == 1;
      visit(turned ? Edge{named.to, named.from} : named, parent_.weight ? weight(edge, code) : 1,
            type(edge));
    }
  }

  [[nodiscard]] std::int64_t edges() const { return std::ssize(codes_); }
  void forget_edges() { release(codes_); }

  [[nodiscard]] int types() const { return options_.types; }
  [[nodiscard]] std::string type_name(EdgeType type) const {
    return fmt::format("{}{:04}", side_ == 0 ? 'a' : 'b', type);
  }

  /// The vectors of this rank's rows, under this copy's names.
  [[nodiscard]] Attributes vectors(const Partition& rows) const {
    const std::size_t width = options_.vectors;
    Attributes table{std::vector<bool>(width), std::vector<double>(width * rows.owned())};
    for (Node node = 0; node < parent_.nodes && width > 0; ++node) {
      if (!rows.owns(name(node))) continue;
      Random signal(keyed_bits(options_.seed, PairStream::vectors, node));
      Random noise(keyed_bits(key_, PairStream::vectors, node));
      for (double& value :
           std::span(table.values).subspan(width * (name(node) - rows.first()), width)) {
        value = has(node) ? signal.normal() + noise_.vectors * noise.normal() : NAN;
      }
    }
    return table;
  }

  // These take a node of the parent.
  [[nodiscard]] Node name(Node node) const { return names_(node); }
  [[nodiscard]] bool has(Node node) const {
    return (present_[node / bits_per_word] >> (node % bits_per_word) & 1) != 0;
  }

 private:
  static constexpr int bits_per_word = 64;
  static constexpr std::int64_t draws_per_batch = 1 << 20;

  /// Sends the code of each surviving edge to the rank whose range of codes holds it.
  void draw_edges(MPI_Comm comm) {
    const int ranks = size_of(comm);
    codes_.reserve(parent_.draws / ranks + draws_per_batch);
    const std::int64_t batch = std::min(draws_per_batch, parent_.draws / ranks + 1);
    Outbox<std::uint64_t> outbox(ranks);
    std::vector<std::uint64_t> received;
    for (std::int64_t start = 0; start < parent_.draws; start += batch * ranks) {
      const std::int64_t first = start + batch * rank_of(comm);
      for (std::int64_t draw = first; draw < std::min(first + batch, parent_.draws); ++draw) {
        Edge edge = parent_.edge(draw);
        if (edge.from == no_node || (edge.from == edge.to && !parent_.keeps_loops)) continue;
        if (!parent_.directed) edge = {std::min(edge.from, edge.to), std::max(edge.from, edge.to)};
        const std::uint64_t code = cipher_.encode(edge);
        if (is_lost(PairStream::lost_edges, code, noise_.edges) ||
            is_lost(PairStream::lost_nodes, edge.from, noise_.nodes) ||
            is_lost(PairStream::lost_nodes, edge.to, noise_.nodes)) {
          continue;
        }
        for (const Node end : {edge.from, edge.to}) {
          present_[end / bits_per_word] |= std::uint64_t{1} << (end % bits_per_word);
        }
        outbox[(code >> 32) * ranks >> 32].push_back(code);
      }
      exchange(comm, outbox, received);
      codes_.insert(codes_.end(), received.begin(), received.end());
    }
  }

  [[nodiscard]] bool is_lost(PairStream stream, std::uint64_t item, double share) const {
    return share > 0 && unit_interval(keyed_bits(key_, stream, item)) < share;
  }

  /// Type k of the parent has the share log((k + 2) / (k + 1)) / log(types + 1).
  [[nodiscard]] EdgeType type(Edge edge) const {
    if (types() == 0) return 0;
    const double draw =
        unit_interval(keyed_bits(keyed_bits(options_.seed, PairStream::types), edge.from, edge.to));
    return type_names_(std::min(types(), static_cast<int>(std::pow(types() + 1, draw))) - 1);
  }

  /// A whole weight stays whole, and keeps its sign.
  [[nodiscard]] double weight(Edge edge, std::uint64_t code) const {
    const double clean = parent_.weight(edge);
    if (noise_.weights == 0) return clean;
    Random random(keyed_bits(key_, PairStream::weights, code));
    const double noisy = clean * std::exp(noise_.weights * random.normal());
    if (clean != std::round(clean)) return noisy;
    return std::copysign(std::max(1.0, std::round(std::abs(noisy))), clean);
  }

  const ParentGraph& parent_;
  const PairOptions& options_;
  int side_;
  struct {
    double edges = 0;
    double nodes = 0;
    double weights = 0;
    double vectors = 0;
  } noise_;
  std::uint64_t key_;
  NodeShuffle names_;
  NodeShuffle type_names_;
  EdgeCipher cipher_;
  LargeVector<std::uint64_t> codes_;
  std::vector<std::uint64_t> present_;  // A bit for each node that has an edge on some rank.
};

/// This rank's stretch of the true pairs, in a shuffled order.
std::vector<Edge> true_pairs(MPI_Comm comm, const ParentGraph& parent, const NoisyCopy& a,
                             const NoisyCopy& b, std::uint64_t seed) {
  const NodeShuffle order(parent.nodes, keyed_bits(seed, PairStream::truth));
  const Partition share = Partition::even(comm, parent.nodes);
  std::vector<Edge> pairs;
  for (Node place = share.first(); place < share.first() + share.owned(); ++place) {
    const Node node = order(place);
    if (a.has(node) && b.has(node)) pairs.push_back({a.name(node), b.name(node)});
  }
  return pairs;
}

Graph assemble_copy(MPI_Comm comm, const ParentGraph& parent, const NoisyCopy& copy) {
  EdgeList list;
  copy.for_each_edge([&](Edge edge, double weight, EdgeType type) {
    list.edges.push_back(edge);
    if (copy.types() > 0) list.types.push_back(type);
    if (parent.weight) list.weights.push_back(weight);
  });
  for (EdgeType type = 0; type < copy.types(); ++type)
    list.type_names.push_back(copy.type_name(type));
  return assemble_graph(comm, parent.nodes, std::move(list), {.directed = parent.directed});
}

/// About the length of a line of an edge list.
std::size_t edge_line_bytes(const ParentGraph& parent) {
  constexpr std::size_t weight_bytes = 4;
  return 2 * std::to_string(parent.nodes).size() + 2 + (parent.weight ? weight_bytes : 0);
}

/// Writes a copy's edges and forgets them. Returns their number.
std::int64_t write_copy(MPI_Comm comm, const ParentGraph& parent, NoisyCopy& copy,
                        const std::string& path) {
  std::string text;
  text.reserve(copy.edges() * edge_line_bytes(parent));
  // KONECT's banner, or the words of triples, let an edge list say that it is directed.
  if (copy.types() > 0 && rank_of(comm) == 0) {
    text += fmt::format("{} {}relation\n", parent.directed ? "head tail" : "source target",
                        parent.weight ? "weight " : "");
  } else if (parent.directed && rank_of(comm) == 0) {
    text += parent.weight ? "% asym weighted\n" : "% asym unweighted\n";
  }
  copy.for_each_edge([&](Edge edge, double weight, EdgeType type) {
    std::array<char, 64> line;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled next
    char* end = fmt::format_to(line.data(), FMT_COMPILE("{} {}"), edge.from, edge.to);
    if (parent.weight) end = fmt::format_to(end, FMT_COMPILE(" {}"), weight);
    if (copy.types() > 0) end = fmt::format_to(end, FMT_COMPILE(" {}"), copy.type_name(type));
    *end++ = '\n';
    text.append(line.data(), end - line.data());
  });
  const std::int64_t edges = all_sum(comm, copy.edges());
  copy.forget_edges();
  write_parts(comm, path, text);
  return edges;
}

void write_vectors(MPI_Comm comm, Node nodes, const NoisyCopy& copy, const std::string& path) {
  const Partition rows = Partition::even(comm, nodes);
  const Attributes table = copy.vectors(rows);
  const std::size_t width = table.is_category.size();
  std::string text;
  if (rank_of(comm) == 0) {
    text = "node";
    for (std::size_t column = 1; column <= width; ++column) text += fmt::format(",x{}", column);
    text += '\n';
  }
  for (Node row = 0; row < rows.owned(); ++row) {
    const auto values = std::span(table.values).subspan(width * row, width);
    if (std::isnan(values.front())) continue;
    fmt::format_to(std::back_inserter(text), "{},{:.2f}\n", rows.first() + row,
                   fmt::join(values, ","));
  }
  write_parts(comm, path, text);
}

std::int64_t write_pair_table(MPI_Comm comm, std::span<const Edge> pairs, const std::string& path) {
  std::string text = rank_of(comm) == 0 ? "a,b\n" : "";
  for (const Edge pair : pairs) text += fmt::format(FMT_COMPILE("{},{}\n"), pair.from, pair.to);
  write_parts(comm, path, text);
  return all_sum<std::int64_t>(comm, std::ssize(pairs));
}

void make_pair_folder(MPI_Comm comm, const std::string& folder,
                      std::span<const std::string> files) {
  make_folder(comm, folder);
  agree(comm, [&] {
    if (rank_of(comm) != 0) return;
    for (const std::string& file : files) check_writable(file);
  });
}

}  // namespace

GraphPair generate_pair(MPI_Comm comm, const PairOptions& options) {
  const ParentGraph parent = make_parent(options);
  const NoisyCopy a(comm, parent, options, 0);
  const NoisyCopy b(comm, parent, options, 1);
  GraphPair pair{assemble_copy(comm, parent, a), assemble_copy(comm, parent, b), {}};
  const Partition& rows = pair.a.rows;
  Outbox<Edge> outbox(rows.ranks());
  for (const Edge known : true_pairs(comm, parent, a, b, options.seed)) {
    outbox[rows.owner(known.from)].push_back(known);
  }
  pair.truth.assign(rows.owned(), no_node);
  for (const Edge known : exchange(comm, outbox)) pair.truth[known.from - rows.first()] = known.to;
  pair.attributes_a = a.vectors(rows);
  pair.attributes_b = b.vectors(pair.b.rows);
  return pair;
}

PairCounts write_pair(MPI_Comm comm, const PairOptions& options, std::int64_t known,
                      const std::string& folder) {
  const ParentGraph parent = make_parent(options);
  const auto bytes_per_draw = static_cast<double>(sizeof(std::uint64_t) + edge_line_bytes(parent));
  const double bytes_of_vectors = 2.0 * sizeof(double) * options.vectors * parent.nodes;
  require_memory(comm,
                 {.divided = bytes_per_draw * static_cast<double>(parent.draws) + bytes_of_vectors},
                 "this pair");
  const std::array files{folder + "/a.edges", folder + "/b.edges", folder + "/truth.csv",
                         folder + "/seeds.csv"};
  make_pair_folder(comm, folder, files);

  PairCounts counts;
  NoisyCopy a(comm, parent, options, 0);
  counts.edges_a = write_copy(comm, parent, a, files[0]);
  NoisyCopy b(comm, parent, options, 1);
  counts.edges_b = write_copy(comm, parent, b, files[1]);
  if (options.vectors > 0) {
    write_vectors(comm, parent.nodes, a, folder + "/a.attributes.csv");
    write_vectors(comm, parent.nodes, b, folder + "/b.attributes.csv");
  }
  std::vector<Edge> pairs = true_pairs(comm, parent, a, b, options.seed);
  counts.true_pairs = write_pair_table(comm, pairs, files[2]);
  const std::int64_t still_wanted = known - sum_before(comm, std::ssize(pairs));
  pairs.resize(std::clamp<std::int64_t>(still_wanted, 0, std::ssize(pairs)));
  counts.seeds = write_pair_table(comm, pairs, files[3]);
  return counts;
}

}  // namespace fovea::matching
