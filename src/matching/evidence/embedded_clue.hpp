#pragma once

#include <optional>

#include "matching/evidence/clue_kinds.hpp"
#include "matching/evidence/embedding.hpp"

namespace fovea::matching::fitted {

/// A clue that gives each node a vector. Its features are the cosine of two nodes' vectors, and
/// that of the sums over their neighbours.
class EmbeddedClue : public SimilarityClue {
 public:
  [[nodiscard]] std::span<const float> default_weights() const override { return weights; }

  void listen(const Beliefs& /*beliefs*/) override {
    if (neighbourhoods_) return;
    neighbourhoods_.emplace(pair_.machine, pair_.a.rows, pair_.b.rows, nodes.a.width());
    neighbourhoods_->a.assign_neighbourhood_sums(pair_.a.adjacency(), nodes.a);
    neighbourhoods_->b.assign_neighbourhood_sums(pair_.b.adjacency(), nodes.b);
  }

  void describe(Node row, std::span<const Node> columns, Features out) override {
    SimilarityClue::describe(row, columns, out);
    out.col(shared_features) = closeness(out.col(1));
    if (!neighbourhoods_) return;
    neighbourhoods_->compare(row, columns, &out(0, shared_features + 1));
    out.col(shared_features + 2) = closeness(out.col(shared_features + 1));
  }

 protected:
  /// Collective.
  EmbeddedClue(const ClueContext& pair, int width)
      : nodes(pair.machine, pair.a.rows, pair.b.rows, width), pair_(pair) {}

  void similarities(Node row, std::span<const Node> columns, float* out) const override {
    nodes.compare(row, columns, out);
  }

  EmbeddedPair nodes;

 private:
  static constexpr std::array<float, shared_features + 3> weights{1};

  ClueContext pair_;
  std::optional<EmbeddedPair> neighbourhoods_;
};

}  // namespace fovea::matching::fitted
