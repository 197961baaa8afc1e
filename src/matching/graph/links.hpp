#pragma once

#include <mpi.h>

#include <span>

#include "fovea/core/comm.hpp"
#include "fovea/core/graph_matrix.hpp"
#include "matching/graph/local_problem.hpp"

namespace fovea::matching {

/// Which of a graph's properties a matching heeds: those that both graphs have.
struct LinkKind {
  bool directed = false;
  bool weighted = false;
};

enum class Gather { to_all, to_first_rank };

/// The ranks' values, joined in rank order. Collective.
template <class Sequence, class T = std::remove_cv_t<typename Sequence::value_type>>
[[nodiscard]] std::vector<T> gather(MPI_Comm comm, const Sequence& mine, Gather to) {
  if (to == Gather::to_all) return all_gather(comm, mine);
  Outbox<T> outbox(size_of(comm));
  outbox.front().assign(mine.begin(), mine.end());
  return exchange(comm, outbox);
}

/// This rank's rows of a graph, as the symmetric links of a LinkGraph. It borrows from the graph
/// that it was made of, where it can.
class Links {
 public:
  /// Collective.
  Links(const Graph& graph, LinkKind kind);
  /// All rows, over MPI_COMM_SELF.
  Links(const LinkGraph& whole, bool is_directed);
  Links(Links&&) = default;
  Links(const Links&) = delete;

  [[nodiscard]] Node degree(Node row) const {
    return static_cast<Node>(offsets[row + 1] - offsets[row]);
  }
  [[nodiscard]] std::span<const Node> operator[](Node row) const {
    return neighbours.subspan(offsets[row], degree(row));
  }

  /// The distributed matrix with a 1 for each link. It borrows from these links. Collective.
  [[nodiscard]] GraphMatrix adjacency() const { return {comm, rows, offsets, neighbours}; }
  /// This rank's part of the whole graph's offsets. Collective.
  [[nodiscard]] std::vector<std::int64_t> global_offsets() const;
  /// The whole graph; an empty one on a rank that does not get it. Collective.
  [[nodiscard]] LinkGraph gathered(Gather to) const;

  MPI_Comm comm;
  Partition rows;
  bool directed;
  std::span<const std::int64_t> offsets;
  std::span<const Node> neighbours;
  std::span<const LinkWeights> weights;  ///< Empty on all ranks unless `has_weights`.
  std::span<const float> loops;          ///< Empty on all ranks unless `has_loops`.
  bool has_weights = false;
  bool has_loops = false;

 private:
  void view(const LinkGraph& graph);

  LinkGraph storage_;
};

}  // namespace fovea::matching
