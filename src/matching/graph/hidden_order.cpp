#include "matching/graph/hidden_order.hpp"

#include <algorithm>

#include "fovea/core/comm.hpp"
#include "fovea/core/graph_assembly.hpp"
#include "io/string_exchange.hpp"
#include "matching/classes.hpp"
#include "matching/graph/edges.hpp"

namespace fovea::matching {
namespace {

/// Keeps this shuffle apart from one that a generator made with the same seed.
constexpr std::uint64_t hiding_stream = 0x68696465;

Graph shuffled_graph(const Graph& graph, const NodeShuffle& shuffle) {
  EdgeList list{.type_names = graph.types.names};
  list.edges.reserve(graph.neighbours.size());
  for_each_entry(graph, graph.typed(), [&](Edge edge, EdgeType type, double weight) {
    if (!graph.directed && edge.to > edge.from) return;
    list.edges.push_back({shuffle(edge.from), shuffle(edge.to)});
    if (graph.typed()) list.types.push_back(type);
    if (graph.weighted) list.weights.push_back(weight);
  });
  return assemble_graph(graph.comm, graph.nodes(), std::move(list), {.directed = graph.directed});
}

/// Takes what a rank knows of its rows to the ranks that own them after a shuffle.
class RowMove {
 public:
  RowMove(const Graph& from, const Graph& to, const NodeShuffle& shuffle) : comm_(from.comm) {
    Outbox<Node> outbox(size_of(comm_));
    for (Node row = 0; row < from.rows.owned(); ++row) {
      const Node node = shuffle(from.rows.first() + row);
      owners_.push_back(to.rows.owner(node));
      outbox[owners_.back()].push_back(node);
    }
    arrivals_.resize(to.rows.owned());
    Node arrival = 0;
    for (const Node node : exchange(comm_, outbox)) arrivals_[node - to.rows.first()] = arrival++;
  }

  [[nodiscard]] std::vector<double> operator()(std::span<const double> values,
                                               std::size_t width) const {
    Outbox<double> outbox(size_of(comm_));
    for (std::size_t row = 0; row < owners_.size(); ++row) {
      std::ranges::copy(values.subspan(row * width, width), back_inserter(outbox[owners_[row]]));
    }
    const std::vector<double> received = exchange(comm_, outbox);
    std::vector<double> moved;
    for (const Node arrival : arrivals_) {
      std::ranges::copy(std::span(received).subspan(arrival * width, width), back_inserter(moved));
    }
    return moved;
  }

  [[nodiscard]] StringList operator()(const StringList& texts) const {
    Outbox<char> outbox(size_of(comm_));
    for (std::size_t row = 0; row < owners_.size(); ++row) {
      pack_string(outbox[owners_[row]], texts[row]);
    }
    const std::vector<char> packed = exchange(comm_, outbox);
    const char* next = packed.data();
    std::vector<std::string_view> received(arrivals_.size());
    for (std::string_view& text : received) text = unpack_string(next);
    StringList moved;
    for (const Node arrival : arrivals_) moved.push_back(received[arrival]);
    return moved;
  }

 private:
  MPI_Comm comm_;
  std::vector<int> owners_;     ///< For each old row.
  std::vector<Node> arrivals_;  ///< For each new row, its place among those that arrive.
};

}  // namespace

bool have_unrelated_ids(const Graph& a, const Graph& b) {
  return a.salt && b.salt && a.salt != b.salt;
}

HiddenOrder::HiddenOrder(const Graph& b, const Knowledge& knowledge, std::uint64_t seed)
    : shuffle_(b.nodes(), keyed_bits(seed, hiding_stream)),
      graph_(shuffled_graph(b, shuffle_)),
      knowledge_(knowledge) {
  for (std::vector<Node>* partners : {&knowledge_.seeds, &knowledge_.start}) {
    for (Node& column : *partners) column = column == no_node ? no_node : shuffle_(column);
  }
  for (Prior& prior : knowledge_.priors) prior.b = shuffle_(prior.b);
  Attributes& attributes = knowledge_.attributes_b;
  const bool is_classed = has_classes(b.comm, attributes);
  if (attributes.is_category.empty() && attributes.texts.empty() && !is_classed) return;
  const RowMove move(b, graph_, shuffle_);
  attributes.values = move(attributes.values, attributes.is_category.size());
  for (StringList& texts : attributes.texts) texts = move(texts);
  if (is_classed) attributes.classes = move(attributes.classes);
}

MatchResult HiddenOrder::revealed(MatchResult result) const {
  const auto reveal = [&](Node& column) {
    if (column != no_node) column = shuffle_.inverse(column);
  };
  std::ranges::for_each(result.partners, reveal);
  std::ranges::for_each(result.alternatives, reveal, &Alternative::column);
  for (Rival& rival : result.rivals) std::ranges::for_each(rival.partners, reveal);
  return result;
}

}  // namespace fovea::matching
