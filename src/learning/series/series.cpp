#include "fovea/learning/series.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "fovea/io/csv.hpp"

namespace fovea::learning {

Trial Series::trial(std::size_t index) const {
  const std::size_t first = index > 0 ? trial_ends[index - 1] : 0;
  const auto rows_of = [&](const std::vector<double>& cells, std::size_t width) {
    return std::span(cells).subspan(first * width, (trial_ends[index] - first) * width);
  };
  return {rows_of(times, 1), rows_of(inputs, input_names.size()),
          rows_of(outputs, output_names.size())};
}

std::vector<double> Series::intervals() const {
  std::vector<double> result;
  for (std::size_t t = 0; t < trials(); ++t) {
    const std::span<const double> own = trial(t).times;
    for (std::size_t row = 1; row < own.size(); ++row) result.push_back(own[row] - own[row - 1]);
  }
  std::ranges::sort(result);
  return result;
}

void Series::append(const Trial& trial) {
  times.insert(times.end(), trial.times.begin(), trial.times.end());
  inputs.insert(inputs.end(), trial.inputs.begin(), trial.inputs.end());
  outputs.insert(outputs.end(), trial.outputs.begin(), trial.outputs.end());
  trial_ends.push_back(times.size());
}

namespace {

void append_names(std::string& text, const std::vector<std::string>& names) {
  for (const std::string& name : names) append_csv_field(text += ',', name);
}

void append_row(std::string& text, const std::vector<double>& cells, std::size_t width,
                std::size_t row) {
  for (std::size_t i = 0; i < width; ++i) {
    fmt::format_to(std::back_inserter(text), ",{}", cells[row * width + i]);
  }
}

}  // namespace

void report_reading(const SeriesFile& file, Run& run) {
  for (const std::string& line : file.notes) run.note(line);
  for (const std::string& line : file.warnings) run.warn(line);
  const Series& series = file.series;
  run.note(fmt::format("{} in {}, with {} and {}", counted(std::ssize(series.times), "row"),
                       counted(std::ssize(series.trial_ends), "trial"),
                       counted(std::ssize(series.input_names), "input"),
                       counted(std::ssize(series.output_names), "output")));
}

std::string to_csv(const Series& series) {
  std::string text = series.trials() > 1 ? "trial,t" : "t";
  append_names(text, series.input_names);
  append_names(text, series.output_names);
  for (std::size_t row = 0, trial = 0; row < series.rows(); ++row) {
    if (row == series.trial_ends[trial]) ++trial;
    text += series.trials() > 1 ? fmt::format("\n{},", trial + 1) : "\n";
    fmt::format_to(std::back_inserter(text), "{:.15g}", series.times[row]);
    append_row(text, series.inputs, series.input_names.size(), row);
    append_row(text, series.outputs, series.output_names.size(), row);
  }
  return text + '\n';
}

std::string predictions_to_csv(const SeriesFile& file, const std::string& trial_name,
                               const std::vector<double>& predicted, const Interval& interval) {
  std::string text;
  const auto append_label = [&](std::string_view trial, std::string_view time) {
    if (!trial_name.empty()) {
      append_csv_field(text, trial);
      text += ',';
    }
    append_csv_field(text, time);
  };
  append_label(trial_name, "t");
  const std::vector<std::string>& names = file.series.output_names;
  append_names(text, names);
  const std::size_t bounded = interval.low.empty() ? 0 : names.size();
  for (std::size_t k = 0; k < bounded; ++k)
    append_names(text, {names[k] + "_low", names[k] + "_high"});
  for (const SeriesFile::Row& row : file.rows) {
    text += '\n';
    append_label(row.trial, row.time);
    append_row(text, predicted, names.size(), row.place);
    for (std::size_t k = 0; k < bounded; ++k) {
      append_row(text, interval.low, 1, row.place * bounded + k);
      append_row(text, interval.high, 1, row.place * bounded + k);
    }
  }
  return text + '\n';
}

}  // namespace fovea::learning
