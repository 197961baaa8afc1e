#include "matching/refine/evidence.hpp"

#include <cmath>
#include <numeric>

namespace fovea::matching::refining {
namespace {

constexpr double prior_arcs = 10;          // the weight of a guess against what is counted
constexpr double least_weight_gap = 0.03;  // in spreads
constexpr double least_loss = 0.003;       // keeps every matching within reach of a sampler
constexpr double least_worth = 0.25;       // in nats, as is the next
constexpr double largest_bonus = 1e6;
constexpr double most_dispersion = 6;
constexpr double prior_losses = 5;  // lost arcs that a class needs to be seen to differ
// Where real pairs depart from the model; chosen on co-author graphs and connectomes.
constexpr double gap_caution = 0.6;   // weights differ with heavier tails than Laplace's
constexpr double degree_cost = 1.2;   // nats for a typical gap in degrees
constexpr double stray_share = 0.45;  // of the entropy of the nodes left over, that a pair pays
constexpr double weighted_temperature = 1.35;

double log_odds_of_keeping(double loss) { return std::log((1 - loss) / loss); }

/// Arcs of one graph by class, and how many of them are conserved.
class Tally {
 public:
  explicit Tally(const Background& background) : background_(background) {}

  void count(std::size_t arc, bool kept) {
    ++by_weight_[background_.weight_class_of(arc)][kept ? 1 : 0];
  }
  void count_all(const Side& side, Node node) {
    for (const Arc& arc : side[node]) count(side.index_of(arc), false);
  }

  void estimate(Noise::Loss& loss) const {
    double all = 0;
    double kept = 0;
    for (const auto& counts : by_weight_) {
      all += counts[0];
      kept += counts[1];
    }
    loss.rate = (all - kept + 1) / (all + 5);
    const auto effect = [&](const std::array<double, 2>& counts) {
      const double prior = prior_losses / std::min(loss.rate, 1 - loss.rate);
      const double rate = (counts[0] - counts[1] + prior * loss.rate) / (counts[0] + prior);
      return log_odds_of_keeping(rate) - log_odds_of_keeping(loss.rate);
    };
    std::ranges::transform(by_weight_, loss.by_weight.begin(), effect);
  }

