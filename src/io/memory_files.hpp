#pragma once

// Inputs and outputs in memory, under names that stand where paths do. A caller that has arrays
// thus takes the same way through a command as the program does, and gets the same answer.

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "fovea/io/graph_arrays.hpp"

namespace fovea {

class GraphListing;

/// Cells by columns, with a point as the decimal mark. No row is a title or a comment.
struct MemoryTable {
  std::vector<std::string> header;
  std::vector<StringList> columns;
};

/// While it lives, this thread's readers and writers look here before they open a path. All ranks
/// have the same names; only rank 0 has their contents.
class MemoryFiles {
 public:
  using Content = std::variant<std::string, GraphArrays, MemoryTable>;

  MemoryFiles();
  ~MemoryFiles();
  MemoryFiles(const MemoryFiles&) = delete;
  MemoryFiles& operator=(const MemoryFiles&) = delete;

  std::map<std::string, Content> contents;  ///< An output is a string, which writing replaces.
  /// For each path entered here, in memory or not, rank 0 gets the names of the graph read from it.
  std::map<std::string, StringList> node_names;
};

/// Null for the path of a real file.
[[nodiscard]] MemoryFiles::Content* memory_file(const std::string& path);

/// For a file in memory. Collective.
[[nodiscard]] GraphListing list_memory_file(MPI_Comm comm, const std::string& path,
                                            const GraphReadOptions& options);
/// Likewise; it differs for different contents.
[[nodiscard]] std::string fingerprint_memory_file(MPI_Comm comm, const std::string& path);

/// Collective. Fills the entry of `MemoryFiles::node_names`, if there is one.
void report_node_names(MPI_Comm comm, const std::string& path, const NodeNames& names);

}  // namespace fovea
