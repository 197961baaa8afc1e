#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/random.hpp"
#include "fovea/dynamics/stepper.hpp"
#include "matching/refine/dense_kernels.hpp"
#include "matching/refine/pairing.hpp"

namespace fovea::matching::refining {

/// The nodes of a window. The partner of each of them, if it has one, is in the window too.
struct Patch {
  std::vector<Node> rows;
  std::vector<Node> columns;
};

/// A real net with a neuron for every pair of a row and a column of a patch. Beliefs move towards
/// the doubly stochastic softmax of their field, which sharpens with time.
class Softassign : private Motion {
 public:
  explicit Softassign(const Model& model);

  /// Forgets how the patch was matched, anneals it with all else held still, and rounds.
  /// @param avoided Pairs that are penalised at first, by a share of what their rows hold now.
  void rematch(Pairing& pairing, const Patch& patch, Random& random,
               std::span<const Matching> avoided = {});

  /// What `rematch` costs, in the units of `Pairing::work`.
  /// @param arcs The ends of arcs inside the patch, in both graphs.
  [[nodiscard]] static std::int64_t cost(std::size_t size, std::size_t arcs);

 private:
  using Table = LargeVector<float>;
  using Couplings = std::array<WindowArcs, 2>;  // one for each way
  /// An arc from a column of the patch to a matched node outside.
  struct Tie {
    const Arc* arc;
    Node column;
    std::int32_t next;
  };

  std::span<float> state() override { return belief_; }
  void rate(double time, std::span<float> out) override;
  void step(double time, double duration) override;

  void load(const Pairing& pairing, const Patch& patch, Random& random);
  void couple(const Side& side, std::span<const Node> nodes, Couplings& couplings);
  void add_outer_field(const Pairing& pairing, const Patch& patch);
  void set_hints(const Patch& patch, Random& random);
  void balance_odds(double time);
  void round(Pairing& pairing, const Patch& patch) const;

  const Model* model_;
  Stepper stepper_{MPI_COMM_SELF};
  std::size_t size_ = 0;  // rows and columns, the fewer of them made up with blanks
  std::size_t side_ = 0;  // of the tables
  Couplings among_rows_;
  Couplings among_columns_;
  Table belief_, fixed_, hint_, odds_, scratch_, turned_;
  Table price_, scale_, totals_;
  std::vector<Node> position_;           // of a node in the patch, while it is being coupled
  std::vector<std::int32_t> first_tie_;  // by the key that the tie would have in A
  std::vector<Tie> ties_;
};

}  // namespace fovea::matching::refining
