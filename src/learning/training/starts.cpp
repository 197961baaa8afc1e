#include "learning/training/starts.hpp"

#include <algorithm>
#include <cmath>

#include <numbers>
#include "core/random.hpp"
#include "learning/random_network.hpp"

namespace fovea::learning {
namespace {

constexpr double strongest_drive = 0.3;  // The root mean square.
constexpr double spare_drive = 0.5;
constexpr double spare_bias = 0.3;
constexpr double least_size = 1e-6;

Network paper_network(const Layout& layout, std::span<const Record> records, Random& random) {
  constexpr double value_range = 0.5;
  Network network(layout);
  const std::size_t first_output = layout.neurons - layout.outputs;
  for (std::size_t n = 0; n < layout.neurons; ++n) {
    // Wide nets start as lively as the paper's six neurons, and no more.
    const double range =
        value_range * std::sqrt(std::min(1.0, 6 / static_cast<double>(layout.fan_in(n))));
    for (std::size_t e = 0; e < layout.fan_in(n); ++e) {
      network.parameters[layout.synapses(n) + e] = random.uniform(-range, range);
    }
    if (n < layout.inputs) network.parameters[layout.input_weights(n) + n] = 1;
    if (n >= first_output) network.parameters[layout.readout(n - first_output) + n] = 1;
    const double hidden = random.uniform(-value_range, value_range);
    for (const Record& record : records) {
      network.initial_state(record.initial_state)[n] =
          n < first_output ? hidden : record.targets[n - first_output];
    }
  }
  return network;
}

/// Gives the neurons from `first` on random synapses from the inputs and from those before it.

void add_spare_neurons(Network& network, const TrainingSetup& setup, std::size_t first,
                       Random& random) {
  const Layout& layout = network.layout;
  const double each = spare_drive / std::sqrt(static_cast<double>(first + layout.inputs));
  for (std::size_t n = first; n < layout.neurons; ++n) {
    for (std::size_t e = 0; e < first; ++e)
      network.parameters[layout.synapses(n) + e] = each * random.normal();
    for (std::size_t m = 0; m < layout.inputs; ++m)
      network.parameters[layout.input_weights(n) + m] = each * random.normal();
    network.parameters[layout.bias(n)] = spare_bias * random.normal();
    network.parameters[layout.decay(n)] =
        std::min(1.0, setup.scaling.timing.unit / setup.scaling.timing.longest_step);
  }
}

/// Makes the neurons from `first` on hold u = scale w.
///
/// Their drive is s = (pole + kappa) u + ..., and tanh moves the pole by about E[s^2] (pole +
/// kappa). The scale makes that about as much as the pole's own damping: as nonlinear as the
/// network can be while it still fits. A gain of 1 + E[s^2] undoes the mean of the shift.
void place_mode(Network& network, const TrainingSetup& setup, const Mode& mode, std::size_t first,
                Random& random) {
  const Layout& layout = network.layout;
  const auto states = static_cast<double>(mode.states());
  const double decay = std::clamp(std::abs(mode.pole) * random.uniform(0.5, 1.5),
                                  setup.stable.least_decay(), setup.stable.most_decay());
  const double drive = std::min(
      strongest_drive,
      std::sqrt(random.uniform(0.5, 1.5) * -mode.pole.real() / std::abs(mode.pole + decay)));
  const double gain = layout.activation == Activation::tanh ? 1 + drive * drive : 1;
  const double size = std::max(
      least_size, std::sqrt((mode.rate_square + decay * decay * mode.state_square) / states));
  // A complex mode may be turned at will.
  const std::complex<double> scale =
      std::polar(drive / size, states == 2 ? random.uniform(0, 2 * std::numbers::pi) : 0.0);
  for (std::size_t part = 0; part < mode.states(); ++part) {
    const std::size_t n = first + part;
    const std::complex<double> axis = part == 0 ? 1 : std::complex<double>(0, -1);  // Re(axis z)
    network.parameters[layout.decay(n)] = decay;
    network.parameters[layout.synapses(n) + first] = gain * (axis * (mode.pole + decay)).real();
    if (states == 2)
      network.parameters[layout.synapses(n) + first + 1] =
          -gain * (axis * (mode.pole + decay)).imag();
    for (std::size_t m = 0; m < layout.inputs; ++m)
      network.parameters[layout.input_weights(n) + m] =
          gain * (axis * scale * mode.input_weights[m]).real();
    for (std::size_t k = 0; k < layout.outputs; ++k)
      network.parameters[layout.readout(k) + n] =
          (std::conj(axis) * mode.readout[k] / scale).real();
    // A mode that the inputs hardly drive may have been fitted with any start.
    const double limit = 3 * std::sqrt(mode.state_square) * std::abs(scale);
    network.initial_state()[n] = std::clamp((axis * scale * mode.start).real(), -limit, limit);
  }
}

}  // namespace

Network first_network(const TrainingSetup& setup, std::span<const Record> records,
                      std::size_t start) {
  if (start < setup.firsts.size()) return setup.firsts[start];
  const Layout layout = setup.layout.whole();
  if (setup.start) {
    Network network = setup.start->members[start].network;
    network.reset_initial_states(layout.initial_states);
    return network;
  }
  Random random(keyed_bits(setup.options.seed, start));
  if (setup.options.form == Form::paper) return paper_network(layout, records, random);
  // Weak inputs keep the neurons in their linear range at first, where the loss has few traps.
  const Spreads spreads{.weights = 0.7,
                        .input_weights = 0.1,
                        .biases = 0.05,
                        .readout = 1.2,
                        .initial_state = layout.inputs == 0 ? 0.3 : 0.0};
  Network network = random_network(layout, spreads, random());
  network.reset_initial_states(layout.initial_states);
  const double step = setup.scaling.timing.longest_step / setup.scaling.timing.unit;
  for (std::size_t n = 0; n < layout.neurons; ++n) {
    network.parameters[layout.decay(n)] = std::min(1 / step, 1.0);  // Stable on unscaled times too.
  }
  return network;
}

Network network_like(const LinearModel& model, const TrainingSetup& setup, std::size_t start) {
  const Layout& layout = setup.layout;
  Random random(keyed_bits(setup.options.seed, start));
  Network network(layout);
  std::size_t first = 0;
  for (const Mode& mode : model.modes) {
    place_mode(network, setup, mode, first, random);
    first += mode.states();
  }
  for (std::size_t k = 0; k < layout.outputs; ++k) {
    std::copy_n(&model.direct[k * (layout.inputs + 1)], layout.inputs + 1,
                &network.parameters[layout.feedthrough(k)]);
  }

  add_spare_neurons(network, setup, first, random);
  return network;
}

Network network_of_parts(std::span<const Network> parts, const TrainingSetup& setup,
                         std::size_t start) {
  const Layout& layout = setup.layout;
  Network network(layout);
  std::vector<double>& into = network.parameters;
  const auto count = static_cast<double>(parts.size());
  std::size_t first = 0;
  for (const auto& [own, from] : parts) {
    for (std::size_t n = 0; n < own.neurons; ++n) {
      std::copy_n(&from[own.synapses(n)], own.neurons, &into[layout.synapses(first + n) + first]);
      std::copy_n(&from[own.input_weights(n)], own.inputs + 1,
                  &into[layout.input_weights(first + n)]);
      into[layout.decay(first + n)] = from[own.decay(n)];
      for (std::size_t k = 0; k < own.outputs; ++k)
        into[layout.readout(k) + first + n] = from[own.readout(k) + n] / count;
      for (std::size_t s = 0; s < own.initial_states; ++s)
        into[layout.initial_state(s) + first + n] = from[own.initial_state(s) + n];
    }
    for (std::size_t k = 0; k < own.outputs; ++k) {
      for (std::size_t m = 0; m <= own.inputs; ++m)
        into[layout.feedthrough(k) + m] += from[own.feedthrough(k) + m] / count;
    }
    first += own.neurons;
  }
  Random random(keyed_bits(setup.options.seed, start));
  add_spare_neurons(network, setup, first, random);
  return network;
}

}  // namespace fovea::learning
