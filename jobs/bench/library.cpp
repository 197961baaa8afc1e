// The commands of the speed table as a user of the library would write them, on the public headers
// alone. Results go to standard output.
//
//     build/bench_library match a.edges b.edges

#include <iostream>
#include <map>

#include "fovea/core/comm.hpp"
#include "fovea/core/petsc.hpp"
#include "fovea/energy/problem_file.hpp"
#include "fovea/energy/relax.hpp"
#include "fovea/io/output.hpp"
#include "fovea/learning/training.hpp"
#include "fovea/matching/match.hpp"
#include "fovea/matching/matches_file.hpp"
#include "fovea/matching/pairs_file.hpp"
#include "fovea/matching/qap.hpp"
#include "fovea/matching/score.hpp"

namespace {

using namespace fovea;
using Paths = std::vector<std::string>;

void print(const Run& run, const std::string& text) {
  write_parts(run.comm(), "-", rank_of(run.comm()) == 0 ? text : "");
}

void info_job(const Paths& paths, Run& run) {
  print(run, describe(read_graph(run.comm(), paths.at(0), {}).facts));
}

void match_job(const Paths& paths, Run& run) {
  const NamedGraph a = read_graph(run.comm(), paths.at(0), {.salt = 2});
  const NamedGraph b = read_graph(run.comm(), paths.at(1), {.salt = 3});
  matching::write_matches("-", a, b, matching::match(a.graph, b.graph, {}, {}, run), false);
}

void score_job(const Paths& paths, Run& run) {
  const NamedGraph a = read_graph(run.comm(), paths.at(0), {});
  const NamedGraph b = read_graph(run.comm(), paths.at(1), {});
  const matching::Pairs pairs = matching::read_pairs(paths.at(2), a, b);
  print(run, std::to_string(matching::score_matching(a.graph, b.graph, pairs.partners).s3()));
}

void qap_job(const Paths& paths, Run& run) {
  TextSource source(paths.at(0));
  const QapInstance instance = read_qap_instance(source);
  print(run, format_qap_solution(matching::solve_qap(instance, {.effort = Effort::fast}, run)));
}

void maxcut_job(const Paths& paths, Run& run) {
  const auto reading = identify_problem(run.comm(), paths.at(0), {.kind = ProblemKind::maxcut});
  ProblemFile file = read_problem(run.comm(), paths.at(0), reading);
  const Quadratic problem = assemble(run.comm(), std::move(file.polynomial));
  const Relaxed best = relax(problem, {}, run);
  write_state(run.comm(), "-", file.names,
              in_variable_order(run.comm(), problem.layout, problem.couplings.rows, best.values));
}

void learn_job(const Paths& paths, Run& run) {
  const auto file = learning::read_series(run.comm(), paths, {.inputs = {"u"}, .outputs = {"y"}});
  const auto model = learning::train(file.series, {.effort = Effort::fast}, run);
  if (model) print(run, to_json(*model));
}

void predict_job(const Paths& paths, Run& run) {
  const learning::Model model = learning::read_model(run.comm(), paths.at(0));
  const auto file =
      learning::read_series(run.comm(), {paths.at(1)}, columns_of(model, {.keep_labels = true}));
  print(run, predictions_to_csv(file, "", predict(run.comm(), model, file.series)));
}

void gradient_job(const Paths& paths, Run& run) {
  const learning::Model model = learning::read_model(run.comm(), paths.at(0));
  const auto file = learning::read_series(run.comm(), {paths.at(1)}, columns_of(model));
  const learning::Network& network = model.members.front().network;
  learning::Evaluator evaluator(run.comm(), network.layout, model.scheme, {.single_use = true});
  std::vector<double> gradient(network.parameters.size());
  const double loss = evaluator.gradient(network, sample_all(model, file.series), gradient).fit;
  print(run, gradient_to_json(network.layout, loss, gradient));
}

}  // namespace

int main(int argc, char** argv) try {
  const std::map<std::string, void (*)(const Paths&, Run&)> jobs{
      {"info", info_job},       {"match", match_job},      {"score", score_job},
      {"qap", qap_job},         {"relax", maxcut_job},     {"learn", learn_job},
      {"predict", predict_job}, {"gradient", gradient_job}};
  const Paths words(argv + 1, argv + argc);
  check(PetscInitializeNoArguments());
  {
    Run run(PETSC_COMM_WORLD);
    jobs.at(words.at(0))({words.begin() + 1, words.end()}, run);
  }
  check(PetscFinalize());
} catch (const std::exception& error) {
  std::cerr << "bench_library COMMAND FILE...: " << error.what() << '\n';
  return 1;
}
