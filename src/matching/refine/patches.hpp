#pragma once

#include <span>
#include <vector>

#include "core/random.hpp"
#include "matching/refine/likelihood.hpp"
#include "matching/refine/softassign.hpp"

namespace fovea::matching::refining {

/// Finds where a matching is frustrated. It works on sites: a row with its partner, numbered as the
/// row, or a column without one, numbered from the last row on.
class PatchFinder {
 public:
  PatchFinder(const Pairing& pairing, const Noise& noise);

  [[nodiscard]] Node sites() const { return rows_ + model_->b.size(); }
  [[nodiscard]] Node site_of_column(Node column) const {
    return pairing_->row_of(column) == no_node ? rows_ + column : pairing_->row_of(column);
  }

  /// How many more arcs a site loses than noise explains, in standard deviations or so.
  [[nodiscard]] float frustration(Node site) const;

  /// Spreads from the seeds, through both graphs, to the sites that frustration reaches best.
  /// Its cost follows `size`, whatever the degrees.
  /// @param[out] members The sites of the patch are appended.
  [[nodiscard]] Patch grow(std::span<const Node> seeds, std::size_t size, Random& random,
                           std::vector<Node>& members);

 private:
  struct Warmth {
    float level = 0;
    bool taken = false;
  };

  [[nodiscard]] std::pair<Node, Node> nodes_of(Node site) const;
  [[nodiscard]] bool is_vacant(Node site) const;
  [[nodiscard]] float shortfall(const Side& side) const;
  void order_small_components();
  void warm(Node site, float heat, Random& random);
  void take(Node site, Patch& patch, Random& random);
  void warm_lookalikes(Node seed, std::size_t reach, Random& random);

  const Pairing* pairing_;
  const Model* model_;
  Node rows_;
  std::array<float, 2> loss_rate_{};  // of A and B
  std::array<float, 2> blame_{};      // how much a lost arc of each counts
  std::vector<Warmth> warmth_;
  std::vector<Node> warmed_;
  std::vector<std::pair<float, Node>> frontier_;  // a heap
  std::vector<Node> small_;                       // the nodes of small components, by their size
  std::vector<Node> place_in_small_;
};

}  // namespace fovea::matching::refining
