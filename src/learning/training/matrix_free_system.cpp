#include <petscksp.h>

#include <memory>

#include "learning/training/damped_system.hpp"
#include "learning/training/kronecker.hpp"
#include "learning/training/parameter_split.hpp"

namespace fovea::learning {
namespace {

constexpr double residual_share = 0.05;

/// A KSP with shells for the matrix and the preconditioner. It takes `-gn_ksp_` options.
class MatrixFreeSystem final : public DampedSystem {
 public:
  explicit MatrixFreeSystem(Objective& objective) : objective_(objective) {}

  Assessment linearize(const Network& network, std::vector<double>& gradient) override {
    network_ = &network;
    const Assessment here = objective_.gradient(network, gradient);
    if (!solver_) set_up(network.layout);
    if (all_finite(gradient)) preconditioner_ = kronecker_preconditioner(objective_, network);
    return here;
  }

  bool solve(const std::vector<double>& gradient, double damping,
             std::vector<double>& step) override {
    const OneBlasThread reproducible;
    damping_ = damping;
    const Vector side = split_->make_vector();
    const Vector solution = split_->make_vector();
    split_->assign(side.get(), gradient);
    check(VecScale(side.get(), -1));
    check(KSPSolve(solver_.get(), side.get(), solution.get()));
    step.resize(gradient.size());
    split_->join(solution.get(), step);
    return all_finite(step);
  }

 private:
  void set_up(const Layout& layout) {
    split_ = std::make_unique<ParameterSplit>(objective_.comm(), layout);
    in_.resize(layout.size());
    out_.resize(layout.size());
    const auto count = static_cast<PetscInt>(split_->count());
    Mat shell = nullptr;
    check(MatCreateShell(objective_.comm(), count, count, PETSC_DETERMINE, PETSC_DETERMINE, this,
                         &shell));
    const Handle<Mat, MatDestroy> owner(shell);
    check(MatShellSetOperation(shell, MATOP_MULT, reinterpret_cast<void (*)()>(times_matrix)));
    KSP solver = nullptr;
    check(KSPCreate(objective_.comm(), &solver));
    solver_.reset(solver);
    check(KSPSetOperators(solver, shell, shell));
    check(KSPSetType(solver, KSPCG));
    check(KSPSetNormType(solver, KSP_NORM_NATURAL));
    check(KSPSetTolerances(solver, residual_share, PETSC_DEFAULT, PETSC_DEFAULT,
                           most_conjugate_gradients));
    PC inverse = nullptr;
    check(KSPGetPC(solver, &inverse));
    check(PCSetType(inverse, PCSHELL));
    check(PCShellSetContext(inverse, this));
    check(PCShellSetApply(inverse, times_inverse));
    check(KSPSetOptionsPrefix(solver, "gn_"));
    check(KSPSetFromOptions(solver));
  }

  static PetscErrorCode times_matrix(Mat shell, Vec in, Vec out) {
    return guarded([&] {
      MatrixFreeSystem* self = nullptr;
      check(MatShellGetContext(shell, static_cast<void*>(&self)));
      self->split_->join(in, self->in_);
      self->objective_.curvature_times(*self->network_, self->in_, self->out_);
      self->split_->assign(out, self->out_);
      check(VecAXPY(out, self->damping_, in));
    });
  }

  static PetscErrorCode times_inverse(PC shell, Vec in, Vec out) {
    return guarded([&] {
      MatrixFreeSystem* self = nullptr;
      check(PCShellGetContext(shell, static_cast<void*>(&self)));
      self->split_->join(in, self->in_);
      self->preconditioner_(self->damping_, self->in_, self->out_);
      self->split_->assign(out, self->out_);
    });
  }

  Objective& objective_;
  const Network* network_ = nullptr;
  double damping_ = 0;
  std::unique_ptr<ParameterSplit> split_;
  Preconditioner preconditioner_;
  std::vector<double> in_;
  std::vector<double> out_;
  Handle<KSP, KSPDestroy> solver_;
};

}  // namespace

std::unique_ptr<DampedSystem> make_matrix_free_system(Objective& objective) {
  return std::make_unique<MatrixFreeSystem>(objective);
}

}  // namespace fovea::learning
