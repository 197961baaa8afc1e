// Feeds arbitrary bytes to the reader that FOVEA_FUZZ_READER names: a graph format, "auto" or
// one of `reader_named`. Anything but a sound result or an InputError is a fault.

#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <sstream>
#include <stdexcept>

#include "cli/config.hpp"
#include "fovea/core/error.hpp"
#include "fovea/core/petsc.hpp"
#include "fovea/io/image.hpp"
#include "fovea/io/qaplib.hpp"
#include "fovea/learning/model.hpp"
#include "fovea/run/checkpoint.hpp"
#include "io/graph/listing.hpp"
#include "io/term_file.hpp"
#include "learning/series/series_file.hpp"
#include "learning/training/online.hpp"
#include "run/checkpoint_format.hpp"

namespace fovea {
namespace {

void require(bool holds) {
  if (!holds) std::abort();
}

/// The last byte picks the options, and a line end picks the defaults.
GraphReadOptions options_for(std::string_view content) {
  const unsigned bits = content.empty() ? 0 : static_cast<unsigned char>(content.back() ^ '\n');
  const auto has = [bits](unsigned bit) { return (bits >> bit & 1U) != 0; };
  GraphReadOptions options{.keep_numbering = has(0)};
  if (has(1)) options.directed = has(2);
  if (has(3)) options.header = has(2);
  if (has(4)) options.repeats = has(0) ? Repeats::sum : Repeats::keep_largest;
  if (has(6)) options.weight = has(5) ? "3" : "none";
  if (has(5) && !has(6)) options.columns = {"2", "3"};
  if (has(7)) options.decimal = has(5) ? DecimalMark::comma : DecimalMark::point;
  return options;
}

void fuzz_graph(TextSource& source, GraphFormat format) {
  constexpr std::int64_t most_assembled_nodes = 10000;  // more would only slow the search
  GraphReadOptions options = options_for(source.ahead());
  options.format = format;
  GraphListing listing(0);
  parse_graph(source, options, listing);
  settle_listing(MPI_COMM_SELF, source.path(), 0, listing);
  if (listing.declared.nodes > most_assembled_nodes) return;
  const Graph graph = finish_graph(MPI_COMM_SELF, source.path(), std::move(listing), options).graph;
  for (Node row = 0; row < graph.nodes(); ++row) {
    const auto others = graph.neighbours_of(row);
    require(std::ranges::adjacent_find(others, std::greater_equal()) == others.end());
    for (const Node other : others) {
      require(other >= 0 && other < graph.nodes());
      require(graph.directed || std::ranges::binary_search(graph.neighbours_of(other), row));
    }
  }
}

void fuzz_table(TextSource& source) {
  const GraphReadOptions picked = options_for(source.ahead());
  TableOptions options{.decimal = picked.decimal};
  if (picked.keep_numbering) options.columns = {"a", "b"};
  const Table table = read_table(source, options);
  for (std::size_t column = 0; column < table.header().size(); ++column) {
    require(table.column(column).size() == table.rows());
    for (std::size_t row = 0; row < table.rows(); ++row) {
      require(table.line(row) > 0 && std::isfinite(table.try_number(row, column).value_or(0)));
    }
  }
}

void fuzz_qaplib(TextSource& source) {
  if (!options_for(source.ahead()).keep_numbering) {
    const QapInstance instance = read_qap_instance(source);
    require(std::ssize(instance.flow) == std::int64_t{instance.size} * instance.size);
    return;
  }
  const QapInstance instance{.size = 2, .flow = {0, 1, 2, 0}, .distance = {0, 3, 4, 0}};
  require(read_qap_solution(source, instance).assignment.location.size() == 2);
}

void fuzz_image(TextSource& source) {
  const Image image = read_image(source);
  require(image.samples.size() == image.pixels() * image.channels);
}

/// The path of a file in memory, for readers that open their file themselves.
std::string file_holding(std::string_view text) {
  static const int file = memfd_create("input", 0);
  require(ftruncate(file, 0) == 0 && pwrite(file, text.data(), text.size(), 0) == std::ssize(text));
  return "/dev/fd/" + std::to_string(file);
}

void fuzz_packed(TextSource& source) {
  TextSource unpacked(file_holding(source.ahead()));
  require(unpacked.ahead().size() <= longest_line);
}

void fuzz_terms(TextSource& source) {
  const TermFormat format = inspect_terms(source).format.value_or(TermFormat::coo);
  const TermFile found = read_terms(MPI_COMM_SELF, file_holding(source.ahead()), format);
  for (const Edge& term : found.terms.edges) {
    require(std::min(term.from, term.to) >= 0 && std::max(term.from, term.to) < found.variables);
  }
}

void check_series(const learning::Series& series) {
  require(std::ranges::all_of(series.inputs, [](double value) { return std::isfinite(value); }));
  require(series.outputs.size() == series.rows() * series.output_names.size());
  for (std::size_t trial = 0; trial < series.trials(); ++trial) {
    const auto times = series.trial(trial).times;
    require(std::ranges::adjacent_find(times, std::greater_equal()) == times.end());
  }
}

/// As a file with dates, trials and gaps, or as a stream.
void fuzz_series(TextSource& source) {
  const GraphReadOptions picked = options_for(source.ahead());
  learning::SeriesOptions options{
      .inputs = {"u"}, .outputs = {"y"}, .keep_labels = true, .decimal = picked.decimal};
  if (picked.header) options.trial = "trial";
  if (picked.directed) options.date_order = learning::DateOrder::day_first;
  if (picked.repeats) options = {};
  if (picked.keep_numbering) {
    std::istringstream input{std::string(source.ahead())};
    learning::SeriesStream stream(MPI_COMM_SELF, input, source.path(), options);
    while (const auto stretch = stream.next(3)) check_series(stretch->series);
    return;
  }
  learning::SeriesFile file;
  learning::add_table(read_table(source, {.decimal = options.decimal}), options, file);
  check_series(file.series);
}

void fuzz_config(TextSource& source) {
  std::string path;
  std::vector<std::string> paths;
  std::vector<int> sizes;
  double limit = 0;
  int seed = 0;
  bool quiet = false;
  cli::Options options;
  options.input("GRAPH", path, "");
  options.file("attributes", "A B", paths, "");
  options.add("sizes", "N", sizes, "");
  options.add("time-limit", "S", limit, "").above(0);
  options.add("seed", "N", seed, "");
  options.flag("quiet", quiet, "");
  cli::assign_arguments(options, cli::read_config(options, file_holding(source.ahead())));
  require(limit >= 0 && std::isfinite(limit));
}

void fuzz_model(TextSource& source) {
  const std::string text = to_json(learning::parse_model(source.ahead(), source.path()));
  require(text == to_json(learning::parse_model(text, source.path())));
}

/// The length and the checksum are mostly put right, or no input would get past them.
void fuzz_checkpoint(TextSource& source) {
  std::string bytes(source.ahead());
  if (CheckpointHeader header; bytes.size() > sizeof header && bytes.back() == '}') {
    std::memcpy(&header, bytes.data(), sizeof header);
    const auto* body = reinterpret_cast<const Bytef*>(bytes.data() + sizeof header);
    header.checksum = crc32_z(0, body, bytes.size() - sizeof header);
    header.file_bytes = std::ssize(bytes);
    std::memcpy(bytes.data(), &header, sizeof header);
  }
  const CheckpointReader reader(MPI_COMM_SELF, file_holding(bytes), {{"--seed", "1"}});
  require(reader.get_text("a").size() < bytes.size());
}

std::function<void(TextSource&)> reader_named(const std::string& name) {
  if (name == "series") return fuzz_series;
  if (name == "packed") return fuzz_packed;
  if (name == "config") return fuzz_config;
  if (name == "model") return fuzz_model;
  if (name == "checkpoint") return fuzz_checkpoint;
  if (name == "image") return fuzz_image;
  if (name == "terms") return fuzz_terms;
  if (name == "table") return fuzz_table;
  if (name == "qaplib") return fuzz_qaplib;
  for (const auto& known : graph_format_names()) {
    if (known.first != name) continue;
    return [format = known.second](TextSource& source) { fuzz_graph(source, format); };
  }
  throw std::invalid_argument("no reader is called " + name);
}

}  // namespace
}  // namespace fovea

extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  MPI_Init(argc, argv);
  // PETSc knows the schemes that a model may name. Signals stay libFuzzer's.
  fovea::check(PetscOptionsSetValue(nullptr, "-no_signal_handler", nullptr));
  return PetscInitializeNoArguments();
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const char* const name = std::getenv("FOVEA_FUZZ_READER");
  static const auto read = fovea::reader_named(name == nullptr ? "auto" : name);
  try {
    fovea::TextSource source("input", {reinterpret_cast<const char*>(data), size});
    read(source);
  } catch (const fovea::InputError&) {
    // A refusal is a right answer.
  }
  return 0;
}
