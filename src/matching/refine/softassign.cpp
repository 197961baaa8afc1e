#include "matching/refine/softassign.hpp"

#include <cmath>
#include <tuple>

namespace fovea::matching::refining {
namespace {

// Fields are in typical edges.
constexpr int anneal_steps = 24;
constexpr double time_step = 0.7;
constexpr double first_sharpness = 0.4;
constexpr double last_sharpness = 6;
constexpr double ordinary_degree = 16;
constexpr float self_excitation = 0.5F;  // pushes beliefs that tie to a decision
constexpr float hint_noise = 0.3F;       // breaks symmetries
constexpr double aversion = 0.125;       // of what a pair holds
constexpr int balancing_passes = 4;
constexpr double most_trust = 2;  // in the hint of the degree_profiles
constexpr float faintest_belief = 0.01F;
constexpr float out_of_reach = 1e20F;  // the price of a column that only pads the table

float profile_distance(const DegreeProfile& first, const DegreeProfile& second) {
  constexpr DegreeProfile weights{1, 8, 8, 4};
  float sum = 0;
  for (std::size_t k = 0; k < weights.size(); ++k) {
    sum += weights[k] * (first[k] - second[k]) * (first[k] - second[k]);
  }
  return sum;
}

/// How much larger the log degrees of A are than those of B.
float degree_shift(const Model& model) {
  const auto mean = [](const Side& side) {
    return (1.0 + static_cast<double>(side.arcs.size())) / (1.0 + side.size());
  };
  return static_cast<float>(std::log(mean(model.a) / mean(model.b)));
}

}  // namespace

Softassign::Softassign(const Model& model)
    : model_(&model),
      position_(std::max(model.a.size(), model.b.size()), no_node),
      first_tie_(arc_key(model.a.size(), 0), -1) {}

std::int64_t Softassign::cost(std::size_t size, std::size_t arcs) {
  const std::size_t side = size + dense_block;
  return static_cast<std::int64_t>(anneal_steps * side * (size * 3 / 2 + arcs / 24) +
                                   8 * size * size);
}

void Softassign::rematch(Pairing& pairing, const Patch& patch, Random& random,
                         std::span<const Matching> avoided) {
  std::vector<float> penalties;
  penalties.reserve(patch.rows.size());
  for (const Node row : patch.rows)
    penalties.push_back(static_cast<float>(
        aversion * static_cast<double>(pairing.holding(row).score) / model_->edge));
  for (const Node row : patch.rows) pairing.place(row, no_node);
  load(pairing, patch, random);
  for (std::size_t k = 0; k < patch.rows.size() && !avoided.empty(); ++k) {
    for (std::size_t slot = 0; slot < patch.columns.size(); ++slot) {
      const auto has_pair = [&](const Matching& one) {
        return one[patch.rows[k]] == patch.columns[slot];
      };
      if (std::ranges::any_of(avoided, has_pair)) hint_[k * side_ + slot] -= penalties[k];
    }
  }
  stepper_.advance(*this, time_step, anneal_steps);
  round(pairing, patch);
  std::size_t arcs = 0;
  for (const WindowArcs& way : among_rows_) arcs += way.entries.size();
  for (const WindowArcs& way : among_columns_) arcs += way.entries.size();
  pairing.charge(cost(size_, arcs) +
                 model_->pair_work() * static_cast<std::int64_t>(size_ * size_));
}

void Softassign::load(const Pairing& pairing, const Patch& patch, Random& random) {
  size_ = std::max(patch.rows.size(), patch.columns.size());
  // An odd number of blocks keeps the rows of a table in different sets of the cache.
  side_ = ((size_ + dense_block - 1) / dense_block | 1) * dense_block;
  for (Table* table : {&belief_, &fixed_, &hint_, &odds_, &scratch_, &turned_}) {
    table->assign(side_ * side_, 0);
  }
  price_.assign(side_, out_of_reach);
  std::fill_n(price_.begin(), size_, 0.F);
  totals_.resize(side_);
  for (std::size_t row = 0; row < size_; ++row) {
    std::fill_n(&belief_[row * side_], size_, 1 / static_cast<float>(size_));
  }
  couple(model_->a, patch.rows, among_rows_);
  couple(model_->b, patch.columns, among_columns_);
  add_outer_field(pairing, patch);
  set_hints(patch, random);
}

/// Inside the window two arcs score the product of their strengths, which is what makes the field
/// two matrix products. It is exact for arcs that are alike, and the polish mends the rest.
void Softassign::couple(const Side& side, std::span<const Node> nodes, Couplings& couplings) {
  for (Node k = 0; k < std::ssize(nodes); ++k) position_[nodes[k]] = k;
  couplings = {};
  // Between levels of spread s, the part of -|x - y| that is a product is about x y / s.
  const double slope =
      model_->rule == Rule::closeness ? 1 / std::sqrt((side.level_spread + 1) * model_->edge) : 0;
  for (const Node node : nodes) {
    for (const Arc& arc : side[node]) {
      const Node other = position_[node_of(arc.key)];
      if (other == no_node) continue;
      const auto alike = static_cast<double>(model_->agree(arc, arc));
      const double sign = model_->rule == Rule::product ? arc.level : alike;
      const double strength = std::copysign(std::sqrt(std::abs(alike) / model_->edge), sign) +
                              slope * (arc.level - side.mean_level);
      couplings[way_of(arc.key)].entries.push_back({other, static_cast<float>(strength)});
    }
    for (WindowArcs& way : couplings) way.offsets.push_back(way.entries.size());
  }
  for (WindowArcs& way : couplings) way.offsets.resize(side_ + 1, way.entries.size());
  for (const Node node : nodes) position_[node] = no_node;
}

/// Rows and columns meet at their ties to the outside, so a hub there is never expanded.
void Softassign::add_outer_field(const Pairing& pairing, const Patch& patch) {
  const auto key_in_a = [&](const Arc& arc) {
    return arc_key(pairing.row_of(node_of(arc.key)), way_of(arc.key));
  };
  ties_.clear();
  for (Node k = 0; k < std::ssize(patch.columns); ++k) {
    for (const Arc& arc : model_->b[patch.columns[k]]) {
      if (pairing.row_of(node_of(arc.key)) == no_node) continue;
      const auto fresh = static_cast<std::int32_t>(ties_.size());
      ties_.push_back({&arc, k, std::exchange(first_tie_[key_in_a(arc)], fresh)});
    }
  }
  const auto per_edge = static_cast<float>(1 / model_->edge);
  for (std::size_t k = 0; k < patch.rows.size(); ++k) {
    float* field = &fixed_[k * side_];
    for (std::size_t column = 0; column < patch.columns.size(); ++column) {
      field[column] =
          per_edge * static_cast<float>(model_->pair_score(patch.rows[k], patch.columns[column]));
    }
    for (const Arc& arc : model_->a[patch.rows[k]]) {
      for (std::int32_t tie = first_tie_[arc.key]; tie >= 0; tie = ties_[tie].next) {
        field[ties_[tie].column] +=
            per_edge * static_cast<float>(model_->agree(arc, *ties_[tie].arc));
      }
    }
  }
  for (const Tie& tie : ties_) first_tie_[key_in_a(*tie.arc)] = -1;
}

/// Early in the anneal, nodes with like surroundings attract. Each window trusts that differently.
void Softassign::set_hints(const Patch& patch, Random& random) {
  const auto trust =
      static_cast<float>(random.uniform(0, most_trust) * std::sqrt(random.uniform()));
  const float shift = degree_shift(*model_);
  for (std::size_t k = 0; k < patch.rows.size(); ++k) {
    DegreeProfile profile = model_->a.degree_profiles[patch.rows[k]];
    for (const int feature : {0, 1, 3}) profile[feature] -= shift;
    for (std::size_t slot = 0; slot < patch.columns.size(); ++slot) {
      const Node column = patch.columns[slot];
      const auto degree =
          static_cast<float>(std::max(model_->a.degree(patch.rows[k]), model_->b.degree(column)));
      hint_[k * side_ + slot] =
          hint_noise * static_cast<float>(random.uniform() - 0.5) -
          trust * std::sqrt(degree * profile_distance(profile, model_->b.degree_profiles[column]));
    }
  }
}

/// Leaves in `odds_` and `scale_` the beliefs that the present field calls for.
void Softassign::balance_odds(double time) {
  const double progress = std::min(1.0, time / (time_step * (anneal_steps - 1)));
  // Fields grow with the degree, and where only weights tell nodes apart they must not freeze
  // early.
  const double degree =
      static_cast<double>(among_rows_[0].entries.size()) / static_cast<double>(size_);
  const double first =
      first_sharpness /
      (model_->rule == Rule::closeness ? std::max(1.0, degree / ordinary_degree) : 1);
  const auto sharpness = static_cast<float>(first * std::pow(last_sharpness / first, progress));
  for (int way = 0; way < model_->ways(); ++way) {
    spread_rows(among_rows_[way], belief_.data(), odds_.data(), side_, false);
    transpose_table(odds_.data(), scratch_.data(), side_);
    spread_rows(among_columns_[way], scratch_.data(), turned_.data(), side_, way > 0);
  }
  transpose_table(turned_.data(), odds_.data(), side_);
  field_to_odds({.fixed = fixed_.data(),
                 .hint = hint_.data(),
                 .belief = belief_.data(),
                 .price = price_.data(),
                 .hint_weight = static_cast<float>(1 - progress),
                 .belief_weight = self_excitation,
                 .sharpness = sharpness},
                odds_.data(), size_, side_);
  scale_.assign(side_, 0);
  std::fill_n(scale_.begin(), size_, 1.F);
  for (int pass = 0; pass < balancing_passes; ++pass) {
    column_totals(odds_.data(), scale_.data(), totals_.data(), size_, side_);
    for (std::size_t column = 0; column < size_; ++column) scale_[column] = 1 / totals_[column];
  }
  // Prices carry the balance over to the next step, which then needs few passes.
  for (std::size_t column = 0; column < size_; ++column) {
    price_[column] -= std::log(scale_[column]) / sharpness;
  }
}

void Softassign::step(double time, double duration) {
  balance_odds(time);
  const auto move = static_cast<float>(duration);
  blend_beliefs(odds_.data(), scale_.data(), belief_.data(), 1 - move, move, belief_.data(), size_,
                side_);
}

void Softassign::rate(double time, std::span<float> out) {
  // An integrator may ask at any state and in any order, so asking must change nothing.
  const Table prices = price_;
  for (int warm_up = 0; warm_up < 3; ++warm_up) balance_odds(time);
  price_ = prices;
  std::ranges::fill(scratch_, 0.F);
  blend_beliefs(odds_.data(), scale_.data(), belief_.data(), -1, 1, scratch_.data(), size_, side_);
  std::ranges::copy(scratch_, out.begin());
}

void Softassign::round(Pairing& pairing, const Patch& patch) const {
  std::vector<std::tuple<float, Node, Node>> beliefs;
  for (std::size_t k = 0; k < patch.rows.size(); ++k) {
    for (std::size_t slot = 0; slot < patch.columns.size(); ++slot) {
      const float belief = belief_[k * side_ + slot];
      if (belief > faintest_belief)
        beliefs.emplace_back(-belief, patch.rows[k], patch.columns[slot]);
    }
  }
  std::ranges::sort(beliefs);
  for (const auto& [belief, row, column] : beliefs) {
    if (pairing.column_of(row) == no_node && pairing.row_of(column) == no_node) {
      pairing.place(row, column);
    }
  }
  pairing.fill_up(patch.rows, patch.columns);
}

}  // namespace fovea::matching::refining
