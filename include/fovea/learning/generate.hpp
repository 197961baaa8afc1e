#pragma once

// Series with a known law, to try learning on.

#include <cstddef>
#include <cstdint>

#include "fovea/learning/model.hpp"

namespace fovea::learning {

enum class Figure2d { circle, eight };

/// Two periods of (sin t, cos t) / 2 or of (sin t / 2, sin 2t / 4), as outputs y1 and y2.
[[nodiscard]] Series trajectory(Figure2d figure, std::size_t steps);

struct TeacherOptions {
  std::size_t neurons = 4;
  std::size_t inputs = 1;
  std::size_t outputs = 1;
  std::size_t fan_in = 0;  ///< 0 for a dense T.
  /// If positive, a neuron listens only to those this close in number, and the inputs and the
  /// readout touch only a patch in the middle of the chain.
  std::size_t reach = 0;
  double step = 0.1;
  std::uint64_t seed = 1;
};

/// A random network that is at rest until it is driven.
[[nodiscard]] Model make_teacher(const TeacherOptions& options);

struct LessonOptions {
  std::size_t steps = 1000;
  std::size_t trials = 1;
  double noise = 0;  ///< The standard deviation added to the outputs.
  std::uint64_t seed = 1;
};

[[nodiscard]] MemoryNeed memory_to_teach(const TeacherOptions& teacher,
                                         const LessonOptions& lesson);

/// A model's answer to smooth random inputs. Collective.
[[nodiscard]] Series teach(MPI_Comm comm, const Model& teacher, const LessonOptions& options);

}  // namespace fovea::learning
