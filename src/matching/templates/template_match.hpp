// Finding a small graph in a large one.
#pragma once

#include <functional>

#include "fovea/matching/match.hpp"

namespace fovea::matching {

/// How far the first graph is a template, by the sizes and by what was asked.
enum class TemplateRole {
  none,      ///< The graphs are a pair.
  possible,  ///< They are a pair, unless that answer lacks edges and an exact fit exists.
  certain
};

/// Collective. Throws InputError if `induced` cannot be served.
[[nodiscard]] TemplateRole template_role(const Graph& a, const Graph& b, const Knowledge& knowledge,
                                         const MatchOptions& options);

/// Collective. Weights, measurements and seeds can lead the stages for a pair where edges and
/// labels cannot, and then `match_as_pair` is asked too.
[[nodiscard]] MatchResult match_template(const Graph& a, const Graph& b, const Knowledge& knowledge,
                                         const MatchOptions& options, Run& run,
                                         const std::function<MatchResult()>& match_as_pair);

}  // namespace fovea::matching
