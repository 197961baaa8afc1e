#pragma once

#include <functional>
#include <span>

#include "core/shared_array.hpp"
#include "matching/evidence/embedding_kernels.hpp"
#include "matching/graph/links.hpp"

namespace fovea::matching::fitted {

/// A unit vector, or a zero one, for each node of a graph, at a byte an entry. It is held once on
/// each node of the machine. All operations but `vectors` are collective.
class Embedding {
 public:
  /// Adds an owned row's entries to zeros.
  using Fill = std::function<void(Node row, std::span<float> entries)>;

  /// All vectors are zero. `width` is rounded up to whole blocks.
  Embedding(const Machine& machine, Partition rows, int width);

  /// Sets each vector to the direction of what `fill` gives, which may read the old ones.
  void assign(const Fill& fill);
  /// X <- unit(A Y).
  void assign_neighbourhood_sums(const GraphMatrix& adjacency, const Embedding& source);
  /// X <- unit(X - mean X), for the vectors that are not zero.
  void centre();

  [[nodiscard]] int width() const { return width_; }
  [[nodiscard]] ByteVectors vectors() const {
    return {bytes_.values().data(), scales_.values().data(), width_};
  }

 private:
  MPI_Comm comm_;
  Partition rows_;
  int width_;
  SharedArray<std::int8_t> bytes_;
  SharedArray<float> scales_;
};

/// An embedding of each graph in one space.
struct EmbeddedPair {
  EmbeddedPair(const Machine& machine, const Partition& rows, const Partition& columns, int width)
      : a(machine, rows, width), b(machine, columns, width) {}

  void compare(Node row, std::span<const Node> columns, float* out) const {
    cosines(a.vectors(), row, b.vectors(), columns, out);
  }

  Embedding a;
  Embedding b;
};

/// The width for random projections of graphs of up to `nodes` nodes: `wanted`, unless memory and
/// time ask for less.
[[nodiscard]] int affordable_width(int wanted, Node nodes);

}  // namespace fovea::matching::fitted
