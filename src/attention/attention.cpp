#include "fovea/attention/attention.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "attention/rolling.hpp"
#include "attention/selection.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"

namespace fovea {
namespace {

// An open window takes the blocks within a factor of the best benefit, and at least a share of the
// restless ones, which pays for looking through them. While most blocks are restless, a narrow
// window would disturb more neurons than it moves, so the factor is wider.
constexpr float near_the_best = 0.1F;
constexpr float near_the_best_of_many = 0.01F;
constexpr std::int64_t least_share_divisor = 16;

class FullAttention final : public Attention {
 public:
  explicit FullAttention(MPI_Comm comm) : comm_(comm) {}

  Window choose(Benefits& benefits) override {
    if (!any_rank(comm_, !benefits.restless().empty())) return {};
    Window window{std::vector<Node>(benefits.units().owned()), benefits.units().total()};
    std::iota(window.units.begin(), window.units.end(), 0);
    return window;
  }

 private:
  MPI_Comm comm_;
};

/// The blocks of largest summed benefit. Independent attention has blocks of one unit.
class BlockAttention final : public Attention {
 public:
  BlockAttention(MPI_Comm comm, const AttentionOptions& options)
      : comm_(comm),
        options_(options),
        block_(options.kind == AttentionKind::jumping ? options.block : 1) {}

  Window choose(Benefits& benefits) override {
    const Partition& units = benefits.units();
    const auto blocks = benefits.priorities(block_);
    const std::int64_t restless = all_sum(comm_, std::ssize(blocks));
    const std::int64_t wanted = blocks_wanted(units.total(), blocks, restless);
    const std::uint64_t bound = restless <= wanted ? 0 : bound_of_best(blocks, wanted);
    std::vector<Node> starts;
    for (const std::uint64_t block : blocks) {
      if (block >= bound) starts.push_back(id_of(block) - units.first());
    }
    sort_(starts.data(), starts.size(), hwy::SortAscending());
    Window window{block_ == 1 ? std::move(starts) : units_of(starts, units.owned())};
    window.size = all_sum(comm_, std::ssize(window.units));
    return window;
  }

 private:
  [[nodiscard]] std::int64_t blocks_wanted(Node total, std::span<const std::uint64_t> blocks,
                                           std::int64_t restless) const {
    const std::int64_t size = window_size(options_, total);
    if (size > 0 || options_.windows > 0) {
      return std::max<std::int64_t>(1, size / block_) * std::max(1, options_.windows);
    }
    const float best = benefit_of(all_max(comm_, blocks.empty() ? 0 : std::ranges::max(blocks)));
    const float least =
        best * (2 * restless * block_ > total ? near_the_best_of_many : near_the_best);
    const std::int64_t near = std::ranges::count_if(
        blocks, [least](std::uint64_t block) { return benefit_of(block) >= least; });
    return std::max(all_sum(comm_, near), restless / least_share_divisor);
  }

  [[nodiscard]] std::uint64_t bound_of_best(std::span<const std::uint64_t> blocks,
                                            std::int64_t wanted) const {
    return options_.control == Control::neural
               ? threshold_by_competition(comm_, blocks, wanted, options_.limiter)
               : threshold_of_best(comm_, blocks, wanted);
  }

  [[nodiscard]] std::vector<Node> units_of(std::span<const Node> starts, Node owned) const {
    std::vector<Node> units;
    units.reserve(starts.size() * block_);
    for (const Node start : starts) {
      const Node length = std::min(block_, owned - start);
      units.resize(units.size() + length);
      std::iota(units.end() - length, units.end(), start);
    }
    return units;
  }

  MPI_Comm comm_;
  AttentionOptions options_;
  Node block_;
  hwy::Sorter sort_;
};

}  // namespace

std::int64_t window_size(const AttentionOptions& options, Node total) {
  if (options.count > 0) return std::min<std::int64_t>(options.count, total);
  return static_cast<std::int64_t>(std::ceil(options.share * total));
}

std::unique_ptr<Attention> make_attention(MPI_Comm comm, const AttentionOptions& options) {
  if (options.kind == AttentionKind::all) return std::make_unique<FullAttention>(comm);
  if (options.kind != AttentionKind::rolling)
    return std::make_unique<BlockAttention>(comm, options);
  if (!options.grid) {
    throw InputError(
        "`attention=rolling` needs neurons on a grid (see `grid`); use jumping, independent "
        "or all");
  }
  return make_rolling_attention(comm, *options.grid, options);
}

}  // namespace fovea
