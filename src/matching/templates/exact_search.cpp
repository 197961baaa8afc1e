#include "matching/templates/exact_search.hpp"

#include <algorithm>

#include "core/random.hpp"

namespace fovea::matching::templates {
namespace {

// A unit of work takes a few nanoseconds, so these keep a round well under a second.
constexpr std::int64_t round_work = 1 << 25;
constexpr std::int64_t most_lane_work = 1 << 20;
constexpr std::int64_t most_lane_cells = 1 << 13;
constexpr std::int64_t most_probes_at_once = 4096;
constexpr std::int64_t least_dead_ends = 32;
constexpr int lane_count = 64;
/// Enough for a confidence of 0.97 where all of them agree.
constexpr std::int64_t sampled_fits = 16;

std::int64_t next_batch(std::int64_t batch, std::int64_t work) {
  return std::clamp<std::int64_t>(work < round_work ? 2 * batch : batch / 2, 4,
                                  most_probes_at_once);
}

/// How many fits away from `found` there would be if the large graph's labels were shuffled:
/// the placements that keep all edges, by Knuth's (1975) random descents, times the product of the
/// labels' frequencies.
double fits_by_chance(const Problem& problem, const Fit& found, std::int64_t work) {
  const Links& small = problem.small;
  const Links& large = problem.large;
  double chance = 1;
  std::vector<Edge> order;  // Breadth first, each node from its parent.
  std::vector<char> is_listed(small.size());
  for (Node root = 0; root < small.size(); ++root) {
    const std::int32_t label = problem.labels[root];
    chance *=
        static_cast<double>(problem.supply[label] + std::ranges::count(problem.labels, label)) /
        large.size();
    if (std::exchange(is_listed[root], 1) != 0) continue;
    order.push_back({no_node, root});
    for (std::size_t next = order.size() - 1; next < order.size(); ++next) {
      for (const Node other : small[order[next].to]) {
        if (std::exchange(is_listed[other], 1) == 0) order.push_back({order[next].to, other});
      }
    }
  }
  Random random(problem.seed);
  Fit fit;
  const auto admits = [&](Node node, Node column) {
    work -= small.degree(node) + 1;
    if (column == found[node] || std::ranges::find(fit, column) != fit.end()) return false;
    std::int64_t link = small.offsets[node];
    return std::ranges::all_of(small[node], [&](Node other) {
      const std::int64_t own = link++;
      return fit[other] == no_node || problem.misfit(own, large.find(column, fit[other])) == 0;
    });
  };
  double sum = 0;
  int descents = 0;
  for (std::vector<Node> columns; work > 0; ++descents) {
    fit.assign(small.size(), no_node);
    double weight = chance;
    for (const auto [parent, node] : order) {
      const Node anywhere = random.below(large.size());
      columns.clear();
      for (const Node column : parent == no_node ? std::span(&anywhere, 1) : large[fit[parent]]) {
        if (admits(node, column)) columns.push_back(column);
      }
      weight *= static_cast<double>(columns.size()) * (parent == no_node ? large.size() : 1);
      if (weight == 0) break;
      fit[node] = columns[random.below(columns.size())];
    }
    sum += weight;
  }
  return sum / descents;
}

}  // namespace

ExactSearch::ExactSearch(const Problem& problem, Run& run, SafePoint safe_point)
    : problem_(problem),
      run_(run),
      safe_point_(std::move(safe_point)),
      candidates_(problem),
      search_(problem, candidates_),
      failures_(problem.small.size()) {
  choose_root();
}

/// The template's rarest part: few candidates, many edges and many failures.
void ExactSearch::choose_root() {
  const auto commonness = [&](Node node) {
    // A new root starts with no place refuted, so it must be clearly better.
    const std::int64_t places =
        node == progress_.root ? std::ssize(places_) / 4 : candidates_.counts[node];
    return static_cast<double>(places) /
           static_cast<double>(1 + problem_.small.degree(node) + problem_.core_degrees[node] +
                               failures_[node]);
  };
  Node root = std::max(progress_.root, 0);
  for (Node node = 0; node < problem_.small.size(); ++node) {
    if (commonness(node) < commonness(root)) root = node;
  }
  if (std::exchange(progress_.root, root) == root) return;
  std::vector<std::pair<std::uint64_t, Node>> ranked;
  for (const Node column : candidates_.columns_of(root)) {
    const std::uint64_t degree = problem_.induced ? 0 : problem_.large.degree(column);
    ranked.emplace_back(degree << 32 | keyed_bits(problem_.seed, column) >> 32, column);
  }
  std::ranges::sort(ranked, std::greater{});
  places_.resize(ranked.size());
  std::ranges::transform(ranked, places_.begin(), [](const auto& one) { return one.second; });
}

ExactSearch::ProbeResults ExactSearch::run_probes(std::span<const Probe> probes,
                                                  bool stops_at_fit) {
  MPI_Comm comm = run_.comm();
  const std::size_t nodes = failures_.size();
  ProbeResults found{.failures = std::vector<std::int64_t>(nodes)};
  std::vector<std::int32_t> outcomes(probes.size());
  std::vector<Node> records;  // The number of a probe, and then its fit.
  for (std::size_t k = rank_of(comm); k < probes.size(); k += size_of(comm)) {
    search_.start(progress_.root, probes[k].place, probes[k].order, failures_);
    const Outcome outcome = search_.next({round_work, probes[k].dead_ends});
    outcomes[k] = static_cast<std::int32_t>(outcome);
    found.work += search_.work();
    for (std::size_t node = 0; node < nodes; ++node) {
      found.failures[node] += search_.failures()[node] - failures_[node];
    }
    if (run_.seconds_left() <= 0 && outcome != Outcome::fit) break;
    if (outcome != Outcome::fit) continue;
    records.push_back(static_cast<Node>(k));
    records.insert(records.end(), search_.fit().begin(), search_.fit().end());
    if (stops_at_fit) break;
  }
  run_.count_updates(found.work);
  run_.count_round();
  found.work = all_sum(comm, found.work);
  all_reduce(comm, std::span(found.failures), MPI_SUM);
  all_reduce(comm, std::span(outcomes), MPI_MAX);
  for (const std::int32_t outcome : outcomes)
    found.outcomes.push_back(static_cast<Outcome>(outcome));
  records = all_gather(comm, records);
  std::vector<const Node*> in_order;
  for (std::size_t at = 0; at < records.size(); at += nodes + 1) in_order.push_back(&records[at]);
  std::ranges::sort(in_order, {}, [](const Node* record) { return *record; });
  for (const Node* record : in_order)
    found.fits.insert(found.fits.end(), record + 1, record + 1 + nodes);
  return found;
}

void ExactSearch::adopt(std::span<const Node> fit) {
  first_fit_.assign(fit.begin(), fit.begin() + problem_.small.size());
  const auto place = std::ranges::find(places_, first_fit_[progress_.root]);
  std::rotate(places_.begin(), place, place + 1);
}

/// Pass p attends to the first 2^p places, and lets the kth of them meet dead ends in proportion
/// to 2^p / k. That is within a logarithm of the best schedule, whether one place in many holds a
/// fit that is easy to find, or every place holds one that is hard to find.
void ExactSearch::probe_round() {
  constexpr int longest_pass = 40;
  const std::int64_t reach = std::int64_t{1} << std::min(progress_.pass, longest_pass);
  const std::int64_t end = std::min({reach, std::ssize(places_), progress_.next + progress_.batch});
  std::vector<Probe> probes;
  for (std::int64_t k = progress_.next; k < end; ++k) {
    // An induced fit, or a tight one, is not helped by hubs.
    const bool prefers_hubs = !problem_.induced && progress_.pass % 4 != 3;
    probes.push_back({places_[k],
                      {keyed_bits(problem_.seed, progress_.pass, k), prefers_hubs},
                      least_dead_ends * reach / (k + 1)});
  }
  const ProbeResults found = run_probes(probes, true);
  if (!found.fits.empty()) return adopt(found.fits);
  for (std::size_t k = 0; k < probes.size(); ++k) {
    if (found.outcomes[k] == Outcome::exhausted) places_[progress_.next + k] = no_node;
  }
  std::ranges::transform(failures_, found.failures, failures_.begin(), std::plus{});
  progress_.work += found.work;
  progress_.next = end;
  progress_.batch = next_batch(progress_.batch, found.work);
  if (end < std::min(reach, std::ssize(places_))) return;
  std::erase(places_, no_node);
  progress_ = {progress_.root, progress_.pass + 1, 0, 4, progress_.work};
  if (!places_.empty()) choose_root();
}

void ExactSearch::probe(std::int64_t work) {
  while (first_fit_.empty() && !is_refuted() && progress_.work < work) {
    probe_round();
    run_.progress(static_cast<double>(progress_.work) / static_cast<double>(work));
    if (first_fit_.empty() && !safe_point_()) break;
  }
  std::erase(places_, no_node);
}

void ExactSearch::exhaust(std::int64_t work) {
  if (!first_fit_.empty() || is_refuted()) return;
  std::vector<Node> found;
  const Listing listing =
      list(1, work, [&](std::span<const Node> fits) { found = all_gather(run_.comm(), fits); });
  if (listing.fits > 0) return adopt(found);
  if (listing.is_complete) places_.clear();
}

std::int64_t ExactSearch::advance(Lane& lane, std::int64_t work, std::int64_t most,
                                  std::vector<Node>& fits) {
  constexpr std::int64_t work_of_a_cell = 4;
  const ValueOrder order{problem_.seed, !problem_.induced, first_fit_};
  std::int64_t spent = 0;
  for (; lane.place < places_.size() && spent < work; lane.place += lane_count) {
    search_.start(progress_.root, places_[lane.place], order, failures_);
    search_.replay(std::exchange(lane.path, {}));
    // However long the way back was, the search gets as long again.
    const SearchLimits limits{.work = search_.work() + std::max(search_.work(), work - spent)};
    Outcome outcome = Outcome::fit;
    while (most > 0 && (outcome = search_.next(limits)) == Outcome::fit) {
      fits.insert(fits.end(), search_.fit().begin(), search_.fit().end());
      spent += work_of_a_cell * problem_.small.size();
      --most;
    }
    spent += search_.work();
    if (outcome == Outcome::exhausted) continue;
    lane.path = search_.path();
    break;
  }
  return spent;
}

ExactSearch::Listing ExactSearch::list(std::int64_t most, std::int64_t work, const Sink& sink) {
  MPI_Comm comm = run_.comm();
  const std::int64_t nodes = problem_.small.size();
  const Partition shares = Partition::even(comm, lane_count);
  std::vector<Lane> lanes;
  lanes.reserve(shares.owned());
  for (Node k = 0; k < shares.owned(); ++k)
    lanes.push_back({static_cast<std::size_t>(shares.first() + k)});
  Listing listing;
  std::vector<Node> fits;
  // A few fits need only the first lane, so the others join in by and by.
  for (int active = 1; !listing.is_complete && listing.fits < most && work > 0;
       active = std::min(2 * active, lane_count)) {
    const std::int64_t wanted = most - listing.fits;
    const std::int64_t slice = std::min(most_lane_work - 1, work / active) + 1;
    std::int64_t spent = 0;
    fits.clear();
    for (Node k = 0; k < shares.owned() && shares.first() + k < active; ++k) {
      spent += advance(lanes[k], slice, std::min(wanted, most_lane_cells / nodes), fits);
    }
    run_.count_updates(spent);
    run_.count_round();
    work -= all_sum(comm, spent);
    const std::int64_t mine = std::ssize(fits) / nodes;
    const std::int64_t found = all_sum(comm, mine);
    fits.resize(nodes * std::clamp<std::int64_t>(wanted - sum_before(comm, mine), 0, mine));
    if (found > 0) sink(fits);
    listing.fits += std::min(found, wanted);
    const auto is_open = [&](const Lane& lane) { return lane.place < places_.size(); };
    listing.is_complete = !any_rank(comm, std::ranges::any_of(lanes, is_open)) && found <= wanted;
    if (!listing.is_complete && listing.fits < most && !safe_point_()) break;
  }
  return listing;
}

ExactSearch::ProbeResults ExactSearch::sample(std::span<const Node> places, std::int64_t work) {
  const std::int64_t dead_ends = least_dead_ends * problem_.small.size();
  const std::int64_t enough = sampled_fits * problem_.small.size();
  ProbeResults all;
  for (std::int64_t batch = 2; all.outcomes.size() < places.size() &&
                               std::ssize(all.fits) < enough && all.work < work && safe_point_();) {
    std::vector<Probe> probes;
    for (auto k = all.outcomes.size(); k < places.size() && std::ssize(probes) < batch; ++k) {
      probes.push_back({places[k], {keyed_bits(problem_.seed, k), false}, dead_ends});
    }
    const ProbeResults found = run_probes(probes, false);
    all.outcomes.insert(all.outcomes.end(), found.outcomes.begin(), found.outcomes.end());
    all.fits.insert(all.fits.end(), found.fits.begin(), found.fits.end());
    all.work += found.work;
    batch = next_batch(batch, found.work);
  }
  return all;
}

FitMarginals ExactSearch::marginals(std::int64_t work, bool is_for_a_list) {
  const Node nodes = problem_.small.size();
  FitMarginals counted(nodes);
  const Listing listing = list(INT64_MAX, work, [&](std::span<const Node> fits) {
    counted.add(all_gather(run_.comm(), fits), 1);
  });
  if (listing.is_complete) {
    counted.set_total(static_cast<double>(listing.fits));
    counted.count = listing.fits;
    if (is_for_a_list) return counted;
    // Chance gives a Poisson number of fits, of mean E. So N fits make it N / E times as likely
    // that the true place is among them as that it has lost an edge.
    const auto fits = static_cast<double>(listing.fits);
    const double by_chance = fits_by_chance(problem_, first_fit_, work / 4);
    discount(counted, fits / (fits + std::min(fits, by_chance)));
    return counted;
  }
  // Each place that holds a fit weighs the same. One that stays undecided counts as half a place.
  std::vector<Node> others(places_.begin() + 1, places_.end());
  Random(problem_.seed).shuffle(others);
  const ProbeResults elsewhere = sample(others, work);
  const auto times = [&](Outcome outcome) {
    return static_cast<double>(std::ranges::count(elsewhere.outcomes, outcome));
  };
  const auto tried = static_cast<double>(elsewhere.outcomes.size());
  const double holding = times(Outcome::fit) + times(Outcome::paused) / 2;
  const double untried = static_cast<double>(others.size()) - tried;
  const double other_places = holding + untried * (holding + 0.5) / (tried + 1);

  // The first fit was not drawn at random, so it counts as half a sample.
  const ProbeResults here = sample(std::vector<Node>(sampled_fits, places_.front()), 8 * work);
  const double share = 1 / (static_cast<double>(here.fits.size()) / nodes + 1);
  FitMarginals sampled(nodes);
  sampled.add(first_fit_, share / 2);
  sampled.add(here.fits, share);
  // A pair that was seen once may be far rarer than one sample in so few.
  sampled.add_repeated(elsewhere.fits, other_places / (times(Outcome::fit) + 1));
  sampled.set_total(1 + other_places);
  // A fit that is one of many unlike ones is exact by chance, and so does not show that the true
  // place has lost no edge. Then the odds of that are even.
  constexpr double telling_share = 0.25;
  double shared = 0;
  for (Node node = 0; node < nodes; ++node) shared += sampled(node, first_fit_[node]);
  discount(sampled, (1 + std::min(1.0, shared / nodes / telling_share)) / 2);
  return sampled;
}

void ExactSearch::discount(FitMarginals& marginals, double factor) const {
  for (Node node = 0; node < problem_.small.size(); ++node) {
    const std::int32_t label = problem_.labels[node];
    if (problem_.supply[label] > 0 || std::ranges::count(problem_.labels, label) > 1)
      marginals.scale(node, factor);
  }
}

void ExactSearch::save(CheckpointWriter& checkpoint) const {
  checkpoint.put("template.progress", progress_);
  checkpoint.put_array("template.places", places_);
  checkpoint.put_array("template.failures", failures_);
  checkpoint.put_array("template.first_fit", first_fit_);
}

void ExactSearch::restore(const CheckpointReader& checkpoint) {
  if (!checkpoint.has("template.progress")) return;
  progress_ = checkpoint.get<ProbeSchedule>("template.progress");
  places_ = checkpoint.get_array<Node>("template.places");
  failures_ = checkpoint.get_array<std::int64_t>("template.failures");
  first_fit_ = checkpoint.get_array<Node>("template.first_fit");
}

}  // namespace fovea::matching::templates
