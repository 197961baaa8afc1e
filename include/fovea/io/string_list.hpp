#pragma once

#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace fovea {

/// Many short strings in one block of memory. Views last until the next `push_back`.
class StringList {
 public:
  StringList() = default;
  StringList(std::initializer_list<std::string_view> items) {
    for (const std::string_view item : items) push_back(item);
  }

  void push_back(std::string_view item) {
    bytes_.append(item);
    ends_.push_back(bytes_.size());
  }

  void clear() {
    bytes_.clear();
    ends_.clear();
  }

  [[nodiscard]] std::string_view operator[](std::size_t index) const {
    const std::size_t begin = index == 0 ? 0 : ends_[index - 1];
    return {bytes_.data() + begin, ends_[index] - begin};
  }

  [[nodiscard]] std::size_t size() const { return ends_.size(); }
  [[nodiscard]] bool empty() const { return ends_.empty(); }

  bool operator==(const StringList&) const = default;

 private:
  std::string bytes_;
  std::vector<std::size_t> ends_;
};

}  // namespace fovea
