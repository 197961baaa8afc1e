#include "python/columns.hpp"

#include <tsl/robin_map.h>

#include <algorithm>

#include "fovea/core/error.hpp"
#include "fovea/io/tokenizer.hpp"
#include "io/records.hpp"

namespace fovea::python {

std::vector<double> numbers_in(const StringList& cells) {
  std::vector<double> numbers(cells.size(), NAN);
  for (std::size_t row = 0; row < cells.size(); ++row) {
    if (cells[row].empty()) continue;
    const auto number = to_real(cells[row]);
    if (!number) throw InputError(excerpt(cells[row]) + " is no number");
    numbers[row] = *number;
  }
  return numbers;
}

std::vector<std::int64_t> places_in(const StringList& cells, const StringList& names) {
  tsl::robin_map<std::string_view, std::int64_t> place_of(2 * names.size());
  for (std::size_t place = 0; place < names.size(); ++place) place_of.emplace(names[place], place);
  std::vector<std::int64_t> places(cells.size(), -1);
  for (std::size_t row = 0; row < cells.size(); ++row) {
    const auto found = place_of.find(cells[row]);
    if (found != place_of.end()) places[row] = found->second;
  }
  return places;
}

StringList in_natural_order(const StringList& names) {
  std::vector<std::string_view> views(names.size());
  for (std::size_t k = 0; k < names.size(); ++k) views[k] = names[k];
  std::ranges::sort(views, {}, [](std::string_view name) { return std::pair(name.size(), name); });
  StringList sorted;
  for (const std::string_view name : views) sorted.push_back(name);
  return sorted;
}

MemoryTable parse_csv(std::string_view text) {
  TextSource source("the result", text);
  RecordReader records(source, ',');
  MemoryTable table;
  if (!records.next()) return table;
  table.header.assign(records.fields().begin(), records.fields().end());
  table.columns.resize(table.header.size());
  records.expect(table.header.size(), true);
  while (records.next()) {
    const auto fields = records.fields();
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
      table.columns[column].push_back(column < fields.size() ? fields[column] : "");
    }
  }
  return table;
}

}  // namespace fovea::python
