#include "matching/copies/marks.hpp"

#include "matching/copies/copy_model.hpp"

namespace fovea::matching {

namespace {

std::int8_t mark_of(float weight, const WeightScale& scale) {
  if (weight == 0) return 0;
  const double level = Mark::middle + Mark::unit * scale.standard_score(weight);
  return static_cast<std::int8_t>(std::lround(std::clamp(level, 1.0, 2.0 * Mark::middle - 1)));
}

}  // namespace

LargeVector<Mark> marks_of(const Links& links, const WeightScale& scale) {
  LargeVector<Mark> marks(links.weights.size());
  std::ranges::transform(links.weights, marks.begin(), [&](LinkWeights weights) {
    const std::int8_t out = mark_of(weights.out, scale);
    return Mark{out, weights.in == weights.out ? out : mark_of(weights.in, scale)};
  });
  return marks;
}

MarkAgreement::MarkAgreement(const WeightScale& a, const WeightScale& b, bool directed)
    : directed_(directed) {
  const WeightOdds odds(WeightOdds::usual_gap);
  const auto score_of = [](int steps) { return static_cast<double>(steps) / Mark::unit; };
  for (Table* table : {&of_a_, &of_b_, &by_difference_}) table->fill(1);
  double mean = 1;
  if (a.spread > 0 && b.spread > 0) {
    for (int mark = 0; mark < std::ssize(by_difference_); ++mark) {
      const int kind = WeightScale::class_of(score_of(mark - Mark::middle));
      of_a_[mark] = static_cast<float>(std::exp(odds.rarity(a.density[kind] * a.spread)));
      of_b_[mark] = static_cast<float>(std::exp(odds.rarity(b.density[kind] * b.spread)));
      by_difference_[mark] = static_cast<float>(std::exp(-odds.in_nats(score_of(mark))));
    }
    // The gap is only a guess, so see to it that unrelated links gain nothing on average.
    mean = 0;
    for (const float x : a.examples) {
      for (const float y : b.examples) mean += of_arcs(mark_of(x, a), mark_of(y, b));
    }
    mean /= static_cast<double>(a.examples.size() * b.examples.size());
  }
  // A wrong link runs the same way half of the time.
  for (float& factor : by_difference_) factor *= static_cast<float>((directed ? 2 : 1) / mean);
}

}  // namespace fovea::matching
