#include "learning/training/stability.hpp"

#include <algorithm>
#include <cmath>

#include "fovea/learning/evaluator.hpp"
#include "learning/linear_algebra.hpp"

namespace fovea::learning {
namespace {

constexpr double decay_floor = 0.01;
constexpr double share_of_stable_range = 0.9;
constexpr double longest_stable_range = 20;  // Of explicit schemes, in h kappa.
constexpr double range_resolution = 0.01;
constexpr double slowest_pole = 1e-4;  // As a share of the least decay.

}  // namespace

std::complex<double> amplification(const Scheme& scheme, std::complex<double> z) {
  std::vector<std::complex<double>> increments;
  std::complex<double> result = 1;
  for (std::size_t i = 0; i < scheme.stages(); ++i) {
    std::complex<double> stage = 1;
    for (std::size_t j = 0; j < i; ++j)
      stage += scheme.alpha[i * scheme.stages() + j] * increments[j];
    increments.push_back(z * stage / (1.0 - scheme.diagonal(i) * z));
    result += scheme.beta[i] * increments.back();
  }
  return result;
}

StableSet::StableSet(Scheme scheme, double step)
    : scheme_(std::move(scheme)), step_(step), least_decay_(decay_floor * std::min(1.0, 1 / step)) {
  if (scheme_.is_implicit()) return;
  double range = range_resolution;
  while (range < longest_stable_range && std::abs(amplification(scheme_, -range)) < 1)
    range += range_resolution;
  most_decay_ = share_of_stable_range * range / step;
}

void StableSet::admit_decays_of(const Network& network) {
  for (const double decay : network.get(Group::decays)) {
    if (decay > 0) least_decay_ = std::min(least_decay_, decay);
  }
}

/// None for a network that needs no such test, or is too large for it.
std::vector<std::complex<double>> StableSet::poles_of(const Network& network) const {
  const Layout& layout = network.layout;
  if (step_ == 0 || layout.activation != Activation::identity ||
      layout.neurons > most_neurons_forward)
    return {};
  Matrix rates(layout.neurons, layout.neurons);
  for (std::size_t n = 0; n < layout.neurons; ++n) {
    for (std::size_t e = 0; e < layout.fan_in(n); ++e) {
      rates[n][layout.source(n, e)] =
          network.parameters[layout.gain(n)] * network.parameters[layout.synapses(n) + e];
    }
    rates[n][n] -= network.parameters[layout.decay(n)];
  }
  return eigenvalues(layout.neurons, rates.from());
}

void StableSet::project(Network& network) const {
  const std::span decays(&network.parameters[network.layout.decay(0)], network.layout.neurons);
  for (double& decay : decays) decay = std::clamp(decay, least_decay_, most_decay_);
  double shift = 0;
  for (const std::complex<double> pole : poles_of(network)) {
    shift = std::max(shift, pole.real() + slowest_pole * least_decay_);
  }
  for (double& decay : decays) decay += shift;
}

bool StableSet::has_stable_poles(const Network& network) const {
  return std::ranges::all_of(poles_of(network), [this](std::complex<double> pole) {
    return pole.real() < 0 && std::abs(amplification(scheme_, step_ * pole)) < 1;
  });
}

}  // namespace fovea::learning
