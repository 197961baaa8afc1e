// The model of noisy copies at one matching: fits its noise, and makes it the score.
#pragma once

#include "matching/copies/copy_model.hpp"
#include "matching/copies/relatedness.hpp"
#include "matching/refine/background.hpp"
#include "matching/refine/pairing.hpp"

namespace fovea::matching::refining {

class Likelihood {
 public:
  explicit Likelihood(const Model& model);

  /// Moderate noise, for want of a matching.
  [[nodiscard]] Noise guess() const;
  [[nodiscard]] Noise fit(const Pairing& pairing) const;
  /// Makes the model's score the log likelihood. Pairings on it must then be made anew.
  void apply(const Noise& noise, Model& model) const;
  /// The temperature, in units of score, at which samples are as spread as the errors.
  [[nodiscard]] double temperature(const Noise& noise) const;

  /// Without the symmetries.
  [[nodiscard]] Overlap overlap(const Pairing& pairing) const;
  /// The share that is conserved of A's edges in no triangle, against that of all its edges.
  [[nodiscard]] double share_of_shortcuts(const Pairing& pairing) const;

 private:
  [[nodiscard]] Node row_stride() const;
  void value_nodes(const Noise& noise, Model& model) const;
  template <class Worth>
  void value_arcs(const Background& background, const Noise& noise, const Noise::Loss& loss,
                  Worth worth_at, Side& side) const;

  const Model* model_;
  Background a_;
  Background b_;
  bool weighted_;
};

}  // namespace fovea::matching::refining
