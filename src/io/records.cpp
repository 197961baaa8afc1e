#include "io/records.hpp"

#include <csv.h>
#include <fmt/core.h>

#include <bit>
#include <cstring>
#include <memory>

#include "fovea/core/error.hpp"
#include "fovea/io/csv.hpp"
#include "fovea/io/tokenizer.hpp"

namespace fovea {
namespace {

static_assert(std::endian::native == std::endian::little);

/// Blanks, line ends, quotes, comment marks and the apostrophe all lie below this character.
constexpr char first_ordinary = '(';

/// The first byte that is `separator`, not ordinary or not ASCII, eight bytes at a time.
const char* find_special(const char* text, char separator) {
  constexpr std::uint64_t ones = 0x0101010101010101;
  for (;; text += sizeof(std::uint64_t)) {
    std::uint64_t word = 0;
    std::memcpy(&word, text, sizeof word);
    const std::uint64_t others = word ^ (ones * static_cast<unsigned char>(separator));
    const std::uint64_t outside = (word - ones * first_ordinary) | word;
    const std::uint64_t found = (outside | (others - ones)) & (ones << 7U);
    if (found != 0) return text + std::countr_zero(found) / 8;
  }
}

/// Goes on past the special bytes that mean nothing inside a field, as in `Zoë` and `New York`.
const char* pass_harmless(const char* text, char separator) {
  const auto is_visible = [separator](const char* at) {
    const bool is_no_break_space = at[0] == '\xC2' && at[1] == '\xA0';
    return static_cast<unsigned char>(*at) > ' ' && *at != '"' && *at != separator &&
           !is_no_break_space;
  };
  while (is_visible(text) || (*text == ' ' && separator != blanks && is_visible(text + 1))) ++text;
  return text;
}

/// Whether the first byte may belong to a comment, a guard, padding or a BOM.
bool may_open_markup(const char* field) {
  const auto first = static_cast<unsigned char>(field[0]);
  return first < first_ordinary || first == 0xEF;
}

bool may_be_ruling(const char* line) {
  return (line[1] == '-' || line[1] == '=' || line[1] == '`' || line[1] == '~') &&
         line[1] == line[2];
}

/// What libcsv has made of one record so far.
struct QuotedRecord {
  StringList& fields;
  bool keeps_empty_fields;
  bool complete = false;

