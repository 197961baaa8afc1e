#pragma once

#include <cmath>

#include "fovea/io/tokenizer.hpp"
#include "io/column_names.hpp"
#include "io/graph/listing.hpp"

namespace fovea {

enum class AttributeRole { none, value, weight, type };

/// What an edge's attribute holds, by the options or else by its name. A `value` is the weight of
/// an edge that has no other.
[[nodiscard]] inline AttributeRole edge_attribute_role(const GraphReadOptions& options,
                                                       std::string_view name) {
  const auto is = [names = Cells{std::string(name)}](const std::string& option,
                                                     std::string_view usual) {
    return option != "none" &&
           find_key(names, option.empty() ? std::string(usual) : column_key(option));
  };
  if (is(options.weight, weight_keys)) return AttributeRole::weight;
  if (is(options.type, type_keys)) return AttributeRole::type;
  return is(options.weight, "value") ? AttributeRole::value : AttributeRole::none;
}

/// Gives the last edge the weight in `text`, unless that is blank.
inline void weigh_by_text(GraphListing& listing, std::string_view text, auto fail) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) return;
  const double weight =
      to_real(text.substr(first, text.find_last_not_of(" \t\r\n") + 1 - first)).value_or(NAN);
  if (!std::isfinite(weight))
    fail("expected a weight (a finite number), found " + excerpt(text) +
         " (`weight=none` ignores weights)");
  listing.weigh(weight);
}

}  // namespace fovea
