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

Layout own_part(MPI_Comm comm, Layout layout, const WindowOptions& window) {
  const Partition neurons =
      split_neurons(comm, layout, window.enabled ? padded(window.block_size) : lane_count);
  const auto first = static_cast<std::size_t>(neurons.first());
  layout.part = {first, first + neurons.owned()};
  return layout;
}

Network cut_to(const Layout& layout, Network network) {
  if (!layout.part) return network;
  const double* whole = network.parameters.data();
  std::vector<double> held(whole + layout.synapses_before(layout.part->first),
                           whole + layout.synapses_before(layout.part->end));
  held.insert(held.end(), whole + network.layout.decay(0), whole + network.layout.size());
  network.layout.part = layout.part;
  network.parameters = std::move(held);
  return network;
}

std::vector<double> gather_parts(MPI_Comm comm, const Layout& layout, std::vector<double> values) {
  if (!layout.part) return values;
  values.resize(ParameterSplit(comm, layout).count());
  return all_gather(comm, values);
}

ParameterSplit::ParameterSplit(MPI_Comm comm, const Layout& layout)
    : comm_(comm),
      is_part_(layout.part),
      total_(layout.whole().size()),
      rest_(layout.size() - layout.decay(0)) {
  const Partition neurons = split_neurons(comm, layout);
  const bool is_last = rank_of(comm) + 1 == size_of(comm);
  first_ = layout.synapses_before(neurons.first());
  count_ = (is_last ? total_ : layout.synapses_before(neurons.first() + neurons.owned())) - first_;
  counts_ = gather_each(comm, static_cast<std::int64_t>(count_));
}

std::size_t ParameterSplit::vectors_in(std::span<const double> parts) const {
  return all_max(comm_, count_ > 0 ? parts.size() / count_ : 0);  // A rank may own nothing.
}

void ParameterSplit::assign(Vec vector, std::span<const double> held) const {
  std::ranges::copy(part_of(held), WriteView(vector).begin());
}

void ParameterSplit::join(Vec vector, std::span<double> held) const {
  const ReadView own(vector);
  if (!is_part_) return detail::all_gather(comm_, own.data(), counts_, sizeof(double), held.data());
  std::ranges::copy(own, held.begin());
  detail::broadcast(comm_, std::as_writable_bytes(held.last(rest_)), size_of(comm_) - 1);
}

OneBlasThread::OneBlasThread() {
  if (auto* get = openblas_function<int()>("openblas_get_num_threads")) threads_ = get();
  if (threads_ > 1) set_blas_threads(1);
}

OneBlasThread::~OneBlasThread() {
  if (threads_ > 1) set_blas_threads(threads_);
}

}  // namespace fovea::learning
