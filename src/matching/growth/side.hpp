#pragma once

#include <functional>

#include "matching/growth/degree_table.hpp"
#include "matching/growth/marks.hpp"
#include "matching/links.hpp"

namespace fovea::matching {

/// What a node's profile is made of.
struct Sight {
  /// Besides the degrees and weights up to three links away, the shape of a ball of some hundred
  /// nodes. The graph must be held whole.
  bool is_far = false;
  /// Asked now and then. Far sight takes long, and is left unfinished if it says so.
  std::function<bool()> must_stop = [] { return false; };
};

/// This rank's rows of one graph of a pair. `links` must outlive it.
struct GraphSide {
  /// Collective.
  GraphSide(const Links& source, const Sight& how_far)
      : links(source), sight(how_far), marks(marks_of(links)), degrees(links.comm, links.offsets) {}

  const Links& links;
  Sight sight;
  LargeVector<Mark> marks;
  DegreeTable degrees;
};

}  // namespace fovea::matching
