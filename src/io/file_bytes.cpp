#include "io/file_bytes.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <iconv.h>
#include <sys/stat.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>
#include <utility>

#include "fovea/core/error.hpp"

namespace fovea {
namespace {

struct BinaryFormat {
  std::string_view signs;  ///< Between bars: how the file opens, or "zip:" and its first member.
  std::string_view name;
  std::string_view python;
};

constexpr auto binary_formats = std::to_array<BinaryFormat>({
    {"\x93NUMPY", "a NumPy array (.npy)", "numpy.load(%)"},
    {"zip:indices.npy|zip:row.npy|zip:offsets.npy|zip:coords.npy", "a SciPy matrix (.npz)",
     "scipy.sparse.load_npz(%)"},
    {"zip:*.npy", "a NumPy archive (.npz)", "next(iter(numpy.load(%).values()))"},
    {"MATLAB 5|MATLAB 7", "a MATLAB file (.mat)", "scipy.io.loadmat(%)[VARIABLE]"},
    {"\x89HDF", "an HDF5 file", "h5py.File(%)[DATASET][:]"},
    {"PAR1\x15", "a Parquet table", "pandas.read_parquet(%)"},
    {"ARROW1", "an Arrow table", "pandas.read_feather(%)"},
    {"\xD0\xCF\x11\xE0|zip:[Content_Types]|zip:xl/|zip:docProps/|zip:_rels/|zip:mimetype",
     "an Excel workbook", "pandas.read_excel(%)"},
    {"\x80\x02|\x80\x03|\x80\x04|\x80\x05", "a Python pickle", "pandas.read_pickle(%)"},
});

}  // namespace

void refuse_binary_format(const std::string& path, std::string_view opening) {
  for (const auto& [signs, name, python] : binary_formats) {
    for (std::size_t first = 0; first < signs.size();) {
      const std::string_view sign = signs.substr(first, signs.find('|', first) - first);
      first += sign.size() + 1;
      if (!opening.starts_with(sign)) continue;
      const std::size_t gap = python.find('%');
      throw InputError(path,
                       fmt::format("this is {}, which the program does not read: save it as text, "
                                   "or in Python give fovea.match the result of {}{:?}{}",
                                   name, python.substr(0, gap), path, python.substr(gap + 1)));
    }
  }
}

std::string from_utf16(const std::string& path, std::string text) {
  std::string result(text.size() / 2 * 3, '\0');
  std::array<char*, 2> next{text.data(), result.data()};
  std::array<std::size_t, 2> left{text.size(), result.size()};
  const std::unique_ptr<void, decltype(&iconv_close)> converter(iconv_open("UTF-8", "UTF-16"),
                                                                iconv_close);
  iconv(converter.get(), next.data(), left.data(), &next[1], &left[1]);
  if (left[0] > 0)
    throw InputError(path, fmt::format("byte {}: this is no UTF-16", text.size() - left[0]));
  result.resize(result.size() - left[1]);
  return result;
}

FileBytes::FileBytes(std::string path)
    : path_(std::move(path)),
      outer_(nullptr, gzclose),
      archive_(archive_read_new(), archive_read_free),
      block_(1U << 16U) {
  const int descriptor = open(path_.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0)
    throw InputError(path_, "cannot read: " + std::generic_category().message(errno));
  outer_.reset(gzdopen(descriptor, "rb"));
  if (!outer_ || !archive_) throw std::bad_alloc();
  struct stat status {};
  if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)) size = status.st_size;
  if (S_ISDIR(status.st_mode)) throw InputError(path_, "cannot read: it is a folder");
  gzbuffer(outer_.get(), block_.size() / 2);
  const std::int64_t first_bytes = read_outer(block_);
  check(first_bytes);
  if (first_bytes == 0) throw InputError(path_, "the file is empty");
  for (const auto support :
       {archive_read_support_filter_bzip2, archive_read_support_filter_xz,
        archive_read_support_filter_zstd, archive_read_support_format_raw,
        archive_read_support_format_tar, archive_read_support_format_zip_streamable}) {
    support(archive_.get());
  }
  const auto supply = [](archive* /*reader*/, void* self, const void** bytes) -> la_ssize_t {
    auto& file = *static_cast<FileBytes*>(self);
    *bytes = file.block_.data();
    return file.unread_.empty() ? file.read_outer(file.block_)
                                : std::ssize(std::exchange(file.unread_, {}));
  };
  unread_ = std::span(block_).first(first_bytes);
  check(archive_read_open(archive_.get(), this, nullptr, supply, nullptr));
  if (!next_member()) throw InputError(path_, "the archive holds no file");
  // The first block shows that libarchive has nothing to do, and a plain file can then be sliced.
  if (archive_filter_count(archive_.get()) == 1 &&
      archive_format(archive_.get()) == ARCHIVE_FORMAT_RAW) {
    archive_.reset();
    unread_ = std::span(block_).first(first_bytes);
  }
  is_packed = archive_ || gzdirect(outer_.get()) == 0;
}

