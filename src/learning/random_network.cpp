#include "learning/random_network.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/random.hpp"
#include "fovea/core/error.hpp"

namespace fovea::learning {

Network random_network(const Layout& layout, const Spreads& spreads, std::uint64_t seed) {
  Network network(layout);
  Random random(seed);
  const auto fill = [&](std::size_t first, std::size_t count, double spread) {
    const double each = spread / std::sqrt(static_cast<double>(std::max<std::size_t>(count, 1)));
    for (std::size_t i = 0; i < count; ++i) network.parameters[first + i] = each * random.normal();
  };
  for (std::size_t n = 0; n < layout.neurons; ++n) {
    fill(layout.synapses(n), layout.fan_in(n), spreads.weights);
    fill(layout.input_weights(n), layout.inputs, spreads.input_weights);
    fill(layout.bias(n), 1, spreads.biases);
  }
  for (std::size_t k = 0; k < layout.outputs; ++k) {
    fill(layout.readout(k), layout.neurons, spreads.readout);
  }
  for (std::size_t place = layout.initial_state(0); place < layout.size(); ++place) {
    fill(place, 1, spreads.initial_state);
  }
  return network;
}

std::shared_ptr<const Connections> random_connections(std::size_t neurons, std::size_t fan_in,
                                                      std::size_t reach, std::uint64_t seed) {
  const std::size_t pool = reach > 0 ? std::min(neurons, 2 * reach + 1) : neurons;
  if (fan_in > pool) {
    throw InputError(fmt::format("`fan_in={}` is more than the {} neurons in reach", fan_in, pool));
  }
  auto connections = std::make_shared<Connections>();
  std::vector<std::int32_t>& sources = connections->sources;
  sources.reserve(neurons * fan_in);
  std::vector<std::size_t> chosen_by(pool, neurons);
  Random random(seed);
  for (std::size_t n = 0; n < neurons; ++n) {
    const std::size_t lowest = std::min(n - std::min(n, pool / 2), neurons - pool);
    // Floyd's sampling without repeats.
    for (std::size_t bound = pool - fan_in; bound < pool; ++bound) {
      std::size_t choice = random.below(bound + 1);
      if (chosen_by[choice] == n) choice = bound;
      chosen_by[choice] = n;
      sources.push_back(static_cast<std::int32_t>(lowest + choice));
    }
    std::sort(sources.end() - static_cast<std::ptrdiff_t>(fan_in), sources.end());
    connections->offsets.push_back(sources.size());
  }
  return connections;
}

}  // namespace fovea::learning
