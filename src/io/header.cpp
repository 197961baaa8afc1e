#include <fmt/format.h>
#include <fmt/ranges.h>

#include "fovea/io/tokenizer.hpp"
#include "io/decimal.hpp"
#include "io/opening.hpp"

namespace fovea {
namespace {

/// So many rows can show that `0,1,2` above them is no edge.
constexpr std::size_t rows_of_long_table = 10;

bool is_bracketed(std::string_view cell) { return cell.starts_with('[') || cell.starts_with('('); }

/// Whether most cells are units such as `mV` or `[s]`, and none is a number.
bool is_units_row(const Cells& cells) {
  constexpr std::string_view units =
      "s sec seconds ms us min h v mv volt volts a ma m mm cm m/s hz n nm kg k °c pa bar % rad";
  if (std::ranges::all_of(std::span(cells).subspan(1), is_missing_value) &&
      column_key(cells[0]) != "s")
    return false;
  const auto is_unit = [&](const std::string& cell) {
    return column_key(cell).empty() || is_bracketed(cell) || find_key({cell}, units);
  };
  return std::ranges::none_of(cells, looks_numeric) &&
         2 * std::ranges::count_if(cells, is_unit) >= std::ssize(cells);
}

class HeaderSearch {
 public:
  HeaderSearch(const Opening& opening, const HeaderClues& clues)
      : opening_(opening),
        clues_(clues),
        of_edges_(clues.rows == HeaderClues::Rows::edges),
        of_pairs_(clues.rows != HeaderClues::Rows::named),
        limit_(std::min(opening.rows.size(), most_title_rows)) {
    for (std::size_t column = 0; column < opening.width; ++column) {
      if (opening.holds_values(column)) valued_.push_back(column);
    }
    while (first_data_ < limit_ && !is_data(first_data_)) ++first_data_;
  }

  Header run() && {
    if (clues_.given == false) return {};
    std::optional<std::size_t> row = by_names();
    if (row && of_edges_ && cells(*row)[0] == "0" && !clues_.given)
      note(*row, "a header; `header=no` makes it an edge");
    if (!row) row = by_text();
    if (row) {
      header_.names = names_at(*row);
      header_.first_row = *row + 1;
      skip_units();
    } else {
      by_comment();
      // Among names that are text, an odd row is more likely a fault than a title.
      if (of_edges_ && is_numbered() && first_data_ < limit_) header_.first_row = first_data_;
      if (of_edges_) note_doubtful_row();
    }
    if (const std::size_t titles = row.value_or(header_.first_row); titles > 0) {
      header_.notes.push_back(
          opening_.about(0, fmt::format("skipped {} above the data, starting with {}",
                                        counted(static_cast<std::int64_t>(titles), "title row"),
                                        excerpt(opening_.cell(0, 0)))));
    }
    // Data could equal a row of numbers, and in a table without numbers any row.
    for (std::size_t k = 0; k < header_.first_row && (of_edges_ || !valued_.empty()); ++k) {
      if (!std::ranges::all_of(cells(k), looks_numeric)) header_.rows.push_back(cells(k));
    }
    return std::move(header_);
  }

 private:
  [[nodiscard]] const Cells& cells(std::size_t row) const { return opening_.rows[row].cells; }
  [[nodiscard]] bool is_numbered() const { return valued_.size() > 1 && valued_[1] == 1; }

  /// R leaves out the name of its index column, which is put back empty.
  [[nodiscard]] Cells names_at(std::size_t row) const {
    Cells names = cells(row);
    if (names.size() + 1 == opening_.width && opening_.cell(row + 1, 0) == "1" &&
        opening_.counts_rows(row + 1))
      names.insert(names.begin(), "");
    if (names.front() == "Unnamed: 0") names.front().clear();
    names.resize(std::max<std::size_t>(filled_width(names), 1));
    return names;
  }

  /// Above edges a short row is a title, unless it has the names that R makes up.
  [[nodiscard]] bool is_full(std::size_t row) const {
    if (of_edges_ && cells(row)[0] != "V1") return filled_width(cells(row)) == opening_.width;
    const std::size_t names = names_at(row).size();
    return names >= opening_.width &&
           names <= std::max(opening_.width, cells(std::min(row + 1, limit_ - 1)).size());
  }

