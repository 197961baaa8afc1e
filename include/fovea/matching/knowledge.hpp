#pragma once

#include <string>
#include <vector>

#include "fovea/core/partition.hpp"
#include "fovea/io/string_list.hpp"

namespace fovea::matching {

/// A score for one pair. Only its size against the other scores of its row matters; a negative
/// one speaks against the pair.
struct Prior {
  Node a = no_node;
  Node b = no_node;
  double score = 0;
};

/// The attributes of a graph's nodes.
struct Attributes {
  /// One for each column, the same for both graphs. A category is any number that stands for it.
  std::vector<bool> is_category{};
  /// Row by row, for the nodes that this rank owns; NaN where a value is missing.
  std::vector<double> values{};
  /// Columns of free text, the same for both graphs: one string for each node that this rank owns.
  std::vector<StringList> texts{};
  /// What a file calls the columns of `values` and of `texts`.
  std::vector<std::string> value_names{};
  std::vector<std::string> text_names{};
  /// Empty, or for each node that this rank owns the name of its class. Only nodes of one class may
  /// be partners.
  StringList classes{};
};

/// What a user knows besides the two graphs. Any part may be empty.
struct Knowledge {
  /// For each row of A that this rank owns, its node of B or `no_node`.
  std::vector<Node> seeds{};    ///< Kept as given.
  std::vector<Node> start{};    ///< A matching to improve.
  std::vector<Prior> priors{};  ///< Any share of them.
  Attributes attributes_a{};
  Attributes attributes_b{};
};

}  // namespace fovea::matching
