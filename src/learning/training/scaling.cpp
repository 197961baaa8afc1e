#include <algorithm>
#include <cmath>

#include "fovea/core/error.hpp"
#include "fovea/io/text_source.hpp"
#include "learning/training/setup.hpp"

namespace fovea::learning {
namespace {

/// The longest step, in the network's time, at which a net with rates near 1 is integrated well.
constexpr double longest_interval = 0.7;
/// A neuron's time constant as a share of the outputs' correlation time. Slower neurons make it
/// cheap to learn a record by heart.
constexpr double neuron_time = 0.3;
/// Intervals up to this multiple of the usual one are taken in one step.
constexpr double tolerated_unevenness = 1.5;
/// A column whose spread is below this share of its mean is constant but for rounding.
constexpr double constant_spread = 1e-12;

std::vector<Channel> measure_channels(const std::vector<std::string>& names,
                                      const std::vector<double>& values, bool scaled,
                                      const std::vector<std::string>& units = {}) {
  std::vector<Channel> channels;
  for (std::size_t column = 0; column < names.size(); ++column) {
    double count = 0;
    double mean = 0;
    double squares = 0;
    Channel channel{.name = names[column],
                    .unit = column < units.size() ? units[column] : "",
                    .lowest = HUGE_VAL,
                    .highest = -HUGE_VAL};
    for (std::size_t cell = column; cell < values.size(); cell += names.size()) {
      if (std::isnan(values[cell])) continue;
      channel.lowest = std::min(channel.lowest, values[cell]);
      channel.highest = std::max(channel.highest, values[cell]);
      const double offset = values[cell] - mean;
      mean += offset / ++count;
      squares += offset * (values[cell] - mean);
    }
    if (count == 0) throw InputError("column " + excerpt(names[column]) + " has no values");
    const double spread = std::sqrt(squares / count);
    if (!std::isfinite(spread)) {
      throw InputError("the values in column " + excerpt(names[column]) +
                       " are too large to square");
    }
    const bool constant = spread <= constant_spread * std::abs(mean);
    if (scaled) {
      channel.mean = mean;
      channel.scale = constant ? std::max(std::abs(mean), 1.0) : spread;
    }
    channels.push_back(std::move(channel));
  }
  return channels;
}

/// The mean square of the scaled outputs' change over `lag` rows; NaN if no pair was measured.
double variogram(const Series& series, const std::vector<Channel>& outputs, std::size_t lag) {
  double sum = 0;
  double count = 0;
  const std::size_t shift = lag * outputs.size();
  for (std::size_t t = 0; t < series.trials(); ++t) {
    const std::span<const double> values = series.trial(t).outputs;
    for (std::size_t cell = shift; cell < values.size(); ++cell) {
      const double change =
          (values[cell] - values[cell - shift]) / outputs[cell % outputs.size()].scale;
      if (std::isnan(change)) continue;
      sum += change * change;
      ++count;
    }
  }
  return count > 0 ? sum / count : NAN;
}

/// The rows that the outputs take to change by their own spread, or else half the longest trial.
double correlation_rows(const Series& series, const std::vector<Channel>& outputs) {
  std::size_t longest = 0;
  for (std::size_t t = 0; t < series.trials(); ++t) {
    longest = std::max(longest, series.trial(t).times.size());
  }
  for (std::size_t lag = 1; lag <= longest / 2; lag += 1 + lag / 4) {
    const double change = variogram(series, outputs, lag);
    if (change >= 1) return static_cast<double>(lag) / std::sqrt(change);
  }
  return static_cast<double>(longest) / 2;
}

Timing measure_timing(const Series& series, const TrainingOptions& options) {
  const std::vector<double> intervals = series.intervals();
  if (intervals.empty()) {
    throw InputError("every trial has a single row; at least two times are needed to learn from");
  }
  const double usual = intervals[intervals.size() / 2];
  const double longest = std::min(intervals.back(), tolerated_unevenness * usual);
  return {.column = series.time_name,
          .interval = usual,
          .longest_step = longest / static_cast<double>(options.substeps),
          .hold_inputs = options.hold_inputs,
          .unit_name = series.units.time,
          .dates = series.units.dates};
}

/// The channels of a model that is trained further, with what the new series adds to them.
std::vector<Channel> carried_over(std::vector<Channel> known,
                                  const std::vector<Channel>& measured) {
  for (std::size_t c = 0; c < std::min(known.size(), measured.size()); ++c) {
    Channel& channel = known[c];
    const bool had_range = std::isfinite(channel.highest - channel.lowest);
    channel.lowest = std::min(had_range ? channel.lowest : HUGE_VAL, measured[c].lowest);
    channel.highest = std::max(had_range ? channel.highest : -HUGE_VAL, measured[c].highest);
    if (channel.unit.empty()) channel.unit = measured[c].unit;
  }
  return known;
}

}  // namespace

bool repeats_itself(const Series& series, const Model& scaling) {
  constexpr double shortest_period = 10;     // In the networks' time.
  constexpr double tolerated_change = 0.02;  // As a share of a column's variance.
  constexpr std::size_t compared_rows = 256;
  const Trial trial = series.trial(0);
  const std::size_t rows = trial.times.size();
  const auto repeat = [&](const std::vector<Channel>& channels, std::span<const double> cells,
                          std::size_t lag) {
    const std::size_t width = channels.size();
    double room = tolerated_change * static_cast<double>(compared_rows * width);
    for (std::size_t i = 0; i < compared_rows * width && room > 0; ++i) {
      const std::size_t cell = i / width * (rows - lag) / compared_rows * width + i % width;
      const double change = (cells[cell + lag * width] - cells[cell]) / channels[i % width].scale;
      room -= std::isnan(change) ? 0 : change * change;
    }
    return room > 0;
  };
  const double shortest = shortest_period * scaling.timing.unit / scaling.timing.interval;
  for (std::size_t lag = rows / 2; static_cast<double>(lag) > shortest; --lag) {
    if (repeat(scaling.inputs, trial.inputs, lag) && repeat(scaling.outputs, trial.outputs, lag))
      return true;
  }
  return false;
}

bool trials_begin_alike(const Series& series) {
  const std::size_t count = series.output_names.size();
  std::vector<double> firsts;
  for (std::size_t t = 0; t < series.trials(); ++t) {
    const std::span<const double> row = series.trial(t).outputs.first(count);
    if (all_finite(row)) firsts.insert(firsts.end(), row.begin(), row.end());
  }
  if (2 * firsts.size() < series.trials() * count) return false;
  const std::vector<Channel> outputs = measure_channels(series.output_names, series.outputs, true);
  double variance = 0;
  for (std::size_t cell = count; cell < firsts.size(); ++cell) {
    variance += std::pow((firsts[cell] - firsts[cell - count]) / outputs[cell % count].scale, 2);
  }
  // Noise alone would make neighbouring trials differ as much as neighbouring rows.
  constexpr double noise_allowance = 1.5;
  return variance <= noise_allowance * static_cast<double>(firsts.size() - count) *
                         variogram(series, outputs, 1);
}

Model make_scaling(const Series& series, const TrainingOptions& options) {
  const bool scaled = options.scaled.value_or(options.form == Form::practical);
  Model scaling{
      .inputs = measure_channels(series.input_names, series.inputs, scaled, series.units.inputs),
      .outputs =
          measure_channels(series.output_names, series.outputs, scaled, series.units.outputs),
      .timing = measure_timing(series, options),
      .scheme = scheme_from_options()};
  if (options.start) {
    const Model& start = *options.start;
    require_same_units(start, series);
    Timing timing = start.timing;
    if (timing.unit_name.empty()) timing.unit_name = scaling.timing.unit_name;
    if (!timing.dates) timing.dates = scaling.timing.dates;
    return {carried_over(start.inputs, scaling.inputs),
            carried_over(start.outputs, scaling.outputs), timing, start.scheme};
  }
  if (scaled) {
    const double rows = correlation_rows(series, scaling.outputs) * neuron_time;
    scaling.timing.unit = scaling.timing.interval * std::max(rows, 1 / longest_interval);
  }
  return scaling;
}

}  // namespace fovea::learning
