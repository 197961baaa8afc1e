#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace fovea {

/// A regular file that appears whole or not at all. Ranks write into a draft beside it, which
/// `commit` renames; a draft that is not committed is removed, and an older file stays as it was.
class AtomicFile {
 public:
  /// Collective. Throws InputError if the draft cannot be made.
  AtomicFile(MPI_Comm comm, std::string path);
  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  /// Collective. Whether each rank that `writes` can open and lock the draft, which on another
  /// node takes a shared file system.
  [[nodiscard]] bool reaches_writers(bool writes);
  /// Not collective. A failure, such as a full disk, is reported by `commit`.
  void write_at(std::int64_t offset, std::span<const std::byte> bytes);
  /// Collective. Adds each rank's bytes, in rank order, after those appended before.
  void append(std::span<const std::byte> mine);
  /// Collective. Throws InputError if any write failed.
  void commit();
  /// The halves of `commit`. The second, which renames the draft, works and fails on rank 0 alone.
  void flush();
  void publish();

 private:
  void open_draft(int flags);
  void note_failure(bool failed);
  void throw_if_failed() const;

  MPI_Comm comm_;
  std::string path_;
  std::string target_;  ///< `path_` with links followed.
  std::string draft_;
  bool owns_draft_ = false;
  int descriptor_ = -1;
  int failure_ = 0;  ///< The first errno.
  std::int64_t appended_ = 0;
};

/// Removes the drafts that killed processes left beside `path`.
void remove_drafts_of(const std::string& path);

}  // namespace fovea
