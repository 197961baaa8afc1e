// The state is sought as mean + sum of z_j deviation_j, with a unit normal prior on z. That keeps
// it among the states that the network has really visited, and the search small at any size.

#include "learning/model/warm_up.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "learning/engine/product.hpp"
#include "learning/linear_algebra.hpp"

namespace fovea::learning {
namespace {

constexpr int warm_up_rounds = 20;
constexpr int warm_up_halvings = 10;
constexpr double warm_up_gain = 1e-3;  // A smaller relative gain ends the search.
constexpr double probe_size = 1e-6;
constexpr double least_noise = 1e-9;

class StateSearch {
 public:
  StateSearch(Evaluator& evaluator, const Member& member, const Record& record)
      : evaluator_(evaluator),
        network_(member.network),
        record_(record),
        noise_(std::max(member.noise, least_noise)),
        neurons_(network_.layout.neurons),
        mean_(neurons_, 0.0),
        deviations_(member.typical_states) {
    if (deviations_.empty()) surround_initial_state();
    count_ = deviations_.size() / neurons_;
    const auto count = static_cast<double>(count_);
    for (std::size_t i = 0; i < deviations_.size(); ++i)
      mean_[i % neurons_] += deviations_[i] / count;
    for (std::size_t i = 0; i < deviations_.size(); ++i) {
      deviations_[i] = (deviations_[i] - mean_[i % neurons_]) / std::sqrt(count);
    }
  }

  std::vector<double> run() {
    Estimate best = nearest_typical_state();
    for (int round = 0; round < warm_up_rounds; ++round) {
      const double before = best.cost;
      best = improved(best);
      if (!(best.cost < before * (1 - warm_up_gain))) break;
    }
    return state_at(best.z);
  }

 private:
  struct Estimate {
    std::vector<double> z;
    std::vector<double> errors;
    double cost = 0;
  };

  /// For a model that was not trained here.
  void surround_initial_state() {
    if (neurons_ > most_neurons_forward) {
      throw InputError("`warm_up` needs a model of this size to have typical_states");
    }
    const std::span<const double> centre = network_.initial_state();
    for (std::size_t j = 0; j < 2 * neurons_; ++j) {
      deviations_.insert(deviations_.end(), centre.begin(), centre.end());
      deviations_[j * neurons_ + j / 2] += j % 2 == 0 ? 1 : -1;
    }
  }

  [[nodiscard]] std::vector<double> state_at(const std::vector<double>& z) const {
    std::vector<double> state = mean_;
    for (std::size_t j = 0; j < count_; ++j) {
      for (std::size_t n = 0; n < neurons_; ++n) state[n] += z[j] * deviations_[j * neurons_ + n];
    }
    return state;
  }

  Estimate judge(std::vector<double> z) {
    std::ranges::copy(state_at(z), network_.initial_state().begin());
    Estimate estimate{std::move(z), evaluator_.simulate(network_, record_).outputs};
    for (std::size_t i = 0; i < estimate.errors.size(); ++i) {
      estimate.errors[i] = record_.weights[i] * (estimate.errors[i] - record_.targets[i]);
      estimate.cost += estimate.errors[i] * estimate.errors[i];
    }
    estimate.cost +=
        noise_ * std::inner_product(estimate.z.begin(), estimate.z.end(), estimate.z.begin(), 0.0);
    return estimate;
  }

  Estimate nearest_typical_state() {
    Estimate best = judge(std::vector<double>(count_, 0.0));
    for (std::size_t j = 0; j < count_; ++j) {
      std::vector<double> z(count_, 0.0);
      z[j] = std::sqrt(static_cast<double>(count_));
      if (Estimate estimate = judge(z); estimate.cost < best.cost) best = std::move(estimate);
    }
    return best;
  }

  /// A Gauss-Newton step, shortened until it helps.
  Estimate improved(const Estimate& estimate) {
    const std::size_t cells = estimate.errors.size();
    Matrix jacobian(cells, count_);
    Matrix step(1, count_);
    for (std::size_t j = 0; j < count_; ++j) {
      std::vector<double> z = estimate.z;
      z[j] += probe_size;
      const std::vector<double> moved = judge(z).errors;
      step[0][j] = noise_ * estimate.z[j];
      for (std::size_t i = 0; i < cells; ++i) {
        jacobian[i][j] = (moved[i] - estimate.errors[i]) / probe_size;
        step[0][j] += jacobian[i][j] * estimate.errors[i];
      }
    }
    Matrix normal(count_, count_);
    multiply({count_, cells, padded(count_)}, transposed(jacobian.from()),
             as_right(jacobian.from()), normal.from());
    for (std::size_t j = 0; j < count_; ++j) normal[j][j] += noise_;
    // Processors of different kinds round differently, and all must take the same turns.
    bool solved = solve_positive(count_, normal.from(), 1, step.from());
    std::vector<double> move(step[0], step[0] + count_);
    broadcast(evaluator_.comm(), solved);
    broadcast(evaluator_.comm(), move);
    if (!solved) return estimate;
    for (int halving = 0; halving < warm_up_halvings; ++halving) {
      std::vector<double> z = estimate.z;
      for (std::size_t j = 0; j < count_; ++j) z[j] -= std::ldexp(move[j], -halving);
      if (Estimate trial = judge(z); trial.cost < estimate.cost) return trial;
    }
    return estimate;
  }

  Evaluator& evaluator_;
  Network network_;
  const Record& record_;
  double noise_;
  std::size_t neurons_;
  std::size_t count_ = 0;
  std::vector<double> mean_;
  std::vector<double> deviations_;
};

}  // namespace

std::vector<double> warm_up_state(Evaluator& evaluator, const Member& member,
                                  const Record& record) {
  return StateSearch(evaluator, member, record).run();
}

}  // namespace fovea::learning
