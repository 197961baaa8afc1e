#include "learning/gradient/sensitivity.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "learning/engine/product.hpp"

namespace fovea::learning {
namespace {

constexpr std::size_t jacobian_rows = 48;
constexpr std::size_t steps_between_sweeps = 32;
constexpr double forgotten_size = 1e-60;

std::size_t readout_size(const Layout& layout) {
  return layout.readout(layout.outputs) - layout.readout(0);
}

}  // namespace

Sensitivity::Sensitivity(Simulation& simulation)
    : simulation_(simulation),
      step_(simulation),
      sensitivities_(simulation.slice().owned(), step_.columns()),
      spare_(sensitivities_),
      columns_(padded(step_.columns() + readout_size(simulation.slice().layout()))),
      links_(step_.links()),
      jacobian_(jacobian_rows, staggered(columns_)),
      gradient_row_(1, columns_) {
  const Layout& layout = simulation.slice().layout();
  for (std::size_t i = 0; i < readout_size(layout); ++i) {
    links_.push_back({step_.columns() + i, layout.readout(0) + i});
  }
  note_storage(sensitivities_.bytes() + spare_.bytes());
}

Loss Sensitivity::evaluate(const Network& network, Batch records, std::span<double> gradient,
                           Curvature* curvature) {
  simulation_.load(network);
  wants_products_ = curvature != nullptr;
  if (wants_products_) products_ = Matrix(columns_, staggered(columns_));
  Loss loss;
  for (std::size_t r = 0; r < records.size(); ++r) {
    const std::size_t initial_state = records[r]->initial_state;
    gradient_row_.clear();
    loss += run(records.subspan(r, 1));
    step_.deliver(gradient_row_[0], network.layout.initial_state(initial_state), gradient);
    for (std::size_t i = 0; i < readout_size(network.layout); ++i) {
      gradient[network.layout.readout(0) + i] += gradient_row_[0][step_.columns() + i];
    }
    if (wants_products_) deliver_strips(initial_state, *curvature);
  }
  if (wants_products_) deliver_shared(*curvature);
  return loss;
}

Loss Sensitivity::run(Batch record) {
  const std::size_t steps = record.front()->steps.size();
  simulation_.start(record);
  step_.reset(sensitivities_);
  record_ = record.front();
  loss_ = {};
  simulation_.integrator().solve(steps, *this);
  flush_residuals();
  count_updates(steps * simulation_.slice().owned());
  return loss_;
}

void Sensitivity::store(std::size_t point) {
  if (point > 0) simulation_.integrator().advance_tangent();
  simulation_.readout().observe(point, simulation_.state());
  loss_ += simulation_.readout().score(point, point);
  add_residuals(*record_, point);
}

void Sensitivity::step_tangent(std::size_t step) {
  step_.differentiate(step);
  step_.propagate(sensitivities_, spare_);
  if (step % steps_between_sweeps == 0) forget_initial_state();
}

/// The initial state's influence fades into subnormal numbers, on which processors crawl.
void Sensitivity::forget_initial_state() {
  for (std::size_t n = 0; n < simulation_.slice().owned(); ++n) {
    for (std::size_t column = step_.initial_column(); column < step_.columns(); ++column) {
      if (std::abs(sensitivities_[n][column]) < forgotten_size) sensitivities_[n][column] = 0;
    }
  }
}

void Sensitivity::add_residuals(const Record& record, std::size_t point) {
  const Layout& layout = simulation_.slice().layout();
  Readout& readout = simulation_.readout();
  const double* inputs =
      record.inputs.data() + point * simulation_.scheme().stages() * layout.inputs;
  for (std::size_t k = 0; k < layout.outputs; ++k) {
    const double weight = record.weights[point * layout.outputs + k];
    if (weight == 0) continue;
    const Rows row = jacobian_.from(pending_);
    multiply({1, layout.neurons, step_.columns()}, as_left({readout.weights(k), 0}),
             as_right(sensitivities_.from()), row);
    std::fill(row.data + step_.columns(), row.data + columns_, 0.0);
    double* own = row.data + step_.columns() + (layout.readout(k) - layout.readout(0));
    own = std::copy_n(simulation_.state().data, layout.neurons, own);
    *std::copy_n(inputs, layout.inputs, own) = 1;
    add_scaled(readout.error(point, 0, k), row.data, gradient_row_[0], columns_);
    if (!wants_products_) continue;
    if (weight != 1) combine({1, columns_}, std::array{Term{std::sqrt(weight), row}}, row);
    if (++pending_ == jacobian_rows) flush_residuals();
  }
}

void Sensitivity::flush_residuals() {
  if (pending_ == 0) return;
  constexpr std::size_t panel_width = RightFactor::panel_width;
  // Panels are counted from the right, so that the tallest are the full ones.
  for (std::size_t end = columns_; end > 0;) {
    const std::size_t first = end - std::min(end, panel_width);
    multiply_add({end, pending_, end - first}, transposed(jacobian_.from()),
                 as_right(jacobian_.from(0, first)), products_.from(0, first));
    end = first;
  }
  check(PetscLogFlops(static_cast<double>(pending_ * columns_ * columns_)));
  pending_ = 0;
}

void Sensitivity::deliver_strips(std::size_t initial_state, Curvature& curvature) {
  const std::size_t neurons = simulation_.slice().owned();
  const std::size_t length = curvature.shared_size + neurons;
  const std::size_t first = step_.initial_column();
  for (std::size_t n = 0; n < neurons; ++n) {
    double* strip = &curvature.strips[(initial_state * neurons + n) * length];
    for (const auto& link : links_) strip[link.place] += product(first + n, link.column);
    for (std::size_t m = 0; m < neurons; ++m) {
      strip[curvature.shared_size + m] += product(first + n, first + m);
    }
  }
  for (std::size_t column = first; column < first + neurons; ++column) {
    for (std::size_t other = 0; other < columns_; ++other) {
      products_[column][other] = products_[other][column] = 0;
    }
  }
}

void Sensitivity::deliver_shared(Curvature& curvature) const {
  for (const auto& row : links_) {
    double* out = &curvature.shared[row.place * curvature.shared_size];
    for (const auto& link : links_) out[link.place] += product(row.column, link.column);
  }
}

}  // namespace fovea::learning
