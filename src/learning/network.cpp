#include "fovea/learning/network.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

namespace fovea::learning {
namespace {

/// Calls `visit(first, count)` for each run of a group's parameters.
template <class Visit>
void for_each_run(const Layout& layout, Group group, Visit visit) {
  for (std::size_t n = layout.held().first; n < layout.held().end; ++n) {
    if (group == Group::weights) visit(layout.synapses(n), layout.fan_in(n));
    if (group == Group::input_weights) visit(layout.input_weights(n), layout.inputs);
    if (group == Group::biases) visit(layout.bias(n), 1);
  }
  for (std::size_t k = 0; k < layout.outputs; ++k) {
    if (group == Group::readout) visit(layout.readout(k), layout.neurons);
    if (group == Group::feedthrough) visit(layout.feedthrough(k), layout.inputs);
    if (group == Group::offsets) visit(layout.offset(k), 1);
  }
  if (group == Group::decays) visit(layout.decay(0), layout.neurons);
  if (group == Group::gains) visit(layout.gain(0), layout.neurons);
  if (group == Group::initial_state) {
    visit(layout.initial_state(0), layout.initial_states * layout.neurons);
  }
}

}  // namespace

std::size_t Layout::size_of(Group group) const {
  std::size_t total = 0;
  for_each_run(*this, group, [&](std::size_t /*first*/, std::size_t count) { total += count; });
  return total;
}

std::vector<std::size_t> Layout::places(Group group) const {
  std::vector<std::size_t> result;
  result.reserve(size_of(group));
  for_each_run(*this, group, [&](std::size_t first, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) result.push_back(first + i);
  });
  return result;
}

Network::Network(Layout shape) : layout(std::move(shape)), parameters(layout.size(), 0.0) {
  for (std::size_t n = 0; n < layout.neurons; ++n) {
    parameters[layout.decay(n)] = parameters[layout.gain(n)] = 1.0;
  }
}

std::vector<double> Network::get(Group group) const { return extract(layout, group, parameters); }

void Network::set(Group group, const std::vector<double>& values) {
  const std::vector<std::size_t> places = layout.places(group);
  if (places.size() != values.size()) {
    throw std::invalid_argument("the number of values does not fit the group of parameters");
  }
  for (std::size_t i = 0; i < places.size(); ++i) parameters[places[i]] = values[i];
}

void Network::reset_initial_states(std::size_t count) {
  std::vector<double> mean(layout.neurons, 0.0);
  for (std::size_t which = 0; which < layout.initial_states; ++which) {
    for (std::size_t n = 0; n < layout.neurons; ++n) {
      mean[n] += initial_state(which)[n] / static_cast<double>(layout.initial_states);
    }
  }
  layout.initial_states = count;
  parameters.resize(layout.size());
  for (std::size_t which = 0; which < count; ++which) {
    std::ranges::copy(mean, initial_state(which).begin());
  }
}

std::vector<double> extract(const Layout& layout, Group group, std::span<const double> values) {
  std::vector<double> result;
  for (const std::size_t place : layout.places(group)) result.push_back(values[place]);
  return result;
}

bool all_finite(std::span<const double> values) {
  return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
}

}  // namespace fovea::learning
