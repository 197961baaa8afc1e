#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "fovea/core/error.hpp"
#include "fovea/io/tokenizer.hpp"
#include "io/decimal.hpp"
#include "io/graph/edge_layout.hpp"

namespace fovea {
namespace {

constexpr auto weight_keys =
    std::to_array<std::string_view>({"weight", "weights", "edgeweight", "w", "syncount"});

/// Numbers that say which edge it is or when it came, not how strong it is.
constexpr auto bookkeeping_keys =
    std::to_array<std::string_view>({"", "id", "edgeid", "key", "index", "label", "type", "t", "ts",
                                     "unixts", "time", "timestamp", "date", "year"});

class WeightSearch {
 public:
  WeightSearch(const std::string& path, const Opening& opening, const Cells& header,
               EdgeLayout& layout)
      : path_(path), opening_(opening), header_(header), layout_(layout) {}

  [[nodiscard]] std::size_t wanted_column(const std::string& wanted) const {
    if (const auto column = find_key(header_, column_key(wanted))) return *column;
    const std::int64_t number = to_integer(wanted).value_or(0);
    const auto column = static_cast<std::size_t>(number - 1);
    if (number >= 1 && column < width() && !is_end(column)) return column;
    fail(fmt::format("--weight {} is no column of weights; the columns are {}", excerpt(wanted),
                     names_of(other_columns())));
  }

  void choose() {
    for (const std::string_view key : weight_keys) {
      layout_.weight = find_key(header_, key);
      if (layout_.weight && is_end(*layout_.weight)) {
        if (key != "w")
          fail("expected two columns of nodes before the column " + names_of({*layout_.weight}));
        layout_.weight.reset();
      }
      if (layout_.weight) return;
    }
    std::vector<std::size_t> candidates;
    bool skipped_times = false;
    for (const std::size_t column : other_columns()) {
      if (!holds_numbers(column) || is_bookkeeping(column)) continue;
      if (holds_times(column)) {
        skipped_times = true;
        note(column, "looks like Unix times and is ignored", std::to_string(column + 1));
      } else {
        candidates.push_back(column);
      }
    }
    if (candidates.size() > 1) {
      fail(fmt::format(
          "columns {} all hold numbers: pick one with --weight, or give --weight none{}",
          names_of(candidates),
          candidates.size() > 2 ? "; but save an adjacency matrix or list as Matrix Market or with "
                                  "one edge on each line"
                                : ""));
    }
    if (!candidates.empty()) layout_.weight = candidates.front();
    if (layout_.weight && !header_.empty()) note(*layout_.weight, "is read as weights", "none");
    // Text in a third column that has no name is then reported where it is read.
    if (!layout_.weight && header_.empty() && width() > 2 && !skipped_times && !is_end(2))
      layout_.weight = 2;
  }

  /// Of the first edge if there is no header, so that a later, longer row is a fault.
  [[nodiscard]] std::size_t width() const {
    if (!header_.empty()) return header_.size();
    for (std::size_t row = layout_.first_row; row < opening_.rows.size(); ++row) {
      const std::size_t filled = filled_width(opening_.rows[row].cells);
      const bool outnumbered = row + 2 < opening_.rows.size();
      if (filled > 1) return outnumbered ? std::max(filled, opening_.width) : filled;
    }
    return 2;
  }

 private:
  [[nodiscard]] bool is_end(std::size_t column) const {
    return column == layout_.ends.source || column == layout_.ends.target || column == layout_.type;
  }

  [[nodiscard]] std::vector<std::size_t> other_columns() const {
    std::vector<std::size_t> columns;
    for (std::size_t column = 0, end = width(); column < end; ++column) {
      if (!is_end(column)) columns.push_back(column);
    }
    return columns;
  }

  [[nodiscard]] bool is_bookkeeping(std::size_t column) const {
    return !header_.empty() &&
           std::ranges::count(bookkeeping_keys, column_key(header_[column])) > 0;
  }

  [[nodiscard]] bool holds_numbers(std::size_t column) const {
    const std::size_t first = layout_.first_row;
    return first < opening_.rows.size() &&
           (looks_numeric(opening_.cell(first, column)) || opening_.is_numeric(column));
  }

  /// Seconds since 1970, for dates between 1989 and 2039.
  [[nodiscard]] bool holds_times(std::size_t column) const {
    constexpr double earliest = 6e8;
    constexpr double latest = 2.2e9;
    for (std::size_t row = layout_.first_row; row < opening_.rows.size(); ++row) {
      const double value = to_real(opening_.cell(row, column)).value_or(0);
      if (!(value >= earliest && value <= latest)) return false;
    }
    return true;
  }

  [[nodiscard]] std::string names_of(const std::vector<std::size_t>& columns) const {
    constexpr std::size_t most_listed = 12;
    std::vector<std::string> names;
    for (const std::size_t column :
         std::span(columns).first(std::min(columns.size(), most_listed))) {
      names.push_back(header_.empty() ? std::to_string(column + 1) : excerpt(header_[column]));
    }
    if (columns.size() > most_listed) names.emplace_back("...");
    return names.empty() ? "only the two ends" : fmt::format("{}", fmt::join(names, ", "));
  }

  void note(std::size_t column, std::string_view reading, std::string_view other) {
    layout_.notes.push_back(fmt::format("{}: column {} {}; --weight {} changes that", path_,
                                        names_of({column}), reading, other));
  }

  [[noreturn]] void fail(std::string_view cause) const {
    const std::size_t row = layout_.first_row - (header_.empty() ? 0 : 1);
    throw InputError(path_, opening_.rows[row].line, cause);
  }

  const std::string& path_;
  const Opening& opening_;
  const Cells& header_;
  EdgeLayout& layout_;
};

}  // namespace

void choose_weight_column(const std::string& path, const Opening& opening, const Cells& header,
                          const std::string& wanted, EdgeLayout& layout) {
  if (wanted == "none") return;
  for (std::size_t row = layout.first_row; row < opening.rows.size(); ++row) {
    layout.has_attributes = layout.has_attributes || opening.cell(row, 2).starts_with('{');
  }
  if (layout.has_attributes) return;
  WeightSearch search(path, opening, header, layout);
  layout.most_columns = search.width();
  if (wanted.empty()) {
    search.choose();
  } else {
    layout.weight = search.wanted_column(wanted);
  }
}

}  // namespace fovea
