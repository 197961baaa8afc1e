#pragma once

// A regular file is written whole or not at all. An empty path or "-" is standard output, and
// devices and pipes are written in place. Every failure is an InputError.

#include <mpi.h>

#include <string>
#include <string_view>

namespace fovea {

/// Throws, on this rank, what writing to `path` would throw. Changes nothing.
void check_writable(const std::string& path);

/// Collective. Makes a folder and those above it, unless it is there.
void make_folder(MPI_Comm comm, const std::string& path);

/// Writes a whole file from this rank.
void write_file(const std::string& path, std::string_view content);

/// Collective. Writes each rank's `part` in rank order; rank 0 starts its own with the header.
/// Each rank writes its own part of a file that all can reach; other parts stream through rank 0.
void write_parts(MPI_Comm comm, const std::string& path, std::string_view part);

}  // namespace fovea
