#pragma once

#include <span>
#include <vector>

#include "energy/affected_rows.hpp"
#include "energy/real_neurons.hpp"
#include "fovea/attention/scheduler.hpp"
#include "fovea/energy/relax.hpp"

namespace fovea {

/// Analog neurons that descend an energy under a kinetic term. All operations that change it are
/// collective, and its state is the inputs alone.
class AnalogNetwork final : public Network {
 public:
  /// Every input starts at 0, and nothing is restless until `wake`.
  AnalogNetwork(const Energy& energy, Node block, const RelaxOptions& options,
                StepLimits limits = StepLimits::refused);

  [[nodiscard]] std::span<double> inputs() { return all_.inputs; }
  [[nodiscard]] std::span<const double> outputs() const {
    return std::span(all_.outputs).first(all_.inputs.size());
  }
  [[nodiscard]] double time() const { return time_; }
  void set_time(double time) { time_ = time; }
  /// Those of the latest round.
  [[nodiscard]] int steps() const { return steps_; }
  [[nodiscard]] bool is_at_step_limit() const { return stepper_.is_at_limit(); }

  /// Takes up the inputs as they are now, with this neuron, and scores every row.
  /// @param tolerance The force below which a neuron rests.
  void wake(const Neuron& neuron, double tolerance);
  /// The largest force on any neuron that can move, with this neuron.
  [[nodiscard]] double largest_force(const Neuron& neuron);

  /// E, from the blocks that have changed since the last call.
  [[nodiscard]] double energy();

  Benefits& benefits() override { return benefits_; }
  void load(const Window& window) override;
  void advance() override;
  /// Throws InputError if the neurons run away.
  void commit(const Window& window) override;

 private:
  void take_up(const Neuron& neuron);
  void fit_mobilities(std::span<const Node> rows);
  void move();
  void move_downhill();
  [[nodiscard]] double energy_of_window();
  template <class Visit>
  void for_each_force(std::span<const Node> rows, Visit visit);
  void score(std::span<const Node> rows);

  const Energy& energy_;
  Kinetic kinetic_;
  BenefitKind benefit_kind_;
  int dwell_;
  bool is_window_open_;
  int steps_ = 0;
  bool has_bounds_;  ///< On the stiffness of every neuron.
  double typical_stiffness_;
  Flow flow_;
  VirtualNeurons all_;
  RealNeurons real_;
  Stepper stepper_;
  AffectedRows affected_;
  Benefits benefits_;
  double tolerance_ = 0;
  double time_ = 0;

  int block_bits_;
  std::vector<double> block_energies_;
  std::vector<std::uint8_t> stale_blocks_;
};

}  // namespace fovea
