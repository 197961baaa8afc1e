#include "matching/grow/prepared_pair.hpp"

#include <algorithm>

#include "matching/events.hpp"

namespace fovea::matching {
namespace {

bool needs_marks(const Links& links, const ProfileOptions& options) {
  return links.has_weights && (links.directed || !options.ignores_weights);
}

}  // namespace

PreparedPair::PreparedPair(const Machine& where, const Links& first, const Links& second,
                           PairBonus pair_bonus, ProfileOptions options)
    : machine(where),
      profiling(std::move(options)),
      a(first),
      b(second),
      matrix(a.adjacency()),
      degrees_a(a),
      degrees_b(b),
      has_marks(needs_marks(a, profiling)),
      bonus(std::move(pair_bonus)) {
  const auto event = events().profiles.time();
  const auto scale_of = [&](const Links& links) {
    return profiling.ignores_weights || !links.has_weights ? WeightScale() : WeightScale(links);
  };
  const WeightScale scale_a = scale_of(a);
  const WeightScale scale_b = scale_of(b);
  agreement = MarkAgreement(scale_a, scale_b, a.directed);
  if (has_marks) marks_a = ConstArray(marks_of(a, scale_a));
  if (needs_marks(b, profiling)) marks_b = ConstArray(marks_of(b, scale_b));
  // Beyond what the difference in density shows.
  constexpr float kept_in_both = 0.84F;
  constexpr Node lopsided = 4;
  if (first.rows.total() < second.rows.total() / lopsided) part = Part::first;
  if (second.rows.total() < first.rows.total() / lopsided) part = Part::second;
  const float density = part == Part::neither ? degrees_b.mean() / degrees_a.mean() : 1;
  expected_losses.kept_in_b = kept_in_both * std::min(1.0F, density);
  expected_losses.kept_in_a = kept_in_both * std::min(1.0F, 1 / density);

  Profiles made = make_profiles(*this, expected_losses.kept_in_a * expected_losses.kept_in_b);
  profiles_a = ConstArray(std::move(made.a));
  profile_model = std::move(made.model);
  b = b.shared(machine);
  marks_b = marks_b.shared(machine);
  profiles_b = ConstArray(std::move(made.b)).shared(machine);
  hub_pairs_b = HubPairs(b);
  closure = closure_of(b);
}

}  // namespace fovea::matching
