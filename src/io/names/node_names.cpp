#include "fovea/io/node_names.hpp"

#include "fovea/io/tokenizer.hpp"
#include "io/names/name_directory.hpp"
#include "io/string_exchange.hpp"

namespace fovea {
namespace {

StringList look_up_names(const NameDirectory& directory, std::span<const Node> nodes) {
  const Partition& holders = directory.nodes;
  Outbox<Node> questions(holders.ranks());
  for (const Node node : nodes) {
    if (node >= 0) questions[holders.owner(node)].push_back(node);
  }
  std::vector<Node> asked;
  const auto counts = exchange(directory.comm, questions, asked);

  // Fetching the keys in a loop of their own lets the cache misses overlap.
  std::vector<std::uint64_t> keys(asked.size());
  for (std::size_t k = 0; k < asked.size(); ++k) {
    keys[k] = directory.sorted_keys[asked[k] - holders.first()];
  }
  Outbox<char> answers(holders.ranks());
  std::size_t next = 0;
  for (std::size_t rank = 0; rank < counts.size(); ++rank) {
    for (std::int64_t k = 0; k < counts[rank]; ++k, ++next) {
      std::uint64_t storage = 0;
      const std::string_view text = directory.long_name(asked[next] - holders.first());
      pack_string(answers[rank],
                  text.empty() ? directory.keys.short_name(keys[next], storage) : text);
    }
  }

  std::vector<char> packed;
  std::vector<const char*> cursors;
  std::int64_t start = 0;
  for (const std::int64_t bytes : exchange(directory.comm, answers, packed)) {
    cursors.push_back(packed.data() + start);
    start += bytes;
  }
  StringList names;
  for (const Node node : nodes) {
    names.push_back(node < 0 ? "" : unpack_string(cursors[holders.owner(node)]));
  }
  return names;
}

}  // namespace

NodeNames::NodeNames(std::shared_ptr<const NameDirectory> directory)
    : count_(directory->nodes.total()), directory_(std::move(directory)) {}

std::vector<Node> NodeNames::find(const StringList& names) const {
  if (directory_) return find_names(*directory_, names);
  std::vector<Node> nodes(names.size(), no_node);
  for (std::size_t k = 0; k < names.size(); ++k) {
    const auto number = to_integer(names[k]);
    if (number && *number >= first_ && *number - first_ < count_) {
      nodes[k] = static_cast<Node>(*number - first_);
    }
  }
  return nodes;
}

StringList NodeNames::names_of(std::span<const Node> nodes) const {
  if (directory_) return look_up_names(*directory_, nodes);
  StringList names;
  for (const Node node : nodes) names.push_back(node < 0 ? "" : std::to_string(first_ + node));
  return names;
}

}  // namespace fovea
