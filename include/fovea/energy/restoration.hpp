#pragma once

#include <mpi.h>

#include <optional>
#include <vector>

#include "fovea/energy/relax.hpp"
#include "fovea/io/image.hpp"

namespace fovea {

struct RestorationOptions {
  /// The weight of smoothness against the data. If unset, an image with holes keeps its other
  /// pixels as they are, and any other is smoothed as much as its noise calls for.
  std::optional<double> smoothing{};
  /// Differences between neighbours above this count as edges, and cost only linearly.
  std::optional<double> edge{};
};

/// Edge-preserving denoising and inpainting. With samples from 0 to 1, it minimises
///
///     E = 1/2 sum over known pixels (v - data)^2 + smoothing * sum over neighbours huber(v_i -
///     v_j)
///
/// where huber(d) is d^2 / (2 edge) up to `edge`, and |d| - edge / 2 beyond. Every rank holds the
/// image; the neurons are partitioned. Colours are restored each by itself, and alpha is kept.
class Restoration {
 public:
  /// Collective. @param holes For each pixel, whether it is missing; empty if none is.
  Restoration(MPI_Comm comm, Image image, std::vector<bool> holes,
              const RestorationOptions& options);

  [[nodiscard]] double smoothing() const { return smoothing_; }
  [[nodiscard]] double edge() const { return edge_; }
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] const Partition& neurons() const { return neighbours_.rows; }

  struct Result {
    Image image;        ///< On all ranks.
    double energy = 0;  ///< Of that image, with its samples rounded.
    bool converged = false;
  };
  /// Collective. The neurons are linear, whatever `options` say.
  [[nodiscard]] Result restore(RelaxOptions options, Run& run) const;

  [[nodiscard]] static MemoryNeed memory(const Image& image);

 private:
  Image image_;  ///< With a first guess in its holes.
  std::vector<bool> holes_;
  bool keeps_known_;
  double smoothing_;
  double edge_;
  Layout layout_;
  Graph neighbours_;
  LargeVector<Node> samples_;  ///< Of the owned neurons: their places in the image.
};

/// The pixels of `mask` that are not black. Throws InputError unless it has the size of `image`.
[[nodiscard]] std::vector<bool> holes_of(const Image& mask, const Image& image);

}  // namespace fovea
