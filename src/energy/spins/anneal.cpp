#include "energy/spins/anneal.hpp"

#include "core/random.hpp"
#include "energy/analog_network.hpp"

namespace fovea::spins {
namespace {

class ThermalAnneal final : public Anneal {
 public:
  ThermalAnneal(const IsingModel& model, Cooling cooling) : model_(model), cooling_(cooling) {}

  StageWork cool(Replicas& replicas, double progress, std::uint64_t key) override {
    // It lingers where the spins freeze, since the cold end only tidies up.
    const std::int64_t sweeps =
        model_.sweep_in_cache(replicas, cooling_.at(progress * progress), key);
    return {sweeps, sweeps * lane_count * model_.rows().owned(),
            static_cast<double>(sweeps * lane_count * std::ssize(model_.couplings().columns()))};
  }

 private:
  const IsingModel& model_;
  Cooling cooling_;
};

/// Mean-field annealing: the analog network follows its minimum as the temperature falls.
class FirstOrderAnneal final : public Anneal {
 public:
  FirstOrderAnneal(const IsingModel& model, Cooling cooling, const RelaxOptions& options,
                   Watch watch)
      : model_(model),
        cooling_(cooling),
        options_(options),
        watch_(std::move(watch)),
        network_(model.analog(), options.attention.block, options) {}

  [[nodiscard]] int lanes() const override { return 1; }
  std::span<std::byte> memory() override { return std::as_writable_bytes(network_.inputs()); }
  [[nodiscard]] std::size_t bytes_per_row() const override { return sizeof(double); }

  StageWork cool(Replicas& replicas, double progress, std::uint64_t key) override {
    // Without noise the neurons would stay on the saddle at v = 0, and all anneals be alike.
    constexpr double noise = 0.5;
    constexpr double tolerance = 1e-2;
    const double temperature = model_.unit() * cooling_.at(progress);
    const std::span<double> inputs = network_.inputs();
    for (Node row = 0; row < std::ssize(inputs); ++row) {
      const double draw = 2 * unit_interval(mix(key + model_.rows().first() + row)) - 1;
      inputs[row] += noise * temperature * draw;
    }
    network_.wake(Neuron(NeuronKind::tanh, temperature), tolerance * temperature);
    const std::int64_t attended =
        attend_one_sweep(network_, model_.comm(), options_.attention,
                         [this](const Window& window) { watch_(window, network_.outputs()); });
    for (Node row = 0; row < std::ssize(inputs); ++row) {
      replicas[row] = inputs[row] < 0 ? all_lanes : 0;
    }
    model_.couplings().ghosts().all().refresh(std::span(replicas));
    return {options_.dwell, attended * network_.steps()};
  }

 private:
  const IsingModel& model_;
  Cooling cooling_;
  const RelaxOptions& options_;
  Watch watch_;
  AnalogNetwork network_;
};

}  // namespace

std::unique_ptr<Anneal> thermal_anneal(const IsingModel& model, Cooling cooling) {
  return std::make_unique<ThermalAnneal>(model, cooling);
}

std::unique_ptr<Anneal> first_order_anneal(const IsingModel& model, Cooling cooling,
                                           const RelaxOptions& options, Watch watch) {
  return std::make_unique<FirstOrderAnneal>(model, cooling, options, std::move(watch));
}

std::int64_t attend_one_sweep(Network& network, MPI_Comm comm, const AttentionOptions& options,
                              const std::function<void(const Window&)>& after_round) {
  const Node neurons = network.benefits().units().total();
  std::int64_t mine = 0;
  attend(network, *make_attention(comm, options),
         [&](const Attendance& so_far, const Window& window) {
           mine += std::ssize(window.units);
           if (after_round) after_round(window);
           return so_far.updates < neurons;
         });
  return mine;
}

}  // namespace fovea::spins
