#include "energy/spins/rounds.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "energy/spins/merge.hpp"
#include "energy/spins/plan.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/core/random.hpp"
#include "fovea/dynamics/stepper.hpp"

namespace fovea::spins {
namespace {

// Spins freeze somewhat below the size of a row's couplings, and little changes once hardly any
// flips uphill.
constexpr double hottest = 0.8;
constexpr double coldest_flip_rate = 1e-4;
constexpr double narrowest_cooling = 4;
constexpr double mean_field_hotter = 2;  // analog neurons leave v = 0 at twice that size

constexpr int calibration_sweeps = 4;
constexpr int quench_sweeps = 24;
constexpr int sweeps_per_merge = 4;  // so that a very short anneal is not outweighed by them
constexpr int sweeps_per_snapshot = 8;
constexpr double calibrations_per_finish = 8;  // a first guess at the time of quench and merges

struct Candidate {
  Spins spins;
  double energy = 0;
};

/// A batch in the middle of a leg.
struct Batch {
  std::unique_ptr<Anneal> anneal;
  Replicas replicas;
  std::uint64_t key = 0;
  std::int64_t sweeps = 0;
  double progress = 0;
};

class Rounds {
 public:
  Rounds(const Glass& glass, Units units, bool replicated, const RelaxOptions& options, Run& run)
      : glass_(glass),
        units_(units),
        options_(options),
        run_(run),
        replicated_(replicated),
        workers_(replicated ? run.comm() : MPI_COMM_SELF),
        plan_(glass, options, replicated, size_of(workers_), run) {}

  Spins finish() && {
    const Stepper checks_the_options(run_.comm());
    calibrate();
    run_.resumed() != nullptr ? restore(*run_.resumed()) : show_best();
    while (glass_.rows().total() > 0 && may_go_on() && !plan_.is_over()) run_round();
    glass_.descend(best_.spins);
    return std::move(best_.spins);
  }

 private:
  /// A quench gives the scale of the smallest barriers, and a first answer.
  void calibrate() {
    const double start = run_.elapsed();
    Replicas replicas = glass_.random_replicas(keyed_bits(options_.seed));
    glass_.quench(replicas, calibration_sweeps);
    const double cold = glass_.temperature_at_rate(replicas, coldest_flip_rate);
    cooling_ = {hottest, std::min(cold, hottest / narrowest_cooling)};
    best_.spins = replica(replicas, 0);
    best_.energy = glass_.energy(best_.spins);
    finishing_ = calibrations_per_finish * (run_.elapsed() - start);
  }

  void run_round() {
    std::vector<Score> scores;
    Spins states;
    const std::int64_t sweeps_before = sweeps_;
    const Partition mine = Partition::even(workers_, plan_.batches());
    for (int k = mine.first(); k < mine.first() + mine.owned(); ++k) {
      const Candidate candidate = run_batch(k, scores.emplace_back());
      states.insert(states.end(), candidate.spins.begin(), candidate.spins.end());
    }
    const std::int64_t own_sweeps = std::exchange(sweeps_, sweeps_before) - sweeps_before;
    // A round that a signal cut short is dropped, and run again after the checkpoint.
    if (any_rank(workers_, told_to_stop())) return;
    sweeps_ += all_sum(workers_, own_sweeps);
    take_in(all_gather(workers_, scores), all_gather(workers_, states));
    show_best();
  }

  Candidate run_batch(int index, Score& score) {
    const std::vector<Leg> legs = plan_.legs(index, finishing_);
    Candidate own;
    for (const Leg& leg : legs) {
      if (told_to_stop() || (!own.spins.empty() && !has_time(glass_.comm()))) break;
      if (own.spins.empty() && leg.reheats) own = best_;
      if (!batch_) begin_leg(leg, key_of(index, &leg - legs.data()), own.spins);
      anneal_batch(leg.length);
      Candidate found = finish_leg(score);
      if (own.spins.empty()) {
        own = std::move(found);
      } else {
        combine(own, std::move(found), glass_.comm());
      }
    }
    score.energy = own.energy;
    return own;
  }

