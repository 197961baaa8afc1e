// The search for exact fits over all places of a root, which the ranks share out. It goes in
// rounds whose tasks follow from the problem alone, so it finds the same on any number of ranks.
// All that is here is collective.
#pragma once

#include <functional>

#include "fovea/run/run.hpp"
#include "matching/templates/backtracking.hpp"
#include "matching/templates/fit_marginals.hpp"

namespace fovea::matching::templates {

class ExactSearch {
 public:
  /// Says between rounds whether to go on, alike on all ranks.
  using SafePoint = std::function<bool()>;
  /// Takes this rank's fits of a round, one after another. Earlier ranks have earlier fits.
  using Sink = std::function<void(std::span<const Node> fits)>;

  struct Listing {
    std::int64_t fits = 0;
    bool is_complete = false;
  };

  ExactSearch(const Problem& problem, Run& run, SafePoint safe_point);

  /// Looks for one fit by short searches that start again and again, until `work` is spent in all.
  void probe(std::int64_t work);
  /// Looks for one by a search that never starts again, and so ends if there is none.
  void exhaust(std::int64_t work);
  /// Empty if none was found.
  [[nodiscard]] const Fit& first_fit() const { return first_fit_; }
  /// Whether it is proved that there is no fit.
  [[nodiscard]] bool is_refuted() const { return places_.empty(); }

  /// Gives up to `most` different fits to `sink`, `first_fit` first.
  Listing list(std::int64_t most, std::int64_t work, const Sink& sink);
  /// How often each pair occurs among the fits: counted if `work` allows, and else sampled.
  /// Less the chance that the true place is no exact fit, unless all are counted for a list.
  [[nodiscard]] FitMarginals marginals(std::int64_t work, bool is_for_a_list);

  /// What `probe` has learnt, and the first fit.
  void save(CheckpointWriter& checkpoint) const;
  void restore(const CheckpointReader& checkpoint);

 private:
  struct Probe {
    Node place;
    ValueOrder order;
    std::int64_t dead_ends;
  };
  struct ProbeResults {
    std::vector<Outcome> outcomes;
    std::vector<std::int64_t> failures;
    std::vector<Node> fits;  ///< One after another.
    std::int64_t work = 0;
  };
  /// A search through every 64th place.
  struct Lane {
    std::size_t place;
    SearchPath path{};
  };
  struct ProbeSchedule {
    Node root = no_node;
    std::int32_t pass = 0;
    std::int64_t next = 0;   ///< Among the places, in this pass.
    std::int64_t batch = 1;  ///< Places in the next round.
    std::int64_t work = 0;
  };

  void choose_root();
  void probe_round();
  /// With `stops_at_fit`, only the first fit and the outcomes before it are the same on any number
  /// of ranks.
  ProbeResults run_probes(std::span<const Probe> probes, bool stops_at_fit);
  /// Spares the nodes that their label alone places.
  void discount(FitMarginals& marginals, double factor) const;
  void adopt(std::span<const Node> fit);
  /// Returns the work done.
  std::int64_t advance(Lane& lane, std::int64_t work, std::int64_t most, std::vector<Node>& fits);
  /// Probes places in random order until enough of them gave fits or the work is spent.
  ProbeResults sample(std::span<const Node> places, std::int64_t work);

  const Problem& problem_;
  Run& run_;
  SafePoint safe_point_;
  Candidates candidates_;
  Backtracking search_;
  ProbeSchedule progress_;
  std::vector<Node> places_;  ///< The root's candidates that are not refuted, the likeliest first.
  std::vector<std::int64_t> failures_;
  Fit first_fit_;
};

}  // namespace fovea::matching::templates
