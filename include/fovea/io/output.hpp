#pragma once

#include <mpi.h>

#include <string>
#include <string_view>

namespace fovea {

/// A file that appears whole or not at all: text goes to a temporary file beside it, which
/// `commit` renames. An empty path or "-" is standard output; devices and pipes are written in
/// place. A path that cannot be opened is an InputError, a failed write a std::system_error.
class AtomicFile {
 public:
  explicit AtomicFile(std::string path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();  ///< Without a `commit`, leaves the old file as it was.

  /// Unbuffered: pass large pieces.
  void write(std::string_view bytes);
  void commit();

  /// Where the bytes are until `commit`, for other ranks or programs to fill. Empty if the path is
  /// written in place.
  [[nodiscard]] const std::string& temporary_path() const { return temporary_; }

 private:
  std::string path_;
  std::string target_;  ///< The path with its links followed.
  std::string temporary_;
  int descriptor_ = -1;
};

/// Throws the InputError that writing to `path` would, on this rank, and changes nothing.
void check_writable(const std::string& path);

/// Writes a whole file from this rank.
void write_file(const std::string& path, std::string_view content);

/// Collective. Writes each rank's `part` in rank order; rank 0 starts its own with the header.
/// The parts stream through rank 0 in pieces, so the file need not be visible to the others.
/// A failure is thrown on all ranks.
void write_parts(MPI_Comm comm, const std::string& path, std::string_view part);

}  // namespace fovea