  /// @param comm The ranks that must agree on whether there is time to merge.
  void combine(Candidate& kept, Candidate other, MPI_Comm comm) const {
    if (other.energy <= kept.energy) std::swap(other, kept);
    if (!has_time(comm)) return;
    merge(glass_, kept.spins, copies_of(other.spins), std::array{0}, [] { return true; });
    kept.energy = glass_.energy(kept.spins);
  }

  void take_in(const std::vector<Score>& scores, std::span<const std::int8_t> states) {
    plan_.next_round(scores, best_.energy);
    for (const Score& score : scores) {
      const auto state = states.first(best_.spins.size());
      states = states.subspan(state.size());
      combine(best_, {{state.begin(), state.end()}, score.energy}, run_.comm());
    }
    run_.count_round();
  }

  [[nodiscard]] std::uint64_t key_of(int batch, std::ptrdiff_t leg) const {
    return keyed_bits(options_.seed, plan_.memory.round, batch, leg);
  }

  void begin_leg(const Leg& leg, std::uint64_t key, const Spins& from) {
    batch_ = {make_anneal(leg, key), leg.reheats ? copies_of(from) : glass_.random_replicas(key),
              key};
  }

  std::unique_ptr<Anneal> make_anneal(const Leg& leg, std::uint64_t key) {
    if (leg.annealing == Annealing::inertial) {
      return inertial_anneal(glass_, options_.attention, key);
    }
    if (leg.annealing == Annealing::thermal) {
      return thermal_anneal(glass_, {cooling_.at(leg.start), cooling_.cold});
    }
    // Every other anneal starts too cold to forget its noise, which spreads them over the minima.
    const double hot = plan_.memory.round % 2 == 0 ? mean_field_hotter * hottest : cooling_.cold;
    return first_order_anneal(
        glass_, {hot, cooling_.cold}, options_,
        [this](const Window& window, std::span<const double> outputs) { show(window, outputs); });
  }

  void anneal_batch(double length) {
    Batch& batch = *batch_;
    const double start = run_.elapsed();
    const double start_progress = batch.progress;
    while (batch.progress < 1 && (replicated_ ? !told_to_stop() : may_go_on())) {
      const StageWork work =
          batch.anneal->cool(batch.replicas, batch.progress, keyed_bits(batch.key, batch.sweeps));
      batch.sweeps += work.sweeps;
      sweeps_ += work.sweeps;
      run_.count_updates(work.updates);
      if (!run_.has_time_limit()) {
        batch.progress = static_cast<double>(batch.sweeps) / length;
      } else {
        const double spent = (run_.elapsed() - start) / std::max(length, 1e-9);
        batch.progress = all_max(glass_.comm(), start_progress + (1 - start_progress) * spent);
      }
      if (replicated_) continue;
      run_.progress(plan_.progress(batch.progress));
      if (options_.annealing != Annealing::first_order && batch.sweeps % sweeps_per_snapshot == 0) {
        show({.size = glass_.rows().total()}, {});
      }
    }
  }

  Candidate finish_leg(Score& score) {
    const double start = run_.elapsed();
    Replicas replicas = std::move(batch_->replicas);
    std::vector<int> lanes(batch_->anneal->lanes());
    const auto merges = std::min(std::ssize(lanes) - 1, 1 + batch_->sweeps / sweeps_per_merge);
    batch_.reset();
    glass_.quench(replicas, has_time(glass_.comm()) ? quench_sweeps : 1);
    const auto energies = glass_.energies(replicas);
    std::iota(lanes.begin(), lanes.end(), 0);
    std::ranges::stable_sort(lanes, {}, [&](int lane) { return energies[lane]; });
    Candidate candidate{replica(replicas, lanes.front())};
    merge(glass_, candidate.spins, replicas, std::span(lanes).subspan(1, merges),
          [this] { return has_time(MPI_COMM_SELF); });
    candidate.energy = glass_.energy(candidate.spins);
    score.mean_energy = std::reduce(energies.begin(), energies.end()) / lane_count;
    finishing_ = run_.elapsed() - start;
    return candidate;
  }

