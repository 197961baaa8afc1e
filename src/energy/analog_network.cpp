#include "energy/analog_network.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "core/exact_sum.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/core/petsc_event.hpp"

namespace fovea {
namespace {

constexpr double hub_stiffness = 4;  // in mean stiffnesses: stiffer neurons are made heavier
constexpr double runaway_input = 1e120;
constexpr double rounding_noise = 1e-14;

constexpr double curvature_margin = 2;  // for what it may grow by in one round
constexpr float slowing = 4;
constexpr int most_retries = 32;

bool has_stiffness_bounds(const Energy& energy) {
  bool unknown = false;
  for (Node row = 0; row < energy.couplings().rows().owned() && !unknown; ++row) {
    unknown = std::isnan(energy.stiffness(row));
  }
  return !any_rank(energy.couplings().comm(), unknown);
}

double typical_stiffness(const Energy& energy, int block_bits) {
  const Node owned = energy.couplings().rows().owned();
  std::vector<double> sums((owned >> block_bits) + 1);
  double largest = 0;
  std::int64_t movable = 0;
  for (Node row = 0; row < owned; ++row) {
    const double stiffness = std::max(0.0, energy.stiffness(row));
    if (stiffness == held_still || stiffness == 0) continue;
    sums[row >> block_bits] += stiffness;
    largest = std::max(largest, stiffness);
    ++movable;
  }
  MPI_Comm comm = energy.couplings().comm();
  const auto count = static_cast<double>(std::max<std::int64_t>(1, all_sum(comm, movable)));
  const double mean = exact_sum(comm, sums) / count;
  return std::min(all_max(comm, largest), hub_stiffness * mean);
}

InputError runaway() {
  return InputError(
      "the neurons grow without bound: with linear neurons this energy has no minimum at this "
      "`temperature`, or else -ts_dt is too long");
}

bool sizes_itself(const AttentionOptions& options) {
  return options.kind != AttentionKind::rolling && options.windows == 0 &&
         window_size(options, 1) == 0;
}

int bits_of(Node block) { return std::countr_zero(static_cast<unsigned>(block)); }

}  // namespace

AnalogNetwork::AnalogNetwork(const Energy& energy, Node block, const RelaxOptions& options,
                             StepLimits limits)
    : energy_(energy),
      kinetic_(options.kinetic.value_or(hopfield_kinetic())),
      benefit_kind_(options.attention.benefit),
      dwell_(options.dwell),
      is_window_open_(!options.policy && sizes_itself(options.attention)),
      has_bounds_(has_stiffness_bounds(energy)),
      typical_stiffness_(has_bounds_ ? typical_stiffness(energy, bits_of(block)) : 0),
      flow_(options.neuron, kinetic_, typical_stiffness_),
      real_(energy, flow_, all_),
      stepper_(energy.couplings().comm(), limits),
      affected_(energy.couplings()),
      benefits_(energy.couplings().rows()),
      block_bits_(bits_of(block)) {
  const Node owned = energy.couplings().rows().owned();
  all_.inputs.resize(owned);
  all_.mobilities.resize(owned);
  all_.outputs.resize(energy.couplings().local_size());
  block_energies_.resize((owned >> block_bits_) + 1);
}

void AnalogNetwork::take_up(const Neuron& neuron) {
  flow_ = Flow(neuron, kinetic_, typical_stiffness_);
  for (double& input : all_.inputs) input = neuron.bounded(input);
  neuron.outputs(all_.inputs, all_.outputs);
  energy_.couplings().ghosts().all().refresh(std::span(all_.outputs));
  fit_mobilities(affected_.everything());
  stale_blocks_.assign(block_energies_.size(), 1);
}

void AnalogNetwork::fit_mobilities(std::span<const Node> rows) {
  std::vector<double> curvatures;
  for (const Node row : rows) {
    double stiffness = energy_.stiffness(row);
    if (std::isnan(stiffness)) {
      curvatures.resize(energy_.couplings().columns_of(row).size());
      stiffness = std::abs(energy_.curvatures(row, all_.outputs, curvatures));
      for (const double curvature : curvatures) stiffness += std::abs(curvature);
      stiffness *= curvature_margin;
    }
    all_.mobilities[row] = static_cast<float>(flow_.mobility(stiffness));
  }
}

void AnalogNetwork::wake(const Neuron& neuron, double tolerance) {
  take_up(neuron);
  tolerance_ = tolerance;
  score(affected_.everything());
}

template <class Visit>
void AnalogNetwork::for_each_force(std::span<const Node> rows, Visit visit) {
  const std::span<const double> fields = real_.fields(rows);
  for (std::size_t k = 0; k < rows.size(); ++k) {
    const Node row = rows[k];
    const double force = flow_.neuron().bounded(fields[k]) - all_.inputs[row];
    visit(row, all_.mobilities[row] > 0 ? std::abs(force) : 0);
  }
}

double AnalogNetwork::largest_force(const Neuron& neuron) {
  take_up(neuron);
  double largest = 0;
  for_each_force(affected_.everything(),
                 [&](Node /*row*/, double force) { largest = std::max(largest, force); });
  return all_max(energy_.couplings().comm(), largest);
}

// A neuron is ranked by its benefit, but rests only by its force: a saturated one whose field has
// turned against it has almost no benefit, and still needs attention.
void AnalogNetwork::score(std::span<const Node> rows) {
  const double noise = rounding_noise * (flow_.neuron().temperature() + typical_stiffness_);
  for_each_force(rows, [&](Node row, double force) {
    stale_blocks_[row >> block_bits_] = 1;
    const double output = all_.outputs[row];
    if (force <= tolerance_ || force * all_.mobilities[row] <= noise * std::abs(output)) {
      if (benefits_[row] > 0) benefits_.set(row, 0);
      return;
    }
    const bool by_descent = benefit_kind_ == BenefitKind::descent;
    benefits_.set(row,
                  as_benefit(by_descent ? flow_.neuron().gain(output) * force * force : force));
  });
}

double AnalogNetwork::energy() {
  static const LogEvent event("EnergySum");
  const auto timer = event.time();
  const Node owned = energy_.couplings().rows().owned();
  std::vector<double> barriers(std::size_t{1} << block_bits_);
  for (Node block = 0; block < std::ssize(block_energies_); ++block) {
    if (stale_blocks_[block] == 0) continue;
    stale_blocks_[block] = 0;
    double sum = 0;
    const Node first = block << block_bits_;
    const Node count = std::min(owned - first, 1 << block_bits_);
    flow_.neuron().barriers(inputs().subspan(first, count), outputs().subspan(first, count),
                            barriers);
    for (Node k = 0; k < count; ++k) sum += energy_.share(first + k, all_.outputs) + barriers[k];
    block_energies_[block] = sum;
  }
  MPI_Comm comm = energy_.couplings().comm();
  const double rough = all_sum(comm, std::reduce(block_energies_.begin(), block_energies_.end()));
  return std::isfinite(rough) ? exact_sum(comm, block_energies_) : rough;
}

void AnalogNetwork::load(const Window& window) {
  // The neurons outside hold back the rim of a window. One that is free to widen does better to
  // move twice as often.
  const bool is_narrow = is_window_open_ && 2 * window.size < benefits_.units().total();
  steps_ = is_narrow ? (dwell_ + 1) / 2 : dwell_;
  if (!has_bounds_) fit_mobilities(window.units);
  real_.load(window, stepper_.step_taken(flow_.step()));
}

void AnalogNetwork::advance() { has_bounds_ ? move() : move_downhill(); }

void AnalogNetwork::move() {
  time_ = stepper_.advance(real_, flow_.step(), steps_, time_);
  if (!stepper_.is_fused()) real_.accept();
}

/// The energy with the window's inputs in place of those that are stored.
double AnalogNetwork::energy_of_window() {
  const auto trade_inputs = [this] {
    const std::span<double> moved = real_.state();
    for (std::size_t k = 0; k < moved.size(); ++k)
      std::swap(moved[k], all_.inputs[real_.rows()[k]]);
  };
  for (const Node row : affected_.of(real_.rows(), real_.route())) {
    stale_blocks_[row >> block_bits_] = 1;
  }
  trade_inputs();
  const double value = energy();
  trade_inputs();
  return value;
}

// Backtracking: a round that raises the energy is run again with heavier neurons.
void AnalogNetwork::move_downhill() {
  const double before = energy();
  const double start = time_;
  for (int retries = 0; retries < most_retries; ++retries) {
    move();
    const double after = energy_of_window();
    if (after < -runaway_input) throw runaway();
    if (after <= before + rounding_noise * std::abs(before)) return;
    real_.restart_slower(slowing);
    time_ = start;
  }
  throw InputError("the energy rises, or is no number, however short the step");
}

void AnalogNetwork::commit(const Window& window) {
  if (flow_.neuron().kind() == NeuronKind::linear || !stepper_.is_fused()) {
    const auto ran_away = [](double input) { return !(std::abs(input) < runaway_input); };
    if (any_rank(energy_.couplings().comm(), std::ranges::any_of(real_.state(), ran_away))) {
      throw runaway();
    }
  }
  real_.store();
  score(affected_.of(window.units, real_.route()));
}

}  // namespace fovea
