#include "matching/model/field.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "matching/events.hpp"
#include "matching/evidence/structure.hpp"

namespace fovea::matching::fitted {

Field::Field(const LabelledPair& pair, std::span<Clue* const> clues, const Classes& classes,
             int width, bool doubts_structure)
    : classes_(classes),
      beliefs_(pair.machine, pair.a.links().rows.total(), pair.whole_b.size()),
      survival_(pair),
      is_listed_(pair.whole_b.size()) {
  const auto event = events().field_set_up.time();
  structure_.push_back(make_link_evidence(pair, survival_, width));
  structure_.push_back(make_two_hop_evidence(pair, width));
  structure_.push_back(make_shape_evidence(pair));
  if (pair.a.count() > 1 && pair.b.count() > 1) {
    structure_.push_back(make_label_profile_evidence(pair, survival_));
  }
  std::vector<float> defaults;
  const auto append = [&](Evidence& evidence) {
    const auto own = evidence.default_weights();
    parts_.push_back({&evidence, static_cast<int>(defaults.size()), static_cast<int>(own.size())});
    defaults.insert(defaults.end(), own.begin(), own.end());
  };
  for (const auto& evidence : structure_) append(*evidence);
  structure_features_ = structure_nats();
  for (Clue* clue : clues) {
    append(*clue);
    defaults[parts_.back().first] = clue->worth;
  }
  defaults.insert(defaults.end(), {1, -std::log(static_cast<float>(pair.whole_b.size()))});

  weights = Eigen::Map<Eigen::VectorXf>(defaults.data(), std::ssize(defaults));
  structure_weights = weights.head(structure_features_);
  weights.head(structure_features_).setZero();

  // The worth of the structure as a whole, and the constant of w, are always for the examples to
  // say.
  constexpr float scale_width = 0.25F;
  constexpr float constant_width = 4;
  structure_prior_ = {(doubts_structure ? 0.0F : 1.0F) * structure_weights,
                      scale_width * structure_weights};
  structure_weights = structure_prior_.mean;
  prior_ = {weights, Eigen::MatrixXf::Zero(weights.size(), 2)};
  prior_.loose(structure_nats(), 0) = 1;
  prior_.loose(structure_nats() + 1, 1) = constant_width;
  for (const Part& part : parts_) {
    prior_.group_sizes.push_back(part.count);
    if (part.first < structure_features_) structure_prior_.group_sizes.push_back(part.count);
  }
}

void Field::listen(std::span<const Beliefs::OfRow> owned, std::span<const char> pinned, int round) {
  beliefs_.publish(owned, pinned);
  beliefs_.round = round;
  survival_.count(beliefs_);
  for (const Part& part : parts_) part.evidence->listen(beliefs_);
}

Features Field::describe(Node row, std::vector<Node>& columns, Proposers proposers) {
  unwanted_.clear();
  for (const Part& part : parts_) {
    const bool is_wanted = proposers == Proposers::all ||
                           (proposers == Proposers::structure && part.first < structure_features_);
    part.evidence->propose(row, is_wanted ? columns : unwanted_);
  }
  std::erase_if(columns, [&](Node column) {
    return beliefs_.is_pinned(column) || !classes_.allows(row, column) ||
           std::exchange(is_listed_[column], 1) != 0;
  });
  for (const Node column : columns) is_listed_[column] = 0;

  const Eigen::Index padded = padded_size(columns.size());
  features_.assign(padded * weights.size(), 0);
  Features all{features_.data(), padded, weights.size()};
  if (columns.empty()) return all;
  for (const Part& part : parts_) {
    part.evidence->describe(row, columns, {&all(0, part.first), padded, part.count});
  }
  auto nats = all.col(structure_nats());
  nats.matrix().noalias() = all.leftCols(structure_features_).matrix() * structure_weights;
  nats = nats.max(0) + (1 + (-nats.abs()).max(-30).exp()).log();
  all.col(structure_nats() + 1) = 1;
  return all;
}

}  // namespace fovea::matching::fitted
