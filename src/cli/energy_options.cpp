#include "cli/energy_options.hpp"

#include <fmt/core.h>

#include <limits>

#include "fovea/core/error.hpp"

namespace fovea::cli {
namespace {

Point parse_sides(std::string word) {
  constexpr double most_cells = std::numeric_limits<Node>::max() - 1;
  Point sides{1, 1, 1};
  double cells = 1;
  for (Node& side : sides) {
    const std::size_t end = word.find_first_of("xX,");
    side = static_cast<Node>(parse_whole(word.substr(0, end), 1, most_cells));
    cells *= side;
    if (cells > most_cells) throw InputError(fmt::format("at most {:.0f} cells fit", most_cells));
    if (end == std::string::npos) return sides;
    word.erase(0, end + 1);
  }
  throw InputError("expected one to three sides, as in 100x100");
}

Option::Words show_sides(const std::optional<Point>& sides) {
  if (!sides) return {};
  std::string word = std::to_string((*sides)[0]);
  for (int axis = 1; axis < Grid(*sides, 1).dimensions(); ++axis) {
    word += fmt::format("x{}", (*sides)[axis]);
  }
  return {word};
}

}  // namespace

Option& add_sides(Options& options, std::string name, std::optional<Point>& sides,
                  std::string help) {
  return options.custom(
      std::move(name), "XxYxZ", std::move(help),
      [&sides](const std::string& word) { sides = parse_sides(word); },
      [&sides] { return show_sides(sides); });
}

}  // namespace fovea::cli
