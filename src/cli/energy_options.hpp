#pragma once

#include <optional>
#include <string>

#include "cli/options.hpp"
#include "fovea/attention/grid.hpp"

namespace fovea::cli {

/// `--name 100x100`: the sides of a grid of one to three dimensions.
Option& add_sides(Options& options, std::string name, std::optional<Point>& sides,
                  std::string help);

}  // namespace fovea::cli
