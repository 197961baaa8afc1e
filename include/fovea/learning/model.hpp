#pragma once

// All that is needed to predict: networks, and how the user's units and times map onto theirs.

#include <mpi.h>

#include <cstddef>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fovea/learning/network.hpp"
#include "fovea/learning/record.hpp"
#include "fovea/learning/scheme.hpp"
#include "fovea/learning/series.hpp"
#include "fovea/run/run.hpp"

namespace fovea::learning {

/// A column. Networks see (value - mean) / scale.
struct Channel {
  std::string name;
  double mean = 0;
  double scale = 1;
  std::string unit{};  ///< Empty if it is not known.
  /// The values met in training.
  double lowest = -std::numeric_limits<double>::infinity();
  double highest = std::numeric_limits<double>::infinity();
  double dead_time = 0;  ///< Networks see an input so much later, in the unit of the file's times.
};

/// In the unit of the file's times.
struct Timing {
  std::string column;       ///< Empty if times are row numbers.
  double unit = 1;          ///< One unit of the networks' time.
  double interval = 1;      ///< The usual time between rows.
  double longest_step = 1;  ///< Longer intervals are cut into equal steps.
  bool hold_inputs = false;
  std::string unit_name{};      ///< Empty if it is not known.
  std::optional<bool> dates{};  ///< Whether the times were dates, if that is known.
};

struct Member {
  Network network;
  /// Rows of states met in training, among whose mixtures a warm-up searches.
  std::vector<double> typical_states{};
  double noise = 0;  ///< The variance that a warm-up expects of a scaled error.
  /// For each neuron, its extremes in training; empty if they are not known.
  std::vector<double> lowest_state{};
  std::vector<double> highest_state{};
};

/// How one output erred on held-out data. With s the members' standard deviation, a share
/// i / 100 of the scaled errors lay within `quantiles[i - 1]` sqrt(error^2 + s^2).
struct Calibration {
  static constexpr std::size_t percentiles = 99;
  double error = 0;  ///< The root mean square.
  std::vector<double> quantiles{};
};

/// Its prediction is the mean of its members'. With a calibration, a member that strays far from
/// their median counts only as far as three times their usual distance from it.
struct Model {
  std::vector<Channel> inputs;
  std::vector<Channel> outputs;
  Timing timing;
  Scheme scheme;
  std::vector<Member> members;
  std::vector<Calibration> calibration{};  ///< For each output, or empty.
  double highest_power = 0;  ///< Of `Forecast::power` in training; 0 if it is not known.
};

/// The model as the text of a model file. Throws std::invalid_argument if a number is not finite.
[[nodiscard]] std::string to_json(const Model& model);
/// Throws InputError, naming `name`, for a damaged model or one from a later release.
[[nodiscard]] Model parse_model(std::string_view text, const std::string& name);
/// Collective.
[[nodiscard]] Model read_model(MPI_Comm comm, const std::string& path);

/// A loss and its gradient as JSON, with the groups named and ordered as in a model file.
[[nodiscard]] std::string gradient_to_json(const Layout& layout, double loss,
                                           std::span<const double> gradient);

/// `options`, with the model's columns where it names none, and the model's timing.
[[nodiscard]] SeriesOptions columns_of(const Model& model, SeriesOptions options = {});

/// A trial on the integrator's grid, scaled, with a weight of 1 on every measured output.
struct Sampled {
  Record record;
  std::vector<std::size_t> points;  ///< Where on the grid each row lies.
};
/// Throws InputError if gaps between the times would need an absurd number of steps.
[[nodiscard]] Sampled sample(const Model& model, const Trial& trial);
[[nodiscard]] std::vector<Record> sample_all(const Model& model, const Series& series);

/// Throws InputError if the series has other units than the model, or dates in place of numbers.
void require_same_units(const Model& model, const Series& series);

/// Warns if a series is sampled so differently from the model's that its times may be in another
/// unit.
void warn_of_other_timing(const Model& model, const Series& series, Run& run);

/// A free run. Its numbers are by rows and in the user's units.
struct Forecast {
  std::vector<double> outputs;
  std::vector<double> spread;  ///< The members' standard deviation.
  /// For each row, the running mean square of the scaled outputs.
  std::vector<double> power;
  bool extrapolates = false;  ///< Inputs or states leave the range of training.
  /// A line for each input, measured output or state that leaves the range of training.
  std::vector<std::string> warnings;
};

/// Of each trial's measured outputs only the first `warm_up` rows are seen, to find its initial
/// state. Collective. Throws InputError if the units are not the model's, or the run overflows.
[[nodiscard]] Forecast forecast(MPI_Comm comm, const Model& model, const Series& series,
                                std::size_t warm_up = 0);

/// The outputs of that forecast.
[[nodiscard]] std::vector<double> predict(MPI_Comm comm, const Model& model, const Series& series,
                                          std::size_t warm_up = 0);

/// Where a share `level`, from 0.01 to 0.99, of new measurements should lie. If the forecast
/// extrapolates, it widens with the power above any in training.
/// Throws InputError if the model has no calibration.
[[nodiscard]] Interval prediction_interval(const Model& model, const Forecast& forecast,
                                           double level = 0.9);

/// The share of the measured outputs after each trial's first `skipped` rows that lie within the
/// interval; NaN if there are none.
[[nodiscard]] double coverage(const Series& series, const Interval& interval,
                              std::size_t skipped = 0);

/// Puts the forecast's warnings, and its interval's width and coverage, into summary and report.
void report_trust(const Model& model, const Series& series, const Forecast& forecast, double level,
                  std::size_t skipped, Run& run);

/// For each output, the root mean square error after each trial's first `skipped` rows; NaN where
/// nothing was measured.
[[nodiscard]] std::vector<double> prediction_errors(const Series& series,
                                                    const std::vector<double>& predicted,
                                                    std::size_t skipped = 0);

/// Puts those errors into the summary and the report, with a chart of the first output.
void report_prediction(const Series& series, const std::vector<double>& predicted,
                       std::size_t skipped, Run& run);

}  // namespace fovea::learning
