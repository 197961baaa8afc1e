// Toomarian and Barhen's method: the adjoint v is integrated forward in time from v = 0, and the
// boundary term that this leaves is removed with the propagator Z of an auxiliary system.
//
// v and Z grow exponentially and cancel in the end. The restarted form folds them into the gradient
// before that costs digits; the one-pass and two-pass forms never do.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "fovea/core/error.hpp"
#include "learning/engine/product.hpp"
#include "learning/gradient/linear_step.hpp"
#include "learning/gradient/method.hpp"
#include "learning/linear_algebra.hpp"

namespace fovea::learning {
namespace {

constexpr double growth_to_fold = 1e3;
constexpr double growth_to_refuse = 1e5;  // Leaves at least nine of sixteen digits.

/// The largest sum of a row's magnitudes, but at least 1; infinite if an entry is not finite.
double magnification(ConstRows rows, std::size_t size) {
  double largest = 1;
  for (std::size_t row = 0; row < size; ++row) {
    double sum = 0;
    for (std::size_t n = 0; n < size; ++n) sum += std::abs(rows[row][n]);
    if (!std::isfinite(sum)) return std::numeric_limits<double>::infinity();
    largest = std::max(largest, sum);
  }
  return largest;
}

class ForwardAdjoint final : public Method {
 public:
  ForwardAdjoint(Simulation& simulation, GradientMethod form)
      : simulation_(simulation),
        form_(form),
        step_(simulation),
        size_(simulation.slice().owned()),
        width_(simulation.slice().width()),
        carried_(1 + size_, width_),
        trial_(carried_),
        flow_(size_, width_),
        trial_flow_(flow_),
        inverse_(flow_),
        source_(1, width_),
        weighted_(1 + size_, step_.sources().stride()),
        gradient_row_(1, step_.columns()) {
    if (form != GradientMethod::two_pass) kernel_ = Matrix(size_, step_.columns());
    if (form == GradientMethod::forward_adjoint) spare_ = kernel_;
    note_storage(5 * carried_.bytes() + weighted_.bytes() + gradient_row_.bytes() +
                 kernel_.bytes() + spare_.bytes());
  }

  Loss evaluate(const Network& network, Batch records, std::span<double> gradient) override {
    simulation_.load(network);
    Loss loss;
    for (std::size_t r = 0; r < records.size(); ++r) {
      const Batch record = records.subspan(r, 1);
      gradient_row_.clear();
      loss += first_pass(record);
      simulation_.readout().finish(gradient);
      if (form_ == GradientMethod::two_pass) second_pass(record);
      step_.deliver(gradient_row_[0], network.layout.initial_state(records[r]->initial_state),
                    gradient);
    }
    return loss;
  }

 private:
  /// Leaves the costate at the last restart in `trial_[0]`, and with a kernel the whole gradient.
  Loss first_pass(Batch record) {
    const std::size_t steps = record.front()->steps.size();
    simulation_.start(record);
    restart();
    if (has_kernel()) step_.reset(kernel_);
    Loss loss;
    for (std::size_t point = 0; point < steps; ++point) {
      loss += measure(point);
      if (!std::isfinite(loss.fit)) return loss;
      take_step(point);
      carry(point);
    }
    loss += measure(steps);
    combine({1, width_}, std::array{Term{1, source_.from()}, Term{-1, carried_.from()}},
            source_.from());
    multiply({1, size_, width_}, as_left(source_.from()), as_right(flow_.from()), trial_.from());
    if (has_kernel()) add_through_kernel(trial_.from());
    return loss;
  }

  /// The true costate is now known at the start, and is run forward like v.
  void second_pass(Batch record) {
    std::copy_n(trial_[0], size_, carried_[0]);
    std::copy_n(trial_[0], size_, gradient_row_[0] + step_.initial_column());
    simulation_.start(record);
    for (std::size_t point = 0; point < record.front()->steps.size(); ++point) {
      static_cast<void>(measure(point));
      take_step(point);
      solve_ahead(1);
      std::swap(carried_, trial_);
      add_step(1);
    }
  }

  [[nodiscard]] bool has_kernel() const { return kernel_.size() > 0; }

