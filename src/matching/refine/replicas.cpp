#include "matching/refine/replicas.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include "matching/start/packing.hpp"
#include "matching/start/search.hpp"

namespace fovea::matching::refining {
namespace {

/// Independent replicas after the first, by effort. A pair that has not ignited gets twice as many.
constexpr std::array<int, 3> further_replicas{3, 3, 7};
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

/// Growth and repair take long for each row of a large graph, unless it is thin.
bool affords_replicas(const Model& model, Effort effort) {
  constexpr std::size_t most_rows = 1 << 13;
  constexpr std::size_t thin_degree = 4;
  return model.free_rows.size() <= most_rows || effort == Effort::high ||
         model.a.arcs.size() < thin_degree * model.a.size();
}

std::ptrdiff_t count_of(std::span<const Replica> replicas, Origin origin) {
  return std::ranges::count(replicas, origin,
                            [](const Replica& one) { return one.summary.origin; });
}

std::string key_of(std::size_t replica, const char* part) {
  return "replica." + std::to_string(replica) + "." + part;
}

}  // namespace

std::optional<Origin> next_origin(const Model& model, const Symmetry& symmetry,
                                  std::span<const Replica> replicas, const RefineOptions& options) {
  constexpr double much_doubt = 0.08;
  if (!options.rivals.empty()) return Origin::rival;
  if (model.is_region() || std::ssize(model.free_rows) < fewest_rows_to_search ||
      !affords_replicas(model, options.effort))
    return {};

  const Replica& best = best_of(replicas);
  const auto rivals = count_of(replicas.subspan(1), Origin::rival);
  const auto made = std::ssize(replicas) - 1 - rivals;
  const int wanted = further_replicas[static_cast<int>(options.effort)];
  const float relatedness = pooled_relatedness(model, symmetry, replicas);
  if (is_unrelated(relatedness))
    return made < 2 * wanted ? std::optional(Origin::scratch) : std::nullopt;

  if (made >= wanted) return {};
  const bool is_certain = options.is_confirmed && relatedness >= beyond_chance;
  const double doubt = doubt_of(model, symmetry, best);
  // Several solutions that each leave doubt may be a few of very many, which only searches show.
  if (rivals > 2) return doubt < much_doubt / 4 ? std::nullopt : std::optional(Origin::scratch);
  if (is_certain && (doubt < much_doubt || fits_loosely(model, best.summary.noise))) return {};
  // A replica that comes to the same probabilities as the first shows that more would too.
  constexpr double same_answer = 0.95;
  if (made > 0 && agreement(model, replicas.front().likeliest, {symmetry, replicas.front().counts},
                            {symmetry, replicas.back().counts}) >= same_answer) {
    return {};
  }
  return is_certain ? Origin::planted : Origin::scratch;
}

double replica_budget(Origin origin, std::span<const Replica> replicas,
                      const RefineOptions& options) {
  constexpr double all_together = 1.5;
  if (origin == Origin::given) return 1;
  const auto count = origin == Origin::rival
                         ? 1 + count_of(replicas, origin) + std::ssize(options.rivals)
                         : further_replicas[static_cast<int>(options.effort)];
  return std::min(1.0, all_together / static_cast<double>(count));
}

bool may_hide_symmetry(const Model& model, std::span<const Replica> replicas,
                       const RefineOptions& options) {
  const Replica::Summary& best = best_of(replicas).summary;
  return (count_of(replicas, Origin::rival) > 0 ||
          (!options.is_confirmed && replicas.size() > 1)) &&
         affords_replicas(model, options.effort) && !is_unrelated(best.relatedness) &&
         !fits_loosely(model, best.noise);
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
  // Searches would all pair the same copies, and so seem to confirm each other.
  return problem.bonus || origin == Origin::scratch ? pairs : pack_components(problem, pairs).pairs;
}

void save_replicas(std::span<const Replica> replicas, std::span<const Matching> rivals,
                   CheckpointWriter& checkpoint) {
  checkpoint.put("refine.rivals", rivals.size());
  for (std::size_t k = 0; k < rivals.size(); ++k)
    checkpoint.put_array(key_of(k, "rival"), rivals[k]);
  for (std::size_t k = 0; k < replicas.size(); ++k) {
    checkpoint.put(key_of(k, "summary"), replicas[k].summary);
    checkpoint.put_array(key_of(k, "likeliest"), replicas[k].likeliest);
    checkpoint.put(key_of(k, "samples"), replicas[k].counts.samples);
    checkpoint.put_array(key_of(k, "counts"), replicas[k].counts.votes);
  }
}

void load_replicas(const CheckpointReader& checkpoint, std::vector<Replica>& replicas,
                   std::vector<Matching>& rivals) {
  rivals.resize(checkpoint.has("refine.rivals") ? checkpoint.get<std::size_t>("refine.rivals") : 0);
  for (std::size_t k = 0; k < rivals.size(); ++k)
    rivals[k] = checkpoint.get_array<Node>(key_of(k, "rival"));
  for (std::size_t k = 0; checkpoint.has(key_of(k, "summary")); ++k) {
    replicas.push_back({checkpoint.get<Replica::Summary>(key_of(k, "summary")),
                        checkpoint.get_array<Node>(key_of(k, "likeliest")),
                        {checkpoint.get<std::int64_t>(key_of(k, "samples")),
                         checkpoint.get_array<PairCount>(key_of(k, "counts"))}});
  }
}

}  // namespace fovea::matching::refining
