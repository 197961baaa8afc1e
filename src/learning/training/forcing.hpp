#pragma once

// Teacher forcing: the error target - y is fed back into the drives, s += G (target - y), which
// keeps the run near the data while the weights are still poor.
//
// G and the readout in that term stay fixed for a round. The forced network is then just another
// network, with the targets as further inputs, and no gradient method needs to know.

#include <span>
#include <vector>

#include "fovea/learning/record.hpp"
#include "fovea/learning/scheme.hpp"
#include "learning/training/objective.hpp"

namespace fovea::learning {

class Forcing {
 public:
  /// G is `strength` times the readout's transpose, with each output's row scaled to unit effect.
  /// @param network Dense.
  Forcing(const Network& network, double strength);

  [[nodiscard]] static Layout widened(Layout layout);

  [[nodiscard]] Network apply(const Network& network) const;
  [[nodiscard]] Network remove(const Network& forced) const;
  [[nodiscard]] Prior apply(const Prior& prior) const;
  /// Targets that are missing or held out are bridged by straight lines.
  [[nodiscard]] Record apply(const Record& record, const Scheme& scheme) const;

 private:
  Layout layout_;
  Layout wide_;
  std::vector<std::size_t> places_;  ///< Of each parameter in the forced network.
  std::vector<double> shift_;        ///< What the feedback adds to the forced network's parameters.
};

}  // namespace fovea::learning
