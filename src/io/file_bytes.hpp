#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

struct archive;
struct gzFile_s;

namespace fovea {

/// The most that so many packed bytes may unpack to.
[[nodiscard]] constexpr std::int64_t most_unpacked(std::int64_t packed) {
  return (std::int64_t{128} << 20) + 250 * packed;
}

/// The content of a file or pipe: plain, packed by gzip, bzip2, xz or zstd, or alone in a zip or
/// tar archive. Every failure is an InputError.
class FileBytes {
 public:
  explicit FileBytes(std::string path);

  /// Fills `bytes` unless the content ends, and returns how many there were.
  std::size_t read(std::span<char> bytes);
  void seek(std::int64_t offset);  ///< In a plain file.

  std::int64_t size = -1;  ///< On disk; -1 for a pipe.
  bool is_packed = false;

 private:
  std::int64_t read_outer(std::span<char> bytes);
  bool next_member();
  void check(std::int64_t result) const;

  std::string path_;
  /// zlib passes other bytes through, and unlike libarchive it tests gzip's checksum.
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> outer_;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
  std::vector<char> block_;
  std::span<char> unread_;  ///< Of the first block.
  std::int64_t unpacked_ = 0;
};

/// Fails if a file that opens so is NumPy's, MATLAB's or the like, and says how Python loads it.
void refuse_binary_format(const std::string& path, std::string_view opening);

/// UTF-16 with its byte order mark, as UTF-8.
[[nodiscard]] std::string from_utf16(const std::string& path, std::string text);

}  // namespace fovea
