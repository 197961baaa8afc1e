#include "attention/rolling.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "attention/selection.hpp"
#include "fovea/core/comm.hpp"

namespace fovea {
namespace {

constexpr std::int64_t default_rolling_size = 1024;
constexpr double far_below = 0.25;     // a window jumps if it holds less of the best block's sum
constexpr double longest_roll = 0.25;  // in one round, as a share of the window's side
constexpr int peaks_per_window = 8;    // enough that some lie outside the other windows
constexpr double fixed_point_unit = 0x1p22;

using Position = std::array<double, 3>;

/// One of the best blocks.
struct Peak {
  std::uint64_t priority = 0;
  Node unit = 0;  ///< The global id of its best unit.
};

/// A window's edge S, which rises from 0 to 1 between -1/2 and 1/2, and its slope.
double edge_height(double z) {
  z = std::clamp(z, -0.5, 0.5);
  return 0.5 + z * (1.5 - 2 * z * z);
}
double edge_slope(double z) { return std::max(0.0, 6 * (0.25 - z * z)); }

/// One axis of the window's profile W, over the cells that it reaches.
struct Profile {
  Node first = 0;
  std::vector<double> height;
  std::vector<double> slope;  ///< With respect to the window's position.

  Profile(double corner, Node side, Node grid_side) : first(static_cast<Node>(corner)) {
    for (Node cell = first; cell < std::min(first + side + 1, grid_side); ++cell) {
      const double rear = cell + 0.5 - corner;
      const double front = side - rear;
      height.push_back(edge_height(rear) * edge_height(front));
      slope.push_back(edge_height(rear) * edge_slope(front) -
                      edge_slope(rear) * edge_height(front));
    }
  }
};

/// A box of about `size` cells that fits into the grid and is as near a cube as it can be.
Point box_sides(const Grid& grid, std::int64_t size) {
  std::array axes{0, 1, 2};
  std::ranges::stable_sort(axes, {}, [&](int axis) { return grid.sides()[axis]; });
  Point sides{};
  auto left = static_cast<double>(size);
  for (int k = 0; k < 3; ++k) {
    const auto even = static_cast<Node>(std::pow(left, 1.0 / (3 - k)) + 1e-6);
    sides[axes[k]] = std::clamp(even, 1, grid.sides()[axes[k]]);
    left /= sides[axes[k]];
  }
  return sides;
}

class RollingAttention final : public Attention {
 public:
  RollingAttention(MPI_Comm comm, const Grid& grid, const AttentionOptions& options)
      : comm_(comm), grid_(grid), block_(options.block), limiter_(options.limiter) {
    const std::int64_t size = window_size(options, grid.cells());
    sides_ = box_sides(grid, size > 0 ? size : default_rolling_size);
    windows_.resize(std::clamp(options.windows, 1, grid.cells()), RollingWindow(grid, sides_));
    positions_.resize(windows_.size());
  }

  Window choose(Benefits& benefits) override {
    const std::vector<Peak> peaks = find_peaks(benefits);
    if (peaks.empty()) return {};
    // No unit's benefit exceeds the best block's, so sums in this unit fit into 64 bits.
    const double unit = benefit_of(peaks.front().priority) / fixed_point_unit;
    climb(benefits, unit);
    jump_if_spent(benefits, peaks, unit);

    Window window;
    for (const RollingWindow& box : windows_) {
      for (const Node id : box.played()) {
        if (benefits.units().owns(id)) window.units.push_back(id - benefits.units().first());
      }
    }
    auto& units = window.units;
    sort_(units.data(), units.size(), hwy::SortAscending());
    units.erase(std::unique(units.begin(), units.end()), units.end());
    window.size = all_sum(comm_, std::ssize(units));
    return window;
  }

  [[nodiscard]] std::vector<double> memory() const override {
    std::vector<double> flat;
    for (const Position& x : positions_) flat.insert(flat.end(), x.begin(), x.end());
    return flat;
  }

  void recall(std::span<const double> memory) override {
    for (std::size_t k = 0; k < std::min(windows_.size(), memory.size() / 3); ++k) {
      place(k, {memory[3 * k], memory[3 * k + 1], memory[3 * k + 2]});
    }
  }

 private:
  static double benefit_at(const Benefits& benefits, Node id) {
    return benefits.units().owns(id) ? benefits[id - benefits.units().first()] : 0;
  }

  void place(std::size_t window, Position position) {
    Point corner{};
    for (int axis = 0; axis < 3; ++axis) {
      position[axis] = std::clamp<double>(position[axis], 0, grid_.sides()[axis] - sides_[axis]);
      corner[axis] = static_cast<Node>(std::lround(position[axis]));
    }
    positions_[window] = position;
    windows_[window].move_to(corner);
  }

  /// The best blocks of all ranks, best first.
  [[nodiscard]] std::vector<Peak> find_peaks(Benefits& benefits) const {
    const std::size_t wanted = 1 + peaks_per_window * (windows_.size() - 1);
    const auto blocks = benefits.priorities(block_);
    std::vector<std::uint64_t> best(std::min(wanted, blocks.size()));
    std::ranges::partial_sort_copy(blocks, best, std::greater{});
    std::vector<Peak> mine;
    for (const std::uint64_t block : best) {
      Node peak = id_of(block);
      for (Node id = peak + 1; id < id_of(block) + block_; ++id) {
        if (benefit_at(benefits, id) > benefit_at(benefits, peak)) peak = id;
      }
      mine.push_back({block, peak});
    }
    std::vector<Peak> peaks = all_gather(comm_, mine);
    std::ranges::sort(peaks, std::greater{}, &Peak::priority);
    peaks.resize(std::min(wanted, peaks.size()));
    return peaks;
  }

