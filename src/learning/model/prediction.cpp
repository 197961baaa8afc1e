#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/io/text_source.hpp"
#include "fovea/learning/model.hpp"
#include "learning/model/warm_up.hpp"

namespace fovea::learning {
namespace {

Trial first_rows(const Model& model, const Trial& trial, std::size_t count) {
  const std::size_t rows = std::min(count, trial.times.size());
  return {trial.times.first(rows), trial.inputs.first(rows * model.inputs.size()),
          trial.outputs.first(rows * model.outputs.size())};
}

/// Adds a member's scaled outputs for the rows of a trial to `sums`.
void add_run(Evaluator& evaluator, const Model& model, const Member& member, const Trial& trial,
             std::size_t warm_up, double* sums) {
  Network network = member.network;
  const Trial opening = first_rows(model, trial, warm_up);
  if (std::ranges::any_of(opening.outputs, [](double y) { return !std::isnan(y); })) {
    std::ranges::copy(warm_up_state(evaluator, member, sample(model, opening).record),
                      network.initial_state().begin());
  }
  const Sampled sampled = sample(model, trial);
  const std::vector<double> outputs = evaluator.simulate(network, sampled.record).outputs;
  for (const std::size_t point : sampled.points) {
    for (std::size_t k = 0; k < model.outputs.size(); ++k) {
      *sums++ += outputs[point * model.outputs.size() + k];
    }
  }
}

/// Does every `stride`-th run of a member through a trial, from the `first` on.
void add_runs(MPI_Comm comm, const Model& model, const Series& series, std::size_t warm_up,
              std::size_t first, std::size_t stride, std::vector<double>& sums) {
  std::size_t run = 0;
  for (const Member& member : model.members) {
    Evaluator evaluator(comm, member.network.layout, model.scheme);
    for (std::size_t t = 0; t < series.trials(); ++t) {
      if (run++ % stride != first) continue;
      const std::size_t row = t > 0 ? series.trial_ends[t - 1] : 0;
      add_run(evaluator, model, member, series.trial(t), warm_up,
              &sums[row * model.outputs.size()]);
    }
  }
}

/// The opening of the first trial: a thinned-out oscillation would show nothing.
Chart fit_chart(const Series& series, const std::vector<double>& predicted) {
  constexpr std::size_t chart_rows = 1024;
  const Trial trial = series.trial(0);
  const std::size_t outputs = series.output_names.size();
  Chart chart{
      "Fit of " + series.output_names.front(), "time", {}, {{"measured", {}}, {"predicted", {}}}};
  for (std::size_t row = 0; row < trial.times.size() && chart.x.size() < chart_rows; ++row) {
    if (std::isnan(trial.outputs[row * outputs])) continue;
    chart.x.push_back(trial.times[row]);
    chart.curves[0].second.push_back(trial.outputs[row * outputs]);
    chart.curves[1].second.push_back(predicted[row * outputs]);
  }
  return chart;
}

}  // namespace

std::vector<double> predict(MPI_Comm comm, const Model& model, const Series& series,
                            std::size_t warm_up) {
  const std::size_t outputs = model.outputs.size();
  std::vector<double> values(series.rows() * outputs, 0.0);
  if (model.members.size() * series.trials() == 1) {
    add_runs(comm, model, series, warm_up, 0, 1, values);
  } else {
    agree(comm, [&] {
      add_runs(MPI_COMM_SELF, model, series, warm_up, rank_of(comm), size_of(comm), values);
    });
    all_reduce(comm, std::span(values), MPI_SUM);
  }
  for (std::size_t cell = 0; cell < values.size(); ++cell) {
    const Channel& channel = model.outputs[cell % outputs];
    values[cell] =
        channel.mean + channel.scale * values[cell] / static_cast<double>(model.members.size());
    if (!std::isfinite(values[cell])) {
      throw InputError(fmt::format(
          "the model is unstable on these data: its run overflows by row {}", cell / outputs + 1));
    }
  }
  return values;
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

std::vector<double> prediction_errors(const Series& series, const std::vector<double>& predicted,
                                      std::size_t skipped) {
  const std::size_t outputs = series.output_names.size();
  std::vector<double> squares(outputs, 0.0);
  std::vector<double> counts(outputs, 0.0);
  std::size_t first = 0;
  for (const std::size_t end : series.trial_ends) {
    first += std::min(skipped, end - first);
    for (std::size_t cell = first * outputs; cell < end * outputs; ++cell) {
      const double error = predicted[cell] - series.outputs[cell];
      if (std::isnan(error)) continue;
      squares[cell % outputs] += error * error;
      ++counts[cell % outputs];
    }
    first = end;
  }
  for (std::size_t k = 0; k < outputs; ++k) {
    squares[k] = counts[k] > 0 ? std::sqrt(squares[k] / counts[k]) : NAN;
  }
  return squares;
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

}  // namespace fovea::learning
