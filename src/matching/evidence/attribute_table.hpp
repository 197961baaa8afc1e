#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/shared_array.hpp"
#include "fovea/matching/knowledge.hpp"
#include "matching/evidence/clue.hpp"

namespace fovea::matching::fitted {

/// Both graphs' attributes, held once on each node, as evidence for pairs. A true pair either has
/// the same attributes throughout, or has ones that are close column by column.
class AttributeTable final : public Clue {
 public:
  /// Collective. @param compared The columns that count one by one.
  AttributeTable(const Machine& machine, const Attributes& a, const Attributes& b,
                 std::span<const int> compared);

  [[nodiscard]] std::string name() const override { return "attributes"; }
  [[nodiscard]] std::span<const float> default_weights() const override { return weights; }
  void describe(Node row, std::span<const Node> columns, Features out) override;

  [[nodiscard]] float nats(Node row, Node column, Tail tail) const override;
  /// Adds the columns with the row's very attributes, if they are few.
  void propose(Node row, std::vector<Node>& columns) override;

  /// Equal for nodes with equal attributes; 0 for one with none.
  [[nodiscard]] std::uint64_t key_of_row(Node row) const { return (*keys_a_)[row]; }
  [[nodiscard]] std::uint64_t key_of_column(Node column) const { return (*keys_b_)[column]; }

  /// Sets the share of true pairs whose attributes are the same throughout.
  void expect_identical(float share) { identical_share_ = share; }

 private:
  static constexpr std::array<float, 3> weights{1};

  /// A value as its place among all of its column's, and the share of them that equal it.
  struct Code {
    float place;
    float ties;
    float scale;  ///< Makes the ratios of all other numbers to this one average 1.
  };
  struct KeyedColumn {
    std::uint64_t key;
    Node column;
  };

  void index_columns(const Machine& machine, std::span<const std::uint64_t> keys);
  [[nodiscard]] std::span<const KeyedColumn> columns_with(std::uint64_t key) const;
  /// A likelihood ratio, as if the columns were independent.
  [[nodiscard]] float closeness(Node row, Node column) const;

  std::vector<bool> is_category_;  ///< Of the compared columns.
  std::optional<SharedArray<Code>> codes_a_;
  std::optional<SharedArray<Code>> codes_b_;
  std::optional<SharedArray<std::uint64_t>> keys_a_;
  std::optional<SharedArray<std::uint64_t>> keys_b_;
  std::optional<SharedArray<KeyedColumn>> by_key_;
  std::optional<SharedArray<float>> rarity_b_;  ///< Columns, over those with this one's key.
  float chance_closeness_ = 1;                  ///< The mean over random pairs.
  float identical_share_ = 0.5F;
};

}  // namespace fovea::matching::fitted
