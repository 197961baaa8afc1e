#pragma once

// Written by jobs/fit-weights.sh, which says where the numbers come from.

#include <array>

namespace fovea::matching::fitted {

inline constexpr std::array<float, 34> link_weights{
    -3.776F, -2.228F, 0.293F,  0.653F,  1.434F,   2.998F,  -0.111F, 0.557F,   -0.777F,
    2.212F,  0.463F,  0.938F,  8.093F,  -13.357F, -9.044F, -0.316F, -10.557F, 2.001F,
    -0.540F, -0.235F, -0.455F, -3.416F, -1.127F,  -2.352F, -0.717F, -0.802F,  1.227F,
    0.213F,  -0.028F, 0.491F,  -0.072F, 0.136F,   0.189F,  1.493F};
inline constexpr std::array<float, 5> two_hop_weights{2.489F, -0.121F, 0.959F, 1.692F, 0.028F};
inline constexpr std::array<float, 8> shape_weights{-0.087F, 0.382F, -0.786F, -1.736F,
                                                    -0.925F, 0.209F, 0.318F,  -1.196F};
inline constexpr std::array<float, 2> profile_weights{0.168F, 0.411F};

}  // namespace fovea::matching::fitted
