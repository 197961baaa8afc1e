#pragma once

// The recurrent network
//
//     du/dt = -kappa u + g(gamma (T u + W x + b)),     y = C u + D x + d
//
// with all of its parameters in one vector. A gradient has the same layout.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace fovea::learning {

enum class Activation { tanh, identity };

/// The entries of a sparse T by rows: neuron n listens to `sources[offsets[n] .. offsets[n + 1])`.
struct Connections {
  std::vector<std::size_t> offsets{0};
  std::vector<std::int32_t> sources{};
};

/// The kinds of parameter: T, W, b, kappa, gamma, C, D, d and u(0).
enum class Group {
  weights,
  input_weights,
  biases,
  decays,
  gains,
  readout,
  feedthrough,
  offsets,
  initial_state
};

struct NamedGroup {
  Group group;
  const char* name;  ///< In model files and on the command line.
};

inline constexpr std::array<NamedGroup, 9> all_groups{{{Group::weights, "weights"},
                                                       {Group::input_weights, "input_weights"},
                                                       {Group::biases, "biases"},
                                                       {Group::decays, "decays"},
                                                       {Group::gains, "gains"},
                                                       {Group::readout, "readout"},
                                                       {Group::feedthrough, "feedthrough"},
                                                       {Group::offsets, "offsets"},
                                                       {Group::initial_state, "initial_state"}}};

/// Neurons from `first` up to, but without, `end`.
struct NeuronRange {
  std::size_t first = 0;
  std::size_t end = 0;
};

/// A network's sizes, and where each parameter lies. In order: for every neuron its synapses
/// [T W b]; the decays; the gains; for every output [C D d]; the initial states.
struct Layout {
  std::size_t neurons = 0;
  std::size_t inputs = 0;
  std::size_t outputs = 0;
  std::size_t initial_states = 1;  ///< Records may start from states of their own.
  Activation activation = Activation::tanh;
  std::shared_ptr<const Connections> connections{};  ///< Null for a dense T.
  /// If ranks split the synapses by rows, the neurons whose synapses this rank holds.
  std::optional<NeuronRange> part{};

  [[nodiscard]] NeuronRange held() const { return part.value_or(NeuronRange{0, neurons}); }
  [[nodiscard]] Layout whole() const {
    return {neurons, inputs, outputs, initial_states, activation, connections};
  }

  /// Entries of T in the rows before `neuron`.
  [[nodiscard]] std::size_t weights_before(std::size_t neuron) const {
    return connections ? connections->offsets[neuron] : neuron * neurons;
  }
  [[nodiscard]] std::size_t fan_in(std::size_t neuron) const {
    return weights_before(neuron + 1) - weights_before(neuron);
  }
  /// The neuron that an entry of a row of T listens to.
  [[nodiscard]] std::size_t source(std::size_t neuron, std::size_t entry) const {
    if (!connections) return entry;
    return static_cast<std::size_t>(connections->sources[weights_before(neuron) + entry]);
  }

  /// Synapses of the neurons before `neuron`, held or not.
  [[nodiscard]] std::size_t synapses_before(std::size_t neuron) const {
    return weights_before(neuron) + neuron * (inputs + 1);
  }
  [[nodiscard]] std::size_t synapses(std::size_t neuron) const {
    if (!part) return synapses_before(neuron);
    return synapses_before(std::clamp(neuron, part->first, part->end)) -
           synapses_before(part->first);
  }
  [[nodiscard]] std::size_t input_weights(std::size_t neuron) const {
    return bias(neuron) - inputs;
  }
  [[nodiscard]] std::size_t bias(std::size_t neuron) const { return synapses(neuron + 1) - 1; }
  [[nodiscard]] std::size_t decay(std::size_t neuron) const { return synapses(neurons) + neuron; }
  [[nodiscard]] std::size_t gain(std::size_t neuron) const { return decay(neurons) + neuron; }
  [[nodiscard]] std::size_t readout(std::size_t output) const {
    return gain(neurons) + output * (neurons + inputs + 1);
  }
  [[nodiscard]] std::size_t feedthrough(std::size_t output) const {
    return readout(output) + neurons;
  }
  [[nodiscard]] std::size_t offset(std::size_t output) const { return readout(output + 1) - 1; }
  [[nodiscard]] std::size_t initial_state(std::size_t which) const {
    return readout(outputs) + which * neurons;
  }
  [[nodiscard]] std::size_t size() const { return initial_state(initial_states); }

  [[nodiscard]] std::size_t size_of(Group group) const;
  /// The places of a group's parameters, row by row.
  [[nodiscard]] std::vector<std::size_t> places(Group group) const;
};

struct Network {
  Layout layout;
  std::vector<double> parameters;

  Network() = default;
  /// Unit decays and gains, and zeros elsewhere.
  explicit Network(Layout shape);

  /// A group's values, row by row.
  [[nodiscard]] std::vector<double> get(Group group) const;
  /// Throws std::invalid_argument unless `values` has the group's size.
  void set(Group group, const std::vector<double>& values);

  [[nodiscard]] std::span<double> initial_state(std::size_t which = 0) {
    return std::span(parameters).subspan(layout.initial_state(which), layout.neurons);
  }
  [[nodiscard]] std::span<const double> initial_state(std::size_t which = 0) const {
    return std::span(parameters).subspan(layout.initial_state(which), layout.neurons);
  }
  /// Makes `count` initial states, each the mean of the present ones.
  void reset_initial_states(std::size_t count);
};

/// The entries of `values`, laid out as parameters are, that belong to a group.
[[nodiscard]] std::vector<double> extract(const Layout& layout, Group group,
                                          std::span<const double> values);

[[nodiscard]] bool all_finite(std::span<const double> values);

}  // namespace fovea::learning
