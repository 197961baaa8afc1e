#include <algorithm>
#include <cmath>
#include <limits>

#include "energy/constraints/penalty_walk.hpp"
#include "energy/constraints/searches.hpp"
#include "energy/metropolis.hpp"

namespace fovea::constraints {
namespace {

constexpr double work_per_move = 24;
constexpr double hottest_acceptance = 0.1;        // of the exchanges, in a quenched state
constexpr double coldest_moves_per_sweep = 0.05;  // uphill
constexpr double lagrangian_until = 0.95;         // then the true penalties mend what is broken
constexpr double no_limit = std::numeric_limits<double>::infinity();

/// Makes the moves that gain, in one pass over the variables.
void descend_once(PenaltyWalk& walker, std::span<const Node> order, Random& random) {
  for (const Node variable : order) {
    walker.propose(variable, random, [&](const Flips& flips) {
      if (walker.price(flips, 0) >= 0) return false;
      for (const Node flipped : flips) walker.flip(flipped);
      return true;
    });
  }
}

/// Temperatures from the costs of moves out of a quenched state.
/// @param relaxed Leave out the penalties that are relaxable.
Cooling measure_cooling(const SplitQubo& problem, bool relaxed) {
  constexpr int quenches = 8;
  constexpr std::size_t moves_sampled = 1 << 15;
  PenaltyWalk walker(problem);
  Random random(0);
  for (int k = 0; k < quenches; ++k) descend_once(walker, problem.variables(), random);
  const auto cost = [&](int index, double load) {
    const Penalty& penalty = problem.penalties()[index];
    return relaxed && penalty.is_relaxable() ? penalty.linear_cost(load) : penalty.cost(load);
  };
  std::vector<double> costs;
  double exchanges = 0;
  const std::size_t sweeps = 1 + moves_sampled / problem.variables().size();
  for (std::size_t sweep = 0; sweep < sweeps; ++sweep) {
    for (const Node variable : problem.variables()) {
      walker.propose(variable, random, [&](const Flips& flips) {
        const double change = walker.price(flips, no_limit, cost);
        if (flips.count > 1 || problem.memberships(variable).empty()) {
          costs.push_back(relaxed ? std::abs(change) : change);
          ++exchanges;
        }
        return false;
      });
    }
  }
  return cooling_between(std::move(costs), hottest_acceptance * exchanges,
                         coldest_moves_per_sweep * static_cast<double>(sweeps));
}

/// rho * distance(load + shift, [low, high])^2, where shift = multiplier / (2 rho) (Rockafellar's
/// form for inequalities). With rho near the temperature, a load swings about its bound by a weight
/// or two, where the true penalty would freeze it.
struct Multiplier {
  double stiffness = 0;  ///< rho over the temperature; 0 to keep the true penalty.
  double low = 0;
  double high = 0;
  double shift = 0;

  [[nodiscard]] double excess(double load) const {
    return load + shift - std::clamp(load + shift, low, high);
  }
};

std::vector<Multiplier> draw_multipliers(const SplitQubo& problem, Random& random) {
  // Overlapping groups cannot be mended one by one, so nearly all must hold at every moment.
  constexpr double overlap_stiffness = 5;
  const double stiffness = 0.1 * std::pow(20, random.uniform());
  const auto has_slack = [](const Penalty& penalty) { return !penalty.slack.empty(); };
  // A load that swings about its bound meets it half of the time, which is too rare for many.
  const bool many = std::ranges::count_if(problem.penalties(), has_slack) > 1;
  const double caution = many ? random.uniform(0, 0.7) : 0;
  std::vector<Multiplier> multipliers;
  for (const Penalty& penalty : problem.penalties()) {
    double squares = 0;
    for (const auto& member : penalty.members) squares += member.weight * member.weight;
    const double own = (stiffness + (penalty.overlaps ? overlap_stiffness : 0)) *
                       static_cast<double>(penalty.members.size()) / squares;
    const double margin = std::min(caution / std::sqrt(own), (penalty.high - penalty.low) / 2);
    multipliers.push_back({penalty.is_relaxable() ? own : 0,
                           penalty.at_most ? 0 : penalty.low + margin, penalty.high - margin});
  }
  return multipliers;
}

class ExchangeAnneal final : public BitAnneal {
 public:
  ExchangeAnneal(const SplitQubo& problem, Cooling cooling, bool relaxed, const Bits& from,
                 std::uint64_t key)
      : problem_(problem),
        cooling_(cooling),
        random_(key),
        walker_(problem),
        order_(problem.variables().begin(), problem.variables().end()) {
    random_.shuffle(order_);
    if (!from.empty()) walker_.go_to(from);
    if (relaxed) multipliers_ = draw_multipliers(problem, random_);
    best_ = walker_.bits();
    // A reheat that reported its start would hide the second best, which a merge can use.
    best_energy_ = no_limit;
  }

