#include "fovea/io/graph_file.hpp"

#include <fmt/core.h>

#include <cmath>

#include "fovea/core/error.hpp"
#include "io/graph/listing.hpp"
#include "io/memory_files.hpp"

namespace fovea {
namespace {

void list_named_edge(const NamedEdge& edge, const std::string& origin, GraphListing& listing) {
  if (edge.source.empty() ||
      (edge.source + edge.target + edge.type).find('\0') != std::string::npos) {
    throw InputError(origin, "a name may be neither empty nor hold a zero byte");
  }
  if (!std::isfinite(edge.weight)) {
    throw InputError(origin, "an edge of " + excerpt(edge.source) + " has no finite weight");
  }
  if (edge.target.empty()) return listing.names.request(edge.source, nullptr);
  listing.add_named(edge.source, edge.target);
  if (edge.weight != 1) listing.weigh(edge.weight);
  if (!edge.type.empty()) listing.set_type(edge.type);
}

}  // namespace

NamedGraph read_graph(MPI_Comm comm, const std::string& path, const GraphReadOptions& options) {
  NamedGraph result = finish_graph(comm, path, read_listing(comm, path, options), options);
  if (result.facts.nodes == 0) throw InputError(path, "the file holds no nodes and no edges");
  report_node_names(comm, path, result.names);
  return result;
}

NamedGraph make_named_graph(MPI_Comm comm, std::span<const NamedEdge> edges,
                            const GraphReadOptions& options) {
  const std::string origin = "edge list";
  GraphListing listing(options.salt);
  agree(comm, [&] {
    listing.reserve(edges.size());
    for (const NamedEdge& edge : edges) list_named_edge(edge, origin, listing);
    listing.flush();
  });
  settle_listing(comm, origin, 0, listing);
  return finish_graph(comm, origin, std::move(listing), options);
}

std::string describe(const GraphFacts& facts) {
  return fmt::format("{}, {}{}, {}, {}{}", format_name(facts.format),
                     facts.directed ? "directed" : "undirected", facts.weighted ? ", weighted" : "",
                     counted(facts.nodes, "node"), counted(facts.edges, "edge"),
                     facts.types > 0 ? " of " + counted(facts.types, "type") : "");
}

}  // namespace fovea
