#pragma once

#include <algorithm>
#include <functional>

#include "matching/graph/degree_table.hpp"
#include "matching/graph/local_problem.hpp"
#include "matching/grow/hub_pairs.hpp"
#include "matching/start/profile.hpp"

namespace fovea::matching {

/// What priors and attributes say of a pair of an owned row and a column, in nats.
using PairBonus = std::function<float(Node row, Node column)>;

/// How two graphs differ, as far as is known.
struct Losses {
  float kept_in_b = 1;  ///< The chance that a link of A has its image in B.
  float kept_in_a = 1;
  /// The weights of the possibilities that a row, or a column, is none of those on offer.
  float stray_row = 0.02F;
  float stray_column = 1;
  float boldness = 0;  ///< Added to every field, to make the most of weak evidence.
};

/// A graph with far fewer nodes than the other is taken to be cut out of it.
enum class Part { neither, first, second };

/// All that stays the same while a matching grows.
class PreparedPair {
 public:
  /// Collective.
  PreparedPair(const Machine& where, const Links& first, const Links& second,
               PairBonus pair_bonus = {}, ProfileOptions options = {});

  /// Whether a wrong matching can conserve most links over a whole region.
  [[nodiscard]] bool is_clustered() const { return closure >= 0.05F; }
  /// The nats to take off every field, so that such a region dies out.
  [[nodiscard]] float due_caution() const { return std::min(1.0F, 4 * closure); }

  Machine machine;
  ProfileOptions profiling;
  Links a;  ///< The owned rows.
  Links b;  ///< Whole, once on each node of the machine, since every row reads it at random.
  GraphMatrix matrix;  ///< Of `a`.
  DegreeTable degrees_a;
  DegreeTable degrees_b;
  HubPairs hub_pairs_b;
  bool has_marks;            ///< Whether `a` has, on any rank.
  ConstArray<Mark> marks_a;  ///< Beside the links, or empty.
  ConstArray<Mark> marks_b;
  ConstArray<Profile> profiles_a;  ///< Beside the rows.
  ConstArray<Profile> profiles_b;
  ProfileModel profile_model;
  MarkAgreement agreement;
  PairBonus bonus;
  Losses expected_losses;
  float closure = 0;
  /// The nodes of a part have lost links to the rest, so their profiles say nothing.
  Part part = Part::neither;
};

}  // namespace fovea::matching
