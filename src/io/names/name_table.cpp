#include "io/names/name_table.hpp"

#include <algorithm>
#include <limits>

#include "fovea/core/error.hpp"

namespace fovea {

std::string_view NameTable::long_name(const Slot& slot) const {
  if (slot.text == 0) return {};
  return {reinterpret_cast<const char*>(&text_[slot.text + 1]), text_[slot.text]};
}

std::string NameTable::name_of(Node number) const {
  const Slot& slot = *std::ranges::find(slots_, number, &Slot::number);
  std::uint64_t storage = 0;
  return std::string(slot.text == 0 ? keys_.short_name(slot.key, storage) : long_name(slot));
}

std::uint32_t NameTable::keep_text(std::string_view text) {
  const std::size_t place = text_.size();
  if (place >= std::numeric_limits<std::uint32_t>::max()) {
    throw InputError("one rank has read over 32 GiB of different names: use more ranks");
  }
  text_.resize(place + 1 + (text.size() + sizeof(text_[0]) - 1) / sizeof(text_[0]));
  text_[place] = text.size();
  std::memcpy(&text_[place + 1], text.data(), text.size());
  return static_cast<std::uint32_t>(place);
}

/// The first slot of the key's cache line that is empty or has the key, or else the last. Found
/// without branches, since their outcomes would be random.
inline std::size_t NameTable::likely_place(std::uint64_t key) const {
  const std::size_t first = home(key);
  unsigned stops = 1U << (slots_per_line - 1);
  for (unsigned k = 0; k + 1 < slots_per_line; ++k) {
    const Slot& slot = slots_[first + k];
    stops |= (static_cast<unsigned>(slot.key == key) | static_cast<unsigned>(slot.number < 0)) << k;
  }
  return first + std::countr_zero(stops);
}

inline Node NameTable::number_of(std::uint64_t key, std::string_view long_text) {
  const std::size_t mask = slots_.size() - 1;
  for (std::size_t place = likely_place(key);; place = (place + 1) & mask) {
    Slot& slot = slots_[place];
    if (slot.number == no_node) {
      slot = {key, size_++, long_text.empty() ? 0 : keep_text(long_text)};
      return slot.number;
    }
    if (slot.key == key && long_name(slot) == long_text) return slot.number;
  }
}

void NameTable::flush() {
  if (size_ > most_nodes) throw InputError(too_many_nodes);
  if (8 * (size_ + batch) > 5 * slots_.size()) grow();
  const auto requests = std::span(waiting_).first(waiting_count_);
  if (!waiting_text_.empty()) {
    for (const Request& request : requests) {
      __builtin_prefetch(&text_[slots_[likely_place(request.key)].text]);
    }
  }
  std::size_t text_begin = 0;
  for (const Request& request : requests) {
    const std::string_view text(waiting_text_.data() + text_begin, request.text_end - text_begin);
    const Node number = number_of(request.key, text);
    if (request.destination != nullptr) *request.destination = number;
    text_begin = request.text_end;
  }
  waiting_count_ = 0;
  waiting_text_.clear();
}

LargeVector<NameTable::Slot> NameTable::take_slots() {
  // Without a branch, which half-empty slots would mislead every time.
  std::size_t filled = 0;
  for (const Slot slot : slots_) {
    slots_[filled] = slot;
    filled += slot.number == no_node ? 0 : 1;
  }
  slots_.resize(filled);
  return std::move(slots_);
}

void NameTable::grow() {
  const std::size_t mask = 2 * slots_.size() - 1;
  const LargeVector<Slot> filled = take_slots();
  slots_ = LargeVector<Slot>(mask + 1);
  for (const Slot& slot : filled) {
    std::size_t place = likely_place(slot.key);
    while (slots_[place].number != no_node) place = (place + 1) & mask;
    slots_[place] = slot;
  }
}

}  // namespace fovea
