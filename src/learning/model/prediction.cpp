#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/learning/model.hpp"
#include "learning/model/applicability.hpp"
#include "learning/model/ensemble.hpp"
#include "learning/model/warm_up.hpp"

namespace fovea::learning {
namespace {

Trial first_rows(const Model& model, const Trial& trial, std::size_t count) {
  const std::size_t rows = std::min(count, trial.times.size());
  return {trial.times.first(rows), trial.inputs.first(rows * model.inputs.size()),
          trial.outputs.first(rows * model.outputs.size())};
}

struct MemberRuns {
  std::vector<double> outputs;     ///< Scaled. For each cell of the series, all members'.
  std::vector<double> excursions;  ///< For each member, the largest `state_excursion`.
};

/// Runs a member through a trial, and writes among the other members' outputs.
/// Returns its excursion.
double run_member(Evaluator& evaluator, const Model& model, const Member& member,
                  const Trial& trial, std::size_t warm_up, double* outputs) {
  Network network = member.network;
  const Trial opening = first_rows(model, trial, warm_up);
  if (std::ranges::any_of(opening.outputs, [](double y) { return !std::isnan(y); })) {
    std::ranges::copy(warm_up_state(evaluator, member, sample(model, opening).record),
                      network.initial_state().begin());
  }
  const Sampled sampled = sample(model, trial);
  const Trajectory run = evaluator.simulate(network, sampled.record);
  const std::size_t count = model.outputs.size();
  for (std::size_t cell = 0; cell < sampled.points.size() * count; ++cell) {
    outputs[cell * model.members.size()] =
        run.outputs[sampled.points[cell / count] * count + cell % count];
  }
  return state_excursion(member, run);
}

/// Does every `stride`-th run of a member through a trial, from the `first` on.
void run_members(MPI_Comm comm, const Model& model, const Series& series, std::size_t warm_up,
                 std::size_t first, std::size_t stride, MemberRuns& runs) {
  const std::size_t members = model.members.size();
  for (std::size_t m = 0; m < members; ++m) {
    Evaluator evaluator(comm, model.members[m].network.layout, model.scheme);
    for (std::size_t t = 0; t < series.trials(); ++t) {
      if ((m * series.trials() + t) % stride != first) continue;
      const std::size_t row = t > 0 ? series.trial_ends[t - 1] : 0;
      const double excursion =
          run_member(evaluator, model, model.members[m], series.trial(t), warm_up,
                     &runs.outputs[row * model.outputs.size() * members + m]);
      runs.excursions[m] = std::max(runs.excursions[m], excursion);
    }
  }
}

MemberRuns run_all(MPI_Comm comm, const Model& model, const Series& series, std::size_t warm_up) {
  const std::size_t members = model.members.size();
  MemberRuns runs{std::vector<double>(series.rows() * model.outputs.size() * members, 0.0),
                  std::vector<double>(members, 0.0)};
  if (members * series.trials() == 1) {
    run_members(comm, model, series, warm_up, 0, 1, runs);
    return runs;
  }
  agree(comm, [&] {
    run_members(MPI_COMM_SELF, model, series, warm_up, rank_of(comm), size_of(comm), runs);
  });
  all_reduce(comm, std::span(runs.outputs), MPI_SUM);
  all_reduce(comm, std::span(runs.excursions), MPI_MAX);
  return runs;
}

/// The window is long enough for a stationary signal to have a steady power.
std::vector<double> running_power(const Model& model, const Series& series,
                                  const std::vector<double>& predicted) {
  constexpr double half_window = 1000;  // In the networks' time.
  const auto mean_square = [&](std::size_t row) {
    const double* cell = &predicted[row * model.outputs.size()];
    double sum = 0;
    for (const Channel& output : model.outputs)
      sum += std::pow((*cell++ - output.mean) / output.scale, 2);
    return sum / static_cast<double>(model.outputs.size());
  };
  std::vector<double> power;
  for (std::size_t t = 0; t < series.trials(); ++t) {
    const std::span<const double> times = series.trial(t).times;
    std::vector<double> sums{0};
    for (std::size_t row = power.size(); row < series.trial_ends[t]; ++row)
      sums.push_back(sums.back() + mean_square(row));
    for (const double time : times) {
      const double reach = half_window * model.timing.unit;
      const auto first = std::ranges::lower_bound(times, time - reach) - times.begin();
      const auto end = std::ranges::upper_bound(times, time + reach) - times.begin();
      power.push_back((sums[end] - sums[first]) / static_cast<double>(end - first));
    }
  }
  return power;
}

}  // namespace

Forecast forecast(MPI_Comm comm, const Model& model, const Series& series, std::size_t warm_up) {
  require_same_units(model, series);
  MemberRuns runs = run_all(comm, model, series, warm_up);
  Forecast result;
  check_ranges(model, series, runs.excursions, result);
  const std::size_t outputs = model.outputs.size();
  const std::size_t members = model.members.size();
  for (std::size_t cell = 0; cell < series.rows() * outputs; ++cell) {
    const std::span values = std::span(runs.outputs).subspan(cell * members, members);
    const Channel& channel = model.outputs[cell % outputs];
    const double sum = std::accumulate(values.begin(), values.end(), 0.0);
    const double mean = channel.mean + channel.scale * sum / static_cast<double>(members);
    if (!std::isfinite(mean)) {
      throw InputError(fmt::format(
          "the model is unstable on these data: its run overflows by row {}", cell / outputs + 1));
    }
    const bool is_plain = model.calibration.empty();
    const EnsembleMoments consensus =
        robust_consensus(values, is_plain ? HUGE_VAL : model.calibration[cell % outputs].error);
    result.outputs.push_back(is_plain ? mean : channel.mean + channel.scale * consensus.mean);
    result.spread.push_back(channel.scale * consensus.spread);
  }
  result.power = running_power(model, series, result.outputs);
  return result;
}

std::vector<double> predict(MPI_Comm comm, const Model& model, const Series& series,
                            std::size_t warm_up) {
  return forecast(comm, model, series, warm_up).outputs;
}

Interval prediction_interval(const Model& model, const Forecast& forecast, double level) {
  if (model.calibration.empty()) {
    throw InputError(
        "the model holds no held-out errors, so it gives no `interval`; learn it again, "
        "or go on from it with `start`");
  }
  if (!(level >= 0.01 && level <= 0.99)) throw InputError("`interval` must be from 0.01 to 0.99");
  constexpr double error_per_excess = 1.5;
  const double place = 100 * level - 1;
  const std::size_t below = std::min(static_cast<std::size_t>(place), Calibration::percentiles - 2);
  Interval interval;
  for (std::size_t cell = 0; cell < forecast.outputs.size(); ++cell) {
    const std::size_t k = cell % model.outputs.size();
    const auto& [error, quantiles] = model.calibration[k];
    const double power = forecast.power[cell / model.outputs.size()];
    // Nothing is known of the part of the signal that lies above the level of training.
    const double excess = forecast.extrapolates && model.highest_power > 0
                              ? std::max(0.0, std::sqrt(power) - std::sqrt(model.highest_power))
                              : 0;
    const double reach =
        std::lerp(quantiles[below], quantiles[below + 1], place - static_cast<double>(below)) *
        std::hypot(model.outputs[k].scale * std::hypot(error, error_per_excess * excess),
                   forecast.spread[cell]);
    interval.low.push_back(forecast.outputs[cell] - reach);
    interval.high.push_back(forecast.outputs[cell] + reach);
  }
  return interval;
}

}  // namespace fovea::learning
