#include "cli/spelling.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "fovea/io/tokenizer.hpp"

namespace fovea::cli {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == to[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string canonical(std::string_view name) {
  std::string result = lower_case(name);
  std::ranges::replace_if(
      result, [](char c) { return c == '_' || c == ' '; }, '-');
  return result;
}

std::string suggestion(std::string_view word, const std::vector<std::string>& known) {
  constexpr std::size_t most_edits = 2;
  const std::string typed = canonical(word);
  std::size_t fewest = most_edits + 1;
  std::string best;
  for (const std::string& name : known) {
    const std::size_t edits = name.starts_with(typed) ? 1 : edit_distance(typed, name);
    if (edits < fewest) {
      fewest = edits;
      best = name;
    }
  }
  return best.empty() ? "" : "; did you mean " + best + "?";
}

std::string join(const std::vector<std::string>& words, std::string_view separator) {
  return fmt::to_string(fmt::join(words, separator));
}

}  // namespace fovea::cli
