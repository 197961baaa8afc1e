#include "fovea/io/output.hpp"

#include <filesystem>

#include "fovea/io/csv.hpp"
#include "io/sample_file.hpp"

namespace fovea::samples {
namespace {

using testing::HasSubstr;

TEST(Output, JoinsPartsInRankOrder) {
  const auto part_of = [](int rank) {
    return std::string(rank == 0 ? 5 : 3'000'000, static_cast<char>('a' + rank));
  };
  const SampleFile file("older");
  write_parts(MPI_COMM_WORLD, file.path(), part_of(rank_of(MPI_COMM_WORLD)));
  std::string expected;
  for (int rank = 0; rank < size_of(MPI_COMM_WORLD); ++rank) expected += part_of(rank);
  EXPECT_TRUE(file.content() == expected);
}

// As on a node's own disk: the path leads to the file on rank 0 alone.
TEST(Output, ReachesAFolderThatOtherRanksCannotSee) {
  const SampleFile marker("");
  const std::filesystem::path folder = marker.path() + ".folder";
  const auto former = std::filesystem::current_path();
  const bool leads = rank_of(MPI_COMM_WORLD) == 0;
  make_folder(MPI_COMM_WORLD, folder);
  if (leads) std::filesystem::current_path(folder);
  write_parts(MPI_COMM_WORLD, "parts.txt", std::to_string(rank_of(MPI_COMM_WORLD)));
  std::filesystem::current_path(former);
  if (!leads) return;
  std::string expected;
  for (int rank = 0; rank < size_of(MPI_COMM_WORLD); ++rank) expected += std::to_string(rank);
  std::string found;
  std::ifstream(folder / "parts.txt") >> found;
  EXPECT_EQ(found, expected);
  EXPECT_EQ(std::filesystem::remove_all(folder), 2);
}

TEST(Output, AGroupAppearsTogetherOrNotAtAll) {
  const SampleFile first("older");
  const SampleFile second("older");
  const std::string part = rank_of(MPI_COMM_WORLD) == size_of(MPI_COMM_WORLD) - 1 ? "new" : "";
  const auto write_both = [&](const std::string& other) {
    OutputGroup group;
    write_parts(MPI_COMM_WORLD, first.path(), part);
    EXPECT_EQ(first.content(), "older");
    write_parts(MPI_COMM_WORLD, other, part);
    group.publish(MPI_COMM_WORLD);
  };
  EXPECT_THAT(refusal_of([&] { write_both("/dev/full"); }), HasSubstr("No space left"));
  EXPECT_THAT(refusal_of([&] { write_both("/." + first.path()); }), HasSubstr("would overwrite"));
  write_both(second.path());
  EXPECT_EQ(first.content() + second.content(), "newnew");
}

TEST(Output, ACheckLeavesTheOldFile) {
  const SampleFile file("older");
  check_writable(file.path());
  EXPECT_EQ(file.content(), "older");
}

TEST(Output, FailsOnEveryRank) {
  for (const char* path : {"/no/such/folder/file", "/", "/dev/full"}) {
    EXPECT_THAT(refusal_of([&] { write_parts(MPI_COMM_WORLD, path, "text"); }),
                HasSubstr(std::string(path) + ": cannot write"));
  }
  EXPECT_THAT(refusal_of([] { check_writable("/no/such/folder/file"); }),
              HasSubstr("cannot write"));
  EXPECT_THAT(refusal_of([] { make_folder(MPI_COMM_WORLD, "/dev/null/folder"); }),
              HasSubstr("cannot make the folder"));
  EXPECT_EQ(refusal_of([] { write_parts(MPI_COMM_WORLD, "/dev/null", "text"); }), "no error");
}

TEST(CsvField, KeepsTextFromRunningInASpreadsheet) {
  for (const Case& sample : std::vector<Case>{
           {"plain name", "plain name"},
           {"-5", "-5"},
           {"-1.5e3", "-1.5e3"},
           {"@A1", "'@A1"},
           {"+A1", "'+A1"},
           {"-2+3", "'-2+3"},
           {"-inf", "'-inf"},
           {"\t=1", "\"'\t=1\""},
           {"\r=1", "\"'\r=1\""},
           {"'tis", "'tis"},
           {"=1+1", "'=1+1"},
           {"'=1", "''=1"},
           {"+SUM(A1)", "'+SUM(A1)"},
           {"-cmd|x,y", "\"'-cmd|x,y\""},
           {"say \"hi\"", "\"say \"\"hi\"\"\""},
           {"#tag", "\"#tag\""},
       }) {
    std::string field;
    append_csv_field(field, sample.text);
    EXPECT_EQ(field, sample.expected);
  }
}

}  // namespace
}  // namespace fovea::samples
