#pragma once

#include <span>

#include "learning/gradient/linear_step.hpp"
#include "learning/gradient/method.hpp"

namespace fovea::learning {

/// The sensitivity method: S = du/dp is carried along with u. It alone knows each residual's
/// derivatives, and so the Gauss-Newton matrix.
class Sensitivity final : public Method, private TrajectoryHooks {
 public:
  /// @param simulation On one rank.
  explicit Sensitivity(Simulation& simulation);

  Loss evaluate(const Network& network, Batch records, std::span<double> gradient) override {
    return evaluate(network, records, gradient, nullptr);
  }
  /// Adds to `curvature` too, unless it is null, in the same terms as to the gradient.
  Loss evaluate(const Network& network, Batch records, std::span<double> gradient,
                Curvature* curvature);

 private:
  Loss run(Batch record);
  void store(std::size_t point) override;
  void step_tangent(std::size_t step) override;
  void add_residuals(const Record& record, std::size_t point);
  void flush_residuals();
  void forget_initial_state();
  [[nodiscard]] double product(std::size_t a, std::size_t b) const {
    return products_[std::min(a, b)][std::max(a, b)];
  }
  void deliver_strips(std::size_t initial_state, Curvature& curvature);
  void deliver_shared(Curvature& curvature) const;

  Simulation& simulation_;
  LinearStep step_;
  const Record* record_ = nullptr;
  Loss loss_;  ///< Of that record so far.
  Matrix sensitivities_;
  Matrix spare_;

  // A row of the Jacobian has the columns of S and then those of the readout.
  std::size_t columns_;
  std::vector<LinearStep::Link> links_;
  Matrix jacobian_;  ///< The latest rows.
  std::size_t pending_ = 0;
  Matrix gradient_row_;
  bool wants_products_ = false;
  Matrix products_;  ///< R'R; only the upper triangle counts.
};

}  // namespace fovea::learning