  /// Adds this rank's part of the gradient of sum(W B) to `sums[0..2]`, and of the sum to
  /// `sums[3]`.
  void survey(const Benefits& benefits, const Position& position, double unit,
              std::span<std::int64_t> sums) const {
    const auto along = [&](int a) { return Profile(position[a], sides_[a], grid_.sides()[a]); };
    const Profile x = along(0);
    const Profile y = along(1);
    const Profile z = along(2);
    const double scale = 1 / unit;
    for (Node k = 0; k < std::ssize(z.height); ++k) {
      for (Node j = 0; j < std::ssize(y.height); ++j) {
        std::int64_t held = 0;
        std::int64_t pull = 0;
        for (Node i = 0; i < std::ssize(x.height); ++i) {
          const Node id = grid_.id({x.first + i, y.first + j, z.first + k});
          const double benefit = benefit_at(benefits, id) * scale;
          held += static_cast<std::int64_t>(benefit * x.height[i]);
          pull += static_cast<std::int64_t>(benefit * x.slope[i]);
        }
        // Whole weights keep the sums exact, however a line is split between ranks.
        const auto whole = [](double weight) { return std::llround(weight * profile_steps); };
        sums[0] += pull * whole(y.height[j] * z.height[k]);
        sums[1] += held * whole(y.slope[j] * z.height[k]);
        sums[2] += held * whole(y.height[j] * z.slope[k]);
        sums[3] += held * whole(y.height[j] * z.height[k]);
      }
    }
  }

  /// One step of dx/dtau = b'(sum) grad(sum). Its length in tau is side^2 / sum, so that the roll
  /// does not depend on the scale of the benefits.
  void climb(const Benefits& benefits, double unit) {
    std::vector<std::int64_t> sums(4 * windows_.size());
    for (std::size_t k = 0; k < windows_.size(); ++k) {
      survey(benefits, positions_[k], unit, std::span(sums).subspan(4 * k));
    }
    all_reduce(comm_, std::span(sums), MPI_SUM);
    for (std::size_t k = 0; k < windows_.size(); ++k) {
      const auto held = static_cast<double>(sums[4 * k + 3]);
      if (held <= 0) continue;
      const double benefit = held * unit / profile_steps;
      const double limiter_slope = std::pow(limited(benefit, limiter_) / benefit, 2);
      Position position = positions_[k];
      for (int axis = 0; axis < 3; ++axis) {
        const double side = sides_[axis];
        const double pull = limiter_slope * side * static_cast<double>(sums[4 * k + axis]) / held;
        position[axis] += side * std::clamp(pull, -longest_roll, longest_roll);
      }
      place(k, position);
    }
  }

  void jump_if_spent(const Benefits& benefits, std::span<const Peak> peaks, double unit) {
    std::vector<std::int64_t> held(windows_.size());
    for (std::size_t k = 0; k < windows_.size(); ++k) {
      for (const Node id : windows_[k].played()) {
        held[k] += static_cast<std::int64_t>(benefit_at(benefits, id) / unit);
      }
    }
    all_reduce(comm_, std::span(held), MPI_SUM);
    auto peak = peaks.begin();
    for (std::size_t k = 0; k < windows_.size(); ++k) {
      while (peak != peaks.end() && covered_before(k, grid_.point(peak->unit))) ++peak;
      if (peak == peaks.end()) return;
      const double holds = static_cast<double>(held[k]) * unit;
      if (holds >= far_below * benefit_of(peak->priority) && !covered_before(k, centre(k)))
        continue;
      // Between two cells, where the profile's edge is steepest and so feels the most.
      const Point target = grid_.point(peak->unit);
      Position position{};
      for (int axis = 0; axis < 3; ++axis) {
        const Node corner = target[axis] - sides_[axis] / 2;
        position[axis] = corner - 0.5;
      }
      place(k, position);
    }
  }

  [[nodiscard]] Point centre(std::size_t window) const {
    Point point{};
    for (int axis = 0; axis < 3; ++axis) {
      point[axis] = static_cast<Node>(positions_[window][axis]) + sides_[axis] / 2;
    }
    return point;
  }

  [[nodiscard]] bool covered_before(std::size_t window, const Point& point) const {
    return std::ranges::any_of(std::span(windows_).first(window),
                               [&](const RollingWindow& box) { return box.contains(point); });
  }

  static constexpr double profile_steps = 256;

  MPI_Comm comm_;
  Grid grid_;
  Node block_;
  double limiter_;
  Point sides_{};
  std::vector<RollingWindow> windows_;
  std::vector<Position> positions_;  ///< Of the windows' first corners.
  hwy::Sorter sort_;
};

}  // namespace

std::unique_ptr<Attention> make_rolling_attention(MPI_Comm comm, const Grid& grid,
                                                  const AttentionOptions& options) {
  return std::make_unique<RollingAttention>(comm, grid, options);
}

}  // namespace fovea
