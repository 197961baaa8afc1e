#include "fovea/matching/gather.hpp"

#include "fovea/core/comm.hpp"

namespace fovea::matching {

MatchResult gather_result(const Graph& a, MatchResult mine) {
  for (Alternative& alternative : mine.alternatives) alternative.row += a.rows.first();
  mine.partners = all_gather(a.comm, mine.partners);
  mine.confidence = all_gather(a.comm, mine.confidence);
  mine.alternatives = all_gather(a.comm, mine.alternatives);
  for (Rival& rival : mine.rivals) {
    rival = {all_gather(a.comm, rival.partners), all_gather(a.comm, rival.confidence)};
  }
  return mine;
}

}  // namespace fovea::matching
