// Attention with adjoints. The scheduler steps only the blocks that move, and the adjoint replays
// the same windows, so the gradient is exact for that run.
//
// No step touches all neurons. The outputs are updated from the window's changes. On the way back a
// virtual neuron's costate is kept without the readout's part, C' times the sum of all later
// errors, which is added only while it is real.

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "fovea/attention/scheduler.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "learning/gradient/method.hpp"
#include "learning/gradient/window_flow.hpp"

namespace fovea::learning {
namespace {

class WindowedAdjoint final : public Method, private fovea::Network {
 public:
  WindowedAdjoint(MPI_Comm comm, const Layout& layout, const Scheme& scheme,
                  const EvaluatorOptions& options)
      : comm_(comm),
        options_(options),
        stages_(scheme.stages()),
        flow_(comm, layout, stages_, options.window.block_size),
        readout_(flow_.slice(), stages_),
        integrator_(comm, flow_, flow_, scheme, 1, flow_.slice().stride()),
        benefits_(Partition::of_sizes(comm, static_cast<Node>(flow_.blocks()))),
        dependents_(flow_.blocks()),
        is_touched_(flow_.blocks()),
        change_(1, flow_.slice().width()) {
    const std::size_t capacity = options.window.capacity;
    const std::size_t blocks = (capacity + flow_.block_size() - 1) / flow_.block_size();
    attention_ = make_attention(comm, {.kind = AttentionKind::jumping,
                                       .share = options.window.share,
                                       .count = static_cast<std::int64_t>(blocks),
                                       .block = 1});
    find_dependents();
  }

  Loss evaluate(const learning::Network& network, Batch records,
                std::span<double> gradient) override {
    flow_.load(network);
    readout_.load(network);
    find_driven_blocks(network);
    Loss loss;
    for (std::size_t r = 0; r < records.size(); ++r) {
      steps_ = records[r]->steps.size();
      keeps_tape_ = !gradient.empty();
      flow_.start(network, *records[r], gradient);
      readout_.start(records.subspan(r, 1));
      run_forward();
      loss += readout_.score(0, steps_);
      if (gradient.empty()) continue;
      run_backward();
      readout_.finish(gradient);
      flow_.slice().give(flow_.costates(),
                         &gradient[network.layout.initial_state(records[r]->initial_state)]);
    }
    if (!gradient.empty()) flow_.slice().join(gradient);
    return loss;
  }

 private:
  [[nodiscard]] std::size_t outputs() const { return flow_.slice().layout().outputs; }

  void find_dependents() {
    const Slice& slice = flow_.slice();
    for (Node block = 0; block < static_cast<Node>(flow_.blocks()); ++block) {
      const auto add = [block](std::vector<Node>& list) {
        if (list.empty() || list.back() != block) list.push_back(block);
      };
      add(dependents_[block]);
      const SparseRows rows = flow_.synapses(block);
      for (std::size_t e = rows.offsets[0]; e < rows.offsets[rows.count]; ++e) {
        if (rows.columns[e] < slice.width()) {
          add(dependents_[rows.columns[e] / flow_.block_size()]);
        } else if (rows.columns[e] < slice.input_column()) {
          add(border_);
        }
      }
    }
  }

  void find_driven_blocks(const learning::Network& network) {
    const Slice& slice = flow_.slice();
    driven_.clear();
    for (std::size_t row = 0; row < slice.owned(); ++row) {
      const auto block = static_cast<Node>(row / flow_.block_size());
      const double* weights =
          &network.parameters[network.layout.input_weights(slice.first() + row)];
      if ((driven_.empty() || driven_.back() != block) &&
          std::any_of(weights, weights + network.layout.inputs, [](double w) { return w != 0; })) {
        driven_.push_back(block);
      }
    }
  }

  void touch(std::span<const Node> blocks) {
    for (const Node block : blocks) {
      if (!is_touched_[block]) touched_.push_back(block);
      is_touched_[block] = true;
    }
  }

  /// Calls `visit` for the touched blocks, which then count as untouched.
  template <class Visit>
  void drain_touched(Visit visit) {
    for (const Node block : touched_) {
      visit(block);
      is_touched_[block] = false;
    }
    touched_.clear();
  }

  [[nodiscard]] float speed(Node block) { return static_cast<float>(flow_.speed(block)); }

  /// Rates the touched blocks for the coming step, and lets the slow ones rest.
  void update_benefits() {
    if (step_ == steps_) return;
    touch(border_);
    touch(driven_);
    flow_.set_inputs({step_, 0});
    drain_touched([this](Node block) { benefits_.set(block, speed(block)); });
    flow_.set_inputs({step_, stages_ - 1});  // An input may set in during the step.
    for (const Node block : driven_) benefits_.set(block, std::max(benefits_[block], speed(block)));

    const std::span<const Node> restless = benefits_.restless();
    for (const Node block : restless) peak_ = std::max(peak_, benefits_[block]);
    peak_ = all_max(comm_, peak_);
    const double floor = options_.window.threshold * options_.window.threshold * peak_;
    for (const Node block : restless) {
      if (benefits_[block] < floor) benefits_.set(block, 0);
    }
    wake_dependents(floor);
  }

