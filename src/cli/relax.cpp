#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "cli/command.hpp"
#include "cli/graph_options.hpp"
#include "cli/relax_settings.hpp"
#include "energy/observers.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"

namespace fovea::cli {
namespace {

class Relax final : public Command {
 public:
  void declare(Options& options) override { settings_.declare(options); }

  void execute(Run& run) override {
    require_room_for_file(run.comm(), settings_.problem);
    const ProblemReadOptions reading =
        identify_problem(run.comm(), settings_.problem, settings_.reading());
    const ProblemKind kind = reading.kind.value_or(ProblemKind::image);
    options_ = settings_.solving(kind);
    if (kind == ProblemKind::image) {
      restore_image(run);
    } else {
      relax_quadratic(reading, run);
    }
  }

 private:
  void relax_quadratic(const ProblemReadOptions& reading, Run& run) {
    const auto reading_phase = run.phase("read");
    const double idle = peak_memory();
    ProblemFile file = read_problem(run.comm(), settings_.problem, reading);
    for (const std::string& warning : file.warnings) run.warn(warning);
    for (const std::string& note : file.notes) run.note(note);
    if (!settings_.start.empty()) {
      options_.start =
          read_state(run.comm(), settings_.start, file, options_.neuron, reading.graph.decimal);
    }
    Polynomial& polynomial = file.polynomial;
    const bool logistic = options_.neuron.kind() == NeuronKind::logistic;
    polynomial.grid = settings_.grid;
    if (!run.admit(memory_need(run.comm(), polynomial, peak_memory() - idle))) return;
    if (polynomial.domain == Domain::continuous && !logistic && settings_.start.empty() &&
        !any_rank(run.comm(), !polynomial.linear.empty())) {
      run.warn("without a `bias` or a `start`, the neurons stay at the fixed point v = 0");
    }
    Quadratic problem = assemble(run.comm(), std::move(polynomial));
    watch(run, problem.layout, problem.couplings.rows,
          logistic && problem.domain == Domain::continuous ? 0 : -1);
    const Relaxed relaxed = relax(problem, options_, run);

    const auto writing_phase = run.phase("write");
    const Partition neurons = problem.couplings.rows;
    problem.couplings = {};
    write_answer(run, file.names, problem.layout, neurons, relaxed);
    run.figure("variables", std::int64_t{neurons.total()});
    conclude(run, reading.kind == ProblemKind::maxcut ? "cut" : "energy", relaxed.energy,
             relaxed.converged);
  }

  void write_answer(Run& run, const VariableNames& names, const Layout& layout,
                    const Partition& neurons, const Relaxed& relaxed) const {
    std::vector<LargeVector<double>> states;
    states.push_back(in_variable_order(run.comm(), layout, neurons, relaxed.values));
    if (options_.solutions == 1) return write_state(run.comm(), settings_.output, names, states[0]);
    std::vector<double> energies{relaxed.energy};
    for (const Solution& other : relaxed.others) {
      states.push_back(in_variable_order(run.comm(), layout, neurons, other.values));
      energies.push_back(other.energy);
    }
    write_states(run.comm(), settings_.output, names, states);
    run.note(fmt::format("{} solutions, from {} to {}", states.size(), energies.front(),
                         energies.back()));
    run.figure("solutions", std::move(energies));
  }

  /// @param reading The bytes that reading took on this rank, some of which the heap keeps.
  [[nodiscard]] MemoryNeed memory_need(MPI_Comm comm, const Polynomial& polynomial,
                                       double reading) const {
    constexpr double peak_per_reading = 1.3;
    const auto products = static_cast<double>(all_sum(comm, std::ssize(polynomial.products.edges)));
    MemoryNeed need = relax_memory(polynomial.domain, polynomial.variables, products, options_);
    need.divided =
        std::max(need.divided, peak_per_reading * all_sum(comm, reading) - need.per_rank);
    return need;
  }

  void restore_image(Run& run) {
    const auto reading_phase = run.phase("read");
    check_image_path(settings_.output);
    Image image = read_image(run.comm(), settings_.problem);
    if (image.channels > image.colours() && file_extension(settings_.output) != "png") {
      throw InputError(settings_.problem, "only PNG keeps its transparency: end -o with .png");
    }
    std::vector<bool> holes;
    if (!settings_.mask.empty()) holes = holes_of(read_image(run.comm(), settings_.mask), image);
    run.note(fmt::format("{}: {} x {} pixels, {} to inpaint", settings_.problem, image.width,
                         image.height, std::count(holes.begin(), holes.end(), true)));
    if (!run.admit(Restoration::memory(image))) return;
    const Restoration restoration(run.comm(), std::move(image), std::move(holes),
                                  settings_.restoration);
    run.note(
        fmt::format("smoothing {:.4g}, edge {:.4g}", restoration.smoothing(), restoration.edge()));
    run.figure("smoothing", restoration.smoothing());
    run.figure("edge", restoration.edge());
    watch(run, restoration.layout(), restoration.neurons(), 0);
    const Restoration::Result result = restoration.restore(options_, run);

    const auto writing_phase = run.phase("write");
    write_image(run.comm(), settings_.output, result.image);
    conclude(run, "energy", result.energy, result.converged);
  }

  void watch(Run& run, const Layout& layout, const Partition& neurons, double black) {
    if (!settings_.trace.empty()) trace_.emplace(run.comm());
    if (!settings_.frames.empty())
      frames_.emplace(run.comm(), settings_.frames, layout, neurons, black);
    if (!trace_ && !frames_) return;
    options_.observe = [this](const Snapshot& snapshot) {
      if (trace_) trace_->add(snapshot);
      if (frames_) frames_->add(snapshot);
    };
    run.also_save([this](CheckpointWriter& out) {
      if (trace_) trace_->save(out);
      if (frames_) frames_->save(out);
    });
    if (run.resumed() == nullptr) return;
    if (trace_) trace_->restore(*run.resumed());
    if (frames_) frames_->restore(*run.resumed());
  }

  void conclude(Run& run, std::string_view name, double value, bool converged) const {
    if (trace_) trace_->write(settings_.trace);
    run.figure(name, value);
    run.set_converged(converged);
    run.note(fmt::format("{} {}{}", name, value, converged ? "" : " (not at rest)"));
  }

  RelaxSettings settings_;
  RelaxOptions options_;
  std::optional<Trace> trace_;
  std::optional<Frames> frames_;
};

const Registration<Relax> relax_registration(
    {.name = "relax",
     .kind = CommandKind::solver,
     .summary = "minimise an energy: max-cut, QUBO, Ising, Hopfield, or an image's",
     .description =
         "Anneals a max-cut, QUBO or Ising problem, lets a continuous Hopfield network come to "
         "rest, or denoises and inpaints an image. The result is reported in the file's own "
         "convention.",
     .example = "fovea relax graph.txt --as maxcut --time-limit 2 -o state.csv"});

}  // namespace
}  // namespace fovea::cli
