#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace fovea {

class FileBytes;

/// Longest line: room for a METIS row with twenty million neighbours.
inline constexpr std::size_t longest_line = std::size_t{256} << 20U;

/// A plain file of at least this size is read by all ranks, each taking one slice.
inline constexpr std::int64_t smallest_sliced_file = std::int64_t{1} << 18U;

/// Streams a file, plain or packed, as lines or as bytes. It drops the BOM before any line,
/// as joined files have several, and takes LF, CRLF and CR as line ends. Every failure is an
/// InputError on the calling rank.
class TextSource {
 public:
  /// Zero bytes that follow the buffered text, so that scanners may load whole words.
  static constexpr std::size_t padding = 16;

  /// Opens a file or a pipe. An empty one is an error.
  explicit TextSource(std::string path);

  /// Reads from memory; `name` stands for the path in messages.
  TextSource(std::string name, std::string_view content);

  [[nodiscard]] const std::string& path() const { return path_; }

  /// The unread bytes that are in memory: at first the file's opening 256 KiB, by which a format
  /// can be recognised without opening a pipe twice. The view lasts until the next read.
  [[nodiscard]] std::string_view ahead() const { return {buffer_.data() + next_, end_ - next_}; }

  /// Whether `ahead()` reaches the end of the file.
  [[nodiscard]] bool all_ahead() const { return exhausted_; }

  /// Whether the text was converted to UTF-8.
  [[nodiscard]] bool was_utf16() const { return was_utf16_; }

  /// Whether the line last read is the file's last, and lacks its line end.
  [[nodiscard]] bool ended_in_line() const { return ended_in_line_; }

  /// A second source over the first whole lines of `ahead()`, for a trial reading.
  [[nodiscard]] TextSource preview() const;

  /// The next line without its end; false after the last. The view lasts until the next read.
  bool next_line(std::string_view& line);

  /// Like `next_line`, for a record that goes on over several lines and may leave the slice.
  bool continue_line(std::string_view& line);

  /// Consumes one line of `bytes` bytes, its end included, which the caller parsed in `ahead()`.
  void skip_line(std::size_t bytes) {
    next_ += bytes;
    ++lines_read_;
  }

  /// Fills `bytes` from a binary file, and returns how many there were.
  std::size_t read(std::span<char> bytes);
  [[nodiscard]] std::string read_rest();

  /// The size of a file in which `read_at` works; -1 for a pipe or a packed file.
  [[nodiscard]] std::int64_t seekable_size() const { return compressed_ ? -1 : size_; }
  /// Fills `bytes`, which must lie within `seekable_size()`.
  void read_at(std::int64_t offset, std::span<char> bytes);

  /// Number of the line last read, from 1. Inside a slice the first call counts the lines before
  /// it, so keep it for messages.
  [[nodiscard]] std::int64_t line() const;

  /// Lines that this source has read itself, which in a slice leaves out those of other ranks.
  [[nodiscard]] std::int64_t lines_read() const { return lines_read_; }

  /// Throw "path:line: cause" and "path: cause".
  [[noreturn]] void fail(std::string_view cause) const;
  [[noreturn]] void fail_file(std::string_view cause) const;

  /// Fails, before anything is allocated for them, if `count` declared items of at least
  /// `bytes_each` bytes cannot be in the file. A pipe has no size, and passes.
  void require_room(std::int64_t count, std::int64_t bytes_each, std::string_view what) const;

  /// Under `read_in_slices`: narrows the rest of the file to this rank's lines. Call it after the
  /// header, which all ranks read. Otherwise it does nothing.
  void start_slice();

  struct Slice {
    std::int64_t first;
    std::int64_t count;
  };
  /// Under `read_in_slices`: this rank's share of `items`. Otherwise all of them.
  [[nodiscard]] Slice slice_of(std::int64_t items) const;

  /// Whether this rank has the first slice, or the whole file.
  [[nodiscard]] bool leads() const { return slice_ == 0; }
  [[nodiscard]] bool slice_ended() const { return position() >= slice_end_; }

  /// An estimate of the lines left to this rank, for reserving memory; 0 if unknown.
  [[nodiscard]] std::size_t expected_lines() const;

 private:
  friend class SlicedReading;
  [[nodiscard]] std::int64_t position() const { return offset_ + static_cast<std::int64_t>(next_); }
  void drop_byte_order_mark();
  void refill();
  void seek(std::int64_t offset);
  bool take_line(std::string_view& line);

  std::string path_;
  std::shared_ptr<FileBytes> file_;
  std::vector<char> buffer_;
  std::size_t next_ = 0;
  std::size_t end_ = 0;
  std::int64_t offset_ = 0;  ///< Of the buffer in the file.
  std::int64_t size_ = -1;   ///< On disk; -1 for a pipe.
  bool compressed_ = false;
  bool exhausted_ = false;
  bool was_utf16_ = false;
  bool ended_in_line_ = false;
  std::int64_t lines_read_ = 0;

  int slice_ = 0;
  int slices_ = 1;
  std::int64_t slice_begin_ = 0;
  std::int64_t slice_end_ = INT64_MAX;
  std::int64_t header_lines_ = 0;
  mutable std::int64_t lines_skipped_ = 0;  ///< Between header and slice; -1 until counted.
  bool left_slice_ = false;
};

/// Collective. Calls `read` on every rank if `path` is a plain file of `threshold` bytes or more,
/// and else on rank 0 alone. `read` must not communicate; it reads the header, calls
/// `start_slice()` and reads to the end. Its first InputError in file order is thrown on all ranks.
///
/// If a quoted field turns out to span two slices, `forget` is called on all ranks and rank 0
/// reads the whole file again.
///
/// @return What to add to this rank's `lines_read()` to get line numbers.
std::int64_t read_in_slices(MPI_Comm comm, const std::string& path,
                            const std::function<void(TextSource&)>& read,
                            const std::function<void()>& forget,
                            std::int64_t threshold = smallest_sliced_file);

/// Users' text for a message: in quotes, cut if long, with control characters escaped.
[[nodiscard]] std::string excerpt(std::string_view text);

/// "1 row" or "3 rows", for a `noun` whose plural takes an s.
[[nodiscard]] std::string counted(std::int64_t count, std::string_view noun);

/// The extension in lower case, without the dot and without a final ".gz" or the like.
[[nodiscard]] std::string file_extension(std::string_view path);

}  // namespace fovea
