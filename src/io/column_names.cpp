#include "io/column_names.hpp"

#include <algorithm>
#include <array>

#include "fovea/io/table.hpp"
#include "fovea/io/tokenizer.hpp"

namespace fovea {
namespace {

struct EndKeys {
  std::string_view sources;
  std::string_view targets;
  bool directed = false;
};

constexpr auto known_ends = std::to_array<EndKeys>({
    {"fromnodeid prerootid preptrootid bodyidpre pre head subject startid",
     "tonodeid postrootid postptrootid bodyidpost post tail object endid", true},
    {"source sourceid sourcenode from fromid fromnode src sender origin",
     "target targetid targetnode destination to toid tonode dst dest tgt recipient receiver"},
    {"u i row", "v j col column"},
});

bool mentions_node(std::string_view stem) {
  constexpr auto words = std::to_array<std::string_view>(
      {"node", "vertex", "gene", "protein", "interactor", "entity", "user", "name"});
  return stem == "v" || stem.ends_with("id") ||
         std::ranges::any_of(words, [&](auto word) { return stem.find(word) < stem.size(); });
}

}  // namespace

std::string column_key(std::string_view name) {
  std::string key = lower_case(name);
  std::erase_if(key,
                [](char c) { return c == ' ' || c == '_' || c == '-' || c == '.' || c == ':'; });
  return key;
}

std::optional<std::size_t> find_key(const Cells& names, std::string_view words) {
  for (std::size_t first = 0; first < words.size();) {
    const std::string_view key = words.substr(first, words.find(' ', first) - first);
    const auto found = std::ranges::find(names, key, column_key);
    if (found != names.end()) return found - names.begin();
    first += key.size() + 1;
  }
  return std::nullopt;
}

std::optional<std::size_t> pick_column(const Cells& names, std::string_view word) {
  const std::int64_t number = to_integer(word).value_or(0);
  if (number >= 1 && number <= std::ssize(names)) return number - 1;
  if (const auto exact = std::ranges::find(names, word); exact != names.end())
    return exact - names.begin();
  return find_key(names, column_key(word.substr(word.starts_with('#') ? 1 : 0)));
}

bool is_bookkeeping(const std::string& name) {
  constexpr std::string_view keys =
      "id eid suid edgeid key index idx label type t ts unixts time timestamp timeset date "
      "datetime year selected name sharedname sharedinteraction";
  return name.empty() || name.ends_with("_id") || name.ends_with("ID") || name.ends_with("Id") ||
         find_key({name}, keys);
}

std::vector<EndColumns> find_end_columns(const Cells& names) {
  constexpr std::size_t most_columns = 200;
  if (names.size() > most_columns) return {};
  for (const EndKeys& keys : known_ends) {
    const auto source = find_key(names, keys.sources);
    const auto target = source ? find_key(names, keys.targets) : std::nullopt;
    if (source && target) return {{*source, *target, keys.directed}};
  }
  const auto joined = find_key(names, "sharedname name");
  if (joined && find_key(names, "interaction")) return {{*joined, *joined}};
  std::vector<EndColumns> pairs;
  for (std::size_t column = 0; column < names.size(); ++column) {
    std::string key = column_key(names[column]);
    if (!(key.ends_with('1') || key.ends_with('a')) ||
        !mentions_node(key.substr(0, key.size() - 1)))
      continue;
    ++key.back();
    if (const auto target = find_key(names, key)) pairs.push_back({column, *target});
  }
  return pairs;
}

}  // namespace fovea
