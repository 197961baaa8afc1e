#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>
#include <map>

#include "io/names/name_key.hpp"
#include "io/names/numerals.hpp"
#include "io/sample_file.hpp"

namespace fovea::samples {
namespace {

NamedGraph nodes_called(const std::vector<std::string>& names, std::uint64_t salt = 0) {
  std::vector<NamedEdge> share;
  for (std::size_t k = 0; k < names.size(); ++k) {
    // Some names reach several ranks.
    if (k % 5 == 0 || static_cast<int>(k) % size_of(MPI_COMM_WORLD) == rank_of(MPI_COMM_WORLD)) {
      share.push_back({names[k]});
    }
  }
  return make_named_graph(MPI_COMM_WORLD, share, {.salt = salt});
}

void expect_round_trip(const std::vector<std::string>& names) {
  const NamedGraph named = nodes_called(names);
  EXPECT_EQ(named.names.size(), std::ssize(names));
  StringList asked;
  for (const std::string& name : names) asked.push_back(name);
  EXPECT_EQ(named.names.names_of(named.names.find(asked)), asked);
  EXPECT_THAT(named.names.find({"absent", "absent and long", ""}), testing::Each(no_node));
}

TEST(NodeNames, AreFoundAgainAtEveryLength) {
  std::vector<std::string> names;
  names.reserve(5000);
  for (int k = 0; k < 5000; ++k) names.push_back(std::to_string(k) + std::string(k % 23, '\xC3'));
  expect_round_trip(names);
  expect_round_trip({"only"});
}

TEST(NodeNames, StayApartWhenTheirKeysCollide) {
  // The second word of `twin` cancels the difference that its first word makes.
  const std::string name = "abcdefghijklmnop";
  std::array<std::uint64_t, 2> words{};
  std::memcpy(words.data(), name.data(), name.size());
  const std::uint64_t start = keyed_bits(0) + name.size() * golden_step;
  words[1] ^= mix(start ^ words[0]) ^ mix(start ^ (words[0] + 1));
  words[0] += 1;
  const std::string twin(reinterpret_cast<const char*>(words.data()), name.size());
  EXPECT_EQ(NameKeys(0)(name), NameKeys(0)(twin));
  expect_round_trip({name, twin, "other"});
}

TEST(NodeNames, OrderOfIdsFollowsTheSaltAlone) {
  std::vector<std::string> names;
  names.reserve(1000);
  for (int k = 0; k < 1000; ++k) names.push_back(std::to_string(k));
  const StringList first = all_names(nodes_called(names, 1));
  std::ranges::reverse(names);
  EXPECT_EQ(all_names(nodes_called(names, 1)), first);
  const StringList second = all_names(nodes_called(names, 2));
  int same_place = 0;
  for (std::size_t k = 0; k < names.size(); ++k) same_place += first[k] == second[k] ? 1 : 0;
  EXPECT_LT(same_place, 8);
}

TEST(Numerals, ArePlainlySpelledWholeNumbers) {
  for (const Node value : {0, 7, 10, 123, 4096, 1234567, 99999999, 100000000, 999999999}) {
    EXPECT_EQ(numeral_value(std::to_string(value)), value);
  }
  for (const char* name : {"", "00", "07", "-1", "+1", "1.0", "1e3", "12a", "/", ":", "1 2",
                           "x12345678", "12345678x", "1000000000", "\xB1"}) {
    EXPECT_EQ(numeral_value(name), no_node) << name;
  }
}

// Numerals that are dense, sparse, far from 0 or among other names each take their own way.
TEST(NodeNames, FollowTheirKeysWhateverTheNumerals) {
  for (int seed = 0; seed < 24; ++seed) {
    Random random(seed);
    const int stride = std::array{1, 3, 1'000'003}[seed % 3];
    const auto name = [&] {
      const std::string digits = std::to_string(seed * 40 + stride * random.below(300));
      return seed % 2 == 1 && random.below(9) == 0 ? "0" + digits : digits;
    };
    const NameKeys keys(seed);
    std::map<std::uint64_t, std::string> by_key;
    std::set<std::string> arcs;
    std::string text;
    for (int k = 0; k < 400; ++k) {
      const std::string from = name();
      const std::string to = name();
      for (const std::string& end : {from, to}) by_key[keys(end)] = end;
      arcs.insert(fmt::format("{}>{}", from, to));
      text += fmt::format("{} {}\n", from, to);
    }
    StringList expected;
    for (const auto& entry : by_key) expected.push_back(entry.second);
    const NamedGraph named =
        graph_from(text, {.directed = true, .salt = static_cast<std::uint64_t>(seed)});
    EXPECT_EQ(all_names(named), expected);
    EXPECT_EQ(spelled(named), fmt::format("{}", fmt::join(arcs, " ")));
  }
}

TEST(NodeNames, OfANumberedFormatAreThoseOfAnEdgeList) {
  EXPECT_EQ(all_names(graph_from("p edge 4 2\ne 1 2\ne 3 4\n")),
            all_names(graph_from("4 3\n2 1\n")));
}

}  // namespace
}  // namespace fovea::samples
