#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "fovea/io/graph_file.hpp"
#include "fovea/io/line_index.hpp"
#include "io/names/name_table.hpp"
#include "io/names/numerals.hpp"

namespace fovea {

/// A file may declare this many nodes beyond those that its edges can reach.
inline constexpr std::int64_t most_isolated_nodes = 4'000'000;

/// What a file says about direction.
enum class Stated {
  nothing,
  undirected,
  directed,
  directed_unless_mirrored,  ///< Also the form in which it would store an undirected graph.
  mirrored,                  ///< Undirected, and every edge must be listed both ways.
};

/// What the head of a file declares; the same on all ranks.
struct Declaration {
  GraphFormat format = GraphFormat::edges;
  Stated direction = Stated::nothing;
  std::int64_t nodes = -1;    ///< If the file numbers its nodes; of a matrix, the rows.
  std::int64_t columns = -1;  ///< Of a matrix.
  std::int64_t first_number = 1;
  std::int64_t entries = -1;         ///< Edges or values, if the file says how many.
  std::int64_t opening_counts = -1;  ///< The same, if an edge list's first row is no edge.
  bool two_sided = false;  ///< Sources and targets are different nodes, even under one name.
};

/// Things that one rank has counted in its slice, and the first line of each.
struct Count {
  std::int64_t count = 0;
  std::int64_t line = 0;

  void add(std::int64_t at_line) {
    if (count++ == 0) line = at_line;
  }
};

/// One rank's share of a graph file as a parser leaves it: nothing is merged yet. Ends of edges
/// are numbers from 0, below `declared.nodes`, if the file declares its nodes. Otherwise each is a
/// number that `names` gives out or, for a numeral, the complement of its value.
class GraphListing {
 public:
  explicit GraphListing(std::uint64_t salt) : names(salt), type_names(salt) {}

  void reserve(std::size_t expected_edges);

  void add_numbered(std::int64_t from, std::int64_t to) {
    list.edges.push_back({static_cast<Node>(from), static_cast<Node>(to)});
  }

  void add_named(std::string_view from, std::string_view to) {
    // Waiting requests point into the array, so it must not move under them.
    if (list.edges.size() == list.edges.capacity()) names.flush();
    Edge& edge = list.edges.emplace_back();
    name_end(from, edge.from);
    name_end(to, edge.to);
  }

  /// The same if `declared.two_sided`.
  void add_between_sides(std::string_view left, std::string_view right);

  /// For formats in which each edge may be directed or not. At the end, `settle_direction` makes
  /// two arcs of each undirected edge if there is any arc.
  void add_mixed(std::int64_t from, std::int64_t to, bool directed) {
    add_numbered(from, to);
    is_arc_.push_back(directed);
  }
  void settle_direction(bool directed_if_empty = false);

  /// Gives the last edge a weight. If any edge has one, the others get 1.
  void weigh(double weight) {
    if (list.weights.size() + 1 != list.edges.size()) list.weights.resize(list.edges.size() - 1, 1);
    if (list.weights.capacity() < list.edges.capacity())
      list.weights.reserve(list.edges.capacity());
    list.weights.push_back(weight);
  }

  /// Gives the last edge a type. If any edge has one, the others get that of the empty name.
  void set_type(std::string_view name) {
    if (list.types.size() + 1 != list.edges.size()) pad_types(list.edges.size() - 1);
    if (list.types.size() == list.types.capacity()) {
      type_names.flush();
      list.types.reserve(list.edges.capacity());
    }
    type_names.request(name, &list.types.emplace_back());
  }

  /// Gives the type of the empty name to those of the first `edges` that have none.
  void pad_types(std::size_t edges);

  /// Writes the numbers of the names that wait into the list.
  void flush() {
    names.flush();
    type_names.flush();
  }

  /// Lists an edge the other way round as well, with its weight times `factor`.
  void mirror(std::size_t index, double factor = 1);

  /// Sets the size of a numbered graph, which must be in proportion to its `edges`.
  void declare_nodes(const TextSource& source, std::int64_t nodes, std::int64_t edges);

  /// Names the numbered nodes by `given` if these all differ, and else by `otherwise`, or by their
  /// numbers if that is empty.
  void label(const TextSource& source, StringList given, StringList otherwise = {});

  /// Adds "path: text" to the notes.
  void note(const TextSource& source, std::string_view text);

  Declaration declared;
  EdgeList list;
  NameTable names;
  NameTable type_names;
  StringList labels;              ///< Of numbered nodes, where one rank reads the whole file.
  std::vector<double> vector;     ///< A slice of the one that follows a PETSc matrix.
  std::vector<Node> row_lengths;  ///< A slice of those of a PETSc matrix.
  std::vector<std::string> notes;

  LineIndex lines;           ///< Of the edges, in formats with one on each line.
  std::int64_t entries = 0;  ///< Counted as `declared.entries` is.
  std::int64_t rows = 0;     ///< METIS: sources count from the slice's first row.
  std::int64_t filled_rows = 0;
  Count lone_nodes;
  Count comments;
  Count headings;  ///< Repeated ones.
  Count summaries;
  Count odd_edges;  ///< Those that may be a footer instead.
  Count short_rows;
  Count cut_rows;  ///< A short row without a line end.
  Count zeros;
  Count lower;  ///< Entries in each triangle of a matrix that stores only one.
  Count upper;

 private:
  void name_end(std::string_view name, Node& end) {
    const Node value = numeral_value(name);
    end = ~value;
    if (value == no_node) names.request(name, &end);
  }

  std::vector<bool> is_arc_;
};

/// Collective. Parses the file, agrees on its declaration and notes, and checks its counts.
[[nodiscard]] GraphListing read_listing(MPI_Comm comm, const std::string& path,
                                        const GraphReadOptions& options);

/// The two halves of `read_listing`, of which only the second is collective.
void parse_graph(TextSource& source, const GraphReadOptions& options, GraphListing& listing);
void settle_listing(MPI_Comm comm, const std::string& path, std::int64_t lines_before,
                    GraphListing& listing);

/// Collective. Gives the nodes their ids, merges repeats and mirrors, and reports on that.
[[nodiscard]] NamedGraph finish_graph(MPI_Comm comm, const std::string& path, GraphListing listing,
                                      const GraphReadOptions& options);

}  // namespace fovea
