#include "learning/series/columns.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "fovea/core/error.hpp"
#include "fovea/io/tokenizer.hpp"
#include "learning/series/units.hpp"

namespace fovea::learning {
namespace {

constexpr std::array time_names{"t",  "time", "datetime", "timestamp", "date",    "times",
                                "ts", "tsec", "timesec",  "timems",    "seconds", "elapsed"};
constexpr std::array index_names{"", "index", "idx", "row", "unnamed:0"};
constexpr std::size_t columns_to_list = 20;

std::string list_columns(const Table& table, const std::vector<std::size_t>& columns) {
  std::string list;
  for (std::size_t i = 0; i < std::min(columns.size(), columns_to_list); ++i) {
    list += (i > 0 ? ", " : "") + excerpt(table.header()[columns[i]]);
  }
  return columns.size() > columns_to_list ? list + ", ..." : list;
}

/// The key of a name without a unit in brackets, so that "Time (s)" is a time.
std::string bare_key(std::string_view name) {
  return column_key(name.substr(0, name.find_first_of("([/")));
}

class ColumnPicker {
 public:
  explicit ColumnPicker(const Table& table) : table_(table), taken_(table.header().size(), false) {}

  std::optional<std::size_t> find(const std::string& name, const char* option) {
    std::optional<std::size_t> column = table_.find_column({name});
    if (!column) column = only_match(column_key(name));
    if (!column) {
      refuse_other_unit(name);
      return column;
    }
    if (taken_[*column]) {
      fail(fmt::format("column {} is named twice, the second time by {}", excerpt(name), option));
    }
    if (std::ranges::count(table_.header(), table_.header()[*column]) > 1) {
      fail(fmt::format("two columns are called {}", excerpt(name)));
    }
    taken_[*column] = true;
    return column;
  }

  std::size_t require(const std::string& name, const char* option) {
    if (const auto column = find(name, option)) return *column;
    std::vector<std::size_t> all(taken_.size());
    for (std::size_t column = 0; column < all.size(); ++column) all[column] = column;
    fail(fmt::format("there is no column {} for {}; the columns are {}", excerpt(name), option,
                     list_columns(table_, all)));
  }

  /// A spare column with a time's name. Of several, none is a safe guess unless one is just `t`.
  std::optional<std::size_t> find_time(const std::string& usual) {
    std::vector<std::size_t> found;
    for (const std::size_t column : spare()) {
      const std::string key = bare_key(table_.header()[column]);
      if (!usual.empty() && column_key(table_.header()[column]) == column_key(usual))
        return take(column);
      if (std::ranges::find(time_names, key) != time_names.end()) found.push_back(column);
    }
    for (const std::size_t column : found) {
      if (found.size() == 1 || table_.header()[column] == "t") return take(column);
    }
    if (found.empty()) return std::nullopt;
    fail(
        fmt::format("the time could be in {}; say which with `time`", list_columns(table_, found)));
  }

  /// The columns that are not taken and do more than count the rows.
  [[nodiscard]] std::vector<std::size_t> spare() const {
    std::vector<std::size_t> columns;
    for (std::size_t column = 0; column < taken_.size(); ++column) {
      if (!taken_[column] && !is_index(column)) columns.push_back(column);
    }
    return columns;
  }

  std::size_t take(std::size_t column) {
    taken_[column] = true;
    return column;
  }

  [[noreturn]] void fail(std::string_view cause) const { throw InputError(table_.path(), cause); }

 private:
  [[nodiscard]] std::optional<std::size_t> only_match(const std::string& key) const {
    const auto matches = [&](const std::string& name) { return bare_key(name) == key; };
    const std::vector<std::string>& names = table_.header();
    if (std::ranges::count_if(names, matches) != 1) return std::nullopt;
    return std::ranges::find_if(names, matches) - names.begin();
  }

  void refuse_other_unit(const std::string& name) const {
    const std::optional<std::size_t> column = only_match(bare_key(name));
    if (column && units_differ(unit_in_name(name), unit_in_name(table_.header()[*column]))) {
      fail(fmt::format("column {} is in another unit than {}; convert it",
                       excerpt(table_.header()[*column]), excerpt(name)));
    }
  }

  [[nodiscard]] bool is_index(std::size_t column) const {
    if (std::ranges::find(index_names, column_key(table_.header()[column])) == index_names.end()) {
      return false;
    }
    for (std::size_t row = 2; row < table_.rows(); ++row) {
      const std::optional<double> before = table_.try_number(row - 1, column);
      if (before && table_.try_number(row, column) != *before + 1) return false;
    }
    return true;
  }

