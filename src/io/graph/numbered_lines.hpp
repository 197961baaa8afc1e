#pragma once

#include "fovea/io/tokenizer.hpp"
#include "io/graph/listing.hpp"

namespace fovea {

[[nodiscard]] inline std::int64_t read_node_count(Tokenizer& words, std::string_view what) {
  const std::int64_t count = words.integer(what, 0);
  if (count > most_nodes) words.fail(too_many_nodes);
  return count;
}

/// Reads a node's number, from 1 in the file, and returns it from 0.
[[nodiscard]] inline std::int64_t read_node(Tokenizer& words, const GraphListing& listing) {
  return words.integer("a node number", 1, listing.declared.nodes) - 1;
}

/// Reads `u v` as one of the declared entries.
inline void read_ends(Tokenizer& words, GraphListing& listing) {
  const std::int64_t from = read_node(words, listing);
  const std::int64_t to = read_node(words, listing);
  listing.lines.add(listing.list.edges.size(), words.source().lines_read());
  listing.add_numbered(from, to);
  ++listing.entries;
}

/// Reads `n m` and declares both. An edge takes at least `bytes_each` bytes of the file.
inline void read_sizes(Tokenizer& words, GraphListing& listing, std::int64_t bytes_each) {
  const std::int64_t nodes = words.integer("a node count", 0);
  listing.declared.entries = words.integer("an edge count", 0, std::int64_t{1} << 50);
  words.source().require_room(listing.declared.entries, bytes_each, "edges");
  listing.declare_nodes(words.source(), nodes, listing.declared.entries);
}

}  // namespace fovea