  /// A resting block would answer its neighbours one step late, so it is rated on their next state.
  void wake_dependents(double floor) {
    const std::span<const Node> restless = benefits_.restless();
    const std::vector<Node> moving(restless.begin(), restless.end());
    flow_.look_ahead(moving, step_);
    touch(border_);
    for (const Node block : moving) touch(dependents_[block]);
    drain_touched([&](Node block) {
      if (benefits_[block] > 0) return;
      if (const float benefit = speed(block); benefit >= floor) benefits_.set(block, benefit);
    });
    flow_.look_back(moving);
    touch(benefits_.restless());  // A narrow window may leave them out; their rating must not stay.
  }

  Benefits& benefits() override { return benefits_; }

  void load(const Window& window) override {
    flow_.open(window.units);
    if (keeps_tape_ && all_max(comm_, flow_.tape_bytes()) > options_.memory_budget) {
      throw InputError(fmt::format(
          "the windows of the first {} steps fill the memory budget; raise `memory_budget`, "
          "narrow `window`, or use `attention=all`, which can recompute",
          step_ + 1));
    }
    flow_.gather(flow_.signals(), integrator_.state().data);
  }

  void advance() override { integrator_.advance(step_); }

  void commit(const Window& window) override {
    const double* real = integrator_.state().data;
    flow_.publish(real);
    measure_change(real);
    for (std::size_t k = 0; k < outputs(); ++k) {
      double y = readout_.outputs(step_)[k];
      for_each_block([&](std::size_t first, std::size_t at) {
        y += dot(readout_.weights(k) + first, change_[0] + at, flow_.block_size());
      });
      readout_.outputs(step_ + 1)[k] = y;
    }
    count_updates(flow_.extent().width);
    for (const Node block : window.units) touch(dependents_[block]);
    ++step_;
    update_benefits();
  }

  /// Calls `visit` with each real block's place among the virtual neurons and among the real ones.
  template <class Visit>
  void for_each_block(Visit visit) const {
    std::size_t at = 0;
    for (const Node block : flow_.window()) {
      visit(block * flow_.block_size(), at);
      at += flow_.block_size();
    }
  }

  /// Sets `change_` to how far the current step has moved the real neurons.
  void measure_change(const double* after) {
    combine(flow_.extent(), std::array{Term{1, {after}}, Term{-1, flow_.stage_state({step_, 0})}},
            change_.from());
  }

  void run_forward() {
    step_ = 0;
    peak_ = 0;
    readout_.observe(0, {flow_.signals()});
    for (const std::vector<Node>& blocks : dependents_) touch(blocks);
    update_benefits();
    while (step_ < steps_) {
      attend(*this, *attention_, [this](const auto&, const auto&) { return step_ < steps_; });
      if (step_ == steps_) break;
      // All is at rest, but time goes on, and an input may come.
      load({});
      commit({});
    }
    if (keeps_tape_) note_storage(flow_.tape_bytes());
  }

  void add_later_errors(double sign, std::span<const double> later, double* real) {
    for (std::size_t k = 0; k < outputs(); ++k) {
      for_each_block([&](std::size_t first, std::size_t at) {
        add_scaled(sign * later[k], readout_.weights(k) + first, real + at, flow_.block_size());
      });
    }
  }

  void run_backward() {
    std::vector<double> later(outputs(), 0.0);
    double* costate = integrator_.costate().data;
    for (step_ = steps_; step_-- > 0;) {
      flow_.reopen(step_);
      flow_.gather(flow_.signals(), change_[0]);
      measure_change(change_[0]);
      for (std::size_t k = 0; k < outputs(); ++k) {
        later[k] += readout_.error(step_ + 1, 0, k);
        for_each_block([&](std::size_t first, std::size_t at) {
          add_scaled(later[k], change_[0] + at, readout_.weight_gradient(k) + first,
                     flow_.block_size());
        });
      }
      flow_.gather(flow_.costates(), costate);
      add_later_errors(1, later, costate);
      integrator_.retreat(step_);
      add_later_errors(-1, later, costate);
      flow_.scatter(costate, flow_.costates());
    }
    const std::size_t width = flow_.slice().width();
    for (std::size_t k = 0; k < outputs(); ++k) {
      later[k] += readout_.error(0, 0, k);
      add_scaled(later[k], readout_.weights(k), flow_.costates(), width);
      add_scaled(later[k], flow_.signals(), readout_.weight_gradient(k), width);
    }
  }

  MPI_Comm comm_;
  EvaluatorOptions options_;
  std::size_t stages_;
  WindowFlow flow_;
  Readout readout_;
  Integrator integrator_;
  std::unique_ptr<Attention> attention_;
  Benefits benefits_;
  float peak_ = 0;  ///< The largest benefit of this run so far.

  std::vector<std::vector<Node>>
      dependents_;            ///< For each block, those that it drives, and itself.
  std::vector<Node> border_;  ///< Blocks that listen to other ranks.
  std::vector<Node> driven_;  ///< Blocks that listen to inputs.
  std::vector<Node> touched_;
  std::vector<bool> is_touched_;

  Matrix change_;
  std::size_t step_ = 0;
  std::size_t steps_ = 0;
  bool keeps_tape_ = false;
};

}  // namespace

std::unique_ptr<Method> make_windowed_adjoint(MPI_Comm comm, const Layout& layout,
                                              const Scheme& scheme,
                                              const EvaluatorOptions& options) {
  if (scheme.is_implicit()) throw InputError("`attention=jumping` needs an explicit scheme");
  return std::make_unique<WindowedAdjoint>(comm, layout, scheme, options);
}

}  // namespace fovea::learning
