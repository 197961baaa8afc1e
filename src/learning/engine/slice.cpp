#include "learning/engine/slice.hpp"

#include <algorithm>

#include "fovea/core/comm.hpp"

namespace fovea::learning {

Partition split_neurons(MPI_Comm comm, const Layout& layout, std::size_t block) {
  if (layout.part)
    return Partition::of_sizes(comm, static_cast<Node>(layout.part->end - layout.part->first));
  std::vector<std::int64_t> work;
  for (std::size_t n = 0; n < layout.neurons; n += block) {
    const std::size_t end = std::min(n + block, layout.neurons);
    work.push_back(static_cast<std::int64_t>(layout.synapses(end) - layout.synapses(n)));
  }
  return Partition::by_work(comm, static_cast<Node>(layout.neurons), static_cast<Node>(block),
                            work);
}

Slice::Slice(MPI_Comm comm, const Layout& layout, std::size_t block)
    : comm_(comm),
      layout_(layout),
      partition_(split_neurons(comm, layout, block)),
      width_((owned() + block - 1) / block * block) {
  if (!is_shared()) return;
  std::vector<bool> heard(layout.neurons);
  for (std::size_t n = first(); n < first() + owned(); ++n) {
    for (std::size_t e = 0; e < layout.fan_in(n); ++e) heard[layout.source(n, e)] = true;
  }
  for (Node n = 0; n < partition_.total(); ++n) {
    if (heard[n] && !partition_.owns(n)) ghosts_.push_back(n);
  }
}

std::size_t Slice::ghost_column(Node neuron) const {
  if (ghosts_.size() + owned() == layout_.neurons) {
    return width_ + neuron - (neuron < partition_.first() ? 0 : owned());
  }
  return width_ + (std::ranges::lower_bound(ghosts_, neuron) - ghosts_.begin());
}

void Slice::start(const Network& network, const Record& record, double* own) const {
  take(network.initial_state(record.initial_state).data(), own);
  for (std::size_t n = 0; n < owned() && !record.displacement.empty(); ++n)
    own[n] += record.displacement[first() + n];
}

void Slice::take(const double* all, double* own) const { std::copy_n(all + first(), owned(), own); }

void Slice::give(const double* own, double* all) const {
  for (std::size_t n = 0; n < owned(); ++n) all[first() + n] += own[n];
}

void Slice::join(std::span<double> gradient) const {
  for (int rank = 0; rank < partition_.ranks() && !layout_.part; ++rank) {
    const std::size_t begin = layout_.synapses(partition_.starts()[rank]);
    const std::size_t end = layout_.synapses(partition_.starts()[rank + 1]);
    detail::broadcast(comm_, std::as_writable_bytes(gradient.subspan(begin, end - begin)), rank);
  }
  all_reduce(comm_, gradient.subspan(layout_.decay(0)), MPI_SUM);
}

PetscSF Slice::forest(std::size_t count) {
  if (count == forest_rows_) return forest_.get();
  const std::vector<std::size_t> strides = gather_each(comm_, stride());
  std::vector<PetscInt> leaves;
  std::vector<PetscSFNode> roots;
  for (std::size_t row = 0; row < count; ++row) {
    for (std::size_t g = 0; g < ghosts_.size(); ++g) {
      const int owner = partition_.owner(ghosts_[g]);
      const std::size_t root = row * strides[owner] + (ghosts_[g] - partition_.starts()[owner]);
      leaves.push_back(static_cast<PetscInt>(row * stride() + width_ + g));
      roots.push_back({owner, static_cast<PetscInt>(root)});
    }
  }
  PetscSF raw = nullptr;
  check(PetscSFCreate(comm_, &raw));
  forest_.reset(raw);
  check(PetscSFSetGraph(raw, static_cast<PetscInt>(count * stride()),
                        static_cast<PetscInt>(leaves.size()), leaves.data(), PETSC_COPY_VALUES,
                        roots.data(), PETSC_COPY_VALUES));
  forest_rows_ = count;
  return raw;
}

void Slice::spread(double* signals, std::size_t count) {
  if (!is_shared()) return;
  PetscSF plan = forest(count);
  const TrafficScope traffic(count * ghosts_.size() * sizeof(double));
  check(PetscSFBcastBegin(plan, MPI_DOUBLE, signals, signals, MPI_REPLACE));
  check(PetscSFBcastEnd(plan, MPI_DOUBLE, signals, signals, MPI_REPLACE));
}

void Slice::collect(double* signals, std::size_t count) {
  if (!is_shared()) return;
  PetscSF plan = forest(count);
  const TrafficScope traffic(count * ghosts_.size() * sizeof(double));
  check(PetscSFReduceBegin(plan, MPI_DOUBLE, signals, signals, MPI_SUM));
  check(PetscSFReduceEnd(plan, MPI_DOUBLE, signals, signals, MPI_SUM));
  for (std::size_t row = 0; row < count; ++row) {
    std::fill_n(signals + row * stride() + width_, ghosts_.size(), 0.0);
  }
}

}  // namespace fovea::learning
