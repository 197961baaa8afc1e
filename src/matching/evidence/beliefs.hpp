#pragma once

#include <array>
#include <vector>

#include "core/shared_array.hpp"

namespace fovea::matching::fitted {

/// The probability that a row is a column.
struct Marginal {
  Node column = no_node;
  float chance = 0;
};

/// What the network believes now, as the evidence may read it on any rank. Ids are global.
class Beliefs {
 public:
  static constexpr int per_row = 4;
  /// A row's likeliest columns, by falling chance. Empty places come last.
  using OfRow = std::array<Marginal, per_row>;

  /// Collective.
  Beliefs(const Machine& machine, Node rows, Node columns)
      : comm_(machine.comm), rows_(machine, rows), loads_(columns), pinned_(columns) {}

  /// Collective. @param owned For this rank's rows.
  /// @param pinned For all columns, whether a seed has it.
  void publish(std::span<const OfRow> owned, std::span<const char> pinned) {
    rows_.assign(owned);
    pinned_.assign(pinned.begin(), pinned.end());
    std::ranges::fill(loads_, 0);
    for (const OfRow& row : owned) {
      for (const auto& [column, chance] : row) {
        if (column != no_node) loads_[column] += static_cast<std::int32_t>(chance * load_unit);
      }
    }
    all_reduce(comm_, std::span(loads_), MPI_SUM);
  }

  [[nodiscard]] const OfRow& operator[](Node row) const { return rows_[row]; }
  /// The row's column if that is likelier than not, or `no_node`.
  [[nodiscard]] Node likely_column(Node row) const {
    return rows_[row][0].chance > 0.5F ? rows_[row][0].column : no_node;
  }
  /// The chances of all rows for the column, added up.
  [[nodiscard]] float load(Node column) const {
    return static_cast<float>(loads_[column]) / load_unit;
  }
  [[nodiscard]] bool is_pinned(Node column) const { return pinned_[column] != 0; }

  int round = 0;

 private:
  static constexpr float load_unit = 1024;

  MPI_Comm comm_;
  SharedArray<OfRow> rows_;
  LargeVector<std::int32_t> loads_;
  LargeVector<char> pinned_;
};

}  // namespace fovea::matching::fitted
