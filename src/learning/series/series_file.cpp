#include "learning/series/series_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "io/string_exchange.hpp"
#include "learning/series/columns.hpp"
#include "learning/series/gaps.hpp"
#include "learning/series/missing_codes.hpp"
#include "learning/series/units.hpp"

namespace fovea::learning {
namespace {

/// Adds the trials of one table to a series.
class TableOfTrials {
 public:
  TableOfTrials(const Table& table, const SeriesOptions& options, SeriesFile& file,
                StreamPlace place)
      : table_(table),
        options_(options),
        file_(file),
        place_(place),
        columns_(choose_columns(table, options)) {
    file.warnings.insert(file.warnings.end(), table.notes().begin(), table.notes().end());
    if (table.rows() > 0 && is_units_row(table, columns_, 0)) {
      first_ = 1;
      note(fmt::format("line {} is taken for a row of units, and skipped", table.line(0)));
    }
    if (first_ == table.rows()) throw InputError(table.path(), "there are no rows of data");
  }

  [[nodiscard]] std::int64_t first_line() const { return table_.line(first_); }

  void add() {
    name_columns();
    if (columns_.time) read_moments(*columns_.time);
    settle_units();
    read_signals();
    const std::size_t first_label = file_.rows.size();
    if (options_.keep_labels) file_.rows.resize(first_label + table_.rows() - first_);
    for (const std::vector<std::size_t>& rows : group_rows()) {
      add_trial(rows, std::span(file_.rows).subspan(first_label));
    }
    if (filled_ > 0) {
      note(fmt::format("{} missing inputs are filled {}", filled_,
                       options_.hold_inputs ? "with the value before" : "by straight lines"));
    }
  }

 private:
  void note(std::string_view line) {
    file_.warnings.push_back(fmt::format("{}: {}", table_.path(), line));
  }

  void name_columns() {
    Series& series = file_.series;
    if (!columns_.time && options_.time != "none") {
      file_.warnings.push_back(fmt::format(
          "{}: no column is named t or time, so rows are taken to be {:g} apart; `time` names one",
          table_.path(), options_.interval));
    }
    if (series.trials() == 0) {
      series.input_names = columns_.input_names;
      series.output_names = columns_.output_names;
      series.time_name = columns_.time ? table_.header()[*columns_.time] : "";
    } else if (series.time_name.empty() == columns_.time.has_value()) {
      throw InputError(table_.path(), "either all files must have times, or none (`time=none`)");
    } else if (column_key(series.output_names.front()) !=
               column_key(columns_.output_names.front())) {
      throw InputError(table_.path(), "its column is not the first file's; name it with `outputs`");
    }
  }

  void read_moments(std::size_t column) {
    moments_ = read_times(table_, column, first_, options_.date_order);
    const bool has_dates = holds_dates(table_, column, first_);
    if (file_.series.trials() > 0 && has_dates != file_.series.units.dates) {
      table_.fail(first_,
                  "some files have dates, which count in seconds, and some have numbers in an "
                  "unknown unit; write the times alike, or give `time=none`");
    }
    file_.series.units.dates = has_dates;
  }

  /// The rows of each trial, which need not lie together.
  [[nodiscard]] std::vector<std::vector<std::size_t>> group_rows() const {
    std::map<std::string_view, std::size_t> numbers;
    std::vector<std::vector<std::size_t>> trials;
    for (std::size_t row = first_; row < table_.rows(); ++row) {
      const std::string_view name = columns_.trial ? table_.text(row, *columns_.trial) : "all";
      if (name.empty()) table_.fail(row, "the row names no trial");
      const auto [entry, is_new] = numbers.try_emplace(name, trials.size());
      if (is_new) trials.emplace_back();
      trials[entry->second].push_back(row);
    }
    return trials;
  }

