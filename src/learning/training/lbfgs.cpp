// L-BFGS by TAO. TAO cannot save its history, so each round makes a new solver and tells it the
// last few points and gradients, which are the optimiser's memory.

#include <petsctao.h>

#include <algorithm>
#include <cmath>
#include <exception>

#include "fovea/core/petsc_vector.hpp"
#include "learning/training/optimizers.hpp"

namespace fovea::learning {
namespace {

/// The line search copes with a very high value, but not with an infinite one.
constexpr double overflow_value = 1e30;

class TaoRound {
 public:
  TaoRound(Objective& objective, Network& network, std::vector<double>& memory,
           const Observer& observe)
      : objective_(objective),
        network_(network),
        trial_(network),
        memory_(memory),
        observe_(observe),
        size_(network.parameters.size()),
        gradient_(size_),
        solution_(make_vector(PETSC_COMM_SELF, size_)) {
    std::ranges::copy(network.parameters, WriteView(solution_.get()).begin());
    Tao tao = nullptr;
    check(TaoCreate(PETSC_COMM_SELF, &tao));
    tao_.reset(tao);
    check(TaoSetType(tao, TAOBQNLS));
    check(TaoSetSolution(tao, solution_.get()));
    check(TaoSetObjectiveAndGradient(tao, nullptr, evaluate, this));
    check(TaoSetConvergenceTest(tao, after_iteration, this));
    check(TaoSetRecycleHistory(tao, PETSC_TRUE));
    Mat history = nullptr;
    check(TaoGetLMVMMatrix(tao, &history));
    check(MatLMVMSetHistorySize(history, static_cast<PetscInt>(lbfgs_history(size_))));
    check(TaoSetFromOptions(tao));
    check(TaoSetUp(tao));
    memory_.reserve(2 * size_ * (lbfgs_history(size_) + 1));
    replay(history);
  }

  bool solve() {
    check(TaoSolve(tao_.get()));
    if (failure_) std::rethrow_exception(failure_);
    return stopped_;
  }

 private:
  /// The last pair is the present point, which TAO adds itself.
  void replay(Mat history) {
    if (!memory_.empty()) memory_.resize(memory_.size() - 2 * size_);
    const Vector point = make_vector(PETSC_COMM_SELF, size_);
    const Vector gradient = make_vector(PETSC_COMM_SELF, size_);
    for (std::size_t at = 0; at < memory_.size(); at += 2 * size_) {
      std::copy_n(&memory_[at], size_, WriteView(point.get()).begin());
      std::copy_n(&memory_[at + size_], size_, WriteView(gradient.get()).begin());
      check(MatLMVMUpdate(history, point.get(), gradient.get()));
    }
  }

  void remember() {
    if (memory_.size() > 2 * size_ * lbfgs_history(size_)) {
      memory_.erase(memory_.begin(), memory_.begin() + static_cast<std::ptrdiff_t>(2 * size_));
    }
    memory_.insert(memory_.end(), trial_.parameters.begin(), trial_.parameters.end());
    memory_.insert(memory_.end(), gradient_.begin(), gradient_.end());
  }

  /// An error, such as a refused gradient, is kept until TAO has returned.
  void evaluate_trial() {
    latest_.value = HUGE_VAL;
    try {
      if (!failure_) latest_ = objective_.gradient(trial_, gradient_);
    } catch (...) {
      failure_ = std::current_exception();
    }
    if (!(latest_.value < overflow_value) || !all_finite(gradient_)) {
      latest_.value = overflow_value;
      std::ranges::fill(gradient_, 0.0);
    }
  }

  static PetscErrorCode evaluate(Tao /*tao*/, Vec point, PetscReal* value, Vec gradient,
                                 void* context) {
    return guarded([&] {
      auto& self = *static_cast<TaoRound*>(context);
      std::ranges::copy(ReadView(point), self.trial_.parameters.begin());
      self.evaluate_trial();
      *value = self.latest_.value;
      std::ranges::copy(self.gradient_, WriteView(gradient).begin());
    });
  }

  /// Also called once before the first iteration. The latest evaluation is the accepted point,
  /// unless the line search has failed.
  void judge_iteration() {
    const bool is_first = std::isinf(accepted_value_);
    if (!(latest_.value < std::min(accepted_value_, overflow_value))) {
      check(TaoSetConvergedReason(tao_.get(), TAO_DIVERGED_USER));
      return;
    }
    accepted_value_ = latest_.value;
    network_.parameters = trial_.parameters;
    remember();
    stopped_ = !is_first && !observe_(network_, latest_);
    if (stopped_) check(TaoSetConvergedReason(tao_.get(), TAO_CONVERGED_USER));
  }

  static PetscErrorCode after_iteration(Tao /*tao*/, void* context) {
    return guarded([&] { static_cast<TaoRound*>(context)->judge_iteration(); });
  }

  Objective& objective_;
  Network& network_;
  Network trial_;
  std::vector<double>& memory_;
  const Observer& observe_;
  std::size_t size_;
  std::vector<double> gradient_;
  Assessment latest_;
  double accepted_value_ = HUGE_VAL;
  bool stopped_ = false;
  std::exception_ptr failure_;
  Vector solution_;
  Handle<Tao, TaoDestroy> tao_;
};

}  // namespace

std::size_t lbfgs_history(std::size_t parameters) {
  constexpr std::size_t numbers_kept = 1'000'000;
  return std::clamp<std::size_t>(numbers_kept / parameters, 5, 30);
}

bool lbfgs(Objective& objective, Network& network, OptimizerState& state, const Observer& observe) {
  return TaoRound(objective, network, state.memory, observe).solve();
}

}  // namespace fovea::learning
