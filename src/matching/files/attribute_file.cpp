#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>

#include "core/random.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/matching/knowledge_files.hpp"
#include "io/string_exchange.hpp"
#include "matching/files/table_nodes.hpp"

namespace fovea::matching {
namespace {

/// A table of attributes, and the node of each row.
struct NodeTable {
  NodeTable(const std::string& path, const NamedGraph& named, DecimalMark decimal,
            std::vector<std::string>& notes)
      : graph(named.graph),
        table(read_table(graph.comm, path, {.packs_numbers = true, .decimal = decimal})),
        node_column(table.find_column({"node", "nodeid", "id", "name"}).value_or(0)),
        nodes(named.names.find(table.column(node_column))) {
    notes.insert(notes.end(), table.notes().begin(), table.notes().end());
    if (table.header().size() < 2)
      throw InputError(path, "expected a column of nodes and others of attributes, found 1 column");
    if (!any_rank(graph.comm, !nodes.empty()))
      throw InputError(path, "has no row below its header");
    std::vector<bool> is_unknown;
    for (const Node node : nodes) is_unknown.push_back(node == no_node);
    note_unknown_rows(graph.comm, table, is_unknown, notes,
                      ", in the column " + excerpt(table.header()[node_column]));
  }

  [[nodiscard]] bool has(std::size_t row, std::size_t column) const {
    return nodes[row] != no_node && !table.is_missing(row, column);
  }

  /// A number stands for itself, and a text is hashed to one that a double holds exactly.
  [[nodiscard]] double category(std::size_t row, std::size_t column) const {
    if (!has(row, column)) return NAN;
    if (const auto number = table.try_number(row, column)) return *number;
    std::uint64_t bits = 0;
    for (const char letter : table.text(row, column)) bits = keyed_bits(bits, letter);
    return static_cast<double>(bits >> 12);
  }

  const Graph& graph;
  Table table;
  std::size_t node_column;
  std::vector<Node> nodes;
  std::vector<std::size_t> value_columns;  ///< Those that the other table has too.
  std::vector<std::size_t> text_columns;
  std::vector<std::pair<std::size_t, std::string>> class_columns;  ///< With their names.
};

/// What the nodes' cells in a column hold, over all ranks.
struct ColumnCensus {
  std::int64_t filled = 0;
  std::int64_t texts = 0;
  std::int64_t distinct = 0;
  std::int64_t first_text = INT64_MAX;  ///< Its line.
};

ColumnCensus census_of_column(const NodeTable& file, std::size_t column) {
  MPI_Comm comm = file.graph.comm;
  ColumnCensus census;
  Outbox<double> outbox(size_of(comm));
  agree(comm, [&] {
    for (std::size_t row = 0; row < file.nodes.size(); ++row) {
      if (!file.has(row, column)) continue;
      const double value = file.category(row, column);
      outbox[mix(std::bit_cast<std::uint64_t>(value + 0.0)) % outbox.size()].push_back(value);
      if (!file.table.try_number(row, column) && census.texts++ == 0)
        census.first_text = file.table.line(row);
    }
  });
  std::vector<double> values = exchange(comm, outbox);
  std::ranges::sort(values);
  return {all_sum<std::int64_t>(comm, std::ssize(values)), all_sum(comm, census.texts),
          all_sum<std::int64_t>(comm, std::unique(values.begin(), values.end()) - values.begin()),
          all_min(comm, census.first_text)};
}

enum class ColumnKind { number, category, text };

ColumnKind kind_of_column(const NodeTable& a, std::size_t in_a, const NodeTable& b,
                          std::size_t in_b, std::vector<std::string>& notes) {
  const ColumnCensus of_a = census_of_column(a, in_a);
  const ColumnCensus of_b = census_of_column(b, in_b);
  const std::int64_t filled = of_a.filled + of_b.filled;
  const std::int64_t texts = of_a.texts + of_b.texts;
  if (texts == 0) return ColumnKind::number;
  const bool repeats = 2 * (of_a.distinct + of_b.distinct) <= filled;
  if (2 * texts >= filled) return repeats ? ColumnKind::category : ColumnKind::text;
  notes.push_back(fmt::format(
      "{}:{}: text among the numbers of column {} {}", (of_a.texts > 0 ? a : b).table.path(),
      (of_a.texts > 0 ? of_a : of_b).first_text, excerpt(a.table.header()[in_a]),
      repeats ? "makes them categories; leave a cell empty if its value is missing"
              : "counts as missing"));
  return repeats ? ColumnKind::category : ColumnKind::number;
}

/// Columns such as x0, x1, ... are one vector, and vectors of two lengths share no coordinate.
void refuse_unlike_vectors(const Table& a, const Table& b) {
  constexpr int shortest_vector = 8;
  std::map<std::string, std::array<int, 2>> lengths;
  for (const int side : {0, 1}) {
    for (const std::string& name : (side == 0 ? a : b).header()) {
      const std::size_t stem = name.find_last_not_of("0123456789") + 1;
      if (stem < name.size()) ++lengths[column_key(name.substr(0, stem))][side];
    }
  }
  for (const auto& [stem, length] : lengths) {
    if (length[0] == length[1] || std::ranges::min(length) < shortest_vector) continue;
    throw InputError(
        b.path(),
        fmt::format(
            "the vector {} has {} columns here, but {} in {}: give both files the same columns",
            excerpt(fmt::format("{0}0, {0}1, ...", stem)), length[1], length[0], a.path()));
  }
}

/// The columns of equal names, other than the nodes'. An exact match goes first.
std::vector<std::pair<std::size_t, std::size_t>> shared_columns(const NodeTable& a,
                                                                const NodeTable& b,
                                                                std::vector<std::string>& notes) {
  std::multimap<std::string, std::size_t> of_b;
  for (std::size_t column = 0; column < b.table.header().size(); ++column) {
    if (column != b.node_column) of_b.emplace(column_key(b.table.header()[column]), column);
  }
  std::vector<std::pair<std::size_t, std::size_t>> shared;
  for (std::size_t column = 0; column < a.table.header().size(); ++column) {
    const std::string& name = a.table.header()[column];
    const auto [first, last] = of_b.equal_range(column_key(name));
    if (column == a.node_column || first == last) continue;
    auto other = std::find_if(first, last,
                              [&](auto& entry) { return b.table.header()[entry.second] == name; });
    if (other == last) other = first;
    shared.emplace_back(column, other->second);
    of_b.erase(other);
  }
  if (shared.empty()) {
    throw InputError(b.table.path(),
                     "has no attribute column of the same name as one in " + a.table.path());
  }
  refuse_unlike_vectors(a.table, b.table);
  for (const Table* table : {&a.table, &b.table}) {
    if (const auto unpaired = std::ssize(table->header()) - 1 - std::ssize(shared); unpaired > 0) {
      notes.push_back(fmt::format("{}: skipped {} that the other file lacks", table->path(),
                                  counted(unpaired, "column")));
    }
  }
  return shared;
}

/// The first cell that gives a node a second value in one column.
struct SecondValue {
  std::int64_t line = INT64_MAX;
  std::size_t column = 0;

