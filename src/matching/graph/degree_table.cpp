#include "matching/graph/degree_table.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "fovea/core/comm.hpp"

namespace fovea::matching {
namespace {

/// A kernel estimate in the square root of the degree, where counting noise has one width.
double smoothed_count(std::span<const std::int64_t> counts, int at) {
  const double root = std::sqrt(DegreeTable::least_degree_in(at));
  const double width = 0.1 + 0.04 * root;
  double density = 0;
  for (int bin = 0; bin < std::ssize(counts); ++bin) {
    if (counts[bin] == 0) continue;
    const double distance = (std::sqrt(DegreeTable::least_degree_in(bin)) - root) / width;
    density += static_cast<double>(counts[bin]) * std::exp(-distance * distance / 2);
  }
  return density / std::max(1.0, 2 * root * width * std::sqrt(2 * std::numbers::pi));
}

}  // namespace

DegreeTable::DegreeTable(const Links& links)
    : counts_(bin_of(std::numeric_limits<Node>::max()) + 1) {
  std::vector<std::int64_t> ends(counts_.size());
  for (Node row = 0; row < links.size(); ++row) {
    const Node degree = links.degree(row);
    ++counts_[bin_of(degree)];
    ends[bin_of(degree)] += degree;
  }
  all_reduce(links.comm, std::span(counts_), MPI_SUM);
  while (counts_.size() > 1 && counts_.back() == 0) counts_.pop_back();
  ends.resize(counts_.size());
  all_reduce(links.comm, std::span(ends), MPI_SUM);
  nodes_ = std::reduce(counts_.begin(), counts_.end());
  ends_ = std::reduce(ends.begin(), ends.end());

  double below = 0;
  for (int bin = 0; bin < std::ssize(counts_); ++bin) {
    const auto here = static_cast<double>(ends[bin]);
    quantiles_.push_back(static_cast<float>((below + here / 2) / std::max<double>(1, ends_)));
    below += here;
    const double alike = counts_[bin] == 0 ? 1 : smoothed_count(counts_, bin);
    rarities_.push_back(static_cast<float>(std::log(std::max<double>(1, nodes_) / alike)));
  }
}

Node DegreeTable::least_degree_in(int bin) {
  if (bin < 2 * bins_per_octave) return bin;
  return (bins_per_octave + bin % bins_per_octave) << (bin / bins_per_octave - 1);
}

float DegreeTable::mean() const {
  const auto linked = static_cast<float>(nodes_ - counts_.front());
  return ends_ == 0 ? 1 : static_cast<float>(ends_) / linked;
}

}  // namespace fovea::matching
