#include "energy/descent.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "energy/analog_network.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/core/petsc_event.hpp"
namespace fovea {
namespace {

constexpr double normal_tolerance = 1e-7;  // in temperatures, or first forces if they are smaller
constexpr std::int64_t most_windows_per_neuron = 20'000;
constexpr std::int64_t fewest_neurons_budgeted = 100;
constexpr std::int64_t rounds_per_record = 16;
constexpr std::int64_t early_gap = 7;  // rounds between records

/// One descent to rest, with its checkpoints and its history.
class Descent {
 public:
  Descent(const Energy& energy, const Layout& layout, const RelaxOptions& options, Run& run)
      : options_(options),
        run_(run),
        rows_(energy.couplings().rows()),
        attention_(options.policy
                       ? options.policy()
                       : make_attention(energy.couplings().comm(),
                                        fitted_to(layout, rows_.total(), options.attention))),
        network_(energy, layout.block, options, StepLimits::obeyed) {}

  void wake(std::span<const double> start) {
    const Neuron& neuron = options_.neuron;
    std::ranges::transform(start, network_.inputs().begin(),
                           [&](double v) { return neuron.input_at(Coordinate::output, v); });
    const double tolerance = options_.tolerance ? *options_.tolerance : default_tolerance();
    if (const CheckpointReader* saved = run_.resumed()) restore(*saved);
    network_.wake(neuron, tolerance);
  }

  Relaxed run() {
    if (run_.resumed() == nullptr) show({});
    if (may_go_on()) {
      const auto after_round = [this](const Attendance& so_far, const Window& window) {
        attendance_ = so_far;
        run_.count_round();
        run_.count_updates(std::ssize(window.units) * network_.steps());
        show(window);
        return may_go_on();
      };
      attendance_ = attend(network_, *attention_, after_round, attendance_);
    }
    if (!attendance_.at_rest && exhausted()) {
      run_.warn(fmt::format(
          "some neurons still move after {} rounds; see {}", attendance_.rounds,
          network_.is_at_step_limit() ? "-ts_max_steps and -ts_max_time" : "`tolerance`"));
    }
    const auto outputs = network_.outputs();
    Relaxed relaxed{{outputs.begin(), outputs.end()}, network_.energy(), attendance_.at_rest};
    run_.record({{"energy", relaxed.energy}, {"window", 0}});
    return relaxed;
  }

 private:
  double default_tolerance() {
    const double force = network_.largest_force(options_.neuron);
    const double scale = std::min(options_.neuron.temperature(), force);
    return scale * tolerance_for(options_.effort, normal_tolerance);
  }

  [[nodiscard]] bool exhausted() const {
    const auto neurons = std::max<std::int64_t>(rows_.total(), fewest_neurons_budgeted);
    return attendance_.updates > most_windows_per_neuron * neurons || network_.is_at_step_limit();
  }

  bool may_go_on() {
    return !exhausted() && run_.safe_point([this](CheckpointWriter& out) {
      out.put_slices("inputs", network_.inputs());
      out.put_array("attention", attention_->memory());
      out.put("time", network_.time());
      out.put("rounds", attendance_.rounds);
      out.put("updates", attendance_.updates);
    });
  }

  void restore(const CheckpointReader& saved) {
    saved.read_slice("inputs", rows_.first(), network_.inputs());
    attention_->recall(saved.get_array<double>("attention"));
    network_.set_time(saved.get<double>("time"));
    attendance_ = {saved.get<std::int64_t>("rounds"), saved.get<std::int64_t>("updates")};
  }

  void show(const Window& window) {
    if (options_.observe) {
      options_.observe({attendance_, network_.time(), window.size, window.units, network_.outputs(),
                        [this] { return network_.energy(); }});
    }
    // The energy costs as much as several steps, so the history takes it ever more rarely.
    if (attendance_.rounds < next_record_) return;
    const std::int64_t rounds = attendance_.rounds;
    next_record_ = rounds + 1 + std::max(std::min(rounds, early_gap), rounds / rounds_per_record);
    run_.record({{"energy", network_.energy()}, {"window", static_cast<double>(window.size)}});
    const auto restless = all_sum(run_.comm(), std::ssize(network_.benefits().restless()));
    most_restless_ = std::max(most_restless_, static_cast<double>(restless));
    run_.progress(1 - static_cast<double>(restless) / most_restless_);
  }

  const RelaxOptions& options_;
  Run& run_;
  const Partition& rows_;
  std::unique_ptr<Attention> attention_;
  AnalogNetwork network_;
  Attendance attendance_;
  std::int64_t next_record_ = 0;
  double most_restless_ = 1;
};

}  // namespace

void reserve_time_to_write(Run& run, Node rows, std::size_t entries, int solutions) {
  constexpr double seconds_per_neuron = 2e-7;
  constexpr double seconds_per_entry = 2e-9;
  constexpr double share_of_reading = 0.125;  // which has shown how slow the machine is
  run.reserve(solutions *
                  (seconds_per_neuron * rows + seconds_per_entry * static_cast<double>(entries)) +
              share_of_reading * run.elapsed());
}

Relaxed descend(const Energy& energy, const Layout& layout, std::span<const double> start,
                const RelaxOptions& options, Run& run) {
  if (options.annealing == Annealing::inertial || options.annealing == Annealing::thermal) {
    throw InputError(
        "inertial and thermal dynamics anneal discrete problems; for a continuous one use "
        "`dynamics=hopfield`, flat or descent");
  }
  if (options.target || options.solutions != 1) {
    throw InputError("`target` and `solutions` apply only to maxcut, qubo and ising");
  }
  reserve_time_to_write(run, energy.couplings().rows().owned(),
                        energy.couplings().columns().size());
  const auto phase = run.phase("relax");
  static const LogEvent set_up("NeuronSetUp");
  auto setting_up = set_up.time();
  Descent descent(energy, layout, options, run);
  descent.wake(start);
  setting_up.stop();
  return descent.run();
}

}  // namespace fovea
