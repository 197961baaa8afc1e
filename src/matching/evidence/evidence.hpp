#pragma once

#include <Eigen/Core>
#include <span>
#include <string>
#include <vector>

#include "matching/evidence/beliefs.hpp"

namespace fovea::matching::fitted {

/// Features of one row's candidates: a matrix row for each candidate, and a column for each
/// feature. Rows are padded to whole vector lanes, so that no value depends on its place.
using Features = Eigen::Map<Eigen::ArrayXXf, Eigen::Aligned16>;
[[nodiscard]] inline Eigen::Index padded_size(std::size_t candidates) {
  constexpr std::size_t lanes = 4;
  return static_cast<Eigen::Index>((candidates + lanes - 1) / lanes * lanes);
}

/// A kind of evidence: some features of a pair (i, a), whose weights in the field are fitted.
/// Rows have their global ids, and are this rank's.
class Evidence {
 public:
  Evidence() = default;
  Evidence(const Evidence&) = delete;
  Evidence& operator=(const Evidence&) = delete;
  virtual ~Evidence() = default;

  /// As the summary calls it.
  [[nodiscard]] virtual std::string name() const = 0;
  /// One for each feature: its weight until the pair itself says otherwise.
  [[nodiscard]] virtual std::span<const float> default_weights() const = 0;

  /// Collective. Called before each round, with beliefs that last until the next call.
  virtual void listen(const Beliefs& /*beliefs*/) {}
  /// Adds the columns that the row should consider. Repeats do no harm.
  virtual void propose(Node /*row*/, std::vector<Node>& /*columns*/) {}
  /// Fills `out`, which is zero. It follows `propose` for the same row.
  virtual void describe(Node row, std::span<const Node> columns, Features out) = 0;
};

/// -log(1.02 - cosine): near 1, each step of a cosine counts for more.
template <class Cosines>
[[nodiscard]] auto closeness(const Cosines& cosines) {
  return -(1.02F - cosines).log();
}

}  // namespace fovea::matching::fitted
