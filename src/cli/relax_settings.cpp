#include "cli/relax_settings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/energy_options.hpp"
#include "cli/graph_options.hpp"
#include "cli/solver_options.hpp"
#include "cli/spelling.hpp"
#include "fovea/core/error.hpp"

namespace fovea::cli {
namespace {

constexpr double extreme_scale = 1e50;
constexpr int most_replicas = 1 << 20;
constexpr int most_solutions = 1000;

using FormatChoice = std::pair<std::optional<ProblemFormat>, GraphFormat>;

std::vector<std::pair<std::string, FormatChoice>> problem_format_names() {
  std::vector<std::pair<std::string, FormatChoice>> names;
  for (const auto& [name, graph] : graph_format_names()) {
    std::optional<ProblemFormat> format = ProblemFormat::graph;
    if (graph == GraphFormat::automatic) format.reset();
    if (graph == GraphFormat::gset) format = ProblemFormat::gset;
    if (graph == GraphFormat::mtx || graph == GraphFormat::petsc) format = ProblemFormat::matrix;
    names.push_back({name, {format, graph}});
  }
  for (const auto& [name, format] : {std::pair{"qbsolv", ProblemFormat::qbsolv},
                                     {"coo", ProblemFormat::coo},
                                     {"orlib", ProblemFormat::orlib},
                                     {"biqmac", ProblemFormat::biqmac}}) {
    names.push_back({name, {format, GraphFormat::automatic}});
  }
  return names;
}

}  // namespace

void RelaxSettings::declare(Options& options) {
  options.input("PROBLEM", problem, "a graph, a list of terms, a matrix or an image");
  options.output("output", output, "the state as node,value, or the image (.png, .pgm, .ppm)");
  options.output("trace", trace, "energy and window after each round, as CSV");
  options.add("frames", "FOLDER", frames, "pictures of the window moving over a grid").incidental();
  options.file("start", start, "a state to improve, or a Hopfield net's cue, as node,value");
  options.add("target", "X", solving_.target, "stop at an energy or cut that is this good");
  options.add("solutions", "K", solving_.solutions, "write the K best distinct states found")
      .between(1, most_solutions);
  add_seed(options, solving_.seed);
  add_effort(options, solving_.effort);
  declare_problem(options);
  declare_dynamics(options);
  declare_attention(options);
  options.group("Reading");
  options.choice("format", format_, problem_format_names(), "if the content does not show it");
  options.add("instance", "K", reading_.instance, "of an OR-Library file").at_least(1);
  add_edge_options(options, reading_.graph);
}

void RelaxSettings::declare_problem(Options& options) {
  options.group("Problem");
  std::vector<std::pair<std::string, std::optional<ProblemKind>>> kinds;
  for (const auto& [name, kind] : problem_kind_names()) kinds.emplace_back(name, kind);
  options.choice("as", reading_.kind, kinds, "the kind of energy, if the file does not say");
  options.flag("maximize", maximize_, "seek the largest value (cuts and OR-Library files do)");
  options.flag("minimize", minimize_, "seek the smallest value (all others do)");
  options.file("bias", reading_.bias, "linear terms h, as node,value");
  add_sides(options, "grid", grid, "where the variables lie, if the couplings do not show it");
  options.file("mask", mask, "an image that is not black where pixels are to be inpainted");
  options
      .add("smoothing", "X", restoration.smoothing,
           "weight of an image's smoothness (by its noise; with --mask, known pixels stay)")
      .between(1 / extreme_scale, extreme_scale);
  options.add("edge", "X", restoration.edge, "a step that counts as an edge, where white is 1")
      .between(1 / extreme_scale, extreme_scale);
}

void RelaxSettings::declare_dynamics(Options& options) {
  options.group("Dynamics");
  options.choice("dynamics", dynamics_,
                 {{"auto", Dynamics::automatic},
                  {"descent", Dynamics::descent},
                  {"hopfield", Dynamics::hopfield},
                  {"flat", Dynamics::flat},
                  {"inertial", Dynamics::inertial},
                  {"thermal", Dynamics::thermal}},
                 "the kinetic term; auto is hopfield, or for spins the better of the last two");
  options.add("speed", "R", speed_, "descent with |dv/dt| bounded by R")
      .between(1 / extreme_scale, extreme_scale);
  options.choice("neuron", neuron_,
                 {{"tanh", NeuronKind::tanh},
                  {"logistic", NeuronKind::logistic},
                  {"linear", NeuronKind::linear}},
                 "of a Hopfield energy");
  options.add("temperature", "THETA", temperature_, "of a Hopfield energy (1)")
      .between(1 / extreme_scale, extreme_scale);
  options.add("tolerance", "X", solving_.tolerance, "|dE/dv| at which an analog neuron rests")
      .above(0);
  options.add("sweeps", "N", solving_.sweeps, "of each replica, without --time-limit").at_least(1);
  options.add("replicas", "N", solving_.replicas, "annealed in each round; 16 keep a rank busy")
      .between(1, most_replicas);
}

// The default depends on the problem, so --attention gains the choice "auto".
void RelaxSettings::declare_attention(Options& options) {
  add_attention(options, solving_.attention);
  Option& option = *std::ranges::find(options.all(), "attention", &Option::name);
  option.choices.emplace_back("auto");
  option.help += "; auto is jumping, or all for spins";
  option.set = [this, set = option.set](const std::string& word) {
    chose_attention_ = canonical(word) != "auto";
    set(chose_attention_ ? word : "jumping");
  };
  option.show = [this, show = option.show] {
    return chose_attention_ ? show() : Option::Words{"auto"};
  };
  options.add("dwell", "N", solving_.dwell, "most steps between moves of the window").at_least(1);
}

ProblemReadOptions RelaxSettings::reading() const {
  if (maximize_ && minimize_) throw InputError("give --maximize or --minimize, not both");
  ProblemReadOptions reading = reading_;
  std::tie(reading.format, reading.graph.format) = format_;
  if (maximize_ || minimize_) reading.maximize = maximize_;
  return reading;
}

void RelaxSettings::refuse_misplaced(ProblemKind kind) const {
  const bool image = kind == ProblemKind::image;
  const bool hopfield = kind == ProblemKind::hopfield;
  const bool swings = dynamics_ == Dynamics::inertial || dynamics_ == Dynamics::thermal;
  const auto refuse = [](bool misplaced, std::string_view option, std::string_view place) {
    if (misplaced) throw InputError(fmt::format("{} applies only to {}", option, place));
  };
  refuse(!image && !mask.empty(), "--mask", "an image");
  refuse(!image && (restoration.smoothing || restoration.edge), "--smoothing or --edge",
         "an image");
  refuse(image && (grid || !reading_.bias.empty() || !start.empty()), "--grid, --bias or --start",
         "a quadratic energy");
  refuse((image || hopfield) && (maximize_ || solving_.sweeps || swings),
         "--maximize, --sweeps, and inertial or thermal --dynamics", "maxcut, qubo and ising");
  refuse(!image && !hopfield && solving_.tolerance, "--tolerance", "hopfield and image");
  refuse(!hopfield && temperature_, "--temperature", "--as hopfield; anneals set their own");
  refuse(!hopfield && !image && neuron_ == NeuronKind::linear, "--neuron linear",
         "hopfield and image");
  refuse(image && neuron_ == NeuronKind::logistic, "--neuron logistic", "a quadratic energy");
  refuse(speed_ && dynamics_ != Dynamics::descent && dynamics_ != Dynamics::automatic, "--speed",
         "--dynamics descent");
  refuse(!frames.empty() && swings, "--frames", "--dynamics descent, hopfield and flat");
}

RelaxOptions RelaxSettings::solving(ProblemKind kind) const {
  refuse_misplaced(kind);
  RelaxOptions options = solving_;
  options.neuron = Neuron(neuron_, temperature_.value_or(1));
  if (dynamics_ == Dynamics::hopfield || !frames.empty()) options.kinetic = hopfield_kinetic();
  if (dynamics_ == Dynamics::flat) options.kinetic = flat_kinetic();
  if (dynamics_ == Dynamics::descent) options.kinetic = descent_kinetic();
  if (speed_) options.kinetic = bounded_descent_kinetic(*speed_);
  if (dynamics_ == Dynamics::inertial) options.annealing = Annealing::inertial;
  if (dynamics_ == Dynamics::thermal) options.annealing = Annealing::thermal;
  const AttentionOptions& attention = options.attention;
  const bool tuned = attention.count > 0 || attention.share > 0 || attention.windows > 0 ||
                     attention.limiter > 0 || attention.control != Control::exact ||
                     attention.benefit != BenefitKind::descent;
  options.windowed = attention.kind != AttentionKind::all && (chose_attention_ || tuned);
  return options;
}

}  // namespace fovea::cli
