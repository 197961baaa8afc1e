// PETSc's own MatLoad reads only files of a build with the same integer and scalar types, obeys
// options in a sibling .info file, and ends the program on a damaged file.
//
// A matrix is a header, the rows' lengths, the entries' columns and their values. Each rank reads
// an equal slice of each array, and then learns which rows its entries are in.

#include <endian.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "io/graph/parsers.hpp"

namespace fovea {
namespace {

constexpr std::int64_t matrix_class = 1211216;
constexpr std::int64_t vector_class = 1211214;
constexpr std::int64_t dense_marker = -1;
constexpr std::int64_t narrow = 4;  // bytes of an integer or a real
constexpr std::int64_t wide = 8;

/// The signed big-endian integer at `bytes`.
std::int64_t big_endian(const char* bytes, std::int64_t width) {
  if (width == narrow) {
    std::uint32_t bits = 0;
    std::memcpy(&bits, bytes, sizeof bits);
    return static_cast<std::int32_t>(be32toh(bits));
  }
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes, sizeof bits);
  return static_cast<std::int64_t>(be64toh(bits));
}

/// Of a file that opens with a class id. @param opening At least four bytes.
std::int64_t index_width(std::string_view opening) {
  return big_endian(opening.data(), narrow) == 0 ? wide : narrow;
}

class PetscBinaryParser {
 public:
  PetscBinaryParser(TextSource& source, GraphListing& listing)
      : source_(source), listing_(listing), size_(source.seekable_size()) {}

  void parse() {
    if (!is_petsc_binary(source_.ahead())) {
      source_.fail_file("expected a PETSc binary matrix (class 1211216)");
    }
    index_width_ = index_width(source_.ahead());
    if (take_index(0, INT64_MAX, "a class") == vector_class) {
      source_.fail_file("expected a PETSc matrix, found a vector");
    }
    const std::int64_t rows = take_index(0, INT64_MAX, "the row count");
    const std::int64_t columns = take_index(0, INT64_MAX, "the column count");
    if (std::max(rows, columns) > most_nodes) source_.fail_file(too_many_nodes);
    const std::int64_t stored = take_index(dense_marker, INT64_MAX, "the number of nonzeros");
    const bool dense = stored == dense_marker;
    const std::int64_t values = dense ? rows * columns : stored;
    declare(rows, columns, values, dense ? 0 : rows);
    if (dense) {
      list_dense_pattern(values);
    } else {
      read_pattern(values);
    }
    find_scalar_width(values);
    listing_.list.weights.reserve(listing_.list.edges.size());
    read_scalars(values, listing_.list.weights);
    if (peek_index(next_) != vector_class) return;
    next_ += index_width_;
    read_scalars(take_index(0, most_nodes, "a vector's length"), listing_.vector);
  }

 private:
  void declare(std::int64_t rows, std::int64_t columns, std::int64_t values, std::int64_t lengths) {
    if (std::max(values, lengths) > size_ / narrow) {
      source_.fail_file(fmt::format(
          "{} rows and {} values are declared, more than {} bytes can hold", rows, values, size_));
    }
    listing_.declare_nodes(source_, std::max(rows, columns), values);
    listing_.declared = {.format = GraphFormat::petsc,
                         .direction = Stated::directed_unless_mirrored,
                         .nodes = rows,
                         .columns = columns,
                         .first_number = 0};
    listing_.reserve(source_.slice_of(values).count);
  }

  /// 0 past the end.
  std::int64_t peek_index(std::int64_t offset) {
    std::array<char, wide> bytes{};
    if (offset + index_width_ <= size_)
      source_.read_at(offset, {bytes.data(), bytes.data() + index_width_});
    return big_endian(bytes.data(), index_width_);
  }

  /// Moves past an array, and returns where it starts.
  std::int64_t pass(std::int64_t count, std::int64_t width) {
    if (count * width > size_ - next_) {
      source_.fail_file(fmt::format("the file ends early, after {} bytes", size_));
    }
    return std::exchange(next_, next_ + count * width);
  }

  [[noreturn]] void fail_range(std::int64_t offset, std::int64_t value, std::string_view what) {
    source_.fail_file(fmt::format("byte {}: {} is out of range for {}", offset, value, what));
  }

  std::int64_t take_index(std::int64_t lowest, std::int64_t highest, std::string_view what) {
    const std::int64_t offset = pass(1, index_width_);
    const std::int64_t value = peek_index(offset);
    if (value < lowest || value > highest) fail_range(offset, value, what);
    return value;
  }

  /// Calls `visit(bits, offset)` for this rank's slice of the next array.
  template <class Visit>
  void read_array(std::int64_t count, std::int64_t width, Visit visit) {
    constexpr std::int64_t piece_bytes = 1 << 16;
    const TextSource::Slice slice = source_.slice_of(count);
    std::int64_t offset = pass(count, width) + slice.first * width;
    std::vector<char> piece;
    for (const std::int64_t end = offset + slice.count * width; offset < end;) {
      piece.resize(std::min(piece_bytes, end - offset));
      source_.read_at(offset, piece);
      for (std::size_t at = 0; at < piece.size(); at += width, offset += width) {
        visit(big_endian(&piece[at], width), offset);
      }
    }
  }

