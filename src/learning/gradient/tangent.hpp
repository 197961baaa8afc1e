#pragma once

#include <memory>
#include <span>
#include <vector>

#include "learning/engine/simulation.hpp"

namespace fovea::learning {

/// The derivative of a simulation along one direction in the parameters: the tangent linear model,
/// stepped by the same scheme right behind the state. Every operation is collective.
class Tangent final : private Flow {
 public:
  explicit Tangent(Simulation& simulation);

  void load(const Network& network, std::span<const double> direction);
  void start(Batch batch);
  /// The simulation must just have taken this step.
  void advance(std::size_t step);
  /// Notes dy = C du + dC u + dD x + dd, with the simulation at the same point.
  void observe(std::size_t point);
  /// dy at all points, laid out as a readout's outputs are.
  [[nodiscard]] const std::vector<double>& outputs(std::size_t steps);

 private:
  [[nodiscard]] Extent extent() const override { return simulation_.extent(); }
  [[nodiscard]] Rows stage_state(StageId /*id*/) override { return signals_.from(); }
  void push(StageId id, Rows increment) override;

  Simulation& simulation_;
  Network change_;  ///< With dA in place of the synapses, and unit gains.
  std::unique_ptr<Coupling> coupling_;
  Readout readout_;
  Matrix decays_;
  std::unique_ptr<RungeKutta> kernel_;
  Matrix signals_;  ///< dU; the inputs do not change.
  Matrix drive_by_state_;
  Matrix drive_by_weights_;  ///< For all stages of a step.
};

}  // namespace fovea::learning
