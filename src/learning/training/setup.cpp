#include "learning/training/setup.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "fovea/core/error.hpp"
#include "learning/engine/rows.hpp"
#include "learning/random_network.hpp"
#include "learning/training/prior.hpp"

namespace fovea::learning {
namespace {

constexpr std::size_t least_hidden_neurons = 4;
constexpr std::size_t persistence = 4;
constexpr double default_hold_out = 0.2;
constexpr std::size_t targets_per_state = 20;  // For each neuron of each trial.
/// Larger nets begin with so many weights that a prior would outweigh the data.
constexpr std::size_t most_neurons_for_prior = 128;
/// Levenberg-Marquardt's work grows with the square of the parameters.
constexpr std::size_t most_parameters_to_choose_lm = 800;
constexpr std::size_t most_parameters_for_lm = 6000;

std::size_t default_neurons(std::size_t visible) { return padded(visible + least_hidden_neurons); }

/// Sensitivities cost as much for a sparse T as for a dense one.
std::size_t dense_parameters(const Layout& layout) {
  return (layout.neurons + layout.outputs) * (layout.neurons + layout.inputs + 3);
}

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
    layout.neurons = options.neurons.value_or(default_neurons(visible));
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

Optimizer choose_optimizer(const Layout& layout, const TrainingOptions& options, bool widens) {
  const std::size_t parameters = dense_parameters(layout);
  const GradientMethod method = options.method.value_or(GradientMethod::sensitivity);
  if (!options.optimizer) {
    if (options.rate) return Optimizer::adam;
    const bool suits_lm =
        !options.window.enabled && method == GradientMethod::sensitivity &&
        ((widens && !options.method) || parameters <= most_parameters_to_choose_lm);
    return suits_lm ? Optimizer::levenberg_marquardt : Optimizer::lbfgs;
  }
  if (*options.optimizer == Optimizer::levenberg_marquardt) {
    if (options.window.enabled ||
        (method != GradientMethod::sensitivity && method != GradientMethod::adjoint)) {
      throw InputError(
          "`optimizer=lm` needs `gradient=sensitivity` or adjoint, and `attention=all`");
    }
    if (options.method == GradientMethod::sensitivity && parameters > most_parameters_for_lm) {
      throw InputError(
          fmt::format("`optimizer=lm` on sensitivities takes at most {} parameters, not {}; use "
                      "`gradient=adjoint`",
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
  const bool is_direct = setup.optimizer == Optimizer::levenberg_marquardt &&
                         dense_parameters(setup.layout) <= most_parameters_to_choose_lm;
  setup.evaluator = {.method = setup.options.method.value_or(is_direct ? GradientMethod::sensitivity
                                                                       : GradientMethod::adjoint),
                     .memory_budget = setup.options.memory_budget,
                     .window = setup.options.window};
  struct Defaults {
    double rate_or_damping;
    std::size_t patience;
    double real_gain;
  };
  constexpr std::array<Defaults, 4> default_table{
      {{1e-2, 6, 0.02}, {0, 200, 0.005}, {1e-2, 400, 0.005}, {1, 400, 0.005}}};
  const Defaults& defaults = default_table.at(static_cast<std::size_t>(setup.optimizer));
  setup.first_rate_or_damping = setup.options.rate.value_or(defaults.rate_or_damping);
  // Whoever sets the iterations, or a form that holds nothing out, wants a close fit.
  const bool persists = setup.optimizer == Optimizer::levenberg_marquardt &&
                        (setup.options.iterations || setup.hold_out == 0);
  setup.patience = defaults.patience * (persists ? persistence : 1);
  setup.real_gain = defaults.real_gain / (persists ? persistence : 1);
}

}  // namespace

TrainingSetup make_setup(const Series& series, TrainingOptions given) {
  TrainingSetup setup{.scaling = make_scaling(series, given),
                      .layout = make_layout(series, given),
                      .learned = learned_groups(given)};
  if (given.start) setup.start = std::make_shared<Model>(*std::exchange(given.start, {}));
  const TrainingOptions& options = setup.options = std::move(given);
  if (options.forcing > 0 && setup.layout.connections) {
    throw InputError(
        "`forcing` needs a dense network, as it feeds the outputs back to all neurons");
  }

  const bool practical = options.form == Form::practical;
  setup.hold_out = options.hold_out.value_or(practical ? default_hold_out : 0.0);
  setup.adapts_prior = practical && !options.weight_decay && !options.window.enabled &&
                       setup.layout.neurons <= most_neurons_for_prior;
  setup.is_periodic = setup.adapts_prior && setup.layout.inputs > 0 &&
                      options.scaled.value_or(true) && repeats_itself(series, setup.scaling);
  setup.members = options.members.value_or(practical ? std::numeric_limits<int>::max() : 1);
  setup.first_prior_factor = options.iterations || setup.start ? weak_prior : strong_prior;

  const auto learns = [&](Group group) { return std::ranges::count(setup.learned, group) > 0; };
  if (learns(Group::decays) || learns(Group::weights) || learns(Group::gains)) {
    setup.stable = StableSet(setup.scaling.scheme,
                             setup.scaling.timing.longest_step / setup.scaling.timing.unit);
  }
  if (setup.start) {
    for (const Member& member : setup.start->members) setup.stable.admit_decays_of(member.network);
  }
  const bool is_free = practical && !setup.start && !options.iterations &&
                       options.learned.empty() && !setup.layout.connections &&
                       !options.window.enabled && setup.layout.neurons <= most_neurons_for_prior;
  setup.starts_linear = is_free;
  setup.simplifies = is_free && options.simplify && setup.hold_out > 0;
  const std::size_t narrow = default_neurons(setup.layout.outputs);
  const bool widens = setup.simplifies && setup.layout.neurons > narrow;
  setup.optimizer = choose_optimizer(setup.layout, options, widens);
  if (widens && setup.optimizer == Optimizer::levenberg_marquardt) setup.narrow_neurons = narrow;
  set_optimizer_defaults(setup);
  return setup;
}

TrainingSetup resized(TrainingSetup setup, std::size_t neurons, Activation activation) {
  setup.layout.neurons = neurons;
  setup.layout.activation = activation;
  setup.narrow_neurons = 0;
  setup.firsts.clear();
  setup.is_anchored = false;
  setup.options.method.reset();
  setup.options.rate.reset();
  setup.optimizer = Optimizer::levenberg_marquardt;
  set_optimizer_defaults(setup);
  return setup;
}

std::vector<bool> learned_mask(const TrainingSetup& setup, const Layout& layout) {
  std::vector<bool> mask(layout.size(), false);
  for (const Group group : setup.learned) {
    for (const std::size_t place : layout.places(group)) mask[place] = true;
  }
  return mask;
}

}  // namespace fovea::learning
