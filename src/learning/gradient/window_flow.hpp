#pragma once

#include <span>
#include <vector>

#include "fovea/learning/record.hpp"
#include "learning/engine/coupling.hpp"
#include "learning/engine/runge_kutta.hpp"

namespace fovea::learning {

/// The real neurons of each step's window as a flow: a few blocks, side by side, that move among
/// virtual neurons which stand still. It keeps every window and its stages for the way back.
class WindowFlow final : public Flow, public Reversible {
 public:
  WindowFlow(MPI_Comm comm, const Layout& layout, std::size_t stages, std::size_t block_size);

  [[nodiscard]] const Slice& slice() const { return slice_; }
  [[nodiscard]] std::size_t block_size() const { return block_size_; }
  [[nodiscard]] std::size_t blocks() const { return slice_.width() / block_size_; }
  [[nodiscard]] SparseRows synapses(std::size_t block) const;

  void load(const Network& network);
  /// Collective. Puts the virtual neurons at the record's initial state and empties the tape.
  /// @param gradient Where `pull` adds dE/dA and dE/dkappa.
  void start(const Network& network, const Record& record, std::span<double> gradient);

  /// Makes `blocks` the window of the next step.
  void open(std::span<const Node> blocks);
  /// Makes the window of an earlier step the current one.
  void reopen(std::size_t step) { step_ = step; }
  [[nodiscard]] std::span<const Node> window() const { return frames_[step_].blocks; }
  [[nodiscard]] double tape_bytes() const { return tape_bytes_; }

  /// The virtual neurons' states (a row of signals) and their costates.
  [[nodiscard]] double* signals() { return signals_[0]; }
  [[nodiscard]] double* costates() { return costates_[0]; }
  void gather(const double* all, double* real) const;
  void scatter(const double* real, double* all) const;
  /// Collective. Shows the real neurons' state to all who listen to them.
  void publish(const double* real);

  void set_inputs(StageId id);
  /// |du/dt|^2 over a block, at the present signals.
  [[nodiscard]] double speed(std::size_t block);
  /// Collective. Until `look_back`, the signals show `blocks` as they will roughly be after a
  /// step: moved at the rates that `speed` last found.
  void look_ahead(std::span<const Node> blocks, std::size_t step);
  void look_back(std::span<const Node> blocks);

  [[nodiscard]] Extent extent() const override { return {1, window().size() * block_size_}; }
  [[nodiscard]] Rows stage_state(StageId id) override {
    return frames_[id.step].stages.from(2 * id.stage);
  }
  void push(StageId id, Rows increment) override;
  void pull(StageId id, ConstRows adjoint, Rows out, Pull kind) override;

 private:
  struct Frame {
    std::vector<Node> blocks;
    Matrix stages;  ///< For each stage, a row of states and one of activities.
  };

  [[nodiscard]] Neurons neurons(std::size_t block, const double* length) const;
  /// Puts a stage into the signals, and returns it.
  Rows show_stage(StageId id);
  void move_block(std::size_t block, double length, double* activity, double* increment);

  Slice slice_;
  SparseSynapses synapses_;
  std::size_t stages_;
  std::size_t block_size_;
  Matrix decays_;
  Matrix signals_;
  Matrix costates_;
  Matrix rates_;
  Matrix present_;  ///< The signals, while they show the future.
  Matrix scratch_;  ///< For one block.
  const Record* record_ = nullptr;
  std::span<double> gradient_;
  std::vector<Frame> frames_;
  std::size_t step_ = 0;
  double tape_bytes_ = 0;
};

}  // namespace fovea::learning
