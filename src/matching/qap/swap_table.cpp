#include "matching/qap/swap_table.hpp"

#include <algorithm>
#include <cstring>
#include <limits>
#include <type_traits>

#include "fovea/core/large_vector.hpp"
#include "matching/qap/kernels.hpp"

namespace fovea::qap {
namespace {

template <class Word>
class SwapTableOf final : public SwapTable {
 public:
  explicit SwapTableOf(const Couplings& couplings)
      : couplings_(couplings),
        layout_(couplings.size),
        size_(couplings.size),
        width_(layout_.width()),
        terms_(static_cast<int>(couplings.terms.size())),
        field_(size_ * width_),
        left_until_(size_ * width_),
        costs_(layout_.entries()),
        banned_until_(layout_.entries()),
        flow_(2 * width_),
        distance_(2 * width_),
        scratch_(2 * width_),
        fresh_costs_(width_),
        fresh_bans_(width_),
        held_(size_) {
    for (int column = 0; column < layout_.size; ++column) {
      column_start_.push_back(layout_.column_start(column));
    }
  }

  bool load(std::span<const int> location, const std::function<bool()>& interrupted) override {
    location_.assign(location.begin(), location.end());
    now_ = 1;
    std::fill_n(field_.data(), size_ * width_, 0);
    std::fill_n(left_until_.data(), size_ * width_, 0);
    for (std::size_t k = 0; !couplings_.linear.empty() && k < size_; ++k) {
      std::copy_n(&couplings_.linear[k * size_], size_, &field_[k * width_]);
    }
    add_to_field(couplings_.own.flow.data(), couplings_.own.distance.data());
    for (std::size_t j = 0; j < size_; ++j) {
      if (j % swap_tile == 0 && interrupted()) return false;
      for (const auto& term : couplings_.terms) {
        add_to_field(&term.flow[j * size_], &term.distance[location_[j] * size_]);
      }
    }
    std::fill_n(flow_.data(), 2 * width_, 0);
    note_held_fields();
    for (int facility = 0; facility < layout_.size; ++facility) rewrite(facility);
    sweep_table();
    return true;
  }

  std::int64_t exchange(int first, int second, int tenure) override {
    const Word cost = costs_[at(std::min(first, second), std::max(first, second))];
    ++now_;
    left_until_[first * width_ + location_[first]] = now_ + tenure - 1;
    left_until_[second * width_ + location_[second]] = now_ + tenure - 1;
    std::swap(location_[first], location_[second]);
    for (int term = 0; term < terms_; ++term) move_field(term, first, second);
    note_held_fields();
    rewrite(first);
    rewrite(second);
    sweep_table();
    return cost;
  }

  // After a swap of u and v, that of r and s costs more by one product for each term.
  [[nodiscard]] std::int64_t cost_of(std::span<const std::pair<int, int>> swaps) const override {
    std::int64_t total = 0;
    for (std::size_t k = 0; k < swaps.size(); ++k) {
      const auto [r, s] = swaps[k];
      Bits cost = costs_[at(std::min(r, s), std::max(r, s))];
      for (const auto& [flow, distance] : couplings_.terms) {
        const std::uint64_t* flow_r = &flow[r * size_];
        const std::uint64_t* flow_s = &flow[s * size_];
        const std::uint64_t* from_r = &distance[location_[r] * size_];
        const std::uint64_t* from_s = &distance[location_[s] * size_];
        for (const auto& [u, v] : swaps.first(k)) {
          const int at_u = location_[u];
          const int at_v = location_[v];
          cost += static_cast<Bits>((flow_r[u] - flow_r[v] - flow_s[u] + flow_s[v]) *
                                    (from_r[at_u] - from_r[at_v] - from_s[at_u] + from_s[at_v]));
        }
      }
      total += static_cast<Word>(cost);
    }
    return total;
  }

  void share_out(std::span<const std::pair<int, int>> swaps,
                 std::span<double> shares) const override {
    for (const auto& [flow, distance] : couplings_.terms) {
      for (const auto& [r, s] : swaps) {
        const std::uint64_t* flow_r = &flow[r * size_];
        const std::uint64_t* flow_s = &flow[s * size_];
        const std::uint64_t* from_r = &distance[location_[r] * size_];
        const std::uint64_t* from_s = &distance[location_[s] * size_];
        for (std::size_t k = 0; k < size_; ++k) {
          const std::uint64_t share =
              (flow_r[k] - flow_s[k]) * (from_s[location_[k]] - from_r[location_[k]]);
          shares[k] += static_cast<double>(static_cast<std::int64_t>(share));
        }
      }
    }
  }

  [[nodiscard]] std::optional<Swap> best(std::int64_t aspiration) const override {
    const bool aspires = cheapest_.any < aspiration;
    const Word cost = aspires ? cheapest_.any : cheapest_.allowed;
    if (cost == never_best) return std::nullopt;
    const int column = aspires ? cheapest_.any_column : cheapest_.allowed_column;
    int row = 0;
    while (costs_[at(row, column)] != cost ||
           (!aspires && banned_until_[at(row, column)] >= now_)) {
      ++row;
    }
    return Swap{row, column, cost};
  }

  [[nodiscard]] std::span<const int> location() const override { return location_; }

 private:
  using Bits = std::make_unsigned_t<Word>;  // Scalar sums wrap, as those in the lanes do.
  using Array = LargeVector<Word>;
  static constexpr Word never_best = std::numeric_limits<Word>::max();

  [[nodiscard]] std::size_t at(int row, int column) const {
    return column_start_[column] + static_cast<std::size_t>(row) * swap_tile;
  }

  void add_to_field(const std::uint64_t* flow, const std::uint64_t* distance) {
    std::copy_n(flow, size_, flow_.data());
    std::copy_n(distance, size_, scratch_.data());
    add_outer_product(field_.data(), layout_.size, layout_.width(), flow_.data(), scratch_.data());
  }

