#include "matching/qap/couplings.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <span>

namespace fovea::qap {
namespace {

struct SquareView {
  std::span<const std::int64_t> values;
  int size = 0;

  std::int64_t operator()(int row, int column) const {
    return values[static_cast<std::size_t>(row) * size + column];
  }
};

bool is_symmetric(SquareView matrix) {
  for (int i = 0; i < matrix.size; ++i) {
    for (int j = 0; j < i; ++j) {
      if (matrix(i, j) != matrix(j, i)) return false;
    }
  }
  return true;
}

/// straight * matrix + turned * its transpose, without the diagonal.
std::vector<std::uint64_t> combined(SquareView matrix, std::uint64_t straight,
                                    std::uint64_t turned) {
  std::vector<std::uint64_t> result;
  result.reserve(matrix.values.size());
  for (int i = 0; i < matrix.size; ++i) {
    for (int j = 0; j < matrix.size; ++j) {
      result.push_back(i == j ? 0 : straight * matrix(i, j) + turned * matrix(j, i));
    }
  }
  return result;
}

std::vector<std::uint64_t> diagonal_of(SquareView matrix) {
  std::vector<std::uint64_t> result(matrix.size);
  for (int i = 0; i < matrix.size; ++i) result[i] = matrix(i, i);
  return result;
}

bool can_trade_places(SquareView matrix, int i, int j) {
  if (matrix(i, i) != matrix(j, j) || matrix(i, j) != matrix(j, i)) return false;
  for (int k = 0; k < matrix.size; ++k) {
    if (k != i && k != j && (matrix(i, k) != matrix(j, k) || matrix(k, i) != matrix(k, j))) {
      return false;
    }
  }
  return true;
}

/// For each index, the first one that it can trade places with.
std::vector<int> kinds_of(SquareView matrix) {
  std::vector<int> kind(matrix.size);
  for (int i = 0; i < matrix.size; ++i) {
    int first = 0;
    while (first < i && (kind[first] != first || !can_trade_places(matrix, first, i))) ++first;
    kind[i] = first;
  }
  return kind;
}

/// Entry k bounds the k-th largest magnitude in every row and every column.
std::vector<double> envelope_of(SquareView matrix) {
  std::vector<double> envelope(matrix.size);
  std::vector<double> line(matrix.size);
  for (int i = 0; i < matrix.size; ++i) {
    for (int j = 0; j < matrix.size; ++j) {
      line[j] = std::max(std::abs(static_cast<double>(matrix(i, j))),
                         std::abs(static_cast<double>(matrix(j, i))));
    }
    std::ranges::sort(line, std::greater{});
    for (int j = 0; j < matrix.size; ++j) envelope[j] = std::max(envelope[j], line[j]);
  }
  return envelope;
}

/// A swap replaces the products of two rows and two columns. With no negative entry, those that
/// go and those that come cannot add up.
double largest_swap_cost(SquareView flow, SquareView distance) {
  const auto flows = envelope_of(flow);
  const auto distances = envelope_of(distance);
  double line = 0;
  for (int k = 0; k < flow.size; ++k) line += flows[k] * distances[k];
  const bool is_signed =
      std::min(std::ranges::min(flow.values), std::ranges::min(distance.values)) < 0;
  return (is_signed ? 8 : 4) * line;
}

double widest_row(SquareView matrix) {
  double widest = 0;
  for (std::size_t first = 0; first < matrix.values.size(); first += matrix.size) {
    const auto [low, high] = std::ranges::minmax(matrix.values.subspan(first, matrix.size));
    widest = std::max(widest, static_cast<double>(high) - static_cast<double>(low));
  }
  return widest;
}

}  // namespace

Couplings make_couplings(const QapInstance& instance) {
  const SquareView flow{instance.flow, instance.size};
  const SquareView distance{instance.distance, instance.size};
  Couplings result;
  result.size = instance.size;
  result.both_ways = {combined(flow, 1, 1), combined(distance, 1, 1)};
  result.own = {diagonal_of(flow), diagonal_of(distance)};
  if (is_symmetric(flow)) {
    result.terms.push_back({combined(flow, 1, 0), result.both_ways.distance});
  } else if (is_symmetric(distance)) {
    result.terms.push_back({result.both_ways.flow, combined(distance, 1, 0)});
  } else {
    result.terms.push_back({combined(flow, 1, 0), combined(distance, 1, 0)});
    result.terms.push_back({combined(flow, 0, 1), combined(distance, 0, 1)});
  }
  result.facility_kind = kinds_of(flow);
  result.location_kind = kinds_of(distance);
  result.linear = instance.linear;
  for (int k = 0; k < instance.size && instance.linear.empty(); ++k) {
    if (result.facility_kind[k] != k || result.location_kind[k] != k) result.has_twins = true;
  }
  result.fits_32_bits =
      largest_swap_cost(flow, distance) + 2 * widest_row({instance.linear, instance.size}) <
      std::numeric_limits<std::int32_t>::max();
  return result;
}

}  // namespace fovea::qap
