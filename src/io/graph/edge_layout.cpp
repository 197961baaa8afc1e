#include "io/graph/edge_layout.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "fovea/core/error.hpp"
#include "fovea/io/tokenizer.hpp"
#include "io/decimal.hpp"

namespace fovea {
namespace {

/// Fewer rows say nothing about which columns share names.
constexpr std::size_t fewest_telling_rows = 4;
/// From so many rows on, a first column that counts them is hardly chance.
constexpr std::size_t fewest_indexed_rows = 20;
constexpr std::size_t most_compared_columns = 6;

using NameSet = std::set<std::string_view>;

/// The share of the larger set that the other has too.
double shared_part(const NameSet& a, const NameSet& b) {
  const auto common = std::ranges::count_if(a, [&](auto name) { return b.contains(name); });
  return static_cast<double>(common) /
         static_cast<double>(std::max({a.size(), b.size(), std::size_t{1}}));
}

class ColumnChoice {
 public:
  ColumnChoice(const Opening& opening, const GraphReadOptions& options)
      : opening_(opening), options_(options) {
    HeaderClues clues{
        .rows = HeaderClues::Rows::edges, .names = options.columns, .given = options.header};
    clues.names.insert(clues.names.end(), {options.weight, options.type});
    std::erase_if(clues.names,
                  [](auto& word) { return word.empty() || word == "none" || to_integer(word); });
    layout_.header = find_header(opening, clues);
    first_ = layout_.header.first_row;
    names_ = layout_.header.names;
    is_named_ = !names_.empty();
    for (std::size_t row = first_; row < opening.rows.size(); ++row) {
      layout_.has_attributes = layout_.has_attributes || opening.cell(row, 2).starts_with('{');
      // The first edge gives the width unless others outnumber it, so that a longer row is a fault.
      const std::size_t filled = filled_width(opening.rows[row].cells);
      if (names_.empty() && filled > 1)
        names_.resize(row + 2 < opening.rows.size() ? std::max(filled, opening.width) : filled);
    }
    if (layout_.has_attributes || names_.empty()) names_.resize(2);
    layout_.width = names_.size();
  }

  EdgeLayout run() && {
    if (first_ >= opening_.rows.size()) return std::move(layout_);
    if (!layout_.has_attributes) choose_by_option_or_name();
    choose_ends();
    if (const auto kind = find_key(names_, "type")) {  // Gephi's word for the direction
      for (std::size_t row = first_; row < opening_.rows.size(); ++row) {
        layout_.ends.directed |= column_key(opening_.cell(row, *kind)) == "directed";
      }
    }
    // An option outranks a name.
    if (options_.weight.empty() && is_taken_by_ends(layout_.weight)) layout_.weight.reset();
    if (!is_type_given() && (is_taken_by_ends(layout_.type) || layout_.type == layout_.weight))
      layout_.type.reset();
    if (options_.weight.empty() && !layout_.weight) choose_weight_by_position();
    const bool is_end = is_taken_by_ends(layout_.weight) || is_taken_by_ends(layout_.type);
    if (is_end)
      ask("an end cannot be the weight or the type too: pick others with `columns`, `weight` or "
          "`type`");
    return std::move(layout_);
  }

 private:
  [[noreturn]] void ask(std::string_view question) const {
    opening_.ask(is_named_ && !layout_.header.is_comment ? first_ - 1 : first_, question);
  }
  void note(std::string_view text) {
    layout_.header.notes.push_back(fmt::format("{}: {}", opening_.path, text));
  }
  [[nodiscard]] std::string label(std::size_t column) const {
    return names_[column].empty() ? std::to_string(column + 1) : excerpt(names_[column]);
  }
  [[nodiscard]] bool is_type_given() const {
    return !options_.type.empty() && options_.type != "none";
  }
  [[nodiscard]] bool is_taken_by_ends(std::optional<std::size_t> column) const {
    return column == layout_.ends.source || column == layout_.ends.target;
  }
  [[nodiscard]] bool holds_numbers(std::size_t column) const {
    const std::string_view first = opening_.cell(first_, column);
    return looks_numeric(first) || (!looks_like_date(first) && opening_.holds_values(column));
  }
  [[nodiscard]] std::size_t picked(std::string_view option, const std::string& word) const {
    if (const auto column = pick_column(names_, word)) return *column;
    ask(fmt::format("`{}` takes a name or a number up to {}, but there is no column {}", option,
                    names_.size(), excerpt(word)));
  }

  void choose_by_option_or_name() {
    if (options_.weight.empty()) {
      layout_.weight = find_key(names_, weight_keys);
      if (!layout_.weight && find_key(names_, "w") >= 2) layout_.weight = find_key(names_, "w");
    } else if (options_.weight != "none") {
      layout_.weight = picked("weight", options_.weight);
    }
    if (!is_type_given()) {
      Cells names = names_;
      for (std::size_t column = 0; column < names.size(); ++column) {
        if (column_key(opening_.cell(first_, column)).ends_with("directed")) names[column].clear();
      }
      if (names.size() > 2) layout_.type = find_key(names, type_keys);
    } else {
      layout_.type = picked("type", options_.type);
    }
  }

