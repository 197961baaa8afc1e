#pragma once

#include <span>
#include <vector>

#include "dynamics/flow.hpp"
#include "fovea/attention/attention.hpp"
#include "fovea/dynamics/stepper.hpp"
#include "fovea/energy/energy.hpp"

namespace fovea {

/// Rows are taken this many at a time, so that what passes between two loops stays in the cache.
inline constexpr std::size_t rows_per_piece = 256;

/// All of a rank's analog neurons.
struct VirtualNeurons {
  LargeVector<double> inputs;     ///< Of the owned rows.
  LargeVector<double> outputs;    ///< Of the owned rows, then of the ghosts.
  LargeVector<float> mobilities;  ///< Of the owned rows.
};

/// The neurons of a window. They keep their own inputs, and write their outputs through to the
/// virtual neurons, where the fields are gathered.
class RealNeurons final : public BasicMotion<double> {
 public:
  RealNeurons(const Energy& energy, const Flow& flow, VirtualNeurons& all)
      : energy_(energy), flow_(flow), all_(all) {}

  /// Collective. The window must last until `store`.
  /// @param step The one that a stock stepper will take.
  void load(const Window& window, double step);
  /// Collective. Takes the outputs from inputs that a stock stepper has set.
  void accept();
  void store() const;
  /// Collective. Goes back to the inputs of the virtual neurons, and divides the mobilities.
  void restart_slower(float divisor);
  [[nodiscard]] std::span<const Node> rows() const { return rows_; }
  /// -dU/dv of any owned rows, at the present outputs. It lasts until the next call or step.
  std::span<const double> fields(std::span<const Node> rows);
  [[nodiscard]] const Route& route() const { return route_; }

  std::span<double> state() override { return inputs_; }
  void rate(double time, std::span<double> out) override;
  void step(double time, double duration) override;
  std::optional<Jacobian> jacobian(double time) override;

 private:
  void gather_inputs();
  void write_outputs(std::size_t start, std::size_t count);
  void publish();

  const Energy& energy_;
  const Flow& flow_;
  VirtualNeurons& all_;
  std::span<const Node> rows_;
  Route route_;
  double step_ = 0;
  LargeVector<double> inputs_;
  LargeVector<double> fields_;
  LargeVector<float> mobilities_;
  std::vector<std::int64_t> places_;  ///< Of rows and ghosts among the real neurons, or -1.
};

}  // namespace fovea
