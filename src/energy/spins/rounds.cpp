#include "energy/spins/rounds.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/random.hpp"
#include "energy/spins/merge.hpp"
#include "energy/spins/recombine.hpp"
#include "energy/spins/samples.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/core/petsc_event.hpp"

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

constexpr std::size_t batches_merged = 8;
constexpr std::size_t most_parents = 12;
constexpr double recombining_share = 0.05;  // of a batch's sweeps
constexpr double finishes_per_recombination = 4;

struct AnnealEvents {
  LogEvent start{"SpinStart"};
  LogEvent anneal{"SpinAnneal"};
  LogEvent finish{"SpinQuench"};
  LogEvent merge{"SpinMerge"};
};

/// A batch in the middle of an attempt.
struct Batch {
  std::unique_ptr<Anneal> anneal;
  Replicas replicas;
  std::uint64_t key = 0;
  std::int64_t sweeps = 0;
  double progress = 0;
};

class Rounds {
 public:
  Rounds(const IsingModel& model, Units units, const Portfolio& portfolio, const Spins& start,
         const RelaxOptions& options, Run& run)
      : model_(model),
        units_(units),
        portfolio_(portfolio),
        options_(options),
        run_(run),
        replicated_(portfolio.replicated),
        workers_(replicated_ ? run.comm() : MPI_COMM_SELF),
        schedule_(model, options, portfolio, size_of(workers_), run),
        pool_(options.solutions > 1 ? options.solutions : 0) {
    calibrate();
    if (!portfolio.warm) return;
    const double energy = model.energy(start);
    pool_.offer(start, energy);
    if (energy <= best_.energy) best_ = {start, energy};
  }

  std::vector<Spins> finish() && {
    run_.resumed() != nullptr ? restore(*run_.resumed()) : show_best();
    while (model_.rows().total() > 0 && may_go_on() && !schedule_.is_over() &&
           !on_target(best_.energy))
      run_round();
    const int leader = schedule_.leader();
    run_.figure("search",
                std::string(leader == in_lanes ? "sweeps" : portfolio_.specialists[leader].name));
    const auto timer = events_.finish.time();
    model_.descend(best_.spins);
    std::vector<Spins> found{std::move(best_.spins)};
    for (const Sample& sample : pool_.samples()) found.push_back(sample.spins);
    return found;
  }

 private:
  /// A quench gives the scale of the smallest barriers, and a first answer.
  void calibrate() {
    const auto timer = events_.finish.time();
    const double start = run_.elapsed();
    Replicas replicas = model_.random_replicas(keyed_bits(options_.seed));
    if (portfolio_.lanes) {
      model_.quench(replicas, calibration_sweeps);
      const double cold = model_.temperature_at_rate(replicas, coldest_flip_rate);
      cooling_ = {hottest, std::min(cold, hottest / narrowest_cooling)};
    }
    best_.spins = replica(replicas, 0);
    best_.energy = model_.energy(best_.spins);
    finishing_ = (portfolio_.lanes ? calibrations_per_finish : 1) * (run_.elapsed() - start);
  }

  [[nodiscard]] bool on_target(double energy) const {
    return options_.target && units_.reaches(energy, *options_.target);
  }

  void run_round() {
    std::vector<BatchResult> results;
    std::vector<Sample> samples;
    const std::int64_t sweeps_before = sweeps_;
    const SamplePool pool_before = pool_;
    const Partition mine = Partition::even(workers_, schedule_.batches());
    for (int k = mine.first(); k < mine.first() + mine.owned(); ++k) {
      samples.push_back(run_batch(results.emplace_back(BatchResult{k})));
      samples.back().key = k;
      samples = lowest_samples(MPI_COMM_SELF, std::move(samples), batches_merged);
      // Without a time limit, the batches that run must not depend on the ranks.
      if (run_.has_time_limit() && on_target(samples.front().energy)) break;
    }
    const std::int64_t own_sweeps = std::exchange(sweeps_, sweeps_before) - sweeps_before;
    // A round that a signal cut short is dropped, and run again after the checkpoint.
    if (any_rank(workers_, told_to_stop())) {
      pool_ = pool_before;
      return;
    }
    sweeps_ += all_sum(workers_, own_sweeps);
    pool_.share(workers_);
    const bool fresh = schedule_.is_fresh();
    const auto sweeps_per_batch =
        static_cast<double>(sweeps_ - sweeps_before) / schedule_.batches();
    schedule_.next_round(all_gather(workers_, results), best_.energy);
    for (Sample& sample : lowest_samples(workers_, std::move(samples), batches_merged)) {
      if (fresh && recombines()) parents_.push_back(sample.spins);
      combine(best_, std::move(sample), run_.comm());
    }
    if (fresh && recombines()) recombine_parents(recombining_share * sweeps_per_batch);
    run_.count_round();
    show_best();
  }

  [[nodiscard]] bool recombines() const { return replicated_ && portfolio_.lanes; }

