#include "learning/training/objective.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace fovea::learning {

Objective::Objective(Evaluator& evaluator, std::span<const Record> records, Prior prior)
    : evaluator_(evaluator), records_(records), prior_(std::move(prior)) {
  for (const Record& record : records) {
    fitted_ += std::reduce(record.weights.begin(), record.weights.end());
    held_out_ += std::reduce(record.held_out.begin(), record.held_out.end());
  }
  fitted_ = std::max(fitted_, 1.0);
}

template <class Pull>
void Objective::for_each_pull(const Network& network, Pull pull) const {
  for (std::size_t place = 0; place < prior_.precision.size(); ++place) {
    if (!prior_.learned[place]) continue;
    pull(place, prior_.precision[place], network.parameters[place] - prior_.centre[place]);
  }
  for (std::size_t n = 0; n < network.layout.neurons && prior_.barrier > 0; ++n) {
    const std::size_t place = network.layout.decay(n);
    const double decay = network.parameters[place];
    const double excess = decay - std::clamp(decay, prior_.least_decay, prior_.most_decay);
    if (excess != 0 && prior_.learned[place]) pull(place, prior_.barrier, excess);
  }
}

Assessment Objective::assess(const Network& network, const Loss& loss) const {
  double total = loss.fit;
  for_each_pull(network, [&](std::size_t /*place*/, double precision, double offset) {
    total += precision * offset * offset / 2;
  });
  if (!std::isfinite(total + loss.held_out) || !all_finite(network.parameters)) {
    constexpr double worst_value = std::numeric_limits<double>::infinity();
    return {worst_value, worst_value, worst_value, worst_value};
  }
  const double fit = 2 * loss.fit / fitted_;
  return {total / fitted_, fit, held_out_ > 0 ? 2 * loss.held_out / held_out_ : fit,
          2 * (loss.fit + loss.held_out) / (fitted_ + held_out_)};
}

void Objective::complete(const Network& network, std::span<double> gradient) const {
  for_each_pull(network, [&](std::size_t place, double precision, double offset) {
    gradient[place] += precision * offset;
  });
  for (std::size_t place = 0; place < gradient.size(); ++place) {
    gradient[place] = prior_.learned[place] ? gradient[place] / fitted_ : 0.0;
  }
}

Assessment Objective::value(const Network& network) {
  return assess(network, evaluator_.loss(network, records_));
}

Assessment Objective::gradient(const Network& network, std::span<double> gradient) {
  const Loss loss = evaluator_.gradient(network, records_, gradient);
  complete(network, gradient);
  return assess(network, loss);
}

Assessment Objective::curvature(const Network& network, std::span<double> gradient,
                                Curvature& curvature) {
  const Loss loss = evaluator_.curvature(network, records_, gradient, curvature);
  complete(network, gradient);

  const std::size_t shared = curvature.shared_size;
  const std::size_t neurons = network.layout.neurons;
  const auto row_of = [&](std::size_t place) {
    return place < shared ? &curvature.shared[place * shared]
                          : &curvature.strips[(place - shared) * (shared + neurons)];
  };
  for_each_pull(network, [&](std::size_t place, double precision, double /*offset*/) {
    row_of(place)[place < shared ? place : shared + (place - shared) % neurons] += precision;
  });
  for (std::size_t place = 0; place < gradient.size(); ++place) {
    double* row = row_of(place);
    const auto finish = [&](double& entry, std::size_t other) {
      entry = prior_.learned[place] && prior_.learned[other] ? entry / fitted_ : 0.0;
    };
    for (std::size_t other = 0; other < shared; ++other) finish(row[other], other);
    for (std::size_t n = 0; n < neurons && place >= shared; ++n) {
      finish(row[shared + n], place - (place - shared) % neurons + n);
    }
  }
  return assess(network, loss);
}

}  // namespace fovea::learning
