#include "io/graph/node_numbering.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/io/tokenizer.hpp"
#include "io/names/name_directory.hpp"

namespace fovea {
namespace {

using Directory = std::shared_ptr<const NameDirectory>;

/// Numerals index an array if that has at most this many entries for each that a rank lists.
constexpr std::int64_t sparsest_numerals = 16;

void renumber(LargeVector<Edge>& edges, const Node* ids) {
  for (Edge& edge : edges) edge = {ids[edge.from], ids[edge.to]};
}

void enter_labels(GraphListing& listing) {
  LargeVector<Node> numbers(listing.labels.size());
  for (std::size_t k = 0; k < numbers.size(); ++k)
    listing.names.request(listing.labels[k], &numbers[k]);
  listing.names.flush();
  renumber(listing.list.edges, numbers.data());
}

/// Numerals that name a node whether or not an edge uses them.
struct DeclaredShare {
  Node first = 0;
  Node end = 0;
};

/// Turns the numbers of declared nodes into the numerals that the file writes for them.
DeclaredShare spell_as_numerals(MPI_Comm comm, GraphListing& listing) {
  const auto first = static_cast<Node>(listing.declared.first_number);
  for (Edge& edge : listing.list.edges) edge = {~(first + edge.from), ~(first + edge.to)};
  const Partition share = Partition::even(comm, static_cast<Node>(listing.declared.nodes));
  return {first + share.first(), first + share.first() + share.owned()};
}

Directory number_by_table(MPI_Comm comm, GraphListing& listing, DeclaredShare declared) {
  NumeralSpeller spell(listing.declared.two_sided);
  const auto request = [&](Node value, Node* destination) {
    listing.names.request(spell(value), destination);
  };
  for (Node value = declared.first; value < declared.end; ++value) request(value, nullptr);
  for (Edge& edge : listing.list.edges) {
    if (edge.from < 0) request(~edge.from, &edge.from);
    if (edge.to < 0) request(~edge.to, &edge.to);
  }
  listing.names.flush();
  std::vector<Node> ids;
  Directory directory = merge_names(comm, std::move(listing.names), {}, spell, ids);
  renumber(listing.list.edges, LargeVector<Node>(ids.begin(), ids.end()).data());
  return directory;
}

Directory number_by_array(MPI_Comm comm, GraphListing& listing, DeclaredShare declared,
                          Node bound) {
  NumeralSet numerals(comm, bound);
  for (Node value = declared.first; value < declared.end; ++value) numerals.use(value);
  for (const Edge edge : listing.list.edges) {
    if (edge.from < 0) numerals.use(~edge.from);
    if (edge.to < 0) numerals.use(~edge.to);
  }
  const std::size_t texts = listing.names.size();
  std::vector<Node> merged;
  Directory directory = merge_names(comm, std::move(listing.names), numerals.deal(),
                                    NumeralSpeller(listing.declared.two_sided), merged);

  // Numerals lie before the table's numbers, so that either kind of end is an index.
  LargeVector<Node> ids(bound + texts);
  std::copy_n(merged.begin(), texts, ids.begin() + bound);
  numerals.spread(std::span(merged).subspan(texts), ids.data() + bound);
  renumber(listing.list.edges, ids.data() + bound);
  return directory;
}

Directory number_ends(MPI_Comm comm, GraphListing& listing, DeclaredShare declared) {
  Node lowest_end = -declared.end;
  for (const Edge edge : listing.list.edges)
    lowest_end = std::min({lowest_end, edge.from, edge.to});
  const Node bound = -all_min(comm, lowest_end);
  const std::int64_t listed = 2 * std::ssize(listing.list.edges) + declared.end - declared.first;
  const bool is_dense = bound / sparsest_numerals <= all_sum(comm, listed) / size_of(comm);
  return bound > 0 && is_dense ? number_by_array(comm, listing, declared, bound)
                               : number_by_table(comm, listing, declared);
}

/// If all names are numerals and leave no gap, numbers the nodes in their order.
std::optional<NodeNames> number_in_order(MPI_Comm comm, GraphListing& listing) {
  auto& edges = listing.list.edges;
  Node first = most_nodes;
  Node bound = 0;
  for (const Edge edge : edges) {
    first = std::min({first, ~edge.from, ~edge.to});
    bound = std::max({bound, -edge.from, -edge.to});
  }
  first = all_min(comm, first);
  const Node count = all_max(comm, bound) - first;
  if (count <= 0 || count > 2 * all_sum(comm, std::ssize(edges))) return std::nullopt;
  NumeralSet numerals(comm, count);
  for (const Edge edge : edges) {
    for (const Node end : {edge.from, edge.to}) numerals.use(~end - first);
  }
  if (all_sum(comm, std::ssize(numerals.deal())) < count) return std::nullopt;
  for (Edge& edge : edges) edge = {~edge.from - first, ~edge.to - first};
  return NodeNames(count, first);
}

/// The plain spelling of a whole number that `name` spells otherwise, as `1e+05` and `007` do.
std::optional<std::string> plain_spelling(std::string_view name) {
  constexpr double largest_exact = 0x1p53;
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  if (name[0] > '9' || (name[0] != '0' && std::ranges::all_of(name, is_digit))) return std::nullopt;
  const auto value = to_real(name);
  if (!value || !(std::abs(*value) < largest_exact) || *value != std::floor(*value))
    return std::nullopt;
  std::string plain = std::to_string(static_cast<std::int64_t>(*value));
  return plain == name ? std::nullopt : std::optional(plain);
}

void note_two_spellings(const NameDirectory& directory, const std::string& path,
                        GraphListing& listing) {
  StringList odd;
  StringList plain;
  for (std::size_t place = 0; place < directory.sorted_keys.size(); ++place) {
    std::uint64_t storage = 0;
    const std::string_view name = directory.name(place, storage);
    if (const auto spelling = plain_spelling(name)) {
      odd.push_back(name);
      plain.push_back(*spelling);
    }
  }
  if (!any_rank(directory.comm, !odd.empty())) return;
  const std::vector<Node> nodes = find_names(directory, plain);
  const std::size_t first =
      std::ranges::find_if(nodes, [](Node n) { return n != no_node; }) - nodes.begin();
  const int nobody = size_of(directory.comm);
  const int teller =
      all_min(directory.comm, first < nodes.size() ? rank_of(directory.comm) : nobody);
  if (teller == nobody) return;
  std::string note;
  if (first < nodes.size()) {
    note = fmt::format("{}: {} and {} are the same number, but two nodes, since names are text",
                       path, excerpt(odd[first]), excerpt(plain[first]));
  }
  broadcast(directory.comm, note, teller);
  listing.notes.push_back(note);
}

}  // namespace

NodeNames number_nodes(MPI_Comm comm, const std::string& path, GraphListing& listing,
                       bool keep_numbering) {
  const Declaration& declared = listing.declared;
  const bool has_text = declared.nodes < 0 && any_rank(comm, listing.names.size() > 0);
  DeclaredShare share;
  if (any_rank(comm, !listing.labels.empty())) {
    enter_labels(listing);
  } else if (declared.nodes >= 0) {
    if (keep_numbering) return {static_cast<Node>(declared.nodes), declared.first_number};
    share = spell_as_numerals(comm, listing);
  } else if (keep_numbering && !has_text && !declared.two_sided) {
    if (auto names = number_in_order(comm, listing)) return *std::move(names);
  }
  Directory directory = number_ends(comm, listing, share);
  if (has_text) note_two_spellings(*directory, path, listing);
  return NodeNames(std::move(directory));
}

void number_types(MPI_Comm comm, const std::string& path, GraphListing& listing) {
  EdgeList& list = listing.list;
  if (!any_rank(comm, !list.types.empty())) return;
  listing.pad_types(list.edges.size());
  std::vector<Node> ids;
  const NodeNames types(
      merge_names(comm, std::move(listing.type_names), {}, NumeralSpeller(false), ids));
  if (types.size() == 1) return release(list.types);
  if (std::cmp_greater(types.size(), most_edge_types)) {
    throw InputError(
        path, fmt::format("the edges have {} types, and the limit is {}; `type=none` ignores them",
                          types.size(), most_edge_types));
  }
  for (EdgeType& type : list.types) type = ids[type];
  ids.resize(types.size());
  std::iota(ids.begin(), ids.end(), 0);
  const StringList names = types.names_of(ids);
  for (const Node id : ids) list.type_names.emplace_back(names[id]);
}

}  // namespace fovea
