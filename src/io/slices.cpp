#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <exception>
#include <filesystem>
#include <fstream>
#include <optional>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/io/text_source.hpp"

namespace fovea {
namespace {

std::uint64_t checksum_of_file(const std::string& path) {
  constexpr std::size_t piece_bytes = 1 << 20;
  std::ifstream file(path, std::ios::binary);
  std::vector<char> piece(piece_bytes);
  std::uint64_t sum = 0;
  while (file.read(piece.data(), std::ssize(piece)).gcount() > 0) {
    sum = crc32_z(sum, reinterpret_cast<const Bytef*>(piece.data()), file.gcount());
  }
  return sum;
}

/// Collective. Hosts may each have their own copy of a file, and slices of unlike ones must not be
/// joined. Only copies that differ in size or time are read for this, each by one rank.
void require_same_file(MPI_Comm comm, const std::string& path) {
  std::error_code unknown;
  const std::array<std::int64_t, 2> stamp{
      static_cast<std::int64_t>(std::filesystem::file_size(path, unknown)),
      std::filesystem::last_write_time(path, unknown).time_since_epoch().count()};
  const auto stamps = gather_each(comm, stamp);
  if (std::ranges::count(stamps, stamp) == size_of(comm)) return;
  const bool checks =
      !unknown && std::ranges::find(stamps, stamp) - stamps.begin() == rank_of(comm);
  const std::uint64_t mine = checks ? checksum_of_file(path) : 0;
  std::uint64_t first = mine;
  broadcast(comm, first);
  agree(comm, [&] {
    if (!checks || mine == first) return;
    throw InputError(
        path, fmt::format("the copy that rank {} sees differs from rank 0's", rank_of(comm)));
  });
}

}  // namespace

class SlicedReading {
 public:
  SlicedReading(MPI_Comm comm, const std::string& path) : comm_(comm), path_(path) {
    agree(comm_, [&] {
      if (rank_of(comm_) == 0) source_.emplace(path_);
    });
  }

  [[nodiscard]] bool can_share(std::int64_t threshold) const {
    const bool plain = source_ && !source_->compressed_ && source_->size_ >= threshold;
    return size_of(comm_) > 1 && any_rank(comm_, plain);
  }

  /// False if a record spans two slices. The later of the two then began inside that record, so
  /// neither its rows nor its errors mean anything.
  bool read_slices(const std::function<void(TextSource&)>& read) {
    std::exception_ptr failure;
    try {
      if (!source_) source_.emplace(path_);
      source_->slice_ = rank_of(comm_);
      source_->slices_ = size_of(comm_);
      read(*source_);
    } catch (const InputError&) {
      failure = std::current_exception();
    }
    if (any_rank(comm_, source_ && source_->left_slice_)) return false;
    agree(comm_, [&] {
      if (failure) std::rethrow_exception(failure);
    });
    return true;
  }

  void read_alone(const std::function<void(TextSource&)>& read) {
    agree(comm_, [&] {
      if (source_) read(*source_);
    });
  }

  [[nodiscard]] std::int64_t lines_before() const {
    return sum_before(comm_, source_ ? source_->lines_read_ - source_->header_lines_ : 0);
  }

 private:
  MPI_Comm comm_;
  const std::string& path_;
  std::optional<TextSource> source_;
};

std::int64_t read_in_slices(MPI_Comm comm, const std::string& path,
                            const std::function<void(TextSource&)>& read,
                            const std::function<void()>& forget, std::int64_t threshold) {
  SlicedReading reading(comm, path);
  if (!reading.can_share(threshold)) {
    reading.read_alone(read);
    return 0;
  }
  require_same_file(comm, path);
  if (reading.read_slices(read)) return reading.lines_before();
  forget();
  SlicedReading(comm, path).read_alone(read);
  return 0;
}

}  // namespace fovea
