#pragma once

#include <optional>
#include <string>

#include "cli/options.hpp"
#include "fovea/energy/problem_file.hpp"
#include "fovea/energy/relax.hpp"
#include "fovea/energy/restoration.hpp"

namespace fovea::cli {

/// The command line of `fovea relax`, and the library's options that follow from it.
class RelaxSettings {
 public:
  void declare(Options& options);

  [[nodiscard]] ProblemReadOptions reading() const;
  /// Throws InputError if an option does not apply to this kind of problem.
  [[nodiscard]] RelaxOptions solving(ProblemKind kind) const;

  std::string problem;
  std::string output;
  std::string trace;
  std::string frames;
  std::string mask;
  std::string start;
  std::optional<Point> grid;
  RestorationOptions restoration;

 private:
  enum class Dynamics { automatic, descent, hopfield, flat, inertial, thermal };

  void declare_problem(Options& options);
  void declare_dynamics(Options& options);
  void declare_attention(Options& options);
  void refuse_misplaced(ProblemKind kind) const;

  ProblemReadOptions reading_;
  RelaxOptions solving_;
  std::pair<std::optional<ProblemFormat>, GraphFormat> format_{};
  bool maximize_ = false;
  bool minimize_ = false;
  bool chose_attention_ = false;
  Dynamics dynamics_ = Dynamics::automatic;
  std::optional<double> speed_;
  NeuronKind neuron_ = NeuronKind::tanh;
  std::optional<double> temperature_;
};

}  // namespace fovea::cli
