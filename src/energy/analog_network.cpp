#include "energy/analog_network.hpp"

#include <array>
#include <bit>

#include "energy/exact_sum.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"

namespace fovea {
namespace {

constexpr double hub_stiffness = 4;  // in mean stiffnesses: stiffer neurons are made heavier
constexpr double runaway_input = 1e120;
constexpr double rounding_noise = 1e-14;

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

int bits_of(Node block) { return std::countr_zero(static_cast<unsigned>(block)); }

}  // namespace

AnalogNetwork::AnalogNetwork(const Energy& energy, Node block, const RelaxOptions& options)
    : energy_(energy),
      kinetic_(options.kinetic.value_or(hopfield_kinetic())),
      benefit_kind_(options.attention.benefit),
      dwell_(options.dwell),
      typical_stiffness_(typical_stiffness(energy, bits_of(block))),
      flow_(options.neuron, kinetic_, typical_stiffness_),
      real_(energy, flow_, all_),
      stepper_(energy.couplings().comm()),
      surroundings_(energy.couplings()),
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
  for (const Node row : surroundings_.everything()) {
    all_.inputs[row] = neuron.bounded(all_.inputs[row]);
    all_.mobilities[row] = static_cast<float>(flow_.mobility(energy_.stiffness(row)));
  }
  neuron.outputs(all_.inputs, all_.outputs);
  energy_.couplings().ghosts().all().refresh(std::span(all_.outputs));
  stale_blocks_.assign(block_energies_.size(), 1);
}

void AnalogNetwork::wake(const Neuron& neuron, double tolerance) {
  take_up(neuron);
  tolerance_ = tolerance;
  score(surroundings_.everything());
}

template <class Visit>
void AnalogNetwork::for_each_force(std::span<const Node> rows, Visit visit) const {
  std::array<double, rows_per_piece> fields;  // NOLINT(*-member-init): written before it is read
  for (std::size_t start = 0; start < rows.size(); start += rows_per_piece) {
    const auto piece = rows.subspan(start, std::min(rows_per_piece, rows.size() - start));
    energy_.fields(piece, all_.outputs, fields);
    for (std::size_t k = 0; k < piece.size(); ++k) {
      const Node row = piece[k];
      const double force = flow_.neuron().bounded(fields[k]) - all_.inputs[row];
      visit(row, all_.mobilities[row] > 0 ? std::abs(force) : 0);
    }
  }
}

double AnalogNetwork::largest_force(const Neuron& neuron) {
  take_up(neuron);
  double largest = 0;
  for_each_force(surroundings_.everything(),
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
  const Node owned = energy_.couplings().rows().owned();
  for (Node block = 0; block < std::ssize(block_energies_); ++block) {
    if (stale_blocks_[block] == 0) continue;
    stale_blocks_[block] = 0;
    double sum = 0;
    const Node first = block << block_bits_;
    for (Node row = first; row < first + std::min(owned - first, 1 << block_bits_); ++row) {
      sum += energy_.share(row, all_.outputs) + flow_.neuron().barrier(all_.inputs[row]);
    }
    block_energies_[block] = sum;
  }
  return exact_sum(energy_.couplings().comm(), block_energies_);
}

void AnalogNetwork::load(const Window& window) {
  real_.load(window.units, stepper_.step_taken(flow_.step()));
}

void AnalogNetwork::advance() {
  stepper_.advance(real_, flow_.step(), dwell_);
  if (!stepper_.is_fused()) real_.accept();
  time_ += dwell_ * stepper_.step_taken(flow_.step());
}

void AnalogNetwork::commit(const Window& window) {
  if (flow_.neuron().kind() == NeuronKind::linear || !stepper_.is_fused()) {
    const auto ran_away = [](double input) { return !(std::abs(input) < runaway_input); };
    if (any_rank(energy_.couplings().comm(), std::ranges::any_of(real_.state(), ran_away))) {
      throw InputError(
          "the neurons grow without bound: with linear neurons this energy has no minimum at this "
          "--temperature, or else -ts_dt is too long");
    }
  }
  real_.store();
  score(surroundings_.of(window.units, real_.route()));
}

}  // namespace fovea
