// The penalty P (w'x - b)^2 couples i and j by u_i u_j, where u = sqrt(2 P) w. So any three of its
// members that the objective leaves alone give u_s^2 = Q_sa Q_sb / Q_ab, and the row of s the rest.

#include <algorithm>
#include <optional>

#include "core/random.hpp"
#include "energy/constraints/unexplained_couplings.hpp"

namespace fovea::constraints {
namespace {

constexpr std::size_t fewest_exact_members = 5;
constexpr std::size_t fewest_noisy_members = 8;
constexpr std::int64_t work_per_factor = 64;

using Factor = std::vector<WeightedVariable>;

bool within(double share, double value, double wanted) {
  return std::abs(value - wanted) <= share * std::abs(wanted);
}

/// Rounds a factor to whole multiples of one unit, if that moves none by over `tolerance` units.
/// @return The unit. @param factor Lightest first.
std::optional<double> round_to_unit(Factor& factor, int most_parts, double tolerance) {
  for (int parts = 1; parts <= most_parts; ++parts) {
    double unit = std::abs(factor.front().weight) / parts;
    const auto fits = [&](const WeightedVariable& member) {
      const double whole = std::round(member.weight / unit);
      if (std::abs(member.weight / unit - whole) > tolerance) return false;
      unit = member.weight / whole;  // the heavier, the more digits it has
      return true;
    };
    if (!std::ranges::all_of(factor, fits)) continue;
    for (auto& member : factor) member.weight = std::round(member.weight / unit);
    return unit;
  }
  return {};
}

class FactorSearch {
 public:
  explicit FactorSearch(UnexplainedCouplings& remainder)
      : remainder_(remainder), dense_(remainder.size()) {}

  std::vector<Penalty> finish() && {
    // Slack bits have the fewest couplings, and the first of them the smallest.
    std::vector<Node> order(remainder_.seeds().rbegin(), remainder_.seeds().rend());
    std::ranges::stable_sort(order, {}, [this](Node row) { return remainder_.degree(row); });
    remainder_.search(order, [this](Node seed) { return take(exact_factor(seed), true); });
    remainder_.search(remainder_.seeds(),
                      [this](Node seed) { return take(noisy_factor(seed), false); });
    return std::move(found_);
  }

 private:
  Factor row_of(Node seed) {
    Factor row;
    remainder_.spend(work_per_factor);
    remainder_.for_each(seed, [&](Node other, double value) { row.push_back({other, value}); });
    return row;
  }

  /// Calls `use()` while `dense_` holds `entries`.
  template <class Use>
  void with_dense(const Factor& entries, Use use) {
    for (const auto& [variable, value] : entries) dense_[variable] = value;
    use();
    for (const auto& entry : entries) dense_[entry.variable] = 0;
  }

  /// The ratio of the row of `twin` to that of `seed`, which `dense_` holds; 0 if there is none.
  double ratio_of_rows(Node seed, Node twin, std::size_t entries) {
    const auto columns = remainder_.columns(twin);
    const auto values = remainder_.values(twin);
    double ratio = 0;
    for (std::size_t k = 0; k < columns.size(); ++k) {
      remainder_.spend(1);
      if (values[k] == 0 || columns[k] == seed) continue;
      if (dense_[columns[k]] == 0) return 0;
      const double here = values[k] / dense_[columns[k]];
      if (ratio == 0) ratio = here;
      if (!within(1e-5, here, ratio)) return 0;
      --entries;
    }
    return entries == 1 ? ratio : 0;
  }

  /// Two variables that occur in one penalty alone, such as slack bits, have proportional rows.
  /// They show its weights exactly, however many other terms couple the members.
  Factor exact_factor(Node seed) {
    Factor row = row_of(seed);
    if (row.size() + 1 < fewest_exact_members) return {};
    double square = 0;
    with_dense(row, [&] {
      for (const auto& [twin, value] : row) {
        const double ratio = ratio_of_rows(seed, twin, row.size());
        if (ratio * value <= 0) continue;
        square = value / ratio;
        return;
      }
    });
    if (square == 0) return {};
    for (auto& entry : row) entry.weight /= std::sqrt(square);
    row.push_back({seed, std::sqrt(square)});
    return row;
  }

