#include <cmath>
#include <utility>

#include "matching/evidence/embedding.hpp"
#include "matching/evidence/random_code.hpp"
#include "matching/evidence/structure.hpp"
#include "matching/model/default_weights.hpp"

namespace fovea::matching::fitted {
namespace {

/// Calls `visit(label, share)` for each edge. A share is one over the links that have the label.
template <class Visit>
void for_each_label_of(const LabelledLinks& graph, Node row, Visit visit) {
  for (const LinkLabels& link : graph[row]) {
    for (int k = 0; k < link.size(); ++k) {
      visit(link.labels[k], link.narrowness[k] * link.narrowness[k]);
    }
  }
}

/// For each label, the log of all nodes over those that have it.
std::vector<float> label_rarities(const LabelledLinks& graph) {
  const Partition& rows = graph.links().rows;
  std::vector<std::int32_t> nodes(graph.count());
  std::vector<Node> last_row(graph.count(), no_node);
  for (Node row = 0; row < rows.owned(); ++row) {
    for_each_label_of(graph, row, [&](Label label, float /*share*/) {
      nodes[label] += std::exchange(last_row[label], row) != row ? 1 : 0;
    });
  }
  all_reduce(graph.links().comm, std::span(nodes), MPI_SUM);
  std::vector<float> rarities;
  rarities.reserve(nodes.size());
  for (const auto count : nodes) {
    rarities.push_back(
        std::log(static_cast<float>(rows.total() + 2) / static_cast<float>(count + 1)));
  }
  return rarities;
}

/// Each label of B has a random code, and each label of A the sum of the codes of those that it
/// survives as. A node's profile adds up the codes of its labels, the rare ones counting most.
class LabelProfiles final : public Clue {
 public:
  LabelProfiles(const LabelledPair& pair, const Survival& survival)
      : pair_(pair),
        survival_(survival),
        rarities_a_(label_rarities(pair.a)),
        rarities_b_(label_rarities(pair.b)),
        profiles_(pair.machine, pair.a.links().rows, pair.b.links().rows,
                  affordable_width(std::min(16 * pair.b.count(), widest), pair.whole_b.size())) {}

  [[nodiscard]] std::string name() const override { return "kinds of link"; }
  [[nodiscard]] std::span<const float> default_weights() const override { return profile_weights; }

  void listen(const Beliefs& /*beliefs*/) override { embed_both(); }

  void embed_both() {
    const int width = profiles_.a.width();
    Eigen::ArrayXXf codes_a = Eigen::ArrayXXf::Zero(width, pair_.a.count());
    Eigen::ArrayXXf codes_b = Eigen::ArrayXXf::Zero(width, pair_.b.count());
    for (const auto& [a, b, links, rate] : survival_.entries()) {
      add_random_code(b, rate * rate * std::sqrt(rarities_a_[a] * rarities_b_[b]),
                      std::span(&codes_a(0, a), width));
      add_random_code(b, rate * rate * rarities_b_[b], std::span(&codes_b(0, b), width));
    }
    embed(pair_.a, codes_a, profiles_.a);
    embed(pair_.b, codes_b, profiles_.b);
  }

  void describe(Node row, std::span<const Node> columns, Features out) override {
    profiles_.compare(row, columns, out.data());
    out.col(1) = closeness(out.col(0));
  }

  [[nodiscard]] float nats(Node row, Node column, Tail /*tail*/) const override {
    Eigen::Array<float, 1, 1> cosine;
    profiles_.compare(row, std::span(&column, 1), cosine.data());
    return closeness(cosine)[0];
  }

 private:
  static constexpr int widest = 128;

  static void embed(const LabelledLinks& graph, const Eigen::ArrayXXf& codes, Embedding& profiles) {
    std::vector<Node> last_row(graph.count(), no_node);
    profiles.assign([&](Node row, std::span<float> entries) {
      Eigen::Map<Eigen::ArrayXf> sum(entries.data(), std::ssize(entries));
      for_each_label_of(graph, row, [&](Label label, float share) {
        if (std::exchange(last_row[label], row) != row)
          sum += std::log(1 + 1 / share) * codes.col(label);
      });
    });
  }

  const LabelledPair& pair_;
  const Survival& survival_;
  std::vector<float> rarities_a_;
  std::vector<float> rarities_b_;
  EmbeddedPair profiles_;
};

/// Whether two conserved links of one type in A have the same type in B hardly more often than any
/// two do. Few links prove nothing.
bool are_types_independent(const LabelledPair& pair, const Survival& survival) {
  constexpr double fewest_expected = 200;
  constexpr double least_excess = 0.1;
  const auto meetings = type_meetings(survival, pair);
  Eigen::ArrayXd in_a = Eigen::ArrayXd::Zero(pair.a.types());
  Eigen::ArrayXd in_b = Eigen::ArrayXd::Zero(pair.b.types());
  double alike = 0;
  for (const auto& [types, ends] : meetings) {
    const double links = ends / 2;
    alike += links * (links - 1);
    in_a[types.first] += links;
    in_b[types.second] += links;
  }
  const double all = in_a.sum() * (in_a.sum() - 1);
  const double alike_a = (in_a * (in_a - 1)).sum();
  const double alike_b = (in_b * (in_b - 1)).sum();
  const double expected = alike_a * alike_b / std::max(1.0, all);
  // Where one type rules, even a perfect correspondence leaves little room above chance.
  const double room = std::min(expected, std::min(alike_a, alike_b) - expected);
  return expected >= fewest_expected &&
         alike - expected <= least_excess * room + 6 * std::sqrt(room);
}

Survival survival_under(const LabelledPair& pair, std::span<const Node> partners) {
  std::vector<Beliefs::OfRow> owned(partners.size());
  for (std::size_t row = 0; row < partners.size(); ++row) {
    if (partners[row] != no_node) owned[row][0] = {partners[row], 1};
  }
  Beliefs beliefs(pair.machine, pair.a.links().rows.total(), pair.whole_b.size());
  beliefs.publish(owned, {});
  Survival survival(pair);
  survival.count(beliefs);
  return survival;
}

}  // namespace

bool do_types_correspond(const LabelledPair& pair, std::span<const Node> partners) {
  return !are_types_independent(pair, survival_under(pair, partners));
}

double mean_survival(const LabelledPair& pair, std::span<const Node> partners) {
  const Survival survival = survival_under(pair, partners);
  double links = 1;
  double sum = 0;
  for (const Survival::Entry& entry : survival.entries()) {
    links += entry.links;
    sum += double{entry.links} * entry.rate;
  }
  return sum / links;
}

std::unique_ptr<Clue> make_type_clue(const LabelledPair& pair, std::span<const Node> partners) {
  const Survival survival = survival_under(pair, partners);
  if (survival.entries().empty() || are_types_independent(pair, survival)) return nullptr;
  auto profiles = std::make_unique<LabelProfiles>(pair, survival);
  profiles->embed_both();
  return profiles;
}

std::unique_ptr<Evidence> make_label_profile_evidence(const LabelledPair& pair,
                                                      const Survival& survival) {
  return std::make_unique<LabelProfiles>(pair, survival);
}

}  // namespace fovea::matching::fitted
