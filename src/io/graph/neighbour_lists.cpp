#include "fovea/io/tokenizer.hpp"
#include "io/graph/parsers.hpp"
#include "io/opening.hpp"

namespace fovea {

void parse_neighbour_lists(TextSource& source, const GraphReadOptions& options,
                           GraphListing& listing) {
  const bool is_sif = listing.declared.format == GraphFormat::sif;
  const bool tabbed = source.ahead().find('\t') != std::string_view::npos;
  const char separator = options.separator.value_or(!is_sif  ? choose_separator(source.preview())
                                                    : tabbed ? '\t'
                                                             : blanks);
  source.start_slice();
  listing.reserve(source.expected_lines());
  RecordReader records(source, separator);
  while (records.next()) {
    const auto fields = records.fields().first(filled_width(records.fields()));
    if (fields[0].empty() || (is_sif ? fields.size() == 2 : fields.back().ends_with('}'))) {
      source.fail(std::string(is_sif ? "expected a source, a relation and targets"
                                     : "expected a node and its neighbours on one line") +
                  ", found " + excerpt(fields.back()));
    }
    if (fields.size() == 1) listing.names.request(fields[0], nullptr);
    for (std::size_t k = is_sif ? 2 : 1; k < fields.size(); ++k) {
      if (fields[k].empty()) continue;
      listing.lines.add(listing.list.edges.size(), records.first_line());
      listing.add_named(fields[0], fields[k]);
      if (is_sif) listing.set_type(fields[1]);
    }
  }
  if (is_sif) listing.comments = {records.comments(), records.first_comment_line()};
}

void parse_lgl(TextSource& source, const GraphReadOptions& /*options*/, GraphListing& listing) {
  std::string node;
  for (Tokenizer words(source); words.next_line(); words.end_line()) {
    const std::string_view first = words.word("");
    if (first == "#") {
      node = words.word("a node");
      listing.names.request(node, nullptr);
      continue;
    }
    if (node.empty()) words.fail("expected a line '# NODE', found " + excerpt(first));
    listing.add_named(node, first);
    if (words.has_word()) listing.weigh(words.real("a weight"));
  }
}

}  // namespace fovea