  void choose_ends() {
    EndColumns& ends = layout_.ends;
    const std::vector<EndColumns> named = find_end_columns(names_);
    std::vector<std::size_t> free;
    for (std::size_t column = is_named_ && names_[0].empty() && names_.size() > 2 ? 1 : 0;
         column < names_.size(); ++column) {
      if (column != layout_.weight && column != layout_.type) free.push_back(column);
    }
    const bool triples = options_.format == GraphFormat::triples;
    if (!options_.columns.empty()) {
      if (options_.columns.size() != 2)
        throw InputError("`columns` takes two: the source and the target");
      ends = {picked("columns", options_.columns[0]), picked("columns", options_.columns[1]), true};
      if (ends.source == ends.target) ask("`columns` names one column twice");
      ends.directed = std::ranges::count(named, ends) > 0;
      if (may_be_header(ends))
        ask("the first row may name the columns: give `header=yes` or `header=no`");
    } else if (named.size() > 1) {
      ask_for_ends(named[1], named[0]);
    } else if (!named.empty()) {
      ends = named[0];
      // SNAP's names for its columns say nothing about direction.
      ends.directed = ends.directed && (layout_.type || !layout_.header.is_comment);
    } else if (free.size() < (triples && !layout_.type ? 3 : 2)) {
      ask(triples ? "expected a head, a relation and a tail" : "expected two columns of nodes");
    } else if (triples && !layout_.type) {
      ends = {free[0], free[2]};
    } else {
      ends = {free[0], free[1]};
      if (free.size() > 2) check_position(free);
    }
    if (triples && !layout_.type && ends.target == ends.source + 2) layout_.type = ends.source + 1;
    ends.directed = ends.directed || triples ||
                    (ends.target == ends.source + 2 && layout_.type == ends.source + 1 &&
                     named.empty() && is_named_);
  }

  /// Whether the first row is text whose ends never come back, while others do.
  [[nodiscard]] bool may_be_header(EndColumns ends) const {
    if (is_named_ || options_.header || names_.size() < 3 ||
        std::ranges::any_of(opening_.rows[first_].cells, looks_numeric))
      return false;
    NameSet below;
    for (std::size_t row = first_ + 1; row < opening_.rows.size(); ++row) {
      below.insert({opening_.cell(row, ends.source), opening_.cell(row, ends.target)});
    }
    return !below.contains(opening_.cell(first_, ends.source)) &&
           !below.contains(opening_.cell(first_, ends.target)) &&
           below.size() < 2 * (opening_.rows.size() - first_ - 1);
  }

  [[noreturn]] void ask_for_ends(EndColumns likely, EndColumns other) const {
    const auto numbers = [](EndColumns ends) {
      return fmt::format("{},{}", ends.source + 1, ends.target + 1);
    };
    ask(fmt::format(
        "two pairs of columns may be the ends: give `columns={}` or `columns={}`{}{}",
        numbers(likely), numbers(other),
        likely == EndColumns{0, 2} ? ", or `format=triples` for head, relation and tail" : "",
        may_be_header(likely) ? ", and `header=yes` if the first row names the columns" : ""));
  }

  /// By its name, by its dates, or because the next two are named alike, as `n1,n2` are.
  [[nodiscard]] bool opens_with_id(const std::vector<std::size_t>& free,
                                   const std::vector<NameSet>& sets) const {
    if (looks_like_date(opening_.cell(first_, free[0]))) return true;
    if (!is_named_ || holds_numbers(free[1]) != holds_numbers(free[2])) return false;
    const auto stem = [&](std::size_t k) {
      return names_[free[k]].substr(0, names_[free[k]].size() - 1);
    };
    if (!stem(1).empty() && stem(1) == stem(2) && stem(0) != stem(1)) return true;
    return is_bookkeeping(names_[free[0]]) && !is_bookkeeping(names_[free[1]]) &&
           !is_bookkeeping(names_[free[2]]) &&
           shared_part(sets[0], sets[1]) <= shared_part(sets[1], sets[2]);
  }

  /// The first two `free` columns are the ends, unless two others are as plausible.
  void check_position(const std::vector<std::size_t>& free) {
    std::vector<NameSet> sets(std::min(free.size(), most_compared_columns));
    for (std::size_t row = first_; row < opening_.rows.size(); ++row) {
      for (std::size_t k = 0; k < sets.size(); ++k) sets[k].insert(opening_.cell(row, free[k]));
    }
    const EndColumns next{free[1], free[2]};
    if (opens_with_id(free, sets)) ask_for_ends(next, layout_.ends);
    if (is_named_ && free[0] == 1 && !holds_numbers(0) && holds_numbers(1) && holds_numbers(2)) {
      ask("this may be a matrix whose rows and columns have different labels, which is no graph; "
          "if it is an edge list, give `columns=2,3`");
    }
    if (opening_.rows.size() < first_ + fewest_telling_rows) return;
    if (free[0] == 0 && is_indexed(next, sets)) return;
    constexpr double almost_none = 0.1;
    const double sizes = static_cast<double>(std::max(sets[0].size(), sets[1].size())) /
                         static_cast<double>(std::min(sets[0].size(), sets[1].size()));
    if (shared_part(sets[0], sets[1]) * sizes > almost_none) return;
    for (std::size_t j = 2; j < sets.size(); ++j) {
      for (std::size_t i = 0; i < j; ++i) {
        const EndColumns other{free[i], free[j]};
        if (sets[j].size() > 2 && shared_part(sets[i], sets[j]) > 0.5 &&
            count_simple_edges(other) > 0)
          ask_for_ends(other, layout_.ends);
      }
    }
  }

