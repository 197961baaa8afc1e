#include "io/memory_files.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <numeric>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/io/csv.hpp"
#include "io/graph/arrays.hpp"

namespace fovea {
namespace {

thread_local MemoryFiles* current_memory_files = nullptr;

std::string csv_of(const MemoryTable& table) {
  std::string text;
  const auto add_line = [&](auto cell_of) {
    for (std::size_t column = 0; column < table.header.size(); ++column) {
      append_csv_field(text, cell_of(column));
      text += column + 1 < table.header.size() ? ',' : '\n';
    }
  };
  add_line([&](std::size_t column) { return table.header[column]; });
  for (std::size_t row = 0; !table.columns.empty() && row < table.columns[0].size(); ++row) {
    add_line([&](std::size_t column) { return table.columns[column][row]; });
  }
  return text;
}

/// The reader of edge lists knows which columns are ends, weights and types.
GraphListing list_edge_table(MPI_Comm comm, const std::string& path, GraphReadOptions options) {
  options.format = GraphFormat::csv;
  options.header = true;
  options.separator = ',';
  options.decimal = DecimalMark::point;
  GraphListing listing(options.salt);
  agree(comm, [&] {
    if (rank_of(comm) != 0) return;
    TextSource source(path, csv_of(std::get<MemoryTable>(*memory_file(path))));
    parse_graph(source, options, listing);
  });
  settle_listing(comm, path, 0, listing);
  return listing;
}

class ContentChecksum {
 public:
  [[nodiscard]] std::uint64_t value() const { return crc_; }

  void operator()(const std::string& text) { add(std::span(text)); }
  void operator()(const MemoryTable& table) { (*this)(csv_of(table)); }
  void operator()(const GraphArrays& arrays) {
    const std::array<std::int64_t, 2> shape{arrays.nodes, arrays.directed ? *arrays.directed : -1};
    add(std::span(shape));
    for (const Indices* indices : {&arrays.offsets, &arrays.sources, &arrays.targets}) {
      std::visit([&](auto values) { add(values); }, *indices);
    }
    add(arrays.weights);
    add(arrays.types);
    for (const StringList* names : {&arrays.names, &arrays.type_names}) {
      for (std::size_t k = 0; k < names->size(); ++k) (*this)(std::string((*names)[k]) + '\n');
    }
  }

 private:
  void add(auto values) {
    if (values.empty()) return;  // zlib takes a null pointer as a request to start again.
    crc_ = crc32_z(crc_, reinterpret_cast<const Bytef*>(values.data()), values.size_bytes());
  }

  std::uint64_t crc_ = 0;
};

}  // namespace

MemoryFiles::MemoryFiles() { current_memory_files = this; }
MemoryFiles::~MemoryFiles() { current_memory_files = nullptr; }

MemoryFiles::Content* memory_file(const std::string& path) {
  if (current_memory_files == nullptr) return nullptr;
  const auto found = current_memory_files->contents.find(path);
  return found == current_memory_files->contents.end() ? nullptr : &found->second;
}

GraphListing list_memory_file(MPI_Comm comm, const std::string& path,
                              const GraphReadOptions& options) {
  const auto* arrays = std::get_if<GraphArrays>(memory_file(path));
  if (!any_rank(comm, arrays != nullptr)) return list_edge_table(comm, path, options);
  const GraphArrays none;
  return list_arrays(comm, path, arrays != nullptr ? *arrays : none, options);
}

std::string fingerprint_memory_file(MPI_Comm comm, const std::string& path) {
  ContentChecksum checksum;
  std::visit(checksum, *memory_file(path));
  broadcast(comm, checksum);
  return fmt::format("data in memory with checksum {:08x}", checksum.value());
}

void report_node_names(MPI_Comm comm, const std::string& path, const NodeNames& names) {
  if (current_memory_files == nullptr || !current_memory_files->node_names.contains(path)) return;
  std::vector<Node> nodes(rank_of(comm) == 0 ? names.size() : 0);
  std::iota(nodes.begin(), nodes.end(), 0);
  current_memory_files->node_names[path] = names.names_of(nodes);
}

}  // namespace fovea