  /// Counted from the trial's start, so that Unix times keep their digits.
  [[nodiscard]] std::vector<double> times_of(const std::vector<std::size_t>& rows) const {
    constexpr double day = 86400;
    double midnights = 0;
    std::vector<double> times;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (!columns_.time) {
        times.push_back(static_cast<double>(i) * options_.interval);
        continue;
      }
      const Moment& origin = moments_[rows.front() - first_];
      const Moment& moment = moments_[rows[i] - first_];
      // A clock without dates that falls by over half a day has passed midnight.
      const double before = moments_[rows[i == 0 ? 0 : i - 1] - first_].seconds;
      const bool is_clock = file_.series.units.dates && before < day && moment.seconds >= 0 &&
                            table_.text(rows[i], *columns_.time).find(':') <= 2;
      if (is_clock && before - moment.seconds > day / 2) ++midnights;
      times.push_back((moment.seconds - origin.seconds + midnights * day) +
                      (moment.fraction - origin.fraction));
      if (!std::isfinite(times[i])) table_.fail(rows[i], "the time is too far from the first");
      if (i > 0 && times[i] <= times[i - 1]) {
        table_.fail(rows[i],
                    fmt::format("time {} does not come after {} on line {}; sort the rows, or if a "
                                "new trial starts here name its column with `trial`",
                                excerpt(table_.text(rows[i], *columns_.time)),
                                excerpt(table_.text(rows[i - 1], *columns_.time)),
                                table_.line(rows[i - 1]) + place_.line_shift));
      }
    }
    return times;
  }

  void add_trial(const std::vector<std::size_t>& rows, std::span<SeriesFile::Row> labels) {
    const std::vector<double> times = times_of(rows);
    std::vector<double> inputs;
    std::vector<double> outputs;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const std::size_t row = rows[i];
      for (const auto& column : inputs_) inputs.push_back(column[row - first_]);
      for (const auto& column : outputs_) outputs.push_back(column[row - first_]);
      if (!options_.keep_labels) continue;
      labels[row - first_] = {file_.series.rows() + i,
                              columns_.trial ? std::string(table_.text(row, *columns_.trial)) : "",
                              time_label(row, times[i])};
    }
    for (std::size_t m = 0; m < columns_.inputs.size(); ++m) {
      const std::size_t missing =
          fill_gaps(times, {inputs, columns_.inputs.size(), m}, options_.hold_inputs);
      if (missing == rows.size()) {
        table_.fail(rows.front(), fmt::format("input {} has no value in the trial that starts here",
                                              excerpt(columns_.input_names[m])));
      }
      filled_ += missing;
    }
    file_.series.append({times, inputs, outputs});
  }

  /// The time as the file spells it, but for a decimal comma.
  [[nodiscard]] std::string time_label(std::size_t row, double time) const {
    if (!columns_.time) return fmt::format("{:.15g}", time);
    const std::string_view text = table_.text(row, *columns_.time);
    const bool has_comma = text.find(',') != std::string_view::npos;
    if (has_comma && table_.try_number(row, *columns_.time)) {
      return fmt::format("{}", moments_[row - first_].seconds);
    }
    return std::string(text);
  }

  /// A column from the first row of data on, with NaN where a value is missing.
  std::vector<double> read_column(std::size_t column) {
    std::vector<double> values;
    values.reserve(table_.rows() - first_);
    for (std::size_t row = first_; row < table_.rows(); ++row) {
      values.push_back(read_signal(table_, row, column));
    }
    const std::string name = excerpt(table_.header()[column]);
    const MissingCodes codes = options_.missing.empty() ? find_missing_codes(values)
                                                        : given_missing_codes(options_.missing);
    if (const std::optional<double> code = codes.doubtful; code && !place_.is_under_way) {
      table_.fail(first_ + (std::ranges::find(values, *code) - values.begin()),
                  fmt::format("{0} in column {1} may be a value or a code for a missing one; give "
                              "`missing={0}` or `missing=none`",
                              *code, name));
    }
    for (const double code : codes.certain) {
      const auto count = std::ranges::count(values, code);
      std::ranges::replace(values, code, NAN);
      if (count == 0 || !options_.missing.empty()) continue;
      file_.warnings.push_back(fmt::format(
          "{}: {} in column {} is taken for a missing value ({}); `missing=none` keeps it",
          table_.path(), code, name, counted(count, "row")));
    }
    return values;
  }

