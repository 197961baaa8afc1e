#pragma once

#include <unistd.h>

#include <functional>
#include <streambuf>
#include <string>

namespace fovea::cli {

/// Standard input, or a file, whose writer may fall silent. If it is given up then, it ends after
/// its last whole line.
class LiveInput final : public std::streambuf {
 public:
  /// @param gives_up Asked now and then while nothing comes.
  explicit LiveInput(std::function<bool()> gives_up) : gives_up_(std::move(gives_up)) {}
  LiveInput(const LiveInput&) = delete;
  LiveInput& operator=(const LiveInput&) = delete;
  ~LiveInput() override;

  /// Reads this in place of standard input. Throws InputError.
  void open(const std::string& path);

 protected:
  int_type underflow() override;

 private:
  [[nodiscard]] bool await_bytes() const;
  /// Adds to the buffer, and returns how much of it may now be handed out.
  [[nodiscard]] std::size_t read_more();

  std::function<bool()> gives_up_;
  std::string name_ = "standard input";
  int descriptor_ = STDIN_FILENO;
  std::string buffer_;
  bool ended_ = false;
};

}  // namespace fovea::cli
