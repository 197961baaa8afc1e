#include "fovea/attention/benefits.hpp"

namespace fovea {

std::span<const Node> Benefits::restless() {
  std::erase_if(restless_, [this](Node unit) {
    if (values_[unit] > 0) return false;
    values_[unit] = unlisted;
    return true;
  });
  return restless_;
}

}  // namespace fovea
