#include "fovea/io/output.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <optional>
#include <system_error>

#include "fovea/core/atomic_file.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"

namespace fovea {
namespace {

constexpr std::int64_t piece_bytes = 4 << 20;

/// Standard output or error, if `path` means one of them. Reopening a redirected stream by name
/// would cut or replace the file behind it.
std::optional<int> standard_stream(const std::string& path) {
  if (path.empty() || path == "-" || path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  return std::nullopt;
}

bool is_device_or_pipe(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return false;
  return path.starts_with("/dev/fd/") || !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
}

[[noreturn]] void fail_writing(const std::string& path, int error) {
  throw InputError(path.empty() ? "standard output" : path,
                   "cannot write: " + std::generic_category().message(error));
}

/// Where one rank's bytes go. A failed write is reported by `commit`, so that the other ranks
/// are not left waiting to send.
class Destination {
 public:
  explicit Destination(const std::string& path) : path_(path) {
    if (const auto stream = standard_stream(path)) {
      descriptor_ = dup(*stream);
    } else if (is_device_or_pipe(path)) {
      descriptor_ = open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    } else {
      file_.emplace(MPI_COMM_SELF, path);
    }
    if (!file_ && descriptor_ < 0) fail_writing(path, errno);
  }
  ~Destination() {
    if (descriptor_ >= 0) close(descriptor_);
  }
  Destination(const Destination&) = delete;
  Destination& operator=(const Destination&) = delete;

  void write(std::string_view bytes) {
    if (file_) return file_->append(std::as_bytes(std::span(bytes)));
    while (!bytes.empty() && failure_ == 0) {
      const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
      if (written >= 0) bytes.remove_prefix(written);
      if (written < 0 && errno != EINTR) failure_ = errno;
    }
  }

  void commit() {
    if (file_) file_->commit();
    if (failure_ != 0) fail_writing(path_, failure_);
  }

 private:
  std::string path_;
  std::optional<AtomicFile> file_;
  int descriptor_ = -1;
  int failure_ = 0;
};

}  // namespace

void check_writable(const std::string& path) {
  // Opening a pipe would wait for its reader, and closing it again would end that reader.
  if (standard_stream(path) || !is_device_or_pipe(path)) {
    const Destination trial(path);
  } else if (access(path.c_str(), W_OK) != 0) {
    fail_writing(path, errno);
  }
}

void write_file(const std::string& path, std::string_view content) {
  write_parts(MPI_COMM_SELF, path, content);
}

void write_parts(MPI_Comm comm, const std::string& path, std::string_view part) {
  std::optional<Destination> destination;
  agree(comm, [&] {
    if (rank_of(comm) == 0) destination.emplace(path).write(part);
  });

  // The parts of the other ranks form one stream, of which each round moves one piece.
  if (destination) part = {};
  const auto size = static_cast<std::int64_t>(part.size());
  const std::int64_t start = sum_before(comm, size);
  const std::int64_t total = all_sum(comm, size);
  Outbox<char> outbox(size_of(comm));
  std::vector<char> piece;
  for (std::int64_t done = 0; done < total; done += piece_bytes) {
    const std::int64_t from = std::clamp<std::int64_t>(done - start, 0, size);
    const std::int64_t to = std::clamp<std::int64_t>(done - start + piece_bytes, 0, size);
    outbox.front().assign(part.begin() + from, part.begin() + to);
    exchange(comm, outbox, piece);
    if (destination) destination->write({piece.data(), piece.size()});
  }
  agree(comm, [&] {
    if (destination) destination->commit();
  });
}

}  // namespace fovea
