#include <fmt/core.h>

#include "fovea/core/error.hpp"
#include "io/graph/parsers.hpp"
#include "io/memory_files.hpp"
#include "io/string_exchange.hpp"

namespace fovea {
namespace {

Count over_all_slices(MPI_Comm comm, Count mine, std::int64_t lines_before) {
  return {all_sum(comm, mine.count),
          all_min(comm, mine.count > 0 ? mine.line + lines_before : INT64_MAX)};
}

void check_entry_count(const std::string& path, std::int64_t found, GraphListing& listing) {
  const std::int64_t declared = listing.declared.entries;
  const GraphFormat format = listing.declared.format;
  if (found > 0 && listing.declared.opening_counts == found - 1) {
    listing.notes.push_back(path +
                            ": the first row is read as an edge, but may be the counts of nodes "
                            "and edges; `header=yes` skips it");
  }
  // METIS is checked once its mirrors are known, since a missing one is the better message.
  if (declared < 0 || found == declared || format == GraphFormat::metis) return;
  const std::string mismatch = fmt::format("{} {} are declared, but {} found", declared,
                                           format == GraphFormat::mtx ? "entries" : "edges", found);
  const bool in_comment = format == GraphFormat::snap || format == GraphFormat::konect;
  const bool counts_either_way = (in_comment || format == GraphFormat::dimacs) &&
                                 listing.declared.direction != Stated::directed;
  if (counts_either_way && found % 2 == 0 && found / 2 == declared) return;
  if ((counts_either_way && 2 * found == declared) || (in_comment && found > declared)) {
    listing.notes.push_back(fmt::format("{}: {}", path, mismatch));
    return;
  }
  const bool could_be_list = in_comment || format == GraphFormat::gset;
  throw InputError(path, mismatch + (could_be_list ? " (`format=edges` reads a plain list)" : ""));
}

}  // namespace

void settle_listing(MPI_Comm comm, const std::string& path, std::int64_t lines_before,
                    GraphListing& listing) {
  broadcast(comm, listing.declared);
  broadcast_strings(comm, listing.notes);
  listing.lines.shift(lines_before);
  listing.entries = all_sum(comm, listing.entries);
  for (Count* count : {&listing.lone_nodes, &listing.comments, &listing.headings,
                       &listing.summaries, &listing.odd_edges, &listing.short_rows,
                       &listing.cut_rows, &listing.zeros, &listing.lower, &listing.upper}) {
    *count = over_all_slices(comm, *count, lines_before);
  }
  if (listing.cut_rows.count > 0 && listing.short_rows.count == 1) {
    throw InputError(path, listing.cut_rows.line,
                     "the file seems cut short: its last line has no line end, and fewer fields "
                     "than all others. End the line if it is whole");
  }
  if (any_rank(comm, !listing.list.weights.empty())) {
    listing.list.weights.resize(listing.list.edges.size(), 1);
  }
  if (listing.declared.format == GraphFormat::metis) join_metis_slices(comm, path, listing);
  if (listing.declared.format == GraphFormat::petsc) join_petsc_slices(comm, path, listing);
  check_entry_count(path, listing.entries, listing);
}

GraphListing read_listing(MPI_Comm comm, const std::string& path, const GraphReadOptions& options) {
  if (memory_file(path) != nullptr) return list_memory_file(comm, path, options);
  GraphListing listing(options.salt);
  const std::int64_t lines_before = read_in_slices(
      comm, path, [&](TextSource& source) { parse_graph(source, options, listing); },
      [&] { listing = GraphListing(options.salt); }, options.slice_threshold);
  settle_listing(comm, path, lines_before, listing);
  return listing;
}

}  // namespace fovea
