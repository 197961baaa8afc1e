#pragma once

// Measured time series, in the user's own units.

#include <mpi.h>

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "fovea/io/table.hpp"
#include "fovea/run/run.hpp"

namespace fovea::learning {

/// One unbroken experiment: rows at rising times.
struct Trial {
  std::span<const double> times;
  std::span<const double> inputs;   ///< By rows.
  std::span<const double> outputs;  ///< By rows; NaN where missing.
};

/// What the file says of its columns' units; empty where it says nothing.
struct Units {
  std::string time;
  bool dates = false;  ///< Times were dates, which count in seconds.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
};

/// Trials one after another.
struct Series {
  std::string time_name;  ///< Empty if times are just row numbers.
  std::vector<std::string> input_names;
  std::vector<std::string> output_names;
  std::vector<double> times;
  std::vector<double> inputs;
  std::vector<double> outputs;
  std::vector<std::size_t> trial_ends;  ///< The row after each trial's last.
  Units units{};

  [[nodiscard]] std::size_t rows() const { return times.size(); }
  [[nodiscard]] std::size_t trials() const { return trial_ends.size(); }
  [[nodiscard]] Trial trial(std::size_t index) const;
  /// The times between neighbouring rows of all trials, in rising order.
  [[nodiscard]] std::vector<double> intervals() const;
  void append(const Trial& trial);
};

/// Settles dates such as 03/04/2020.
enum class DateOrder { automatic, day_first, month_first };

struct SeriesOptions {
  /// The single name "none" stands for no inputs. Without names, a file must have no spare column.
  std::vector<std::string> inputs{};
  /// Without names, a file must have just one spare column.
  std::vector<std::string> outputs{};
  /// By default a column named `t`, `time` or the like; "none" for row numbers.
  std::string time{};
  std::string usual_time{};  ///< A name to look for before `t`, when `time` is empty.
  std::string trial{};       ///< The column that says which trial a row belongs to.
  bool outputs_optional = false;
  bool keep_labels = false;  ///< Fill `SeriesFile::rows`.
  bool hold_inputs = false;  ///< Fill a gap with the value before it, rather than a line.
  double interval = 1;       ///< Between rows, if there are no times.
  DecimalMark decimal = DecimalMark::automatic;
  DateOrder date_order = DateOrder::automatic;
  /// Numbers that stand for a missing value. Without any, codes such as -9999 do where they lie
  /// far from all other values of their column. The single word "none" keeps those too.
  std::vector<std::string> missing{};
};

/// A series, and what only the rank that read it knows.
struct SeriesFile {
  Series series;
  std::vector<std::string> notes;     ///< What was skipped, filled or assumed.
  std::vector<std::string> warnings;  ///< What may well be a mistake.
  /// In the order of the files: each row's place in the series, and its trial and time as spelt.
  struct Row {
    std::size_t place;
    std::string trial;
    std::string time;
  };
  std::vector<Row> rows;
};

/// Collective: rank 0 reads, and all get the series. Each file holds one trial or, with a trial
/// column, several. Throws InputError.
[[nodiscard]] SeriesFile read_series(MPI_Comm comm, const std::vector<std::string>& paths,
                                     const SeriesOptions& options);

/// Tells the user what was read, and how.
void report_reading(const SeriesFile& file, Run& run);

/// With the columns `trial` (if there are several), `t`, the inputs and the outputs.
[[nodiscard]] std::string to_csv(const Series& series);

/// Limits for each predicted output, laid out as the outputs are.
struct Interval {
  std::vector<double> low;
  std::vector<double> high;
};

/// Predicted outputs beside the file's own times, and its trials if `trial_name` is not empty.
/// An interval adds the columns NAME_low and NAME_high.
[[nodiscard]] std::string predictions_to_csv(const SeriesFile& file, const std::string& trial_name,
                                             const std::vector<double>& predicted,
                                             const Interval& interval = {});

}  // namespace fovea::learning
