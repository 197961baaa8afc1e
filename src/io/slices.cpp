#include <exception>
#include <optional>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/io/text_source.hpp"

namespace fovea {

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
  if (reading.read_slices(read)) return reading.lines_before();
  forget();
  SlicedReading(comm, path).read_alone(read);
  return 0;
}

}  // namespace fovea