  void list_dense_pattern(std::int64_t values) {
    const Declaration& declared = listing_.declared;
    listing_.row_lengths.assign(source_.slice_of(declared.nodes).count,
                                static_cast<Node>(declared.columns));
    const TextSource::Slice slice = source_.slice_of(values);
    for (std::int64_t k = 0; k < slice.count; ++k) {
      listing_.add_numbered(0, (slice.first + k) % declared.columns);
    }
  }

  void read_pattern(std::int64_t values) {
    const std::int64_t columns = listing_.declared.columns;
    read_array(listing_.declared.nodes, index_width_, [&](std::int64_t length, std::int64_t at) {
      if (length < 0 || length > columns) fail_range(at, length, "a row's length");
      listing_.row_lengths.push_back(static_cast<Node>(length));
    });
    read_array(values, index_width_, [&](std::int64_t column, std::int64_t at) {
      if (column < 0 || column >= columns) fail_range(at, column, "a column");
      listing_.add_numbered(0, column);
    });
  }

  /// It shows only in where the values end.
  void find_scalar_width(std::int64_t values) {
    const auto ends_object = [&](std::int64_t width) {
      const std::int64_t end = next_ + width * values;
      const std::int64_t object = peek_index(end);
      return end == size_ || object == vector_class || object == matrix_class;
    };
    for (const std::int64_t width : {wide, narrow}) {
      scalar_width_ = width;
      if (ends_object(width)) return;
    }
    if (ends_object(2 * wide)) {
      source_.fail_file(
          "its values take 16 bytes each: complex and quadruple-precision matrices are not "
          "supported");
    }
    source_.fail_file(fmt::format("{} values are declared, but {} bytes are left for them", values,
                                  size_ - next_));
  }

  template <class Values>
  void read_scalars(std::int64_t count, Values& values) {
    read_array(count, scalar_width_, [&](std::int64_t bits, std::int64_t at) {
      const double value = scalar_width_ == narrow
                               ? std::bit_cast<float>(static_cast<std::int32_t>(bits))
                               : std::bit_cast<double>(bits);
      if (!std::isfinite(value)) {
        source_.fail_file(fmt::format("byte {}: expected a finite number, found {}", at, value));
      }
      values.push_back(value);
    });
  }

  TextSource& source_;
  GraphListing& listing_;
  std::int64_t size_;
  std::int64_t next_ = 0;
  std::int64_t index_width_ = narrow;
  std::int64_t scalar_width_ = wide;
};

/// Neighbouring entries of one row.
struct RowPiece {
  Node row;
  Node entries;
};

/// The rows of this rank's entries, in order.
std::vector<RowPiece> rows_of_entries(MPI_Comm comm, const std::string& path,
                                      const GraphListing& listing) {
  std::vector<std::int64_t> ends = gather_each<std::int64_t>(comm, std::ssize(listing.list.edges));
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  const auto& lengths = listing.row_lengths;
  const std::int64_t mine = std::accumulate(lengths.begin(), lengths.end(), std::int64_t{0});
  if (const std::int64_t total = all_sum(comm, mine); total != ends.back()) {
    throw InputError(
        path, fmt::format("{} nonzeros are declared, but the rows hold {}", ends.back(), total));
  }
  Outbox<RowPiece> outbox(ends.size());
  auto row = static_cast<Node>(sum_before(comm, std::ssize(lengths)));
  std::int64_t entry = sum_before(comm, mine);
  std::size_t rank = 0;
  for (const Node length : lengths) {
    for (const std::int64_t row_end = entry + length; entry < row_end;) {
      while (ends[rank] <= entry) ++rank;
      const std::int64_t entries = std::min(row_end, ends[rank]) - entry;
      outbox[rank].push_back({row, static_cast<Node>(entries)});
      entry += entries;
    }
    ++row;
  }
  return exchange(comm, outbox);
}

}  // namespace

bool is_petsc_binary(std::string_view opening) {
  if (std::ssize(opening) < wide) return false;
  const std::int64_t object = big_endian(opening.data(), index_width(opening));
  return object == matrix_class || object == vector_class;
}

void parse_petsc_binary(TextSource& source, const GraphReadOptions& /*options*/,
                        GraphListing& listing) {
  if (source.seekable_size() >= 0) return PetscBinaryParser(source, listing).parse();
  TextSource in_memory(source.path(), source.read_rest());
  PetscBinaryParser(in_memory, listing).parse();
}

void join_petsc_slices(MPI_Comm comm, const std::string& path, GraphListing& listing) {
  auto& edges = listing.list.edges;
  auto& weights = listing.list.weights;
  std::size_t entry = 0;
  std::size_t kept = 0;
  for (const RowPiece piece : rows_of_entries(comm, path, listing)) {
    for (const std::size_t end = entry + piece.entries; entry < end; ++entry) {
      if (weights[entry] == 0) continue;
      edges[kept] = {piece.row, edges[entry].to};
      weights[kept++] = weights[entry];
    }
  }
  edges.resize(kept);
  weights.resize(kept);
  release(listing.row_lengths);
}

}  // namespace fovea
