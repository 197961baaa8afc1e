#include "fovea/learning/evaluator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/core/petsc_event.hpp"
#include "learning/gradient/adjoint.hpp"
#include "learning/gradient/sensitivity.hpp"

namespace fovea::learning {
namespace {

/// Below this many synapses a stage is over before a message has arrived.
constexpr std::size_t synapses_worth_sharing = 30'000;

void require_small(const Layout& layout) {
  if (layout.part) throw std::invalid_argument("only the adjoint serves a part of a network");
  if (layout.neurons > most_neurons_forward) {
    throw InputError(fmt::format(
        "the methods that run forward in time take at most {} neurons, as their storage grows with "
        "the cube; for {} use `gradient=adjoint` with `optimizer=lbfgs`",
        most_neurons_forward, layout.neurons));
  }
}

void require_fit(const Layout& layout, const Scheme& scheme, const Record& record) {
  const std::size_t cells = (record.steps.size() + 1) * layout.outputs;
  if (record.inputs.size() != (record.steps.size() * scheme.stages() + 1) * layout.inputs ||
      record.targets.size() != cells || record.weights.size() != cells ||
      (!record.held_out.empty() && record.held_out.size() != cells) ||
      (!record.displacement.empty() && record.displacement.size() != layout.neurons) ||
      record.initial_state >= layout.initial_states) {
    throw std::invalid_argument("a record does not fit the network and the scheme");
  }
}

/// A rank's records, the longest first. Each goes to the rank that has least so far.
std::vector<const Record*> assign_records(std::span<const Record> records, int rank, int ranks) {
  std::vector<const Record*> sorted;
  for (const Record& record : records) sorted.push_back(&record);
  std::ranges::stable_sort(sorted, std::greater(),
                           [](const Record* record) { return record->steps.size(); });
  std::vector<std::size_t> loads(ranks, 0);
  std::vector<const Record*> mine;
  for (const Record* record : sorted) {
    const auto least = std::ranges::min_element(loads);
    *least += record->steps.size() + 1;
    if (least - loads.begin() == rank) mine.push_back(record);
  }
  return mine;
}

void chain_curvature(const Network& network, Curvature& curvature) {
  const std::size_t size = curvature.shared_size;
  const std::size_t neurons = network.layout.neurons;
  const auto chain_rows = [&](std::vector<double>& rows, std::size_t length) {
    for (std::size_t at = 0; at < rows.size(); at += length) {
      chain_gains(network, &rows[at]);
    }
  };
  chain_rows(curvature.strips, size + neurons);
  chain_rows(curvature.shared, size);
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      std::swap(curvature.shared[i * size + j], curvature.shared[j * size + i]);
    }
  }
  chain_rows(curvature.shared, size);
}

}  // namespace

/// The rows that an evaluator has in `-log_view`.
struct EvaluatorEvents {
  LogEvent loss{"LearnLoss"};
  LogEvent gradient{"LearnGradient"};
  LogEvent curvature{"LearnCurvature"};
  LogEvent product{"LearnGNProduct"};
  LogEvent simulation{"LearnSimulate"};
};

const EvaluatorEvents& evaluator_events() {
  static const EvaluatorEvents events;
  return events;
}

/// Keeps what `simulate` returns, for this rank's neurons.
class Recorder final : public TrajectoryHooks {
 public:
  Recorder(Simulation& simulation, std::span<const std::size_t> points, Trajectory& result)
      : simulation_(simulation), points_(points), result_(result) {
    result.states.assign(points.size() * simulation.slice().layout().neurons, 0.0);
    result.lowest.assign(simulation.slice().owned(), HUGE_VAL);
    result.highest.assign(simulation.slice().owned(), -HUGE_VAL);
  }

  void store(std::size_t point) override {
    const Slice& slice = simulation_.slice();
    const double* state = simulation_.state().data;
    for (; kept_ < points_.size() && points_[kept_] == point; ++kept_) {
      slice.give(state, &result_.states[kept_ * slice.layout().neurons]);
    }
    for (std::size_t n = 0; n < result_.lowest.size(); ++n) {
      result_.lowest[n] = std::min(result_.lowest[n], state[n]);
      result_.highest[n] = std::max(result_.highest[n], state[n]);
    }
    simulation_.readout().observe(point, simulation_.state());
  }

 private:
  Simulation& simulation_;
  std::span<const std::size_t> points_;
  Trajectory& result_;
  std::size_t kept_ = 0;
};

