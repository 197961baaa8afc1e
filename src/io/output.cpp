#include "fovea/io/output.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <functional>
#include <optional>
#include <system_error>
#include <utility>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/io/tokenizer.hpp"
#include "io/memory_files.hpp"

namespace fovea {
namespace {

constexpr std::int64_t piece_bytes = 4 << 20;

thread_local OutputGroup* current_output_group = nullptr;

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

/// Gives all parts, in order and in pieces, to `write` on rank 0.
void relay_parts(MPI_Comm comm, std::string_view part,
                 const std::function<void(std::string_view)>& write) {
  const bool leads = rank_of(comm) == 0;
  if (leads) write(std::exchange(part, {}));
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
    if (leads) write({piece.data(), piece.size()});
  }
}

bool same_file(const std::string& first, const std::string& second) {
  namespace fs = std::filesystem;
  std::error_code unknown;
  if (first == "-" || second == "-" || fs::is_other(first, unknown)) return false;
  const auto resolved = [&](auto& path) {
    return fs::weakly_canonical(fs::absolute(path), unknown);
  };
  return fs::equivalent(first, second, unknown) ||
         (resolved(first) == resolved(second) && !unknown);
}

}  // namespace

/// Standard output, a device or a pipe. A failed write is reported by `finish`, so that the other
/// ranks are not left waiting to send.
class OutputStream {
 public:
  explicit OutputStream(const std::string& path) : path_(path) {
    const auto stream = standard_stream(path);
    descriptor_ = stream ? dup(*stream) : open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    if (descriptor_ < 0) fail_writing(path, errno);
  }
  ~OutputStream() { close(descriptor_); }
  OutputStream(const OutputStream&) = delete;
  OutputStream& operator=(const OutputStream&) = delete;

  void write(std::string_view bytes) {
    while (!bytes.empty() && failure_ == 0) {
      const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
      if (written >= 0) bytes.remove_prefix(written);
      if (written < 0 && errno != EINTR) failure_ = errno;
    }
  }

  void finish() const {
    if (failure_ != 0) fail_writing(path_, failure_);
  }

 private:
  std::string path_;
  int descriptor_ = -1;
  int failure_ = 0;
};

void check_writable(const std::string& path) {
  if (memory_file(path) != nullptr) return;
  if (standard_stream(path)) {
    const OutputStream trial(path);
  } else if (!is_device_or_pipe(path)) {
    const AtomicFile trial(MPI_COMM_SELF, path);
  } else if (access(path.c_str(), W_OK) != 0) {
    // Opening a pipe would wait for its reader, and closing it again would end that reader.
    fail_writing(path, errno);
  }
}

void make_folder(MPI_Comm comm, const std::string& path) {
  agree(comm, [&] {
    std::error_code failure;
    if (rank_of(comm) == 0) std::filesystem::create_directories(path, failure);
    if (failure) throw InputError(path, "cannot make the folder: " + failure.message());
  });
}

void write_file(const std::string& path, std::string_view content, Publish when) {
  write_parts(MPI_COMM_SELF, path, content, when);
}

void write_parts(MPI_Comm comm, const std::string& path, std::string_view part, Publish when) {
  PartWriter writer(comm, path);
  writer.append(part);
  writer.commit(when);
}

struct PartWriter::State {
  MPI_Comm comm;
  std::string path;
  std::string* text = nullptr;             ///< Of a file in memory.
  std::unique_ptr<OutputStream> stream{};  ///< On rank 0.
  std::list<AtomicFile> draft{};           ///< Of a regular file.
  bool is_relayed = false;                 ///< Some rank cannot reach the draft.
  std::int64_t relayed = 0;
};

PartWriter::PartWriter(MPI_Comm comm, std::string path) : state_(new State{comm, std::move(path)}) {
  const std::string& name = state_->path;
  const bool leads = rank_of(comm) == 0;
  if (MemoryFiles::Content* file = memory_file(name)) {
    state_->text = &file->emplace<std::string>();
  } else if (any_rank(comm, leads && (standard_stream(name) || is_device_or_pipe(name)))) {
    agree(comm, [&] {
      if (leads) state_->stream = std::make_unique<OutputStream>(name);
    });
  } else {
    agree(comm, [&] {
      if (current_output_group != nullptr) current_output_group->refuse_overwriting(name, "");
    });
    state_->is_relayed = !state_->draft.emplace_back(comm, name).reaches_writers(true);
  }
}

PartWriter::~PartWriter() = default;

void PartWriter::append(std::string_view part) {
  State& out = *state_;
  if (out.text != nullptr) {
    return relay_parts(out.comm, part, [&](std::string_view piece) { *out.text += piece; });
  }
  if (out.draft.empty()) {
    relay_parts(out.comm, part, [&](std::string_view piece) { out.stream->write(piece); });
    return agree(out.comm, [&] {
      if (out.stream) out.stream->finish();
    });
  }
  AtomicFile& file = out.draft.back();
  if (out.is_relayed) {
    relay_parts(out.comm, part, [&](std::string_view piece) {
      file.write_at(out.relayed, std::as_bytes(std::span(piece)));
      out.relayed += std::ssize(piece);
    });
  } else {
    file.append(std::as_bytes(std::span(part)));
  }
  file.flush();
}

void PartWriter::commit(Publish when) {
  State& out = *state_;
  OutputGroup* const group = current_output_group;
  if (out.draft.empty()) return;
  if (group == nullptr || when == Publish::at_once) {
    return agree(out.comm, [&] { out.draft.back().publish(); });
  }
  group->entries_.push_back({out.path, "another result"});
  group->drafts_.splice(group->drafts_.end(), out.draft);
}

OutputGroup::OutputGroup() { current_output_group = this; }
OutputGroup::~OutputGroup() { current_output_group = nullptr; }

void OutputGroup::add_input(const std::string& path, const std::string& role) {
  entries_.push_back({path, "the file given as " + role});
}

void OutputGroup::add_output(const std::string& path, const std::string& role) {
  const std::string ending = lower_case(std::filesystem::path(path).extension().native()) + " ";
  const std::string_view unwritten = ".gz .bz2 .xz .zst .zip .xls .xlsx .npy .npz .mat .parquet ";
  if (ending != " " && unwritten.find(ending) != std::string_view::npos) {
    throw InputError(
        path, "fovea packs nothing and writes no such format: give " + role + " another ending");
  }
  refuse_overwriting(path, role);
  check_writable(path);
  entries_.push_back({path, "the file given as " + role, true});
}

/// Without a `role`, this is the write itself, which the entry of an output allows.
void OutputGroup::refuse_overwriting(const std::string& path, const std::string& role) const {
  for (const Entry& entry : entries_) {
    if (role.empty() && entry.is_output && entry.path == path) continue;
    if (memory_file(entry.path) != nullptr || !same_file(path, entry.path)) continue;
    throw InputError(path, (role.empty() ? "a result" : role) + " would overwrite " + entry.role);
  }
}

void OutputGroup::publish(MPI_Comm comm) {
  agree(comm, [&] { std::ranges::for_each(drafts_, &AtomicFile::publish); });
}

}  // namespace fovea
