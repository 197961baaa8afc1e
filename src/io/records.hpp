#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "fovea/io/string_list.hpp"
#include "fovea/io/text_source.hpp"

namespace fovea {

/// As a separator: any run of spaces and tabs.
inline constexpr char blanks = ' ';

/// Longest record that has a quoted field, which bounds what a stray quote can swallow.
inline constexpr std::size_t longest_quoted_record = std::size_t{16} << 20U;

/// Most fields in a record: room for a hub's line in SIF.
inline constexpr std::size_t most_fields = std::size_t{1} << 23U;

[[nodiscard]] inline bool is_comment(std::string_view trimmed_line) {
  return trimmed_line.starts_with('#') || trimmed_line.starts_with('%');
}

/// Whether a trimmed line only draws a table, as a fence or `|---|---|` does.
[[nodiscard]] bool is_ruling(std::string_view line);

/// Splits a source into records of fields, passing over comments, rulings and empty rows. Fields
/// are trimmed, unquoted and freed of the formula guard, and last until the next record.
class RecordReader {
 public:
  RecordReader(TextSource& source, char separator) : source_(source), separator_(separator) {}

  /// From now on rows should have `width` fields, and a quoted field may not span lines that mostly
  /// have as many. @param below_header Whether such a line is a record even if it is like `#tag,x`.
  void expect(std::size_t width, bool below_header) {
    width_ = width;
    keeps_marked_rows_ = below_header;
  }

  /// Splits a record of one field at its blanks, if that gives the expected width.
  void split_at_blanks();

  bool next() { return split_plain_line() || split_any_record(); }

  [[nodiscard]] std::span<const std::string_view> fields() const { return {fields_.data(), size_}; }

  /// The record's first line, counted like `TextSource::lines_read`.
  [[nodiscard]] std::int64_t first_line() const { return first_line_; }
  [[nodiscard]] std::int64_t comments() const { return comments_; }
  [[nodiscard]] std::int64_t first_comment_line() const { return first_comment_line_; }

 private:
  bool split_plain_line();
  bool split_any_record();
  bool split_unquoted(std::string_view line, char separator);
  void split_quoted(std::string_view line);
  void add_field(std::string_view field);

  TextSource& source_;
  char separator_;
  std::size_t width_ = 0;
  bool keeps_marked_rows_ = false;
  std::vector<std::string_view> fields_ = std::vector<std::string_view>(4);
  std::size_t size_ = 0;
  StringList unquoted_;
  std::int64_t first_line_ = 0;
  std::int64_t comments_ = 0;
  std::int64_t first_comment_line_ = 0;
};

/// The number of fields up to the last that is not empty.
template <class Fields>
[[nodiscard]] std::size_t filled_width(const Fields& fields) {
  std::size_t width = fields.size();
  while (width > 0 && fields[width - 1].empty()) --width;
  return width;
}

}  // namespace fovea