  /// Without such twins, medians over the heaviest members see through a weaker objective.
  Factor noisy_factor(Node seed) {
    constexpr int triples = 15;
    constexpr std::size_t anchors = 5;
    Factor row = row_of(seed);
    if (row.size() + 1 < fewest_noisy_members) return {};
    const auto size = [](const WeightedVariable& entry) { return std::abs(entry.weight); };
    const auto heavy = std::max(anchors, row.size() / 4);
    remainder_.spend(8 * std::ssize(row) + triples * work_per_factor);
    std::ranges::stable_sort(row, std::greater{}, size);
    Random random(seed);
    std::vector<double> squares;
    for (int k = 0; k < triples; ++k) {
      const std::size_t first = random.below(heavy);
      const auto a = row[first];
      const auto b = row[(first + 1 + random.below(heavy - 1)) % heavy];
      const double between = remainder_.at(a.variable, b.variable);
      squares.push_back(between == 0 ? 0 : a.weight * b.weight / between);
    }
    const double square = median_of(squares);
    const auto agrees = [&](double other) { return within(0.1, other, square); };
    if (square <= 0 || std::ranges::count_if(squares, agrees) < triples * 3 / 4) return {};

    Factor factor{{seed, std::sqrt(square)}};
    for (const auto& [variable, value] : row) {
      std::vector<double> guesses{value / std::sqrt(square)};
      for (const auto& anchor : std::span(row).first(anchors)) {
        if (anchor.variable == variable) continue;
        guesses.push_back(remainder_.at(anchor.variable, variable) * std::sqrt(square) /
                          anchor.weight);
      }
      const double weight = median_of(guesses);
      const auto near = [&](double guess) { return within(0.25, guess, weight); };
      if (weight != 0 && std::ranges::count_if(guesses, near) > 3) {
        factor.push_back({variable, weight});
      }
    }
    remainder_.spend(work_per_factor * std::ssize(row));
    return factor.size() < fewest_noisy_members ? Factor{} : refined(std::move(factor));
  }

  /// The least squares fit of u u' to the block off its diagonal, by the damped iteration
  /// u_i = sum_j Q_ij u_j / sum_j u_j^2 over j other than i.
  Factor refined(Factor factor) {
    constexpr int iterations = 6;
    for (int k = 0; k < iterations; ++k) {
      double squares = 0;
      for (const auto& member : factor) squares += member.weight * member.weight;
      with_dense(factor, [&] {
        for (auto& [variable, weight] : factor) {
          double sum = 0;
          remainder_.for_each(variable, [&](Node other, double q) { sum += q * dense_[other]; });
          weight = (weight + sum / (squares - weight * weight)) / 2;
        }
      });
    }
    return factor;
  }

  /// Whether the block Q of the factor's members holds u u': all of it, or if not `exact`, little
  /// else.
  bool block_holds(const Factor& factor, bool exact) {
    double overlap = 0;
    double block = 0;
    double squares = 0;
    double fourths = 0;
    with_dense(factor, [&] {
      for (const WeightedVariable& member : factor) {
        squares += std::pow(member.weight, 2);
        fourths += std::pow(member.weight, 4);
        remainder_.for_each(member.variable, [&](Node other, double value) {
          overlap += value * member.weight * dense_[other];
          block += dense_[other] != 0 ? value * value : 0;
        });
      }
    });
    const double own = squares * squares - fourths;
    return exact ? overlap > 0.9 * own : block - 2 * overlap + own < 0.02 * block;
  }

  bool take(Factor factor, bool exact) {
    if (factor.empty()) return false;
    std::ranges::stable_sort(factor, {}, [](const auto& entry) { return std::abs(entry.weight); });
    const double usual = factor[factor.size() / 2].weight;
    const auto is_usual = [&](const auto& entry) {
      return within(exact ? 1e-5 : 0.15, entry.weight, usual);
    };
    // Equal weights make a group, to which a strong objective may seem to add a few others.
    const auto odd = std::ssize(factor) - std::ranges::count_if(factor, is_usual);
    if (odd <= (exact ? 0 : std::ssize(factor) / 2) || !block_holds(factor, exact)) return false;

    const auto unit = exact ? round_to_unit(factor, 1000, 2e-3) : round_to_unit(factor, 8, 0.15);
    const double scale = unit.value_or(std::abs(factor.front().weight));
    const double sign = usual < 0 ? -1 : 1;
    for (auto& member : factor) member.weight *= sign / (unit ? 1 : scale);
    Penalty penalty{std::move(factor), scale * scale / 2};
    penalty.whole = unit.has_value();
    remainder_.subtract(penalty);
    found_.push_back(std::move(penalty));
    return true;
  }

  UnexplainedCouplings& remainder_;
  std::vector<double> dense_;
  std::vector<Penalty> found_;
};

}  // namespace

std::vector<Penalty> take_weighted_sums(UnexplainedCouplings& remainder) {
  return FactorSearch(remainder).finish();
}

}  // namespace fovea::constraints