  void recombine_parents(double sweeps) {
    parents_.erase(parents_.begin(), parents_.end() - std::min(parents_.size(), most_parents));
    const bool late = run_.seconds_left() < finishes_per_recombination * finishing_;
    if (any_rank(run_.comm(), late)) return;
    const auto timer = events_.merge.time();
    recombine(model_, best_.spins, parents_, sweeps,
              keyed_bits(options_.seed, schedule_.memory.round));
    best_.energy = model_.energy(best_.spins);
  }

  Sample run_batch(BatchResult& result) {
    const std::vector<Attempt> attempts = schedule_.attempts(result.batch, finishing_);
    Sample own;
    for (const Attempt& attempt : attempts) {
      const bool first = &attempt == attempts.data();
      if (told_to_stop() || (!first && (on_target(own.energy) || !has_time(model_.comm())))) break;
      if (first && attempt.reheats) own = best_;
      if (!batch_)
        begin_attempt(attempt, key_of(result.batch, &attempt - attempts.data()), own.spins);
      anneal_batch(attempt.length);
      Sample found = finish_attempt(attempt, result);
      pool_.offer(found.spins, found.energy);
      if (first) result.first_energy = found.energy;
      if (own.spins.empty()) {
        own = std::move(found);
      } else {
        combine(own, std::move(found), model_.comm());
      }
    }
    result.energy = own.energy;
    return own;
  }

  /// @param comm The ranks that must agree on whether there is time to merge.
  void combine(Sample& kept, Sample other, MPI_Comm comm) const {
    if (other.energy <= kept.energy) std::swap(other, kept);
    // In a dense model, all that differs is one cluster.
    if (!portfolio_.lanes || !has_time(comm)) return;
    const auto timer = events_.merge.time();
    merge(model_, kept.spins, copies_of(other.spins), std::array{0}, [] { return true; });
    kept.energy = model_.energy(kept.spins);
  }

  [[nodiscard]] std::uint64_t key_of(int batch, std::ptrdiff_t attempt) const {
    return keyed_bits(options_.seed, schedule_.memory.round, batch, attempt);
  }

  void begin_attempt(const Attempt& attempt, std::uint64_t key, const Spins& from) {
    const auto timer = events_.start.time();
    Replicas replicas = attempt.reheats ? copies_of(from) : model_.random_replicas(key);
    batch_ = {attempt.specialist == in_lanes
                  ? make_anneal(attempt, key)
                  : portfolio_.specialists[attempt.specialist].begin(
                        attempt.reheats ? from : Spins{}, attempt.start, key),
              std::move(replicas), key};
  }

  std::unique_ptr<Anneal> make_anneal(const Attempt& attempt, std::uint64_t key) {
    if (attempt.annealing == Annealing::inertial) {
      return inertial_anneal(model_, options_.attention, key);
    }
    if (attempt.annealing == Annealing::thermal) {
      return thermal_anneal(model_, cooling_.from(attempt.start));
    }
    // Every other anneal starts too cold to forget its noise, which spreads them over the minima.
    const double hot =
        schedule_.memory.round % 2 == 0 ? mean_field_hotter * hottest : cooling_.cold;
    return first_order_anneal(
        model_, {hot, cooling_.cold}, options_,
        [this](const Window& window, std::span<const double> outputs) { show(window, outputs); });
  }

  void anneal_batch(double length) {
    const auto timer = events_.anneal.time();
    Batch& batch = *batch_;
    const double start = run_.elapsed();
    const double start_progress = batch.progress;
    while (batch.progress < 1 && (replicated_ ? !told_to_stop() : may_go_on())) {
      const StageWork work =
          batch.anneal->cool(batch.replicas, batch.progress, keyed_bits(batch.key, batch.sweeps));
      batch.sweeps += work.sweeps;
      sweeps_ += work.sweeps;
      run_.count_updates(work.updates);
      check(PetscLogFlops(work.flops));
      if (!run_.has_time_limit()) {
        batch.progress = static_cast<double>(batch.sweeps) / length;
      } else {
        const double spent = (run_.elapsed() - start) / std::max(length, 1e-9);
        batch.progress = all_max(model_.comm(), start_progress + (1 - start_progress) * spent);
      }
      if (replicated_) continue;
      run_.progress(schedule_.progress(batch.progress));
      if (options_.annealing != Annealing::first_order && batch.sweeps % sweeps_per_snapshot == 0) {
        show({.size = model_.rows().total()}, {});
      }
    }
  }

  Sample finish_attempt(const Attempt& attempt, BatchResult& result) {
    const auto timer = events_.finish.time();
    const double start = run_.elapsed();
    batch_->anneal->finish(batch_->replicas);
    Sample found{attempt.specialist == in_lanes ? merged_lanes(result)
                                                : replica(batch_->replicas, 0)};
    batch_.reset();
    found.energy = model_.energy(found.spins);
    finishing_ = run_.elapsed() - start;
    return found;
  }

