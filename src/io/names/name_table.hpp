#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "fovea/core/large_vector.hpp"
#include "fovea/core/partition.hpp"
#include "io/names/name_key.hpp"

namespace fovea {

inline constexpr Node most_nodes = 2'000'000'000;
inline constexpr const char* too_many_nodes =
    "a graph may have at most 2000000000 nodes, since ids have 32 bits: leave out isolated nodes, "
    "or split it into its components";

/// Numbers the names that one rank meets, from 0. A large table misses the cache on every look-up,
/// so names wait in a batch while their slots are fetched.
class NameTable {
 public:
  struct Slot {
    std::uint64_t key = 0;
    Node number = no_node;
    std::uint32_t text = 0;  ///< Where a long name is kept; 0 for a short one.
  };

  explicit NameTable(std::uint64_t salt) : keys_(salt) {}

  /// Has the name's number written to `destination`, if there is one, by the next `flush`.
  void request(std::string_view name, Node* destination) {
    const std::uint64_t key = keys_(name);
    __builtin_prefetch(&slots_[home(key)]);
    if (!NameKeys::is_short(name)) waiting_text_ += name;
    waiting_[waiting_count_++] = {key, destination, waiting_text_.size()};
    if (waiting_count_ == batch) flush();
  }

  void flush();

  [[nodiscard]] Node size() const { return size_; }
  [[nodiscard]] const NameKeys& keys() const { return keys_; }

  /// Gives up the filled slots, in no order. Afterwards the table serves only `long_name`.
  [[nodiscard]] LargeVector<Slot> take_slots();

  /// Searches the whole table: for messages.
  [[nodiscard]] std::string name_of(Node number) const;

  /// Empty for a short name.
  [[nodiscard]] std::string_view long_name(const Slot& slot) const;

 private:
  static constexpr std::size_t batch = 64;
  static constexpr std::size_t slots_per_line = 4;

  struct Request {
    std::uint64_t key;
    Node* destination;
    std::size_t text_end;
  };

  /// Where the search for a key starts: at the start of a cache line.
  [[nodiscard]] std::size_t home(std::uint64_t key) const {
    return key & (slots_.size() - slots_per_line);
  }
  [[nodiscard]] std::size_t likely_place(std::uint64_t key) const;
  Node number_of(std::uint64_t key, std::string_view long_text);
  std::uint32_t keep_text(std::string_view text);
  void grow();

  NameKeys keys_;
  LargeVector<Slot> slots_ = LargeVector<Slot>(8 * batch);
  LargeVector<std::uint64_t> text_{0};  ///< For each long name its size, then its bytes.
  Node size_ = 0;
  std::array<Request, batch> waiting_{};
  std::size_t waiting_count_ = 0;
  std::string waiting_text_;
};

}  // namespace fovea
