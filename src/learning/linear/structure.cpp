#include "learning/linear/structure.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

namespace fovea::learning {
namespace {

constexpr std::size_t rows_per_excerpt = 2048;
constexpr std::size_t excerpt_rows = 4 * rows_per_excerpt;
constexpr std::size_t most_excerpts = 32;
constexpr std::size_t most_channel_pairs = 36;  // Inputs times outputs.
constexpr std::array<std::size_t, 11> tried_orders{1, 2, 3, 4, 6, 8, 12, 16, 20, 24, 32};
constexpr int orders_without_gain = 3;
constexpr std::size_t most_regressors = 128;
constexpr std::size_t order_of_delay_search = 2;
constexpr double delay_grid_ratio = 1.6;
constexpr double finest_delay_step = 0.2;  // In rows.
constexpr double tolerated_loss = 1.05;    // Of variance, against a higher order without delay.
constexpr double negligible_variance = 1e-10;

/// The whole series if it is short, and otherwise evenly spread stretches of its trials.
std::vector<Trial> excerpts_of(const Series& series) {
  const std::size_t longest = series.rows() <= excerpt_rows ? excerpt_rows : rows_per_excerpt;
  std::vector<Trial> all;
  for (std::size_t t = 0; t < series.trials(); ++t) {
    const Trial trial = series.trial(t);
    const std::size_t inputs = series.input_names.size();
    const std::size_t outputs = series.output_names.size();
    for (std::size_t row = 0; row + 1 < trial.times.size(); row += longest) {
      const std::size_t rows = std::min(longest, trial.times.size() - row);
      all.push_back({trial.times.subspan(row, rows),
                     trial.inputs.subspan(row * inputs, rows * inputs),
                     trial.outputs.subspan(row * outputs, rows * outputs)});
    }
  }
  const std::size_t wanted = std::min(
      {all.size(), most_excerpts, (all.size() * excerpt_rows + series.rows() - 1) / series.rows()});
  // The golden ratio keeps them from falling on the same part of a repeated input.
  std::vector<Trial> chosen;
  for (std::size_t i = 0; i < wanted; ++i) {
    const std::size_t first = i * all.size() / wanted;
    const std::size_t count = (i + 1) * all.size() / wanted - first;
    const double place = std::fmod(std::numbers::phi * static_cast<double>(i), 1.0);
    chosen.push_back(all[first + static_cast<std::size_t>(place * static_cast<double>(count))]);
  }
  return chosen;
}

/// Schwarz's criterion, on as many independent errors as the correlated ones are worth.
bool is_significant(const LinearModel& richer, const LinearModel& plainer, double added_freedom) {
  const double evidence = std::max(richer.errors.evidence(), std::numbers::e);
  return 2 * richer.freedom < richer.errors.count &&
         std::log((plainer.errors.variance() + negligible_variance) /
                  (richer.errors.variance() + negligible_variance)) >
             added_freedom * std::log(evidence) / evidence;
}

bool is_preferred(const LinearModel& one, const LinearModel& other) {
  return one.order < other.order ? !is_significant(other, one, other.freedom - one.freedom)
                                 : is_significant(one, other, one.freedom - other.freedom);
}

class StructureSearch {
 public:
  StructureSearch(const Series& series, Model scaling, std::size_t highest_order)
      : excerpts_(excerpts_of(series)),
        scaling_(std::move(scaling)),
        layout_{.inputs = scaling_.inputs.size(), .outputs = scaling_.outputs.size()},
        highest_order_(std::min(highest_order, most_regressors / (layout_.inputs + 2))) {}

  LinearStructure run(bool seeks_dead_times) {
    LinearStructure plain{dead_times(), useful_orders()};
    if (!seeks_dead_times || plain.models.empty()) return plain;
    for (std::size_t m = 0; m < layout_.inputs; ++m)
      settle_dead_time(m, std::min(order_of_delay_search, highest_order_), /*scans=*/true);
    if (dead_times() == plain.dead_times) return plain;
    LinearStructure delayed{dead_times(), useful_orders()};
    if (delayed.models.empty()) return plain;
    // At a wrong order, a spare zero or a missing pole has traded against the dead time.
    for (const std::size_t order : {std::size_t{1}, delayed.models.back().order}) {
      if (order == order_of_delay_search || order > 2 * order_of_delay_search) continue;
      set_dead_times(delayed.dead_times);
      for (std::size_t m = 0; m < layout_.inputs; ++m) settle_dead_time(m, order, /*scans=*/false);
      LinearStructure other{dead_times(), useful_orders()};
      if (!other.models.empty() && is_preferred(other.models.back(), delayed.models.back()))
        delayed = std::move(other);
    }

    // More poles can mimic a dead time, and a dead time a missing pole. It must do as well as any
    // order does without it, and clearly better than its own order does.
    const LinearModel& best = delayed.models.back();
    set_dead_times(plain.dead_times);
    const bool pays =
        best.errors.variance() <= tolerated_loss * plain.models.back().errors.variance() &&
        is_significant(best, fit(sampled(), best.order), static_cast<double>(layout_.inputs));
    if (!pays) return plain;

    // A direct term gives a zero, which takes back any small excess of dead time. So the time is
    // set without one, unless the data call for it.
    set_dead_times(delayed.dead_times);
    feedthrough_ = Feedthrough::none;
    for (std::size_t m = 0; m < layout_.inputs; ++m)
      settle_dead_time(m, best.order, /*scans=*/false);
    LinearModel strict = fit(sampled(), best.order);
    if (!std::isfinite(strict.errors.variance()) ||
        is_significant(best, strict, best.freedom - strict.freedom))
      return delayed;
    feedthrough_ = Feedthrough::fitted;
    return {dead_times(), useful_orders()};
  }

