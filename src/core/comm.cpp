#include "fovea/core/comm.hpp"

#include <algorithm>
#include <cstring>
#include <memory>

#include "core/processor_time.hpp"

namespace fovea {
namespace {

constexpr std::size_t largest_message = std::size_t{1} << 30;  // MPI counts in int.
constexpr int exchange_tag = 0;

Traffic& running_traffic() {
  static Traffic total;
  return total;
}

/// A duplicate of `comm` that lives as long as it does, so that fovea's messages and the caller's
/// never meet. Collective.
MPI_Comm private_duplicate(MPI_Comm comm) {
  static const int key = [] {
    const auto release = [](MPI_Comm /*owner*/, int /*key*/, void* value, void* /*state*/) {
      const std::unique_ptr<MPI_Comm> duplicate(static_cast<MPI_Comm*>(value));
      return MPI_Comm_free(duplicate.get());
    };
    int created = MPI_KEYVAL_INVALID;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, release, &created, nullptr);
    return created;
  }();
  MPI_Comm* known = nullptr;
  int found = 0;
  MPI_Comm_get_attr(comm, key, static_cast<void*>(&known), &found);
  if (found != 0) return *known;
  MPI_Comm duplicate = MPI_COMM_NULL;
  MPI_Comm_dup(comm, &duplicate);
  MPI_Comm_set_attr(comm, key, new MPI_Comm(duplicate));
  return duplicate;
}

template <class Byte, class Transfer>
void in_pieces(std::span<Byte> bytes, Transfer transfer) {
  for (std::size_t done = 0; done < bytes.size(); done += largest_message) {
    transfer(bytes.data() + done, static_cast<int>(std::min(largest_message, bytes.size() - done)));
  }
}

}  // namespace

int rank_of(MPI_Comm comm) {
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  return rank;
}

int size_of(MPI_Comm comm) {
  int size = 0;
  MPI_Comm_size(comm, &size);
  return size;
}

const Traffic& traffic() { return running_traffic(); }

TrafficScope::TrafficScope(std::size_t bytes, int messages)
    : wall_start_(MPI_Wtime()), cpu_start_(processor_seconds()) {
  running_traffic().bytes += static_cast<std::int64_t>(bytes);
  running_traffic().messages += messages;
}

TrafficScope::~TrafficScope() {
  running_traffic().seconds += MPI_Wtime() - wall_start_;
  running_traffic().cpu_seconds += processor_seconds() - cpu_start_;
}

void barrier(MPI_Comm comm) {
  if (size_of(comm) == 1) return;
  const TrafficScope scope(0);
  MPI_Barrier(comm);
}

std::int64_t sum_before(MPI_Comm comm, std::int64_t value) {
  if (size_of(comm) == 1) return 0;
  const TrafficScope scope(sizeof value);
  std::int64_t through = 0;
  MPI_Scan(&value, &through, 1, MPI_INT64_T, MPI_SUM, comm);
  return through - value;
}

namespace detail {

void all_reduce(MPI_Comm comm, void* values, std::size_t count, MPI_Datatype type, MPI_Op op) {
  if (size_of(comm) == 1) return;
  int item_size = 0;
  MPI_Type_size(type, &item_size);
  const std::span bytes(static_cast<std::byte*>(values), count * item_size);
  const TrafficScope scope(bytes.size());
  in_pieces(bytes, [&](std::byte* piece, int size) {
    MPI_Allreduce(MPI_IN_PLACE, piece, size / item_size, type, op, comm);
  });
}

void broadcast(MPI_Comm comm, std::span<std::byte> bytes, int root) {
  if (size_of(comm) == 1) return;
  const bool sends = rank_of(comm) == root;
  const TrafficScope scope(sends ? bytes.size() : 0, sends ? 1 : 0);
  in_pieces(bytes,
            [&](std::byte* piece, int size) { MPI_Bcast(piece, size, MPI_BYTE, root, comm); });
}

void all_gather(MPI_Comm comm, const void* mine, std::span<const std::int64_t> counts,
                std::size_t item_size, void* all) {
  const std::span parcel(static_cast<const std::byte*>(mine), counts[rank_of(comm)] * item_size);
  const bool equal_shares = std::ranges::count(counts, counts.front()) == std::ssize(counts);
  if (counts.size() == 1 || !equal_shares || parcel.size() > largest_message) {
    exchange(comm, std::vector(counts.size(), parcel), counts, item_size, all);
    return;
  }
  const TrafficScope scope(parcel.size() * (counts.size() - 1));
  const auto size = static_cast<int>(parcel.size());
  MPI_Allgather(mine, size, MPI_BYTE, all, size, MPI_BYTE, comm);
}

std::vector<std::int64_t> exchange_counts(MPI_Comm comm, std::span<const std::int64_t> sent) {
  const TrafficScope scope(sent.size_bytes());
  std::vector<std::int64_t> coming(sent.size());
  MPI_Alltoall(sent.data(), 1, MPI_INT64_T, coming.data(), 1, MPI_INT64_T, comm);
  return coming;
}

void exchange(MPI_Comm comm, std::span<const std::span<const std::byte>> parcels,
              std::span<const std::int64_t> counts, std::size_t item_size, void* received) {
  const int me = rank_of(comm);
  const auto ranks = static_cast<int>(parcels.size());
  std::vector<std::span<std::byte>> slots;
  auto* next = static_cast<std::byte*>(received);
  std::size_t bytes = 0;
  int messages = 0;
  for (int rank = 0; rank < ranks; ++rank) {
    slots.emplace_back(next, counts[rank] * item_size);
    next += slots.back().size();
    if (rank == me || parcels[rank].empty()) continue;
    bytes += parcels[rank].size();
    ++messages;
  }
  std::ranges::copy(parcels[me], slots[me].begin());
  if (ranks == 1) return;

  const TrafficScope scope(bytes, messages);
  comm = private_duplicate(comm);
  std::vector<MPI_Request> requests;
  for (int distance = 1; distance < ranks; ++distance) {
    const int from = (me + ranks - distance) % ranks;
    const int to = (me + distance) % ranks;
    in_pieces(slots[from], [&](std::byte* piece, int size) {
      MPI_Irecv(piece, size, MPI_BYTE, from, exchange_tag, comm, &requests.emplace_back());
    });
    in_pieces(parcels[to], [&](const std::byte* piece, int size) {
      MPI_Isend(piece, size, MPI_BYTE, to, exchange_tag, comm, &requests.emplace_back());
    });
  }
  MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
}

}  // namespace detail
}  // namespace fovea
