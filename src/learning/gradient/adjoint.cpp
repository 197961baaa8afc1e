// The adjoint method: a run forward, then the costate carried back over the same stages.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "learning/gradient/method.hpp"

namespace fovea::learning {
namespace {

constexpr double short_tape_bytes = 8e6;

class Adjoint final : public Method {
 public:
  Adjoint(Simulation& simulation, double memory_budget)
      : simulation_(simulation),
        budget_(memory_budget),
        step_bytes_(largest(simulation.step_bytes())),
        state_bytes_(largest(simulation.slice().width() * sizeof(double))) {}

  Loss evaluate(const Network& network, Batch records, std::span<double> gradient) override {
    simulation_.load(network);
    Loss loss;
    while (!records.empty()) {
      const Batch batch = records.first(batch_size(records));
      records = records.subspan(batch.size());
      steps_ = batch.front()->steps.size();
      stretch_ = gradient.empty() ? 0 : choose_stretch(batch.size());
      loss += run_forward(batch);
      if (!gradient.empty()) run_backward(gradient);
    }
    if (gradient.empty()) return loss;
    simulation_.coupling().finish(gradient);
    simulation_.slice().join(gradient);
    return loss;
  }

 private:
  /// All ranks must plan alike, so they plan for the neediest.
  [[nodiscard]] double largest(std::size_t bytes) const {
    return all_max(simulation_.slice().comm(), static_cast<double>(bytes));
  }

  /// Bytes for one record of `steps` steps, with a tape of `stretch` and checkpoints before it.
  [[nodiscard]] double bytes(std::size_t steps, std::size_t stretch) const {
    const std::size_t checkpoints = steps > 0 ? (steps - 1) / stretch : 0;
    return static_cast<double>(stretch) * step_bytes_ +
           static_cast<double>(checkpoints) * state_bytes_;
  }

  [[nodiscard]] std::size_t leanest_stretch(std::size_t steps) const {
    return 1 + static_cast<std::size_t>(
                   std::sqrt(static_cast<double>(steps) * state_bytes_ / step_bytes_));
  }

  /// Records share a dense product if they are of similar length and fit the budget together.
  [[nodiscard]] std::size_t batch_size(Batch records) const {
    if (simulation_.slice().layout().connections) return 1;
    const std::size_t steps = records.front()->steps.size();
    const double each = bytes(steps, leanest_stretch(steps));
    std::size_t count = 1;
    while (count < std::min(records.size(), largest_batch) &&
           2 * records[count]->steps.size() >= steps &&
           static_cast<double>(count + 1) * each <= budget_) {
      ++count;
    }
    return count;
  }

  /// The whole run if it fits the budget. Otherwise nearly all of it is run twice however long the
  /// tape, and a short one stays in the cache.
  std::size_t choose_stretch(std::size_t rows) {
    const double allowed = budget_ / static_cast<double>(rows);
    const std::size_t leanest = leanest_stretch(steps_);
    if (bytes(steps_, leanest) > allowed) {
      throw InputError(fmt::format(
          "the adjoint of {} steps needs at least {:.3g} MB a rank; raise `memory_budget`", steps_,
          bytes(steps_, leanest) / 1e6));
    }
    std::size_t stretch = std::max(steps_, leanest);
    if (bytes(steps_, stretch) > allowed) {
      const double tape = std::min(allowed, short_tape_bytes / static_cast<double>(rows));
      stretch = std::max(leanest, static_cast<std::size_t>(tape / step_bytes_));
    }
    while (bytes(steps_, stretch) > allowed) --stretch;
    note_storage(static_cast<double>(rows) * bytes(steps_, stretch));
    return stretch;
  }

  void copy_state(ConstRows from, Rows to) {
    combine(simulation_.extent(), std::array{Term{1.0, from}}, to);
  }

  void advance(std::size_t step) {
    simulation_.advance(step);
    count_updates(simulation_.extent().rows * simulation_.slice().owned());
  }

  Loss run_forward(Batch batch) {
    simulation_.start(batch, std::max<std::size_t>(stretch_, 1));
    const std::size_t saved = stretch_ > 0 && steps_ > 0 ? (steps_ - 1) / stretch_ : 0;
    checkpoints_ = Matrix(saved * batch.size(), simulation_.slice().width());
    for (std::size_t step = 0; step < steps_; ++step) {
      if (step < saved * stretch_ && step % stretch_ == 0) {
        copy_state(simulation_.state(), checkpoints_.from(step / stretch_ * batch.size()));
      }
      simulation_.readout().observe(step, simulation_.state());
      advance(step);
    }
    simulation_.readout().observe(steps_, simulation_.state());
    return simulation_.readout().score(0, steps_);
  }

  void run_backward(std::span<double> gradient) {
    simulation_.readout().inject(steps_, simulation_.state(), simulation_.costate());
    for (std::size_t end = steps_; end > 0;) {
      const std::size_t first = (end - 1) / stretch_ * stretch_;
      if (end < steps_) {
        copy_state(checkpoints_.from(first / stretch_ * simulation_.extent().rows),
                   simulation_.state());
        for (std::size_t step = first; step < end; ++step) advance(step);
      }
      reverse_stretch(first, end, gradient);
      end = first;
    }
    simulation_.finish(gradient);
  }

  void reverse_stretch(std::size_t first, std::size_t end, std::span<double> gradient) {
    const std::size_t rows_per_step = simulation_.scheme().stages() * simulation_.extent().rows;
    for (std::size_t step = end; step-- > first;) {
      simulation_.retreat(step);
      simulation_.readout().inject(step, simulation_.stage_state({step, 0}), simulation_.costate());
      // The outer products are formed while their rows are still in the cache.
      if (step == first ||
          (end - step) * rows_per_step >= simulation_.coupling().rows_to_accumulate()) {
        simulation_.accumulate(step, end - step, gradient);
        end = step;
      }
    }
  }

  Simulation& simulation_;
  double budget_;
  double step_bytes_;
  double state_bytes_;
  std::size_t steps_ = 0;
  std::size_t stretch_ = 0;  ///< Steps between checkpoints; 0 when no gradient is wanted.
  Matrix checkpoints_;
};

}  // namespace

std::unique_ptr<Method> make_adjoint(Simulation& simulation, double memory_budget) {
  return std::make_unique<Adjoint>(simulation, memory_budget);
}

}  // namespace fovea::learning