  /// The rows whose `ends` differ and come for the first time.
  [[nodiscard]] std::size_t count_simple_edges(EndColumns ends) const {
    std::set<std::pair<std::string_view, std::string_view>> edges;
    for (std::size_t row = first_; row < opening_.rows.size(); ++row) {
      const std::pair edge(opening_.cell(row, ends.source), opening_.cell(row, ends.target));
      if (edge.first != edge.second) edges.insert(edge);
    }
    return edges.size();
  }

  /// pandas and R write a count of the rows first. So does a list of a path, or of a tree by its
  /// children, but there the third column is unlike the second. Moves the ends, or asks.
  bool is_indexed(EndColumns next, const std::vector<NameSet>& sets) {
    const std::size_t rows = opening_.rows.size() - first_;
    const bool is_text = !holds_numbers(next.target);
    const auto is_whole = [](std::string_view text) { return to_integer(text).has_value(); };
    if (!opening_.counts_rows(first_) ||
        (is_text ? holds_numbers(next.source) : !std::ranges::all_of(sets[2], is_whole)))
      return false;
    const double shared = shared_part(sets[1], sets[2]);
    const bool is_long = rows >= fewest_indexed_rows;
    const bool is_path =
        shared_part(sets[0], sets[1]) * static_cast<double>(rows) > static_cast<double>(rows) - 1.5;
    if (is_text ? shared > 0
                : is_long && !is_path && shared > 0.5 && count_simple_edges(next) == rows) {
      layout_.ends = next;
      note("column 1 counts the rows and is skipped; `columns=1,2` makes it the source");
      return true;
    }
    const bool is_plausible = shared > shared_part(sets[0], sets[1]) || sets.size() > 3 ||
                              (is_long && 2 * sets[2].size() >= sets[1].size());
    if (!is_path && !is_text && is_plausible && count_simple_edges(next) > 0)
      ask_for_ends(next, layout_.ends);
    return false;
  }

  /// Under a header it is the only other column of numbers; without one, that after the ends.
  void choose_weight_by_position() {
    const std::size_t after = std::max(layout_.ends.source, layout_.ends.target) + 1;
    std::vector<std::size_t> numeric;
    std::vector<std::string> labels;
    for (std::size_t column = is_named_ ? 0 : after; column < names_.size(); ++column) {
      if (is_taken_by_ends(column) || column == layout_.type ||
          (is_named_ && is_bookkeeping(names_[column])))
        continue;
      if (holds_numbers(column)) {
        numeric.push_back(column);
        if (labels.size() < most_compared_columns) labels.push_back(label(column));
      } else if (!is_named_ && column == 2 && options_.columns.empty() &&
                 !looks_like_date(opening_.cell(first_, 2))) {
        ask("column 3 holds no weights: give `type=3` for edge types, `format=triples` for head, "
            "relation and tail, `columns=2,3` if an id comes first, or `weight=none`");
      } else if (!layout_.type && options_.type.empty() && names_.size() <= most_compared_columns) {
        note(fmt::format("column {} is ignored; `type={}` makes it the edges' types", label(column),
                         column + 1));
      }
    }
    if (numeric.empty()) return;
    if (numeric.size() > 1 && (is_named_ || numeric.size() > 2 || numeric[0] != after)) {
      ask(fmt::format(
          "columns {}{} all hold numbers, and the table is no square matrix: pick one, as with "
          "`weight={}`, or give `weight=none`",
          fmt::join(labels, ", "), numeric.size() > labels.size() ? ", ..." : "", numeric[0] + 1));
    }
    layout_.weight = numeric[0];
    if (numeric.size() > 1)
      note(fmt::format("column {} is ignored; `weight={}` makes it the weight", label(numeric[1]),
                       numeric[1] + 1));
    if (is_named_)
      note(fmt::format("column {} is read as weights; `weight=none` changes that",
                       label(numeric[0])));
  }

  const Opening& opening_;
  const GraphReadOptions& options_;
  EdgeLayout layout_;
  Cells names_;  ///< One for each column, and empty if there is no header.
  bool is_named_ = false;
  std::size_t first_ = 0;
};

}  // namespace

EdgeLayout find_edge_layout(const Opening& opening, const GraphReadOptions& options) {
  return ColumnChoice(opening, options).run();
}

}  // namespace fovea
