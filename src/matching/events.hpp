#pragma once

#include "fovea/core/petsc_event.hpp"

namespace fovea::matching {

/// The matcher's lines in -log_view, besides the scheduler's and the stepper's.
struct MatchEvents {
  LogEvent links{"MatchLinks"};
  LogEvent clues{"MatchClues"};
  LogEvent agreement{"MatchAgreement"};
  LogEvent exact_copy{"MatchExactCopy"};
  LogEvent profiles{"GrowthProfiles"};
  LogEvent guesses{"GrowthGuesses"};
  LogEvent messages{"GrowthMessages"};
  LogEvent census{"GrowthCensus"};
  LogEvent rounding{"MatchRounding"};
  LogEvent field_set_up{"FieldSetUp"};
  LogEvent field{"FieldEvaluate"};
  LogEvent fit{"FieldFit"};
  LogEvent prices{"FieldPrices"};
  LogEvent cut{"RegionCut"};
  LogEvent refine_set_up{"RefineSetUp"};
  LogEvent repair{"RefineRepair"};
  LogEvent sample{"RefineSample"};
  LogEvent pool{"RefinePool"};
  LogEvent search{"TemplateSearch"};
};

/// The first call registers them, so all ranks make it before any goes its own way.
inline const MatchEvents& events() {
  static const MatchEvents all;
  return all;
}

}  // namespace fovea::matching
