#include "fovea/io/matrix_file.hpp"

#include <algorithm>

#include "fovea/core/error.hpp"
#include "io/graph/parsers.hpp"

namespace fovea {

MatrixFile read_matrix(MPI_Comm comm, const std::string& path, std::int64_t slice_threshold) {
  GraphListing listing(0);
  const auto parse = [&](TextSource& source) {
    const bool binary = is_petsc_binary(source.ahead());
    parse_graph(source, {.format = binary ? GraphFormat::petsc : GraphFormat::mtx}, listing);
  };
  const auto forget = [&] { listing = GraphListing(0); };
  settle_listing(comm, path, read_in_slices(comm, path, parse, forget, slice_threshold), listing);
  if (listing.lower.count > 0 && listing.upper.count > 0) {
    throw InputError(path, std::max(listing.lower.line, listing.upper.line),
                     "a symmetric matrix stores one triangle, but this has entries in both: drop "
                     "one, or declare the matrix 'general'");
  }
  MatrixFile matrix{.format = listing.declared.format,
                    .rows = static_cast<Node>(listing.declared.nodes),
                    .columns = static_cast<Node>(listing.declared.columns),
                    .symmetric = listing.declared.direction == Stated::undirected,
                    .vector = std::move(listing.vector)};
  const EdgeList& list = listing.list;
  matrix.entries.reserve(list.edges.size() * (matrix.symmetric ? 2 : 1));
  for (std::size_t k = 0; k < list.edges.size(); ++k) {
    const Edge edge = list.edges[k];
    const double value = list.weights.empty() ? 1 : list.weights[k];
    matrix.entries.push_back({edge.from, edge.to, value});
    if (matrix.symmetric && edge.from != edge.to)
      matrix.entries.push_back({edge.to, edge.from, value});
  }
  return matrix;
}

}  // namespace fovea
