#include "fovea/energy/restoration.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "core/random.hpp"
#include "energy/image_estimates.hpp"
#include "fovea/core/error.hpp"

namespace fovea {
namespace {

template <class Shade>
Image drawn(int channels, Shade shade) {
  Image image{24, 20, channels};
  for (int y = 0; y < image.height; ++y) {
    for (int x = 0; x < image.width; ++x) {
      for (int channel = 0; channel < channels; ++channel) {
        image.samples.push_back(static_cast<std::uint16_t>(std::lround(shade(x, y, channel))));
      }
    }
  }
  return image;
}

Restoration::Result restored(MPI_Comm comm, const Image& image, const std::vector<bool>& holes) {
  Run run(comm);
  return Restoration(comm, image, holes, {}).restore({}, run);
}

double rms_difference(const Image& a, const Image& b) {
  double sum = 0;
  for (std::size_t k = 0; k < a.samples.size(); ++k)
    sum += std::pow(a.samples[k] - b.samples[k], 2);
  return std::sqrt(sum / static_cast<double>(a.samples.size()));
}

TEST(Restoration, DenoisingKeepsAnEdgeOnAnyNumberOfRanks) {
  const auto step = [](int x, int /*y*/, int /*channel*/) { return x < 12 ? 60.0 : 190.0; };
  Random random(1);
  const Image noisy =
      drawn(1, [&](int x, int y, int c) { return step(x, y, c) + 10 * random.normal(); });
  EXPECT_NEAR(255 * noise_level(noisy), 10, 2);
  const auto result = restored(MPI_COMM_WORLD, noisy, {});
  EXPECT_LT(rms_difference(result.image, drawn(1, step)), 4);
  const auto alone = restored(MPI_COMM_SELF, noisy, {});
  EXPECT_EQ(result.image, alone.image);
  EXPECT_EQ(result.energy, alone.energy);
}

TEST(Restoration, InpaintingRestoresARampAndKeepsTheRest) {
  const auto ramp = [](int x, int y, int channel) { return 3.0 * x + channel * y; };
  const auto in_hole = [](int x, int y) { return x > 5 && x < 14 && y > 4 && y < 11; };
  const Image whole = drawn(4, ramp);
  const Image damaged =
      drawn(4, [&](int x, int y, int c) { return in_hole(x, y) && c < 3 ? 255 : ramp(x, y, c); });
  const Image mask = drawn(1, [&](int x, int y, int /*c*/) { return in_hole(x, y) ? 1.0 : 0.0; });
  const auto result = restored(MPI_COMM_WORLD, damaged, holes_of(mask, damaged));
  EXPECT_EQ(result.image, whole);
  const double squared_steps = 3 * 23 * 20 * 9 + 24 * 19 * (0 + 1 + 4);
  EXPECT_NEAR(result.energy, squared_steps / (255 * 255) / (2 * 0.04), 1e-9);
}

TEST(Restoration, AMaskMustFitAndLeaveSomething) {
  const Image white = drawn(1, [](int, int, int) { return 255.0; });
  EXPECT_THROW(static_cast<void>(holes_of(white, white)), InputError);
  EXPECT_THROW(static_cast<void>(holes_of(Image{1, 1, 1, 255, {0}}, white)), InputError);
}

}  // namespace
}  // namespace fovea
