#pragma once

#include <mpi.h>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "fovea/core/graph_assembly.hpp"
#include "fovea/io/node_names.hpp"

namespace fovea {

/// What a file calls its variables. Those that it numbers stand in the order of their numbers.
class VariableNames {
 public:
  VariableNames() = default;
  explicit VariableNames(NodeNames names) : names_(std::move(names)) {}

  /// The labels that occur in `edges`, which become variables. Collective.
  /// @param bound All labels are below it.
  [[nodiscard]] static VariableNames of_labels(MPI_Comm comm, Node bound, std::span<Edge> edges);
  /// A graph's names. If all are whole numbers, `edges` are renumbered in their order. Collective.
  /// @param by_value Numbers count whatever their spelling, so that `1` and `1.0` are one variable.
  [[nodiscard]] static VariableNames of_nodes(MPI_Comm comm, const NodeNames& names,
                                              std::span<Edge> edges, bool by_value);

  [[nodiscard]] Node size() const {
    return labels_.empty() ? names_.size() : static_cast<Node>(labels_.size());
  }
  /// Collective. Negative for a name that no variable has.
  [[nodiscard]] std::vector<Node> find(const StringList& names) const;
  /// Collective.
  [[nodiscard]] StringList names_of(std::span<const Node> variables) const;

 private:
  explicit VariableNames(std::vector<std::int64_t> sorted_labels);
  [[nodiscard]] std::vector<Node> find_as_spelled(const StringList& names) const;
  [[nodiscard]] Node variable_of(std::int64_t label) const;

  NodeNames names_;
  std::vector<std::int64_t> labels_;  ///< If they are numbers with gaps; on every rank.
};

/// Writes the CSV file `node,value`. Collective.
/// @param values This rank's variables in an even partition.
void write_state(MPI_Comm comm, const std::string& path, const VariableNames& names,
                 std::span<const double> values);

/// Writes several states, one after the other, as `node,value,solution`. Collective.
void write_states(MPI_Comm comm, const std::string& path, const VariableNames& names,
                  std::span<const LargeVector<double>> states);

}  // namespace fovea
