// Learning from the library: fit a series, predict another, and differentiate the result.
//
//     mpirun -n 2 build/examples/learn_series

#include <cstdio>

#include "fovea/core/comm.hpp"
#include "fovea/core/petsc.hpp"
#include "fovea/learning/generate.hpp"
#include "fovea/learning/training.hpp"

namespace {

using namespace fovea::learning;

void learn_a_teacher(MPI_Comm comm) {
  const Model teacher = make_teacher({.neurons = 2, .step = 0.3, .seed = 3});
  const Series measured = teach(comm, teacher, {.steps = 400, .noise = 0.01});
  fovea::Run run(comm);
  const std::optional<Model> model = train(measured, {.neurons = 3, .starts = 2}, run);
  if (!model) return;  // Only after a dry run.

  const Series unseen = teach(comm, teacher, {.steps = 400, .seed = 2});
  const double error = prediction_errors(unseen, predict(comm, *model, unseen))[0];

  const Network& network = model->members.front().network;
  Evaluator evaluator(comm, network.layout, model->scheme,
                      {.method = GradientMethod::forward_adjoint});
  std::vector<double> gradient(network.parameters.size());
  evaluator.gradient(network, sample_all(*model, unseen), gradient);
  if (fovea::rank_of(comm) == 0) {
    std::printf("RMSE %.4f, dE/dkappa %.4f\n", error, gradient[network.layout.decay(0)]);
  }
}

}  // namespace

int main(int argc, char** argv) {
  fovea::check(PetscInitialize(&argc, &argv, nullptr, nullptr));
  learn_a_teacher(PETSC_COMM_WORLD);
  fovea::check(PetscFinalize());
}