  /// Sets `source_` to dE/du at a point.
  Loss measure(std::size_t point) {
    Readout& readout = simulation_.readout();
    readout.observe(point, simulation_.state());
    const Loss loss = readout.score(point, point);
    source_.clear();
    readout.inject(point, simulation_.state(), source_.from());
    return loss;
  }

  void take_step(std::size_t step) {
    simulation_.integrator().advance(step);
    step_.differentiate(step);
    invert(size_, step_.propagator(), inverse_.from());
    count_updates(size_);
  }

  /// Puts into `trial_` the first rows of [v - c, Z] after the step.
  void solve_ahead(std::size_t rows) {
    combine({1, width_}, std::array{Term{1, carried_.from()}, Term{-1, source_.from()}},
            weighted_.from());
    for (std::size_t row = 1; row < rows; ++row) std::copy_n(carried_[row], size_, weighted_[row]);
    multiply({rows, size_, width_}, as_left(weighted_.from()), as_right(inverse_.from()),
             trial_.from());
  }

  /// Tries the step, and returns by how much rounding errors would then have grown. The condition
  /// number would not do: Z may grow alike in all directions.
  double try_step() {
    solve_ahead(1 + size_);
    multiply({size_, size_, width_}, as_left(step_.propagator()), as_right(flow_.from()),
             trial_flow_.from());
    return magnification(trial_.from(1), size_) * magnification(trial_flow_.from(), size_);
  }

  void carry(std::size_t step) {
    const double growth = try_step();
    if (form_ != GradientMethod::forward_adjoint) {
      if (growth > growth_to_refuse) refuse(step);
    } else if (growth > growth_to_fold) {
      fold();
      if (try_step() > growth_to_fold) {
        // This step is all but singular by itself. After a fold the kernel is du/dp, which needs
        // no inverse.
        add_through_kernel(source_.from());
        step_.propagate(kernel_, spare_);
        return;
      }
    }
    std::swap(carried_, trial_);
    std::swap(flow_, trial_flow_);
    if (has_kernel()) add_step(1 + size_);
  }

  [[noreturn]] static void refuse(std::size_t step) {
    throw InputError(fmt::format(
        "the one-pass and two-pass gradients lose their digits by step {}, where rounding errors "
        "have grown {:.0e} times; use `gradient=forward-adjoint`, which restarts",
        step + 1, growth_to_refuse));
  }

  /// g += Q'v, and with more rows K += Z'Q.
  void add_step(std::size_t rows) {
    multiply({rows, size_, weighted_.stride()}, as_left(carried_.from()),
             as_right(step_.sources().from()), weighted_.from());
    step_.add_rows(1, weighted_.from(), gradient_row_.from());
    step_.add_rows(rows - 1, weighted_.from(1), kernel_.from());
  }

  void add_through_kernel(ConstRows costate) {
    multiply_add({1, size_, step_.columns()}, as_left(costate), as_right(kernel_.from()),
                 gradient_row_.from());
  }

  void fold() {
    multiply({size_, size_, step_.columns()}, as_left(flow_.from()), as_right(kernel_.from()),
             spare_.from());
    std::swap(kernel_, spare_);
    combine({1, width_}, std::array{Term{-1, carried_.from()}}, carried_.from());
    add_through_kernel(carried_.from());
    restart();
    count_fold();
  }

  void restart() {
    carried_.clear();
    flow_.clear();
    for (std::size_t n = 0; n < size_; ++n) carried_[1 + n][n] = flow_[n][n] = 1;
  }

  Simulation& simulation_;
  GradientMethod form_;
  LinearStep step_;
  std::size_t size_;
  std::size_t width_;
  Matrix carried_;  ///< v, then Z', as rows.
  Matrix trial_;
  Matrix flow_;  ///< The product of the steps' M, which is the inverse of Z'.
  Matrix trial_flow_;
  Matrix inverse_;  ///< Of the latest M.
  Matrix source_;
  Matrix weighted_;
  Matrix gradient_row_;
  Matrix kernel_;  ///< K, laid out as du/dp is.
  Matrix spare_;
};

}  // namespace

std::unique_ptr<Method> make_forward_adjoint(Simulation& simulation, GradientMethod form) {
  return std::make_unique<ForwardAdjoint>(simulation, form);
}

}  // namespace fovea::learning
