#include "fovea/core/ghosts.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <numeric>

namespace fovea {

Ghosts::Ghosts(MPI_Comm comm, const Partition& rows, std::span<const Node> wanted)
    : rows_(rows), all_{.comm = comm} {
  if (rows.ranks() == 1) return;
  for (const Node id : wanted) {
    if (!rows.owns(id)) ids_.push_back(id);
  }
  hwy::Sorter()(ids_.data(), ids_.size(), hwy::SortAscending());
  ids_.erase(std::unique(ids_.begin(), ids_.end()), ids_.end());
  ids_.shrink_to_fit();

  struct Request {
    Node id;
    Reader reader;
  };
  Outbox<Request> outbox(rows.ranks());
  Reader me{rank_of(comm), rows.owned()};
  for (const Node id : ids_) {
    outbox[rows.owner(id)].push_back({id, me});
    ++me.ghost;
  }
  const std::vector<Request> requests = exchange(comm, outbox);

  first_reader_.resize(rows.owned() + 1);
  for (const Request& request : requests) ++first_reader_[request.id - rows.first()];
  std::partial_sum(first_reader_.begin(), first_reader_.end(), first_reader_.begin());
  readers_.resize(requests.size());
  for (const Request& request : requests) {
    readers_[--first_reader_[request.id - rows.first()]] = request.reader;
  }

  std::vector<Node> read_rows;
  for (Node row = 0; row < rows.owned(); ++row) {
    if (first_reader_[row] < first_reader_[row + 1]) read_rows.push_back(row);
  }
  all_ = route(read_rows);
}

Node Ghosts::local_index(Node id) const {
  if (rows_.owns(id)) return id - rows_.first();
  return rows_.owned() + static_cast<Node>(std::ranges::lower_bound(ids_, id) - ids_.begin());
}

Route Ghosts::route(std::span<const Node> rows) const {
  Route route{.comm = all_.comm};
  if (rows_.ranks() == 1) return route;
  route.sent.resize(rows_.ranks());
  Outbox<Node> ghosts(rows_.ranks());
  for (const Node row : rows) {
    for (Node k = first_reader_[row]; k < first_reader_[row + 1]; ++k) {
      route.sent[readers_[k].rank].push_back(row);
      ghosts[readers_[k].rank].push_back(readers_[k].ghost);
    }
  }
  route.counts = exchange(route.comm, ghosts, route.received);
  return route;
}

}  // namespace fovea