  /// In the columns that hold values below. @param gaps Whether `NA` and the like count too.
  [[nodiscard]] std::size_t values_in(std::size_t row, bool gaps = false) const {
    return std::ranges::count_if(valued_, [&](std::size_t column) {
      const std::string_view text = opening_.cell(row, column);
      return looks_numeric(text) || looks_like_date(text) ||
             (gaps && is_missing_value(text) && !(of_edges_ && text.empty()));
    });
  }

  /// Whether one of the row's first two cells comes back in those columns, as nodes' names do.
  [[nodiscard]] bool recurs(std::size_t row) const {
    for (std::size_t below = row + 1; below < opening_.rows.size(); ++below) {
      for (const std::string_view text : {opening_.cell(below, 0), opening_.cell(below, 1)}) {
        const bool is_again = text == opening_.cell(row, 0) || text == opening_.cell(row, 1);
        if (is_again && !text.empty() && cells(below) != cells(row)) return true;
      }
    }
    return false;
  }

  [[nodiscard]] bool is_data(std::size_t row) const {
    if (!of_edges_)
      return is_full(row) && values_in(row) > 0 && values_in(row, true) == valued_.size();
    if (recurs(row)) return true;
    if (is_full(row)) return valued_.empty() || values_in(row, true) > 0;
    return looks_numeric(cells(row)[0]) &&
           (filled_width(cells(row)) == 1 || looks_numeric(cells(row)[1]));
  }

  [[nodiscard]] bool has_clues(const Cells& names) const {
    return !clues_.names.empty() && std::ranges::all_of(clues_.names, [&](auto& name) {
      return pick_column(names, name).has_value();
    });
  }

  /// `node1 node2` and `u v` are edges if the names come back, or if the next ones are like them.
  [[nodiscard]] bool names_ends(std::size_t row) const {
    const std::vector<EndColumns> ends = find_end_columns(cells(row));
    if (ends.empty() || std::ranges::any_of(cells(row), looks_numeric) || recurs(row)) return false;
    const std::string_view name = cells(row)[ends[0].source];
    const std::string_view next = opening_.cell(row + 1, ends[0].source);
    const bool alike =
        name.size() == 1 ? next.size() == 1
                         : name.ends_with('1') && next.starts_with(name.substr(0, name.size() - 1));
    return !alike || (!valued_.empty() && values_in(row) == 0);
  }

  /// pandas calls unnamed columns 0, 1, 2..., after an empty cell if it writes its index.
  [[nodiscard]] bool counts_columns(std::size_t row) const {
    const std::size_t first = cells(row)[0].empty() ? 1 : 0;
    for (std::size_t k = first; k < cells(row).size(); ++k) {
      if (cells(row)[k] != std::to_string(k - first)) return false;
    }
    return cells(row).size() > 1;
  }

  [[nodiscard]] bool is_pandas_header(std::size_t row) const {
    if (!counts_columns(row)) return false;
    // It differs from the data if some column has no other whole number.
    const auto below = std::span(opening_.rows).subspan(row + 1);
    const auto lacks_integers = [&](std::size_t column) {
      return column < cells(row).size() && std::ranges::none_of(below, [&](auto& other) {
               return column < other.cells.size() && to_integer(other.cells[column]);
             });
    };
    const auto has_point = [](auto& other) {
      return other.cells.back().find('.') != std::string::npos;
    };
    const bool above_names =
        !below.empty() && (lacks_integers(0) || lacks_integers(1)) && (limit_ > 3 || !recurs(row));
    const bool is_long_table = below.size() >= rows_of_long_table && opening_.separator != blanks;
    const bool above_reals =
        is_long_table && cells(row).size() == 3 && std::ranges::all_of(below, has_point);
    // A list opens with the edge 0-1 because it is sorted, or numbers its nodes as they come. The
    // next edge then has the node 0, 1 or 2.
    const auto is_late = [&](std::size_t column) {
      return to_integer(opening_.cell(row + 1, column)) > 2;
    };
    const bool above_unsorted = of_edges_ && is_long_table && is_late(0) && is_late(1);
    return cells(row)[0].empty() || (of_pairs_ && (above_names || above_reals || above_unsorted));
  }

  /// Whether the rows above can be titles, rather than data that a header-like row follows.
  [[nodiscard]] bool is_below_titles(std::size_t row) const {
    if (row == 0 || filled_width(cells(row - 1)) != filled_width(cells(row))) return true;
    return opening_.rows[row].line > opening_.rows[row - 1].line + 1 ||
           (!valued_.empty() && row <= first_data_);
  }

