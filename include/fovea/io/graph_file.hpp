#pragma once

#include <mpi.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "fovea/core/graph_assembly.hpp"
#include "fovea/io/node_names.hpp"
#include "fovea/io/table.hpp"

namespace fovea {

enum class GraphFormat {
  automatic,
  edges,
  csv,
  snap,
  konect,
  triples,
  gset,
  mtx,
  metis,
  dimacs,
  leda,
  sif,
  pajek,
  graphml,
  gml,
  petsc,
  matrix,
  gexf,
  xgmml,
  adjlist,
  lgl,
};

/// Every format with the name that `--format` takes and `fovea info` prints.
[[nodiscard]] std::vector<std::pair<std::string, GraphFormat>> graph_format_names();
[[nodiscard]] std::string format_name(GraphFormat format);

struct GraphReadOptions {
  GraphFormat format = GraphFormat::automatic;

  /// If unset, the file decides. One that does not say is undirected, unless it gives the two
  /// directions of some pair different weights.
  std::optional<bool> directed{};

  /// If unset, the weights of a repeated edge add up and an edge without a weight counts once.
  /// With `sum`, such an edge gets its count as its weight.
  std::optional<Repeats> repeats{};

  /// The weights' column or attribute: a name, a column number from 1, or "none".
  std::string weight{};

  /// Likewise for the edges' types. If empty, a name such as `type` or `relation` decides.
  std::string type{};

  /// Whether an edge list opens with a header. If unset, its content decides, and also whether a
  /// row holds units or totals.
  std::optional<bool> header{};

  /// Between an edge list's columns; ' ' stands for any run of blanks. If unset, its content
  /// decides.
  std::optional<char> separator{};

  DecimalMark decimal = DecimalMark::automatic;

  /// Node ids are places in a sort by a hash of the name and this salt. Different salts for the two
  /// graphs of a matching spare `match` a renumbered copy of the second.
  std::uint64_t salt = 0;

  /// Ids follow the file's own numbers if it has them (Gset, Matrix Market, METIS, DIMACS, PETSc),
  /// or if its names are whole numbers without a gap.
  bool keep_numbering = false;

  Node block = row_block;  ///< Ranks' rows start at multiples of this.

  std::int64_t slice_threshold = smallest_sliced_file;

  /// The columns of an edge's source and target: names, or numbers from 1. If empty, their names
  /// decide, or else their position if there is no other reading.
  std::vector<std::string> columns{};
};

/// What a reading found; the same on all ranks.
struct GraphFacts {
  GraphFormat format = GraphFormat::automatic;
  bool directed = false;
  bool weighted = false;
  std::int64_t nodes = 0;
  std::int64_t edges = 0;  ///< An undirected edge counts once; self loops count.
  std::int64_t types = 0;  ///< Of edges; 0 unless there are several.
  std::int64_t self_loops = 0;
  std::int64_t repeats = 0;        ///< Listings merged into an earlier one of the same direction.
  std::int64_t mirrors = 0;        ///< Pairs listed both ways and merged into one undirected edge.
  double total_weight = 0;         ///< The number of edges if there are no weights.
  std::vector<std::string> notes;  ///< What was merged, skipped or assumed, for the user.
};

struct NamedGraph {
  Graph graph;
  NodeNames names;
  GraphFacts facts;
};

/// Collective; an InputError is thrown on all ranks. The result does not depend on the number of
/// ranks or on the order of the file's lines.
[[nodiscard]] NamedGraph read_graph(MPI_Comm comm, const std::string& path,
                                    const GraphReadOptions& options = {});

/// An edge between two names. Without a target, it only declares the source as a node.
struct NamedEdge {
  std::string source;
  std::string target{};
  double weight = 1;
  std::string type{};
};

/// Collective. The graph that a file with these edges would give. Each rank passes its own share,
/// which may be empty. The graph is weighted if some weight is not 1.
[[nodiscard]] NamedGraph make_named_graph(MPI_Comm comm, std::span<const NamedEdge> edges,
                                          const GraphReadOptions& options = {});

/// One line such as "mtx, undirected, weighted, 39 nodes, 170 edges".
[[nodiscard]] std::string describe(const GraphFacts& facts);

/// The format that the opening bytes of `source` show, or else its extension. Consumes nothing.
[[nodiscard]] GraphFormat detect_graph_format(const TextSource& source);

}  // namespace fovea