  /// Adds one term's change to the field, and leaves its two factors for the sweep.
  void move_field(int term, int first, int second) {
    const auto& matrices = couplings_.terms[term];
    const std::size_t size = size_;
    Word* flow = &flow_[term * width_ + layout_.padding];
    Word* distance = &distance_[term * width_ + layout_.padding];
    subtract(&matrices.flow[first * size], &matrices.flow[second * size], flow);
    subtract(&matrices.distance[location_[first] * size],
             &matrices.distance[location_[second] * size], scratch_.data());
    add_outer_product(field_.data(), layout_.size, layout_.width(), flow, scratch_.data());
    for (std::size_t k = 0; k < size; ++k) distance[k] = scratch_[location_[k]];
  }

  void subtract(const std::uint64_t* from, const std::uint64_t* what, Word* result) const {
    std::transform(from, from + size_, what, result,
                   [](std::uint64_t x, std::uint64_t y) { return static_cast<Word>(x - y); });
  }

  void note_held_fields() {
    for (std::size_t k = 0; k < size_; ++k) held_[k] = field_[k * width_ + location_[k]];
  }

  /// Sets every swap of one facility from the field.
  void rewrite(int moved) {
    price_swaps(moved);
    ban_idle_swaps(moved);
    for (int term = 0; term < terms_; ++term) offset_sweep(term, moved);
    store_swaps(moved, fresh_costs_.data(), costs_.data());
    store_swaps(moved, fresh_bans_.data(), banned_until_.data());
  }

  /// With F(i, l) the field, that is the cost of facility i at l among all others where they are,
  ///
  ///     cost(r, s) = F(r, p_s) + F(s, p_r) - F(r, p_r) - F(s, p_s) + flow(r, s) distance(p_r, p_s)
  ///
  /// for the `both_ways` matrices.
  void price_swaps(int moved) {
    const std::size_t size = size_;
    const std::size_t width = width_;
    const std::size_t here = location_[moved];
    const std::uint64_t* flow = &couplings_.both_ways.flow[moved * size];
    const std::uint64_t* distance = &couplings_.both_ways.distance[here * size];
    const Word* going = &field_[moved * width];
    const Word* going_ban = &left_until_[moved * width];
    const Bits held = held_[moved];
    for (std::size_t other = 0, coming = here; other < size; ++other, coming += width) {
      const int there = location_[other];
      fresh_costs_[other] = static_cast<Word>(Bits(going[there]) + Bits(field_[coming]) - held -
                                              held_[other] + Bits(flow[other] * distance[there]));
      fresh_bans_[other] = std::max(going_ban[there], left_until_[coming]);
    }
  }

  void ban_idle_swaps(int moved) {
    fresh_bans_[moved] = never_best;
    if (!couplings_.has_twins) return;
    const int facility_kind = couplings_.facility_kind[moved];
    const int location_kind = couplings_.location_kind[location_[moved]];
    for (std::size_t other = 0; other < size_; ++other) {
      if (couplings_.facility_kind[other] == facility_kind ||
          couplings_.location_kind[location_[other]] == location_kind) {
        fresh_bans_[other] = never_best;
      }
    }
  }

  /// The sweep's rule does not hold for a facility that moved, so what it takes off is added first.
  void offset_sweep(int term, int moved) {
    const Word* flow = &flow_[term * width_ + layout_.padding];
    const Word* distance = &distance_[term * width_ + layout_.padding];
    const Bits own_flow = flow[moved];
    const Bits own_distance = distance[moved];
    for (std::size_t k = 0, size = size_; k < size; ++k) {
      const Bits taken = (Bits(flow[k]) - own_flow) * (Bits(distance[k]) - own_distance);
      fresh_costs_[k] = static_cast<Word>(Bits(fresh_costs_[k]) + taken);
    }
  }

  /// Writes one value for each other facility into the column and the row of `moved`.
  void store_swaps(int moved, const Word* values, Word* table) const {
    const int rows = layout_.rows(moved);
    Word* column = table + column_start_[moved];
    for (int other = 0; other < rows; ++other, column += swap_tile) *column = values[other];
    if (rows < swap_tile) std::copy_n(values, rows, table + at(moved, 0));
    for (int first = rows < swap_tile ? rows : rows - swap_tile; first < layout_.size;
         first += swap_tile) {
      std::memcpy(table + at(moved, first), values + first, swap_tile * sizeof(Word));
    }
  }

  void sweep_table() {
    cheapest_ = sweep(Sweep<Word>{layout_, terms_, costs_.data(), banned_until_.data(),
                                  flow_.data(), distance_.data(), now_, scratch_.data()});
  }

  const Couplings& couplings_;
  TileLayout layout_;
  std::size_t size_;
  std::size_t width_;
  int terms_;
  Array field_;       // By facility and location.
  Array left_until_;  // Likewise: a swap is banned while it would return either facility.
  Array costs_;
  Array banned_until_;
  Array flow_;
  Array distance_;
  Array scratch_;
  Array fresh_costs_;  // Of the facility being rewritten.
  Array fresh_bans_;
  std::vector<Bits> held_;  // Each facility's field where it stands.
  std::vector<std::size_t> column_start_;
  std::vector<int> location_;
  Word now_ = 1;
  Cheapest<Word> cheapest_;
};

}  // namespace

std::unique_ptr<SwapTable> make_swap_table(const Couplings& couplings) {
  if (couplings.fits_32_bits) return std::make_unique<SwapTableOf<std::int32_t>>(couplings);
  return std::make_unique<SwapTableOf<std::int64_t>>(couplings);
}

}  // namespace fovea::qap
