#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include <string>
#include "fovea/run/checkpoint.hpp"
#include "learning/training/optimizers.hpp"
#include "learning/training/parameter_split.hpp"

namespace fovea::learning {

/// One start on its way through training.
struct Candidate {
  /// Stored in checkpoints as it is.
  struct Progress {
    std::int64_t start = 0;
    std::int64_t iterations = 0;   ///< In this stage.
    std::int64_t stale = 0;        ///< Iterations since the last real gain.
    std::int64_t evaluations = 0;  ///< Of the gradient, in all stages.
    std::int64_t slowed_at = 0;    ///< The iteration by which the rate was last lowered.
    std::int64_t outcome = running;
    double rate_or_damping = 0;
    double last_gain = std::numeric_limits<double>::infinity();  ///< The score it led to.
    double noise = 0;  ///< The variance that independent errors of the same weight would have.
    double prior_factor = 0;  ///< How hard the prior pulls for a given noise.
    double evidence = 0;      ///< How many independent errors the fitted ones are worth.
    Assessment best{last_gain, last_gain, last_gain, last_gain};
    Assessment admitted{};  ///< At the start of the stage.
  };
  static constexpr std::int64_t waiting = -1;  ///< Not yet admitted to this stage.
  static constexpr std::int64_t running = 0;
  static constexpr std::int64_t exhausted = 1;  ///< Out of iterations.
  static constexpr std::int64_t settled = 2;    ///< Nothing more to gain in this stage.

  Progress progress;
  Network network;
  std::vector<double> best;  ///< The parameters that `progress.best` belongs to.
  std::vector<double> memory;
  std::vector<double> fallback;  ///< During a probe, the parameters from before it.

  /// The network has only the initial states that its stage needs. These are the records' as they
  /// were before the stage, and which of them each of the network's is (see `origins_of`).
  std::vector<double> record_states;
  std::vector<std::int64_t> origins;

  /// Makes `staged`, whose initial states have these origins, the network and the best so far.
  void restart(const Network& whole, Network staged, std::vector<std::int64_t> staged_origins);
  /// The best network, with the initial states of all records.
  [[nodiscard]] Network best_whole() const;

  /// Collective. All ranks get the copy that `root` has.
  void share(MPI_Comm comm, int root);
  /// @param split Null, unless each rank holds only its parts of the vectors in `memory`.
  void save(CheckpointWriter& out, MPI_Comm team, const std::string& name,
            const ParameterSplit* split) const;
  /// Leaves out the memory, whose split depends on the rest.
  [[nodiscard]] static Candidate load(const CheckpointReader& in, const std::string& name,
                                      const Layout& layout);
  void load_memory(const CheckpointReader& in, const std::string& name,
                   const ParameterSplit* split);
};

}  // namespace fovea::learning
