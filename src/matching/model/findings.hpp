#pragma once

#include <array>

#include "fovea/run/run.hpp"
#include "matching/model/field.hpp"
#include "matching/model/softmax_fit.hpp"

namespace fovea::matching::fitted {

/// What the held-out seeds say of a fit.
struct Findings {
  std::int64_t held_out = 0;
  double accuracy = 0;
  /// For the field's first parts, the accuracy that is lost when the others are fitted without it.
  std::array<double, 16> added{};
};

/// Serial.
[[nodiscard]] Findings assess(const Field& field, const Examples& held_out);

/// The field's weights, moved towards the structure alone (0) or the clues alone (1).
[[nodiscard]] Eigen::VectorXf with_trust_in_clues(const Field& field, double trust);

/// Writes the findings, the weights and the types that correspond into the summary and report.
void report(const Findings& findings, const Field& field, const LabelledPair& pair, Run& run);

}  // namespace fovea::matching::fitted
