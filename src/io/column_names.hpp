#pragma once

// What the name of a column or an attribute says about it.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fovea {

using Cells = std::vector<std::string>;

/// The column that `word` picks: a number from 1, or else a name. Of several `words` between
/// blanks, `find_key` takes the first that is a column's `column_key`.
[[nodiscard]] std::optional<std::size_t> pick_column(const Cells& names, std::string_view word);
[[nodiscard]] std::optional<std::size_t> find_key(const Cells& names, std::string_view words);

inline constexpr std::string_view weight_keys = "weight weights edgeweight syncount combinedscore";
inline constexpr std::string_view type_keys =
    "type edgetype relation relationship predicate layer interaction kind";
/// These say which row of a table is which.
inline constexpr std::string_view row_keys = "t time timestamp date datetime node nodeid id name";

/// Whether the column says which edge it is or when it came, and not what it joins or weighs.
[[nodiscard]] bool is_bookkeeping(const std::string& name);

/// The columns that name the two ends of a pair, as `source` and `target` do.
struct EndColumns {
  std::size_t source = 0;
  std::size_t target = 1;
  bool directed = false;  ///< The names belong to a format for directed graphs.
  bool operator==(const EndColumns&) const = default;
};
/// One pair of well-known names, or else all like `gene1,gene2` and `Interactor A,Interactor B`.
/// In Cytoscape's edge table both ends are the column of `source (interaction) target`.
[[nodiscard]] std::vector<EndColumns> find_end_columns(const Cells& names);

}  // namespace fovea
