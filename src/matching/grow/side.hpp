#pragma once

#include <functional>

#include "matching/grow/degree_table.hpp"
#include "matching/grow/marks.hpp"
#include "matching/links.hpp"

namespace fovea::matching {

/// What a node's profile is made of.
struct ProfileOptions {
  /// Besides the degrees and weights up to three links away, the shape of a ball of some hundred
  /// nodes. The graph must be held whole.
  bool with_ball_shapes = false;
  /// Asked now and then. Far profiling takes long, and is left unfinished if it says so.
  std::function<bool()> must_stop = [] { return false; };
};

/// This rank's rows of one graph of a pair. `links` must outlive it.
struct GraphSide {
  /// Collective.
  GraphSide(const Links& source, const ProfileOptions& options)
      : links(source),
        profiling(options),
        marks(marks_of(links)),
        degrees(links.comm, links.offsets) {}

  const Links& links;
  ProfileOptions profiling;
  LargeVector<Mark> marks;
  DegreeTable degrees;
};

}  // namespace fovea::matching