  void note(std::int64_t at_line, std::size_t in_column) {
    if (at_line < line) *this = {at_line, in_column};
  }

  /// Collective.
  void refuse(const NodeTable& file) const {
    const SecondValue first =
        std::ranges::min(gather_each(file.graph.comm, *this), {}, &SecondValue::line);
    if (first.line == INT64_MAX) return;
    throw InputError(
        file.table.path(), first.line,
        "another line gives this node another " + excerpt(file.table.header()[first.column]));
  }
};

/// Sends the rows to their nodes' owners in batches, each as its node, its line and its values.
std::vector<double> owned_values(const NodeTable& file, const std::vector<bool>& is_category) {
  constexpr std::size_t values_per_batch = 1 << 16;
  const Partition& rows = file.graph.rows;
  const std::size_t width = file.value_columns.size();
  std::vector<double> values(rows.owned() * width, NAN);
  Outbox<double> outbox(rows.ranks());
  std::vector<double> received;
  SecondValue second;
  for (std::size_t row = 0; any_rank(file.graph.comm, row < file.nodes.size());) {
    for (std::size_t sent = 0; sent < values_per_batch && row < file.nodes.size(); ++row) {
      if (file.nodes[row] == no_node) continue;
      auto& parcel = outbox[rows.owner(file.nodes[row])];
      parcel.push_back(file.nodes[row]);
      parcel.push_back(static_cast<double>(file.table.line(row)));
      for (std::size_t k = 0; k < width; ++k) {
        const std::size_t column = file.value_columns[k];
        parcel.push_back(is_category[k] ? file.category(row, column)
                                        : file.table.try_number(row, column).value_or(NAN));
      }
      sent += width + 2;
    }
    exchange(file.graph.comm, outbox, received);
    for (auto next = received.begin(); next != received.end();) {
      double* const kept = values.data() + (static_cast<Node>(*next++) - rows.first()) * width;
      const auto line = static_cast<std::int64_t>(*next++);
      for (std::size_t k = 0; k < width; ++k, ++next) {
        if (std::islessgreater(kept[k], *next)) second.note(line, file.value_columns[k]);
        if (!std::isnan(*next)) kept[k] = *next;
      }
    }
  }
  second.refuse(file);
  return values;
}

/// With `as_values`, equal numbers are spelled alike.
StringList owned_texts(const NodeTable& file, std::size_t column, bool as_values = false) {
  struct CellSource {
    std::int64_t node;
    std::int64_t line;
  };
  const Partition& rows = file.graph.rows;
  Outbox<CellSource> origins(rows.ranks());
  Outbox<char> outbox(rows.ranks());
  for (std::size_t row = 0; row < file.nodes.size(); ++row) {
    if (!file.has(row, column)) continue;
    const int owner = rows.owner(file.nodes[row]);
    const bool is_value = as_values && file.table.try_number(row, column);
    const std::string_view text = is_value ? "" : file.table.text(row, column);
    origins[owner].push_back({file.nodes[row], file.table.line(row)});
    pack_string(outbox[owner],
                text.empty() ? fmt::format("{}", file.table.number(row, column)) : text);
  }
  const std::vector<char> packed = exchange(file.graph.comm, outbox);
  const char* next = packed.data();
  std::vector<std::string_view> by_node(rows.owned());
  SecondValue second;
  for (const CellSource origin : exchange(file.graph.comm, origins)) {
    std::string_view& kept = by_node[origin.node - rows.first()];
    const std::string_view earlier = std::exchange(kept, unpack_string(next));
    if (!earlier.empty() && earlier != kept) second.note(origin.line, column);
  }
  second.refuse(file);
  StringList texts;
  for (const std::string_view text : by_node) texts.push_back(text);
  return texts;
}

/// Such as "side = left, kind = motor". A missing value is a value of its own.
StringList owned_classes(const NodeTable& file) {
  std::vector<StringList> columns;
  for (const auto& [column, name] : file.class_columns)
    columns.push_back(owned_texts(file, column, true));
  StringList classes;
  std::string text;
  for (Node row = 0; row < file.graph.rows.owned() && !columns.empty(); ++row) {
    text.clear();
    for (std::size_t k = 0; k < columns.size(); ++k) {
      text.append(k == 0 ? "" : ", ").append(file.class_columns[k].second);
      text.append(columns[k][row].empty() ? " missing" : " = ").append(columns[k][row]);
    }
    classes.push_back(text);
  }
  return classes;
}

/// Uses up the table.
Attributes filled_from(NodeTable&& table, Attributes attributes) {
  const NodeTable file = std::move(table);
  attributes.values = owned_values(file, attributes.is_category);
  attributes.classes = owned_classes(file);
  for (const std::size_t column : file.text_columns)
    attributes.texts.push_back(owned_texts(file, column));
  return attributes;
}

}  // namespace

std::pair<Attributes, Attributes> read_attributes(const std::string& path_a,
                                                  const std::string& path_b, const NamedGraph& a,
                                                  const NamedGraph& b, DecimalMark decimal,
                                                  std::vector<std::string>& notes,
                                                  const std::vector<std::string>& same) {
  NodeTable of_a(path_a, a, decimal, notes);
  NodeTable of_b(path_b, b, decimal, notes);
  const auto shared = shared_columns(of_a, of_b, notes);
  std::vector<bool> is_class(shared.size());
  for (const std::string& name : same) {
    const auto in_a = of_a.table.find_column({name});
    const auto found =
        std::ranges::find_if(shared, [&](auto columns) { return columns.first == in_a; });
    if (found == shared.end()) {
      throw InputError(in_a && in_a != of_a.node_column ? path_b : path_a,
                       "has no attribute " + excerpt(name) + " for `same`");
    }
    is_class[found - shared.begin()] = true;
    of_a.class_columns.emplace_back(found->first, name);
    of_b.class_columns.emplace_back(found->second, name);
  }
  std::vector<int> may_hold_text;
  may_hold_text.reserve(shared.size());
  for (const auto& [in_a, in_b] : shared) {
    may_hold_text.push_back(of_a.table.has_text(in_a) || of_b.table.has_text(in_b) ? 1 : 0);
  }
  all_reduce(a.graph.comm, std::span(may_hold_text), MPI_MAX);
  Attributes columns;
  for (std::size_t k = 0; k < shared.size(); ++k) {
    const auto [in_a, in_b] = shared[k];
    const ColumnKind kind = is_class[k]             ? ColumnKind::category
                            : may_hold_text[k] == 0 ? ColumnKind::number
                                                    : kind_of_column(of_a, in_a, of_b, in_b, notes);
    const bool is_text = kind == ColumnKind::text;
    (is_text ? of_a.text_columns : of_a.value_columns).push_back(in_a);
    (is_text ? of_b.text_columns : of_b.value_columns).push_back(in_b);
    (is_text ? columns.text_names : columns.value_names).push_back(of_a.table.header()[in_a]);
    if (!is_text) columns.is_category.push_back(kind == ColumnKind::category);
  }
  Attributes first = filled_from(std::move(of_a), columns);
  return {std::move(first), filled_from(std::move(of_b), columns)};
}

void add_names(const NamedGraph& a, const NamedGraph& b, Attributes& of_a, Attributes& of_b) {
  for (const auto& [named, attributes] : {std::pair(&a, &of_a), std::pair(&b, &of_b)}) {
    std::vector<Node> nodes(named->graph.rows.owned());
    std::iota(nodes.begin(), nodes.end(), named->graph.rows.first());
    attributes->texts.push_back(named->names.names_of(nodes));
    attributes->text_names.emplace_back("node");
  }
}

}  // namespace fovea::matching
