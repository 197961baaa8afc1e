#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "fovea/io/text_source.hpp"

namespace fovea {

/// The value of all of `text`, in no locale: `+1`, `.5`, `1e-3`, and also `nan` and `inf`.
[[nodiscard]] std::optional<double> to_real(std::string_view text);
[[nodiscard]] std::optional<std::int64_t> to_integer(std::string_view text);

/// `text` without blanks and no-break spaces at either end.
[[nodiscard]] std::string_view trimmed(std::string_view text);

/// Whether a trimmed line is a fence of Markdown, which comes along when text is pasted.
[[nodiscard]] inline bool is_fence(std::string_view line) {
  return line.starts_with("```") || line.starts_with("~~~");
}

/// `text` with ASCII letters in lower case.
[[nodiscard]] std::string lower_case(std::string_view text);

/// Splits the lines of a source into words between blanks. Errors name file, line, the offending
/// word and `what` was expected, as in "expected a node number from 1 to 5, found 'x'".
///
///     while (words.next_line()) {
///       const auto node = words.integer("a node number", 1, n);
///       const double weight = words.real("a weight");
///       words.end_line();
///     }
class Tokenizer {
 public:
  /// @param comment_marks A line that starts with one of these characters is skipped.
  /// @param separators Characters that count as blanks too.
  explicit Tokenizer(TextSource& source, std::string comment_marks = "",
                     std::string_view separators = "");

  /// Moves to the next line that has a word; false at the end.
  bool next_line();

  /// Moves to the next line that is no comment, even an empty one.
  bool next_line_or_empty();

  /// For a stream of words in which line ends mean nothing: moves on to a later line if this one
  /// is used up. False at the end.
  bool seek_word();

  /// Whether the current line has another word.
  [[nodiscard]] bool has_word() const { return !rest_.empty(); }

  /// The next word of the line, left in place; empty if there is none.
  [[nodiscard]] std::string_view peek() const;

  /// What is left of the line, and a way to consume the first `bytes` of that.
  [[nodiscard]] std::string_view rest() const { return rest_; }
  void skip(std::size_t bytes);

  std::string_view word(std::string_view what);
  std::int64_t integer(std::string_view what, std::int64_t lowest = INT64_MIN,
                       std::int64_t highest = INT64_MAX);
  double real(std::string_view what);  ///< Finite.

  /// Fails if the line has another word.
  void end_line() const;

  [[noreturn]] void fail(std::string_view cause) const { source_.fail(cause); }
  [[nodiscard]] TextSource& source() const { return source_; }

 private:
  [[nodiscard]] bool is_blank(char c) const { return blank_[static_cast<unsigned char>(c)]; }
  [[noreturn]] void fail_expecting(std::string_view what) const;

  TextSource& source_;
  std::string comment_marks_;
  std::array<bool, 256> blank_{};
  std::string_view rest_;  ///< Never starts with a blank.
};

}  // namespace fovea
