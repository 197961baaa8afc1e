#include "fovea/energy/variable_names.hpp"

#include <fmt/core.h>
#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <numeric>
#include <optional>

#include "fovea/core/comm.hpp"
#include "fovea/io/csv.hpp"
#include "fovea/io/output.hpp"
#include "fovea/io/tokenizer.hpp"

namespace fovea {
namespace {

constexpr Node names_per_query = 1 << 16;

/// The number that `name` spells, if it would be written back the same.
std::optional<std::int64_t> plain_number(std::string_view name) {
  const auto number = to_integer(name);
  return number && *number >= 0 && std::to_string(*number) == name ? number : std::nullopt;
}

/// The same for any spelling, such as the `1.0` or `1e+00` of a table that held only reals.
std::optional<std::int64_t> whole_number(std::string_view name) {
  constexpr double largest_exact = 0x1p53;
  if (const auto plain = plain_number(name)) return plain;
  const double value = to_real(name).value_or(-1);
  if (!(value >= 0 && value < largest_exact) || value != std::floor(value)) return {};
  return static_cast<std::int64_t>(value);
}

std::vector<Node> nodes_from(Node first, Node count) {
  std::vector<Node> nodes(count);
  std::iota(nodes.begin(), nodes.end(), first);
  return nodes;
}

/// The labels that `edges` use; or only the first, if all from there up to `bound` follow.
struct UsedLabels {
  std::vector<std::int64_t> sorted;
  std::optional<Node> first_of_all{};
};

UsedLabels labels_in(MPI_Comm comm, Node bound, std::span<const Edge> edges) {
  std::vector<std::int64_t> labels;
  constexpr int word = 64;
  if (bound / word > all_sum(comm, std::ssize(edges))) {
    for (const Edge& edge : edges) labels.insert(labels.end(), {edge.from, edge.to});
    labels = all_gather(comm, labels);
    std::ranges::sort(labels);
    labels.erase(std::unique(labels.begin(), labels.end()), labels.end());
    return {labels};
  }
  std::vector<std::uint64_t> used(bound / word + 1);
  Node first = bound;
  for (const Edge& edge : edges) {
    for (const Node label : {edge.from, edge.to}) used[label / word] |= 1ULL << label % word;
    first = std::min({first, edge.from, edge.to});
  }
  all_reduce(comm, std::span(used), MPI_BOR);
  first = all_min(comm, first);
  Node count = 0;
  for (const std::uint64_t bits : used) count += std::popcount(bits);
  if (count == bound - first) return {.first_of_all = first};
  for (Node label = first; label < bound; ++label) {
    if ((used[label / word] >> label % word & 1) != 0) labels.push_back(label);
  }
  return {labels};
}

/// The label of node 0, if the ranks' labels rise from it by one a node.
std::optional<std::int64_t> start_of_run(MPI_Comm comm, std::span<const std::int64_t> labels,
                                         Node first_node) {
  const std::int64_t start =
      all_max<std::int64_t>(comm, labels.empty() ? 0 : labels.front() - first_node);
  bool broken = false;
  for (Node k = 0; k < std::ssize(labels); ++k)
    broken = broken || labels[k] != start + first_node + k;
  return any_rank(comm, broken) ? std::nullopt : std::optional(start);
}

void append_value(std::string& text, double value) {
  if (value == 1 || value == 0 || value == -1) {
    text += value > 0 ? "1" : value < 0 ? "-1" : "0";
    return;
  }
  std::array<char, 32> digits{};
  text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
}

/// Appends a line for each of this rank's variables in an even partition. Collective.
void append_state(MPI_Comm comm, std::string& text, const VariableNames& names,
                  std::span<const double> values, std::string_view line_end) {
  const Partition share = Partition::even(comm, names.size());
  const std::int64_t longest = all_max(comm, share.owned());
  for (std::int64_t next = 0; next < longest; next += names_per_query) {
    const auto start = static_cast<Node>(std::min<std::int64_t>(next, share.owned()));
    const Node count = std::min(names_per_query, share.owned() - start);
    const StringList some = names.names_of(nodes_from(share.first() + start, count));
    for (Node k = 0; k < count; ++k) {
      append_csv_field(text, some[k]);
      text += ',';
      append_value(text, values[start + k]);
      text += line_end;
    }
  }
}

}  // namespace

VariableNames::VariableNames(std::vector<std::int64_t> sorted_labels) {
  if (sorted_labels.empty()) return;
  if (sorted_labels.back() - sorted_labels.front() < std::ssize(sorted_labels)) {
    names_ = NodeNames(static_cast<Node>(sorted_labels.size()), sorted_labels.front());
  } else {
    labels_ = std::move(sorted_labels);
  }
}

VariableNames VariableNames::of_labels(MPI_Comm comm, Node bound, std::span<Edge> edges) {
  auto [labels, first_of_all] = labels_in(comm, bound, edges);
  VariableNames names = first_of_all
                            ? VariableNames(NodeNames(bound - *first_of_all, *first_of_all))
                            : VariableNames(std::move(labels));
  const Node first = bound - names.size();
  const auto variable = [&](Node label) {
    return names.labels_.empty() ? label - first : names.variable_of(label);
  };
  for (Edge& edge : edges) edge = {variable(edge.from), variable(edge.to)};
  return names;
}

VariableNames VariableNames::of_nodes(MPI_Comm comm, const NodeNames& names, std::span<Edge> edges,
                                      bool by_value) {
  const Partition share = Partition::even(comm, names.size());
  const StringList mine = names.names_of(nodes_from(share.first(), share.owned()));
  std::vector<std::int64_t> labels;
  for (std::size_t k = 0; k < mine.size(); ++k) {
    labels.push_back((by_value ? whole_number : plain_number)(mine[k]).value_or(-1));
  }
  if (any_rank(comm, std::ranges::count(labels, -1) > 0)) return VariableNames(names);
  if (const auto start = start_of_run(comm, labels, share.first())) {
    return VariableNames(NodeNames(names.size(), *start));
  }

  std::vector<hwy::K64V64> order;
  order.reserve(names.size());
  for (const std::int64_t label : all_gather(comm, labels)) {
    order.push_back({.value = order.size(), .key = static_cast<std::uint64_t>(label)});
  }
  hwy::Sorter()(order.data(), order.size(), hwy::SortAscending());
  std::vector<Node> variable(order.size());
  std::vector<std::int64_t> sorted;
  for (const hwy::K64V64& node : order) {
    const auto label = static_cast<std::int64_t>(node.key);
    if (sorted.empty() || sorted.back() != label) sorted.push_back(label);
    variable[node.value] = static_cast<Node>(sorted.size() - 1);
  }
  for (Edge& edge : edges) edge = {variable[edge.from], variable[edge.to]};
  return VariableNames(std::move(sorted));
}

Node VariableNames::variable_of(std::int64_t label) const {
  const auto place = std::ranges::lower_bound(labels_, label);
  const bool found = place != labels_.end() && *place == label;
  return found ? static_cast<Node>(place - labels_.begin()) : no_node;
}

std::vector<Node> VariableNames::find(const StringList& names) const {
  std::vector<Node> variables = find_as_spelled(names);
  StringList respelled;
  for (std::size_t k = 0; k < names.size(); ++k) {
    if (variables[k] != no_node) continue;
    const auto number = whole_number(names[k]);
    respelled.push_back(number ? std::to_string(*number) : std::string(names[k]));
  }
  const std::vector<Node> second_tries = find_as_spelled(respelled);
  auto next = second_tries.begin();
  for (Node& variable : variables) {
    if (variable == no_node) variable = *next++;
  }
  return variables;
}

std::vector<Node> VariableNames::find_as_spelled(const StringList& names) const {
  if (labels_.empty()) return names_.find(names);
  std::vector<Node> variables;
  for (std::size_t k = 0; k < names.size(); ++k) {
    variables.push_back(variable_of(plain_number(names[k]).value_or(-1)));
  }
  return variables;
}

StringList VariableNames::names_of(std::span<const Node> variables) const {
  if (labels_.empty()) return names_.names_of(variables);
  StringList names;
  for (const Node variable : variables) names.push_back(std::to_string(labels_[variable]));
  return names;
}

void write_state(MPI_Comm comm, const std::string& path, const VariableNames& names,
                 std::span<const double> values) {
  std::string text = rank_of(comm) == 0 ? "node,value\n" : "";
  append_state(comm, text, names, values, "\n");
  write_parts(comm, path, text);
}

// States that are written together fit on one rank.
void write_states(MPI_Comm comm, const std::string& path, const VariableNames& names,
                  std::span<const LargeVector<double>> states) {
  std::string text = "node,value,solution\n";
  for (std::size_t k = 0; k < states.size(); ++k) {
    std::string part;
    append_state(comm, part, names, states[k], fmt::format(",{}\n", k + 1));
    const std::vector<char> whole = all_gather(comm, part);
    if (rank_of(comm) == 0) text.append(whole.begin(), whole.end());
  }
  write_parts(comm, path, rank_of(comm) == 0 ? std::string_view(text) : "");
}

}  // namespace fovea
