#include "learning/model/ensemble.hpp"

#include <algorithm>
#include <cmath>

#include "learning/statistics.hpp"

namespace fovea::learning {
namespace {

constexpr double deviations_allowed = 3;
constexpr double deviation_per_median_distance = 1.4826;  // Of a normal distribution.
constexpr double least_error = 1e-15;
constexpr std::size_t least_held_out_errors = 10;

struct CellError {
  std::size_t cell;
  double error;
};

std::vector<CellError> errors_of(std::span<const Record> records, std::span<const HeldOutRun> runs,
                                 std::size_t output, std::size_t outputs, bool held_out_only) {
  std::vector<CellError> errors;
  std::size_t first = 0;
  for (const Record& record : records) {
    for (std::size_t own = output; own < record.targets.size(); own += outputs) {
      double sum = 0;
      double count = 0;
      for (const HeldOutRun& run : runs) {
        if (record.weights[own] == 0 || (held_out_only && !run.is_held_out[first + own])) continue;
        sum += run.outputs[first + own];
        ++count;
      }
      if (count > 0) errors.push_back({first + own, sum / count - record.targets[own]});
    }
    first += record.targets.size();
  }
  return errors;
}

Calibration calibrate_output(std::span<const HeldOutRun> runs, std::span<const CellError> errors) {
  double squares = 0;
  for (const auto& [cell, error] : errors) squares += error * error;
  const auto count = static_cast<double>(errors.size());
  Calibration result{std::max(least_error, std::sqrt(squares / count))};
  std::vector<double> scores;
  std::vector<double> values(runs.size());
  for (const auto& [cell, error] : errors) {
    for (std::size_t m = 0; m < runs.size(); ++m) values[m] = runs[m].outputs[cell];
    const double spread = robust_consensus(values, result.error).spread;
    scores.push_back(std::abs(error) / std::hypot(result.error, spread));
  }
  std::ranges::sort(scores);
  for (std::size_t percent = 1; percent <= Calibration::percentiles; ++percent) {
    result.quantiles.push_back(
        scores[std::min(scores.size() - 1, (scores.size() + 1) * percent / 100)]);
  }
  return result;
}

}  // namespace

EnsembleMoments robust_consensus(std::span<double> values, double error) {
  const double centre = median(values);
  const auto distance = [centre](double value) { return std::abs(value - centre); };
  const double reach = deviations_allowed *
                       std::max(error, deviation_per_median_distance * median(values, distance));
  double sum = 0;
  double squares = 0;
  for (const double value : values) {
    const double offset = std::clamp(value - centre, -reach, reach);
    sum += offset;
    squares += offset * offset;
  }
  const auto count = static_cast<double>(values.size());
  return {centre + sum / count, std::sqrt(std::max(0.0, squares - sum * sum / count) / count)};
}

std::vector<Calibration> calibrate(std::span<const Record> records,
                                   std::span<const HeldOutRun> runs, std::size_t outputs) {
  std::vector<Calibration> all;
  for (std::size_t k = 0; k < outputs; ++k) {
    std::vector<CellError> errors = errors_of(records, runs, k, outputs, /*held_out_only=*/true);
    if (errors.size() < least_held_out_errors) {
      errors = errors_of(records, runs, k, outputs, /*held_out_only=*/false);
    }
    if (errors.empty()) return {};
    all.push_back(calibrate_output(runs, errors));
    if (!all_finite(all.back().quantiles) || !std::isfinite(all.back().error)) return {};
  }
  return all;
}

}  // namespace fovea::learning
