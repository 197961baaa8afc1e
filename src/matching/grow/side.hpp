#pragma once

#include <functional>

#include "matching/graph/degree_table.hpp"
#include "matching/graph/links.hpp"
#include "matching/graph/marks.hpp"

namespace fovea::matching {

/// What a node's profile is made of.
struct ProfileOptions {
  /// Besides the degrees and weights up to three links away, the shape of a ball of some hundred
  /// nodes. The graph must be held whole.
  bool with_ball_shapes = false;
  bool ignores_weights = false;  ///< Marks then tell only which way arcs run.
  /// Asked now and then. Far profiling takes long, and is left unfinished if it says so.
  std::function<bool()> must_stop = [] { return false; };
};

/// This rank's rows of one graph of a pair. `links` must outlive it.
struct GraphSide {
  /// Collective.
  GraphSide(const Links& source, const ProfileOptions& options)
      : links(source),
        profiling(options),
        has_marks(links.has_weights && (links.directed || !options.ignores_weights)),
        marks(has_marks ? marks_of(links, options.ignores_weights) : LargeVector<Mark>{}),
        degrees(links.comm, links.offsets) {}

  const Links& links;
  ProfileOptions profiling;
  bool has_marks;
  LargeVector<Mark> marks;
  DegreeTable degrees;
};

}  // namespace fovea::matching