/// The methods of the ranks that simulate a record together, each made when first needed.
class MethodSet {
 public:
  MethodSet(MPI_Comm comm, Layout layout, Scheme scheme, const EvaluatorOptions& options)
      : comm_(comm), layout_(std::move(layout)), scheme_(std::move(scheme)), options_(options) {}

  Simulation& simulation() {
    if (!simulation_) simulation_ = std::make_unique<Simulation>(comm_, layout_, scheme_);
    return *simulation_;
  }

  Adjoint& adjoint() {
    if (!adjoint_) adjoint_ = std::make_unique<Adjoint>(simulation(), options_);
    return *adjoint_;
  }

  /// The adjoint in the chosen attention, which is also the cheapest way to the loss alone.
  Method& backward() {
    if (!options_.window.enabled) return adjoint();
    if (!windowed_) windowed_ = make_windowed_adjoint(comm_, layout_, scheme_, options_);
    return *windowed_;
  }

  Sensitivity& sensitivity() {
    if (!sensitivity_) sensitivity_ = std::make_unique<Sensitivity>(simulation());
    return *sensitivity_;
  }

  Method& chosen() {
    if (options_.method == GradientMethod::adjoint) return backward();
    if (options_.method == GradientMethod::sensitivity) return sensitivity();
    if (!forward_) forward_ = make_forward_adjoint(simulation(), options_.method);
    return *forward_;
  }

  void add_cost(Cost& total) const {
    for (const Method* method : std::initializer_list<const Method*>{
             adjoint_.get(), windowed_.get(), forward_.get(), sensitivity_.get()}) {
      if (method == nullptr) continue;
      total.updates += method->cost().updates;
      total.folds += method->cost().folds;
      total.storage = std::max(total.storage, method->cost().storage);
    }
  }

 private:
  MPI_Comm comm_;
  Layout layout_;
  Scheme scheme_;
  EvaluatorOptions options_;
  std::unique_ptr<Simulation> simulation_;
  std::unique_ptr<Adjoint> adjoint_;
  std::unique_ptr<Method> windowed_;
  std::unique_ptr<Method> forward_;
  std::unique_ptr<Sensitivity> sensitivity_;
};

bool is_worth_splitting(const Layout& layout, GradientMethod method) {
  return method == GradientMethod::adjoint &&
         layout.synapses_before(layout.neurons) >= synapses_worth_sharing;
}

struct Evaluator::State {
  MPI_Comm comm;
  Scheme scheme;
  EvaluatorOptions options;
  MethodSet alone;
  MethodSet together;
  std::int64_t evaluations = 0;

  [[nodiscard]] bool shares_neurons(const Layout& layout, std::size_t records) const {
    if (layout.part) return true;
    if (size_of(comm) == 1 || options.method != GradientMethod::adjoint) return false;
    if (options.sharing != Sharing::automatic) return options.sharing == Sharing::neurons;
    return is_worth_splitting(layout, options.method) &&
           records < static_cast<std::size_t>(size_of(comm));
  }

  /// Calls `work(methods, records)` for this rank's share, and returns the whole loss.
  template <class Work>
  Loss share_out(const Network& network, std::span<const Record> records, bool by_neurons,
                 Work work) {
    for (const Record& record : records) require_fit(network.layout, scheme, record);
    const UntimedSteps untimed;
    if (by_neurons) return work(together, assign_records(records, 0, 1));
    Loss loss;
    agree(comm, [&] { loss = work(alone, assign_records(records, rank_of(comm), size_of(comm))); });
    return {all_sum(comm, loss.fit), all_sum(comm, loss.held_out), all_sum(comm, loss.prior)};
  }

  void complete(const Network& network, bool by_neurons, std::span<double> gradient) {
    ++evaluations;
    if (!by_neurons) all_reduce(comm, gradient, MPI_SUM);
    chain_gains(network, gradient.data());
    const Layout& layout = network.layout;
    if (layout.part) all_reduce(comm, gradient.subspan(layout.gain(0), layout.neurons), MPI_SUM);
  }

  Loss carry_back(const Network& network, std::span<const Record> records,
                  std::span<double> gradient, Adjoint::Source source) {
    std::ranges::fill(gradient, 0.0);
    const bool by_neurons = shares_neurons(network.layout, records.size());
    const Loss loss = share_out(network, records, by_neurons, [&](MethodSet& methods, Batch mine) {
      return methods.adjoint().evaluate(network, mine, gradient, source);
    });
    complete(network, by_neurons, gradient);
    return loss;
  }
};

