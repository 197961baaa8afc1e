#include "io/names/name_directory.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <numeric>

#include "fovea/core/error.hpp"
#include "io/string_exchange.hpp"

namespace fovea {
namespace {

/// Which of `parts` equal ranges of keys holds `key`.
std::size_t range_of(std::uint64_t key, std::size_t parts) {
  return static_cast<std::size_t>(static_cast<__uint128_t>(key) * parts >> 64);
}

/// Names on their way to the ranks that hold their keys, which answer each with a node.
class NameLookup {
 public:
  NameLookup(MPI_Comm comm, std::size_t expected)
      : comm_(comm), keys_out_(size_of(comm)), text_out_(size_of(comm)) {
    const std::size_t share = expected / keys_out_.size();
    for (auto& keys : keys_out_) keys.reserve(share + share / 8);
    holders_.reserve(expected);
  }

  void add(std::uint64_t key, std::string_view long_name) {
    const std::size_t rank = range_of(key, keys_out_.size());
    if (!long_name.empty()) {
      // The short names since the last long one are written now, as empty strings.
      text_out_[rank].pad_to(keys_out_[rank].size());
      text_out_[rank].add(long_name);
      has_long_names_ = true;
    }
    keys_out_[rank].push_back(key);
    if (keys_out_.size() > 1) holders_.push_back(static_cast<int>(rank));
  }

  /// Collective. Fills `keys`, and `long_names` if any rank sends one.
  void deliver() {
    if (any_rank(comm_, has_long_names_)) deliver_text();
    counts_ = exchange(comm_, keys_out_, keys);
    release(keys_out_);
  }

  [[nodiscard]] bool carries_text() const { return !long_names_.empty(); }
  [[nodiscard]] std::string_view long_name(std::size_t arrival) const {
    return long_names_.empty() ? std::string_view() : long_names_[arrival];
  }

  /// Collective. Sends back one node for each of `keys`.
  /// @return The nodes of the names that this rank added, in their order.
  [[nodiscard]] std::vector<Node> reply(std::vector<Node> nodes) const {
    if (counts_.size() == 1) return nodes;
    Outbox<Node> outbox;
    auto first = nodes.begin();
    for (const std::int64_t count : counts_) {
      outbox.emplace_back(first, first + count);
      first += count;
    }
    std::vector<std::int64_t> next = exchange(comm_, outbox, nodes);
    std::exclusive_scan(next.begin(), next.end(), next.begin(), std::int64_t{0});
    std::vector<Node> ordered;
    ordered.reserve(nodes.size());
    for (const int holder : holders_) ordered.push_back(nodes[next[holder]++]);
    return ordered;
  }

  std::vector<std::uint64_t> keys;  ///< Those that came to this rank.

 private:
  struct Packed {
    std::vector<char> bytes;
    std::size_t count = 0;

    void pad_to(std::size_t strings) {
      bytes.resize(bytes.size() + strings - count);
      count = strings;
    }
    void add(std::string_view text) {
      pack_string(bytes, text);
      ++count;
    }
  };

  void deliver_text() {
    Outbox<char> outbox;
    for (std::size_t rank = 0; rank < text_out_.size(); ++rank) {
      text_out_[rank].pad_to(keys_out_[rank].size());
      outbox.push_back(std::move(text_out_[rank].bytes));
    }
    text_ = exchange(comm_, outbox);
    for (const char* next = text_.data(); next != text_.data() + text_.size();) {
      long_names_.push_back(unpack_string(next));
    }
  }

