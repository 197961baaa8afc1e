#include "cli/command.hpp"
#include "cli/energy_options.hpp"
#include "cli/solver_options.hpp"
#include "energy/generate.hpp"
#include "fovea/core/error.hpp"

namespace fovea::cli {
namespace {

class GenerateEnergy final : public Command {
 public:
  void declare(Options& options) override {
    auto kinds = problem_kind_names();
    std::erase_if(kinds, [](const auto& kind) { return kind.second == ProblemKind::image; });
    options.output("output", output_, "the problem; standard output without it");
    options.choice("as", recipe_.kind, kinds, "written as Gset, qbsolv, COO or Matrix Market");
    options.choice("model", recipe_.model,
                   {{"lattice", EnergyModel::lattice}, {"random", EnergyModel::random}},
                   "which pairs are coupled");
    add_sides(options, "size", size_, "a lattice's sides, or the number of variables");
    options.flag("open", recipe_.open, "the lattice does not wrap around");
    options.add("degree", "D", recipe_.degree, "mean couplings of a variable, if random").above(0);
    options.choice("couplings", recipe_.couplings,
                   {{"sign", CouplingLaw::sign},
                    {"unit", CouplingLaw::unit},
                    {"gaussian", CouplingLaw::gaussian}},
                   "-1 or 1, all 1, or standard normal");
    options.add("scale", "X", recipe_.scale, "multiplies the couplings");
    options.add("fields", "X", recipe_.fields,
                "multiplies linear terms of the same law (1; a cut has none)");
    options.output("bias", bias_, "the linear terms of a Hopfield energy, for relax --bias");
    add_seed(options, recipe_.seed);
  }

  void execute(Run& run) override {
    if (!bias_.empty() && recipe_.kind != ProblemKind::hopfield) {
      throw InputError("--bias is for --as hopfield; other files hold their own linear terms");
    }
    recipe_.sides = size_.value_or(recipe_.sides);
    require_memory(run.comm(), memory_to_write(recipe_), "this problem");
    write_energy(run.comm(), output_, recipe_);
    if (!bias_.empty()) write_energy_bias(run.comm(), bias_, recipe_);
  }

 private:
  EnergyRecipe recipe_;
  std::optional<Point> size_ = recipe_.sides;
  std::string output_;
  std::string bias_;
};

const Registration<GenerateEnergy> generate_energy_registration(
    {.name = "generate energy",
     .kind = CommandKind::tool,
     .summary = "make a lattice or a random problem for relax",
     .description =
         "Writes a max-cut, QUBO, Ising or Hopfield problem of any size, on a lattice of "
         "one to three dimensions or on a random graph.",
     .example = "fovea generate energy --as maxcut --size 100x100 -o torus.txt"});

}  // namespace
}  // namespace fovea::cli
