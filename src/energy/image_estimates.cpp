#include "energy/image_estimates.hpp"

#include <algorithm>
#include <cstdlib>

namespace fovea {
namespace {

template <class Visit>
void for_each_neighbour(const Image& image, std::size_t pixel, Visit visit) {
  const auto width = static_cast<std::size_t>(image.width);
  if (pixel % width > 0) visit(pixel - 1);
  if (pixel % width + 1 < width) visit(pixel + 1);
  if (pixel >= width) visit(pixel - width);
  if (pixel + width < image.pixels()) visit(pixel + width);
}

void take_mean_of_known(Image& image, const std::vector<bool>& holes, std::size_t pixel) {
  for (int colour = 0; colour < image.colours(); ++colour) {
    int sum = 0;
    int count = 0;
    for_each_neighbour(image, pixel, [&](std::size_t other) {
      if (holes[other]) return;
      sum += image.samples[other * image.channels + colour];
      ++count;
    });
    image.samples[pixel * image.channels + colour] = (sum + count / 2) / std::max(count, 1);
  }
}

}  // namespace

// The second difference along x of the second difference along y cancels most of a picture and
// multiplies its noise by 6. The median ignores what edges leave.
double noise_level(const Image& image) {
  constexpr double amplification = 6;
  constexpr double median_of_normal = 0.6745;
  constexpr int widest_response = 8;
  const std::size_t across = image.channels;
  const std::size_t down = across * image.width;
  const auto bend = [&](std::size_t at) {
    return image.samples[at - across] - 2 * image.samples[at] + image.samples[at + across];
  };
  std::vector<std::int64_t> histogram(widest_response * image.white + 1);
  std::int64_t count = 0;
  for (int y = 1; y + 1 < image.height; ++y) {
    for (int x = 1; x + 1 < image.width; ++x) {
      for (int colour = 0; colour < image.colours(); ++colour, ++count) {
        const std::size_t at = y * down + x * across + colour;
        ++histogram[std::abs(bend(at - down) - 2 * bend(at) + bend(at + down))];
      }
    }
  }
  int median = 0;
  for (std::int64_t below = histogram[0]; 2 * below < count;) below += histogram[++median];
  return std::max(median, 1) / (amplification * median_of_normal * image.white);
}

void fill_from_rims(Image& image, std::vector<bool> holes) {
  std::vector<bool> reached(holes.size());
  std::vector<std::size_t> rim;
  const auto reach = [&](std::size_t pixel) {
    if (!holes[pixel] || reached[pixel]) return;
    reached[pixel] = true;
    rim.push_back(pixel);
  };
  for (std::size_t pixel = 0; pixel < holes.size(); ++pixel) {
    if (!holes[pixel]) continue;
    for_each_neighbour(image, pixel, [&](std::size_t other) {
      if (!holes[other]) reach(pixel);
    });
  }
  while (!rim.empty()) {
    std::vector<std::size_t> layer;
    layer.swap(rim);
    for (const std::size_t pixel : layer) take_mean_of_known(image, holes, pixel);
    for (const std::size_t pixel : layer) holes[pixel] = false;
    for (const std::size_t pixel : layer) for_each_neighbour(image, pixel, reach);
  }
}

}  // namespace fovea
