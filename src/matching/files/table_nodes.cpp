#include "matching/files/table_nodes.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"

namespace fovea::matching {

void note_unknown_rows(MPI_Comm comm, const Table& table, const std::vector<bool>& is_unknown,
                       std::vector<std::string>& notes, std::string_view hint) {
  const auto unknown =
      all_sum<std::int64_t>(comm, std::count(is_unknown.begin(), is_unknown.end(), true));
  if (unknown == 0) return;
  const auto rows = all_sum<std::int64_t>(comm, std::ssize(is_unknown));
  const std::size_t row =
      std::find(is_unknown.begin(), is_unknown.end(), true) - is_unknown.begin();
  const std::int64_t line = all_min(comm, row < table.rows() ? table.line(row) : INT64_MAX);
  if (unknown == rows) {
    throw InputError(
        table.path(), line,
        fmt::format("this row names no node of the graphs, and nor does any other{}", hint));
  }
  notes.push_back(
      fmt::format("{}:{}: skipped {} of {}, the first here, for naming a node that its graph lacks",
                  table.path(), line, unknown, counted(rows, "row")));
}

std::vector<Edge> find_pairs(const Table& table, const NamedGraph& a, const NamedGraph& b,
                             UnknownNodes unknown, std::vector<std::string>& notes) {
  MPI_Comm comm = a.graph.comm;
  notes.insert(notes.end(), table.notes().begin(), table.notes().end());
  const auto in_a = a.names.find(table.column(0));
  const auto in_b = b.names.find(table.column(1));
  std::vector<Edge> pairs(table.rows(), {no_node, no_node});
  std::vector<bool> is_unknown(table.rows());
  agree(comm, [&] {
    for (std::size_t row = 0; row < table.rows(); ++row) {
      if (in_a[row] != no_node && in_b[row] != no_node) pairs[row] = {in_a[row], in_b[row]};
      // An outer join lists the unmatched nodes of both graphs.
      const bool lacks_a = in_a[row] == no_node && !table.is_missing(row, 0);
      is_unknown[row] = lacks_a || (in_b[row] == no_node && !table.is_missing(row, 1));
      if (!is_unknown[row] || unknown == UnknownNodes::skip) continue;
      table.fail_unknown(row, lacks_a ? 0 : 1,
                         lacks_a ? "the first graph has no node" : "the second graph has no node");
    }
  });
  note_unknown_rows(comm, table, is_unknown, notes,
                    ": expected a node of the first graph, then one of the second");
  return pairs;
}

}  // namespace fovea::matching