  [[nodiscard]] std::optional<std::size_t> by_names() const {
    const bool has_key = !of_pairs_ || find_key(clues_.names, row_keys);
    for (std::size_t row = 0; row < limit_; ++row) {
      const bool named = has_clues(cells(row)) || (of_pairs_ && names_ends(row));
      if ((named && is_below_titles(row)) || (row <= first_data_ && is_pandas_header(row)))
        return row;
      // A key column may stand beside the numbers that pandas gives to the others.
      const bool may_be_names =
          row < first_data_ || (row == first_data_ && opening_.cell(row, 1) == "0");
      if (has_key && may_be_names && is_full(row) && find_key(cells(row), row_keys)) return row;
    }
    return std::nullopt;
  }

  /// Of several rows of text a table takes the first, as text may be data, and an edge list the
  /// last.
  [[nodiscard]] std::optional<std::size_t> by_text() {
    std::optional<std::size_t> found;
    for (std::size_t row = 0; row < limit_; ++row) {
      if (!is_full(row)) continue;
      if (clues_.given) return row;
      if (row >= first_data_ || (of_pairs_ && valued_.empty())) break;
      if (values_in(row) == 0 && (!found || (of_edges_ && !is_units_row(cells(row))))) found = row;
    }
    if (found && of_edges_) note(*found, "a header; `header=no` makes it an edge");
    return found;
  }

  /// A remark may have as many words as there are columns, so for pairs it needs known names.
  void by_comment() {
    for (std::size_t k = opening_.comments.size(); k > 0; --k) {
      const std::string& line = opening_.comments[k - 1];
      for (const char between : {opening_.separator, blanks}) {
        TextSource text("", line);
        RecordReader records(text, between);
        if (line.find('"') < line.size() || !records.next()) continue;
        const Cells names(records.fields().begin(), records.fields().end());
        const bool known = !of_pairs_ || has_clues(names) || !find_end_columns(names).empty();
        if (names.size() != opening_.width || !known) continue;
        header_.names = names;
        header_.is_comment = true;
        return;
      }
    }
  }

  /// The row under the header may describe the columns, as `s,V`, `id,id,kg` and `[x],[x]` do.
  void skip_units() {
    const std::size_t row = header_.first_row;
    if (row >= opening_.rows.size() || clues_.given ||
        std::ranges::any_of(cells(row), looks_numeric))
      return;
    bool skips = is_units_row(cells(row)) && !valued_.empty();
    if (of_edges_) {
      // A short name such as `m` may be a unit, so text ends prove nothing unless they are equal.
      const bool is_odd = is_bracketed(cells(row)[0]) || cells(row)[0] == opening_.cell(row, 1);
      skips = row + 1 < opening_.rows.size() && !recurs(row) &&
              (skips || is_numbered() ||
               (is_odd && is_units_row(cells(row)) && !is_units_row(cells(row + 1))));
    }
    if (skips)
      note(header_.first_row++,
           of_edges_ ? "a row of units; `header=yes` makes it an edge" : "a row of units");
  }

  /// The first full row, if it is all text that does not come back, or could be pandas' header.
  void note_doubtful_row() {
    std::size_t row = 0;
    while (row < limit_ && !is_full(row)) ++row;
    if (row + 1 >= opening_.rows.size() || opening_.width == 1 || header_.is_comment) return;
    const bool is_new_text = std::ranges::none_of(cells(row), looks_numeric) && !recurs(row);
    if (is_new_text || (opening_.separator != blanks && counts_columns(row)))
      note(row, "an edge; `header=yes` makes it a header");
  }

  void note(std::size_t row, std::string_view reading) {
    const std::string text = fmt::to_string(fmt::join(cells(row), " "));
    header_.notes.push_back(
        opening_.about(row, fmt::format("took {} for {}", excerpt(text), reading)));
  }

  const Opening& opening_;
  const HeaderClues& clues_;
  bool of_edges_;
  bool of_pairs_;
  std::size_t limit_;
  std::vector<std::size_t> valued_;  ///< The columns that hold numbers or dates.
  std::size_t first_data_ = 0;       ///< No later row is a header unless its names are known.
  Header header_;
};

}  // namespace

Header find_header(const Opening& opening, const HeaderClues& clues) {
  return opening.rows.empty() ? Header() : HeaderSearch(opening, clues).run();
}

}  // namespace fovea
