#include "fovea/io/text_source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "fovea/core/error.hpp"
#include "fovea/io/tokenizer.hpp"
#include "io/file_bytes.hpp"
#include "io/memory_files.hpp"

namespace fovea {
namespace {

constexpr std::size_t block_bytes = std::size_t{1} << 18U;
constexpr std::size_t longest_opening = std::size_t{1} << 24U;
constexpr std::size_t fewest_opening_lines = 8;
constexpr std::size_t longest_excerpt = 60;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

std::size_t count_line_ends(std::string_view text) {
  return std::max(std::ranges::count(text, '\n'), std::ranges::count(text, '\r'));
}

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

}  // namespace

TextSource::TextSource(std::string path) : path_(std::move(path)), buffer_(block_bytes + padding) {
  if (const auto* text = std::get_if<std::string>(memory_file(path_))) {
    *this = TextSource(path_, *text);
    return;
  }
  file_ = std::make_shared<FileBytes>(path_);
  size_ = file_->size;
  compressed_ = file_->is_packed;
  do {
    refill();
  } while (!exhausted_ && end_ < longest_opening &&
           count_line_ends(ahead()) < fewest_opening_lines);
  refuse_binary_format(path_, ahead());
  if (ahead().starts_with("\xFF\xFE") || ahead().starts_with("\xFE\xFF")) {
    *this = TextSource(path_, from_utf16(path_, read_rest()));
    compressed_ = was_utf16_ = true;
  }
  drop_byte_order_mark();
  if (ahead().empty()) fail_file("the file is empty");
}

TextSource::TextSource(std::string name, std::string_view content)
    : path_(std::move(name)),
      buffer_(content.size() + padding),
      end_(content.size()),
      size_(static_cast<std::int64_t>(content.size())),
      exhausted_(true) {
  std::ranges::copy(content, buffer_.begin());
  drop_byte_order_mark();
}

void TextSource::drop_byte_order_mark() {
  while (ahead().starts_with(byte_order_mark)) next_ += byte_order_mark.size();
}

TextSource TextSource::preview() const {
  std::string_view text = ahead();
  const std::size_t last_end = text.find_last_of("\r\n");
  if (!exhausted_ && last_end != std::string_view::npos) text = text.substr(0, last_end + 1);
  TextSource copy(path_, text);
  copy.lines_read_ = lines_read_;
  copy.size_ = size_;
  copy.compressed_ = compressed_;
  return copy;
}

/// Keeps the unread bytes and reads more behind them.
void TextSource::refill() {
  const std::size_t kept = end_ - next_;
  std::memmove(buffer_.data(), buffer_.data() + next_, kept);
  offset_ += static_cast<std::int64_t>(next_);
  next_ = 0;
  if (2 * kept > buffer_.size()) buffer_.resize(std::min(2 * kept, longest_line + block_bytes));
  const std::size_t room = buffer_.size() - padding - kept;
  end_ = kept + file_->read({buffer_.data() + kept, room});
  exhausted_ = end_ < kept + room;
  std::fill_n(buffer_.data() + end_, padding, '\0');
}

void TextSource::seek(std::int64_t offset) {
  file_->seek(offset);
  offset_ = offset;
  next_ = end_ = 0;
  refill();
}

bool TextSource::take_line(std::string_view& line) {
  std::size_t length = std::strcspn(buffer_.data() + next_, "\r\n");
  // One byte past the line's end must be in sight, to tell CR from CRLF.
  while (!exhausted_ && next_ + length + 1 >= end_ && length <= longest_line) {
    refill();
    length += std::strcspn(buffer_.data() + length, "\r\n");
  }
  if (next_ == end_) return false;
  ++lines_read_;
  if (length > longest_line) fail(fmt::format("a line is over {} MiB long", longest_line >> 20U));
  line = ahead().substr(0, length);
  if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
  next_ += length;
  if (ahead().starts_with('\0'))
    fail("found a zero byte: expected text in UTF-8, or in UTF-16 with a BOM");
  ended_in_line_ = next_ == end_;
  if (ahead().starts_with('\r')) ++next_;
  if (ahead().starts_with('\n')) ++next_;
  return true;
}

bool TextSource::next_line(std::string_view& line) { return !slice_ended() && take_line(line); }

bool TextSource::continue_line(std::string_view& line) {
  left_slice_ = left_slice_ || slice_ended();
  return next_line(line);
}

std::size_t TextSource::read(std::span<char> bytes) {
  std::size_t filled = 0;
  while (filled < bytes.size() && (next_ < end_ || !exhausted_)) {
    if (next_ == end_) refill();
    const std::size_t copied = ahead().copy(bytes.data() + filled, bytes.size() - filled);
    next_ += copied;
    filled += copied;
  }
  return filled;
}

std::string TextSource::read_rest() {
  std::string rest(ahead());
  for (next_ = end_; !exhausted_; next_ = end_) {
    refill();
    rest += ahead();
  }
  return rest;
}

void TextSource::read_at(std::int64_t offset, std::span<char> bytes) {
  if (offset >= offset_ && offset - offset_ <= static_cast<std::int64_t>(end_)) {
    next_ = offset - offset_;
  } else {
    seek(offset);
  }
  if (read(bytes) < bytes.size()) fail_file("the file changed while it was being read");
}

TextSource::Slice TextSource::slice_of(std::int64_t items) const {
  const std::int64_t first = items * slice_ / slices_;
  return {first, items * (slice_ + 1) / slices_ - first};
}

void TextSource::start_slice() {
  header_lines_ = lines_read_;
  if (slices_ == 1) return;
  const Slice bytes = slice_of(size_ - position());
  const std::int64_t begin = position() + bytes.first;
  // A line belongs to the slice that holds its first byte.
  if (slice_ + 1 < slices_) slice_end_ = begin + bytes.count;
  if (bytes.first == 0) return;
  seek(begin - 1);
  std::string_view earlier;
  take_line(earlier);
  lines_read_ = header_lines_;
  slice_begin_ = position();
  lines_skipped_ = -1;
}

std::int64_t TextSource::line() const {
  if (lines_skipped_ < 0) {
    TextSource whole(path_);
    whole.slice_end_ = slice_begin_;
    for (std::string_view skipped; whole.next_line(skipped);) {
    }
    lines_skipped_ = whole.lines_read_ - header_lines_;
  }
  return lines_read_ + lines_skipped_;
}

std::size_t TextSource::expected_lines() const {
  if (size_ < 0 || compressed_ || ahead().empty() || slice_ended()) return 0;
  const auto left = static_cast<double>(std::min(size_, slice_end_) - position());
  const auto lines = static_cast<double>(count_line_ends(ahead()));
  return static_cast<std::size_t>(std::max(0.0, left * lines / static_cast<double>(end_ - next_)));
}

void TextSource::require_room(std::int64_t count, std::int64_t bytes_each,
                              std::string_view what) const {
  // Small shortfalls are left to the reader, which can then say how many items there are.
  constexpr std::int64_t harmless_bytes = 1 << 20;
  const std::int64_t room = compressed_ ? most_unpacked(size_) : size_;
  if (size_ < 0 || count <= (room + harmless_bytes) / bytes_each) return;
  fail(
      fmt::format("{} {} are declared, more than a file of {} bytes can hold", count, what, size_));
}

void TextSource::fail(std::string_view cause) const {
  if (line() == 0) fail_file(cause);
  throw InputError(path_, line(), cause);
}

void TextSource::fail_file(std::string_view cause) const { throw InputError(path_, cause); }

std::string excerpt(std::string_view text) {
  std::size_t shown = std::min(text.size(), longest_excerpt);
  while (shown > 0 && shown < text.size() && continues_character(text[shown])) --shown;
  std::string result = "'";
  for (const char c : text.substr(0, shown)) {
    const auto byte = static_cast<unsigned char>(c);
    const bool is_control = byte < ' ' || c == '\x7F';
    result += is_control ? fmt::format("\\x{:02x}", byte) : std::string(1, c);
  }
  return result + (shown < text.size() ? "...'" : "'");
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string file_extension(std::string_view path) {
  std::filesystem::path name = lower_case(path);
  for (const char* packed : {".gz", ".bz2", ".xz", ".zst", ".zip"}) {
    if (name.extension() == packed) name = name.stem();
  }
  return name.has_extension() ? name.extension().string().substr(1) : "";
}

}  // namespace fovea
