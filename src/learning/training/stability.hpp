#pragma once

// What keeps a free run bounded. Since |tanh| < 1, a neuron with kappa > 0 stays within 1 / kappa,
// and its steps stay bounded while |R(-h kappa)| < 1, whatever the weights and the inputs. A linear
// network needs the same of the eigenvalues of diag(gamma) T - diag(kappa), its poles.

#include <complex>
#include <limits>

#include "fovea/learning/network.hpp"
#include "fovea/learning/scheme.hpp"

namespace fovea::learning {

/// R(z): what one step makes of u = 1 under u' = lambda u, with z = h lambda.
[[nodiscard]] std::complex<double> amplification(const Scheme& scheme, std::complex<double> z);

/// The networks that training may visit. By default, all.
class StableSet {
 public:
  StableSet() = default;
  /// @param step The longest, in the network's time.
  StableSet(Scheme scheme, double step);

  /// Lowers the least decay to any positive one that `network` has.
  void admit_decays_of(const Network& network);
  [[nodiscard]] double least_decay() const { return least_decay_; }
  [[nodiscard]] double most_decay() const { return most_decay_; }
  /// Brings the decays within their bounds. Then, for a linear network, raises them all by what
  /// moves its poles into the left half-plane.
  void project(Network& network) const;
  /// Whether every pole of a linear network decays, in the equation and in the scheme.
  [[nodiscard]] bool has_stable_poles(const Network& network) const;

 private:
  [[nodiscard]] std::vector<std::complex<double>> poles_of(const Network& network) const;

  Scheme scheme_;
  double step_ = 0;
  double least_decay_ = -std::numeric_limits<double>::infinity();
  double most_decay_ = std::numeric_limits<double>::infinity();
};

}  // namespace fovea::learning
