#include "fovea/core/atomic_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <random>
#include <system_error>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"

namespace fovea {
namespace {

/// Linux's NFS client writes whole pages back unless the file has a byte-range lock, so ranks that
/// share a page would zero each other's bytes. A file system without locks (ENOSYS) is coherent.
bool lock_range(int descriptor, short type, std::int64_t offset, std::int64_t bytes) {
  struct flock range {
    .l_type = type, .l_whence = SEEK_SET, .l_start = offset, .l_len = bytes
  };
  while (fcntl(descriptor, F_SETLKW, &range) != 0) {
    if (errno != EINTR) return errno == ENOSYS || errno == EOPNOTSUPP;
  }
  return true;
}

}  // namespace

AtomicFile::AtomicFile(MPI_Comm comm, std::string path) : comm_(comm), path_(std::move(path)) {
  const bool leads = rank_of(comm_) == 0;
  if (leads) {
    std::error_code unresolved;
    target_ = std::filesystem::weakly_canonical(path_, unresolved);
    if (unresolved) target_ = path_;
    draft_ = fmt::format("{}.{:08x}.part", target_, std::random_device()());
    struct stat older {};
    const bool replaces = stat(target_.c_str(), &older) == 0;
    if (replaces && !S_ISREG(older.st_mode)) failure_ = S_ISDIR(older.st_mode) ? EISDIR : ESPIPE;
    note_failure(replaces && access(target_.c_str(), W_OK) != 0);
    if (failure_ == 0) open_draft(O_CREAT | O_EXCL);
    owns_draft_ = descriptor_ >= 0;
    // A private file stays private when it is replaced.
    if (owns_draft_ && replaces) fchmod(descriptor_, older.st_mode & ACCESSPERMS);
  }
  broadcast(comm_, draft_);
  throw_if_failed();
}

AtomicFile::~AtomicFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (owns_draft_) unlink(draft_.c_str());
}

void AtomicFile::open_draft(int flags) {
  descriptor_ = open(draft_.c_str(), O_WRONLY | O_CLOEXEC | flags, DEFFILEMODE);
  note_failure(descriptor_ < 0);
}

void AtomicFile::note_failure(bool failed) {
  if (failed && failure_ == 0) failure_ = errno;
}

void AtomicFile::throw_if_failed() const {
  if (const int failure = all_max(comm_, failure_); failure != 0) {
    throw InputError(path_, "cannot write: " + std::generic_category().message(failure));
  }
}

bool AtomicFile::reaches_writers(bool writes) {
  if (writes && descriptor_ < 0) descriptor_ = open(draft_.c_str(), O_WRONLY | O_CLOEXEC);
  const bool locks = descriptor_ >= 0 && lock_range(descriptor_, F_WRLCK, rank_of(comm_), 1) &&
                     lock_range(descriptor_, F_UNLCK, rank_of(comm_), 1);
  return !any_rank(comm_, writes && rank_of(comm_) > 0 && !locks);
}

void AtomicFile::write_at(std::int64_t offset, std::span<const std::byte> bytes) {
  if (bytes.empty()) return;
  if (descriptor_ < 0) open_draft(0);
  // Rank 0 needs no lock where none is to be had, since then no other rank writes.
  const bool locked =
      size_of(comm_) > 1 && lock_range(descriptor_, F_WRLCK, offset, std::ssize(bytes));
  note_failure(!locked && rank_of(comm_) > 0);
  while (!bytes.empty() && failure_ == 0) {
    const ssize_t written = pwrite(descriptor_, bytes.data(), bytes.size(), offset);
    note_failure(written < 0 && errno != EINTR);
    if (written <= 0) continue;
    bytes = bytes.subspan(written);
    offset += written;
  }
  if (locked) note_failure(!lock_range(descriptor_, F_UNLCK, 0, 0));
}

void AtomicFile::append(std::span<const std::byte> mine) {
  const auto size = static_cast<std::int64_t>(mine.size());
  write_at(appended_ + sum_before(comm_, size), mine);
  appended_ += all_sum(comm_, size);
}

void AtomicFile::flush() {
  if (descriptor_ >= 0) note_failure(fsync(descriptor_) != 0);
  throw_if_failed();
}

void AtomicFile::publish() {
  if (!owns_draft_) return;
  if (std::rename(draft_.c_str(), target_.c_str()) != 0) {
    throw InputError(path_, "cannot write: " + std::generic_category().message(errno));
  }
  owns_draft_ = false;
  // The new name outlasts a crash only once the folder is on disk. Not every folder can be synced.
  const auto folder = std::filesystem::absolute(target_).parent_path();
  if (const int entries = open(folder.c_str(), O_RDONLY | O_CLOEXEC); entries >= 0) {
    fsync(entries);
    close(entries);
  }
}

void AtomicFile::commit() {
  flush();
  agree(comm_, [&] { publish(); });
}

void remove_drafts_of(const std::string& path) {
  std::error_code ignored;  // They only waste space.
  const auto target = std::filesystem::weakly_canonical(std::filesystem::absolute(path), ignored);
  for (const auto& entry : std::filesystem::directory_iterator(target.parent_path(), ignored)) {
    const std::string& name = entry.path().native();
    if (name.starts_with(target.native()) &&
        fnmatch(".????????.part", &name[target.native().size()], 0) == 0) {
      std::filesystem::remove(entry, ignored);
    }
  }
}

}  // namespace fovea
