#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <utility>

#include "fovea/core/graph_matrix.hpp"

namespace fovea {

/// The stiffness of a neuron that must not move.
inline constexpr double held_still = std::numeric_limits<double>::infinity();

/// The stiffness of a neuron whose curvature has no known bound.
inline constexpr double unknown_stiffness = std::numeric_limits<double>::quiet_NaN();

/// The part U of an energy E[v] = U[v] + sum phi(v_i) that is not the neurons' own barrier.
///
/// Rows count from this rank's first, and `v` holds the owned outputs, then the ghosts.
class Energy {
 public:
  /// Collective. @param graph Says who acts on whom; undirected, and it must outlive this.
  explicit Energy(const Graph& graph) : couplings_(graph) {}
  virtual ~Energy() = default;

  [[nodiscard]] const GraphMatrix& couplings() const { return couplings_; }

  /// -dU/dv for each of `rows`.
  virtual void fields(std::span<const Node> rows, std::span<const double> v,
                      std::span<double> out) const = 0;
  /// A row's part of U: its own term and half of each that it shares.
  [[nodiscard]] virtual double share(Node row, std::span<const double> v) const = 0;
  /// A bound, for any v, on the sum of the magnitudes in a row of U's Hessian. Without one, steps
  /// follow the curvature where the neurons are, and are taken again if the energy has risen.
  [[nodiscard]] virtual double stiffness(Node /*row*/) const { return unknown_stiffness; }
  /// A row of U's Hessian. @param[out] by_entry Beside the row's columns. @return The diagonal.
  virtual double curvatures(Node row, std::span<const double> v,
                            std::span<double> by_entry) const = 0;

 private:
  GraphMatrix couplings_;
};

/// The slope of `function` at `x`, by central differences.
template <class Function>
[[nodiscard]] double slope_at(double x, double scale, Function function) {
  const double step = 1e-6 * std::max(scale, std::abs(x));
  return (function(x + step) - function(x - step)) / (2 * step);
}

/// U = the sum of `pair(v_i, v_j, w)` over edges and of `site(i, v_i)` over neurons. `Terms` has
///
///     pair(a, b, w)   pair_slope(a, b, w)   pair_stiffness(w)
///     site(row, v)    site_slope(row, v)    site_stiffness(row)
///
/// `pair` is symmetric, and its slope is by `a`. The two stiffnesses may be left out; that of a
/// pair bounds |d2/da2| + |d2/da db|. A loop counts half.
template <class Terms>
class SumOfTerms final : public Energy {
 public:
  SumOfTerms(const Graph& graph, Terms terms) : Energy(graph), terms_(std::move(terms)) {}

  void fields(std::span<const Node> rows, std::span<const double> v,
              std::span<double> out) const override {
    for (std::size_t k = 0; k < rows.size(); ++k) {
      const double own = v[rows[k]];
      const auto slope = [&](Node other, double w) { return terms_.pair_slope(own, v[other], w); };
      out[k] = -(couplings().sum_row(rows[k], slope) + terms_.site_slope(rows[k], own));
    }
  }

  [[nodiscard]] double share(Node row, std::span<const double> v) const override {
    const auto pair = [&](Node other, double w) { return terms_.pair(v[row], v[other], w); };
    return couplings().sum_row(row, pair) / 2 + terms_.site(row, v[row]);
  }

  [[nodiscard]] double stiffness(Node row) const override {
    if constexpr (requires { terms_.pair_stiffness(1.0); }) {
      const auto pair = [&](Node /*other*/, double w) { return terms_.pair_stiffness(w); };
      return couplings().sum_row(row, pair) + terms_.site_stiffness(row);
    } else {
      return unknown_stiffness;
    }
  }

  double curvatures(Node row, std::span<const double> v,
                    std::span<double> by_entry) const override {
    const double own = v[row];
    auto entry = by_entry.begin();
    const auto pair = [&](Node other, double w) {
      *entry++ = slope_at(v[other], 1, [&](double b) { return terms_.pair_slope(own, b, w); });
      return slope_at(own, 1, [&](double a) { return terms_.pair_slope(a, v[other], w); });
    };
    return couplings().sum_row(row, pair) +
           slope_at(own, 1, [&](double a) { return terms_.site_slope(row, a); });
  }

 private:
  Terms terms_;
};

}  // namespace fovea