  void read_signals() {
    for (const std::size_t column : columns_.inputs) inputs_.push_back(read_column(column));
    for (const std::optional<std::size_t>& column : columns_.outputs) {
      outputs_.push_back(column ? read_column(*column) : std::vector<double>(table_.rows(), NAN));
      const std::optional<std::size_t> spike = find_spike(outputs_.back());
      if (!column || !spike || !options_.missing.empty() || place_.is_under_way) continue;
      const std::string cause = fmt::format(
          "the spike of {0} in column {1} outweighs all other values; give `missing={0}`, or "
          "`missing=none` if it was measured",
          outputs_.back()[*spike], excerpt(table_.header()[*column]));
      table_.fail(first_ + *spike, cause);
    }
  }

  /// Takes a column's unit from the row of units or else from its name. Files must agree.
  void settle_unit(std::optional<std::size_t> column, std::string& known) const {
    if (!column) return;
    const std::string& name = table_.header()[*column];
    std::string unit = first_ > 0 ? unit_in_cell(table_.text(0, *column)) : "";
    if (unit.empty()) unit = column == columns_.time ? unit_in_time_name(name) : unit_in_name(name);
    if (units_differ(unit, known)) {
      throw InputError(table_.path(),
                       fmt::format("column {} is in {}, but in {} in an earlier file",
                                   excerpt(name), excerpt(unit), excerpt(known)));
    }
    if (known.empty()) known = unit;
  }

  void settle_units() {
    Units& units = file_.series.units;
    units.inputs.resize(columns_.inputs.size());
    units.outputs.resize(columns_.outputs.size());
    if (!units.dates) settle_unit(columns_.time, units.time);
    for (std::size_t m = 0; m < units.inputs.size(); ++m)
      settle_unit(columns_.inputs[m], units.inputs[m]);
    for (std::size_t k = 0; k < units.outputs.size(); ++k)
      settle_unit(columns_.outputs[k], units.outputs[k]);
  }

  const Table& table_;
  const SeriesOptions& options_;
  SeriesFile& file_;
  StreamPlace place_;
  Columns columns_;
  std::size_t first_ = 0;  ///< The first row of data.
  std::vector<Moment> moments_;
  std::vector<std::vector<double>> inputs_;  ///< By columns, as are the outputs.
  std::vector<std::vector<double>> outputs_;
  std::size_t filled_ = 0;
};

}  // namespace

std::int64_t add_table(const Table& table, const SeriesOptions& options, SeriesFile& file,
                       StreamPlace place) {
  TableOfTrials trials(table, options, file, place);
  trials.add();
  return trials.first_line();
}

void broadcast_series(MPI_Comm comm, Series& series) {
  broadcast(comm, series.time_name);
  broadcast_strings(comm, series.input_names);
  broadcast_strings(comm, series.output_names);
  for (std::vector<double>* cells : {&series.times, &series.inputs, &series.outputs}) {
    broadcast(comm, *cells);
  }
  broadcast(comm, series.trial_ends);
  broadcast(comm, series.units.time);
  broadcast(comm, series.units.dates);
  broadcast_strings(comm, series.units.inputs);
  broadcast_strings(comm, series.units.outputs);
}

SeriesFile read_series(MPI_Comm comm, const std::vector<std::string>& paths,
                       const SeriesOptions& options) {
  SeriesFile file;
  agree(comm, [&] {
    if (rank_of(comm) != 0) return;
    for (const std::string& path : paths) {
      add_table(read_table(MPI_COMM_SELF, path, {.decimal = options.decimal}), options, file);
    }
  });
  broadcast_series(comm, file.series);
  return file;
}

}  // namespace fovea::learning
