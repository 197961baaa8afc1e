#pragma once

// Written by jobs/fit-weights.sh, from the seeds of dbp-zh-en, srprs-de-en, acm-dblp

#include <array>

namespace fovea::matching::fitted {

inline constexpr std::array<float, 34> link_weights{
    -5.038F, -3.711F, 0.483F,  0.847F,  1.497F,   4.760F,  0.331F,  1.073F,   -1.057F,
    3.524F,  0.600F,  1.063F,  10.147F, -17.374F, -9.023F, -0.144F, -13.568F, 1.395F,
    -0.835F, -0.125F, -2.200F, -4.257F, -1.653F,  -3.867F, -1.230F, -1.264F,  2.219F,
    0.216F,  -0.024F, 0.494F,  -0.195F, 0.245F,   0.273F,  1.368F};
inline constexpr std::array<float, 5> two_hop_weights{2.228F, -0.401F, 0.303F, 1.308F, -0.426F};
inline constexpr std::array<float, 10> shape_weights{-0.152F, 0.420F, -0.562F, -1.193F, -1.085F,
                                                     0.313F,  0.313F, -1.415F, -0.588F, -0.165F};
inline constexpr std::array<float, 2> profile_weights{0.162F, 0.359F};

}  // namespace fovea::matching::fitted
