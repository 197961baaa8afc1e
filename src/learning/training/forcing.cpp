#include "learning/training/forcing.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "learning/series/gaps.hpp"

namespace fovea::learning {

Layout Forcing::widened(Layout layout) {
  layout.inputs += layout.outputs;
  return layout;
}

Forcing::Forcing(const Network& network, double strength)
    : layout_(network.layout), wide_(widened(layout_)), shift_(wide_.size(), 0.0) {
  std::vector<bool> is_new(wide_.size(), false);
  for (std::size_t k = 0; k < layout_.outputs; ++k) {
    const std::size_t target = layout_.inputs + k;
    for (std::size_t n = 0; n < layout_.neurons; ++n)
      is_new[wide_.input_weights(n) + target] = true;
    for (std::size_t j = 0; j < layout_.outputs; ++j) is_new[wide_.feedthrough(j) + target] = true;

    const double* readout = &network.parameters[layout_.readout(k)];
    const double square = std::inner_product(readout, readout + layout_.neurons, readout, 0.0);
    for (std::size_t n = 0; n < layout_.neurons && square > 0; ++n) {
      const double gain = strength * readout[n] / square;
      // A row of [C D] lines up with a row of [T W].
      for (std::size_t e = 0; e < layout_.neurons + layout_.inputs; ++e) {
        shift_[wide_.synapses(n) + e] -= gain * readout[e];
      }
      shift_[wide_.input_weights(n) + target] = gain;
      shift_[wide_.bias(n)] -= gain * network.parameters[layout_.offset(k)];
    }
  }
  for (std::size_t place = 0; place < is_new.size(); ++place) {
    if (!is_new[place]) places_.push_back(place);
  }
}

Network Forcing::apply(const Network& network) const {
  Network forced(wide_);
  forced.parameters = shift_;
  for (std::size_t i = 0; i < places_.size(); ++i) {
    forced.parameters[places_[i]] += network.parameters[i];
  }
  return forced;
}

Network Forcing::remove(const Network& forced) const {
  Network network(layout_);
  for (std::size_t i = 0; i < places_.size(); ++i) {
    network.parameters[i] = forced.parameters[places_[i]] - shift_[places_[i]];
  }
  return network;
}

Prior Forcing::apply(const Prior& prior) const {
  Prior wide = prior;
  wide.learned.assign(wide_.size(), false);
  wide.precision.assign(wide_.size(), 0.0);
  wide.centre = shift_;
  for (std::size_t i = 0; i < places_.size(); ++i) {
    wide.learned[places_[i]] = prior.learned[i];
    if (prior.precision.empty()) continue;
    wide.precision[places_[i]] = prior.precision[i];
    wide.centre[places_[i]] += prior.centre[i];
  }
  return wide;
}

Record Forcing::apply(const Record& record, const Scheme& scheme) const {
  const std::size_t outputs = layout_.outputs;
  std::vector<double> times(record.steps.size() + 1, 0.0);
  std::partial_sum(record.steps.begin(), record.steps.end(), times.begin() + 1);
  std::vector<double> teacher = record.targets;
  for (std::size_t cell = 0; cell < teacher.size(); ++cell) {
    if (record.weights[cell] == 0) teacher[cell] = NAN;
  }
  for (std::size_t k = 0; k < outputs; ++k) fill_gaps(times, {teacher, outputs, k}, /*hold=*/false);
  std::ranges::replace_if(
      teacher, [](double value) { return std::isnan(value); }, 0.0);

  Record forced = record;
  forced.inputs.clear();
  for (std::size_t row = 0; row <= record.steps.size() * scheme.stages(); ++row) {
    const double* inputs = record.inputs.data() + row * layout_.inputs;
    forced.inputs.insert(forced.inputs.end(), inputs, inputs + layout_.inputs);
    const std::size_t point = row / scheme.stages();
    const std::size_t next = std::min(point + 1, record.steps.size());
    for (std::size_t k = 0; k < outputs; ++k) {
      forced.inputs.push_back(std::lerp(teacher[point * outputs + k], teacher[next * outputs + k],
                                        scheme.theta[row % scheme.stages()]));
    }
  }
  return forced;
}

}  // namespace fovea::learning
