#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "fovea/io/graph_file.hpp"
#include "fovea/matching/evaluation.hpp"

namespace fovea::matching {

/// Pairs of nodes, one of A and one of B, in which no node appears twice.
struct Pairs {
  std::vector<Node> partners;      ///< For each row of A that this rank owns; `no_node` for none.
  std::int64_t count = 0;          ///< On all ranks.
  std::vector<std::string> notes;  ///< What was skipped or assumed, for the user.
};

/// Reads a table with the columns `a` and `b`, such as seeds. Collective.
///
/// An empty `b` means no partner. If there is a column `rank` or `solution`, only its rows with 1
/// count. A name that its graph lacks, or a node with two partners, is an InputError that gives the
/// line.
[[nodiscard]] Pairs read_pairs(const std::string& path, const NamedGraph& a, const NamedGraph& b);

/// Like `read_pairs`, but skips the rows with a name that its graph lacks, unless that is all.
[[nodiscard]] Pairs read_start(const std::string& path, const NamedGraph& a, const NamedGraph& b);

/// Like `read_start`, but a node may have several partners, and there must be a pair.
[[nodiscard]] Truth read_truth(const std::string& path, const NamedGraph& a, const NamedGraph& b,
                               std::vector<std::string>& notes);

/// Like `read_pairs`, with the column `confidence` if there is one, and the rows of later ranks.
[[nodiscard]] MatchResult read_matches(const std::string& path, const NamedGraph& a,
                                       const NamedGraph& b, std::vector<std::string>& notes);

}  // namespace fovea::matching
