#include "matching/grown.hpp"

#include "attention/selection.hpp"
#include "fovea/core/comm.hpp"
#include "matching/alternatives.hpp"
#include "matching/grow/prepared_pair.hpp"
#include "matching/on_first_rank.hpp"
#include "matching/refine/mirror.hpp"
#include "matching/start/search.hpp"
#include "matching/symmetry/score_difference.hpp"

namespace fovea::matching {
namespace {

constexpr const char* grown_partners = "grown.partners";
constexpr const char* grown_census = "grown.census";
constexpr const char* grown_fitted = "grown.is_fitted";
constexpr const char* grown_trust = "grown.trust";
constexpr const char* grown_proof = "grown.is_proof";
constexpr const char* grown_confirmed = "grown.is_confirmed";
constexpr const char* grown_unweighted = "grown.ignores_weights";

std::string rival_key(std::size_t rival, const char* part) {
  return "rival." + std::to_string(rival) + "." + part;
}

}  // namespace

double confident_share(const Task& task, const MatchResult& result) {
  const std::int64_t rows =
      std::ranges::count_if(result.confidence, [](float chance) { return chance > confident; });
  return static_cast<double>(all_sum(task.a.comm, rows)) /
         std::min(task.a.rows.total(), task.b.rows.total());
}

std::shared_ptr<const PreparedPair> prepare_pair(const Task& task, bool ignores_weights) {
  PairBonus bonus;
  if (!task.clues.empty()) {
    bonus = [&task](Node row, Node column) {
      return task.clues(task.a.rows.first() + row, column);
    };
  }
  return std::make_shared<PreparedPair>(task.machine, task.a, task.b, bonus,
                                        ProfileOptions{.ignores_weights = ignores_weights});
}

void apply_trust(const Task& task, float trust, MatchResult& result) {
  const auto& seeds = task.knowledge.seeds;
  for (Node row = 0; row < std::ssize(result.confidence); ++row) {
    if (seeds.empty() || seeds[row] == no_node) result.confidence[row] *= trust;
  }
  for (Alternative& one : result.alternatives) one.probability *= trust;
}

std::vector<Rival> symmetric_rivals(const Task& task, const MatchResult& answer) {
  const auto timer = task.run.phase("rivals");
  const LocalProblem problem = gather_problem(task, Gather::to_first_rank);
  MatchResult whole{gather(task.a.comm, answer.partners, Gather::to_first_rank),
                    gather(task.a.comm, answer.confidence, Gather::to_first_rank)};
  on_first_rank(task.run, {}, [&](const std::function<bool()>& is_late) {
    const SearchOptions options{.seed = task.options.seed, .must_stop = is_late};
    for (Matching& image : images_under_symmetry(problem, whole.partners, options)) {
      const auto has_it = [&](const Matching& one) {
        return refining::is_one_solution(image, one);
      };
      if (!has_it(whole.partners) && std::ranges::none_of(whole.rivals, has_it, &Rival::partners))
        whole.rivals.push_back({std::move(image), whole.confidence});
    }
  });
  return scatter_result(task, std::move(whole)).rivals;
}

void share_with_rivals(const Task& task, std::vector<Rival> rivals, MatchResult& result) {
  if (rivals.empty()) return;
  rivals.insert(rivals.begin(), {result.partners, result.confidence});
  const auto count = static_cast<float>(rivals.size());
  const auto pooled = [&](std::size_t row, Node column) {
    float sum = 0;
    for (const Rival& one : rivals) sum += one.partners[row] == column ? one.confidence[row] : 0;
    return sum / count;
  };
  std::int64_t agreeing = 0;
  for (std::size_t row = 0; row < result.partners.size(); ++row)
    agreeing +=
        result.partners[row] != no_node && result.partners[row] == rivals[1].partners[row] ? 1 : 0;
  const double agreed = static_cast<double>(all_sum(task.a.comm, agreeing)) / task.a.rows.total();
  const auto confidence_in = [&](const std::vector<Node>& partners) {
    std::vector<float> confidence(partners.size());
    for (std::size_t row = 0; row < partners.size(); ++row)
      confidence[row] = pooled(row, partners[row]);
    discount_coincidence(agreed, 1 / count, confidence);
    return confidence;
  };
  result.confidence = confidence_in(result.partners);
  for (Alternative& one : result.alternatives) one.probability /= count;
  std::uint64_t decides = 0;
  for (const Rival& one : std::span(rivals).subspan(1)) {
    if (std::ssize(result.rivals) + 1 < task.options.solutions) {
      result.rivals.push_back({one.partners, confidence_in(one.partners)});
    }
    for (Node row = 0; row < task.a.rows.owned() && task.options.top > 1; ++row) {
      if (one.partners[row] != no_node)
        result.alternatives.push_back({row, one.partners[row], one.confidence[row] / count});
    }
  }
  for (Node row = 0; row < task.a.rows.owned(); ++row) {
    const float doubt = rivals.front().confidence[row] - result.confidence[row];
    decides =
        std::max(decides, priority(std::max(0.0F, doubt) * static_cast<float>(task.a.degree(row)),
                                   task.a.rows.first() + row));
  }
  tidy_alternatives(result, task.options.top);
  result.solution_probabilities.assign(rivals.size(), 1 / count);
  result.deciding_node = id_of(all_max(task.a.comm, decides));
  result.unrelated = result.unrelated || std::ssize(rivals) == most_solutions;
}

void save_rivals(std::span<const Rival> rivals, CheckpointWriter& checkpoint) {
  for (std::size_t k = 0; k < rivals.size(); ++k) {
    checkpoint.put_slices(rival_key(k, "partners"), rivals[k].partners);
    checkpoint.put_slices(rival_key(k, "confidence"), rivals[k].confidence);
  }
}

std::vector<Rival> load_rivals(const Task& task, const CheckpointReader& checkpoint) {
  const Partition& rows = task.a.rows;
  std::vector<Rival> rivals;
  for (std::size_t k = 0; checkpoint.has(rival_key(k, "partners")); ++k) {
    rivals.push_back({std::vector<Node>(rows.owned()), std::vector<float>(rows.owned())});
    checkpoint.read_slice(rival_key(k, "partners"), rows.first(), rivals.back().partners);
    checkpoint.read_slice(rival_key(k, "confidence"), rows.first(), rivals.back().confidence);
  }
  return rivals;
}

void save_grown(const Task& task, const Grown& grown, CheckpointWriter& checkpoint) {
  checkpoint.put_slices(grown_partners, grown.result.partners);
  checkpoint.put_slices("grown.confidence", grown.result.confidence);
  std::vector<Alternative> alternatives = grown.result.alternatives;
  for (Alternative& one : alternatives) one.row += task.a.rows.first();
  checkpoint.put_slices("grown.alternatives", alternatives);
  checkpoint.put("grown.unrelated", grown.result.unrelated);
  checkpoint.put(grown_census, grown.census);
  if (grown.is_fitted) checkpoint.put(grown_fitted, true);
  if (grown.trust < 1) checkpoint.put(grown_trust, grown.trust);
  if (grown.is_proof) checkpoint.put(grown_proof, true);
  if (grown.is_confirmed) checkpoint.put(grown_confirmed, true);
  if (grown.ignores_weights) checkpoint.put(grown_unweighted, true);
  save_rivals(grown.result.rivals, checkpoint);
}

std::optional<Grown> load_grown(const Task& task, const CheckpointReader* checkpoint) {
  if (checkpoint == nullptr || !checkpoint->has(grown_partners)) return {};
  const Partition& rows = task.a.rows;
  MatchResult result{std::vector<Node>(rows.owned()), std::vector<float>(rows.owned())};
  checkpoint->read_slice(grown_partners, rows.first(), result.partners);
  checkpoint->read_slice("grown.confidence", rows.first(), result.confidence);
  for (Alternative one : checkpoint->get_array<Alternative>("grown.alternatives")) {
    if (!rows.owns(one.row)) continue;
    one.row -= rows.first();
    result.alternatives.push_back(one);
  }
  result.unrelated = checkpoint->get<bool>("grown.unrelated");
  result.rivals = load_rivals(task, *checkpoint);
  return Grown{std::move(result),
               checkpoint->has(grown_census) ? checkpoint->get<Census>(grown_census) : Census{},
               checkpoint->has(grown_trust) ? checkpoint->get<float>(grown_trust) : 1,
               checkpoint->has(grown_proof),
               checkpoint->has(grown_fitted),
               checkpoint->has(grown_confirmed),
               checkpoint->has(grown_unweighted)};
}

}  // namespace fovea::matching
