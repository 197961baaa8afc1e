#include "learning/training/setup.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "fovea/core/error.hpp"
#include "fovea/core/random.hpp"
#include "fovea/learning/random_network.hpp"
#include "learning/engine/rows.hpp"

namespace fovea::learning {
namespace {

constexpr std::size_t least_hidden_neurons = 4;
constexpr double default_hold_out = 0.2;
constexpr std::size_t targets_per_state = 20;  // For each neuron of each trial.
/// Larger nets begin with so many weights that a prior would outweigh the data.
constexpr std::size_t most_neurons_for_prior = 128;
/// Levenberg-Marquardt's work grows with the square of the parameters.
constexpr std::size_t most_parameters_to_choose_lm = 800;
constexpr std::size_t most_parameters_for_lm = 6000;

Layout make_layout(const Series& series, const TrainingOptions& options) {
  Layout layout{.inputs = series.input_names.size(),
                .outputs = series.output_names.size(),
                .activation = options.activation};
  const std::size_t visible = layout.outputs + (options.form == Form::paper ? layout.inputs : 0);
  if (options.start) {
    if (options.neurons || options.fan_in > 0 || options.activation != Activation::tanh) {
      throw InputError(
          "`start` settles the network; leave out `neurons`, `fan_in` and `activation`");
    }
    layout = options.start->members.front().network.layout;
  } else {
    layout.neurons = options.neurons.value_or(padded(visible + least_hidden_neurons));
  }
  if (options.form == Form::paper && layout.neurons < visible) {
    throw InputError(fmt::format(
        "`form=paper` needs a neuron for each input and output: at least `neurons={}`", visible));
  }
  if (options.reach > 0 && options.fan_in == 0) throw InputError("`reach` needs `fan_in`");
  if (options.fan_in > 0) {
    layout.connections =
        random_connections(layout.neurons, options.fan_in, options.reach, options.seed);
  }
  // States of their own would let many short trials be learned by heart.
  const bool crowded = series.trials() * layout.neurons * targets_per_state > series.outputs.size();
  const bool shared = options.shared_initial_state.value_or(crowded && trials_begin_alike(series));
  layout.initial_states = shared ? 1 : series.trials();
  return layout;
}

std::vector<Group> learned_groups(const TrainingOptions& options) {
  using enum Group;
  if (!options.learned.empty()) return options.learned;
  if (options.form == Form::paper) return {weights, biases, decays, gains, initial_state};
  // A gain would only repeat the scale of its neuron's weights.
  return {weights, input_weights, biases, decays, readout, feedthrough, offsets, initial_state};
}

Optimizer choose_optimizer(const Layout& layout, const TrainingOptions& options) {
  // Sensitivities cost as much for a sparse T as for a dense one.
  const std::size_t parameters =
      (layout.neurons + layout.outputs) * (layout.neurons + layout.inputs + 3);
  const bool by_sensitivities =
      !options.window.enabled &&
      options.method.value_or(GradientMethod::sensitivity) == GradientMethod::sensitivity;
  if (!options.optimizer) {
    if (options.rate) return Optimizer::adam;
    return by_sensitivities && parameters <= most_parameters_to_choose_lm
               ? Optimizer::levenberg_marquardt
               : Optimizer::lbfgs;
  }
  if (*options.optimizer == Optimizer::levenberg_marquardt) {
    if (!by_sensitivities) {
      throw InputError("`optimizer=lm` needs `gradient=sensitivity` and `attention=all`");
    }
    if (parameters > most_parameters_for_lm) {
      throw InputError(fmt::format("`optimizer=lm` takes at most {} parameters, not {}; use lbfgs",
                                   most_parameters_for_lm, parameters));
    }
  }
  if (options.rate && options.optimizer != Optimizer::adam &&
      options.optimizer != Optimizer::descent) {
    throw InputError("`rate` is for `optimizer=adam` and descent; the others find their own steps");
  }
  return *options.optimizer;
}

void set_optimizer_defaults(TrainingSetup& setup) {
  struct Defaults {
    double rate_or_damping;
    std::size_t patience;
  };
  constexpr std::array<Defaults, 4> default_table{{{1e-2, 30}, {0, 200}, {1e-2, 400}, {1, 400}}};
  const Defaults& defaults = default_table.at(static_cast<std::size_t>(setup.optimizer));
  setup.first_rate_or_damping = setup.options.rate.value_or(defaults.rate_or_damping);
  setup.patience = defaults.patience;
}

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

}  // namespace

TrainingSetup make_setup(const Series& series, const TrainingOptions& options) {
  TrainingSetup setup{.options = options,
                      .frame = make_frame(series, options),
                      .layout = make_layout(series, options),
                      .learned = learned_groups(options)};
  if (options.forcing > 0 && setup.layout.connections) {
    throw InputError(
        "`forcing` needs a dense network, as it feeds the outputs back to all neurons");
  }
  setup.optimizer = choose_optimizer(setup.layout, options);
  const GradientMethod natural = setup.optimizer == Optimizer::levenberg_marquardt
                                     ? GradientMethod::sensitivity
                                     : GradientMethod::adjoint;
  setup.evaluator = {.method = options.method.value_or(natural),
                     .memory_budget = options.memory_budget,
                     .window = options.window};
  set_optimizer_defaults(setup);
  const bool practical = options.form == Form::practical;
  setup.hold_out = options.hold_out.value_or(practical ? default_hold_out : 0.0);
  setup.adapts_prior = practical && !options.weight_decay && !options.window.enabled &&
                       setup.layout.neurons <= most_neurons_for_prior;
  setup.members = options.members.value_or(practical ? std::numeric_limits<int>::max() : 1);
  return setup;
}

Network first_network(const TrainingSetup& setup, std::span<const Record> records,
                      std::size_t start) {
  const Layout& layout = setup.layout;
  if (setup.options.start) {
    Network network = setup.options.start->members[start].network;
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
  const double step = setup.frame.timing.longest_step / setup.frame.timing.unit;
  for (std::size_t n = 0; n < layout.neurons; ++n) {
    network.parameters[layout.decay(n)] = std::min(1 / step, 1.0);  // Stable on unscaled times too.
  }
  return network;
}

std::vector<bool> learned_mask(const TrainingSetup& setup, const Layout& layout) {
  std::vector<bool> mask(layout.size(), false);
  for (const Group group : setup.learned) {
    for (const std::size_t place : layout.places(group)) mask[place] = true;
  }
  return mask;
}

}  // namespace fovea::learning
