#include "io/graph/gml_lexer.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "io/records.hpp"

namespace fovea {
namespace {

/// HTML's names for the letters of Latin-1, in order.
constexpr char32_t first_named_letter = 0xC0;
constexpr auto named_letters = std::to_array<std::string_view>(
    {"Agrave", "Aacute", "Acirc",  "Atilde", "Auml",   "Aring",  "AElig", "Ccedil",
     "Egrave", "Eacute", "Ecirc",  "Euml",   "Igrave", "Iacute", "Icirc", "Iuml",
     "ETH",    "Ntilde", "Ograve", "Oacute", "Ocirc",  "Otilde", "Ouml",  "times",
     "Oslash", "Ugrave", "Uacute", "Ucirc",  "Uuml",   "Yacute", "THORN", "szlig",
     "agrave", "aacute", "acirc",  "atilde", "auml",   "aring",  "aelig", "ccedil",
     "egrave", "eacute", "ecirc",  "euml",   "igrave", "iacute", "icirc", "iuml",
     "eth",    "ntilde", "ograve", "oacute", "ocirc",  "otilde", "ouml",  "divide",
     "oslash", "ugrave", "uacute", "ucirc",  "uuml",   "yacute", "thorn", "yuml"});

constexpr auto named_marks = std::to_array<std::pair<std::string_view, char32_t>>(
    {{"amp", '&'}, {"quot", '"'}, {"apos", '\''}, {"lt", '<'}, {"gt", '>'}, {"nbsp", 0xA0}});

/// The character that `&name;` stands for, or 0.
char32_t entity_character(std::string_view name) {
  constexpr std::uint32_t last_character = 0x10FFFF;
  if (name.starts_with('#')) {
    const bool hex = name.starts_with("#x") || name.starts_with("#X");
    std::uint32_t code = 0;
    const char* const end = name.data() + name.size();
    const auto result = std::from_chars(name.data() + (hex ? 2 : 1), end, code, hex ? 16 : 10);
    return result.ptr == end && code <= last_character ? code : 0;
  }
  for (const auto& mark : named_marks) {
    if (name == mark.first) return mark.second;
  }
  const auto* const letter = std::ranges::find(named_letters, name);
  return letter == named_letters.end() ? 0 : first_named_letter + (letter - named_letters.begin());
}

void append_utf8(std::string& out, char32_t code) {
  const int trailing = (code >= 0x80 ? 1 : 0) + (code >= 0x800 ? 1 : 0) + (code >= 0x10000 ? 1 : 0);
  constexpr std::array<char32_t, 4> lead{0, 0xC0, 0xE0, 0xF0};
  out += static_cast<char>(lead[trailing] | code >> (6 * trailing));
  for (int k = trailing - 1; k >= 0; --k) out += static_cast<char>(0x80 | (code >> (6 * k) & 0x3F));
}

void append_decoded(std::string& out, std::string_view text) {
  constexpr std::size_t longest_entity = 12;
  for (std::size_t k = 0; k < text.size(); ++k) {
    const std::size_t end =
        text[k] == '&' ? text.substr(k, longest_entity).find(';') : std::string_view::npos;
    const char32_t code =
        end == std::string_view::npos ? 0 : entity_character(text.substr(k + 1, end - 1));
    if (code == 0) {
      out += text[k];
    } else {
      append_utf8(out, code);
      k += end;
    }
  }
}

}  // namespace

GmlLexer::Token GmlLexer::next() {
  if (!words_.seek_word()) return Token::end;
  const std::string_view rest = words_.rest();
  if (rest[0] == '"') {
    read_string();
    return Token::string;
  }
  const auto is_bracket = [](char c) { return c == '[' || c == ']'; };
  std::size_t length = 1;
  while (!is_bracket(rest[0]) && length < rest.size() && !is_bracket(rest[length]) &&
         rest[length] != '"' && static_cast<unsigned char>(rest[length]) > ' ') {
    ++length;
  }
  text_ = rest.substr(0, length);
  words_.skip(length);
  if (!is_bracket(rest[0])) return Token::word;
  return rest[0] == '[' ? Token::open : Token::close;
}

void GmlLexer::read_string() {
  decoded_.clear();
  for (std::size_t begin = 1;; begin = 0) {
    const std::string_view rest = words_.rest();
    const std::size_t end = rest.find('"', begin);
    append_decoded(decoded_, rest.substr(begin, end - begin));
    if (end != std::string_view::npos) {
      words_.skip(end + 1);
      break;
    }
    if (decoded_.size() > longest_quoted_record || !words_.next_line_or_empty()) {
      words_.fail("the quote before " + excerpt(decoded_) + " is not closed");
    }
    decoded_ += '\n';
  }
  text_ = decoded_;
}

}  // namespace fovea
