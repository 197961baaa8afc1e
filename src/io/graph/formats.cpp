#include <algorithm>
#include <array>

#include "io/graph/parsers.hpp"

namespace fovea {
namespace {

struct KnownFormat {
  GraphFormat format;
  std::string_view name;
  Parser* parse;
  bool sliced;
};

constexpr auto known_formats = std::to_array<KnownFormat>({
    {GraphFormat::automatic, "auto", nullptr, false},
    {GraphFormat::edges, "edges", parse_edge_list, true},
    {GraphFormat::csv, "csv", parse_edge_list, true},
    {GraphFormat::snap, "snap", parse_edge_list, true},
    {GraphFormat::konect, "konect", parse_edge_list, true},
    {GraphFormat::triples, "triples", parse_edge_list, true},
    {GraphFormat::matrix, "matrix", parse_edge_list, true},
    {GraphFormat::gset, "gset", parse_gset, true},
    {GraphFormat::mtx, "mtx", parse_matrix_market, true},
    {GraphFormat::metis, "metis", parse_metis, true},
    {GraphFormat::dimacs, "dimacs", parse_dimacs, true},
    {GraphFormat::leda, "leda", parse_leda, false},
    {GraphFormat::sif, "sif", parse_neighbour_lists, true},
    {GraphFormat::adjlist, "adjlist", parse_neighbour_lists, true},
    {GraphFormat::lgl, "lgl", parse_lgl, false},
    {GraphFormat::pajek, "pajek", parse_pajek, false},
    {GraphFormat::graphml, "graphml", parse_xml, false},
    {GraphFormat::gexf, "gexf", parse_xml, false},
    {GraphFormat::xgmml, "xgmml", parse_xml, false},
    {GraphFormat::gml, "gml", parse_gml, false},
    {GraphFormat::petsc, "petsc", parse_petsc_binary, true},
});

const KnownFormat& known_format(GraphFormat format) {
  return *std::ranges::find(known_formats, format, &KnownFormat::format);
}

}  // namespace

std::vector<std::pair<std::string, GraphFormat>> graph_format_names() {
  std::vector<std::pair<std::string, GraphFormat>> names;
  names.reserve(known_formats.size());
  for (const KnownFormat& known : known_formats) names.emplace_back(known.name, known.format);
  return names;
}

std::string format_name(GraphFormat format) { return std::string(known_format(format).name); }

void parse_graph(TextSource& source, const GraphReadOptions& options, GraphListing& listing) {
  const bool is_given = options.format != GraphFormat::automatic;
  listing.declared.format = is_given ? options.format : detect_graph_format(source);
  if (!is_given && listing.declared.format == GraphFormat::edges) refuse_foreign_format(source);
  const KnownFormat& known = known_format(listing.declared.format);
  if (known.sliced || source.leads()) known.parse(source, options, listing);
  listing.flush();
}

}  // namespace fovea