  Spins merged_lanes(BatchResult& result) {
    Replicas replicas = std::move(batch_->replicas);
    std::vector<int> lanes(batch_->anneal->lanes());
    const auto merges = std::min(std::ssize(lanes) - 1, 1 + batch_->sweeps / sweeps_per_merge);
    batch_.reset();
    model_.quench(replicas, has_time(model_.comm()) ? quench_sweeps : 1);
    const auto energies = model_.energies(replicas);
    std::iota(lanes.begin(), lanes.end(), 0);
    std::ranges::stable_sort(lanes, {}, [&](int lane) { return energies[lane]; });
    for (const int lane : lanes) {
      if (pool_.is_wanted()) pool_.offer(replica(replicas, lane), energies[lane]);
    }
    Spins merged = replica(replicas, lanes.front());
    merge(model_, merged, replicas, std::span(lanes).subspan(1, merges),
          [this] { return has_time(MPI_COMM_SELF); });
    result.mean_energy = std::reduce(energies.begin(), energies.end()) / lane_count;
    return merged;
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
    const auto owned = static_cast<std::size_t>(model_.rows().owned());
    const bool writes = rank_of(workers_) == 0;
    out.put("plan", schedule_.memory);
    out.put_array("records", schedule_.records);
    out.put("peeled", portfolio_.peeled ? 1 : 0);
    pool_.save(out);
    Spins parents;
    for (const Spins& parent : parents_)
      parents.insert(parents.end(), parent.begin(), parent.end());
    out.put("parent_count", std::ssize(parents_));
    out.put_array("parents", parents);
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
    const Partition& rows = model_.rows();
    const auto read = [&](std::string_view name, auto& values) {
      saved.read_slice(name, rows.first(), std::span(values).first(rows.owned()));
      model_.couplings().ghosts().all().refresh(std::span(values));
    };
    schedule_.memory = saved.get<Schedule::Memory>("plan");
    if (saved.has("records")) saved.read_slice("records", 0, schedule_.records);
    pool_.restore(saved, best_.spins.size());
    parents_.resize(saved.has("parents") ? saved.get<std::ptrdiff_t>("parent_count") : 0,
                    best_.spins);
    for (std::size_t k = 0; k < parents_.size(); ++k) {
      saved.read_slice("parents", k * best_.spins.size(), parents_[k]);
    }
    sweeps_ = saved.get<std::int64_t>("sweeps");
    if (saved.has("shown_rounds")) {
      shown_ = {saved.get<std::int64_t>("shown_rounds"), saved.get<std::int64_t>("shown_updates")};
    }
    read("best", best_.spins);
    best_.energy = model_.energy(best_.spins);
    if (replicated_ || !saved.has("replicas")) return;
    begin_attempt(schedule_.attempts(0, finishing_).front(), key_of(0, 0), best_.spins);
    batch_->sweeps = saved.get<std::int64_t>("batch_sweeps");
    batch_->progress = saved.get<double>("batch_progress");
    read("replicas", batch_->replicas);
    Anneal& anneal = *batch_->anneal;
    saved.read_slice("anneal", anneal.bytes_per_row() * rows.first(), anneal.memory());
  }

  [[nodiscard]] double present_energy() const {
    return batch_ ? model_.energy(replica(batch_->replicas, 0)) : best_.energy;
  }

  void show(const Window& window, std::span<const double> outputs) {
    if (!options_.observe) return;
    shown_.updates += window.size;
    options_.observe({shown_, static_cast<double>(sweeps_), window.size, window.units, outputs,
                      [this] { return units_.objective(present_energy()); }});
    ++shown_.rounds;
  }

  void show_best() {
    const Node spins = model_.rows().total();
    show({.size = schedule_.memory.round == 0 ? 0 : spins}, {});
    run_.record({{"energy", units_.objective(best_.energy)}, {"window", spins}});
    run_.progress(schedule_.progress());
  }

  AnnealEvents events_;
  const IsingModel& model_;
  Units units_;
  const Portfolio& portfolio_;
  const RelaxOptions& options_;
  Run& run_;
  bool replicated_;
  MPI_Comm workers_;  ///< Those that run different batches.
  Schedule schedule_;
  SamplePool pool_;
  Cooling cooling_;
  double finishing_ = 0;
  Attendance shown_;

  std::int64_t sweeps_ = 0;
  Sample best_;
  std::vector<Spins> parents_;  ///< What the latest fresh batches ended on.
  std::optional<Batch> batch_;
};

}  // namespace

std::vector<Spins> anneal_in_rounds(const IsingModel& model, Units units,
                                    const Portfolio& portfolio, const Spins& start,
                                    const RelaxOptions& options, Run& run) {
  return Rounds(model, units, portfolio, start, options, run).finish();
}

bool was_peeled(const CheckpointReader& saved, bool if_unsaid) {
  return saved.has("peeled") ? saved.get<int>("peeled") != 0 : if_unsaid;
}

}  // namespace fovea::spins
