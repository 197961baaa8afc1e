#include "fovea/energy/problem_file.hpp"

#include <gmock/gmock.h>

#include "core/graph_summary.hpp"
#include "energy/generate.hpp"
#include "fovea/core/error.hpp"
#include "io/term_file.hpp"
#include "problems.hpp"
#include "run/scratch_path.hpp"

namespace fovea {
namespace {

using testing::HasSubstr;

struct Outcome {
  double energy = 0;
  std::string state;  ///< The lines after the header, with blanks between.
};

ProblemFile problem_in(const ScratchPath& scratch, const ProblemReadOptions& options) {
  return read_problem(MPI_COMM_WORLD, scratch.path(),
                      identify_problem(MPI_COMM_WORLD, scratch.path(), options));
}

/// @param text With '/' for line ends, like `bias`.
Outcome solved(std::string text, ProblemReadOptions options = {}, std::string bias = "") {
  const ScratchPath scratch;
  std::ranges::replace(text, '/', '\n');
  std::ranges::replace(bias, '/', '\n');
  scratch.overwrite(text);
  if (!bias.empty()) {
    scratch.overwrite(bias, ".csv");
    options.bias = scratch.path() + ".csv";
  }
  ProblemFile file = problem_in(scratch, options);
  const Quadratic problem = assemble(MPI_COMM_WORLD, std::move(file.polynomial));
  const Answer answer = answer_to(problem, {});
  const Partition share = Partition::even(MPI_COMM_WORLD, file.names.size());
  write_state(MPI_COMM_WORLD, scratch.path(), file.names,
              std::span(answer.values).subspan(share.first(), share.owned()));
  std::string state = scratch.content().substr(std::string("node,value\n").size());
  std::ranges::replace(state, '\n', ' ');
  return {answer.energy, state};
}

void expect_solved(const Outcome& outcome, double energy, const char* state) {
  EXPECT_EQ(outcome.energy, energy);
  EXPECT_EQ(outcome.state, state);
}

void expect_refused(const char* cause, const std::string& text,
                    const ProblemReadOptions& options = {}, const std::string& bias = "") {
  std::string message;
  try {
    solved(text, options, bias);
  } catch (const InputError& error) {
    message = error.what();
  }
  EXPECT_THAT(message, HasSubstr(cause));
}

const ProblemReadOptions as_qubo{ProblemKind::qubo};
const ProblemReadOptions as_ising{ProblemKind::ising};
const ProblemReadOptions as_maxcut{ProblemKind::maxcut};

TEST(ProblemFile, BothOrdersOfAPairAdd) {
  expect_solved(solved("0 0 -2/1 1 -3/0 1 1.5/1 0 1.5", as_qubo), -3, "0,0 1,1 ");
  expect_solved(solved("i,j,weight/0,0,-2/1,1,-3/0,1,1.5/1,0,1.5", as_qubo), -3, "0,0 1,1 ");
  expect_solved(solved("# vartype=BINARY/0;0;-2/1;1;-3/0;1;1,5/1;0;1,5"), -3, "0,0 1,1 ");
}

TEST(ProblemFile, AMatrixMayBeATable) {  // F6
  ProblemReadOptions matrix = as_qubo;
  matrix.graph.format = GraphFormat::matrix;
  expect_refused("`format=matrix`", "-4,1,5/0,-6,2/0,0,-3", as_qubo);
  expect_refused("`format=matrix`", "0 1 2/0 0 -3/0 0 0", as_qubo);
  expect_solved(solved("-4,1,5/0,-6,2/0,0,-3", matrix), -9, "0,1 1,1 2,0 ");
  expect_solved(solved("-4,1,5,0/1,-6,2,0/0,0,-3,0/0,0,0,1", as_qubo), -8, "0,1 1,1 2,0 3,0 ");
  EXPECT_EQ(solved(",a,b/a,5,1/b,0,0", as_ising).energy, 4);
}

TEST(ProblemFile, LargeWeightsAndOffsetsCount) {  // F7, F10
  EXPECT_EQ(solved("a b 1000000000/b c 1000000000/a c 2000000000/c d 900000000", as_maxcut).energy,
            3.9e9);
  expect_solved(solved("# ObjectiveOffset 10/3 5/1 1 -3/1 2 2/2 2 -4/2 3 -1/3 3 1",
                       {.format = ProblemFormat::biqmac}),
                5, "1,0 2,1 3,1 ");
}

TEST(ProblemFile, ALabelIsANumberInAnySpelling) {
  expect_solved(solved("0.0 0 -2/1.0 1 -3/0e0 1 1.5/1.0 0 1.5", as_qubo, "node,value/1.0,2"), -2,
                "0,1 1,0 ");
}

TEST(ProblemFile, ConstantsSurviveConversion) {
  expect_solved(solved("# vartype=SPIN/0 0 1/0 1 -2"), -3, "0,-1 1,-1 ");
  expect_solved(solved("# vartype=BINARY/0 0 6/1 1 4/0 1 -8"), 0, "0,0 1,0 ");
}

TEST(ProblemFile, OneVariableOrNoCouplings) {
  expect_solved(solved("0 0 1", as_ising), -1, "0,-1 ");
  EXPECT_EQ(solved("0 1 0", as_ising).energy, 0);
}

TEST(ProblemFile, TheDiagonalOfASpinMatrixIsAConstant) {
  const Outcome outcome =
      solved("%%MatrixMarket matrix coordinate real general/2 2 2/1 1 5/1 2 1", as_ising);
  EXPECT_EQ(outcome.energy, 4);
  EXPECT_THAT(outcome.state, testing::AnyOf("1,1 2,-1 ", "1,-1 2,1 "));
}

TEST(ProblemFile, TheEnergyBelongsToTheState) {
  expect_solved(solved("0 0 -1/1 1 -2/2 2 -4/0 1 -2/1 2 3/0 2 2", as_qubo), -5, "0,1 1,1 2,0 ");
}

TEST(ProblemFile, LabelsKeepTheirGapsAndLargeCoefficientsTheirDigits) {
  expect_solved(solved("7 7 -1e0/2000000000 2000000000 -123456789012/7 30 -1/30 30 0.5", as_qubo),
                -123456789013.5, "7,1 30,1 2000000000,1 ");
}

TEST(ProblemFile, QbsolvCountsALineOnceAndOrLibraryTwice) {
  expect_solved(solved("c note/p qubo 0 3 2 1/0 0 1/1 1 1/c/0 1 -3/", {}, "node,value/2,1"), -1,
                "0,1 1,1 2,0 ");
  const std::string two = "2/2 3/1 1 -1/2 2 -1/1 2 3/1 1/1 1 7";
  expect_solved(solved(two), 4, "1,1 2,1 ");
  expect_solved(solved(two, {.instance = 2}), 7, "1,1 ");
  EXPECT_EQ(solved(two, {.maximize = false}).energy, -1);
  const std::string biq_mac = "2 3/1 1 1/2 2 1/1 2 -3";
  EXPECT_EQ(solved(biq_mac, {.format = ProblemFormat::biqmac}).energy, -4);
  EXPECT_EQ(solved(biq_mac, {ProblemKind::qubo, ProblemFormat::gset}).energy, -1);
}

TEST(ProblemFile, ACutIsTheSameInEveryFormat) {
  for (const char* triangle :
       {"4 4/1 2 1/2 3 2/1 3 4/3 3 9", "a b 1/b c 2/a c 4", "1 2 1/2 1 1/2 3 2/3 2 2/1 3 4/3 1 4",
        "3 3 1/2 1 3 4/1 1 3 2/1 4 2 2", "p edge 3 3/e 1 2 1/e 2 3 2/e 1 3 4",
        "%%MatrixMarket matrix coordinate real symmetric/3 3 3/2 1 1/3 2 2/3 1 4"}) {
    EXPECT_EQ(solved(triangle, as_maxcut).energy, 6) << triangle;
  }
}

TEST(ProblemFile, AHopfieldMatrixHasItsSignAndItsHalf) {
  const std::string matrix = "%%MatrixMarket matrix coordinate real symmetric/2 2 2/1 1 -1/2 1 0.5";
  const ScratchPath scratch;
  std::string text = matrix;
  std::ranges::replace(text, '/', '\n');
  scratch.overwrite(text);
  scratch.overwrite("Node;Value\r\n1;3,5\r\n", ".csv");
  ProblemFile file =
      problem_in(scratch, {.kind = ProblemKind::hopfield, .bias = scratch.path() + ".csv"});
  const Answer answer = answer_to(assemble(MPI_COMM_WORLD, std::move(file.polynomial)),
                                  {.neuron = Neuron(NeuronKind::linear)});
  // (I - T) v = h
  EXPECT_NEAR(answer.values[0], 2, 1e-6);
  EXPECT_NEAR(answer.values[1], 1, 1e-6);
  EXPECT_NEAR(answer.energy, -3.5, 1e-9);
}

TEST(ProblemFile, WhatIsAmbiguousNamesTheOptionThatDecides) {
  expect_refused("`as=ising`, `as=qubo`", "0 1 1");
  expect_refused("`as=maxcut`", "2 1/1 2 1");
  expect_refused("`format=biqmac`", "2 1/1 2 1", as_qubo);
  expect_refused("but `as` is qubo", "# vartype=SPIN/0 1 1", as_qubo);
  expect_refused("`instance` is 3, but the file has 1", "1/1 1/1 1 7", {.instance = 3});
}

TEST(ProblemFile, FaultsNameTheirLine) {
  expect_refused(":3: this term is also on line 2", "p qubo 0 2 0 2/0 1 1/0 1 2");
  expect_refused(":2: a coupler must have i < j", "p qubo 0 2 0 1/1 0 1");
  expect_refused("declares 1 diagonal terms, but there are 0", "p qubo 0 2 1 0/0 1 1");
  expect_refused("declares 3 terms, but there are 2", "3 3/1 2 1.000/2 3 1.000", as_maxcut);
  expect_refused(":2: expected a variable from 1 to 2", "2 1/1 3 1", as_maxcut);
  expect_refused(":2:", "0 1 1/1 2 nan", as_ising);
  expect_refused("2 x 3", "%%MatrixMarket matrix coordinate real general/2 3 1/1 3 1", as_qubo);
  expect_refused("has no variable '5'", "0 1 1", as_ising, "node,value/5,1");
  expect_refused(":2: column 'bias'", "0 1 1", as_ising, "node,bias/0,(1.5)/1,(2)");
  expect_refused(":3: this variable has a value on line 2", "0 1 1", as_ising,
                 "node,value/1,1/1,2");
}

TEST(Generate, EveryKindIsReadBackAndFollowsNoRankCount) {
  const ScratchPath scratch;
  for (const auto kind :
       {ProblemKind::maxcut, ProblemKind::qubo, ProblemKind::ising, ProblemKind::hopfield}) {
    const EnergyRecipe recipe{.kind = kind, .sides = {5, 4, 3}};
    write_energy(MPI_COMM_WORLD, scratch.path(), recipe);
    const std::string together = scratch.content();
    const Quadratic problem = assemble(MPI_COMM_WORLD, problem_in(scratch, {kind}).polynomial);
    EXPECT_EQ(count_edges(problem.couplings), 3 * 60);
    EXPECT_EQ(problem.layout.grid.value_or(Grid({1, 1, 1}, 1)).sides(), recipe.sides);
    if (rank_of(MPI_COMM_WORLD) == 0) write_energy(MPI_COMM_SELF, scratch.path(), recipe);
    EXPECT_EQ(scratch.content(), together);
  }
}

TEST(Generate, ARandomInstanceHasItsDegreeAndIsReadInSlices) {
  const ScratchPath scratch;
  const auto couplers = [&](Node size, double degree) {
    write_energy(MPI_COMM_WORLD, scratch.path(),
                 {ProblemKind::qubo, EnergyModel::random, {size, 1, 1}, false, degree});
    const TermFile file = read_terms(MPI_COMM_WORLD, scratch.path(), TermFormat::qbsolv, 1, 0);
    return static_cast<double>(all_sum(MPI_COMM_WORLD, std::ssize(file.terms.edges)) - size);
  };
  EXPECT_NEAR(couplers(1000, 8), 4000, 250);
  EXPECT_EQ(couplers(10, 9), 45);
  EXPECT_EQ(couplers(11, 99), 55);
}

}  // namespace
}  // namespace fovea
