#include "matching/refine/repair.hpp"

#include <cmath>

#include "fovea/attention/scheduler.hpp"
#include "fovea/core/comm.hpp"
#include "matching/refine/parts.hpp"
#include "matching/refine/patches.hpp"

namespace fovea::matching::refining {
namespace {

constexpr int fewest_lanes = 2;
constexpr int most_lanes = 64;
constexpr int rows_per_lane = 1000;
constexpr int seeds_per_lane = 24;
constexpr float least_frustration = 0.03F;
constexpr double least_share = 0.15;  // of the work, for either way of rematching
constexpr std::pair<double, double> dense_sizes{32, 400};
constexpr std::pair<double, double> thermal_sizes{50, 400};
constexpr std::size_t largest_whole_pair = 2000;

// Some patches grow from many seeds, since a cluster's right place may be out of its reach.
constexpr double lone_seed_share = 0.7;
constexpr double seeds_per_site = 0.25;
constexpr Cooling after_rounding{.hot = 0.25, .cold = 0.08, .sweeps = 40};
constexpr Cooling heat_treatment{.hot = 0.28, .cold = 0.1, .sweeps = 60, .work = 24'000};  // a row
constexpr std::int64_t work_per_spread = 50;  // of heat along an arc, as a patch grows
constexpr std::int64_t work_per_lane = 5000;

/// Dense windows mend clustered graphs, and heat mends thin ones. Each gets work by what it gains.
bool favours_dense(const RepairProgress& progress) {
  const auto rate = [](const RepairProgress::Yield& yield) {
    return (yield.gain + 0.5) / (yield.work + 1);
  };
  const double wanted = rate(progress.dense) / (rate(progress.dense) + rate(progress.thermal));
  const double share = std::clamp(wanted, least_share, 1 - least_share);
  return progress.dense.work <= share * (progress.dense.work + progress.thermal.work);
}

/// The network that the scheduler drives. Its units are sites, which every rank holds; a window
/// of them seeds one patch in each lane.
class JumpingWindows : public Network {
 public:
  JumpingWindows(const Workspace& space, const Noise& noise, const RepairPlan& plan,
                 RepairProgress& progress, std::vector<std::uint8_t>& tried)
      : space_(space),
        pairing_(*space.pairing),
        model_(pairing_.model()),
        plan_(plan),
        progress_(progress),
        tried_(tried),
        finder_(pairing_, noise),
        window_(model_),
        loose_(fits_loosely(model_, noise)),
        lanes_(Partition::even(space.comm,
                               std::clamp(static_cast<int>(model_.free_rows.size()) / rows_per_lane,
                                          fewest_lanes, most_lanes))),
        benefits_(Partition({0, finder_.sites()}, 0)) {
    tried_.resize(finder_.sites());
    for (Node site = 0; site < finder_.sites(); ++site) appraise(site);
  }

  [[nodiscard]] int seeds() const { return lanes_.total() * seeds_per_lane; }
  Benefits& benefits() override { return benefits_; }

  void load(const Window& window) override {
    seeds_ = window.units;
    std::ranges::stable_sort(seeds_, std::greater{}, [&](Node site) { return benefits_[site]; });
    dense_ = wants_whole_pair(0) || favours_dense(progress_);
    // Successive rounds spread evenly over the sizes, and the lanes of one round cost alike.
    const double place = unit_interval(space_.key + golden_step * progress_.rounds);
    const auto [smallest, largest] = dense_ ? dense_sizes : thermal_sizes;
    size_ = static_cast<std::size_t>(smallest * std::pow(largest / smallest, place));
    if (plan_.keeps_solution) size_ = std::min(size_, model_.free_rows.size() / 3 + 1);
  }

  void advance() override {
    parts_.clear();
    members_.clear();
    spent_ = {};
    for (Node lane = lanes_.first(); lane < lanes_.first() + lanes_.owned(); ++lane) {
      if (!space_.sampler->interrupted()) run_lane(lane);
    }
  }

  void commit(const Window& /*window*/) override {
    all_reduce(space_.comm, std::span(spent_), MPI_SUM);
    ++progress_.rounds;
    progress_.work += spent_[0];
    progress_.window = spent_[1];
    const std::vector<Node> members = all_gather(space_.comm, members_);
    const Parts parts = all_gather(space_.comm, parts_);
    const FixedScore before = pairing_.score();
    adopt(pairing_, parts);
    book(static_cast<double>(pairing_.score() - before) / model_.edge);
    for (const Node site : members)
      tried_[site] = static_cast<std::uint8_t>(std::min(tried_[site] + 1, plan_.tries));
    for (const auto& [row, column] : pairing_.changes()) {
      tried_[row] /= 2;
      appraise(row);
      for (const Arc& arc : model_.a[row]) appraise(node_of(arc.key));
      if (column != no_node) appraise(model_.a.size() + column);
    }
    for (const Node site : members) appraise(site);
    for (const auto& [row, column] : pairing_.departures()) {
      if (column != no_node) appraise(model_.a.size() + column);
    }
    pairing_.set_base();
  }

 private:
  void book(double gain) {
    const auto work = static_cast<double>(spent_[0]);
    const double fading = std::exp(-work / static_cast<double>(plan_.patience + 1));
    for (RepairProgress::Yield* yield : {&progress_.dense, &progress_.thermal}) {
      *yield = {yield->work * fading, yield->gain * fading};
    }
    RepairProgress::Yield& yield = dense_ ? progress_.dense : progress_.thermal;
    yield = {yield.work + work, yield.gain + gain};
    if (gain > 0.5) progress_.work_at_last_gain = progress_.work;
  }

  /// A site's benefit is its frustration, fading with each window that it has sat in.
  void appraise(Node site) {
    const float frustration = finder_.frustration(site);
    if (frustration < least_frustration || tried_[site] >= plan_.tries)
      return benefits_.set(site, 0);
    const double luck = -std::log(unit_interval(keyed_bits(space_.key, site, tried_[site])));
    benefits_.set(site,
                  static_cast<float>(frustration * (0.2 + luck) / std::pow(1 + tried_[site], 2)));
  }

  [[nodiscard]] bool wants_whole_pair(Node lane) const {
    const std::size_t size = std::max(model_.free_rows.size(), model_.free_columns.size());
    const std::int64_t cost = Softassign::cost(size, model_.a.arcs.size() + model_.b.arcs.size());
    const std::int64_t turn = progress_.rounds * lanes_.total() + lane;
    // The first may overdraw the budget, since nothing else can help without a start.
    return loose_ && !plan_.keeps_solution &&
           cost * (turn + 1) <= plan_.work * (turn == 0 ? 3 : 0.5);
  }

  Patch choose_patch(Node lane, Random& random) {
    if (dense_ && wants_whole_pair(lane)) return {model_.free_rows, model_.free_columns};
    const auto size = static_cast<double>(size_);
    std::vector<Node> seeds{seeds_[lane % seeds_.size()]};
    const auto extra = static_cast<int>(
        random.uniform() < lone_seed_share ? 0 : size * seeds_per_site * random.uniform());
    for (int k = 0; k < extra; ++k) seeds.push_back(seeds_[random.below(seeds_.size())]);
    return finder_.grow(seeds, size_, random, members_);
  }

  void run_lane(Node lane) {
    Random random(keyed_bits(space_.key, progress_.rounds, lane));
    const std::int64_t start = pairing_.work();
    const Patch patch = choose_patch(lane, random);
    for (const Node row : patch.rows)
      pairing_.charge(work_per_spread * std::min(50, 2 + model_.a.degree(row)));
    if (!patch.rows.empty() && !patch.columns.empty()) {
      if (dense_) window_.rematch(pairing_, patch, random);
      Cooling cooling = dense_ ? after_rounding : heat_treatment;
      cooling.hot *= random.uniform(0.8, 1.25);
      cooling.work =
          dense_ ? pairing_.work() - start : heat_treatment.work * std::ssize(patch.rows);
      space_.sampler->begin(patch.rows, patch.columns, random());
      space_.sampler->anneal(cooling);
      const Parts found = harvest(pairing_);
      parts_.insert(parts_.end(), found.begin(), found.end());
    }
    spent_[0] +=
        pairing_.work() - start + std::ssize(model_.free_rows) * 4 / lanes_.total() + work_per_lane;
    spent_[1] += std::ssize(patch.rows) * std::ssize(patch.columns);
  }

  Workspace space_;
  Pairing& pairing_;
  const Model& model_;
  RepairPlan plan_;
  RepairProgress& progress_;
  std::vector<std::uint8_t>& tried_;
  PatchFinder finder_;
  Softassign window_;
  bool loose_;
  bool dense_ = true;     // how this round rematches its patches
  std::size_t size_ = 0;  // of this round's patches
  Partition lanes_;
  Benefits benefits_;
  std::vector<Node> seeds_;  // by falling benefit
  // What this rank's lanes did in this round.
  Parts parts_;
  std::vector<Node> members_;
  std::array<std::int64_t, 2> spent_{};  // work, and real neurons
};

}  // namespace

bool fits_one_window(const Model& model) {
  return std::max(model.free_rows.size(), model.free_columns.size()) <= largest_whole_pair;
}

bool fits_loosely(const Model& model, const Noise& noise) {
  constexpr double heavy_loss = 0.2;
  constexpr double uneven_loss = 1.2;
  constexpr std::size_t least_degree = 8;
  return fits_one_window(model) &&
         (std::min(noise.a.rate, noise.b.rate) > heavy_loss ||
          (noise.dispersion > uneven_loss && model.a.arcs.size() >= least_degree * model.a.size()));
}

void polish(const Workspace& space, int lanes, const Cooling& cooling) {
  Pairing& pairing = *space.pairing;
  const Partition mine = Partition::even(space.comm, lanes);
  Parts parts;
  for (Node lane = mine.first(); lane < mine.first() + mine.owned(); ++lane) {
    space.sampler->begin(pairing.model().free_rows, pairing.model().free_columns,
                         keyed_bits(space.key, lane));
    space.sampler->anneal(cooling);
    const Parts found = harvest(pairing);
    parts.insert(parts.end(), found.begin(), found.end());
  }
  adopt(pairing, all_gather(space.comm, parts));
  pairing.set_base();
}

void repair(const Workspace& space, const Noise& noise, const RepairPlan& plan,
            RepairProgress& progress, std::vector<std::uint8_t>& tried,
            const std::function<bool()>& go_on) {
  const auto worthwhile = [&] {
    return progress.work < plan.work && progress.work - progress.work_at_last_gain < plan.patience;
  };
  if (!worthwhile()) return;
  JumpingWindows network(space, noise, plan, progress, tried);
  const auto attention = make_attention(MPI_COMM_SELF, {.count = network.seeds()});
  attend(network, *attention,
         [&](const Attendance&, const Window&) { return go_on() && worthwhile(); });
}

}  // namespace fovea::matching::refining
