#include "io/names/numerals.hpp"

#include <bit>

namespace fovea {
namespace {

/// Calls `visit` with the place of each set bit in a bitmap whose word `index` is `bits`.
template <class Visit>
void for_set_bits(std::uint64_t bits, std::size_t index, Visit visit) {
  for (; bits != 0; bits &= bits - 1) {
    visit(static_cast<Node>(index * 64 + std::countr_zero(bits)));
  }
}

}  // namespace

LargeVector<Node> NumeralSet::deal() {
  const std::size_t ranks = size_of(comm_);
  Outbox<Word> outbox(ranks);
  for (std::size_t index = 0; index < used_.size(); ++index) {
    if (used_[index] != 0) outbox[index % ranks].push_back({used_[index], index / ranks});
  }
  asked_by_rank_ = exchange(comm_, outbox, asked_);
  held_.resize(used_.size() / ranks + 1);
  for (const Word& word : asked_) held_[word.turn] |= word.bits;

  LargeVector<Node> values;
  values.reserve(held_.size() * word_bits);
  const std::size_t rank = rank_of(comm_);
  for (std::size_t turn = 0; turn < held_.size(); ++turn) {
    for_set_bits(held_[turn], turn * ranks + rank, [&](Node value) { values.push_back(value); });
  }
  return values;
}

void NumeralSet::spread(std::span<const Node> held_nodes, Node* nodes_end) const {
  LargeVector<Node> by_place(held_.size() * word_bits);
  auto next = held_nodes.begin();
  for (std::size_t turn = 0; turn < held_.size(); ++turn) {
    for_set_bits(held_[turn], turn, [&](Node place) { by_place[place] = *next++; });
  }

  Outbox<Node> replies;
  std::span<const Word> asked = asked_;
  for (const std::int64_t count : asked_by_rank_) {
    std::vector<Node>& reply = replies.emplace_back();
    reply.reserve(count * word_bits);
    for (const Word& word : asked.first(count)) {
      for_set_bits(word.bits, word.turn, [&](Node place) { reply.push_back(by_place[place]); });
    }
    asked = asked.subspan(count);
  }

  const std::vector<Node> nodes = exchange(comm_, replies);
  auto node = nodes.begin();
  for (std::size_t holder = 0; holder < replies.size(); ++holder) {
    for (std::size_t index = holder; index < used_.size(); index += replies.size()) {
      for_set_bits(used_[index], index, [&](Node value) { nodes_end[~value] = *node++; });
    }
  }
}

}  // namespace fovea
