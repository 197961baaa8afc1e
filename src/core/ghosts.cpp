#include "fovea/core/ghosts.hpp"

#include <hwy/contrib/sort/vqsort.h>
#include <petscsf.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "fovea/core/petsc.hpp"

namespace fovea {

/// Its roots are the owned rows, and its leaves the ghosts.
class Halo {
 public:
  Halo(MPI_Comm comm, const Partition& rows, std::span<const Node> ghosts) : owned(rows.owned()) {
    std::vector<PetscSFNode> roots;
    roots.reserve(ghosts.size());
    for (const Node id : ghosts) {
      const int owner = rows.owner(id);
      roots.push_back({owner, id - rows.starts()[owner]});
    }
    PetscSF raw = nullptr;
    check(PetscSFCreate(comm, &raw));
    forest.reset(raw);
    check(PetscSFSetGraph(raw, owned, static_cast<PetscInt>(roots.size()), nullptr,
                          PETSC_COPY_VALUES, roots.data(), PETSC_COPY_VALUES));
    check(PetscSFSetFromOptions(raw));
  }

  Node owned;
  Handle<PetscSF, PetscSFDestroy> forest;
};

void Route::broadcast_halo(std::byte* local, int item_size) const {
  std::size_t items = 0;
  int messages = 0;
  for (const auto& rows : sent) {
    items += rows.size();
    messages += rows.empty() ? 0 : 1;
  }
  const TrafficScope scope(items * item_size, messages);
  MPI_Datatype item = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(item_size, MPI_UNSIGNED_CHAR, &item);
  MPI_Type_commit(&item);
  std::byte* ghosts = local + static_cast<std::size_t>(halo->owned) * item_size;
  check(PetscSFBcastBegin(halo->forest.get(), item, local, ghosts, MPI_REPLACE));
  check(PetscSFBcastEnd(halo->forest.get(), item, local, ghosts, MPI_REPLACE));
  MPI_Type_free(&item);
}

Ghosts::Ghosts(MPI_Comm comm, const Partition& rows, std::span<const Node> wanted)
    : rows_(rows), all_{.comm = comm} {
  if (rows.ranks() == 1) return;
  if (rows.total() / word_bits <= wanted.size()) {
    list_by_bitmap(wanted);
  } else {
    list_by_sorting(wanted);
  }
  find_readers();
  all_.halo = std::make_shared<const Halo>(comm, rows, ids_);
}

void Ghosts::list_by_bitmap(std::span<const Node> wanted) {
  words_.resize(rows_.total() / word_bits + 1);
  for (const Node id : wanted) {
    words_[id / word_bits].present |= static_cast<unsigned>(!rows_.owns(id)) << id % word_bits;
  }
  for (std::size_t k = 0; k < words_.size(); ++k) {
    words_[k].first_index = rows_.owned() + static_cast<Node>(ids_.size());
    for (std::uint32_t bits = words_[k].present; bits != 0; bits &= bits - 1) {
      ids_.push_back(static_cast<Node>(k * word_bits + std::countr_zero(bits)));
    }
  }
}

void Ghosts::list_by_sorting(std::span<const Node> wanted) {
  for (const Node id : wanted) {
    if (!rows_.owns(id)) ids_.push_back(id);
  }
  hwy::Sorter()(ids_.data(), ids_.size(), hwy::SortAscending());
  ids_.erase(std::unique(ids_.begin(), ids_.end()), ids_.end());
  ids_.shrink_to_fit();
}

// The answer to each rank's request is the route of all rows.
void Ghosts::find_readers() {
  Outbox<Node> outbox(rows_.ranks());
  for (const Node id : ids_) outbox[rows_.owner(id)].push_back(id);
  Outbox<Node> first_ghosts(rows_.ranks());
  Node next = rows_.owned();
  for (int rank = 0; rank < rows_.ranks(); ++rank) {
    all_.counts.push_back(std::ssize(outbox[rank]));
    first_ghosts[rank].push_back(next);
    next += static_cast<Node>(outbox[rank].size());
  }
  all_.received.resize(ids_.size());
  std::iota(all_.received.begin(), all_.received.end(), rows_.owned());
  std::vector<Node> requests;
  const std::vector<std::int64_t> asked = exchange(all_.comm, outbox, requests);
  const std::vector<Node> first_ghost = exchange(all_.comm, first_ghosts);

  first_reader_.resize(rows_.owned() + 1);
  for (Node& id : requests) ++first_reader_[id -= rows_.first()];
  std::partial_sum(first_reader_.begin(), first_reader_.end(), first_reader_.begin());
  readers_.resize(requests.size());
  auto request = requests.begin();
  for (int rank = 0; rank < rows_.ranks(); ++rank) {
    Node ghost = first_ghost[rank];
    for (const Node row : all_.sent.emplace_back(request, request + asked[rank])) {
      readers_[--first_reader_[row]] = {rank, ghost++};
    }
    request += asked[rank];
  }
}

Node Ghosts::searched_index(Node id) const {
  if (rows_.owns(id)) return id - rows_.first();
  return rows_.owned() + static_cast<Node>(std::ranges::lower_bound(ids_, id) - ids_.begin());
}

Route Ghosts::route(std::span<const Node> rows) const {
  Route route{.comm = all_.comm};
  if (rows_.ranks() == 1) return route;
  route.sent.resize(rows_.ranks());
  Outbox<Node> ghosts(rows_.ranks());
  for (int rank = 0; rank < rows_.ranks(); ++rank) {
    const std::size_t likely = 2 * rows.size() * all_.sent[rank].size() / first_reader_.size();
    route.sent[rank].reserve(likely);
    ghosts[rank].reserve(likely);
  }
  constexpr std::size_t ahead = 12;
  for (std::size_t at = 0; at < rows.size(); ++at) {
    const auto later = [&](std::size_t lead) { return rows[std::min(at + lead, rows.size() - 1)]; };
    __builtin_prefetch(&first_reader_[later(2 * ahead)]);
    __builtin_prefetch(readers_.data() + first_reader_[later(ahead)]);
    __builtin_prefetch(readers_.data() + first_reader_[later(ahead) + 1]);
    const Node row = rows[at];
    for (Node k = first_reader_[row]; k < first_reader_[row + 1]; ++k) {
      route.sent[readers_[k].rank].push_back(row);
      ghosts[readers_[k].rank].push_back(readers_[k].ghost);
    }
  }
  route.counts = exchange(route.comm, ghosts, route.received);
  return route;
}

}  // namespace fovea
