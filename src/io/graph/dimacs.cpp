#include "io/graph/numbered_lines.hpp"
#include "io/graph/parsers.hpp"

namespace fovea {
namespace {

void read_problem_line(Tokenizer& words, GraphListing& listing) {
  words.next_line();
  if (words.peek() != "p")
    words.fail("expected a line 'p edge N M', found " + excerpt(words.rest()));
  words.word("p");
  const std::string kind = lower_case(words.word("a problem type"));
  if (kind == "sp" || kind == "max") {
    listing.declared.direction = Stated::directed;
  } else if (kind == "edge" || kind == "edges" || kind == "col") {
    listing.declared.direction = Stated::undirected;
  } else {
    words.fail("a DIMACS problem of type " + excerpt(kind) +
               " is no graph: expected edge, col, sp or max");
  }
  read_sizes(words, listing, 3);  // if m counts both directions, an edge takes half of "e 1 2\n"
  words.end_line();
}

}  // namespace

void parse_dimacs(TextSource& source, const GraphReadOptions& /*options*/, GraphListing& listing) {
  Tokenizer words(source, "c");
  read_problem_line(words, listing);
  const std::string edge_mark = listing.declared.direction == Stated::directed ? "a" : "e";
  source.start_slice();
  listing.reserve(source.expected_lines());
  while (words.next_line()) {
    const std::string_view mark = words.word("");
    if (mark == "n" || mark == "d" || mark == "v" || mark == "x") continue;  // no edges
    if (mark != edge_mark)
      words.fail("expected a line '" + edge_mark + " U V', found " + excerpt(mark));
    read_ends(words, listing);
    if (words.has_word()) listing.weigh(words.real("a weight"));
    words.end_line();
  }
}

}  // namespace fovea