  MPI_Comm comm_;
  Outbox<std::uint64_t> keys_out_;
  std::vector<Packed> text_out_;
  bool has_long_names_ = false;
  std::vector<char> text_;
  std::vector<std::string_view> long_names_;
  std::vector<std::int64_t> counts_;
  LargeVector<int> holders_;  ///< Of the names in the order of `add`, if there are several ranks.
};

/// Each name's key over its place among the arrivals, sorted by key and then by text.
LargeVector<hwy::K64V64> sorted_arrivals(NameLookup& post) {
  LargeVector<hwy::K64V64> sorted;
  sorted.reserve(post.keys.size());
  for (const std::uint64_t key : post.keys) sorted.push_back({.value = sorted.size(), .key = key});
  release(post.keys);
  hwy::Sorter()(sorted.data(), sorted.size(), hwy::SortAscending());
  if (!post.carries_text()) return sorted;
  const auto text = [&](const hwy::K64V64& name) { return post.long_name(name.value); };
  for (auto run = sorted.begin(); run != sorted.end();) {
    const auto end =
        std::find_if(run, sorted.end(), [&](auto& name) { return name.key != run->key; });
    std::ranges::sort(run, end, {}, text);
    run = end;
  }
  return sorted;
}

/// Enters each name once, and returns every arrival's place in the directory.
std::vector<Node> enter_names(NameLookup& post, NameDirectory& directory) {
  const auto sorted = sorted_arrivals(post);
  std::vector<Node> places(sorted.size());
  auto& keys = directory.sorted_keys;
  keys.resize(sorted.size());
  std::size_t entered = 0;
  for (std::size_t k = 0; k < sorted.size(); ++k) {
    bool is_new = k == 0 || sorted[k].key != sorted[k - 1].key;
    if (post.carries_text()) {
      const std::string_view text = post.long_name(sorted[k].value);
      is_new = is_new || text != directory.long_names[entered - 1];
      if (is_new) directory.long_names.push_back(text);
    }
    entered += is_new ? 1 : 0;
    keys[entered - 1] = sorted[k].key;
    places[sorted[k].value] = static_cast<Node>(entered - 1);
  }
  keys.resize(entered);
  keys.shrink_to_fit();
  return places;
}

/// Finds keys in about two cache misses: they are spread evenly, so their leading bits index them.
class KeySearch {
 public:
  explicit KeySearch(const NameDirectory& directory)
      : directory_(directory), starts_(directory.sorted_keys.size() / keys_per_range + 2) {
    for (const std::uint64_t key : directory.sorted_keys) ++starts_[range(key) + 1];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  }

  [[nodiscard]] std::vector<Node> find_all(const NameLookup& post) const {
    constexpr std::size_t lead = 16;
    const auto& keys = post.keys;
    std::vector<Node> nodes(keys.size());
    for (std::size_t k = 0; k < keys.size(); ++k) {
      if (k + 2 * lead < keys.size()) {
        __builtin_prefetch(&starts_[range(keys[k + 2 * lead])]);
        __builtin_prefetch(directory_.sorted_keys.data() + starts_[range(keys[k + lead])]);
      }
      nodes[k] = find(keys[k], post.long_name(k));
    }
    return nodes;
  }

 private:
  static constexpr std::size_t keys_per_range = 2;

  /// Multiplying by the rank count stretches this rank's keys over all 64 bits.
  [[nodiscard]] std::size_t range(std::uint64_t key) const {
    return range_of(key * directory_.nodes.ranks(), starts_.size() - 1);
  }

  [[nodiscard]] Node find(std::uint64_t key, std::string_view long_name) const {
    for (Node place = starts_[range(key)]; place < starts_[range(key) + 1]; ++place) {
      if (directory_.sorted_keys[place] == key && directory_.long_name(place) == long_name) {
        return directory_.nodes.first() + place;
      }
    }
    return no_node;
  }

  const NameDirectory& directory_;
  LargeVector<Node> starts_;
};

}  // namespace

std::shared_ptr<const NameDirectory> merge_names(MPI_Comm comm, NameTable table,
                                                 std::span<const Node> numerals,
                                                 NumeralSpeller spell, std::vector<Node>& ids) {
  const auto slots = table.take_slots();
  NameLookup post(comm, slots.size() + numerals.size());
  for (const auto& slot : slots) post.add(slot.key, table.long_name(slot));
  for (const Node value : numerals) {
    const std::string_view name = spell(value);
    post.add(table.keys()(name), NameKeys::is_short(name) ? "" : name);
  }
  post.deliver();

  NameDirectory directory{.comm = comm, .keys = table.keys()};
  std::vector<Node> places = enter_names(post, directory);
  const auto held = static_cast<std::int64_t>(directory.sorted_keys.size());
  if (all_sum(comm, held) > most_nodes) throw InputError(too_many_nodes);
  directory.nodes = Partition::of_sizes(comm, static_cast<Node>(held));
  for (Node& place : places) place += directory.nodes.first();

  // The replies to the slots go to the places of their numbers.
  ids = post.reply(std::move(places));
  const std::vector<Node> of_slots(ids.begin(), ids.begin() + std::ssize(slots));
  for (std::size_t k = 0; k < slots.size(); ++k) ids[slots[k].number] = of_slots[k];
  return std::make_shared<const NameDirectory>(std::move(directory));
}

std::vector<Node> find_names(const NameDirectory& directory, const StringList& names) {
  NameLookup post(directory.comm, names.size());
  for (std::size_t k = 0; k < names.size(); ++k) {
    const std::string_view name = names[k];
    const bool has_text = !NameKeys::is_short(name) && name.find('\0') == std::string_view::npos;
    post.add(directory.keys(name), has_text ? name : "");
  }
  post.deliver();
  return post.reply(post.keys.empty() ? std::vector<Node>() : KeySearch(directory).find_all(post));
}

}  // namespace fovea
