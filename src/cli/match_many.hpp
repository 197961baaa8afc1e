// The command `match` with three or more graphs.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "fovea/io/graph_file.hpp"
#include "fovea/matching/match.hpp"

namespace fovea::cli {

/// Empty where an option was not given.
struct GroupFiles {
  std::string seeds;
  std::string truth;
  std::vector<std::string> attributes;  ///< One for each graph.
  std::string output;
  std::string consensus;
};

/// Collective. @param same Columns of the attributes in which a group's nodes must agree.
void match_many_files(std::span<const NamedGraph> named, const GroupFiles& files,
                      const std::vector<std::string>& same, DecimalMark decimal,
                      const matching::MatchOptions& options, Run& run);

}  // namespace fovea::cli
