#include "matching/model/findings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "matching/events.hpp"

namespace fovea::matching::fitted {
namespace {

/// The same field but for the floor under s, with s spread over the structure's features.
Eigen::VectorXf linear_weights(const Field& field) {
  Eigen::VectorXf weights = field.weights;
  const float of_structure = std::exchange(weights[field.structure_nats()], 0);
  weights.head(field.structure_features()) += of_structure * field.structure_weights;
  return weights;
}

void report_accuracy(const Findings& findings, const Field& field, Run& run) {
  const auto parts = field.parts().first(std::min(field.parts().size(), findings.added.size()));
  std::vector<std::string> names;
  std::vector<std::string> worths;
  for (const Field::Part& part : parts) {
    worths.push_back(
        fmt::format("{} {:+.3f}", part.evidence->name(), findings.added[names.size()]));
    names.push_back(part.evidence->name());
  }
  run.figure("held_out_seeds", findings.held_out);
  run.figure("held_out_accuracy", findings.accuracy);
  run.figure("evidence", fmt::format("{}", fmt::join(names, ",")));
  run.figure("evidence_added", std::vector<double>(findings.added.begin(),
                                                   findings.added.begin() + std::ssize(parts)));
  run.note(fmt::format("accuracy {:.3f} on {} held-out seeds; added by {}", findings.accuracy,
                       findings.held_out, fmt::join(worths, ", ")));
}

}  // namespace

Findings assess(const Field& field, const Examples& held_out) {
  const auto event = events().fit.time();
  Findings findings{.held_out = std::ssize(held_out.rows)};
  if (held_out.rows.empty()) return findings;
  constexpr int steps = 10;
  SoftmaxFit fit(held_out, {field.prior().mean});
  findings.accuracy = fit.score(field.weights).accuracy;
  for (std::size_t k = 0; k < std::min(field.parts().size(), findings.added.size()); ++k) {
    const Field::Part& part = field.parts()[k];
    Eigen::VectorXf is_free = Eigen::VectorXf::Ones(field.weights.size());
    is_free.segment(part.first, part.count).setZero();
    const bool is_structure = part.first < field.structure_features();
    if (is_structure) is_free[field.structure_nats()] = 0;
    const Eigen::VectorXf start = is_structure ? linear_weights(field) : field.weights;
    const Eigen::VectorXf without = fit.improve_some(start.cwiseProduct(is_free), is_free, steps);
    findings.added[k] = findings.accuracy - fit.score(without).accuracy;
  }
  return findings;
}

Eigen::VectorXf with_trust_in_clues(const Field& field, double trust) {
  Eigen::VectorXf alone = trust > 0.5 ? field.prior().mean : field.weights;
  if (trust > 0.5) {
    alone[field.structure_nats()] = 0;
  } else {
    alone.segment(field.structure_features(), field.structure_nats() - field.structure_features())
        .setZero();
  }
  return field.weights + static_cast<float>(std::abs(2 * trust - 1)) * (alone - field.weights);
}

void report(const Findings& findings, const Field& field, const LabelledPair& pair, Run& run) {
  const Eigen::VectorXf weights = linear_weights(field);
  std::vector<double> of_structure(weights.data(), weights.data() + field.structure_features());
  of_structure.front() += (weights - field.prior().mean)[field.structure_nats() + 1];
  run.figure("field_weights", std::move(of_structure));
  if (findings.held_out > 0) {
    report_accuracy(findings, field, run);
  } else if (field.structure_nats() > field.structure_features()) {
    run.note("without seeds nothing can check the clues: the confidence takes them at their word");
  } else {
    run.note("without seeds to hold out, the field has its default weights");
  }
  report_types(field.survival(), pair, run);
}

}  // namespace fovea::matching::fitted
