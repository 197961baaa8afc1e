#include "fovea/run/checkpoint.hpp"

#include <gmock/gmock.h>

#include <rapidcheck.h>
#include <cstring>

#include <algorithm>

#include "fovea/core/error.hpp"
#include "run/checkpoint_format.hpp"
#include "run/scratch_path.hpp"

namespace fovea {
namespace {

using testing::HasSubstr;

const Identity sample_identity{{"--seed", "1"}};

/// Cuts `whole` among the ranks in growing shares, of which the first ones may be empty.
template <class T>
std::span<const T> uneven_share(MPI_Comm comm, const std::vector<T>& whole) {
  const auto cut = [&](std::size_t rank) {
    return whole.size() * rank * rank / size_of(comm) / size_of(comm);
  };
  return std::span(whole).subspan(cut(rank_of(comm)), cut(rank_of(comm) + 1) - cut(rank_of(comm)));
}

void write_sample(const std::string& path) {
  CheckpointWriter out(MPI_COMM_WORLD, path, sample_identity);
  out.put("round", std::int64_t{42});
  out.put_array("stage", std::string("repair"));
  out.put_slices("state", uneven_share(MPI_COMM_WORLD, std::vector{0.5F, -1.0F, 2.25F, 8.0F}));
  out.put_slices("nothing", std::vector<int>{});
  out.commit();
}

void expect_sample(const std::string& path) {
  const CheckpointReader in(MPI_COMM_WORLD, path, sample_identity);
  EXPECT_EQ(in.get<std::int64_t>("round"), 42);
  EXPECT_EQ(in.get_text("stage"), "repair");
  EXPECT_EQ(in.get_array<float>("state"), (std::vector{0.5F, -1.0F, 2.25F, 8.0F}));
  EXPECT_EQ(in.size<int>("nothing"), 0U);
  EXPECT_FALSE(in.has("absent"));
  std::vector<float> middle(2);
  in.read_slice("state", 1, middle);
  EXPECT_EQ(middle, (std::vector{-1.0F, 2.25F}));
  EXPECT_THROW(in.read_slice("state", 3, middle), std::out_of_range);
}

std::string refusal_of(const std::string& path, const Identity& identity = sample_identity) {
  try {
    const CheckpointReader in(MPI_COMM_WORLD, path, identity);
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

TEST(Checkpoint, GivesBackWhatWasSaved) {
  const ScratchPath file;
  write_sample(file.path());
  expect_sample(file.path());
}

TEST(Checkpoint, OpensTheFirstFormat) {
  expect_sample(FOVEA_TESTS_FOLDER "/run/version-1.checkpoint");
}

TEST(Checkpoint, HasTheSameBytesOnAnyRankCount) {
  const ScratchPath file;
  EXPECT_TRUE(rc::check([&](std::vector<std::int64_t> values) {
    broadcast(MPI_COMM_WORLD, values);
    const auto write = [&](MPI_Comm comm) {
      CheckpointWriter out(comm, file.path(), {});
      out.put_slices("values", uneven_share(comm, values));
      out.commit();
    };
    write(MPI_COMM_WORLD);
    const std::string together = file.content();
    barrier(MPI_COMM_WORLD);
    if (rank_of(MPI_COMM_WORLD) == 0) write(MPI_COMM_SELF);
    RC_ASSERT(file.content() == together);
    RC_ASSERT(CheckpointReader(MPI_COMM_WORLD, file.path(), {}).get_array<std::int64_t>("values") ==
              values);
  }));
}

TEST(Checkpoint, RefusesAlteredBytesAndTruncations) {
  const ScratchPath file;
  write_sample(file.path());
  const std::string whole = file.content();
  for (std::size_t at = 0; at < whole.size(); at += 3) {
    std::string altered = whole;
    altered[at] ^= 1;
    file.overwrite(altered);
    EXPECT_THAT(refusal_of(file.path()), HasSubstr("left as it is")) << "byte " << at;
    file.overwrite(whole.substr(0, at));
    EXPECT_THAT(refusal_of(file.path()), HasSubstr("truncated")) << at << " bytes";
  }
}

TEST(Checkpoint, RefusesAnArrayOutsideTheFileThoughTheChecksumFits) {
  const ScratchPath file;
  write_sample(file.path());
  const std::string whole = file.content();
  for (const char* extent : {"[999,8]", "[9,888]", "[32,-8]", "[9,1e99]"}) {
    std::string text = whole;
    const std::string_view entry = R"("round":[32,8])";
    text.replace(text.find(entry), entry.size(),
                 '"' + std::string(entry.size() - 3 - std::strlen(extent), 'r') + "\":" + extent);
    CheckpointHeader header;
    std::memcpy(&header, text.data(), sizeof(header));
    Checksum body;
    body.add(std::as_bytes(std::span(text).subspan(sizeof(header))));
    header.checksum = static_cast<std::uint32_t>(body.crc);
    std::memcpy(text.data(), &header, sizeof(header));
    file.overwrite(text);
    EXPECT_THAT(refusal_of(file.path()),
                HasSubstr(std::strchr(extent, 'e') == nullptr ? "outside the file" : "unreadable"))
        << extent;
  }
}

TEST(Checkpoint, NamesWhatDiffersInAnotherRun) {
  const ScratchPath file;
  write_sample(file.path());
  EXPECT_THAT(refusal_of(file.path(), {{"--seed", "2"}}), HasSubstr("--seed was 1 and is now 2"));
  EXPECT_THAT(refusal_of(file.path(), {}), HasSubstr("--seed was 1 and is now not given"));
  EXPECT_THAT(refusal_of(file.path(), {{"--seed", "1"}, {"--top", "3"}}), HasSubstr("--top"));
}

TEST(Checkpoint, AnUnfinishedSaveLeavesTheLastOne) {
  const ScratchPath file;
  write_sample(file.path());
  CheckpointWriter(MPI_COMM_WORLD, file.path(), sample_identity).put("round", 7);
  expect_sample(file.path());
  EXPECT_EQ(file.files(), 1);
}

TEST(Fingerprint, IsTheStandardCrcOfTheContent) {
  const ScratchPath file;
  file.overwrite("123456789");
  EXPECT_EQ(fingerprint_file(MPI_COMM_WORLD, file.path()),
            "a file of 9 bytes with checksum cbf43926");
}

}  // namespace
}  // namespace fovea
