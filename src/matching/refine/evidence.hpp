#pragma once

// The likelihood of a matching, if both graphs are noisy copies of one parent. A conserved arc is
// evidence in so far as chance is unlikely to put an arc there, and noise to take one away.

#include <array>

#include "matching/refine/background.hpp"
#include "matching/refine/pairing.hpp"

namespace fovea::matching::refining {

inline constexpr double nat = 1024;  ///< The score of one unit of log likelihood.

/// How the two graphs differ, as far as a matching shows.
struct Noise {
  struct Loss {
    double rate = 0.2;  ///< The share of arcs that the other graph lacks.
    /// What each class of weights adds to the log odds of being conserved.
    std::array<double, arc_classes> by_weight{};
    double weight_unit = 1;
  };
  Loss a;
  Loss b;
  double weight_gap = 1;    ///< The mean distance between conserved arcs' compressed weights.
  double degree_ratio = 1;  ///< Between partners' degree_roots, A's over B's.
  double degree_gap = 0;    ///< How far it typically differs then; 0 if unknown.
  /// The variance of the nodes' losses, over what independent losses would give. Above 1, some
  /// nodes have changed more than others, and each lost arc says less.
  double dispersion = 1;
  double strays = 0;  ///< Nodes of the smaller graph that conserve nothing.
};

/// 0 if one graph lies within the other, where counting arcs is exact; 1 if both clearly lose some.
[[nodiscard]] double two_sidedness(const Noise& noise);

class Evidence {
 public:
  /// The conserved edges, and how much they say in nats.
  struct Support {
    double edges = 0;
    double by_degrees = 0;    ///< Against graphs that are random but for their degrees.
    double by_triangles = 0;  ///< Against graphs that also close triangles as these do.
    double by_weights = 0;    ///< What the likeness of their weights adds to either.
    /// The share that is conserved of A's edges in no triangle, against that of all its edges.
    double of_shortcuts = 1;
  };

  explicit Evidence(const Model& model);

  /// Moderate noise, for want of a matching.
  [[nodiscard]] Noise guess() const;
  [[nodiscard]] Noise fit(const Pairing& pairing) const;
  /// Makes the model's score the log likelihood. Pairings on it must then be made anew.
  void apply(const Noise& noise, Model& model) const;
  /// The temperature, in units of score, at which samples are as spread as the errors.
  [[nodiscard]] double temperature(const Noise& noise) const;
  [[nodiscard]] Support support(const Pairing& pairing) const;

 private:
  [[nodiscard]] Node row_stride() const;
  void value_nodes(const Noise& noise, Model& model) const;
  void value_arcs(const Background& background, const Noise& noise, const Noise::Loss& loss,
                  double surprise_share, Side& side) const;

  const Model* model_;
  Background a_;
  Background b_;
  bool weighted_;
};

}  // namespace fovea::matching::refining
