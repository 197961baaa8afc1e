#pragma once

// A checkpoint file is a header, the arrays back to back, and a table of contents in JSON:
// {"identity": {name: value}, "arrays": {name: [offset, bytes]}}.

#include <mpi.h>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace fovea {

static_assert(std::endian::native == std::endian::little, "checkpoints are little-endian");

struct CheckpointHeader {
  std::array<char, 8> magic{'f', 'o', 'v', 'e', 'a', 'c', 'k', '\n'};
  std::uint32_t version = 1;
  std::uint32_t checksum = 0;  ///< CRC-32 of all that follows the header.
  std::int64_t file_bytes = 0;
  std::int64_t contents_offset = 0;
};

/// The CRC-32 of a stretch of bytes, which can be joined to that of the next stretch.
struct Checksum {
  std::uint64_t crc = 0;
  std::int64_t bytes = 0;

  void add(std::span<const std::byte> more);
  /// Collective. Adds each rank's stretch, in rank order.
  void add_ranks(MPI_Comm comm, const Checksum& mine);
};

/// A regular file open for reading at any offset. Failures are InputErrors on the calling rank.
class RandomAccessFile {
 public:
  explicit RandomAccessFile(std::string path);
  RandomAccessFile(const RandomAccessFile&) = delete;
  RandomAccessFile& operator=(const RandomAccessFile&) = delete;
  ~RandomAccessFile();

  [[nodiscard]] std::int64_t size() const { return size_; }
  void read(std::int64_t offset, std::span<std::byte> into) const;
  /// Collective. Of the bytes from `first` to the end, of which each rank reads a share.
  [[nodiscard]] Checksum checksum(MPI_Comm comm, std::int64_t first) const;

 private:
  std::string path_;
  std::int64_t size_ = 0;
  int descriptor_ = -1;
};

}  // namespace fovea
