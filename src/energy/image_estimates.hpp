#pragma once

#include <vector>

#include "fovea/io/image.hpp"

namespace fovea {

/// The standard deviation of an image's noise, with white as 1.
[[nodiscard]] double noise_level(const Image& image);

/// Fills holes from their rims inwards, each pixel with the mean of its known neighbours.
void fill_from_rims(Image& image, std::vector<bool> holes);

}  // namespace fovea
