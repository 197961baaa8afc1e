#pragma once

#include <algorithm>

#include "fovea/learning/generate.hpp"
#include "fovea/learning/training.hpp"

namespace fovea::learning::fitting {

inline Model fit(const Series& series, const TrainingOptions& options,
                 const RunOptions& running = {}, MPI_Comm comm = MPI_COMM_WORLD) {
  Run run(comm, running);
  return train(series, options, run).value_or(Model{});
}

inline double error_of(const Model& model, const Series& series, std::size_t warm_up = 0) {
  const std::vector<double> predicted = predict(MPI_COMM_WORLD, model, series, warm_up);
  return std::ranges::max(prediction_errors(series, predicted, warm_up));
}

/// The answer of one small network to random inputs.
inline Series taught(const LessonOptions& options) {
  return teach(MPI_COMM_WORLD, make_teacher({.neurons = 2, .step = 0.3, .seed = 3}), options);
}

}  // namespace fovea::learning::fitting
