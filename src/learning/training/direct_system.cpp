#include <algorithm>

#include "fovea/core/comm.hpp"
#include "learning/engine/neurons.hpp"
#include "learning/engine/product.hpp"
#include "learning/linear_algebra.hpp"
#include "learning/training/damped_system.hpp"

namespace fovea::learning {
namespace {

/// Eliminates one initial state from the system, whose last row is its right-hand side.
/// Leaves in `solved` what turns the shared step into that state's: for each of its neurons a
/// column, whose last entry is the constant part.
bool eliminate(ConstRows strip, const double* gradient, Extent size, double damping, Matrix& system,
               Matrix& solved) {
  const auto [neurons, shared] = size;
  Matrix own(neurons, neurons);
  Matrix border(neurons, shared + 1);
  solved = Matrix(shared + 1, neurons);
  for (std::size_t n = 0; n < neurons; ++n) {
    std::copy_n(strip[n] + shared, neurons, own[n]);
    own[n][n] += damping;
    *std::copy_n(strip[n], shared, border[n]) = gradient[n];
    for (std::size_t i = 0; i <= shared; ++i) solved[i][n] = -border[n][i];
  }
  if (!solve_positive(neurons, own.from(), shared + 1, solved.from())) return false;
  multiply_add({shared + 1, neurons, border.stride()}, as_left(solved.from()),
               as_right(border.from()), system.from());
  return true;
}

// The initial states are eliminated one by one, so that the work grows only linearly with them.
bool solve_arrow(const Curvature& curvature, std::size_t neurons,
                 const std::vector<double>& gradient, double damping, std::vector<double>& step) {
  const std::size_t shared = curvature.shared_size;
  Matrix system(shared + 1, shared + 1);  // The last row is the gradient, and then the solution.
  for (std::size_t i = 0; i < shared; ++i) {
    std::copy_n(&curvature.shared[i * shared], shared, system[i]);
    system[i][i] += damping;
  }
  std::copy_n(gradient.data(), shared, system[shared]);
  std::vector<Matrix> solved((gradient.size() - shared) / neurons);
  for (std::size_t s = 0; s < solved.size(); ++s) {
    const ConstRows strip{&curvature.strips[s * neurons * (shared + neurons)], shared + neurons};
    if (!eliminate(strip, &gradient[shared + s * neurons], {neurons, shared}, damping, system,
                   solved[s])) {
      return false;
    }
  }
  if (!solve_positive(shared, system.from(), 1, system.from(shared))) return false;

  step.resize(gradient.size());
  for (std::size_t i = 0; i < shared; ++i) step[i] = -system[shared][i];
  for (std::size_t s = 0; s < solved.size(); ++s) {
    double* own = &step[shared + s * neurons];
    std::copy_n(solved[s][shared], neurons, own);
    for (std::size_t i = 0; i < shared; ++i) {
      for (std::size_t n = 0; n < neurons; ++n) own[n] += solved[s][i][n] * step[i];
    }
  }
  return true;
}

class DirectSystem final : public DampedSystem {
 public:
  explicit DirectSystem(Objective& objective) : objective_(objective) {}

  Assessment linearize(const Network& network, std::vector<double>& gradient) override {
    neurons_ = network.layout.neurons;
    return objective_.curvature(network, gradient, curvature_);
  }

  bool solve(const std::vector<double>& gradient, double damping,
             std::vector<double>& step) override {
    return damped_step(objective_.comm(), curvature_, neurons_, gradient, damping, step);
  }

 private:
  Objective& objective_;
  std::size_t neurons_ = 0;
  Curvature curvature_;
};

}  // namespace

// One rank solves for all: processors of different kinds would round differently.
bool damped_step(MPI_Comm comm, const Curvature& curvature, std::size_t neurons,
                 const std::vector<double>& gradient, double damping, std::vector<double>& step) {
  bool solved = rank_of(comm) == 0 && solve_arrow(curvature, neurons, gradient, damping, step);
  broadcast(comm, solved);
  if (solved) broadcast(comm, step);
  return solved;
}

std::unique_ptr<DampedSystem> make_direct_system(Objective& objective) {
  return std::make_unique<DirectSystem>(objective);
}

}  // namespace fovea::learning