Evaluator::Evaluator(MPI_Comm comm, const Layout& layout, const Scheme& scheme,
                     const EvaluatorOptions& options)
    : state_(new State{comm, scheme, options, MethodSet(MPI_COMM_SELF, layout, scheme, options),
                       MethodSet(comm, layout, scheme, options)}) {
  evaluator_events();
  if (options.method == GradientMethod::adjoint) return;
  require_small(layout);
  if (options.window.enabled) throw InputError("`attention=jumping` needs `gradient=adjoint`");
}

Evaluator::~Evaluator() = default;

Loss Evaluator::loss(const Network& network, std::span<const Record> records) {
  const auto timer = evaluator_events().loss.time();
  return state_->share_out(network, records, state_->shares_neurons(network.layout, records.size()),
                           [&](MethodSet& methods, Batch mine) {
                             return methods.backward().evaluate(network, mine, {});
                           });
}

Loss Evaluator::gradient(const Network& network, std::span<const Record> records,
                         std::span<double> gradient) {
  const auto timer = evaluator_events().gradient.time();
  std::ranges::fill(gradient, 0.0);
  const bool by_neurons = state_->shares_neurons(network.layout, records.size());
  const Loss loss =
      state_->share_out(network, records, by_neurons, [&](MethodSet& methods, Batch mine) {
        return methods.chosen().evaluate(network, mine, gradient);
      });
  state_->complete(network, by_neurons, gradient);
  return loss;
}

Loss Evaluator::curvature(const Network& network, std::span<const Record> records,
                          std::span<double> gradient, Curvature& curvature) {
  const Layout& layout = network.layout;
  require_small(layout);
  const auto timer = evaluator_events().curvature.time();
  const std::size_t shared = layout.initial_state(0);
  curvature.shared_size = shared;
  curvature.shared.assign(shared * shared, 0.0);
  curvature.strips.assign((layout.size() - shared) * (shared + layout.neurons), 0.0);
  std::ranges::fill(gradient, 0.0);
  const Loss loss = state_->share_out(network, records, false, [&](MethodSet& methods, Batch mine) {
    return methods.sensitivity().evaluate(network, mine, gradient, &curvature);
  });
  state_->complete(network, /*by_neurons=*/false, gradient);
  all_reduce(state_->comm, std::span(curvature.shared), MPI_SUM);
  all_reduce(state_->comm, std::span(curvature.strips), MPI_SUM);
  chain_curvature(network, curvature);
  return loss;
}

void Evaluator::curvature_times(const Network& network, std::span<const Record> records,
                                std::span<const double> direction, std::span<double> product) {
  const auto timer = evaluator_events().product.time();
  state_->carry_back(network, records, product, {.direction = direction});
}

Loss Evaluator::chord_gradient(const Network& network, const Network& other,
                               std::span<const Record> records, std::span<double> gradient) {
  const auto timer = evaluator_events().gradient.time();
  return state_->carry_back(network, records, gradient, {.other = &other});
}

Trajectory Evaluator::simulate(const Network& network, const Record& record,
                               std::span<const std::size_t> points) {
  const Layout& layout = network.layout;
  require_fit(layout, state_->scheme, record);
  MethodSet& methods = state_->shares_neurons(layout, 1) ? state_->together : state_->alone;
  Simulation& simulation = methods.simulation();
  const auto timer = evaluator_events().simulation.time();
  const UntimedSteps untimed;
  const std::array batch{&record};
  simulation.load(network);
  simulation.start(batch);

  const std::size_t steps = record.steps.size();
  const Slice& slice = simulation.slice();
  Trajectory result;
  Recorder recorder(simulation, points, result);
  simulation.integrator().solve(steps, recorder);
  static_cast<void>(simulation.readout().score(0, steps));
  const double* outputs = simulation.readout().outputs(0);
  result.outputs.assign(outputs, outputs + (steps + 1) * layout.outputs);
  all_reduce(slice.comm(), std::span(result.states), MPI_SUM);
  result.lowest = all_gather(slice.comm(), result.lowest);
  result.highest = all_gather(slice.comm(), result.highest);
  // Processors of different kinds round differently, and callers steer by the result.
  for (auto* part : {&result.outputs, &result.states, &result.lowest, &result.highest}) {
    broadcast(state_->comm, *part);
  }
  return result;
}

MPI_Comm Evaluator::comm() const { return state_->comm; }

GradientMethod Evaluator::method() const { return state_->options.method; }

Cost Evaluator::cost() const {
  Cost total{.evaluations = state_->evaluations};
  state_->alone.add_cost(total);
  state_->together.add_cost(total);
  return total;
}

}  // namespace fovea::learning
