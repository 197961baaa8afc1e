#include "io/opening.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "fovea/core/error.hpp"
#include "fovea/io/tokenizer.hpp"
#include "io/decimal.hpp"
#include "io/separator.hpp"

namespace fovea {
namespace {

constexpr std::size_t opening_rows = 1000;

struct EndNames {
  std::string_view source;
  std::string_view target;
  bool directed = false;
};

constexpr auto known_ends = std::to_array<EndNames>({
    {"fromnodeid", "tonodeid", true},
    {"prerootid", "postrootid", true},
    {"preptrootid", "postptrootid", true},
    {"bodyidpre", "bodyidpost", true},
    {"pre", "post", true},
    {"head", "tail", true},
    {"subject", "object", true},
    {"source", "target"},
    {"sourceid", "targetid"},
    {"sourcenode", "targetnode"},
    {"source", "destination"},
    {"from", "to"},
    {"fromid", "toid"},
    {"fromnode", "tonode"},
    {"src", "dst"},
    {"src", "dest"},
    {"src", "tgt"},
    {"node1", "node2"},
    {"nodea", "nodeb"},
    {"id1", "id2"},
    {"protein1", "protein2"},
    {"gene1", "gene2"},
});

void sample_rows(TextSource text, Opening& opening) {
  RecordReader records(text, opening.separator);
  try {
    while (opening.rows.size() < opening_rows && records.next()) {
      const auto fields = records.fields();
      if (opening.rows.empty() && declared_separator(fields[0], opening.separator)) continue;
      const auto above =
          std::span(opening.rows).first(std::min(opening.rows.size(), most_title_rows));
      const bool repeats = std::ranges::any_of(
          above, [&](auto& row) { return std::ranges::equal(row.cells, fields); });
      opening.rows.push_back(
          {Cells(fields.begin(), fields.end()), records.first_line(), text.lines_read(), repeats});
    }
  } catch (const InputError&) {
    // The preview may end inside a quoted field. A real fault is met again by the real reading.
    if (opening.rows.size() < most_title_rows) throw;
  }
}

std::size_t usual_width(const Opening& opening) {
  std::map<std::size_t, std::size_t> counts;
  std::size_t usual = 1;
  for (const auto& row : opening.rows) {
    const std::size_t width = filled_width(row.cells);
    if (width > 1 && ++counts[width] >= counts[usual]) usual = width;
  }
  return usual;
}

/// Cells that prove both marks, as the name `1,2` and the weight `0.5` do, settle nothing.
DecimalMark shown_mark(const Opening& opening) {
  std::set<DecimalMark> shown;
  for (const auto& row : opening.rows) {
    for (const std::string& cell : row.cells) shown.insert(proven_mark(cell));
  }
  shown.erase(DecimalMark::automatic);
  return shown.size() == 1 ? *shown.begin() : DecimalMark::automatic;
}

}  // namespace

Opening read_opening(const TextSource& source, DecimalMark decimal, std::optional<char> separator) {
  Opening opening;
  opening.separator = separator ? *separator : choose_separator(source.preview());
  TextSource text = source.preview();
  for (std::string_view line; text.next_line(line);) {
    line = trimmed(line);
    if (is_ruling(line)) continue;
    if (!line.empty() && !is_comment(line)) break;
    if (line.size() > 1) opening.comments.emplace_back(trimmed(line.substr(1)));
  }
  sample_rows(source.preview(), opening);
  if (opening.rows.size() < 2 && !source.all_ahead()) {
    source.fail_file(fmt::format("no rows of data in the first {} bytes", source.ahead().size()));
  }
  opening.width = usual_width(opening);
  opening.decimal = decimal == DecimalMark::automatic ? shown_mark(opening) : decimal;
  return opening;
}

std::string_view Opening::cell(std::size_t row, std::size_t column) const {
  const Cells& cells = rows[row].cells;
  return column < cells.size() ? std::string_view(cells[column]) : std::string_view();
}

bool Opening::is_numeric(std::size_t column) const {
  int balance = 0;
  for (std::size_t row = rows.size() / 2; row < rows.size(); ++row) {
    const std::string_view text = cell(row, column);
    if (is_missing_value(text)) continue;
    balance += looks_numeric(text) ? 1 : rows[row].repeats ? 0 : -1;
  }
  return balance > 0;
}

bool Opening::recurs_below(std::size_t row) const {
  const Cells& names = rows[row].cells;
  for (std::size_t below = row + 1; below < rows.size(); ++below) {
    if (rows[below].cells == names) continue;
    for (const std::size_t column : {0, 1}) {
      const std::string_view text = cell(below, column);
      if (!text.empty() && (text == cell(row, 0) || text == cell(row, 1))) return true;
    }
  }
  return false;
}

bool Opening::can_be_header(std::size_t row) const {
  if (row == 0) return true;
  const std::size_t above = filled_width(rows[row - 1].cells);
  const bool stands_apart = rows[row].line > rows[row - 1].line + 1;
  if (above != filled_width(rows[row].cells) || stands_apart) return true;
  return is_numeric(0) && !looks_numeric(cell(row - 1, 0));
}

Cells Opening::header_at(std::size_t row) const {
  Cells header = rows[row].cells;
  bool has_index = header.size() + 1 == width && row + 1 < rows.size();
  for (std::size_t below = row + 1; has_index && below < rows.size(); ++below) {
    has_index = cell(below, 0) == std::to_string(below - row);
  }
  if (has_index) header.insert(header.begin(), "");
  if (header.front() == "Unnamed: 0") header.front().clear();
  header.resize(std::max<std::size_t>(filled_width(header), 1));
  return header;
}

std::optional<Cells> Opening::header_in_comment() const {
  if (comments.empty() || comments.back().find('"') != std::string::npos) return std::nullopt;
  for (const char between : {separator, blanks}) {
    TextSource text("", comments.back());
    RecordReader records(text, between);
    if (records.next() && records.fields().size() == width) {
      return Cells(records.fields().begin(), records.fields().end());
    }
  }
  return std::nullopt;
}

void Opening::note_titles(std::size_t count, const std::string& path,
                          std::vector<std::string>& notes) const {
  if (count == 0) return;
  notes.push_back(fmt::format("{}:{}: skipped {} above the data, starting with {}", path,
                              rows[0].line, counted(static_cast<std::int64_t>(count), "title row"),
                              excerpt(cell(0, 0))));
}

void Opening::skip_to(std::size_t row, TextSource& source) const {
  if (rows.empty()) return;
  const std::int64_t last = row == 0 ? rows[0].line - 1 : rows[row - 1].last_line;
  for (std::string_view skipped; source.lines_read() < last && source.next_line(skipped);) {
  }
}

std::optional<std::size_t> find_key(const Cells& cells, std::string_view key) {
  const auto found = std::ranges::find(cells, key, column_key);
  if (found == cells.end()) return std::nullopt;
  return found - cells.begin();
}

std::optional<EndColumns> find_end_columns(const Cells& header) {
  for (const EndNames& names : known_ends) {
    const auto source = find_key(header, names.source);
    const auto target = source ? find_key(header, names.target) : std::nullopt;
    if (source && target) return EndColumns{*source, *target, names.directed};
  }
  return std::nullopt;
}

bool is_missing_value(std::string_view text) {
  constexpr auto words = std::to_array<std::string_view>({"na", "n/a", "#n/a", "nan", "null"});
  if (text.empty()) return true;
  return text.size() <= 4 && std::ranges::find(words, lower_case(text)) != words.end();
}

std::string column_key(std::string_view name) {
  std::string key = lower_case(name);
  std::erase_if(key, [](char c) { return c == ' ' || c == '_' || c == '-' || c == '.'; });
  return key;
}

}  // namespace fovea
