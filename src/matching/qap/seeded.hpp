#pragma once

#include "fovea/matching/qap.hpp"

namespace fovea::qap {

/// `solve_qap` on the facilities and locations that `options.seeds` leave free. Their flows to the
/// seeds become the linear term.
[[nodiscard]] QapAssignment solve_seeded(const QapInstance& instance,
                                         const matching::QapOptions& options, Run& run);

}  // namespace fovea::qap