  const Table& table_;
  std::vector<bool> taken_;
};

void settle_unnamed_signals(const Table& table, const SeriesOptions& options, ColumnPicker& picker,
                            Columns& columns) {
  const std::vector<std::size_t> spare = picker.spare();
  if (options.outputs.empty()) {
    if (spare.empty()) picker.fail("no column is left to be the output");
    if (spare.size() > 1) {
      picker.fail(fmt::format("say which of the columns {} are `outputs` and which are `inputs`",
                              list_columns(table, spare)));
    }
    columns.outputs.emplace_back(picker.take(spare.front()));
    columns.output_names.push_back(table.header()[spare.front()]);
  } else if (options.inputs.empty() && !spare.empty()) {
    picker.fail(fmt::format("say which of the columns {} are `inputs`, or give `inputs=none`",
                            list_columns(table, spare)));
  }
}

[[noreturn]] void fail_cell(const Table& table, std::size_t row, std::size_t column,
                            std::string_view cause) {
  table.fail(row, fmt::format("{} in column {} {}", excerpt(table.text(row, column)),
                              excerpt(table.header()[column]), cause));
}

/// As `read_moment`, and also a date and a clock time in one run of digits: 202004031530.
Readings read_stamp(std::string_view text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  if (digits != 10 && digits != 12 && digits != 14) return read_moment(text);
  const std::string clock = std::string(text.substr(8, digits - 8)) + "0000";
  return read_moment(fmt::format("{}-{}-{}T{}:{}:{}{}", text.substr(0, 4), text.substr(4, 2),
                                 text.substr(6, 2), clock.substr(0, 2), clock.substr(2, 2),
                                 clock.substr(4, 2), text.substr(digits)));
}

/// Whether every cell is like 20200403 or 202004031530. As numbers they would leap at the end of
/// each month or hour.
bool holds_compact_dates(const Table& table, std::size_t column, std::size_t first) {
  for (std::size_t row = first; row < table.rows(); ++row) {
    const std::string_view text = table.text(row, column);
    const std::string_view whole = text.substr(0, text.find('.'));
    const bool has_form =
        whole.size() == 14 || (whole == text && text.size() >= 8 && text.size() % 2 == 0);
    if (!has_form || !to_integer(whole) || !(text.starts_with("19") || text.starts_with("20")) ||
        !read_stamp(text).day_first) {
      return false;
    }
  }
  return true;
}

/// One reading of all dates. The row where it first fails is noted.
struct DateColumn {
  std::vector<Moment> moments;
  std::optional<std::size_t> failure;

  void add(std::size_t row, const std::optional<Moment>& moment) {
    if (!moment && !failure) failure = row;
    moments.push_back(moment.value_or(Moment{}));
  }
};

std::vector<Moment> read_dates(const Table& table, std::size_t column, std::size_t first,
                               DateOrder order) {
  DateColumn days;
  DateColumn months;
  for (std::size_t row = first; row < table.rows(); ++row) {
    const Readings readings = read_stamp(table.text(row, column));
    if (!readings.day_first && !readings.month_first) {
      fail_cell(table, row, column, "is neither a number nor a date like the others");
    }
    days.add(row, readings.day_first);
    months.add(row, readings.month_first);
  }
  if (days.moments == months.moments) return days.moments;
  if (order == DateOrder::automatic) {
    if (!days.failure && !months.failure) {
      const auto differing = std::ranges::mismatch(days.moments, months.moments).in1;
      fail_cell(table, first + (differing - days.moments.begin()), column,
                "may have the day or the month first; say which with `date_order=dmy` or "
                "`date_order=mdy`");
    }
    order = days.failure.value_or(SIZE_MAX) > months.failure.value_or(SIZE_MAX)
                ? DateOrder::day_first
                : DateOrder::month_first;
  }
  const bool day_first = order == DateOrder::day_first;
  const DateColumn& chosen = day_first ? days : months;
  if (chosen.failure) {
    fail_cell(table, *chosen.failure, column,
              fmt::format("is no date with the {} first", day_first ? "day" : "month"));
  }
  return chosen.moments;
}

}  // namespace

Columns choose_columns(const Table& table, const SeriesOptions& options) {
  ColumnPicker picker(table);
  Columns columns;
  if (options.inputs != std::vector<std::string>{"none"}) columns.input_names = options.inputs;
  for (const std::string& name : columns.input_names) {
    columns.inputs.push_back(picker.require(name, "`inputs`"));
  }
  columns.output_names = options.outputs;
  for (const std::string& name : options.outputs) {
    columns.outputs.push_back(options.outputs_optional ? picker.find(name, "`outputs`")
                                                       : picker.require(name, "`outputs`"));
  }
  if (!options.trial.empty()) columns.trial = picker.require(options.trial, "`trial`");
  if (options.time.empty()) {
    columns.time = picker.find_time(options.usual_time);
  } else if (options.time != "none") {
    columns.time = picker.require(options.time, "`time`");
  }
  settle_unnamed_signals(table, options, picker, columns);
  return columns;
}

bool is_units_row(const Table& table, const Columns& columns, std::size_t row) {
  std::vector<std::optional<std::size_t>> used = columns.outputs;
  used.insert(used.end(), columns.inputs.begin(), columns.inputs.end());
  used.push_back(columns.time);
  bool has_text = false;
  for (const std::optional<std::size_t>& column : used) {
    if (!column || table.is_missing(row, *column)) continue;
    const Readings date = read_moment(table.text(row, *column));
    if (table.try_number(row, *column) || date.day_first || date.month_first) return false;
    has_text = true;
  }
  return has_text;
}

double read_signal(const Table& table, std::size_t row, std::size_t column) {
  return table.is_missing(row, column) ? NAN : table.number(row, column);
}

bool holds_dates(const Table& table, std::size_t column, std::size_t first) {
  return !table.try_number(first, column) || holds_compact_dates(table, column, first);
}

std::vector<Moment> read_times(const Table& table, std::size_t column, std::size_t first,
                               DateOrder order) {
  for (std::size_t row = first; row < table.rows(); ++row) {
    if (table.is_missing(row, column)) {
      table.fail(row,
                 fmt::format("the time in column {} is missing", excerpt(table.header()[column])));
    }
  }
  if (holds_dates(table, column, first)) return read_dates(table, column, first, order);
  std::vector<Moment> moments;
  for (std::size_t row = first; row < table.rows(); ++row) {
    moments.push_back({table.number(row, column)});
  }
  return moments;
}

}  // namespace fovea::learning
