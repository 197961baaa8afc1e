#include "fovea/core/error.hpp"
#include "io/graph/numbered_lines.hpp"
#include "io/graph/parsers.hpp"

namespace fovea {

void parse_gset(TextSource& source, const GraphReadOptions& /*options*/, GraphListing& listing) {
  Tokenizer words(source, "#%");
  words.next_line();
  read_sizes(words, listing, std::ssize("1 1 1"));
  words.end_line();
  listing.declared.direction = Stated::undirected;
  source.start_slice();
  listing.reserve(source.expected_lines());
  while (words.next_line()) {
    read_ends(words, listing);
    listing.weigh(words.real("a weight"));
    words.end_line();
  }
}

bool fits_gset(const TextSource& source) {
  constexpr int trial_lines = 20;
  TextSource text = source.preview();
  Tokenizer words(text, "#%");
  try {
    words.next_line();
    const std::int64_t nodes = words.integer("", 1);
    words.integer("", 1);
    words.end_line();
    int lines = 0;
    for (; lines < trial_lines && words.next_line(); ++lines) {
      words.integer("", 1, nodes);
      words.integer("", 1, nodes);
      words.real("");
      words.end_line();
    }
    return lines > 0;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace fovea
