#include "matching/refine/replicas.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include "matching/start/packing.hpp"
#include "matching/start/search.hpp"
#include "matching/symmetry/score_difference.hpp"

namespace fovea::matching::refining {
namespace {

/// Independent replicas after the first, by effort. A pair that has not ignited gets twice as many.
constexpr std::array<int, 3> further_replicas{2, 3, 7};
constexpr float beyond_chance = 0.95F;

/// The chance of a row's partner, or of one that a symmetry exchanges with it.
float chance_up_to_symmetry(const Symmetry& symmetry, const Marginals& marginals, Node row,
                            Node column) {
  if (column == no_node) return 0;
  const Node alike = std::max(symmetry.rows.size[row], symmetry.columns.size[column]);
  return static_cast<float>(alike) * marginals(row, column);
}

/// The share of the paired rows that are in doubt for another reason than symmetry.
double doubt_of(const Model& model, const Symmetry& symmetry, const Replica& replica) {
  const Marginals marginals(symmetry, replica.counts);
  double paired = 1;
  double doubtful = 0;
  for (const Node row : model.free_rows) {
    const Node column = replica.likeliest[row];
    if (column == no_node || model.a.degree(row) == 0) continue;
    ++paired;
    doubtful += chance_up_to_symmetry(symmetry, marginals, row, column) < 0.9F ? 1 : 0;
  }
  return doubtful / paired;
}

/// Where both graphs lose many arcs, or some nodes lose most, growth goes astray.
bool needs_dense_start(const Model& model, const Noise& noise) {
  constexpr double heavy_loss = 0.15;
  constexpr double uneven_loss = 1.2;
  constexpr std::size_t least_degree = 8;
  return fits_one_window(model) && model.a.arcs.size() >= least_degree * model.a.size() &&
         (std::min(noise.a.rate, noise.b.rate) > heavy_loss || noise.dispersion > uneven_loss);
}

/// Growth and repair take long for each row of a large graph, unless it is thin.
bool affords_replicas(const Model& model, Effort effort) {
  constexpr std::size_t most_rows = 1 << 13;
  constexpr std::size_t thin_degree = 4;
  return model.free_rows.size() <= most_rows || effort == Effort::high ||
         model.a.arcs.size() < thin_degree * model.a.size();
}

std::string key_of(std::size_t replica, const char* part) {
  return "replica." + std::to_string(replica) + "." + part;
}

}  // namespace

Matching consensus_of(std::span<const Replica> replicas) {
  const Matching& best = best_of(replicas).likeliest;
  Matching shared = best;
  for (const Replica& other : replicas) {
    Matching common = best;
    for (std::size_t row = 0; row < best.size(); ++row) {
      if (other.likeliest[row] != best[row]) common[row] = no_node;
    }
    const auto paired = [](const Matching& pairs) {
      return static_cast<double>(std::ssize(pairs) - std::ranges::count(pairs, no_node));
    };
    if (paired(common) < agreement_within_solution * paired(best)) continue;
    for (std::size_t row = 0; row < best.size(); ++row) {
      if (common[row] == no_node) shared[row] = no_node;
    }
  }
  return shared;
}

std::optional<Origin> next_origin(const Model& model, const Symmetry& symmetry,
                                  std::span<const Replica> replicas, const RefineOptions& options) {
  constexpr double much_doubt = 0.08;
  if (replicas.size() <= options.rivals.size()) return Origin::rival;
  const bool is_region = model.a.graph->whole_size > 0;
  // Chains see all the matchings of a few nodes.
  constexpr std::size_t fewest_rows = 12;
  if (is_region || model.free_rows.size() < fewest_rows || !affords_replicas(model, options.effort))
    return {};

  const Replica& best = best_of(replicas);
  const auto count = [&](Origin origin) {
    return std::ranges::count(replicas, origin,
                              [](const Replica& one) { return one.summary.origin; });
  };
  const bool has_dense_failed = std::ranges::any_of(replicas, [](const Replica& one) {
    return one.summary.origin == Origin::dense && one.summary.verdict.unrelated;
  });
  const auto made = count(Origin::planted) + count(Origin::scratch) +
                    (has_dense_failed ? 0 : count(Origin::dense));
  const int wanted = further_replicas[static_cast<int>(options.effort)];
  const Verdict verdict = best.summary.verdict;
  if (verdict.unrelated) return made < 2 * wanted ? std::optional(Origin::scratch) : std::nullopt;

  const bool is_dense = needs_dense_start(model, best.summary.noise) && !has_dense_failed;
  if (is_dense && options.rivals.empty() && count(Origin::avoiding) == 0) return Origin::avoiding;
  if (made >= wanted) {
    const bool recombines =
        is_dense && count(Origin::consensus) < wanted - 1 &&
        static_cast<double>(std::ranges::count(consensus_of(replicas), no_node) -
                            std::ranges::count(best.likeliest, no_node)) >
            3 * much_doubt * model.a.size();
    return recombines ? std::optional(Origin::consensus) : std::nullopt;
  }
  const bool is_certain = options.is_confirmed && verdict.trust >= beyond_chance;
  const double doubt = doubt_of(model, symmetry, best);
  // Several solutions that each leave doubt may be a few of very many, which only searches show.
  if (options.rivals.size() > 2)
    return doubt < much_doubt / 4 ? std::nullopt : std::optional(Origin::scratch);
  if (is_certain && made == 0 && doubt < (is_dense ? much_doubt / 4 : much_doubt)) return {};
  if (is_dense) return Origin::dense;
  return is_certain ? Origin::planted : Origin::scratch;
}

double replica_budget(Origin origin, const RefineOptions& options) {
  constexpr double all_together = 1.5;
  if (origin == Origin::given || origin == Origin::avoiding || origin == Origin::consensus)
    return 1;
  const auto count = origin == Origin::rival ? std::ssize(options.rivals)
                                             : further_replicas[static_cast<int>(options.effort)];
  return std::min(1.0, all_together / static_cast<double>(count));
}

Matching grown_start(const Model& model, const Symmetry& symmetry, Origin origin,
                     const Replica& best, std::uint64_t key,
                     const std::function<bool()>& must_stop) {
  constexpr double planted_share = 0.03;
  Matching planted;
  if (origin == Origin::planted) {
    const Marginals marginals(symmetry, best.counts);
    planted.assign(best.likeliest.size(), no_node);
    for (const Node row : model.free_rows) {
      const Node column = best.likeliest[row];
      if (column != no_node && marginals(row, column) > 0.99F &&
          unit_interval(keyed_bits(key, row)) < planted_share) {
        planted[row] = column;
      }
    }
  }
  const LocalProblem& problem = *model.problem;
  const Matching pairs =
      grow_replica(problem, planted, {.effort = Effort::fast, .seed = key, .must_stop = must_stop});
  return problem.bonus ? pairs : pack_components(problem, pairs).pairs;
}

void save_replicas(std::span<const Replica> replicas, CheckpointWriter& checkpoint) {
  for (std::size_t k = 0; k < replicas.size(); ++k) {
    checkpoint.put(key_of(k, "summary"), replicas[k].summary);
    checkpoint.put_array(key_of(k, "likeliest"), replicas[k].likeliest);
    checkpoint.put(key_of(k, "samples"), replicas[k].counts.samples);
    checkpoint.put_array(key_of(k, "counts"), replicas[k].counts.votes);
  }
}

std::vector<Replica> load_replicas(const CheckpointReader& checkpoint) {
  std::vector<Replica> replicas;
  for (std::size_t k = 0; checkpoint.has(key_of(k, "summary")); ++k) {
    replicas.push_back({checkpoint.get<Replica::Summary>(key_of(k, "summary")),
                        checkpoint.get_array<Node>(key_of(k, "likeliest")),
                        {checkpoint.get<std::int64_t>(key_of(k, "samples")),
                         checkpoint.get_array<PairCount>(key_of(k, "counts"))}});
  }
  return replicas;
}

}  // namespace fovea::matching::refining
