#include "fovea/learning/generate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/random.hpp"
#include "fovea/core/error.hpp"
#include "learning/random_network.hpp"

namespace fovea::learning {
namespace {

constexpr double input_correlation_time = 2;
constexpr std::uint64_t input_stream = 1;
constexpr std::uint64_t noise_stream = 2;

std::vector<Channel> numbered_channels(const char* stem, std::size_t count) {
  std::vector<Channel> channels;
  for (std::size_t i = 1; i <= count; ++i) {
    channels.push_back({count == 1 ? std::string(stem) : fmt::format("{}{}", stem, i)});
  }
  return channels;
}

/// Cuts the inputs and the readout off from all but the neurons within reach of the middle.
void localize(Network& network, std::size_t reach) {
  const Layout& layout = network.layout;
  const std::size_t middle = layout.neurons / 2;
  const std::size_t patch = std::min(layout.neurons, 2 * reach + 1);
  const double boost = std::sqrt(static_cast<double>(layout.neurons) / static_cast<double>(patch));
  for (std::size_t n = 0; n < layout.neurons; ++n) {
    const bool near = std::max(n, middle) - std::min(n, middle) <= reach;
    if (!near) std::fill_n(&network.parameters[layout.input_weights(n)], layout.inputs, 0.0);
    for (std::size_t k = 0; k < layout.outputs; ++k) {
      network.parameters[layout.readout(k) + n] *= near ? boost : 0;
    }
  }
}

}  // namespace

Series trajectory(Figure2d figure, std::size_t steps) {
  Series series{.time_name = "t", .output_names = {"y1", "y2"}, .trial_ends = {steps + 1}};
  for (std::size_t row = 0; row <= steps; ++row) {
    const double t = 4 * std::numbers::pi * static_cast<double>(row) / static_cast<double>(steps);
    series.times.push_back(t);
    series.outputs.push_back(std::sin(t) / 2);
    series.outputs.push_back(figure == Figure2d::circle ? std::cos(t) / 2 : std::sin(2 * t) / 4);
  }
  return series;
}

Model make_teacher(const TeacherOptions& options) {
  Layout layout{options.neurons, options.inputs, options.outputs};
  if (options.reach > 0 && options.fan_in == 0) throw InputError("`reach` needs `fan_in`");
  if (options.fan_in > 0) {
    layout.connections =
        random_connections(options.neurons, options.fan_in, options.reach, options.seed);
  }
  // Not the seed itself, which a student may start from too.
  Network network = random_network(layout, {}, ~options.seed);
  if (options.reach > 0) localize(network, options.reach);
  return {numbered_channels("u", options.inputs),
          numbered_channels("y", options.outputs),
          {.column = "t", .interval = options.step, .longest_step = options.step},
          scheme_from_options(),
          {{std::move(network)}}};
}

MemoryNeed memory_to_teach(const TeacherOptions& teacher, const LessonOptions& lesson) {
  constexpr double bytes_per_number = 100;  // Mostly as text.
  const auto columns = static_cast<double>(1 + teacher.inputs + teacher.outputs);
  const auto fan_in = static_cast<double>(teacher.fan_in > 0 ? teacher.fan_in : teacher.neurons);
  const double rows = static_cast<double>(lesson.trials) * static_cast<double>(lesson.steps + 1);
  const double weights = static_cast<double>(teacher.neurons) * (fan_in + columns);
  return {.per_rank = bytes_per_number * (rows * columns + weights)};
}

Series teach(MPI_Comm comm, const Model& teacher, const LessonOptions& options) {
  Series series{.time_name = "t"};
  for (const Channel& channel : teacher.inputs) series.input_names.push_back(channel.name);
  for (const Channel& channel : teacher.outputs) series.output_names.push_back(channel.name);

  const double step = teacher.timing.interval;
  const double kept = std::exp(-step / input_correlation_time);
  Random random(keyed_bits(options.seed, input_stream));
  for (std::size_t trial = 0; trial < options.trials; ++trial) {
    std::vector<double> inputs(teacher.inputs.size(), 0.0);
    for (std::size_t row = 0; row <= options.steps; ++row) {
      series.times.push_back(static_cast<double>(row) * step);
      series.inputs.insert(series.inputs.end(), inputs.begin(), inputs.end());
      for (double& x : inputs) x = kept * x + std::sqrt(1 - kept * kept) * random.normal();
    }
    series.trial_ends.push_back(series.rows());
  }
  series.outputs.assign(series.rows() * teacher.outputs.size(), NAN);
  series.outputs = predict(comm, teacher, series);
  Random noise(keyed_bits(options.seed, noise_stream));
  for (double& y : series.outputs) y += options.noise * noise.normal();
  return series;
}

}  // namespace fovea::learning
