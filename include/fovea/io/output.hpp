#pragma once

// A regular file is written whole or not at all. An empty path or "-" is standard output, and
// devices and pipes are written in place. Every failure is an InputError.

#include <mpi.h>

#include <list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "fovea/core/atomic_file.hpp"

namespace fovea {

/// Throws, on this rank, what writing to `path` would throw. Changes nothing.
void check_writable(const std::string& path);

/// Collective. Makes a folder and those above it, unless it is there.
void make_folder(MPI_Comm comm, const std::string& path);

enum class Publish { with_group, at_once };

/// Writes a whole file from this rank.
void write_file(const std::string& path, std::string_view content,
                Publish when = Publish::with_group);

/// Collective. Writes each rank's `part` in rank order; rank 0 starts its own with the header.
/// Each rank writes its own part of a file that all can reach; other parts stream through rank 0.
void write_parts(MPI_Comm comm, const std::string& path, std::string_view part,
                 Publish when = Publish::with_group);

/// `write_parts` in rounds, for a text that need not fit in memory. Every call is collective.
class PartWriter {
 public:
  PartWriter(MPI_Comm comm, std::string path);
  ~PartWriter();

  void append(std::string_view part);
  /// Until then, a regular file is only a draft.
  void commit(Publish when = Publish::with_group);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// While it lives, the files that this thread writes appear together or not at all, and none
/// replaces a file that was entered under another role.
class OutputGroup {
 public:
  OutputGroup();
  ~OutputGroup();
  OutputGroup(const OutputGroup&) = delete;
  OutputGroup& operator=(const OutputGroup&) = delete;

  /// Inputs are entered first. @param role Stands for the file in messages.
  void add_input(const std::string& path, const std::string& role);
  /// Throws, on this rank, if `path` is a file entered before, by any name, or cannot be written.
  void add_output(const std::string& path, const std::string& role);

  /// Collective.
  void publish(MPI_Comm comm);

 private:
  friend class PartWriter;
  struct Entry {
    std::string path;
    std::string role;
    bool is_output = false;
  };

  void refuse_overwriting(const std::string& path, const std::string& role) const;

  std::vector<Entry> entries_;
  std::list<AtomicFile> drafts_;
};

}  // namespace fovea
