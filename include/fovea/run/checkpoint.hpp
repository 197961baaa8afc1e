#pragma once

// A checkpoint is one file of named arrays. Distributed arrays are stored in global order, so the
// file does not depend on the number of ranks that wrote it.

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace fovea {

/// What a checkpoint belongs to: inputs and options by name, such as {"--seed", "1"}.
using Identity = std::map<std::string, std::string>;

template <class T>
concept Storable = std::is_trivially_copyable_v<T>;

/// Writes a checkpoint in parallel. Every call is collective, with the same names in the same
/// order on all ranks. The previous file stays whole until `commit` succeeds.
class CheckpointWriter {
 public:
  CheckpointWriter(MPI_Comm comm, const std::string& path, const Identity& identity);
  ~CheckpointWriter();

  /// A number or plain struct that all ranks hold; rank 0's copy is stored.
  template <Storable T>
  void put(std::string_view name, const T& value) {
    put_array(name, std::span(&value, 1));
  }

  /// A vector, span or string that all ranks hold; rank 0's copy is stored.
  template <class Range>
  requires Storable<typename Range::value_type>
  void put_array(std::string_view name, const Range& values) {
    append(name, std::as_bytes(std::span(values)), /*distributed=*/false);
  }

  /// A distributed array: the ranks' slices, of any lengths, joined in rank order.
  template <class Range>
  requires Storable<typename Range::value_type>
  void put_slices(std::string_view name, const Range& owned) {
    append(name, std::as_bytes(std::span(owned)), /*distributed=*/true);
  }

  /// Replaces the file, or throws on all ranks if any of them could not write.
  void commit();

 private:
  void append(std::string_view name, std::span<const std::byte> bytes, bool distributed);

  struct State;
  std::unique_ptr<State> state_;
};

/// Reads a checkpoint. Only the constructor is collective; any rank may then read any part.
class CheckpointReader {
 public:
  /// Checks the whole file. Throws InputError, with the reason, if it is damaged, comes from a
  /// later release, or belongs to another `identity`.
  CheckpointReader(MPI_Comm comm, const std::string& path, const Identity& identity);
  ~CheckpointReader();

  [[nodiscard]] bool has(std::string_view name) const;

  /// Number of elements of an array, over all the ranks that wrote it.
  template <Storable T>
  [[nodiscard]] std::size_t size(std::string_view name) const {
    return byte_count(name) / sizeof(T);
  }

  /// Fills a vector or span with the elements of an array from the global index `first` on.
  template <class Range>
  void read_slice(std::string_view name, std::size_t first, Range&& into) const {
    const std::span values(into);
    read(name, first * sizeof(values[0]), std::as_writable_bytes(values));
  }

  template <Storable T>
  [[nodiscard]] T get(std::string_view name) const {
    T value{};
    read_slice(name, 0, std::span(&value, 1));
    return value;
  }

  template <Storable T>
  [[nodiscard]] std::vector<T> get_array(std::string_view name) const {
    std::vector<T> values(size<T>(name));
    read_slice(name, 0, values);
    return values;
  }

  [[nodiscard]] std::string get_text(std::string_view name) const;

 private:
  [[nodiscard]] std::size_t byte_count(std::string_view name) const;
  void read(std::string_view name, std::size_t offset, std::span<std::byte> into) const;

  struct State;
  std::unique_ptr<State> state_;
};

/// Length and checksum of a file's content, as text for an Identity. Collective.
[[nodiscard]] std::string fingerprint_file(MPI_Comm comm, const std::string& path);

}  // namespace fovea