 private:
  void set_dead_times(const std::vector<double>& times) {
    for (std::size_t m = 0; m < times.size(); ++m) scaling_.inputs[m].dead_time = times[m];
  }

  [[nodiscard]] std::vector<double> dead_times() const {
    std::vector<double> times;
    times.reserve(layout_.inputs);
    for (const Channel& input : scaling_.inputs) times.push_back(input.dead_time);
    return times;
  }

  [[nodiscard]] std::vector<Record> sampled() const {
    std::vector<Record> records;
    records.reserve(excerpts_.size());
    for (const Trial& trial : excerpts_) records.push_back(sample(scaling_, trial).record);
    return records;
  }

  [[nodiscard]] LinearModel fit(std::span<const Record> records, std::size_t order) const {
    return fit_linear_model(records, layout_, scaling_.scheme, order, feedthrough_);
  }

  [[nodiscard]] std::vector<LinearModel> useful_orders() const {
    const std::vector<Record> records = sampled();
    std::vector<LinearModel> models;
    int idle = 0;
    for (const std::size_t order : tried_orders) {
      if (order > highest_order_ || idle == orders_without_gain) break;
      LinearModel model = fit(records, order);
      ++idle;
      if (!std::isfinite(model.errors.variance())) continue;
      if (!models.empty() && !is_preferred(model, models.back())) continue;
      models.push_back(std::move(model));
      idle = 0;
    }
    return models;
  }

  /// The lag, in rows, at which the changes of an input and of the outputs are most alike.
  [[nodiscard]] double likeliest_lag(std::size_t input, std::size_t lags) const {
    std::vector<double> sums(lags * layout_.outputs, 0.0);
    for (const Trial& trial : excerpts_) {
      std::vector<double> changes(trial.outputs.size() - layout_.outputs);
      for (std::size_t cell = 0; cell < changes.size(); ++cell) {
        const double change = trial.outputs[cell + layout_.outputs] - trial.outputs[cell];
        changes[cell] =
            std::isnan(change) ? 0 : change / scaling_.outputs[cell % layout_.outputs].scale;
      }
      for (std::size_t row = 0; row + 1 < trial.times.size(); ++row) {
        const double change = trial.inputs[(row + 1) * layout_.inputs + input] -
                              trial.inputs[row * layout_.inputs + input];
        const std::size_t first = row * layout_.outputs;
        for (std::size_t i = 0; i < std::min(sums.size(), changes.size() - first); ++i)
          sums[i] += change * changes[first + i];
      }
    }
    const auto peak = std::ranges::max_element(sums, {}, [](double sum) { return std::abs(sum); });
    const std::size_t lag = (peak - sums.begin()) / layout_.outputs;
    return static_cast<double>(lag);
  }

  /// With `scans`, tries a geometric grid and the likeliest lag; then ever closer round the best.
  /// A dead time of less than a row is left to the poles.
  void settle_dead_time(std::size_t input, std::size_t order, bool scans) {
    double best = 0;
    double least = HUGE_VAL;
    const auto consider = [&](double rows) {
      scaling_.inputs[input].dead_time = rows * scaling_.timing.interval;
      const double variance = fit(sampled(), order).errors.variance();
      if (!(variance < least)) return;
      least = variance;
      best = rows;
    };
    const std::size_t lags = 1 + std::min(excerpts_.front().times.size(), rows_per_excerpt) / 4;
    consider(scaling_.inputs[input].dead_time / scaling_.timing.interval);
    if (scans) consider(likeliest_lag(input, lags));
    for (int power = 0; scans && std::pow(delay_grid_ratio, power) < static_cast<double>(lags);
         ++power) {
      consider(std::round(std::pow(delay_grid_ratio, power)));
    }
    double step = best / 2;
    while ((step /= 2) >= finest_delay_step) {
      const double centre = best;
      consider(centre - step);
      if (best == centre) consider(centre + step);
    }
    scaling_.inputs[input].dead_time = best < 1 ? 0 : best * scaling_.timing.interval;
  }

  std::vector<Trial> excerpts_;
  Model scaling_;
  Layout layout_;
  std::size_t highest_order_;
  Feedthrough feedthrough_ = Feedthrough::fitted;
};

}  // namespace

LinearStructure find_linear_structure(const Series& series, const Model& scaling,
                                      std::size_t highest_order, bool seeks_dead_times) {
  const std::size_t pairs = scaling.inputs.size() * scaling.outputs.size();
  if (pairs == 0 || pairs > most_channel_pairs)
    return {std::vector<double>(scaling.inputs.size(), 0.0), {}};
  return StructureSearch(series, scaling, highest_order).run(seeks_dead_times);
}

}  // namespace fovea::learning
