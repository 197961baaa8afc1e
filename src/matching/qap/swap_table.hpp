// The cost of every swap of two facilities, kept up to date while the assignment moves.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "matching/qap/couplings.hpp"

namespace fovea::qap {

struct Swap {
  int first = 0;
  int second = 0;
  std::int64_t cost = 0;  ///< Change of the total: negative is better.
};

/// A swap takes O(n^2) vector operations, and so does finding the best next one.
class SwapTable {
 public:
  virtual ~SwapTable() = default;

  /// Starts from an assignment, with no swap banned, in O(n^3). Asks `interrupted` now and then,
  /// and returns false if it said yes; the table then needs another `load`.
  virtual bool load(std::span<const int> location, const std::function<bool()>& interrupted) = 0;

  /// Exchanges the locations of two facilities and bans their return for `tenure` swaps.
  /// Returns the change of the total.
  virtual std::int64_t exchange(int first, int second, int tenure) = 0;

  /// The change of the total by several swaps, no two of which share a facility, in O(swaps^2).
  [[nodiscard]] virtual std::int64_t cost_of(std::span<const std::pair<int, int>> swaps) const = 0;

  /// Adds to each facility's share what its couplings to those that move add to the cost of
  /// `swaps`.
  virtual void share_out(std::span<const std::pair<int, int>> swaps,
                         std::span<double> shares) const = 0;

  /// The cheapest swap if it costs less than `aspiration` (at most 0), and otherwise the cheapest
  /// that is not banned. Swaps that can never change the total count as banned.
  [[nodiscard]] virtual std::optional<Swap> best(std::int64_t aspiration) const = 0;

  [[nodiscard]] virtual std::span<const int> location() const = 0;
};

/// Uses 32-bit lanes where they are exact. `couplings` must outlive the table.
[[nodiscard]] std::unique_ptr<SwapTable> make_swap_table(const Couplings& couplings);

}  // namespace fovea::qap