  static void on_field(void* text, std::size_t size, void* self) {
    auto& record = *static_cast<QuotedRecord*>(self);
    if (text != nullptr) {
      record.fields.push_back({static_cast<const char*>(text), size});
    } else if (record.keeps_empty_fields) {
      record.fields.push_back("");
    }
  }
  static void on_end(int /*terminator*/, void* self) {
    static_cast<QuotedRecord*>(self)->complete = true;
  }
};

/// libcsv takes one separator, where `blanks` means two.
void turn_separating_tabs_to_spaces(std::string& line, bool& in_quotes) {
  for (char& c : line) {
    in_quotes = in_quotes != (c == '"');
    if (c == '\t' && !in_quotes) c = ' ';
  }
}

}  // namespace

bool is_ruling(std::string_view line) {
  if (line.find_first_not_of("-=+:|,; \t") != std::string_view::npos) {
    return is_fence(line) && line.find_first_of(",;\t") == std::string_view::npos;
  }
  return line.find("--") != std::string_view::npos || line.find("===") != std::string_view::npos;
}

void RecordReader::add_field(std::string_view field) {
  if (size_ == most_fields) source_.fail(fmt::format("a row has over {} fields", most_fields));
  if (size_ == fields_.size()) fields_.resize(2 * size_);
  fields_[size_++] = field;
}

/// The usual line: ordinary characters between single separators. Consumes nothing otherwise.
bool RecordReader::split_plain_line() {
  if (source_.slice_ended()) return false;
  const char* const start = source_.ahead().data();
  if (may_be_ruling(start)) return false;
  const char separator = separator_;
  const char alternative = separator == blanks ? '\t' : separator;
  const char* field = start;
  for (std::string_view& slot : fields_) {
    // Quotes around ordinary characters, as R writes them, need no parser.
    const bool quoted = *field == '"';
    if (quoted) ++field;
    const char* end = find_special(field, separator);
    if (*end != separator && *end != '\n' && !may_open_markup(field))
      end = pass_harmless(end, separator);
    if (end == field) return false;
    slot = {field, end};
    if (quoted && *end++ != '"') return false;
    field = end + 1;
    if (*end == separator || *end == alternative) continue;
    if (*end == '\r') ++end;
    if (*end != '\n') return false;
    size_ = &slot + 1 - fields_.data();
    source_.skip_line(end + 1 - start);
    first_line_ = source_.lines_read();
    return true;
  }
  return false;
}

bool RecordReader::split_any_record() {
  for (std::string_view line; source_.next_line(line);) {
    first_line_ = source_.lines_read();
    const std::string_view content = trimmed(line);
    // In a single column, dashes stand for a missing value.
    if (width_ == 1 ? is_fence(content) : is_ruling(content)) continue;
    if (separator_ == '|' && content.size() > 1 && content.starts_with('|') &&
        content.ends_with('|')) {
      line = content.substr(1, content.size() - 2);
    }
    const bool unquoted = split_unquoted(line, separator_);
    const bool is_tag = keeps_marked_rows_ && size_ == width_ && content.size() > 1 &&
                        static_cast<unsigned char>(content[1]) >= 'A';
    if (is_comment(content) && !is_tag) {
      if (comments_++ == 0) first_comment_line_ = first_line_;
      continue;
    }
    if (!unquoted) split_quoted(line);
    for (std::size_t k = 0; k < size_; ++k) fields_[k] = without_formula_guard(fields_[k]);
    if (filled_width(fields()) > 0) return true;
  }
  return false;
}

void RecordReader::split_at_blanks() {
  const std::string_view line = fields_[0];
  if (split_unquoted(line, blanks) && size_ == width_) return;
  size_ = 0;
  add_field(line);
}

/// False if a field opens with a quote.
bool RecordReader::split_unquoted(std::string_view line, char separator) {
  const char alternative = separator == blanks ? '\t' : separator;
  bool unquoted = true;
  size_ = 0;
  for (std::size_t begin = 0; begin <= line.size();) {
    std::size_t end = begin;
    while (end < line.size() && line[end] != separator && line[end] != alternative) ++end;
    const std::string_view field = trimmed(line.substr(begin, end - begin));
    unquoted = unquoted && !field.starts_with('"');
    if (!field.empty() || separator != blanks) add_field(field);
    begin = end + 1;
  }
  return unquoted;
}

void RecordReader::split_quoted(std::string_view line) {
  csv_parser parser{};
  csv_init(&parser, CSV_STRICT | CSV_EMPTY_IS_NULL);
  const std::unique_ptr<csv_parser, decltype(&csv_free)> owner(&parser, csv_free);
  csv_set_delim(&parser, separator_);
  unquoted_.clear();
  QuotedRecord record{.fields = unquoted_, .keeps_empty_fields = separator_ != blanks};
  const auto fail = [&](std::string_view cause) {
    throw InputError(source_.path(), source_.line() - (source_.lines_read() - first_line_), cause);
  };
  bool in_quotes = false;
  const bool opens_as_row = width_ > 1 && size_ == width_;
  int rows_over_others = 0;
  for (std::size_t bytes = 0;;) {
    bytes += line.size() + 1;
    if (bytes > longest_quoted_record) {
      fail(fmt::format("a row with quotes is over {} MiB long", longest_quoted_record >> 20U));
    }
    std::string text = std::string(line) + '\n';
    if (separator_ == blanks) turn_separating_tabs_to_spaces(text, in_quotes);
    csv_set_blk_size(&parser, bytes);
    const std::size_t parsed = csv_parse(&parser, text.data(), text.size(), QuotedRecord::on_field,
                                         QuotedRecord::on_end, &record);
    if (parsed < text.size()) fail("a quote is not closed, or is out of place in " + excerpt(line));
    if (record.complete) break;
    if (!source_.continue_line(line)) fail("a quote is never closed");
    split_unquoted(line, separator_);
    if (!trimmed(line).empty() && !is_comment(line)) rows_over_others += size_ == width_ ? 1 : -1;
  }
  if (opens_as_row && source_.lines_read() > first_line_ && rows_over_others >= 0) {
    fail(
        "a quote opens here and closes on a later line, but the lines could be rows: put "
        "a name that has a quote in quotes, and double its own");
  }
  size_ = 0;
  for (std::size_t k = 0; k < unquoted_.size(); ++k) add_field(unquoted_[k]);
}

}  // namespace fovea
