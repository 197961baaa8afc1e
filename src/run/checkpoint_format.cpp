#include "run/checkpoint_format.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <optional>
#include <system_error>
#include <vector>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/run/checkpoint.hpp"

namespace fovea {
namespace {

[[noreturn]] void fail_to_read(const std::string& path) {
  throw InputError(path, "cannot read: " + std::generic_category().message(errno));
}

}  // namespace

void Checksum::add(std::span<const std::byte> more) {
  if (more.empty()) return;  // zlib takes a null pointer as a request to start again.
  crc = crc32_z(crc, reinterpret_cast<const Bytef*>(more.data()), more.size());
  bytes += std::ssize(more);
}

void Checksum::add_ranks(MPI_Comm comm, const Checksum& mine) {
  for (const Checksum& part : gather_each(comm, mine)) {
    crc = crc32_combine(crc, part.crc, part.bytes);
    bytes += part.bytes;
  }
}

RandomAccessFile::RandomAccessFile(std::string path) : path_(std::move(path)) {
  struct stat status {};
  if (stat(path_.c_str(), &status) != 0) fail_to_read(path_);
  if (!S_ISREG(status.st_mode)) {
    throw InputError(path_, "is not a regular file, which a run with a checkpoint needs");
  }
  size_ = status.st_size;
  descriptor_ = open(path_.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor_ < 0) fail_to_read(path_);
}

RandomAccessFile::~RandomAccessFile() { close(descriptor_); }

void RandomAccessFile::read(std::int64_t offset, std::span<std::byte> into) const {
  while (!into.empty()) {
    const ssize_t got = pread(descriptor_, into.data(), into.size(), offset);
    if (got < 0) fail_to_read(path_);
    if (got == 0) throw InputError(path_, "changed while it was being read");
    into = into.subspan(got);
    offset += got;
  }
}

Checksum RandomAccessFile::checksum(MPI_Comm comm, std::int64_t first) const {
  constexpr std::int64_t piece_bytes = 1 << 18;
  const std::int64_t share = (size_ - first) / size_of(comm) + 1;
  const std::int64_t begin = first + share * rank_of(comm);
  const std::int64_t end = std::min(size_, begin + share);
  Checksum mine;
  agree(comm, [&] {
    std::vector<std::byte> piece;
    for (std::int64_t at = begin; at < end; at += piece_bytes) {
      piece.resize(std::min(piece_bytes, end - at));
      read(at, piece);
      mine.add(piece);
    }
  });
  Checksum whole;
  whole.add_ranks(comm, mine);
  return whole;
}

std::string fingerprint_file(MPI_Comm comm, const std::string& path) {
  std::optional<RandomAccessFile> file;
  agree(comm, [&] { file.emplace(path); });
  const Checksum sum = file->checksum(comm, 0);
  return fmt::format("a file of {} bytes with checksum {:08x}", sum.bytes, sum.crc);
}

}  // namespace fovea
