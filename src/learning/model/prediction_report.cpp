// How a prediction compares with what was measured.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "fovea/io/text_source.hpp"
#include "fovea/learning/model.hpp"

namespace fovea::learning {
namespace {

/// Calls `visit(cell)` for each measured output after each trial's first `skipped` rows.
template <class Visit>
void for_each_measured(const Series& series, std::size_t skipped, Visit visit) {
  const std::size_t outputs = series.output_names.size();
  std::size_t first = 0;
  for (const std::size_t end : series.trial_ends) {
    first += std::min(skipped, end - first);
    for (std::size_t cell = first * outputs; cell < end * outputs; ++cell) {
      if (!std::isnan(series.outputs[cell])) visit(cell);
    }
    first = end;
  }
}

/// The opening of the first trial: a thinned-out oscillation would show nothing.
Chart fit_chart(const Series& series, const std::vector<double>& predicted) {
  constexpr std::size_t chart_rows = 1024;
  const Trial trial = series.trial(0);
  const std::size_t outputs = series.output_names.size();
  Chart chart{
      "Fit of " + series.output_names.front(), "time", {}, {{"measured", {}}, {"predicted", {}}}};
  chart.y_label = series.output_names.front();
  for (std::size_t row = 0; row < trial.times.size() && chart.x.size() < chart_rows; ++row) {
    if (std::isnan(trial.outputs[row * outputs])) continue;
    chart.x.push_back(trial.times[row]);
    chart.curves[0].second.push_back(trial.outputs[row * outputs]);
    chart.curves[1].second.push_back(predicted[row * outputs]);
  }
  return chart;
}

}  // namespace

std::vector<double> prediction_errors(const Series& series, const std::vector<double>& predicted,
                                      std::size_t skipped) {
  const std::size_t outputs = series.output_names.size();
  std::vector<double> squares(outputs, 0.0);
  std::vector<double> counts(outputs, 0.0);
  for_each_measured(series, skipped, [&](std::size_t cell) {
    const double error = predicted[cell] - series.outputs[cell];
    squares[cell % outputs] += error * error;
    ++counts[cell % outputs];
  });
  for (std::size_t k = 0; k < outputs; ++k) {
    squares[k] = counts[k] > 0 ? std::sqrt(squares[k] / counts[k]) : NAN;
  }
  return squares;
}

double coverage(const Series& series, const Interval& interval, std::size_t skipped) {
  double inside = 0;
  double count = 0;
  for_each_measured(series, skipped, [&](std::size_t cell) {
    const double y = series.outputs[cell];
    if (y >= interval.low[cell] && y <= interval.high[cell]) ++inside;
    ++count;
  });
  return count > 0 ? inside / count : NAN;
}

void report_prediction(const Series& series, const std::vector<double>& predicted,
                       std::size_t skipped, Run& run) {
  const std::vector<double> errors = prediction_errors(series, predicted, skipped);
  double squares = 0;
  double measured = 0;
  for (std::size_t k = 0; k < errors.size(); ++k) {
    if (std::isnan(errors[k])) continue;
    run.note(
        fmt::format("free run of {}: RMSE {:.4g}", excerpt(series.output_names[k]), errors[k]));
    squares += errors[k] * errors[k];
    ++measured;
  }
  if (measured == 0) return;
  run.figure("rmse", std::sqrt(squares / measured));
  run.figure("rmse_by_output", errors);
  run.chart(fit_chart(series, predicted));
}

void report_trust(const Model& model, const Series& series, const Forecast& forecast, double level,
                  std::size_t skipped, Run& run) {
  for (const std::string& warning : forecast.warnings) run.warn(warning);
  run.figure("in_range", forecast.warnings.empty());
  if (model.calibration.empty()) return;
  const Interval interval = prediction_interval(model, forecast, level);
  std::vector<double> reaches(model.outputs.size(), 0.0);
  for (std::size_t cell = 0; cell < interval.low.size(); ++cell) {
    reaches[cell % reaches.size()] +=
        (interval.high[cell] - forecast.outputs[cell]) / static_cast<double>(series.rows());
  }
  for (std::size_t k = 0; k < reaches.size(); ++k) {
    run.note(fmt::format("the {:g}% interval of {} reaches {:.3g} to either side, on average",
                         100 * level, excerpt(series.output_names[k]), reaches[k]));
  }
  run.figure("interval_half_width", reaches);
  const double covered = coverage(series, interval, skipped);
  if (std::isnan(covered)) return;
  run.figure("coverage", covered);
  run.note(fmt::format("{:.1f}% of the measured outputs lie within it", 100 * covered));
}

}  // namespace fovea::learning
