#pragma once

// Written by jobs/fit-weights.sh, from the seeds of a generated pair and of
// dbp-zh-en, srprs-de-en, acm-dblp

#include <array>

namespace fovea::matching::fitted {

inline constexpr std::array<float, 34> link_weights{
    3.248F,  -3.343F, 0.418F,  1.006F,  1.957F,   5.239F,  -0.327F, 1.277F,   -0.676F,
    1.526F,  0.517F,  1.245F,  7.884F,  -11.143F, -4.606F, -0.346F, -12.433F, 0.748F,
    -0.648F, 0.002F,  -3.000F, -4.413F, -2.579F,  -4.132F, -1.249F, -1.062F,  2.646F,
    0.091F,  0.079F,  0.321F,  -0.110F, 0.076F,   0.356F,  0.475F};
inline constexpr std::array<float, 5> two_hop_weights{2.079F, -0.222F, 0.153F, 2.281F, 0.458F};
inline constexpr std::array<float, 10> shape_weights{-0.076F, 0.281F, -0.491F, -0.775F, -0.884F,
                                                     0.341F,  0.133F, -0.930F, -0.210F, 0.138F};
inline constexpr std::array<float, 2> profile_weights{0.237F, 0.308F};

}  // namespace fovea::matching::fitted
