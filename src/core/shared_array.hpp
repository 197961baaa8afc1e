#pragma once

#include <mpi.h>

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "fovea/core/comm.hpp"
#include "fovea/core/large_vector.hpp"
#include "fovea/core/partition.hpp"

namespace fovea {

/// The ranks of a job, and which of them may share memory.
struct Machine {
  MPI_Comm comm = MPI_COMM_SELF;
  int ranks_per_node = 0;  ///< If positive, splits real nodes into imitated ones of this size.
};

class SharedPages;

/// Zeroed bytes that the ranks of a node share. If the node has too little shared memory, each
/// rank has a copy instead. Making and destroying it is collective.
class SharedBytes {
 public:
  SharedBytes(const Machine& machine, std::size_t size);
  ~SharedBytes();
  SharedBytes(const SharedBytes&) = delete;
  SharedBytes& operator=(const SharedBytes&) = delete;

  [[nodiscard]] std::byte* data() const { return data_; }
  [[nodiscard]] MPI_Comm comm() const { return comm_; }
  /// One rank of each other copy, which writes this rank's changes into it.
  [[nodiscard]] std::span<const int> proxies() const { return proxies_; }
  [[nodiscard]] bool has_one_copy() const { return proxies_.empty(); }

  /// Collective. Each rank's part goes into every copy, after the parts of the ranks before it.
  void fill(std::span<const std::byte> mine);
  /// Collective. Makes what was written into a copy visible to all of its readers.
  void synchronise() const;

 private:
  void find_proxies();

  MPI_Comm comm_;
  MPI_Comm sharers_ = MPI_COMM_NULL;
  std::unique_ptr<SharedPages> pages_;
  LargeVector<std::byte> private_;
  std::byte* data_ = nullptr;
  std::vector<int> proxies_;
};

/// An array that every rank reads at random, held once on each node. An element has one writer,
/// and a collective call must separate other ranks' reading from its writing.
template <Plain T>
class SharedArray {
 public:
  /// Collective. All elements are zero bytes.
  SharedArray(const Machine& machine, std::size_t size)
      : bytes_(machine, size * sizeof(T)), values_(reinterpret_cast<T*>(bytes_.data()), size) {}

  /// Collective. Joins the ranks' parts in rank order.
  SharedArray(const Machine& machine, std::span<const T> mine)
      : SharedArray(machine, all_sum(machine.comm, mine.size())) {
    assign(mine);
  }

  /// Collective. Puts the ranks' parts at the front, in rank order, once all have done reading.
  void assign(std::span<const T> mine) { bytes_.fill(std::as_bytes(mine)); }

  [[nodiscard]] const T& operator[](std::size_t index) const { return values_[index]; }
  [[nodiscard]] std::span<const T> values() const { return values_; }

  /// Other ranks see the value after the next `publish`.
  void set(Node index, const T& value) {
    values_[index] = value;
    if (!bytes_.has_one_copy()) changes_.push_back({index, value});
  }

  /// Collective.
  void publish() {
    if (!bytes_.has_one_copy()) {
      Outbox<Change> outbox(size_of(bytes_.comm()));
      for (const int proxy : bytes_.proxies()) outbox[proxy] = changes_;
      changes_.clear();
      for (const Change& change : exchange(bytes_.comm(), outbox)) {
        values_[change.index] = change.value;
      }
    }
    bytes_.synchronise();
  }

 private:
  struct Change {
    Node index;
    T value;
  };

  SharedBytes bytes_;
  std::span<T> values_;
  std::vector<Change> changes_;
};

}  // namespace fovea
