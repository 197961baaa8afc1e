#pragma once

// Typed collectives. Every function here but rank_of, size_of and traffic is collective.

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace fovea {

[[nodiscard]] int rank_of(MPI_Comm comm);
[[nodiscard]] int size_of(MPI_Comm comm);

/// What this process has sent to other ranks so far, and how long it has been inside MPI.
struct Traffic {
  std::int64_t bytes = 0;
  std::int64_t messages = 0;
  double seconds = 0;      ///< On the wall clock.
  double cpu_seconds = 0;  ///< Processor time, which waiting ranks spend on polling.
};
[[nodiscard]] const Traffic& traffic();

/// Books the MPI calls made during its life to `traffic()`.
class TrafficScope {
 public:
  explicit TrafficScope(std::size_t bytes, int messages = 1);
  ~TrafficScope();
  TrafficScope(const TrafficScope&) = delete;
  TrafficScope& operator=(const TrafficScope&) = delete;

 private:
  double wall_start_;
  double cpu_start_;
};

template <class T>
concept Plain = std::is_trivially_copyable_v<T>;

template <class T>
[[nodiscard]] MPI_Datatype mpi_type() {
  static_assert(std::is_arithmetic_v<T> && (sizeof(T) == 4 || sizeof(T) == 8));
  if constexpr (std::is_floating_point_v<T>) return sizeof(T) == 4 ? MPI_FLOAT : MPI_DOUBLE;
  if constexpr (std::is_signed_v<T>) return sizeof(T) == 4 ? MPI_INT32_T : MPI_INT64_T;
  return sizeof(T) == 4 ? MPI_UINT32_T : MPI_UINT64_T;
}

namespace detail {
void all_reduce(MPI_Comm comm, void* values, std::size_t count, MPI_Datatype type, MPI_Op op);
void broadcast(MPI_Comm comm, std::span<std::byte> bytes, int root);
void all_gather(MPI_Comm comm, const void* mine, std::span<const std::int64_t> counts,
                std::size_t item_size, void* all);
std::vector<std::int64_t> exchange_counts(MPI_Comm comm, std::span<const std::int64_t> sent);
void exchange(MPI_Comm comm, std::span<const std::span<const std::byte>> parcels,
              std::span<const std::int64_t> counts, std::size_t item_size, void* received);
}  // namespace detail

void barrier(MPI_Comm comm);

/// Element by element, in place. Sums of floating-point numbers depend on the rank count.
template <class T, std::size_t Extent>
void all_reduce(MPI_Comm comm, std::span<T, Extent> values, MPI_Op op) {
  detail::all_reduce(comm, values.data(), values.size(), mpi_type<T>(), op);
}

template <class T>
[[nodiscard]] T all_sum(MPI_Comm comm, T value) {
  all_reduce(comm, std::span(&value, 1), MPI_SUM);
  return value;
}

template <class T>
[[nodiscard]] T all_max(MPI_Comm comm, T value) {
  all_reduce(comm, std::span(&value, 1), MPI_MAX);
  return value;
}

template <class T>
[[nodiscard]] T all_min(MPI_Comm comm, T value) {
  all_reduce(comm, std::span(&value, 1), MPI_MIN);
  return value;
}

[[nodiscard]] inline bool any_rank(MPI_Comm comm, bool holds) {
  return all_max(comm, holds ? 1 : 0) != 0;
}

/// The sum of `value` over the ranks before this one.
[[nodiscard]] std::int64_t sum_before(MPI_Comm comm, std::int64_t value);

template <Plain T>
void broadcast(MPI_Comm comm, T& value, int root = 0) {
  detail::broadcast(comm, std::as_writable_bytes(std::span(&value, 1)), root);
}

/// For a vector or a string, which takes the size of the root's.
template <class Sequence>
requires(!Plain<Sequence> && Plain<typename Sequence::value_type>) void broadcast(MPI_Comm comm,
                                                                                  Sequence& values,
                                                                                  int root = 0) {
  std::size_t size = values.size();
  broadcast(comm, size, root);
  values.resize(size);
  detail::broadcast(comm, std::as_writable_bytes(std::span(values)), root);
}

/// Each rank's value, in rank order.
template <Plain T>
[[nodiscard]] std::vector<T> gather_each(MPI_Comm comm, const T& mine) {
  std::vector<T> all(size_of(comm));
  detail::all_gather(comm, &mine, std::vector<std::int64_t>(all.size(), 1), sizeof(T), all.data());
  return all;
}

/// Each rank's values, joined in rank order.
template <class Sequence, Plain T = std::remove_cv_t<typename Sequence::value_type>>
[[nodiscard]] std::vector<T> all_gather(MPI_Comm comm, const Sequence& mine) {
  const auto counts = gather_each(comm, static_cast<std::int64_t>(mine.size()));
  std::vector<T> all(std::reduce(counts.begin(), counts.end()));
  detail::all_gather(comm, mine.data(), counts, sizeof(T), all.data());
  return all;
}

/// Items waiting to be sent: one list for each rank.
template <Plain T>
using Outbox = std::vector<std::vector<T>>;

/// Sends `outbox[r]` to rank r, and empties the lists, which may be filled again.
/// @param[out] received What came, in the order of the senders. Its capacity is reused.
/// @return How many items came from each rank.
template <Plain T>
std::vector<std::int64_t> exchange(MPI_Comm comm, Outbox<T>& outbox, std::vector<T>& received) {
  received.clear();
  if (outbox.size() == 1) {
    received.swap(outbox.front());
    return {static_cast<std::int64_t>(received.size())};
  }
  std::vector<std::int64_t> sent;
  std::vector<std::span<const std::byte>> parcels;
  for (const auto& items : outbox) {
    sent.push_back(static_cast<std::int64_t>(items.size()));
    parcels.push_back(std::as_bytes(std::span(items)));
  }
  auto counts = detail::exchange_counts(comm, sent);
  received.resize(std::reduce(counts.begin(), counts.end()));
  detail::exchange(comm, parcels, counts, sizeof(T), received.data());
  for (auto& items : outbox) items.clear();
  return counts;
}

template <Plain T>
[[nodiscard]] std::vector<T> exchange(MPI_Comm comm, Outbox<T>& outbox) {
  std::vector<T> received;
  exchange(comm, outbox, received);
  return received;
}

/// Puts each question to the rank `owner_of(question)`, which replies with `answer(question)`.
/// @return The replies, in the order of this rank's questions.
template <Plain Question, class OwnerOf, class Answer>
[[nodiscard]] auto ask(MPI_Comm comm, std::span<const Question> questions, OwnerOf owner_of,
                       Answer answer) {
  using Reply = std::remove_cvref_t<std::invoke_result_t<Answer, const Question&>>;
  Outbox<Question> outgoing(size_of(comm));
  for (const Question& question : questions) outgoing[owner_of(question)].push_back(question);
  std::vector<Question> incoming;
  const auto asked = exchange(comm, outgoing, incoming);

  Outbox<Reply> replies(asked.size());
  auto next = incoming.begin();
  for (std::size_t rank = 0; rank < asked.size(); ++rank) {
    replies[rank].reserve(asked[rank]);
    for (std::int64_t k = 0; k < asked[rank]; ++k) replies[rank].push_back(answer(*next++));
  }
  std::vector<Reply> by_owner;
  auto position = exchange(comm, replies, by_owner);
  std::exclusive_scan(position.begin(), position.end(), position.begin(), std::int64_t{0});

  std::vector<Reply> ordered;
  ordered.reserve(questions.size());
  for (const Question& question : questions) {
    ordered.push_back(by_owner[position[owner_of(question)]++]);
  }
  return ordered;
}

}  // namespace fovea
