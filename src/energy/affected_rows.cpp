#include "energy/affected_rows.hpp"

#include <bit>
#include <numeric>

namespace fovea {

AffectedRows::AffectedRows(const GraphMatrix& couplings)
    : couplings_(couplings),
      everything_(couplings.rows().owned()),
      first_beside_(couplings.ghosts().ids().size() + 1),
      listed_(couplings.local_size()) {
  std::iota(everything_.begin(), everything_.end(), 0);
  const Node owned = couplings.rows().owned();
  std::fill(listed_.begin() + owned, listed_.end(), 1);  // so that ghosts are never listed
  if (couplings.ghosts().ids().empty()) return;
  for (const Node column : couplings.columns()) {
    if (column >= owned) ++first_beside_[column - owned];
  }
  std::partial_sum(first_beside_.begin(), first_beside_.end(), first_beside_.begin());
  beside_ghosts_.resize(first_beside_.back());
  for (const Node row : everything_) {
    for (const Node column : couplings.columns_of(row)) {
      if (column >= owned) beside_ghosts_[--first_beside_[column - owned]] = row;
    }
  }
}

std::span<const Node> AffectedRows::of(std::span<const Node> rows, const Route& route) {
  if (2 * rows.size() >= everything_.size()) return everything_;
  list_.assign(rows.begin(), rows.end());
  for (const Node row : rows) listed_[row] = 1;
  const auto add = [this](Node row) {
    if (listed_[row] != 0) return;
    listed_[row] = 1;
    list_.push_back(row);
  };
  for (const Node row : rows) std::ranges::for_each(couplings_.columns_of(row), add);
  for (const Node local : route.received) {
    const Node ghost = local - couplings_.rows().owned();
    for (auto k = first_beside_[ghost]; k < first_beside_[ghost + 1]; ++k) add(beside_ghosts_[k]);
  }
  for (const Node row : list_) listed_[row] = 0;
  return list_;
}

AttentionOptions fitted_to(const Layout& layout, Node neurons, AttentionOptions options) {
  options.grid = layout.grid;
  options.block = std::min(layout.block, attention_block);
  if (const std::int64_t size = window_size(options, neurons); size > 0 && size < options.block) {
    options.block = static_cast<Node>(std::bit_floor(static_cast<std::uint64_t>(size)));
  }
  return options;
}

}  // namespace fovea
