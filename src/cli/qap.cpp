#include "fovea/matching/qap.hpp"

#include <fmt/core.h>

#include "cli/command.hpp"
#include "cli/result.hpp"
#include "cli/solver_options.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"

namespace fovea::cli {
namespace {

class QapCommand final : public Command {
 public:
  void declare(Options& options) override {
    constexpr int replica_limit = 4096;
    options.input("FILE", instance_path_, "the instance, in QAPLIB's .dat format");
    options.output("output", output_, "where to write the .sln file; standard output without it");
    options.file("start", start_path_, "a .sln file to improve");
    options.file("seeds", seeds_path_, "pairs to keep: facility a at location b, counted from 1");
    options
        .add("replicas", "N", solver_.replicas,
             "assignments that evolve together; ranks share them out")
        .between(1, replica_limit);
    add_effort(options, solver_.effort);
    add_seed(options, solver_.seed);
  }

  void execute(Run& run) override {
    const QapInstance instance = read(run);
    if (!run.admit(matching::qap_memory(instance))) return;
    if (size_of(run.comm()) > solver_.replicas) {
      run.warn(fmt::format("only {} ranks have work; raise --replicas to use them all",
                           solver_.replicas));
    }
    const QapAssignment answer = matching::solve_qap(instance, solver_, run);
    write_result(run, output_, [&] { return format_qap_solution(answer); });
    run.note(fmt::format("cost {}", answer.cost));
  }

 private:
  /// Rank 0 reads, so that the files may be pipes.
  QapInstance read(Run& run) {
    const auto timer = run.phase("read");
    QapInstance instance;
    agree(run.comm(), [&] {
      if (rank_of(run.comm()) != 0) return;
      TextSource source(instance_path_);
      instance = read_qap_instance(source);
      run.note(fmt::format("{}: {} facilities", instance_path_, instance.size));
      if (!start_path_.empty()) read_start(run, instance);
      if (!seeds_path_.empty())
        solver_.seeds = matching::read_qap_seeds(seeds_path_, instance.size);
    });
    broadcast(run.comm(), instance.size);
    broadcast(run.comm(), instance.flow);
    broadcast(run.comm(), instance.distance);
    broadcast(run.comm(), solver_.start);
    broadcast(run.comm(), solver_.seeds);
    return instance;
  }

  void read_start(Run& run, const QapInstance& instance) {
    TextSource source(start_path_);
    const QapSolutionFile start = read_qap_solution(source, instance);
    solver_.start = start.assignment.location;
    run.note(fmt::format("{}: cost {}, with the permutation {}", start_path_, start.assignment.cost,
                         start.inverted ? "inverted" : "as written"));
  }

  std::string instance_path_;
  std::string start_path_;
  std::string seeds_path_;
  std::string output_;
  matching::QapOptions solver_;
};

const Registration<QapCommand> qap_registration({
    .name = "qap",
    .kind = CommandKind::solver,
    .summary = "solve a quadratic assignment problem",
    .description =
        "Gives each facility i its own location p(i), for the least sum of A[i][j] B[p(i)][p(j)]. "
        "Writes the size, the cost and p, counted from 1. With --time-limit it searches for all of "
        "that time.",
    .example = "fovea qap tai100a.dat --time-limit 10 -o tai100a.sln",
});

}  // namespace
}  // namespace fovea::cli
