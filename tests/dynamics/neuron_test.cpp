#include "fovea/dynamics/neuron.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <vector>

namespace fovea {
namespace {

TEST(Neuron, BarriersAreTheEntropiesOfTheirOutputs) {
  constexpr double temperature = 0.7;
  const auto entropy = [](double p) { return p * std::log(p) + (1 - p) * std::log(1 - p); };
  std::vector<double> inputs(37);
  for (std::size_t k = 0; k < inputs.size(); ++k) inputs[k] = 0.3 * static_cast<double>(k) - 5;
  for (const NeuronKind kind : {NeuronKind::tanh, NeuronKind::logistic, NeuronKind::linear}) {
    const Neuron neuron(kind, temperature);
    std::vector<double> v(inputs.size());
    std::vector<double> phi(inputs.size());
    neuron.outputs(inputs, v);
    neuron.barriers(inputs, v, phi);
    for (std::size_t k = 0; k < v.size(); ++k) {
      const double expected = kind == NeuronKind::linear ? v[k] * v[k] / 2
                              : kind == NeuronKind::logistic
                                  ? entropy(v[k])
                                  : entropy((1 + v[k]) / 2) + std::log(2);
      EXPECT_NEAR(phi[k], temperature * expected, 1e-12) << inputs[k];
    }
  }
}

}  // namespace
}  // namespace fovea
