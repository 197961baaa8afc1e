#include "fovea/attention/benefits.hpp"

#include <algorithm>

#include "fovea/attention/selection.hpp"

namespace fovea {
namespace {

/// Takes those that have come to rest off `list`, and gives them the value `mark`.
void drop_rested(std::vector<Node>& list, std::span<float> values, float mark) {
  std::erase_if(list, [&](Node item) {
    if (values[item] > 0) return false;
    values[item] = mark;
    return true;
  });
}

}  // namespace

std::span<const Node> Benefits::restless() {
  drop_rested(restless_, values_, unlisted);
  return restless_;
}

std::vector<std::uint64_t> Benefits::priorities(Node block) {
  if (block != block_) group(block);
  if (block > 1) sum_touched_blocks();
  const std::span<const Node> listed = block > 1 ? restless_blocks_ : restless();
  const float* sums = block > 1 ? sums_.data() : values_.data();
  std::vector<std::uint64_t> result(listed.size());
  std::ranges::transform(listed, result.begin(), [&](Node index) {
    return priority(sums[index], units_.first() + index * block);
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
  drop_rested(restless_blocks_, sums_, unlisted);
}

}  // namespace fovea
