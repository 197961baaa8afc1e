#include "learning/gradient/adjoint.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"

namespace fovea::learning {
namespace {

constexpr double short_tape_bytes = 8e6;

/// To run a step again takes a product for each synapse, and to tape it takes fresh memory for each
/// neuron, which the system must map and clear. The two cost the same at about this fan-in.
bool steps_cost_more_than_pages(const Layout& layout) {
  constexpr std::size_t even_fan_in = 128;
  return !layout.connections && layout.neurons >= even_fan_in;
}

}  // namespace

Adjoint::Adjoint(Simulation& simulation, const EvaluatorOptions& options)
    : simulation_(simulation),
      budget_(options.memory_budget),
      whole_tape_pays_(!options.single_use ||
                       steps_cost_more_than_pages(simulation.slice().layout())),
      step_bytes_(all_max(simulation.slice().comm(), static_cast<double>(simulation.step_bytes()))),
      state_bytes_(all_max(simulation.slice().comm(),
                           static_cast<double>(simulation.slice().width() * sizeof(double)))) {}

Loss Adjoint::evaluate(const Network& network, Batch records, std::span<double> gradient,
                       Source source) {
  gradient_ = gradient;
  has_direction_ = !source.direction.empty();
  if (has_direction_) {
    if (!tangent_) tangent_ = std::make_unique<Tangent>(simulation_);
    tangent_->load(network, source.direction);
  }
  simulation_.load(network);
  Loss loss;
  while (!records.empty()) {
    const Batch batch = records.first(batch_size(records));
    records = records.subspan(batch.size());
    steps_ = batch.front()->steps.size();
    std::vector<double> residuals;
    if (source.other != nullptr) {
      simulation_.load(*source.other);
      loss += run_forward(batch, 0);
      residuals = simulation_.readout().residuals();
      simulation_.load(network);
    }
    const Loss own = run_forward(batch, gradient.empty() ? 0 : choose_stretch(batch.size()));
    if (source.other == nullptr) loss += own;
    if (gradient.empty()) continue;
    if (has_direction_) residuals = tangent_->outputs(steps_);
    if (!residuals.empty()) simulation_.readout().residuals() = std::move(residuals);
    accumulated_ = steps_;
    simulation_.integrator().solve_adjoint();
    simulation_.finish(gradient);
  }
  if (gradient.empty()) return loss;
  simulation_.coupling().finish(gradient);
  simulation_.slice().join(gradient);
  return loss;
}

/// Bytes for one record of `steps` steps, with a tape of `stretch` and checkpoints before it.
double Adjoint::bytes(std::size_t steps, std::size_t stretch) const {
  const std::size_t checkpoints = steps > 0 ? (steps - 1) / stretch : 0;
  return static_cast<double>(stretch) * step_bytes_ +
         static_cast<double>(checkpoints) * state_bytes_;
}

std::size_t Adjoint::leanest_stretch(std::size_t steps) const {
  return 1 + static_cast<std::size_t>(
                 std::sqrt(static_cast<double>(steps) * state_bytes_ / step_bytes_));
}

/// Records share a dense product if they are of similar length and fit the budget together.
std::size_t Adjoint::batch_size(Batch records) const {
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

/// The whole run if that pays and fits the budget. Otherwise nearly all of it is run twice however
/// long the tape, and a short one stays in the cache.
std::size_t Adjoint::choose_stretch(std::size_t rows) {
  const double allowed = budget_ / static_cast<double>(rows);
  const std::size_t leanest = leanest_stretch(steps_);
  if (bytes(steps_, leanest) > allowed) {
    throw InputError(fmt::format(
        "the adjoint of {} steps needs at least {:.3g} MB a rank; raise `memory_budget`", steps_,
        bytes(steps_, leanest) / 1e6));
  }
  std::size_t stretch = std::max(steps_, leanest);
  if (!whole_tape_pays_ || bytes(steps_, stretch) > allowed) {
    const double tape = std::min(allowed, short_tape_bytes / static_cast<double>(rows));
    stretch = std::clamp(static_cast<std::size_t>(tape / step_bytes_), leanest, stretch);
  }
  while (bytes(steps_, stretch) > allowed) --stretch;
  note_storage(static_cast<double>(rows) * bytes(steps_, stretch));
  return stretch;
}

void Adjoint::copy_state(ConstRows from, Rows to) {
  combine(simulation_.extent(), std::array{Term{1.0, from}}, to);
}

Loss Adjoint::run_forward(Batch batch, std::size_t stretch) {
  stretch_ = stretch;
  simulation_.start(batch, std::max<std::size_t>(stretch, 1));
  if (has_direction_) tangent_->start(batch);
  const std::size_t saved = stretch > 0 && steps_ > 0 ? (steps_ - 1) / stretch : 0;
  last_stretch_ = saved * stretch;
  checkpoints_ = Matrix(saved * batch.size(), simulation_.slice().width());
  simulation_.integrator().solve(steps_, *this);
  count_updates(steps_ * batch.size() * simulation_.slice().owned());
  return simulation_.readout().score(0, steps_);
}

void Adjoint::store(std::size_t point) {
  if (point < last_stretch_ && point % stretch_ == 0) {
    copy_state(simulation_.state(),
               checkpoints_.from(point / stretch_ * simulation_.extent().rows));
  }
  simulation_.readout().observe(point, simulation_.state());
  if (!has_direction_) return;
  if (point > 0) simulation_.integrator().advance_tangent();
  tangent_->observe(point);
}

// lambda_l = M' lambda_{l+1} + C' dE/dy_l: the stepper has just given the first term.
void Adjoint::recall(std::size_t point) {
  if (point == steps_) {
    return simulation_.readout().inject(point, simulation_.state(), simulation_.costate());
  }
  simulation_.readout().inject(point, simulation_.stage_state({point, 0}), simulation_.costate());

  // The outer products are formed while their rows are still in the cache.
  const std::size_t rows = simulation_.extent().rows;
  const std::size_t pending = accumulated_ - point;
  const bool begins_stretch = point <= last_stretch_ && point % stretch_ == 0;
  if (begins_stretch || pending * simulation_.scheme().stages() * rows >=
                            simulation_.coupling().rows_to_accumulate()) {
    simulation_.accumulate(point, pending, gradient_);
    accumulated_ = point;
  }
  if (!begins_stretch || point == 0) return;
  copy_state(checkpoints_.from((point / stretch_ - 1) * rows), simulation_.state());
  for (std::size_t step = point - stretch_; step < point; ++step)
    simulation_.integrator().advance(step);
  count_updates(stretch_ * rows * simulation_.slice().owned());
}

}  // namespace fovea::learning
