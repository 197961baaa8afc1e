#include "matching/refine/likelihood.hpp"

#include <cmath>

namespace fovea::matching::refining {
namespace {

constexpr double prior_arcs = 10;          // the weight of a guess against what is counted
constexpr double least_weight_gap = 0.03;  // in spreads
constexpr double least_worth = 0.25;       // in nats, as are the next two
constexpr double most_worth = 30;
constexpr double largest_bonus = 1e6;
constexpr double most_dispersion = 6;
constexpr double prior_losses = 5;  // lost arcs that a class needs to be seen to differ
// Where real pairs depart from the model; chosen on co-author graphs and connectomes.
constexpr double gap_caution = 0.6;   // weights differ with heavier tails than Laplace's
constexpr double stray_share = 0.25;  // of the entropy of the nodes left over, that a pair pays

double log_odds_of_keeping(double loss) { return std::log((1 - loss) / loss); }

/// Arcs of one graph by class, and how many of them are conserved.
class LossCounts {
 public:
  explicit LossCounts(const Background& background) : background_(background) {}

  void count(std::size_t arc, bool kept) {
    ++by_weight_[background_.weight_class(arc)][kept ? 1 : 0];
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
  std::array<std::array<double, 2>, weight_classes> by_weight_{};  // all, and conserved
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
  return std::lerp(1.0, dispersion, noise.two_sidedness());
}

void fit_degrees(const Background& a, const Background& b, std::span<const Placement> pairs,
                 int ways, Noise& noise) {
  double total_a = 1;
  double total_b = 1;
  for (const auto& [row, column] : pairs) {
    total_a += std::sqrt(a.degrees[row][0] + a.degrees[row][1]);
    total_b += std::sqrt(b.degrees[column][0] + b.degrees[column][1]);
  }
  noise.degree_ratio = total_a / total_b;
  double squares = prior_arcs;
  for (const auto& [row, column] : pairs) {
    for (int way = 0; way < ways; ++way) {
      squares +=
          std::pow(degree_root(a.degrees[row][way]) - noise.root_in_a(b.degrees[column][way]), 2);
    }
  }
  noise.degree_gap = std::sqrt(squares / (ways * (static_cast<double>(pairs.size()) + prior_arcs)));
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

Likelihood::Likelihood(const Model& model)
    : model_(&model),
      a_(model.a),
      b_(model.b),
      weighted_(a_.weights.spread > 0 && b_.weights.spread > 0) {}

Node Likelihood::row_stride() const {
  return static_cast<Node>(1 +
                           std::max(model_->a.arcs.size(), model_->b.arcs.size()) / arcs_to_fit);
}

Noise Likelihood::guess() const {
  Noise noise;
  noise.a.weight_unit = a_.weights.unit;
  noise.b.weight_unit = b_.weights.unit;
  // The graphs share a unit of weight, unless their typical weights differ beyond chance.
  const auto edges =
      static_cast<double>(std::min(model_->a.arcs.size(), model_->b.arcs.size())) / 2;
  const double spread = std::max(a_.weights.spread, b_.weights.spread);
  if (std::abs(std::log(a_.weights.unit / b_.weights.unit)) * std::sqrt(edges) < 3 * spread) {
    noise.b.weight_unit = noise.a.weight_unit;
  }
  noise.weight_gap = spread * WeightOdds::usual_gap;
  return noise;
}

Noise Likelihood::fit(const Pairing& pairing) const {
  const Side& a = model_->a;
  const Side& b = model_->b;
  LossCounts of_a(a_);
  LossCounts of_b(b_);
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
  fit_degrees(a_, b_, pairs, model_->ways(), noise);
  fit_weights(conserved, noise);
  noise.weight_gap = std::max(noise.weight_gap, least_weight_gap * a_.weights.spread);
  return noise;
}

template <class Worth>
void Likelihood::value_arcs(const Background& background, const Noise& noise,
                            const Noise::Loss& loss, Worth worth_at, Side& side) const {
  const WeightOdds odds(noise.weight_gap);
  std::array<double, weight_classes> by_weight = loss.by_weight;
  for (int kind = 0; kind < weight_classes && weighted_; ++kind)
    by_weight[kind] += odds.rarity(gap_caution * background.weights.density[kind]);
  const LayerOdds& layers = background.layers;
  const auto value = [&](Arc& arc, float weight, int kind, float chance, float redundancy) {
    const double share = 1 - redundancy * noise.two_sidedness();
    const double worth = by_weight[kind] + worth_at(chance) + layers.if_shared(arc.layers) / 2;
    const double stake = (layers.if_shared(arc.layers) - layers.if_not_shared()) / 2;
    arc.worth = static_cast<std::int16_t>(nat * std::clamp(share * worth, least_worth, most_worth));
    arc.stake = static_cast<std::uint8_t>(std::min(nat * share * stake / stake_unit, 255.0));
    if (!weighted_) return;
    const double level =
        nat * gap_caution * odds.in_nats(compress_weight(weight, loss.weight_unit));
    arc.level = static_cast<std::int32_t>(std::clamp(level, -0x1p29, 0x1p29));
  };
  for (std::size_t arc = 0; arc < side.arcs.size(); ++arc) {
    value(side.arcs[arc], side.weight(arc), background.weight_class(arc), background.chance[arc],
          background.redundancy(arc));
  }
  for (std::size_t node = 0; node < side.loops.size(); ++node) {
    const float weight = side.graph->loops[node];
    value(side.loops[node], weight,
          WeightScale::class_of(background.weights.standard_score(weight)),
          background.chance_of_loop, 0);
  }
}

/// Where both graphs lose arcs, like degrees speak for a pair, and any node may lack a partner.
void Likelihood::value_nodes(const Noise& noise, Model& model) const {
  constexpr double typical_misfit = 0.5;
  model.a.degree_roots.clear();
  model.b.degree_roots.clear();
  const double unit = nat * noise.two_sidedness();
  if (unit == 0 || noise.degree_gap == 0) return;
  const auto steps = static_cast<float>(Model::steps_per_gap / noise.degree_gap);
  for (const auto& [out, in] : a_.degrees)
    model.a.degree_roots.push_back({steps * degree_root(out), steps * degree_root(in)});
  for (const auto& [out, in] : b_.degrees)
    model.b.degree_roots.push_back({steps * noise.root_in_a(out), steps * noise.root_in_a(in)});
  for (std::size_t step = 0; step < model.misfits.size(); ++step) {
    const float gap = (static_cast<float>(step) + 0.5F) / Model::steps_per_gap;
    model.misfits[step] = static_cast<std::int32_t>(unit * degree_misfit(gap));
  }
  // A pair whose gap is typical pays only for being one among the nodes left over.
  model.pair_cost = static_cast<FixedScore>(
      unit * (stray_share * std::log1p(noise.strays) - typical_misfit * model.ways()));
}

/// To conserve an arc gains log(conserved(q) / lost) over losing it in both graphs. Each of the two
/// arcs has half of the typical gain, and a share of what its own q changes.
void Likelihood::apply(const Noise& noise, Model& model) const {
  const LinkOdds of_a(noise.a);
  const LinkOdds of_b(noise.b);
  const auto gain = [](const LinkOdds& own, const LinkOdds& other, float chance) {
    return std::log(LinkOdds::conserved(other.keeping(1), chance_of_link(chance)) / own.lost(1));
  };
  // An arc that only one graph has is a surprise to be paid for. So if B lies within A, its own
  // arcs are the ones at stake, and all ways to embed it are equally likely.
  const double share_of_b = noise.a.rate / (noise.a.rate + noise.b.rate);
  const double typical_a = gain(of_a, of_b, a_.typical_chance);
  const double typical_b = gain(of_b, of_a, b_.typical_chance);
  const double discount = weighted_ ? 0 : 1 - 1 / noise.dispersion;
  const double half = (std::lerp(typical_a, typical_b, share_of_b) +
                       discount * std::log(of_a.lost(1) * of_b.lost(1))) /
                      2;
  const auto worth = [&](const LinkOdds& own, const LinkOdds& other, double typical, double share) {
    return [=, share = share * noise.two_sidedness()](float chance) {
      return half + (share == 0 ? 0 : share * (gain(own, other, chance) - typical));
    };
  };
  value_arcs(a_, noise, noise.a, worth(of_a, of_b, typical_a, 1 - share_of_b), model.a);
  value_arcs(b_, noise, noise.b, worth(of_b, of_a, typical_b, share_of_b), model.b);
  model.rule = weighted_ || model.has_layers() ? Rule::closeness : Rule::presence;
  value_nodes(noise, model);
  if (model.problem->bonus) {
    model.bonus = [&model](Node row, Node column) {
      return static_cast<FixedScore>(
          nat * std::clamp<double>(model.clue(row, column), -largest_bonus, largest_bonus));
    };
  }
  model.summarise();
}

double Likelihood::temperature(const Noise& noise) const {
  // Real weights go together more than the model knows: a node's are large or small as a whole.
  return nat * (weighted_ ? std::pow(noise.dispersion, 0.75) : 1);
}

Overlap Likelihood::overlap(const Pairing& pairing) const {
  const Side& a = model_->a;
  const Side& b = model_->b;
  Overlap sum{.directed = a.graph->directed,
              .nodes = static_cast<double>(std::max(a.size(), b.size())),
              .rows = static_cast<double>(model_->free_rows.size()),
              .columns = static_cast<double>(model_->free_columns.size()),
              .edges_a = static_cast<double>(a.arcs.size()) / 2,
              .edges_b = static_cast<double>(b.arcs.size()) / 2};
  const Noise noise = weighted_ ? fit(pairing) : Noise{};
  const WeightOdds odds(noise.weight_gap);
  const auto likeness = [&](std::size_t arc, std::size_t image) {
    const double gap = std::abs(compress_weight(a.weight(arc), noise.a.weight_unit) -
                                compress_weight(b.weight(image), noise.b.weight_unit));
    return 2 * odds.rarity(b_.weights.density[b_.weight_class(image)]) - odds.in_nats(gap);
  };
  double sampled = 0;
  for (Node row = 0; row < a.size(); ++row) {
    if (pairing.holding(row).arcs == 0) continue;
    sum.conserved += pairing.holding(row).arcs / 2.0;
    if (a.pinned[row] == 0) {
      ++sum.pairs;
      if (model_->problem->bonus) sum.by_clues += model_->clue(row, pairing.column_of(row));
    }
    if (row % row_stride() != 0) continue;
    pairing.for_each_conserved(row, [&](std::size_t arc, std::size_t image) {
      ++sampled;
      sum.by_degrees += surprise(a_.by_degrees(row, node_of(a.arcs[arc].key)));
      sum.by_triangles += (surprise(a_.chance[arc]) + surprise(b_.chance[image])) / 2;
      if (weighted_) sum.by_weights += likeness(arc, image);
      sum.by_weights += b_.layers(a.arcs[arc].layers, b.arcs[image].layers);
    });
  }
  for (double* part : {&sum.by_degrees, &sum.by_triangles, &sum.by_weights})
    *part = std::max(0.0, *part) * sum.conserved / std::max(sampled, 1.0);
  return sum;
}

double Likelihood::share_of_shortcuts(const Pairing& pairing) const {
  const Side& a = model_->a;
  std::array<double, 2> arcs{1, 0};  // all, and conserved
  std::array<double, 2> shortcuts{};
  for (Node row = 0; row < a.size(); row += row_stride()) {
    const auto count = [&](std::size_t arc, int which) {
      ++arcs[which];
      const float by_degrees = a_.by_degrees(row, node_of(a.arcs[arc].key));
      shortcuts[which] += a_.chance[arc] < 1.001F * by_degrees ? 1 : 0;
    };
    for (const Arc& arc : a[row]) count(a.index_of(arc), 0);
    pairing.for_each_conserved(row, [&](std::size_t arc, std::size_t /*image*/) { count(arc, 1); });
  }
  return (shortcuts[1] + prior_arcs) / (shortcuts[0] * arcs[1] / arcs[0] + prior_arcs);
}

}  // namespace fovea::matching::refining
