#include "cli/live_input.hpp"

#include <fcntl.h>
#include <poll.h>

#include <cerrno>
#include <cstring>

#include "fovea/core/error.hpp"

namespace fovea::cli {
namespace {

constexpr int milliseconds_of_silence = 50;
constexpr std::size_t live_piece = std::size_t{1} << 16U;

}  // namespace

LiveInput::~LiveInput() {
  if (descriptor_ > STDIN_FILENO) close(descriptor_);
}

void LiveInput::open(const std::string& path) {
  name_ = path;
  descriptor_ = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor_ < 0) throw InputError(name_, std::strerror(errno));
}

bool LiveInput::await_bytes() const {
  pollfd input{.fd = descriptor_, .events = POLLIN};
  while (poll(&input, 1, milliseconds_of_silence) <= 0) {
    if (gives_up_()) return false;
  }
  return true;
}

std::size_t LiveInput::read_more() {
  const std::size_t held = buffer_.size();
  buffer_.resize(held + live_piece);
  const ssize_t count = read(descriptor_, &buffer_[held], live_piece);
  if (count < 0) throw InputError(name_, std::strerror(errno));
  buffer_.resize(held + count);
  ended_ = count == 0;
  // An endless line is passed on, for the reader to refuse.
  if (ended_ || held > live_piece) return buffer_.size();
  return buffer_.find_last_of("\r\n") + 1;
}

LiveInput::int_type LiveInput::underflow() {
  buffer_.erase(0, egptr() - eback());
  std::size_t ready = 0;
  while (ready == 0 && !ended_ && await_bytes()) ready = read_more();
  setg(buffer_.data(), buffer_.data(), buffer_.data() + ready);
  return ready == 0 ? traits_type::eof() : traits_type::to_int_type(buffer_.front());
}

}  // namespace fovea::cli
