#pragma once

// QAPLIB's files. Readers are serial, and throw InputError on the calling rank.

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "fovea/io/text_source.hpp"

namespace fovea {

/// Most facilities in an instance. Its matrices and tables then take about 2 GB on each rank.
inline constexpr int max_facilities = 5000;

/// A quadratic assignment problem: give each facility i its own location p(i), for the least sum
/// over all i and j of flow[i][j] distance[p(i)][p(j)]. The matrices are stored by rows.
struct QapInstance {
  int size = 0;
  std::vector<std::int64_t> flow;
  std::vector<std::int64_t> distance;
  std::vector<std::int64_t> linear{};  ///< Adds linear[i][p(i)] for all i, unless it is empty.

  /// @param location p, counted from 0.
  [[nodiscard]] std::int64_t cost(std::span<const int> location) const;

  /// Whether every cost is sure to lie within 2^62 of zero, so that differences fit 64 bits.
  [[nodiscard]] bool costs_fit() const;
};

struct QapAssignment {
  std::int64_t cost = 0;
  std::vector<int> location;  ///< Of each facility, counted from 0.
  bool operator==(const QapAssignment&) const = default;
};

/// Reads a `.dat` file: the size, perhaps the optimum, then both matrices as whole numbers.
[[nodiscard]] QapInstance read_qap_instance(TextSource& source);

struct QapSolutionFile {
  QapAssignment assignment;
  bool inverted = false;  ///< The stated cost is that of the inverse of the file's permutation.
};

/// Reads a `.sln` file, counted from 0 or 1, whichever way round gives its stated cost.
[[nodiscard]] QapSolutionFile read_qap_solution(TextSource& source, const QapInstance& instance);

/// The text of a `.sln` file: size and cost, then the locations counted from 1.
[[nodiscard]] std::string format_qap_solution(const QapAssignment& assignment);

}  // namespace fovea
