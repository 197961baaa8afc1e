#pragma once

#include <array>
#include <optional>

#include "matching/evidence/best_of.hpp"
#include "matching/evidence/evidence.hpp"

namespace fovea::matching::fitted {

/// How fast chance likeness thins out. The exponential tail ranks the surest pairs best, but far
/// out look-alikes are commoner than it says.
enum class Tail { heavy, exponential };

/// Evidence that the user gives, which does not depend on the beliefs. Unlike other evidence, it
/// answers for any row on any rank.
class Clue : public Evidence {
 public:
  /// The log-likelihood ratio of a pair, as far as the clue can tell without any true pair. It is
  /// the clue's first feature.
  [[nodiscard]] virtual float nats(Node row, Node column, Tail tail) const = 0;
  /// The row's best column, if no other row is more like it; or `no_node`.
  [[nodiscard]] virtual Node reciprocal_hit(Node /*row*/) const { return no_node; }

  float share = 1;  ///< Below 1 if another clue reads the same numbers.
  float worth = 1;  ///< What one of its nats counts for.
};

/// A row's most similar columns, by falling similarity. Empty places come last.
inline constexpr int hits_per_row = 10;
using Hits = std::array<Scored, hits_per_row>;

/// The first of `scored` in that order.
[[nodiscard]] Hits best_hits(std::span<const Scored> scored);

/// A clue that gives each pair a similarity s, of no known scale. A row's second to tenth hits are
/// nearly all chance, and show how fast that thins out: 10 exp(-(s - s_10) / scale) columns are
/// expected above s. The pair's odds are a tenth over that number, as far as
/// 1, and from there they grow only linearly in s.
class SimilarityClue : public Clue {
 public:
  static constexpr int shared_features = 5;

  [[nodiscard]] float nats(Node row, Node column, Tail tail) const override;
  [[nodiscard]] Node reciprocal_hit(Node row) const override;
  void propose(Node row, std::vector<Node>& columns) override;
  void describe(Node row, std::span<const Node> columns, Features out) override;

 protected:
  /// From -1 to 1, and 0 where the clue is silent.
  virtual void similarities(Node row, std::span<const Node> columns, float* out) const = 0;
  /// Collective; for the constructor. @param owned The hits of this rank's rows.
  void set_hits(const Machine& machine, std::span<const Hits> owned, Node columns);

 private:
  [[nodiscard]] float nats_at(Node row, float similarity, Tail tail) const;

  std::optional<SharedArray<Hits>> hits_;
  std::vector<float> column_best_;  ///< The highest similarity among the hits that name it.
  float log_columns_ = 0;
  float scale_ = 1;
  float typical_floor_ = 0;  ///< Stands for s_10 in a row with fewer hits.
};

}  // namespace fovea::matching::fitted
