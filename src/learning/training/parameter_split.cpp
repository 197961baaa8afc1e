#include "learning/training/parameter_split.hpp"

#include <dlfcn.h>

#include <algorithm>

#include "fovea/core/comm.hpp"
#include "learning/engine/slice.hpp"

namespace fovea::learning {
namespace {

/// Null unless PETSc's BLAS is OpenBLAS. The lookup begins with what this code was linked to.
template <class Function>
Function* openblas_function(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

void set_blas_threads(int count) {
  if (auto* set = openblas_function<void(int)>("openblas_set_num_threads")) set(count);
}

}  // namespace

ParameterSplit::ParameterSplit(MPI_Comm comm, const Layout& layout)
    : comm_(comm), total_(layout.size()) {
  const Partition neurons = split_neurons(comm, layout);
  const bool is_last = rank_of(comm) + 1 == size_of(comm);
  first_ = layout.synapses(neurons.first());
  count_ = (is_last ? layout.size() : layout.synapses(neurons.first() + neurons.owned())) - first_;
  counts_ = gather_each(comm, static_cast<std::int64_t>(count_));
}

std::size_t ParameterSplit::vectors_in(std::span<const double> parts) const {
  return all_max(comm_, count_ > 0 ? parts.size() / count_ : 0);  // A rank may own nothing.
}

void ParameterSplit::assign(Vec vector, std::span<const double> whole) const {
  std::ranges::copy(part_of(whole), WriteView(vector).begin());
}

void ParameterSplit::join(Vec vector, std::span<double> whole) const {
  detail::all_gather(comm_, ReadView(vector).data(), counts_, sizeof(double), whole.data());
}

OneBlasThread::OneBlasThread() {
  if (auto* get = openblas_function<int()>("openblas_get_num_threads")) threads_ = get();
  if (threads_ > 1) set_blas_threads(1);
}

OneBlasThread::~OneBlasThread() {
  if (threads_ > 1) set_blas_threads(threads_);
}

}  // namespace fovea::learning
