#include "fovea/run/run.hpp"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <thread>

#include "fovea/core/error.hpp"
#include "fovea/core/petsc.hpp"
#include "fovea/core/petsc_event.hpp"
#include "fovea/run/stop.hpp"
#include "run/history.hpp"
#include "run/identity.hpp"
#include "run/petsc_log.hpp"
#include "run/scratch_path.hpp"

namespace fovea {
namespace {

using std::chrono::hours;

/// Collective.
nlohmann::json report_of(Run& run) {
  std::string text = run.report({{"seed", std::int64_t{3}}});
  broadcast(run.comm(), text);
  return nlohmann::json::parse(text);
}

bool is_last_rank() { return rank_of(MPI_COMM_WORLD) == size_of(MPI_COMM_WORLD) - 1; }

/// Adds 0 to 9 in ten rounds. The last rank asks for a stop in the round `stop_at`.
int add_up(Run& run, int stop_at) {
  std::array<int, 2> state{};
  auto& [next, sum] = state;
  if (const auto* saved = run.resumed()) saved->read_slice("state", 0, state);
  while (next < 10 && run.safe_point([&](CheckpointWriter& out) { out.put("state", state); })) {
    if (next == stop_at && is_last_rank()) request_stop();
    sum += next++;
    run.count_round();
    run.count_updates(1);
    run.record({{"sum", sum}});
  }
  return sum;
}

TEST(RunContext, OneRanksStopRequestSavesAndTheNextRunGoesOn) {
  const ScratchPath file;
  fovea::Run first(MPI_COMM_WORLD, {.checkpoint = file.path()});
  EXPECT_THROW(add_up(first, 3), Interrupted);

  fovea::Run second(MPI_COMM_WORLD, {.checkpoint = file.path()});
  EXPECT_EQ(second.resumed()->get_array<int>("state"), (std::vector{4, 6}));
  EXPECT_EQ(add_up(second, -1), 45);
  const auto report = report_of(second);
  EXPECT_EQ(report["resumed"], true);
  EXPECT_EQ(report["rounds"], 10);
  EXPECT_EQ(report["updates"], 10 * size_of(MPI_COMM_WORLD));
  EXPECT_EQ(report["history"].size(), 10U);
}

TEST(RunContext, TheReportHasThisRunsEventsByPhase) {
  const LogEvent event("TestKernel");
  for (const int calls : {2, 3}) {
    fovea::Run run(MPI_COMM_WORLD);
    for (int call = 0; call < calls; ++call) {
      const auto phase = run.phase("kernel");
      const auto timer = event.time(10);
    }
    const auto phases = report_of(run)["seconds"]["phases"];
    EXPECT_EQ(phases["kernel"]["events"]["TestKernel"]["calls"], calls);
    EXPECT_EQ(phases["kernel"]["events"]["TestKernel"]["flops"], 10 * calls * size_of(run.comm()));
    EXPECT_FALSE(phases["other"]["events"].contains("TestKernel"));
  }
}

TEST(RunContext, OneLateRankStopsAllAndNothingIsSavedAfterTheCut) {
  const ScratchPath file;
  RunOptions options{.time_limit = 3600, .checkpoint = file.path(), .checkpoint_every = 0};
  if (is_last_rank()) options.start -= hours(2);
  fovea::Run run(MPI_COMM_WORLD, options);
  int saves = 0;
  for (int round = 0; round < 3; ++round) {
    EXPECT_FALSE(run.safe_point([&](CheckpointWriter& /*out*/) { ++saves; }));
  }
  EXPECT_EQ(saves, 1);
  EXPECT_EQ(report_of(run)["timed_out"], true);
}

TEST(RunContext, AReserveBringsTheLimitForward) {
  fovea::Run run(MPI_COMM_WORLD, {.time_limit = 3600});
  EXPECT_TRUE(run.safe_point());
  run.reserve(3600);
  EXPECT_FALSE(run.safe_point());
}

TEST(RunContext, ALargeJobWaitsLongerForItsFirstSave) {
  const auto saves_after_ten_seconds = [](double bytes) {
    const ScratchPath file;
    RunOptions options{.checkpoint = file.path()};
    options.start -= std::chrono::seconds(10);
    fovea::Run run(MPI_COMM_WORLD, options);
    int saves = 0;
    EXPECT_TRUE(run.admit({.divided = bytes}));
    EXPECT_TRUE(run.safe_point([&](CheckpointWriter&) { ++saves; }));
    return saves;
  };
  EXPECT_EQ(saves_after_ten_seconds(1e6), 1);
  EXPECT_EQ(saves_after_ten_seconds(1e9), 0);
}

TEST(RunContext, AFailedPeriodicSaveDoesNotEndTheRun) {
  const ScratchPath file;
  fovea::Run run(MPI_COMM_WORLD, {.checkpoint = file.path(), .checkpoint_every = 0});
  barrier(run.comm());
  if (rank_of(run.comm()) == 0) std::filesystem::create_directories(file.path() + "/in/the/way");
  EXPECT_EQ(add_up(run, -1), 45);
  EXPECT_EQ(report_of(run)["checkpoints"], 0);
}

TEST(RunContext, RemovesOnlyTheDraftsOfKilledSaves) {
  const ScratchPath file;
  file.overwrite("half", ".0123abcd.part");
  file.overwrite("mine", ".notes");
  const fovea::Run run(MPI_COMM_WORLD, {.checkpoint = file.path()});
  EXPECT_EQ(file.files(), 1);
  EXPECT_TRUE(std::filesystem::exists(file.path() + ".notes"));
}

TEST(RunContext, ChargesTrafficToTheInnermostPhase) {
  fovea::Run run(MPI_COMM_WORLD);
  {
    const auto outer = run.phase("outer");
    const TrafficScope hundred(100, 1);
    if (is_last_rank()) {
      const auto inner = run.phase("inner");
      const TrafficScope seven(7, 2);
    }
  }
  run.figure("energy", -2.5);
  const auto report = report_of(run);
  const int ranks = size_of(MPI_COMM_WORLD);
  EXPECT_EQ(report["seconds"]["phases"]["outer"]["bytes_sent"], 100 * ranks);
  EXPECT_EQ(report["seconds"]["phases"]["inner"]["messages"], 2);
  EXPECT_EQ(report["bytes_sent"], 100 * ranks + 7);
  EXPECT_EQ(report["per_rank"]["bytes_sent"].back(), 107);
  EXPECT_EQ(report["energy"], -2.5);
  EXPECT_EQ(report["options"]["seed"], 3);
}

TEST(RunContext, ADryRunAdmitsNothingAndEstimatesMemory) {
  fovea::Run run(MPI_COMM_WORLD, {.dry_run = true});
  const MemoryEstimate idle = require_memory(MPI_COMM_WORLD, {}, "nothing");
  EXPECT_FALSE(run.admit({.divided = 6e6, .per_node = 2e6, .per_rank = 1e6}));
  const double more = report_of(run)["estimated_total_memory_bytes"].get<double>() - idle.total;
  EXPECT_NEAR(more, 8e6 + 1e6 * size_of(MPI_COMM_WORLD), 2);
}

TEST(RunContext, RefusesWhatCannotFitWithTheRemedy) {
  fovea::Run run(MPI_COMM_WORLD);
  EXPECT_TRUE(run.admit({.divided = 1e6}));
  const auto refusal = [](const char* text) {
    return testing::ThrowsMessage<InputError>(testing::HasSubstr(text));
  };
  EXPECT_THAT([&] { return run.admit({.divided = 1e15}); }, refusal("over more nodes"));
  EXPECT_THAT([&] { return run.admit({.per_node = 1e15}); }, refusal("nodes with more memory"));
}

TEST(RunHistory, StaysShortAndEvenAndKeepsTheEndsOfEachPhase) {
  constexpr int test_rounds = 10000;
  History history;
  for (int round = 0; round < test_rounds; ++round) history.add({"long", 1.0 * round, round});
  history.add({"short", test_rounds, test_rounds});
  const std::vector<History::Row> rows = history.rows();
  EXPECT_LE(rows.size(), History::most_rows_per_phase + 1);
  EXPECT_GE(rows.size(), History::most_rows_per_phase / 2);
  for (std::size_t k = 0; k + 2 < rows.size(); ++k) {
    EXPECT_EQ(rows[k].round, static_cast<std::int64_t>(k) * rows[1].round);
  }
  EXPECT_EQ(rows[rows.size() - 2].round, test_rounds - 1);
  EXPECT_EQ(rows.back().phase, "short");
}

TEST(FormatBytes, KeepsThreeDigits) {
  EXPECT_EQ(format_bytes(0), "0 B");
  EXPECT_EQ(format_bytes(999.7e6), "1 GB");
  EXPECT_EQ(format_bytes(1.254e9), "1.25 GB");
}

TEST(RunContext, OneRanksCancellationStopsAllWithOrWithoutACheckpoint) {
  const ScratchPath file;
  for (const std::string& checkpoint : {std::string(), file.path()}) {
    fovea::Run run(MPI_COMM_WORLD, {.checkpoint = checkpoint, .cancelled = is_last_rank});
    EXPECT_THROW(add_up(run, -1), Interrupted);
  }
  EXPECT_EQ(file.files(), 1);
}

TEST(RunContext, CallbacksGetMessagesAndProgress) {
  std::vector<std::string> heard;
  fovea::Run run(
      MPI_COMM_SELF,
      {.spelling = OptionSpelling::flag,
       .on_message = [&](Severity, std::string_view line) { heard.emplace_back(line); },
       .on_progress = [&](std::string_view phase, double) { heard.emplace_back(phase); }});
  const auto phase = run.phase("solve");
  run.note("not heard in a quiet run");
  run.warn("raise `time_limit`");
  run.progress(0.5);
  EXPECT_THAT(heard, testing::ElementsAre("raise --time-limit", "solve"));
}

TEST(RunContext, APhaseIsAStageOfPetscsLog) {
  fovea::Run run(MPI_COMM_WORLD);
  { const auto phase = run.phase("logged"); }
  PetscLogStage stage = -1;
  check(PetscLogStageGetId("logged", &stage));
  // Only PETSc's timer sees this.
  check(PetscLogStagePush(stage));
  std::this_thread::sleep_for(std::chrono::milliseconds(1));
  check(PetscLogStagePop());
  const double seconds = report_of(run)["seconds"]["phases"]["logged"]["max"];
  EXPECT_NEAR(seconds, all_max(run.comm(), seconds_in(stage)), 1e-6);
}

TEST(RunContext, ARunWithinARunAddsToBoth) {
  fovea::Run outer(MPI_COMM_WORLD);
  { const auto phase = outer.phase("before"); }
  fovea::Run inner(MPI_COMM_WORLD);
  { const auto phase = inner.phase("within"); }
  EXPECT_FALSE(report_of(inner)["seconds"]["phases"].contains("before"));
  EXPECT_TRUE(report_of(outer)["seconds"]["phases"].contains("within"));
}

TEST(RunContext, ACheckpointOutlivesADroppedOptionButNotAChangedOne) {
  const ScratchPath file;
  const auto open_as = [&](const Identity& identity) {
    fovea::Run run(MPI_COMM_WORLD, {.checkpoint = file.path(), .identity = identity});
    run.save_now([](CheckpointWriter& /*out*/) {});
  };
  open_as({{"--old", "1"}});
  EXPECT_THROW(open_as({{known_options, "--old --new "}}), InputError);
  EXPECT_NO_THROW(open_as({{known_options, "--new "}, {petsc_environment, "empty"}}));
  EXPECT_THROW(open_as({{petsc_environment, "-ts_type rk"}}), InputError);
}

}  // namespace
}  // namespace fovea
