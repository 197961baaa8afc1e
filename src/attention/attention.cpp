#include "fovea/attention/attention.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "fovea/attention/selection.hpp"
#include "fovea/core/comm.hpp"

namespace fovea {
namespace {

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
    const auto blocks = block_priorities(benefits);
    const std::int64_t wanted = blocks_wanted(units.total());
    const bool all_fit = all_sum(comm_, std::ssize(blocks)) <= wanted;
    const std::uint64_t bound = all_fit ? 0 : threshold_of_best(comm_, blocks, wanted);
    Window window;
    for (const std::uint64_t block : blocks) {
      if (block < bound) continue;
      const Node start = id_of(block) - units.first();
      for (Node unit = start; unit < std::min(start + block_, units.owned()); ++unit) {
        window.units.push_back(unit);
      }
    }
    window.size = all_sum(comm_, std::ssize(window.units));
    return window;
  }

 private:
  [[nodiscard]] std::int64_t blocks_wanted(Node total) const {
    const auto by_share = static_cast<std::int64_t>(std::ceil(options_.share * total));
    return std::max<std::int64_t>(1, (options_.count > 0 ? options_.count : by_share) / block_);
  }

  /// For each restless block, named by its first unit, in ascending order.
  std::vector<std::uint64_t> block_priorities(Benefits& benefits) const {
    const auto unordered = benefits.restless();
    std::vector<Node> restless(unordered.begin(), unordered.end());
    sort_(restless.data(), restless.size(), hwy::SortAscending());
    std::vector<std::uint64_t> priorities;
    priorities.reserve(restless.size());
    for (auto unit = restless.begin(); unit != restless.end();) {
      const Node start = *unit / block_ * block_;
      float sum = 0;
      for (; unit != restless.end() && *unit < start + block_; ++unit) sum += benefits[*unit];
      priorities.push_back(priority(sum, benefits.units().first() + start));
    }
    return priorities;
  }

  MPI_Comm comm_;
  AttentionOptions options_;
  Node block_;
  hwy::Sorter sort_;
};

}  // namespace

std::unique_ptr<Attention> make_attention(MPI_Comm comm, const AttentionOptions& options) {
  if (options.kind == AttentionKind::all) return std::make_unique<FullAttention>(comm);
  return std::make_unique<BlockAttention>(comm, options);
}

}  // namespace fovea
