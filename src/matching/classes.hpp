// The rule that partners belong to the same class (`Attributes::classes`).
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/shared_array.hpp"
#include "fovea/matching/match.hpp"

namespace fovea::matching {

[[nodiscard]] std::uint64_t key_of_text(std::string_view text);
/// Equal for owned nodes of one class; empty if there are no classes.
[[nodiscard]] std::vector<std::uint64_t> class_keys(const Attributes& attributes);
/// Collective.
[[nodiscard]] bool has_classes(MPI_Comm comm, const Attributes& attributes);

/// Both graphs' classes, held once on each node of the machine. Ids are global.
class Classes {
 public:
  /// Collective.
  Classes(const Machine& machine, const Knowledge& knowledge)
      : of_rows_(machine, class_keys(knowledge.attributes_a)),
        of_columns_(machine, class_keys(knowledge.attributes_b)) {}

  [[nodiscard]] bool empty() const { return of_rows_.values().empty(); }
  [[nodiscard]] bool allows(Node row, Node column) const {
    return empty() || of_rows_[row] == of_columns_[column];
  }
  [[nodiscard]] std::uint64_t of_row(Node row) const { return empty() ? 0 : of_rows_[row]; }
  [[nodiscard]] std::uint64_t of_column(Node column) const {
    return empty() ? 0 : of_columns_[column];
  }

 private:
  SharedArray<std::uint64_t> of_rows_;
  SharedArray<std::uint64_t> of_columns_;
};

/// Names a class in an InputError if the seeds or the start break the rule, or if it allows no pair
/// at all. A class that the larger graph has too rarely is an error for a template, and otherwise a
/// warning. Collective.
void check_classes(const Graph& a, const Graph& b, const Knowledge& knowledge, bool is_template,
                   Run& run);

/// Takes every forbidden pair out of an answer. Collective.
void enforce_classes(const Graph& b, const Knowledge& knowledge, MatchResult& result);

}  // namespace fovea::matching
