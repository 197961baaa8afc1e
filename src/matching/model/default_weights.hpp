#pragma once

// Written by jobs/fit-weights.sh, from the seeds of dbp-zh-en, srprs-de-en and a generated pair.

#include <array>

namespace fovea::matching::fitted {

inline constexpr std::array<float, 34> link_weights{
    3.009F,  -3.069F, 0.407F,  0.986F,  1.877F,   5.355F,  0.141F,  1.272F,   0.034F,
    1.014F,  0.407F,  1.132F,  7.069F,  -10.270F, -4.151F, -0.259F, -11.185F, 0.590F,
    -0.469F, -0.013F, -3.189F, -4.213F, -2.450F,  -3.829F, -0.989F, -0.980F,  2.132F,
    0.213F,  0.021F,  0.250F,  -0.131F, -0.003F,  0.248F,  -0.486F};
inline constexpr std::array<float, 5> two_hop_weights{3.027F, -0.400F, 0.703F, 1.371F, -0.290F};
inline constexpr std::array<float, 10> shape_weights{-0.077F, 0.253F, -0.273F, -0.401F, -0.435F,
                                                     0.247F,  0.097F, -0.392F, -0.319F, 0.057F};
inline constexpr std::array<float, 2> profile_weights{0.195F, 0.262F};

}  // namespace fovea::matching::fitted
