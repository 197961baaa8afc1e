#include "fovea/attention/benefits.hpp"

#include <algorithm>

#include "attention/selection.hpp"

namespace fovea {
namespace {

/// Takes those that have come to rest off `list` and gives them the value `mark`. Shows the others
/// to `visit`.
template <class Visit>
void drop_rested(std::vector<Node>& list, std::span<float> values, float mark, Visit visit) {
  constexpr std::size_t ahead = 32;
  std::size_t kept = 0;
  for (std::size_t k = 0; k < list.size(); ++k) {
    __builtin_prefetch(&values[list[std::min(k + ahead, list.size() - 1)]]);
    const Node item = list[k];
    if (values[item] > 0) {
      visit(item, values[item]);
      list[kept++] = item;
    } else {
      values[item] = mark;
    }
  }
  list.resize(kept);
}

}  // namespace

std::span<const Node> Benefits::restless() {
  drop_rested(restless_, values_, unlisted, [](Node, float) {});
  return restless_;
}

std::vector<std::uint64_t> Benefits::priorities(Node block) {
  if (block != block_) group(block);
  if (block > 1) sum_touched_blocks();
  std::vector<Node>& listed = block > 1 ? restless_blocks_ : restless_;
  std::vector<std::uint64_t> result;
  result.reserve(listed.size());
  drop_rested(listed, block > 1 ? std::span(sums_) : std::span(values_), unlisted,
              [&](Node index, float sum) {
                result.push_back(priority(sum, units_.first() + index * block));
              });
  return result;
}

void Benefits::group(Node block) {
  block_ = block;
  const Node blocks = block > 1 ? units_.owned() / block + 1 : 0;
  sums_.assign(blocks, unlisted);
  stale_.assign(blocks, 0);
  touched_.clear();
  restless_blocks_.clear();
  if (block == 1) return;
  for (const Node unit : restless_) touch(unit);
}

// Summing afresh, in one order, keeps a block's benefit free of its history.
void Benefits::sum_touched_blocks() {
  for (const Node block : touched_) {
    const Node end = std::min(units_.owned(), (block + 1) * block_);
    float sum = 0;
    for (Node unit = block * block_; unit < end; ++unit) sum += (*this)[unit];
    if (sums_[block] == unlisted) restless_blocks_.push_back(block);
    sums_[block] = sum;
    stale_[block] = 0;
  }
  touched_.clear();
}

}  // namespace fovea
