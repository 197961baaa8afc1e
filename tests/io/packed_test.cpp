#include <archive.h>
#include <archive_entry.h>

#include "io/sample_file.hpp"

namespace fovea::samples {
namespace {

using testing::HasSubstr;

/// @param members Names and contents; a name that ends in a slash is a folder.
std::string archived(int format, int filter, const std::vector<Case>& members) {
  std::string bytes(1U << 16U, '\0');
  std::size_t used = 0;
  archive* const out = archive_write_new();
  archive_write_set_format(out, format);
  archive_write_add_filter(out, filter);
  archive_write_open_memory(out, bytes.data(), bytes.size(), &used);
  for (const auto& [name, content] : members) {
    archive_entry* const entry = archive_entry_new();
    archive_entry_set_pathname(entry, name.c_str());
    archive_entry_set_filetype(entry, name.ends_with('/') ? AE_IFDIR : AE_IFREG);
    archive_entry_set_size(entry, std::ssize(content));
    archive_write_header(out, entry);
    archive_write_data(out, content.data(), content.size());
    archive_entry_free(entry);
  }
  archive_write_free(out);
  return bytes.substr(0, used);
}

std::string zipped(const std::vector<Case>& members) {
  return archived(ARCHIVE_FORMAT_ZIP, ARCHIVE_FILTER_NONE, members);
}

TEST(PackedFile, IsReadWholeOrRefused) {
  const Case member{"g", "a b 2\nb c 3\n"};
  std::vector<std::string> files{zipped({{"d/", ""}, member, {"__MACOSX/._g", "x"}}),
                                 archived(ARCHIVE_FORMAT_TAR_USTAR, ARCHIVE_FILTER_GZIP, {member})};
  for (const int filter :
       {ARCHIVE_FILTER_GZIP, ARCHIVE_FILTER_BZIP2, ARCHIVE_FILTER_XZ, ARCHIVE_FILTER_ZSTD}) {
    files.push_back(archived(ARCHIVE_FORMAT_RAW, filter, {member}));
    EXPECT_THAT(graph_refusal(files.back().substr(0, files.back().size() - 5)),
                HasSubstr("cannot unpack"))
        << filter;
  }
  for (const std::string& file : files) expect_graphs({{file, "a-b:2 b-c:3"}});
  files[2][files[2].size() - 6] ^= 1;  // gzip's checksum
  expect_refusals({{files[2], "damaged"}, {zipped({member, {"h", "c d\n"}}), "several files"}});
}

TEST(PackedFile, IsRefusedPastTheLimit) {
  const std::string piece = archived(ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_ZSTD,
                                     {{"g", "a b\n#" + std::string(1U << 17U, 'x') + "\n"}});
  std::string file;
  for (int k = 0; k < 20000; ++k) file += piece;
  EXPECT_THAT(graph_refusal(file), HasSubstr("250 times its size"));
}

TEST(PackedFile, Utf16IsConverted) {
  const auto wide = [](std::u16string_view text, bool big_endian) {
    std::string bytes;
    for (const char16_t unit : text) {
      for (const int shift : {8, 0})
        bytes += static_cast<char>(unit >> (big_endian ? shift : 8 - shift));
    }
    return bytes;
  };
  expect_graphs({
      {wide(u"\uFEFFZoë\t😀\r\n", false), "Zoë-😀"},
      {gzipped(wide(u"\uFEFFZoë\t😀\r\n", true)), "Zoë-😀"},
      {wide(u"\uFEFF<?xml version='1.0' encoding='UTF-16'?><graphml><graph><node "
            u"id='é'/></graph></graphml>",
            false),
       "é"},
  });
  expect_refusals({{wide(u"\uFEFFa b", false) + "x", "byte 8: this is no UTF-16"}});
}

TEST(PackedFile, OtherBinaryFormatsAreRefusedByName) {
  expect_refusals({
      {"\x93NUMPY\x01", "fovea.match the result of numpy.load(\""},
      {zipped({{"indices.npy", "x"}}), "scipy.sparse.load_npz("},
      {zipped({{"arr_0.npy", "x"}}), "a NumPy archive"},
      {zipped({{"[Content_Types].xml", "x"}}), "pandas.read_excel("},
      {"MATLAB 5.0 MAT-file", "scipy.io.loadmat("},
      {"PAR1\x15\x04", "pandas.read_parquet("},
  });
  expect_graphs({{"PAR1 PAR2\nMATLAB R\n", "MATLAB-R PAR1-PAR2"}});
}

}  // namespace
}  // namespace fovea::samples
