#include "fovea/matching/knowledge_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/core/random.hpp"
#include "fovea/io/table.hpp"
#include "matching/table_nodes.hpp"

namespace fovea::matching {
namespace {

constexpr double missing_value = std::numeric_limits<double>::quiet_NaN();

/// A number that stands for a text, and that a double holds exactly.
double category_code(std::string_view text) {
  std::uint64_t bits = 0;
  for (const char letter : text) bits = keyed_bits(bits, letter);
  return static_cast<double>(bits >> 12);
}

/// The column that names the nodes.
std::size_t node_column(const Table& table) {
  return table.find_column({"node", "id", "name"}).value_or(0);
}

/// A table of attributes, and the node of each row.
struct NodeTable {
  Table table;
  std::vector<Node> nodes;
};

NodeTable read_node_table(const std::string& path, const NamedGraph& graph, DecimalMark decimal,
                          std::vector<std::string>& notes) {
  MPI_Comm comm = graph.graph.comm;
  Table table = read_table(comm, path, {.decimal = decimal});
  notes.insert(notes.end(), table.notes().begin(), table.notes().end());
  auto nodes = graph.names.find(table.column(node_column(table)));
  const std::int64_t unknown = all_sum<std::int64_t>(comm, std::ranges::count(nodes, no_node));
  if (unknown == all_sum<std::int64_t>(comm, std::ssize(nodes))) {
    throw InputError(path, fmt::format("column {} names no node of its graph",
                                       excerpt(table.header()[node_column(table)])));
  }
  if (unknown > 0) {
    const std::size_t row = std::ranges::find(nodes, no_node) - nodes.begin();
    const std::int64_t line = all_min(comm, row < nodes.size() ? table.line(row) : INT64_MAX);
    notes.push_back(fmt::format("{}:{}: skipped {} that the graph lacks, the first here", path,
                                line, counted(unknown, "node")));
  }
  return {std::move(table), std::move(nodes)};
}

/// Whether a node has text in the column. If most have numbers, that may be a slip, and is noted.
bool holds_text(MPI_Comm comm, const NodeTable& file, std::size_t column,
                std::vector<std::string>& notes) {
  const Table& table = file.table;
  std::int64_t surplus_of_numbers = 0;
  std::int64_t first_text = INT64_MAX;
  agree(comm, [&] {
    for (std::size_t row = 0; row < table.rows(); ++row) {
      if (file.nodes[row] == no_node || table.is_missing(row, column)) continue;
      const bool is_number = table.try_number(row, column).has_value();
      surplus_of_numbers += is_number ? 1 : -1;
      if (!is_number && first_text == INT64_MAX) first_text = table.line(row);
    }
  });
  first_text = all_min(comm, first_text);
  if (first_text == INT64_MAX) return false;
  if (all_sum(comm, surplus_of_numbers) > 0) {
    notes.push_back(
        fmt::format("{}:{}: text among the numbers of column {} makes them categories; "
                    "leave a cell empty if its value is missing",
                    table.path(), first_text, excerpt(table.header()[column])));
  }
  return true;
}

struct ColumnPairs {
  std::vector<std::size_t> in_a;
  std::vector<std::size_t> in_b;
};

ColumnPairs shared_columns(const Table& a, const Table& b, std::vector<std::string>& notes) {
  ColumnPairs pairs;
  for (std::size_t column = 0; column < a.header().size(); ++column) {
    const auto other = b.find_column({a.header()[column]});
    if (column == node_column(a) || !other || *other == node_column(b)) continue;
    pairs.in_a.push_back(column);
    pairs.in_b.push_back(*other);
  }
  if (pairs.in_a.empty()) {
    throw InputError(
        b.path(), fmt::format("has no attribute column of the same name as one in {}", a.path()));
  }
  for (const Table* table : {&a, &b}) {
    if (const auto unpaired = table->header().size() - 1 - pairs.in_a.size(); unpaired > 0) {
      notes.push_back(fmt::format("{}: skipped {} column(s) that the other file lacks",
                                  table->path(), unpaired));
    }
  }
  return pairs;
}

struct Cell {
  Node node;
  int column;
  double value;
  std::int64_t line;
};

/// The table's cells, on the ranks that own their nodes.
std::vector<Cell> routed_cells(const NodeTable& file, std::span<const std::size_t> columns,
                               const std::vector<bool>& is_category, const NamedGraph& graph) {
  MPI_Comm comm = graph.graph.comm;
  const auto& [table, nodes] = file;
  Outbox<Cell> outbox(size_of(comm));
  for (std::size_t row = 0; row < table.rows(); ++row) {
    for (int k = 0; k < std::ssize(columns) && nodes[row] != no_node; ++k) {
      if (table.is_missing(row, columns[k])) continue;
      const double value = is_category[k] ? category_code(table.text(row, columns[k]))
                                          : table.number(row, columns[k]);
      outbox[graph.graph.rows.owner(nodes[row])].push_back({nodes[row], k, value, table.line(row)});
    }
  }
  return exchange(comm, outbox);
}

Attributes attributes_of(const NodeTable& file, std::span<const std::size_t> columns,
                         const std::vector<bool>& is_category, const NamedGraph& graph) {
  const Table& table = file.table;
  const Partition& rows = graph.graph.rows;
  const auto cells = routed_cells(file, columns, is_category, graph);
  Attributes attributes{is_category, std::vector(rows.owned() * columns.size(), missing_value)};
  agree(graph.graph.comm, [&] {
    for (const Cell& cell : cells) {
      double& value = attributes.values[(cell.node - rows.first()) * columns.size() + cell.column];
      if (!std::isnan(value) && value != cell.value) {
        throw InputError(table.path(), cell.line,
                         fmt::format("an earlier line gives this node another {}",
                                     excerpt(table.header()[columns[cell.column]])));
      }
      value = cell.value;
    }
  });
  return attributes;
}

}  // namespace

std::vector<Prior> read_priors(const std::string& path, const NamedGraph& a, const NamedGraph& b,
                               DecimalMark decimal, std::vector<std::string>& notes) {
  const Table table =
      read_table(a.graph.comm, path, {.columns = {"a", "b", "score"}, .decimal = decimal});
  notes.insert(notes.end(), table.notes().begin(), table.notes().end());
  const auto in_a = a.names.find(table.column(0));
  const auto in_b = b.names.find(table.column(1));
  std::vector<Prior> priors;
  agree(a.graph.comm, [&] {
    for (std::size_t row = 0; row < table.rows(); ++row) {
      if (in_a[row] == no_node) fail_unknown(table, row, 0);
      if (in_b[row] == no_node) fail_unknown(table, row, 1);
      priors.push_back({in_a[row], in_b[row], table.number(row, 2)});
    }
  });
  notes.push_back(fmt::format(
      "{}: {}", path, counted(all_sum<std::int64_t>(a.graph.comm, std::ssize(priors)), "score")));
  return priors;
}

std::pair<Attributes, Attributes> read_attributes(const std::string& path_a,
                                                  const std::string& path_b, const NamedGraph& a,
                                                  const NamedGraph& b, DecimalMark decimal,
                                                  std::vector<std::string>& notes) {
  MPI_Comm comm = a.graph.comm;
  const NodeTable of_a = read_node_table(path_a, a, decimal, notes);
  const NodeTable of_b = read_node_table(path_b, b, decimal, notes);
  const ColumnPairs columns = shared_columns(of_a.table, of_b.table, notes);
  std::vector<bool> is_category;
  for (std::size_t k = 0; k < columns.in_a.size(); ++k) {
    const bool in_a = holds_text(comm, of_a, columns.in_a[k], notes);
    is_category.push_back(holds_text(comm, of_b, columns.in_b[k], notes) || in_a);
  }
  return {attributes_of(of_a, columns.in_a, is_category, a),
          attributes_of(of_b, columns.in_b, is_category, b)};
}

}  // namespace fovea::matching
