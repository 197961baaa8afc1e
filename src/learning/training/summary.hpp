#pragma once

// What training tells its user, before and after.

#include <span>

#include "learning/training/recipe.hpp"
#include "learning/training/search.hpp"

namespace fovea::learning {

void describe_recipe(const Recipe& recipe, std::size_t trials, std::size_t starts, Run& run);

/// Checks the gradient of the first start on the opening of the data. Collective.
void check_first_gradient(const Recipe& recipe, std::span<const Record> records, Run& run);

/// @param finalists The starts of the last stage, the best first.
/// @param chosen Those that went into the model.
void report_searches(const Recipe& recipe, std::span<const Search::Progress> finalists,
                     std::span<const Search::Progress> chosen, Run& run);

}  // namespace fovea::learning
