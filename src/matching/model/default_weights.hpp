#pragma once

// Written by jobs/fit-weights.sh, from the seeds of dbp-zh-en, srprs-de-en, acm-dblp

#include <array>

namespace fovea::matching::fitted {

inline constexpr std::array<float, 34> link_weights{
    4.556F,  -3.850F, 0.461F,  0.853F,  1.328F,   4.468F,  -0.707F, 0.916F,   -1.217F,
    2.225F,  0.641F,  1.207F,  9.745F,  -15.038F, -5.919F, -0.150F, -15.282F, 0.974F,
    -0.755F, 0.002F,  -3.341F, -4.682F, -2.550F,  -4.114F, -1.285F, -1.153F,  2.542F,
    0.263F,  -0.004F, 0.627F,  -0.157F, 0.102F,   0.355F,  0.878F};
inline constexpr std::array<float, 5> two_hop_weights{1.435F, 0.395F, -0.519F, 1.735F, 0.984F};
inline constexpr std::array<float, 10> shape_weights{-0.126F, 0.374F, -0.480F, -0.880F, -0.748F,
                                                     0.320F,  0.180F, -0.904F, -0.331F, -0.082F};
inline constexpr std::array<float, 2> profile_weights{0.205F, 0.309F};

}  // namespace fovea::matching::fitted
