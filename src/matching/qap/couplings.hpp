// An instance rewritten so that a swap changes the field by one or two outer products.
#pragma once

#include <cstdint>
#include <vector>

#include "fovea/io/qaplib.hpp"

namespace fovea::qap {

/// The field on facility i at location k, under the assignment p, is
///
///     own_flow[i] own_distance[k] + sum over terms and j of flow[j][i] distance[p(j)][k].
///
/// One term is enough when either matrix is symmetric. Matrices are row-major with zero diagonals,
/// and their arithmetic is modulo 2^64.
struct Couplings {
  struct Term {
    std::vector<std::uint64_t> flow;
    std::vector<std::uint64_t> distance;
  };

  int size = 0;
  std::vector<Term> terms;
  Term both_ways;                    ///< Each matrix plus its transpose.
  Term own;                          ///< The diagonals.
  std::vector<std::int64_t> linear;  ///< Adds to the field, unless it is empty.
  /// Facilities (or locations) of one kind can trade places without changing any cost.
  std::vector<int> facility_kind;
  std::vector<int> location_kind;
  bool has_twins = false;     ///< Whether any two are of one kind.
  bool fits_32_bits = false;  ///< Whether the cost of every swap does.
};

[[nodiscard]] Couplings make_couplings(const QapInstance& instance);

}  // namespace fovea::qap
