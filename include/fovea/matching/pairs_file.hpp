#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "fovea/io/graph_file.hpp"

namespace fovea::matching {

/// Pairs of nodes, one of A and one of B, in which no node appears twice.
struct Pairs {
  std::vector<Node> partners;      ///< For each row of A that this rank owns; `no_node` for none.
  std::int64_t count = 0;          ///< On all ranks.
  std::vector<std::string> notes;  ///< What was skipped or assumed, for the user.
};

/// Reads a table with the columns `a` and `b`: seeds, a truth or a matching. Collective.
///
/// An empty `b` means no partner. If there is a `rank` column, only rows of rank 1 count. A name
/// that its graph lacks, or a node with two partners, is an InputError that gives the line.
[[nodiscard]] Pairs read_pairs(const std::string& path, const NamedGraph& a, const NamedGraph& b);

/// Like `read_pairs`, but a file without a pair is an InputError too.
[[nodiscard]] Pairs read_truth(const std::string& path, const NamedGraph& a, const NamedGraph& b);

}  // namespace fovea::matching