/// Negative after any fault, of which zlib's own result leaves out an early end.
std::int64_t FileBytes::read_outer(std::span<char> bytes) {
  const int got = gzread(outer_.get(), bytes.data(), bytes.size());
  int status = Z_OK;
  gzerror(outer_.get(), &status);
  return status == Z_OK ? got : -1;
}

/// Passes over folders, and over what macOS adds to an archive.
bool FileBytes::next_member() {
  for (archive_entry* entry = nullptr;;) {
    const int status = archive_read_next_header(archive_.get(), &entry);
    if (status == ARCHIVE_EOF) return false;
    check(status == ARCHIVE_WARN ? 0 : status);
    const std::string name =
        archive_entry_pathname(entry) == nullptr ? "" : archive_entry_pathname(entry);
    refuse_binary_format(path_, "zip:" + name);
    if (name.ends_with(".npy")) refuse_binary_format(path_, "zip:*.npy");
    const bool is_hidden =
        ("/" + name).find("/._") != std::string::npos || name.ends_with(".DS_Store");
    if (archive_entry_filetype(entry) == AE_IFREG && !is_hidden) return true;
  }
}

void FileBytes::check(std::int64_t result) const {
  if (result >= 0) return;
  int status = Z_OK;
  gzerror(outer_.get(), &status);
  if (status == Z_ERRNO)
    throw InputError(path_, "cannot read: " + std::generic_category().message(errno));
  const char* const cause =
      status == Z_OK && archive_ ? archive_error_string(archive_.get()) : nullptr;
  throw InputError(path_,
                   fmt::format("cannot unpack: {}",
                               cause == nullptr ? "the file is truncated or damaged" : cause));
}

std::size_t FileBytes::read(std::span<char> bytes) {
  std::size_t filled = std::min(unread_.size(), bytes.size());
  std::copy_n(unread_.begin(), filled, bytes.begin());
  unread_ = unread_.subspan(filled);
  for (std::int64_t got = 1; got > 0 && filled < bytes.size(); filled += got) {
    const std::span<char> room = bytes.subspan(filled);
    got = archive_ ? archive_read_data(archive_.get(), room.data(), room.size()) : read_outer(room);
    check(got);
    if (got == 0 && archive_ && next_member())
      throw InputError(path_, "the archive holds several files: unpack the one to read");
  }
  unpacked_ += static_cast<std::int64_t>(filled);
  if (is_packed && size >= 0 && unpacked_ > most_unpacked(gzoffset(outer_.get()))) {
    throw InputError(
        path_,
        "it unpacks to over 128 MiB and 250 times its size, which is the limit: unpack it first");
  }
  return filled;
}

void FileBytes::seek(std::int64_t offset) {
  unread_ = {};
  if (gzseek(outer_.get(), offset, SEEK_SET) < 0)
    throw InputError(path_, "cannot seek in the file");
}

}  // namespace fovea
