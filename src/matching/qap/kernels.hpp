// The vector loops of the tabu search. All sums wrap, so only final swap costs need to fit a word.
#pragma once

#include <cstddef>
#include <cstdint>

namespace fovea::qap {

/// Columns in one tile of the swap table; rows of the field are padded to a multiple of it.
inline constexpr int swap_tile = 16;

/// The swap table is an upper triangle, stored tile after tile. A tile holds swap_tile columns and
/// every row down to its last column, so it holds both halves of its part of the diagonal. The
/// first tile is the ragged one, which keeps the padding short.
struct TileLayout {
  int size = 0;     ///< Facilities.
  int padding = 0;  ///< Unused columns ahead of facility 0.

  explicit TileLayout(int facilities)
      : size(facilities), padding((swap_tile - facilities % swap_tile) % swap_tile) {}

  [[nodiscard]] int width() const { return size + padding; }
  /// Rows stored for the tile that holds this facility's column.
  [[nodiscard]] int rows(int column) const {
    return ((column + padding) / swap_tile + 1) * swap_tile - padding;
  }
  /// Position of row 0 of a column; its further rows follow swap_tile apart.
  [[nodiscard]] std::size_t column_start(int column) const {
    const int tile = (column + padding) / swap_tile;
    const int rows_before = swap_tile * tile * (tile + 1) / 2 - tile * padding;
    return static_cast<std::size_t>(rows_before) * swap_tile + (column + padding) % swap_tile;
  }
  [[nodiscard]] std::size_t entries() const { return column_start(size); }
};

/// One sweep over the swap table. `flow` and `distance` hold `terms` rows of `layout.width()`
/// entries each, padding first. Every array is aligned for vector loads.
template <class Word>
struct Sweep {
  TileLayout layout;
  int terms = 1;
  Word* costs = nullptr;  ///< Loses (flow_i - flow_j) (distance_i - distance_j) per term.
  const Word* banned_until = nullptr;
  const Word* flow = nullptr;
  const Word* distance = nullptr;
  Word now = 0;
  Word* column_least = nullptr;  ///< Work space: two rows of `layout.width()` entries.
};

/// The cheapest swaps after a sweep, with the first column that holds each.
template <class Word>
struct Cheapest {
  Word any = 0;
  Word allowed = 0;  ///< The largest Word if every swap is banned.
  int any_column = 0;
  int allowed_column = 0;
};

[[nodiscard]] Cheapest<std::int32_t> sweep(const Sweep<std::int32_t>& table);
[[nodiscard]] Cheapest<std::int64_t> sweep(const Sweep<std::int64_t>& table);

/// matrix += left right', for aligned rows of `width` entries, a multiple of swap_tile.
void add_outer_product(std::int32_t* matrix, int rows, int width, const std::int32_t* left,
                       const std::int32_t* right);
void add_outer_product(std::int64_t* matrix, int rows, int width, const std::int64_t* left,
                       const std::int64_t* right);

}  // namespace fovea::qap
