#include "run/subprocess.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

namespace fovea {
namespace {

/// A nameless file. Unlike a pipe it cannot fill up while the other side is not reading.
class Spool {
 public:
  explicit Spool(const std::string& content = "") : file_(std::tmpfile()) {
    if (!file_ || std::fputs(content.c_str(), file_.get()) < 0 || std::fflush(file_.get()) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot write a temporary file");
    }
    std::rewind(file_.get());
  }

  [[nodiscard]] int descriptor() const { return fileno(file_.get()); }

  [[nodiscard]] std::string content() const {
    std::string text(lseek(descriptor(), 0, SEEK_END), '\0');
    text.resize(std::max<ssize_t>(pread(descriptor(), text.data(), text.size(), 0), 0));
    return text;
  }

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };
  std::unique_ptr<std::FILE, Close> file_;
};

}  // namespace

std::optional<std::string> filter_through(std::string program, const std::string& input) {
  const Spool in(input);
  const Spool out;
  const Spool messages;
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_adddup2(&streams, in.descriptor(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&streams, out.descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&streams, messages.descriptor(), STDERR_FILENO);
  const std::array<char*, 2> words{program.data(), nullptr};
  pid_t child = 0;
  const int failure = posix_spawnp(&child, words[0], &streams, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&streams);
  if (failure == ENOENT) return std::nullopt;
  if (failure != 0) throw std::system_error(failure, std::generic_category(), program);

  int status = 0;
  if (waitpid(child, &status, 0) < 0 || status != 0) {
    throw std::runtime_error(program + " failed:\n" + messages.content());
  }
  return out.content();
}

}  // namespace fovea