 private:
  const Background& background_;
  std::array<std::array<double, 2>, arc_classes> by_weight_{};  // all, and conserved
};

/// Compares the scatter of the nodes' losses with the binomial's, in the graph that loses less.
double fit_dispersion(const Pairing& pairing, std::span<const Placement> pairs,
                      const Noise& noise) {
  const Model& model = pairing.model();
  const auto degree = [&](const Placement& pair) {
    return noise.a.rate < noise.b.rate ? model.a.degree(pair.row) : model.b.degree(pair.column);
  };
  double all = 2;
  double kept = 1;
  for (const Placement& pair : pairs) {
    all += degree(pair);
    kept += pairing.holding(pair.row).arcs;
  }
  const double keep = kept / all;
  double variance = 0;
  for (const Placement& pair : pairs) {
    variance += std::pow(pairing.holding(pair.row).arcs - keep * degree(pair), 2);
  }
  const double dispersion = std::clamp(variance / (kept * (1 - keep)), 1.0, most_dispersion);
  return std::lerp(1.0, dispersion, two_sidedness(noise));
}

void fit_degrees(const Background& a, const Background& b, std::span<const Placement> pairs,
                 Noise& noise) {
  double total_a = 1;
  double total_b = 1;
  for (const auto& [row, column] : pairs) {
    total_a += a.degree_roots[row][0] + a.degree_roots[row][1];
    total_b += b.degree_roots[column][0] + b.degree_roots[column][1];
  }
  noise.degree_ratio = total_a / total_b;
  double squares = prior_arcs;
  for (const auto& [row, column] : pairs) {
    for (const int way : {0, 1})
      squares +=
          std::pow(a.degree_roots[row][way] - noise.degree_ratio * b.degree_roots[column][way], 2);
  }
  noise.degree_gap = std::sqrt(squares / (static_cast<double>(pairs.size()) + prior_arcs));
}

std::vector<DegreeRoots> scaled_roots(std::vector<DegreeRoots> degree_roots, double factor) {
  for (DegreeRoots& ways : degree_roots) {
    for (float& way : ways) way *= static_cast<float>(factor);
  }
  return degree_roots;
}

/// Refines the units of weight, and the gap between the two copies of a weight.
void fit_weights(const std::vector<std::pair<float, float>>& conserved, Noise& noise) {
  const double count = static_cast<double>(conserved.size()) + prior_arcs;
  double shift = prior_arcs * std::log(noise.b.weight_unit / noise.a.weight_unit);
  for (const auto& [first, second] : conserved) shift += std::log(std::abs(double{second} / first));
  noise.b.weight_unit = noise.a.weight_unit * std::exp(shift / count);
  double gaps = prior_arcs * noise.weight_gap;
  for (const auto& [first, second] : conserved) {
    gaps += std::abs(compress_weight(first, noise.a.weight_unit) -
                     compress_weight(second, noise.b.weight_unit));
  }
  noise.weight_gap = gaps / count;
}

}  // namespace

double two_sidedness(const Noise& noise) {
  constexpr double slight = 0.02;
  constexpr double clear = 0.08;
  return std::clamp((std::min(noise.a.rate, noise.b.rate) - slight) / (clear - slight), 0.0, 1.0);
}

Evidence::Evidence(const Model& model)
    : model_(&model),
      a_(model.a, model.problem->a.directed),
      b_(model.b, model.problem->a.directed),
      weighted_(a_.spread > 0 && b_.spread > 0) {}

Node Evidence::row_stride() const {
  return static_cast<Node>(1 +
                           std::max(model_->a.arcs.size(), model_->b.arcs.size()) / arcs_to_fit);
}

Noise Evidence::guess() const {
  Noise noise;
  noise.a.weight_unit = a_.typical_weight;
  noise.b.weight_unit = b_.typical_weight;
  // The graphs share a unit of weight, unless their typical weights differ beyond chance.
  const auto edges =
      static_cast<double>(std::min(model_->a.arcs.size(), model_->b.arcs.size())) / 2;
  const double spread = std::max(a_.spread, b_.spread);
  if (std::abs(std::log(a_.typical_weight / b_.typical_weight)) * std::sqrt(edges) < 3 * spread) {
    noise.b.weight_unit = noise.a.weight_unit;
  }
  noise.weight_gap = spread * 0.7;
  return noise;
}

Noise Evidence::fit(const Pairing& pairing) const {
  const Side& a = model_->a;
  const Side& b = model_->b;
  Tally of_a(a_);
  Tally of_b(b_);
  std::vector<std::pair<float, float>> conserved;
  for (Node row = 0; row < a.size(); row += row_stride()) {
    of_a.count_all(a, row);
    if (pairing.column_of(row) != no_node) of_b.count_all(b, pairing.column_of(row));
    pairing.for_each_conserved(row, [&](std::size_t arc, std::size_t image) {
      of_a.count(arc, true);
      of_b.count(image, true);
      if (weighted_) conserved.emplace_back(a.weight(arc), b.weight(image));
    });
  }
  for (Node column = 0; column < b.size(); column += row_stride()) {
    if (pairing.row_of(column) == no_node) of_b.count_all(b, column);
  }
  Noise noise = guess();
  of_a.estimate(noise.a);
  of_b.estimate(noise.b);
  std::vector<Placement> pairs;
  for (const Node row : model_->free_rows) {
    if (pairing.holding(row).arcs > 0) pairs.push_back({row, pairing.column_of(row)});
  }
  noise.strays = static_cast<double>(
      std::min(model_->free_rows.size(), model_->free_columns.size()) - pairs.size());
  noise.dispersion = fit_dispersion(pairing, pairs, noise);
  fit_degrees(a_, b_, pairs, noise);
  fit_weights(conserved, noise);
  noise.weight_gap = std::max(noise.weight_gap, least_weight_gap * a_.spread);
  return noise;
}

void Evidence::value_arcs(const Background& background, const Noise& noise, const Noise::Loss& loss,
                          double surprise_share, Side& side) const {
  const double weight_gap = noise.weight_gap;
  const double lost = std::max(loss.rate, least_loss);
  std::array<double, arc_classes> by_weight{};
  for (int kind = 0; kind < arc_classes; ++kind) {
    by_weight[kind] = -std::log(lost) / (weighted_ ? 1 : noise.dispersion) +
                      std::log(std::max(1 - lost, 0.3)) / 2 + loss.by_weight[kind];
    // Equal weights say more where such weights are rare, and where the copies agree closely.
    if (weighted_) by_weight[kind] -= std::log(2 * weight_gap * background.density[kind]) / 2;
  }
  const auto value = [&](Arc& arc, float weight, double worth) {
    arc.worth = static_cast<std::int32_t>(nat * std::max(worth, least_worth));
    if (weighted_) {
      const double level =
          nat * gap_caution * compress_weight(weight, loss.weight_unit) / weight_gap;
      arc.level = static_cast<std::int32_t>(std::clamp(level, -0x1p29, 0x1p29));
    }
  };
  for (std::size_t arc = 0; arc < side.arcs.size(); ++arc) {
    value(side.arcs[arc], side.weight(arc),
          by_weight[background.weight_class_of(arc)] +
              surprise_share * std::lerp(background.mean_surprise, background.surprise[arc],
                                         two_sidedness(noise)));
  }
  for (std::size_t node = 0; node < side.loops.size(); ++node) {
    const float weight = side.graph->loops[node];
    value(side.loops[node], weight,
          by_weight[background.weight_class(weight)] + surprise_share * background.loop_surprise);
  }
}

/// Where both graphs lose arcs, like degrees speak for a pair, and any node may lack a partner.
void Evidence::value_nodes(const Noise& noise, Model& model) const {
  model.a.degree_roots.clear();
  model.b.degree_roots.clear();
  const double unit = nat * two_sidedness(noise);
  if (unit == 0 || noise.degree_gap == 0) return;
  const double scale = std::pow(degree_cost * unit, 2) / noise.degree_gap;
  model.a.degree_roots = scaled_roots(a_.degree_roots, scale);
  model.b.degree_roots = scaled_roots(b_.degree_roots, scale * noise.degree_ratio);
  // A pair whose gap is typical pays only for being one among the nodes left over.
  const double typical = degree_cost * (model.problem->a.directed ? 1.7 : 1);
  model.pair_cost = static_cast<Score>(unit * (stray_share * std::log1p(noise.strays) - typical));
}

void Evidence::apply(const Noise& noise, Model& model) const {
  // An arc that only one graph has is a surprise to be paid for. So if B lies within A, its own
  // arcs are the ones at stake, and all ways to embed it are equally likely.
  const double share_of_b = noise.a.rate / (noise.a.rate + noise.b.rate);
  value_arcs(a_, noise, noise.a, 1 - share_of_b, model.a);
  value_arcs(b_, noise, noise.b, share_of_b, model.b);
  model.rule = weighted_ ? Rule::closeness : Rule::presence;
  value_nodes(noise, model);
  if (model.problem->bonus) {
    model.bonus = [&model](Node row, Node column) {
      return static_cast<Score>(
          nat * std::clamp<double>(model.clue(row, column), -largest_bonus, largest_bonus));
    };
  }
  model.summarise();
}

double Evidence::temperature(const Noise& noise) const {
  // Real weights go together more than the model knows: a node's are large or small as a whole.
  return nat * (weighted_ ? weighted_temperature * std::pow(noise.dispersion, 0.45) : 1);
}

Evidence::Support Evidence::support(const Pairing& pairing) const {
  const Side& a = model_->a;
  const Side& b = model_->b;
  const Noise noise = weighted_ ? fit(pairing) : Noise{};
  const auto likeness = [&](std::size_t arc, std::size_t image) {
    const double gap = std::abs(compress_weight(a.weight(arc), noise.a.weight_unit) -
                                compress_weight(b.weight(image), noise.b.weight_unit));
    return -gap / noise.weight_gap -
           std::log(2 * noise.weight_gap * b_.density[b_.weight_class_of(image)]);
  };
  Support sum;
  double sampled = 0;
  double arcs = 1;
  std::array<double, 2> shortcuts{};  // all, and conserved
  for (Node row = 0; row < a.size(); ++row) {
    sum.edges += pairing.holding(row).arcs / 2.0;
    if (row % row_stride() != 0) continue;
    const auto is_shortcut = [&](std::size_t arc) {
      constexpr double rounding = 1e-3;
      return a_.surprise[arc] > a_.plain_surprise(row, node_of(a.arcs[arc].key)) - rounding;
    };
    arcs += a.degree(row);
    for (const Arc& arc : a[row]) shortcuts[0] += is_shortcut(a.index_of(arc)) ? 1 : 0;
    pairing.for_each_conserved(row, [&](std::size_t arc, std::size_t image) {
      ++sampled;
      shortcuts[1] += is_shortcut(arc) ? 1 : 0;
      sum.by_degrees += a_.plain_surprise(row, node_of(a.arcs[arc].key));
      sum.by_triangles += (a_.surprise[arc] + b_.surprise[image]) / 2;
      if (weighted_) sum.by_weights += likeness(arc, image);
    });
  }
  const double scale = sum.edges / std::max(sampled, 1.0);
  return {sum.edges, scale * sum.by_degrees, scale * sum.by_triangles,
          scale * std::max(sum.by_weights, 0.0),
          (shortcuts[1] + prior_arcs) / (shortcuts[0] * sampled / arcs + prior_arcs)};
}

}  // namespace fovea::matching::refining
