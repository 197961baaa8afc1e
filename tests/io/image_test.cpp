#include "fovea/io/image.hpp"

#include <gmock/gmock.h>

#include "core/random.hpp"
#include "fovea/core/error.hpp"

namespace fovea {
namespace {

Image decoded(std::string_view content) {
  TextSource source("picture", content);
  return read_image(source);
}

TEST(Image, ReadsTextAndBinaryPgm) {
  EXPECT_EQ(decoded("P2 # made here\n2 1\n# more\r\n15\n0\n 15"), (Image{2, 1, 1, 15, {0, 15}}));
  EXPECT_EQ(decoded("P5\n2 1\n255\n\n#"), (Image{2, 1, 1, 255, {'\n', '#'}}));
  EXPECT_EQ(decoded("P5 1 1 1000 \x03\xe7"), (Image{1, 1, 1, 1000, {999}}));
}

TEST(Image, WhatIsWrittenIsReadBack) {
  for (int channels = 1; channels <= 4; ++channels) {
    for (const int white : {255, 65535}) {
      Image image{5, 3, channels, white};
      for (int k = 0; k < 15 * channels; ++k) image.samples.push_back(mix(k) % (white + 1));
      EXPECT_EQ(decoded(encode_png(image)), image);
      if (channels == image.colours()) {
        EXPECT_EQ(decoded(encode_pnm(image)), image);
      }
    }
  }
  EXPECT_EQ(decoded(encode_png({2, 1, 1, 15, {5, 15}})), (Image{2, 1, 1, 255, {85, 255}}));
}

TEST(Image, DamageIsNamed) {
  const auto expect_cause = [](const std::string& content, const char* cause) {
    EXPECT_THAT([&] { decoded(content); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr(cause)));
  };
  expect_cause("P5 3 3 255 abcd", "take 9 bytes, but the file ends after 4");
  expect_cause("P2 2 1 9 1 10", "a sample from 0 to 9");
  expect_cause("P5 1 1 9 z", "above the stated largest value");
  expect_cause("P5 99999 99999 255 a", "99999 x 99999");
  expect_cause(encode_png({2, 1, 1, 255, {1, 2}}).substr(0, 45), "damaged PNG");
  expect_cause("1 2 3", "expected a PNG");
}

}  // namespace
}  // namespace fovea
