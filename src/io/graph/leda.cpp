#include <fmt/core.h>

#include "io/graph/attributes.hpp"
#include "io/graph/numbered_lines.hpp"
#include "io/graph/parsers.hpp"

namespace fovea {
namespace {

/// The text of `|{text}|`, which ends the line.
std::string_view read_leda_label(Tokenizer& words) {
  const std::string_view text = trimmed(words.rest());
  if (!text.starts_with("|{") || !text.ends_with("}|")) {
    words.fail("expected a label such as |{name}|, found " + excerpt(text));
  }
  return text.substr(2, text.size() - 4);
}

std::int64_t read_leda_count(Tokenizer& words, std::string_view what, std::int64_t lowest = 0) {
  words.next_line();
  const std::int64_t count = words.integer(what, lowest);
  words.end_line();
  words.source().require_room(count, std::ssize("|{}|"), "items");
  return count;
}

void read_leda_nodes(Tokenizer& words, GraphListing& listing) {
  const std::int64_t first = read_leda_count(words, "-1, -2 or a node count", -2);
  listing.declared.direction = first == -1 ? Stated::directed : Stated::undirected;
  // Files without the line were written for directed graphs, but are used for both kinds.
  if (first >= 0) listing.declared.direction = Stated::nothing;
  const std::int64_t nodes = first >= 0 ? first : read_leda_count(words, "a node count");
  if (nodes > most_nodes) words.fail(too_many_nodes);
  StringList labels;
  for (std::int64_t node = 0; node < nodes; ++node) {
    if (!words.next_line() || to_integer(trimmed(words.rest()))) {
      words.fail(fmt::format("{} are declared, but {} found", counted(nodes, "node"), node));
    }
    const std::string_view label = read_leda_label(words);
    labels.push_back(label.empty() ? std::to_string(node + 1) : label);
  }
  listing.declared.nodes = nodes;
  listing.label(words.source(), std::move(labels));
}

}  // namespace

void parse_leda(TextSource& source, const GraphReadOptions& options, GraphListing& listing) {
  Tokenizer words(source, "#");
  words.next_line();
  if (words.peek() != "LEDA.GRAPH")
    words.fail("expected LEDA.GRAPH, found " + excerpt(words.rest()));
  words.next_line();
  words.word("a node type");
  words.next_line();
  const std::string type = fmt::format("|{}|", words.word("an edge type"));
  const bool numeric =
      std::string_view("|int|short|long|unsigned|float|double|real|integer|").find(type) !=
      std::string_view::npos;
  read_leda_nodes(words, listing);
  listing.declared.entries = read_leda_count(words, "an edge count");
  listing.reserve(source.expected_lines());
  while (words.next_line()) {
    read_ends(words, listing);
    if (!words.rest().starts_with('|')) words.integer("the number of the reverse edge");
    const std::string_view label = read_leda_label(words);
    if (numeric && options.weight != "none")
      weigh_by_text(listing, label, [&](auto cause) { words.fail(cause); });
  }
}

}  // namespace fovea
