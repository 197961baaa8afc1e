#include "learning/training/objective.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include "core/random.hpp"
#include "fovea/core/comm.hpp"

namespace fovea::learning {

Objective::Objective(Evaluator& evaluator, std::span<const Record> records, Prior prior)
    : evaluator_(evaluator), records_(records), prior_(std::move(prior)), free_(prior_.learned) {
  for (const Record& record : records) {
    if (record.is_prior) continue;
    fitted_ += std::reduce(record.weights.begin(), record.weights.end());
    held_out_ += std::reduce(record.held_out.begin(), record.held_out.end());
  }
  fitted_ = std::max(fitted_, 1.0);
}

Assessment Objective::assess(const Network& network, const Loss& loss) const {
  const auto penalty = [&](std::size_t first, std::size_t end) {
    double sum = all_finite(std::span(network.parameters).subspan(first, end - first)) ? 0 : NAN;
    for (std::size_t place = first; place < std::min(end, prior_.precision.size()); ++place) {
      const double offset = network.parameters[place] - prior_.centre[place];
      if (prior_.learned[place]) sum += prior_.precision[place] * offset * offset / 2;
    }
    return sum;
  };
  const Layout& layout = network.layout;
  const double synapses = penalty(0, layout.decay(0));
  const double total = loss.fit + (layout.part ? all_sum(comm(), synapses) : synapses) +
                       penalty(layout.decay(0), layout.size());
  const bool is_unstable = network.layout.activation == Activation::identity &&
                           any_rank(comm(), !prior_.stable.has_stable_poles(network));
  if (is_unstable || !std::isfinite(total + loss.held_out)) {
    constexpr double worst_value = std::numeric_limits<double>::infinity();
    return {worst_value, worst_value, worst_value, worst_value};
  }
  const double fit = 2 * (loss.fit - loss.prior) / fitted_;
  return {total / fitted_, fit, held_out_ > 0 ? 2 * loss.held_out / held_out_ : fit,
          2 * (loss.fit - loss.prior + loss.held_out) / (fitted_ + held_out_)};
}

void Objective::add_prior_gradient(const Network& network, std::span<double> gradient) const {
  for (std::size_t place = 0; place < prior_.precision.size(); ++place) {
    gradient[place] += prior_.precision[place] * (network.parameters[place] - prior_.centre[place]);
  }
}

void Objective::free_parameters(const Network& network, std::span<const double> gradient) {
  for (std::size_t n = 0; n < network.layout.neurons; ++n) {
    const std::size_t place = network.layout.decay(n);
    const double decay = network.parameters[place];
    free_[place] =
        prior_.learned[place] && (gradient[place] > 0 ? decay > prior_.stable.least_decay()
                                                      : decay < prior_.stable.most_decay());
  }
}

void Objective::normalize(std::span<double> gradient) const {
  for (std::size_t place = 0; place < gradient.size(); ++place) {
    gradient[place] = free_[place] ? gradient[place] / fitted_ : 0.0;
  }
}

double Objective::prior_curvature(std::size_t place) const {
  return prior_.precision.empty() ? 0 : prior_.precision[place] / fitted_;
}

void Objective::project(Network& network) const {
  if (!learns_decays(network.layout)) return;
  prior_.stable.project(network);
  // Processors of different kinds find different last digits of the poles.
  if (network.layout.activation == Activation::identity && !network.layout.part)
    broadcast(comm(), network.parameters);
}

Network Objective::moved(Network network, std::span<const double> step, double factor) const {
  for (std::size_t i = 0; i < step.size(); ++i) network.parameters[i] += factor * step[i];
  project(network);
  return network;
}

void Objective::curvature_times(const Network& network, std::span<const double> direction,
                                std::span<double> product) {
  evaluator_.curvature_times(network, records_, direction, product);
  for (std::size_t place = 0; place < prior_.precision.size(); ++place)
    product[place] += prior_.precision[place] * direction[place];
  normalize(product);
}

Assessment Objective::chord_gradient(const Network& network, const Network& other,
                                     std::span<double> gradient) {
  const Loss loss = evaluator_.chord_gradient(network, other, records_, gradient);
  add_prior_gradient(other, gradient);
  normalize(gradient);
  return assess(other, loss);
}

// The gradient is linear in the targets, so moving them by noise changes it by R' times that noise.
std::vector<std::vector<double>> Objective::sample_curvature(const Network& network,
                                                             std::size_t count) {
  std::vector<double> plain(network.parameters.size());
  evaluator_.gradient(network, records_, plain);
  std::vector<std::vector<double>> samples(count, plain);
  Random random(0);
  for (std::vector<double>& sample : samples) {
    std::vector<Record> noisy(records_.begin(), records_.end());
    for (Record& record : noisy) {
      for (std::size_t cell = 0; cell < record.targets.size(); ++cell) {
        const double sign = random.uniform() < 0.5 ? -1 : 1;
        if (record.weights[cell] > 0)
          record.targets[cell] += sign * std::sqrt(fitted_ / record.weights[cell]);
      }
    }
    evaluator_.gradient(network, noisy, sample);
    std::ranges::transform(sample, plain, sample.begin(), std::minus());
    normalize(sample);
  }
  return samples;
}

Assessment Objective::value(const Network& network) {
  return assess(network, evaluator_.loss(network, records_));
}

Assessment Objective::gradient(const Network& network, std::span<double> gradient) {
  const Loss loss = evaluator_.gradient(network, records_, gradient);
  add_prior_gradient(network, gradient);
  free_parameters(network, gradient);
  normalize(gradient);
  // Every rank must see an overflow in any part.
  if (network.layout.part && any_rank(comm(), !all_finite(gradient))) gradient.back() = NAN;
  return assess(network, loss);
}

Assessment Objective::curvature(const Network& network, std::span<double> gradient,
                                Curvature& curvature) {
  const Loss loss = evaluator_.curvature(network, records_, gradient, curvature);
  add_prior_gradient(network, gradient);
  free_parameters(network, gradient);
  normalize(gradient);

  const std::size_t shared = curvature.shared_size;
  const std::size_t neurons = network.layout.neurons;
  const auto row_of = [&](std::size_t place) {
    return place < shared ? &curvature.shared[place * shared]
                          : &curvature.strips[(place - shared) * (shared + neurons)];
  };
  for (std::size_t place = 0; place < prior_.precision.size(); ++place) {
    row_of(place)[place < shared ? place : shared + (place - shared) % neurons] +=
        prior_.precision[place];
  }
  for (std::size_t place = 0; place < gradient.size(); ++place) {
    double* row = row_of(place);
    const auto finish = [&](double& entry, std::size_t other) {
      entry = free_[place] && free_[other] ? entry / fitted_ : 0.0;
    };
    for (std::size_t other = 0; other < shared; ++other) finish(row[other], other);
    for (std::size_t n = 0; n < neurons && place >= shared; ++n) {
      finish(row[shared + n], place - (place - shared) % neurons + n);
    }
  }
  return assess(network, loss);
}

}  // namespace fovea::learning
