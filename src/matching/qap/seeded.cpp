#include "matching/qap/seeded.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "fovea/core/error.hpp"
#include "fovea/io/table.hpp"

namespace fovea::qap {
namespace {

struct SeedSplit {
  std::vector<int> seeded;
  std::vector<int> facilities;  ///< The free ones.
  std::vector<int> locations;
};

SeedSplit split_by_seeds(int size, const std::vector<int>& seeds) {
  if (std::ssize(seeds) != size) throw InputError("the seeds need an entry for each facility");
  SeedSplit split;
  std::vector<bool> is_taken(size);
  for (int facility = 0; facility < size; ++facility) {
    const int location = seeds[facility];
    if (location < -1 || location >= size || (location >= 0 && is_taken[location])) {
      throw InputError("the seeds may give each location to at most one facility");
    }
    (location < 0 ? split.facilities : split.seeded).push_back(facility);
    if (location >= 0) is_taken[location] = true;
  }
  if (split.facilities.empty()) {  // An instance has at least one facility.
    split.facilities.push_back(split.seeded.back());
    is_taken[seeds[split.seeded.back()]] = false;
    split.seeded.pop_back();
  }
  for (int location = 0; location < size; ++location) {
    if (!is_taken[location]) split.locations.push_back(location);
  }
  return split;
}

/// linear[i][k] = sum over seeds s of flow[i][s] distance[k][p(s)] + flow[s][i] distance[p(s)][k].
/// The first row also carries the seeds' cost among themselves, so that costs stay the same.
QapInstance free_instance(const QapInstance& whole, const std::vector<int>& seeds,
                          const SeedSplit& split) {
  const auto at = [&](const std::vector<std::int64_t>& matrix, int row, int column) {
    return matrix.empty() ? 0 : matrix[static_cast<std::size_t>(row) * whole.size + column];
  };
  QapInstance part{static_cast<int>(split.facilities.size())};
  std::int64_t constant = 0;
  for (const int s : split.seeded) {
    constant += at(whole.linear, s, seeds[s]);
    for (const int t : split.seeded) {
      constant += at(whole.flow, s, t) * at(whole.distance, seeds[s], seeds[t]);
    }
  }
  for (int row = 0; row < part.size; ++row) {
    const int i = split.facilities[row];
    for (int column = 0; column < part.size; ++column) {
      part.flow.push_back(at(whole.flow, i, split.facilities[column]));
      part.distance.push_back(at(whole.distance, split.locations[row], split.locations[column]));
      part.linear.push_back(at(whole.linear, i, split.locations[column]) +
                            (row == 0 ? constant : 0));
    }
    for (const int s : split.seeded) {
      const std::int64_t out = at(whole.flow, i, s);
      const std::int64_t in = at(whole.flow, s, i);
      if (out == 0 && in == 0) continue;
      auto entry = part.linear.end() - part.size;
      for (const int k : split.locations) {
        *entry++ += out * at(whole.distance, k, seeds[s]) + in * at(whole.distance, seeds[s], k);
      }
    }
  }
  return part;
}

}  // namespace

QapAssignment solve_seeded(const QapInstance& instance, const matching::QapOptions& options,
                           Run& run) {
  const SeedSplit split = split_by_seeds(instance.size, options.seeds);
  matching::QapOptions free_options = options;
  free_options.seeds.clear();
  free_options.start.clear();
  for (std::size_t k = 0; !options.start.empty() && k < options.seeds.size(); ++k) {
    if (options.seeds[k] >= 0 && options.seeds[k] != options.start[k]) {
      throw InputError("the start must keep the seeds");
    }
    if (!std::ranges::binary_search(split.facilities, static_cast<int>(k))) continue;
    const auto place = std::ranges::lower_bound(split.locations, options.start[k]);
    free_options.start.push_back(static_cast<int>(place - split.locations.begin()));
  }
  const QapAssignment part =
      matching::solve_qap(free_instance(instance, options.seeds, split), free_options, run);
  QapAssignment answer{part.cost, options.seeds};
  for (std::size_t k = 0; k < part.location.size(); ++k) {
    answer.location[split.facilities[k]] = split.locations[part.location[k]];
  }
  run.figure("size", std::int64_t{instance.size});
  return answer;
}

}  // namespace fovea::qap

std::vector<int> fovea::matching::read_qap_seeds(const std::string& path, int size) {
  const Table table = read_table(MPI_COMM_SELF, path, {.columns = {"a", "b"}});
  std::vector<int> seeds(size, -1);
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const auto index = [&](std::size_t column) {
      const double number = table.number(row, column);
      if (number >= 1 && number <= size && number == std::floor(number)) {
        return static_cast<int>(number) - 1;
      }
      throw InputError(
          path, table.line(row),
          fmt::format("expected one of the {} {}", size, column == 0 ? "facilities" : "locations"));
    };
    if (std::exchange(seeds[index(0)], index(1)) >= 0) {
      throw InputError(path, table.line(row), "this facility has a location already");
    }
  }
  return seeds;
}
