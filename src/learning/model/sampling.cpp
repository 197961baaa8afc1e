#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "fovea/core/error.hpp"
#include "fovea/learning/model.hpp"

namespace fovea::learning {
namespace {

/// Rounded time stamps must not split a step in two.
constexpr double step_slack = 0.05;
constexpr double most_extra_steps = 2e7;

double steps_across(double interval, const Timing& timing) {
  return std::max(1.0, std::ceil(interval / timing.longest_step - step_slack));
}

void require_bounded_steps(const Trial& trial, const Timing& timing) {
  double extra = 0;
  double widest = 0;
  for (std::size_t row = 1; row < trial.times.size(); ++row) {
    extra += steps_across(trial.times[row] - trial.times[row - 1], timing) - 1;
    widest = std::max(widest, trial.times[row] - trial.times[row - 1]);
  }
  if (!(extra <= most_extra_steps)) {
    throw InputError(fmt::format(
        "the times have gaps of up to {:g} against steps of {:g}, which would take {:.3g} more "
        "steps than rows (the limit is {:g}); check the unit of the times, or make the stretches "
        "between the gaps trials of their own (`trial`)",
        widest, timing.longest_step, extra, most_extra_steps));
  }
}

/// A row of a trial, and a share of the way from it to the next.
struct TrialPoint {
  std::size_t row;
  double share;
  bool ends_step = false;
};

/// Where an input was `dead_time` ago. Before a trial, it is taken to have had its first value.
TrialPoint delayed(const Trial& trial, TrialPoint now, double dead_time, const Timing& timing) {
  const std::span<const double> times = trial.times;
  const double span = now.share > 0 ? times[now.row + 1] - times[now.row] : 0;
  const double then = times[now.row] + now.share * span - dead_time;
  // A held input jumps at a row, and the end of a step must see the value before the jump.
  const double nudge = (now.ends_step ? -1e-6 : 1e-6) * timing.longest_step;
  const auto after = std::ranges::upper_bound(times, then + nudge);
  if (after == times.begin()) return {0, 0};
  const auto row = static_cast<std::size_t>(after - times.begin()) - 1;
  return {row, after == times.end() ? 0 : (then - times[row]) / (*after - times[row])};
}

void add_inputs(const Model& model, const Trial& trial, TrialPoint now, Record& record) {
  const std::size_t count = model.inputs.size();
  for (std::size_t m = 0; m < count; ++m) {
    const Channel& input = model.inputs[m];
    const auto [row, share, ends_step] =
        input.dead_time > 0 ? delayed(trial, now, input.dead_time, model.timing) : now;
    double value = trial.inputs[row * count + m];
    if (share > 0 && !model.timing.hold_inputs) {
      value += share * (trial.inputs[(row + 1) * count + m] - value);
    }
    record.inputs.push_back((value - input.mean) / input.scale);
  }
}

void add_targets(const Model& model, const Trial& trial, std::size_t row, Record& record) {
  const std::size_t count = model.outputs.size();
  record.targets.resize(record.steps.size() * count, 0.0);
  record.weights.resize(record.steps.size() * count, 0.0);
  for (std::size_t k = 0; k < count; ++k) {
    const double value =
        (trial.outputs[row * count + k] - model.outputs[k].mean) / model.outputs[k].scale;
    record.targets.push_back(std::isnan(value) ? 0.0 : value);
    record.weights.push_back(std::isnan(value) ? 0.0 : 1.0);
  }
}

}  // namespace

Sampled sample(const Model& model, const Trial& trial) {
  require_bounded_steps(trial, model.timing);
  Sampled result;
  Record& record = result.record;
  const std::size_t rows = trial.times.size();
  for (auto* cells : {&record.targets, &record.weights})
    cells->reserve(rows * model.outputs.size());
  record.inputs.reserve(rows * model.scheme.stages() * model.inputs.size());
  record.steps.reserve(rows);
  result.points.reserve(rows);
  for (std::size_t row = 0; row < rows; ++row) {
    result.points.push_back(record.steps.size());
    add_targets(model, trial, row, record);
    if (row + 1 == rows) break;
    const double interval = trial.times[row + 1] - trial.times[row];
    const double steps = steps_across(interval, model.timing);
    for (std::size_t step = 0; step < static_cast<std::size_t>(steps); ++step) {
      record.steps.push_back(interval / steps / model.timing.unit);
      for (const double theta : model.scheme.theta) {
        add_inputs(model, trial, {row, (static_cast<double>(step) + theta) / steps, theta == 1},
                   record);
      }
    }
  }
  add_inputs(model, trial, {rows - 1, 0}, record);
  return result;
}

std::vector<Record> sample_all(const Model& model, const Series& series) {
  std::vector<Record> records;
  records.reserve(series.trials());
  for (std::size_t t = 0; t < series.trials(); ++t) {
    records.push_back(sample(model, series.trial(t)).record);
  }
  return records;
}

SeriesOptions columns_of(const Model& model, SeriesOptions options) {
  const auto settle = [](std::vector<std::string>& names, const std::vector<Channel>& channels,
                         const char* option) {
    if (names.empty()) {
      for (const Channel& channel : channels) names.push_back(channel.name);
    }
    if (names.empty()) names = {"none"};
    const std::size_t count = names == std::vector<std::string>{"none"} ? 0 : names.size();
    if (count != channels.size()) {
      throw InputError(
          fmt::format("{} names {} columns, but the model has {}", option, count, channels.size()));
    }
  };
  settle(options.inputs, model.inputs, "`inputs`");
  settle(options.outputs, model.outputs, "`outputs`");
  if (options.time.empty() && model.timing.column.empty()) options.time = "none";
  options.usual_time = model.timing.column;
  options.hold_inputs = model.timing.hold_inputs;
  options.interval = model.timing.interval;
  return options;
}

}  // namespace fovea::learning
