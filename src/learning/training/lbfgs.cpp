// L-BFGS by TAO. TAO cannot save its history, so each round makes a new solver and tells it the
// last few points and gradients, which are the optimiser's memory. Each rank has its part of them.

#include <petsctao.h>

#include <algorithm>
#include <cmath>
#include <exception>

#include "core/petsc_vector.hpp"
#include "core/scoped_option.hpp"
#include "fovea/core/comm.hpp"
#include "learning/training/optimizers.hpp"
#include "learning/training/parameter_split.hpp"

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
        split_(objective.comm(), network.layout),
        size_(split_.count()),
        history_(lbfgs_history(split_.total())),
        gradient_(network.parameters.size()),
        solution_(split_.make_vector()) {
    split_.assign(solution_.get(), network.parameters);
    Tao tao = nullptr;
    check(TaoCreate(objective.comm(), &tao));
    tao_.reset(tao);
    check(TaoSetType(tao, TAOBQNLS));
    check(TaoSetSolution(tao, solution_.get()));
    if (objective.learns_decays(network.layout)) bound_decays();
    check(TaoSetObjectiveAndGradient(tao, nullptr, evaluate, this));
    check(TaoSetConvergenceTest(tao, after_iteration, this));
    check(TaoSetRecycleHistory(tao, PETSC_TRUE));
    Mat history = nullptr;
    check(TaoGetLMVMMatrix(tao, &history));
    check(MatLMVMSetHistorySize(history, static_cast<PetscInt>(history_)));
    check(TaoSetFromOptions(tao));
    check(TaoSetUp(tao));
    memory_.reserve(2 * size_ * (history_ + 1));
    replay(history);
  }

  bool solve() {
    check(TaoSolve(tao_.get()));
    if (failure_) std::rethrow_exception(failure_);
    return stopped_;
  }

 private:
  void bound_decays() {
    const Layout& layout = network_.layout;
    const auto bounds = [&](double none, double decay) {
      std::vector<double> whole(layout.size(), none);
      std::fill_n(&whole[layout.decay(0)], layout.neurons,
                  std::clamp<double>(decay, PETSC_NINFINITY, PETSC_INFINITY));
      Vector vector = split_.make_vector();
      split_.assign(vector.get(), whole);
      return vector;
    };
    const Vector lower = bounds(PETSC_NINFINITY, objective_.stable_set().least_decay());
    const Vector upper = bounds(PETSC_INFINITY, objective_.stable_set().most_decay());
    check(TaoSetVariableBounds(tao_.get(), lower.get(), upper.get()));
  }

  /// The last pair is the present point, which TAO adds itself.
  void replay(Mat history) {
    pairs_ = split_.vectors_in(memory_) / 2;
    if (pairs_ > 0) memory_.resize(2 * size_ * --pairs_);
    const Vector point = split_.make_vector();
    const Vector gradient = split_.make_vector();
    for (std::size_t pair = 0; pair < pairs_; ++pair) {
      const double* values = memory_.data() + 2 * size_ * pair;
      std::copy_n(values, size_, WriteView(point.get()).begin());
      std::copy_n(values + size_, size_, WriteView(gradient.get()).begin());
      check(MatLMVMUpdate(history, point.get(), gradient.get()));
    }
  }

  void remember() {
    if (pairs_ > history_) {
      memory_.erase(memory_.begin(), memory_.begin() + static_cast<std::ptrdiff_t>(2 * size_));
    } else {
      ++pairs_;
    }
    for (const std::span<const double> part :
         {split_.part_of(trial_.parameters), split_.part_of(gradient_)}) {
      memory_.insert(memory_.end(), part.begin(), part.end());
    }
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
      self.split_.join(point, self.trial_.parameters);
      self.evaluate_trial();
      *value = self.latest_.value;
      self.split_.assign(gradient, self.gradient_);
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
  ParameterSplit split_;
  std::size_t size_;  ///< Of this rank's part.
  std::size_t history_;
  std::size_t pairs_ = 0;  ///< In the memory.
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
  const OneBlasThread reproducible;
  // Later PETSc releases round these by where the vectors happen to lie in memory.
  const ScopedOption plain_dots("-vec_mdot_use_gemv", "0");
  const ScopedOption plain_sums("-vec_maxpy_use_gemv", "0");
  return TaoRound(objective, network, state.memory, observe).solve();
}

}  // namespace fovea::learning