  /// Whether a rank that anneals alone should drop its work. Together, they stop at safe points.
  [[nodiscard]] bool told_to_stop() const { return replicated_ && run_.is_stopping(); }

  [[nodiscard]] bool has_time(MPI_Comm comm) const {
    return !run_.has_time_limit() || !any_rank(comm, run_.seconds_left() <= 0);
  }

  bool may_go_on() {
    return run_.safe_point([this](CheckpointWriter& out) { save(out); });
  }

  void save(CheckpointWriter& out) {
    const auto owned = static_cast<std::size_t>(glass_.rows().owned());
    const bool writes = rank_of(workers_) == 0;
    out.put("plan", plan_.memory);
    out.put("sweeps", sweeps_);
    out.put("shown_rounds", shown_.rounds);
    out.put("shown_updates", shown_.updates);
    out.put_slices("best", std::span(best_.spins).first(writes ? owned : 0));
    if (!batch_) return;
    out.put("batch_sweeps", batch_->sweeps);
    out.put("batch_progress", batch_->progress);
    out.put_slices("replicas", std::span(batch_->replicas).first(owned));
    out.put_slices("anneal", batch_->anneal->memory());
  }

  void restore(const CheckpointReader& saved) {
    const Partition& rows = glass_.rows();
    const auto read = [&](std::string_view name, auto& values) {
      saved.read_slice(name, rows.first(), std::span(values).first(rows.owned()));
      glass_.couplings().ghosts().all().refresh(std::span(values));
    };
    plan_.memory = saved.get<Plan::Memory>("plan");
    sweeps_ = saved.get<std::int64_t>("sweeps");
    if (saved.has("shown_rounds")) {
      shown_ = {saved.get<std::int64_t>("shown_rounds"), saved.get<std::int64_t>("shown_updates")};
    }
    read("best", best_.spins);
    best_.energy = glass_.energy(best_.spins);
    if (!saved.has("replicas")) return;
    begin_leg(plan_.legs(0, finishing_).front(), key_of(0, 0), {});
    batch_->sweeps = saved.get<std::int64_t>("batch_sweeps");
    batch_->progress = saved.get<double>("batch_progress");
    read("replicas", batch_->replicas);
    Anneal& anneal = *batch_->anneal;
    saved.read_slice("anneal", anneal.bytes_per_row() * rows.first(), anneal.memory());
  }

  [[nodiscard]] double present_energy() const {
    return batch_ ? glass_.energy(replica(batch_->replicas, 0)) : best_.energy;
  }

  void show(const Window& window, std::span<const double> outputs) {
    if (!options_.observe) return;
    shown_.updates += window.size;
    options_.observe({shown_, static_cast<double>(sweeps_), window.size, window.units, outputs,
                      [this] { return units_.objective(present_energy()); }});
    ++shown_.rounds;
  }

  void show_best() {
    const Node spins = glass_.rows().total();
    show({.size = plan_.memory.round == 0 ? 0 : spins}, {});
    run_.record({{"energy", units_.objective(best_.energy)}, {"window", spins}});
    run_.progress(plan_.progress());
  }

  const Glass& glass_;
  Units units_;
  const RelaxOptions& options_;
  Run& run_;
  bool replicated_;
  MPI_Comm workers_;  ///< Those that run different batches.
  Plan plan_;
  Cooling cooling_;
  double finishing_ = 0;
  Attendance shown_;

  std::int64_t sweeps_ = 0;
  Candidate best_;
  std::optional<Batch> batch_;
};

}  // namespace

Spins anneal_in_rounds(const Glass& glass, Units units, bool replicated,
                       const RelaxOptions& options, Run& run) {
  return Rounds(glass, units, replicated, options, run).finish();
}

}  // namespace fovea::spins
