#include "io/graph/parsers.hpp"
#include "io/records.hpp"

namespace fovea {

void parse_sif(TextSource& source, const GraphReadOptions& /*options*/, GraphListing& listing) {
  const bool tabbed = source.ahead().find('\t') != std::string_view::npos;
  source.start_slice();
  listing.reserve(source.expected_lines());
  RecordReader records(source, tabbed ? '\t' : blanks);
  while (records.next()) {
    const auto fields = records.fields().first(filled_width(records.fields()));
    if (fields[0].empty() || fields.size() == 2) {
      source.fail("expected a source, a relation and targets, found " + excerpt(fields.back()));
    }
    if (fields.size() == 1) listing.names.request(fields[0], nullptr);
    for (std::size_t k = 2; k < fields.size(); ++k) {
      if (fields[k].empty()) continue;
      listing.lines.add(listing.list.edges.size(), records.first_line());
      listing.add_named(fields[0], fields[k]);
      listing.set_type(fields[1]);
    }
  }
  listing.comments = {records.comments(), records.first_comment_line()};
}

}  // namespace fovea
