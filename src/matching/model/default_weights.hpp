#pragma once

// Written by jobs/fit-weights.sh, from the seeds of dbp-zh-en, srprs-de-en

#include <array>

namespace fovea::matching::fitted {

inline constexpr std::array<float, 34> link_weights{
    4.302F,  -3.928F, 0.457F,  0.812F,  1.120F,   4.623F,  -0.578F, 1.237F,   -0.365F,
    1.639F,  0.672F,  1.314F,  8.650F,  -13.567F, -5.413F, -0.222F, -13.786F, 0.564F,
    -0.622F, -0.052F, -3.725F, -4.499F, -3.411F,  -4.511F, -1.223F, -1.263F,  2.571F,
    0.186F,  0.078F,  0.408F,  -0.151F, 0.061F,   0.294F,  -0.166F};
inline constexpr std::array<float, 5> two_hop_weights{4.257F, -0.676F, 1.159F, 1.712F, -0.631F};
inline constexpr std::array<float, 10> shape_weights{-0.091F, 0.306F, -0.314F, -0.427F, -0.502F,
                                                     0.306F,  0.109F, -0.408F, -0.411F, 0.105F};
inline constexpr std::array<float, 2> profile_weights{0.244F, 0.310F};

}  // namespace fovea::matching::fitted
