#include "matching/grow/prepared_pair.hpp"

#include <algorithm>

#include "matching/events.hpp"

namespace fovea::matching {

PreparedPair::PreparedPair(const Machine& where, const Links& first, const Links& second,
                           PairBonus pair_bonus, const ProfileOptions& profiling)
    : machine(where),
      a(first, profiling),
      matrix(first.adjacency()),
      agreement(first.directed),
      bonus(std::move(pair_bonus)) {
  const auto event = events().profiles.time();
  // Beyond what the difference in density shows.
  constexpr float kept_in_both = 0.84F;
  const GraphSide side(second, profiling);
  constexpr Node lopsided = 4;
  if (first.rows.total() < second.rows.total() / lopsided) part = Part::first;
  if (second.rows.total() < first.rows.total() / lopsided) part = Part::second;
  const float density = part == Part::neither ? side.degrees.mean() / a.degrees.mean() : 1;
  expected_losses.kept_in_b = kept_in_both * std::min(1.0F, density);
  expected_losses.kept_in_a = kept_in_both * std::min(1.0F, 1 / density);

  Profiles made =
      make_profiles(machine, a, side, expected_losses.kept_in_a * expected_losses.kept_in_b);
  profiles = std::move(made.a);
  profile_model = std::move(made.model);
  b_ = std::make_unique<ColumnGraph>(machine, side, std::move(made.b));
  closure = closure_of(b_->offsets, b_->neighbours);
}

}  // namespace fovea::matching
