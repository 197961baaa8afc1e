#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "io/graph/numbered_lines.hpp"
#include "io/graph/parsers.hpp"

namespace fovea {
namespace {

struct RowShape {
  std::int64_t node_values = 0;  ///< Size and weights, which lead the line.
  bool edge_weights = false;
};

RowShape read_metis_header(Tokenizer& words, GraphListing& listing) {
  constexpr std::int64_t most_node_weights = 1000;
  words.next_line();
  read_sizes(words, listing, std::ssize("1 1"));
  words.source().require_room(listing.declared.nodes, 1, "nodes");
  listing.declared.direction = Stated::mirrored;
  const std::string_view written = words.peek();
  if (written.find_first_not_of("01") != std::string_view::npos) {
    words.fail("expected a METIS format code of up to three 0s and 1s, found " + excerpt(written));
  }
  const std::int64_t code = words.has_word() ? words.integer("a format code", 0, 111) : 0;
  const std::int64_t node_weights =
      words.has_word() ? words.integer("a count of node weights", 0, most_node_weights) : 1;
  words.end_line();
  return {.node_values = code / 100 + code / 10 % 10 * std::max<std::int64_t>(node_weights, 1),
          .edge_weights = code % 10 == 1};
}

void read_metis_row(Tokenizer& words, RowShape shape, GraphListing& listing) {
  const std::int64_t row = listing.rows++;
  if (!words.has_word()) return;
  if (row >= most_nodes) words.fail(too_many_nodes);
  listing.filled_rows = listing.rows;
  for (std::int64_t k = 0; k < shape.node_values; ++k) words.real("a node's size or weight");
  for (; words.has_word(); ++listing.entries) {
    listing.add_numbered(row, read_node(words, listing));
    if (shape.edge_weights) listing.weigh(words.real("an edge weight"));
  }
}

/// Whether the rows that were read have edges between them, all listed both ways, and no loops.
bool is_mirrored_so_far(const GraphListing& listing) {
  std::uint64_t balance = 0;
  bool any = false;
  for (const Edge& edge : listing.list.edges) {
    if (edge.to == edge.from) return false;
    if (edge.to >= listing.rows) continue;
    balance += keyed_bits(edge.from, edge.to) - keyed_bits(edge.to, edge.from);
    any = true;
  }
  return any && balance == 0;
}

}  // namespace

void parse_metis(TextSource& source, const GraphReadOptions& /*options*/, GraphListing& listing) {
  Tokenizer words(source, "%");
  const RowShape shape = read_metis_header(words, listing);
  source.start_slice();
  while (words.next_line_or_empty()) read_metis_row(words, shape, listing);
}

void join_metis_slices(MPI_Comm comm, const std::string& path, GraphListing& listing) {
  const std::int64_t before = sum_before(comm, listing.rows);
  const std::int64_t filled =
      all_max(comm, listing.filled_rows > 0 ? before + listing.filled_rows : 0);
  const std::int64_t rows = all_sum(comm, listing.rows);
  const std::int64_t nodes = listing.declared.nodes;
  // The empty line of a last, isolated node may lack its line end.
  if (filled > nodes || rows + 1 < nodes) {
    throw InputError(
        path, fmt::format("{} are declared, but {} follow (`format=edges` reads an "
                          "edge list)",
                          counted(nodes, "node"), counted(filled > nodes ? filled : rows, "line")));
  }
  for (Edge& edge : listing.list.edges) edge.from += static_cast<Node>(before);
}

bool fits_metis(const TextSource& source) {
  TextSource text = source.preview();
  Tokenizer words(text, "%");
  GraphListing listing(0);
  std::set<std::int64_t> degrees;
  try {
    const RowShape shape = read_metis_header(words, listing);
    while (words.next_line_or_empty()) {
      const std::int64_t before = listing.entries;
      read_metis_row(words, shape, listing);
      if (listing.entries > before + 1) degrees.insert(listing.entries - before);
    }
  } catch (const InputError&) {
    return false;
  }
  const Declaration& declared = listing.declared;
  if (listing.filled_rows > declared.nodes || listing.entries == 0) return false;
  // The lines of an edge list are all alike, apart from those with one node.
  if (degrees.size() > 2) return true;
  const bool adds_up =
      listing.rows + 1 >= declared.nodes && listing.entries == 2 * declared.entries;
  return is_mirrored_so_far(listing) && (adds_up || !source.all_ahead());
}

}  // namespace fovea
