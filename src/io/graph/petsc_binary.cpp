// PETSc's own MatLoad reads only files of a build with the same integer and scalar types, obeys
// options in a sibling .info file, and ends the program on a damaged file.

#include <fmt/core.h>

#include <bit>
#include <cmath>

#include "io/graph/parsers.hpp"

namespace fovea {
namespace {

constexpr std::int64_t matrix_class = 1211216;
constexpr std::int64_t vector_class = 1211214;
constexpr std::int64_t dense_marker = -1;

/// The signed big-endian integer of `width` bytes at `offset`, or 0 past the end.
std::int64_t big_endian(std::string_view bytes, std::size_t offset, std::size_t width) {
  if (offset + width > bytes.size()) return 0;
  std::uint64_t bits = 0;
  for (const char byte : bytes.substr(offset, width))
    bits = bits << 8U | static_cast<unsigned char>(byte);
  return width == 4 ? static_cast<std::int32_t>(bits) : static_cast<std::int64_t>(bits);
}

class PetscBinaryParser {
 public:
  PetscBinaryParser(TextSource& source, GraphListing& listing)
      : source_(source), listing_(listing) {
    // The scalars' width shows only in the file's length, so all of it is read first.
    constexpr std::size_t piece = 1 << 16;
    std::size_t size = 0;
    while (size == bytes_.size()) {
      bytes_.resize(size + piece);
      size += source.read(std::span(bytes_).subspan(size));
    }
    bytes_.resize(size);
    index_width_ = big_endian(view(), 0, 4) == 0 ? 8 : 4;
  }

  void parse() {
    const std::int64_t object = read_index();
    if (object == vector_class) source_.fail_file("expected a PETSc matrix, found a vector");
    if (object != matrix_class) source_.fail_file("expected a PETSc binary matrix (class 1211216)");
    const std::int64_t rows = read_index(0, most_nodes, "the row count");
    const std::int64_t columns = read_index(0, most_nodes, "the column count");
    const std::int64_t stored = read_index(dense_marker, INT64_MAX, "the number of nonzeros");
    const bool dense = stored == dense_marker;
    const std::int64_t values = dense ? rows * columns : stored;
    if (values > std::ssize(bytes_) / 4 || (!dense && rows > std::ssize(bytes_) / 4)) {
      source_.fail_file(
          fmt::format("{} rows and {} values are declared, more than {} bytes can hold", rows,
                      values, bytes_.size()));
    }
    listing_.declare_nodes(source_, std::max(rows, columns), values);
    listing_.declared = {.format = GraphFormat::petsc,
                         .direction = Stated::directed_unless_mirrored,
                         .nodes = rows,
                         .columns = columns,
                         .first_number = 0};
    listing_.reserve(values);
    if (dense) {
      for (std::int64_t k = 0; k < values; ++k) listing_.add_numbered(k / columns, k % columns);
    } else {
      read_pattern(values);
    }
    find_scalar_width(values);
    read_values();
    if (next_ < bytes_.size() && read_index() == vector_class) read_vector();
  }

 private:
  [[nodiscard]] std::string_view view() const { return {bytes_.data(), bytes_.size()}; }

  std::int64_t read_bits(std::size_t width) {
    if (next_ + width > bytes_.size()) {
      source_.fail_file(fmt::format("the file ends early, after {} bytes", bytes_.size()));
    }
    next_ += width;
    return big_endian(view(), next_ - width, width);
  }

  std::int64_t read_index() { return read_bits(index_width_); }

  std::int64_t read_index(std::int64_t lowest, std::int64_t highest, std::string_view what) {
    const std::int64_t value = read_index();
    if (value < lowest || value > highest) {
      source_.fail_file(
          fmt::format("byte {}: {} is out of range for {}", next_ - index_width_, value, what));
    }
    return value;
  }

  double read_scalar() {
    const std::int64_t bits = read_bits(scalar_width_);
    const double value = scalar_width_ == 4 ? std::bit_cast<float>(static_cast<std::int32_t>(bits))
                                            : std::bit_cast<double>(bits);
    if (!std::isfinite(value)) {
      source_.fail_file(
          fmt::format("byte {}: expected a finite number, found {}", next_ - scalar_width_, value));
    }
    return value;
  }

  void read_pattern(std::int64_t values) {
    const Declaration& declared = listing_.declared;
    std::vector<std::int64_t> lengths;
    std::int64_t total = 0;
    for (std::int64_t row = 0; row < declared.nodes; ++row) {
      total += lengths.emplace_back(read_index(0, declared.columns, "a row's length"));
    }
    if (total != values) {
      source_.fail_file(
          fmt::format("{} nonzeros are declared, but the rows hold {}", values, total));
    }
    for (std::int64_t row = 0; row < declared.nodes; ++row) {
      for (std::int64_t k = 0; k < lengths[row]; ++k) {
        listing_.add_numbered(row, read_index(0, declared.columns - 1, "a column"));
      }
    }
  }

  void find_scalar_width(std::int64_t values) {
    const auto ends_object = [&](std::size_t width) {
      const std::size_t end = next_ + width * values;
      const std::int64_t object = big_endian(view(), end, index_width_);
      return end == bytes_.size() || object == vector_class || object == matrix_class;
    };
    for (const std::size_t width : {sizeof(double), sizeof(float)}) {
      scalar_width_ = width;
      if (ends_object(width)) return;
    }
    if (ends_object(2 * sizeof(double))) {
      source_.fail_file(
          "its values take 16 bytes each: complex and quadruple-precision matrices are not "
          "supported");
    }
    source_.fail_file(fmt::format("{} values are declared, but {} bytes are left for them", values,
                                  bytes_.size() - next_));
  }

  void read_values() {
    EdgeList& list = listing_.list;
    list.weights.reserve(list.edges.size());
    for (const Edge edge : list.edges) {
      const double value = read_scalar();
      if (value == 0) continue;
      list.edges[list.weights.size()] = edge;
      list.weights.push_back(value);
    }
    list.edges.resize(list.weights.size());
  }

  void read_vector() {
    const std::int64_t length = read_index(0, most_nodes, "a vector's length");
    for (std::int64_t k = 0; k < length; ++k) listing_.vector.push_back(read_scalar());
  }

  TextSource& source_;
  GraphListing& listing_;
  LargeVector<char> bytes_;
  std::size_t next_ = 0;
  std::size_t index_width_ = 4;
  std::size_t scalar_width_ = sizeof(double);
};

}  // namespace

bool is_petsc_binary(std::string_view opening) {
  const std::int64_t object = big_endian(opening, 0, big_endian(opening, 0, 4) == 0 ? 8 : 4);
  return object == matrix_class || object == vector_class;
}

void parse_petsc_binary(TextSource& source, const GraphReadOptions& /*options*/,
                        GraphListing& listing) {
  PetscBinaryParser(source, listing).parse();
}

}  // namespace fovea
