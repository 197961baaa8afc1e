#include "fovea/core/option_names.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace fovea {
namespace {

constexpr auto nowhere = std::string_view::npos;

bool is_keyword(std::string_view name) {
  return !name.empty() && name.find_first_not_of("abcdefghijklmnopqrstuvwxyz_") == nowhere;
}

std::string as_flag(std::string name, std::string_view value) {
  std::ranges::replace(name, '_', '-');
  return fmt::format("--{}{}{}", name, value.empty() ? "" : " ", value);
}

std::string as_keyword(std::string_view name, std::string_view value) {
  const bool is_literal =
      value.find_first_not_of("+-.0123456789") == nowhere || value.starts_with('\'');
  return fmt::format("{0}{1}={2}{3}{2}", name, name == "as" ? "_" : "", is_literal ? "" : "\"",
                     value);
}

}  // namespace

std::string spell_options(std::string_view message, OptionSpelling spelling) {
  std::string spelled;
  while (spelling != OptionSpelling::field) {
    const std::size_t open = message.find('`');
    const std::size_t close = open == nowhere ? nowhere : message.find('`', open + 1);
    if (close == nowhere) break;
    const std::string_view inside = message.substr(open + 1, close - open - 1);
    const std::string name(inside.substr(0, inside.find('=')));
    const std::string_view value = inside.substr(std::min(name.size() + 1, inside.size()));
    if (!is_keyword(name)) {
      spelled += message.substr(0, close);
      message.remove_prefix(close);
      continue;
    }
    spelled += message.substr(0, open);
    spelled += spelling == OptionSpelling::flag ? as_flag(name, value) : as_keyword(name, value);
    message.remove_prefix(close + 1);
  }
  return spelled.append(message);
}

std::string option_name(std::string_view name) {
  std::string keyword(name);
  std::ranges::replace(keyword, '-', '_');
  return fmt::format("`{}`", keyword);
}

}  // namespace fovea
