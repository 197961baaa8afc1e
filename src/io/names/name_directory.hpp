#pragma once

#include <mpi.h>

#include <memory>

#include "fovea/io/string_list.hpp"
#include "io/names/name_table.hpp"
#include "io/names/numerals.hpp"

namespace fovea {

/// All names of a graph, sorted by key and then by text. A name's place is its node's id. Each
/// rank holds an equal range of the keys.
struct NameDirectory {
  MPI_Comm comm;
  NameKeys keys;
  Partition nodes{};
  LargeVector<std::uint64_t> sorted_keys{};
  StringList long_names{};  ///< Beside `sorted_keys`, unless all names here are short.

  [[nodiscard]] std::string_view long_name(std::size_t place) const {
    return long_names.empty() ? std::string_view() : long_names[place];
  }

  /// A short name is spelled out in `storage`.
  [[nodiscard]] std::string_view name(std::size_t place, std::uint64_t& storage) const {
    const std::string_view text = long_name(place);
    return text.empty() ? keys.short_name(sorted_keys[place], storage) : text;
  }
};

/// Collective. Merges the ranks' flushed tables and their `numerals`.
/// @param[out] ids The node of each of the table's numbers, and then of each numeral.
[[nodiscard]] std::shared_ptr<const NameDirectory> merge_names(MPI_Comm comm, NameTable table,
                                                               std::span<const Node> numerals,
                                                               NumeralSpeller spell,
                                                               std::vector<Node>& ids);

/// Collective. The node of each name, or no_node.
[[nodiscard]] std::vector<Node> find_names(const NameDirectory& directory, const StringList& names);

}  // namespace fovea
