#include "learning/training/prior.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "learning/statistics.hpp"

namespace fovea::learning {
namespace {

/// For each target. More would flatten a network that has yet to learn anything.
constexpr double largest_precision = 0.004;
/// Weights whose squares sum to more than this have shown that the prior is too narrow.
constexpr double expected_squares = 20;
constexpr double readout_precision = 0.3;  // Relative to the other weights'.

constexpr double largest_gain_to_ask = 5;
constexpr double gain_per_freedom = 3;

ErrorSummary measure_errors(Evaluator& evaluator, const Network& network,
                            std::span<const Record> records) {
  const std::size_t outputs = network.layout.outputs;
  ErrorSummary errors;
  for (const Record& record : records) {
    const std::vector<double> y = evaluator.simulate(network, record).outputs;
    std::vector<double> previous(outputs, 0.0);
    for (std::size_t cell = 0; cell < y.size(); ++cell) {
      if (record.weights[cell] == 0) continue;
      const double error = y[cell] - record.targets[cell];
      errors.add(error, std::exchange(previous[cell % outputs], error));
    }
  }
  return errors.squares > 0 && std::isfinite(errors.squares) ? errors : ErrorSummary{.count = 1};
}

/// A prior of unit strength: towards unit decays and gains, zero weights, and initial states that
/// are like each other.
void set_unit_prior(const Network& network, Prior& prior) {
  const Layout& layout = network.layout;
  Network centre(layout);
  if (layout.initial_states > 1) {
    Network mean = network;
    mean.reset_initial_states(layout.initial_states);
    centre.set(Group::initial_state, mean.get(Group::initial_state));
  }
  prior.centre = std::move(centre.parameters);
  prior.precision.assign(layout.size(), 1.0);
  for (const std::size_t place : layout.places(Group::readout))
    prior.precision[place] = readout_precision;
}

double weighted_squares(const Network& network, const Prior& prior) {
  double sum = 0;
  for (std::size_t place = 0; place < network.layout.initial_state(0); ++place) {
    const double offset = network.parameters[place] - prior.centre[place];
    if (prior.learned[place]) sum += prior.precision[place] * offset * offset;
  }
  return sum;
}

}  // namespace

Prior make_prior(const TrainingSetup& setup, Evaluator& evaluator,
                 std::span<const Record> training_records, Candidate& candidate) {
  Prior prior{.learned = learned_mask(setup, candidate.network.layout), .stable = setup.stable};
  double strength = setup.options.weight_decay.value_or(0.0);
  if (strength == 0 && !setup.adapts_prior) return prior;
  set_unit_prior(candidate.network, prior);
  if (setup.adapts_prior) {
    Candidate::Progress& progress = candidate.progress;
    const ErrorSummary errors = measure_errors(evaluator, candidate.network, training_records);
    const double variance = std::min(std::max(errors.variance(), progress.best.pooled), 1.0);
    progress.noise = variance * errors.correlation();
    progress.evidence = errors.evidence();
    const double widening = 1 + weighted_squares(candidate.network, prior) / expected_squares;
    strength = std::min(progress.prior_factor * progress.noise / widening,
                        largest_precision * errors.count);
  }
  for (double& precision : prior.precision) precision *= strength;
  return prior;
}

double explained_gain(const Candidate& candidate) {
  const double freedom = static_cast<double>(candidate.network.layout.initial_state(0)) /
                         std::max(candidate.progress.evidence, 1.0);
  return std::min(std::exp(gain_per_freedom * freedom), largest_gain_to_ask);
}

void judge_probe(std::span<Candidate> candidates) {
  std::vector<double> gains;
  std::vector<double> explained;
  for (const Candidate& candidate : candidates) {
    const Candidate::Progress& progress = candidate.progress;
    if (candidate.fallback.empty() || !std::isfinite(progress.admitted.held_out) ||
        progress.best.held_out == 0) {
      continue;
    }
    gains.push_back(progress.admitted.held_out / progress.best.held_out);
    explained.push_back(explained_gain(candidate));
  }
  if (gains.empty() || median(gains) > median(explained)) return;
  for (Candidate& candidate : candidates) {
    if (candidate.fallback.empty()) continue;  // The time ran out before its probe.
    candidate.best = candidate.fallback;
    candidate.progress.best = candidate.progress.admitted;
    candidate.progress.prior_factor = strong_prior;
  }
}

}  // namespace fovea::learning
