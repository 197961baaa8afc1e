#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "learning/engine/coupling.hpp"
#include "learning/engine/integrator.hpp"
#include "learning/engine/readout.hpp"

namespace fovea::learning {

/// All neurons of a network, stepped through a batch of records. The stages of the latest steps
/// stay on a tape, from which they can be reversed. Every operation is collective.
class Simulation final : private Flow, private Reversible {
 public:
  Simulation(MPI_Comm comm, const Layout& layout, const Scheme& scheme);

  /// `network` must stay alive and unchanged while it is simulated.
  void load(const Network& network);
  /// Puts each row at its initial state, with a costate of zero.
  /// @param tape_steps How many steps the tape holds; step l takes place l mod `tape_steps`.
  void start(Batch batch, std::size_t tape_steps = 1);

  /// Going back over a step on the tape turns its activities into adjoints.
  [[nodiscard]] Integrator& integrator() { return *integrator_; }
  /// Adds to dE/dA the share of steps that have been reversed and lie in a row on the tape.
  void accumulate(std::size_t first, std::size_t count, std::span<double> gradient);
  /// After the batch has been reversed to its start: adds the rest of its gradient.
  void finish(std::span<double> gradient);

  [[nodiscard]] Rows state() { return integrator_->state(); }
  [[nodiscard]] Rows costate() { return integrator_->costate(); }
  [[nodiscard]] Rows stage_state(StageId id) override { return signals_.from(tape_row(id)); }
  [[nodiscard]] Rows activity(StageId id) { return activities_.from(tape_row(id)); }
  /// The neurons' constants, with the lengths of a step.
  [[nodiscard]] Neurons neurons(std::size_t step);

  [[nodiscard]] Slice& slice() { return slice_; }
  [[nodiscard]] const Slice& slice() const { return slice_; }
  [[nodiscard]] const Scheme& scheme() const { return scheme_; }
  [[nodiscard]] Coupling& coupling() { return *coupling_; }
  [[nodiscard]] Readout& readout() { return readout_; }
  [[nodiscard]] Extent extent() const override { return {batch_.size(), slice_.width()}; }

  /// Bytes of tape for one step of one record.
  [[nodiscard]] std::size_t step_bytes() const {
    return scheme_.stages() * (slice_.stride() + staggered(slice_.width())) * sizeof(double);
  }

 private:
  void push(StageId id, Rows increment) override;
  void pull(StageId id, ConstRows adjoint, Rows out, Pull kind) override;
  [[nodiscard]] std::size_t tape_row(StageId id) const {
    return (id.step % tape_steps_ * scheme_.stages() + id.stage) * batch_.size();
  }

  Slice slice_;
  Scheme scheme_;
  std::unique_ptr<Coupling> coupling_;
  Readout readout_;
  std::map<std::size_t, Integrator> integrators_;  ///< For each size of batch met so far.
  Integrator* integrator_ = nullptr;
  const Network* network_ = nullptr;
  Batch batch_;
  Matrix decays_;
  Matrix decay_gradient_;
  std::vector<double> lengths_;  ///< Of the current step, for each row.
  std::size_t tape_steps_ = 1;
  Matrix signals_;
  Matrix activities_;
  Matrix trial_;  ///< Takes what a trial pull must not keep.
};

}  // namespace fovea::learning
