#include "cli/graph_options.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"

namespace fovea::cli {
namespace {

/// The least memory that reading takes for each byte of a file, as for an edge list of long names.
constexpr double least_memory_per_file_byte = 0.5;

void add_direction(Options& options, std::optional<bool>& directed, bool value, std::string help) {
  const auto set = [&directed, value](const std::string& word) {
    if (!parse_switch(word)) return;
    if (directed == !value) throw InputError("give --directed or --undirected, not both");
    directed = value;
  };
  const auto show = [&directed, value] {
    return Option::Words{directed == value ? "true" : "false"};
  };
  options.custom(value ? "directed" : "undirected", "", std::move(help), set, show).arity = 0;
}

}  // namespace

void add_graph_options(Options& options, GraphReadOptions& reading) {
  options.group("Reading");
  options.choice("format", reading.format, graph_format_names(), "if the content does not show it");
  add_edge_options(options, reading);
}

void add_edge_options(Options& options, GraphReadOptions& reading) {
  add_direction(options, reading.directed, true, "edges have a direction, whatever the file says");
  add_direction(options, reading.directed, false, "edges have none, whatever the file says");
  options.choice("repeats", reading.repeats,
                 {{"auto", std::nullopt}, {"sum", Repeats::sum}, {"max", Repeats::keep_largest}},
                 "how to merge an edge that is listed again");
  options.add("columns", "SOURCE,TARGET", reading.columns,
              "the names of the ends' columns, or their numbers from 1");
  options.add("weight", "COLUMN", reading.weight, "the weights' name or column number, or none");
  options.add("type", "COLUMN", reading.type,
              "the name or column number of the edges' types, or none");
  options.choice("header", reading.header, {{"auto", std::nullopt}, {"yes", true}, {"no", false}},
                 "whether an edge list opens with column names");
  options.choice(
      "separator", reading.separator,
      {{"auto", std::nullopt}, {"blank", ' '}, {"tab", '\t'}, {"comma", ','}, {"semicolon", ';'}},
      "between an edge list's columns");
  add_decimal(options, reading.decimal);
}

void add_decimal(Options& options, DecimalMark& decimal) {
  options.choice("decimal", decimal,
                 {{"auto", DecimalMark::automatic},
                  {"point", DecimalMark::point},
                  {"comma", DecimalMark::comma}},
                 "the decimal mark, which settles 1,234");
}

void require_room_for_file(MPI_Comm comm, const std::string& path) {
  std::error_code no_size;
  const auto size = static_cast<double>(std::filesystem::file_size(path, no_size));
  // XML and GML spend a hundred bytes on an edge, so their size says too little.
  const std::string extension = file_extension(path);
  const bool telling = !no_size && !extension.ends_with("ml") && extension != "gexf";
  const double bytes = all_max(comm, telling ? size : 0);
  require_memory(comm, {.divided = least_memory_per_file_byte * bytes}, "reading " + path);
}

NamedGraph load_graph(Run& run, const std::string& path, const GraphReadOptions& reading) {
  const auto timer = run.phase("read");
  require_room_for_file(run.comm(), path);
  NamedGraph graph = read_graph(run.comm(), path, reading);
  run.note(fmt::format("{}: {}", path, describe(graph.facts)));
  for (const std::string& note : graph.facts.notes) run.warn(note);
  return graph;
}

}  // namespace fovea::cli
