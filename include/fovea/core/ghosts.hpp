#pragma once

#include <mpi.h>

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "fovea/core/comm.hpp"
#include "fovea/core/partition.hpp"

namespace fovea {

/// The exchange of all owned rows, planned once as a PetscSF.
class Halo;

/// Carries the values of some owned rows to the ranks that keep them as ghosts.
struct Route {
  MPI_Comm comm = MPI_COMM_SELF;
  Outbox<Node> sent;                 ///< For each rank, the owned rows that it reads.
  std::vector<Node> received;        ///< The ghosts that are written, as local indices.
  std::vector<std::int64_t> counts;  ///< How many of them each rank sends.
  std::shared_ptr<const Halo> halo;  ///< Set if these are all the rows.

  /// Collective. `local` holds the owned values, then the ghosts.
  template <Plain T>
  void refresh(std::span<T> local) const {
    if (sent.size() < 2) return;
    if (halo) return broadcast_halo(std::as_writable_bytes(local).data(), sizeof(T));
    Outbox<T> values(sent.size());
    std::vector<std::span<const std::byte>> parcels;
    for (std::size_t rank = 0; rank < sent.size(); ++rank) {
      values[rank].reserve(sent[rank].size());
      for (const Node row : sent[rank]) values[rank].push_back(local[row]);
      parcels.push_back(std::as_bytes(std::span(values[rank])));
    }
    std::vector<T> arrived(received.size());
    detail::exchange(comm, parcels, counts, sizeof(T), arrived.data());
    for (std::size_t k = 0; k < arrived.size(); ++k) local[received[k]] = arrived[k];
  }

  /// `refresh` through the halo, for values of any size.
  void broadcast_halo(std::byte* local, int item_size) const;
};

/// The rows of other ranks that this one reads. Local indices count the owned rows first, then
/// the ghosts in global order.
class Ghosts {
 public:
  /// Collective. @param wanted Global ids, in any order and with repeats; owned ones are ignored.
  Ghosts(MPI_Comm comm, const Partition& rows, std::span<const Node> wanted);

  [[nodiscard]] std::span<const Node> ids() const { return ids_; }
  /// Of an owned row or a ghost.
  [[nodiscard]] Node local_index(Node id) const {
    if (words_.empty()) return searched_index(id);
    const Word& word = words_[id / word_bits];
    const int below = count_bits(word.present & ((1U << id % word_bits) - 1));
    const Node as_ghost = word.first_index + below;
    const Node owned = rows_.owns(id) ? -1 : 0;  // a mask, since a branch would be a coin toss
    return as_ghost + (owned & (id - rows_.first() - as_ghost));
  }
  [[nodiscard]] Node global_id(Node local) const {
    return local < rows_.owned() ? rows_.first() + local : ids_[local - rows_.owned()];
  }

  /// The route of all owned rows.
  [[nodiscard]] const Route& all() const { return all_; }
  /// The route of `rows` alone, planned in a time that follows their number. Collective.
  [[nodiscard]] Route route(std::span<const Node> rows) const;

 private:
  struct Reader {
    int rank = 0;
    Node ghost = 0;  ///< The row's local index there.
  };

  /// Which of 32 consecutive ids are ghosts.
  struct Word {
    std::uint32_t present = 0;
    Node first_index = 0;
  };
  static constexpr unsigned word_bits = 32;

  /// Without an instruction for it, std::popcount is a call into a library.
  static int count_bits(std::uint32_t bits) {
    bits -= bits >> 1 & 0x55555555U;
    bits = (bits & 0x33333333U) + (bits >> 2 & 0x33333333U);
    return static_cast<int>(((bits + (bits >> 4)) & 0x0f0f0f0fU) * 0x01010101U >> 24);
  }

  void list_by_bitmap(std::span<const Node> wanted);
  void list_by_sorting(std::span<const Node> wanted);
  void find_readers();
  [[nodiscard]] Node searched_index(Node id) const;

  Partition rows_;
  std::vector<Node> ids_;
  std::vector<Word> words_;  ///< Over all ids; empty if that would outweigh this rank's share.
  std::vector<Node> first_reader_;  ///< For each owned row, then the end; empty on a lone rank.
  std::vector<Reader> readers_;
  Route all_;
};

}  // namespace fovea
