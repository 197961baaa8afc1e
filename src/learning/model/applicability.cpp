#include "learning/model/applicability.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "fovea/core/error.hpp"
#include "fovea/io/text_source.hpp"
#include "learning/series/units.hpp"
#include "learning/statistics.hpp"

namespace fovea::learning {
namespace {

/// New data of the same kind pass the old extremes a little; these are shares of the range.
constexpr double tolerated_excess = 0.15;
constexpr double tolerated_state_excess = 0.3;
/// A neuron that hardly moved is measured by this share of the widest range.
constexpr double least_state_width = 0.1;

void add_range_warnings(const char* kind, const std::vector<Channel>& channels,
                        const std::vector<double>& cells, std::vector<std::string>& warnings) {
  for (std::size_t column = 0; column < channels.size(); ++column) {
    const Channel& channel = channels[column];
    const double margin = tolerated_excess * (channel.highest - channel.lowest);
    const auto excess = [&](std::size_t cell) {
      return std::max(channel.lowest - cells[cell], cells[cell] - channel.highest);
    };
    std::vector<std::size_t> outside;
    for (std::size_t cell = column; cell < cells.size(); cell += channels.size()) {
      if (excess(cell) > margin) outside.push_back(cell);
    }
    if (outside.empty()) continue;
    warnings.push_back(fmt::format(
        "{} {} leaves the range of training, {:.4g} to {:.4g}, in {} from row {} on, and reaches "
        "{:.4g}; do not trust the prediction or its interval there",
        kind, excerpt(channel.name), channel.lowest, channel.highest,
        counted(std::ssize(outside), "row"), outside.front() / channels.size() + 1,
        cells[std::ranges::max(outside, {}, excess)]));
  }
}

void require_unit(const std::string& column, const std::string& given, const std::string& learned) {
  if (!units_differ(given, learned)) return;
  throw InputError(fmt::format("column {} is in {}, but the model was trained in {}; convert it",
                               excerpt(column), excerpt(given), excerpt(learned)));
}

}  // namespace

void require_same_units(const Model& model, const Series& series) {
  const Units& units = series.units;
  for (std::size_t m = 0; m < std::min(units.inputs.size(), model.inputs.size()); ++m) {
    require_unit(series.input_names[m], units.inputs[m], model.inputs[m].unit);
  }
  for (std::size_t k = 0; k < std::min(units.outputs.size(), model.outputs.size()); ++k) {
    require_unit(series.output_names[k], units.outputs[k], model.outputs[k].unit);
  }
  if (series.time_name.empty()) return;
  if (model.timing.dates.value_or(units.dates) != units.dates) {
    throw InputError(
        fmt::format("column {} holds {}, but the model was trained on {}; write the times alike",
                    excerpt(series.time_name), units.dates ? "dates" : "numbers",
                    units.dates ? "numbers" : "dates"));
  }
  require_unit(series.time_name, units.time, model.timing.unit_name);
}

void warn_of_other_timing(const Model& model, const Series& series, Run& run) {
  constexpr double suspect_ratio = 20;
  const std::vector<double> intervals = series.intervals();
  if (intervals.empty()) return;
  const double usual = intervals[intervals.size() / 2];
  if (std::max(usual / model.timing.interval, model.timing.interval / usual) > suspect_ratio) {
    run.warn(
        fmt::format("rows are {:g} apart, but were {:g} in training; is the unit of time the same?",
                    usual, model.timing.interval));
  }
}

double state_excursion(const Member& member, const Trajectory& run) {
  const std::vector<double>& lowest = member.lowest_state;
  const std::vector<double>& highest = member.highest_state;
  double widest = 0;
  for (std::size_t n = 0; n < lowest.size(); ++n) widest = std::max(widest, highest[n] - lowest[n]);
  double excursion = 0;
  for (std::size_t n = 0; n < lowest.size() && widest > 0; ++n) {
    const double width = std::max(highest[n] - lowest[n], least_state_width * widest);
    excursion = std::max(
        {excursion, (lowest[n] - run.lowest[n]) / width, (run.highest[n] - highest[n]) / width});
  }
  return excursion;
}

void check_ranges(const Model& model, const Series& series, std::vector<double> excursions,
                  Forecast& forecast) {
  std::vector<std::string>& warnings = forecast.warnings;
  add_range_warnings("input", model.inputs, series.inputs, warnings);
  if (const double usual = median(excursions); usual > tolerated_state_excess) {
    warnings.push_back(fmt::format(
        "the networks' states leave the range of training, by {:.0f}% of its width; do not trust "
        "the prediction or its interval",
        100 * usual));
  }
  forecast.extrapolates = !warnings.empty();  // The outputs to be predicted have no say in it.
  add_range_warnings("measured output", model.outputs, series.outputs, warnings);
}

}  // namespace fovea::learning