  std::int64_t advance(double progress, double work) override {
    const double temperature = cooling_.at(progress);
    if (multipliers_.empty() || progress > lagrangian_until) {
      return sweep(temperature, work, [this](int index, double load) {
        return problem_.penalties()[index].cost(load);
      });
    }
    for (Multiplier& multiplier : multipliers_) multiplier.shift *= temperature_ / temperature;
    temperature_ = temperature;
    return sweep(temperature, work, [&](int index, double load) {
      const Multiplier& multiplier = multipliers_[index];
      if (multiplier.stiffness == 0) return problem_.penalties()[index].cost(load);
      const double excess = multiplier.excess(load);
      return temperature * multiplier.stiffness * excess * excess +
             problem_.penalties()[index].linear_cost(load);
    });
  }

  Bits best() override {
    constexpr int descents = 4;
    for (int k = 0; k < descents; ++k) descend_once(walker_, order_, random_);
    Bits x = walker_.energy() < best_energy_ ? walker_.bits() : best_;
    problem_.fill_slack(x);
    return x;
  }

 private:
  template <class Cost>
  std::int64_t sweep(double temperature, double work, Cost cost) {
    std::int64_t moves = 0;
    const auto metropolis = [&](const Flips& flips) {
      ++moves;
      const double limit = temperature * noise_[random_() >> (64 - noise_bits)];
      if (walker_.price(flips, limit, cost) > limit) return false;
      make(flips);
      return true;
    };
    work += static_cast<double>(walker_.work());
    while (work_per_move * static_cast<double>(moves) + static_cast<double>(walker_.work()) <
           work) {
      walker_.propose(order_[next_], random_, metropolis);
      if (++next_ < order_.size()) continue;
      next_ = 0;
      update_multipliers();
    }
    return moves;
  }

  void update_multipliers() {
    constexpr double rate = 0.25;
    for (int index = 0; index < std::ssize(multipliers_); ++index) {
      Multiplier& multiplier = multipliers_[index];
      multiplier.shift += rate * (multiplier.excess(walker_.load(index)) - multiplier.shift);
    }
  }

  /// The best state follows by the flips since it was last met, unless a copy is quicker.
  void make(const Flips& flips) {
    for (const Node variable : flips) {
      walker_.flip(variable);
      if (since_best_.size() < best_.size()) since_best_.push_back(variable);
    }
    if (walker_.energy() >= best_energy_) return;
    best_energy_ = walker_.energy();
    if (since_best_.size() < best_.size()) {
      for (const Node variable : since_best_) best_[variable] ^= 1;
    } else {
      best_ = walker_.bits();
    }
    since_best_.clear();
  }

  const SplitQubo& problem_;
  Cooling cooling_;
  Random random_;
  const float* noise_ = exponential_noise();
  PenaltyWalk walker_;
  std::vector<Node> order_;
  std::size_t next_ = 0;
  std::vector<Multiplier> multipliers_;
  double temperature_ = 0;  ///< At which the shifts hold.
  Bits best_;
  double best_energy_ = 0;
  std::vector<Node> since_best_;
};

BitAnnealer make_annealer(const SplitQubo& problem, bool relaxed) {
  return [&problem, relaxed, cooling = measure_cooling(problem, relaxed)](
             const Bits& from, double depth, std::uint64_t key) {
    return std::make_unique<ExchangeAnneal>(problem, cooling.from(depth), relaxed, from, key);
  };
}

}  // namespace

BitAnnealer exchange_annealer(const SplitQubo& problem) { return make_annealer(problem, false); }

BitAnnealer lagrangian_annealer(const SplitQubo& problem) {
  if (std::ranges::none_of(problem.penalties(), &Penalty::is_relaxable)) return {};
  return make_annealer(problem, true);
}

}  // namespace fovea::constraints
