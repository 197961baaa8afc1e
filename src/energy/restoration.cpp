#include "fovea/energy/restoration.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/exact_sum.hpp"
#include "energy/descent.hpp"
#include "energy/image_estimates.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"

namespace fovea {
namespace {

constexpr double smoothing_per_noise = 0.6;
constexpr double edge_per_smoothing = 0.25;
constexpr double inpainting_edge = 0.04;
// In steps of a sample. A known pixel's error is below its force, but a hole's grows with its area.
constexpr double denoising_tolerance = 0.03;
constexpr double inpainting_tolerance = 0.0025;

enum class PixelRole : std::uint8_t { hole, known, held };

/// The neurons are linear at temperature 1, so the site takes back their barrier v^2 / 2.
struct ImageTerms {
  double weight = 0;  ///< smoothing / edge
  double edge = 0;
  std::span<const double> data;
  std::span<const PixelRole> roles;

  [[nodiscard]] double pair(double a, double b, double /*weight*/) const {
    const double step = std::abs(a - b);
    const double soft = std::min(step, edge);
    return weight * soft * (step - soft / 2);
  }
  [[nodiscard]] double pair_slope(double a, double b, double /*weight*/) const {
    return weight * std::min(std::max(a - b, -edge), edge);
  }
  [[nodiscard]] double pair_stiffness(double /*weight*/) const { return 2 * weight; }

  [[nodiscard]] double misfit(Node row, double v) const {
    return roles[row] == PixelRole::hole ? 0 : v - data[row];
  }
  [[nodiscard]] double site(Node row, double v) const {
    return (misfit(row, v) * misfit(row, v) - v * v) / 2;
  }
  [[nodiscard]] double site_slope(Node row, double v) const { return misfit(row, v) - v; }
  [[nodiscard]] double site_stiffness(Node row) const {
    return roles[row] == PixelRole::held ? held_still : 0;
  }
};

/// Adds the row of a neuron that is joined to its four neighbours of the same colour.
void add_neighbours(Graph& graph, const Grid& grid, const Point& point) {
  const auto first = std::ssize(graph.neighbours);
  for (const auto& [dx, dy] : {std::pair{-1, 0}, {0, -1}, {0, 1}, {1, 0}}) {
    const Point other{point[0] + dx, point[1] + dy, point[2]};
    if (other[0] < 0 || other[0] == grid.sides()[0]) continue;
    if (other[1] < 0 || other[1] == grid.sides()[1]) continue;
    graph.neighbours.push_back(grid.id(other));
  }
  const std::span row = std::span(graph.neighbours).subspan(first);
  if (!std::ranges::is_sorted(row)) std::ranges::sort(row);
  graph.offsets.push_back(std::ssize(graph.neighbours));
}

}  // namespace

Restoration::Restoration(MPI_Comm comm, Image image, std::vector<bool> holes,
                         const RestorationOptions& options)
    : image_(std::move(image)),
      holes_(std::move(holes)),
      keeps_known_(!holes_.empty() && !options.smoothing),
      smoothing_(options.smoothing ? *options.smoothing
                 : keeps_known_    ? 1
                                   : smoothing_per_noise * noise_level(image_)),
      edge_(
          options.edge.value_or(keeps_known_ ? inpainting_edge : edge_per_smoothing * smoothing_)) {
  fill_from_rims(image_, holes_);
  const auto neurons = static_cast<Node>(image_.pixels() * image_.colours());
  layout_.block = block_for(neurons);
  const Grid& grid =
      layout_.grid.emplace(Point{image_.width, image_.height, image_.colours()}, layout_.block);
  neighbours_ = {.comm = comm, .rows = Partition::even(comm, neurons, layout_.block)};
  const Partition& rows = neighbours_.rows;
  neighbours_.offsets.reserve(rows.owned() + 1);
  neighbours_.neighbours.reserve(std::size_t{4} * rows.owned());
  samples_.reserve(rows.owned());
  for (Node row = 0; row < rows.owned(); ++row) {
    const Point point = grid.point(rows.first() + row);
    add_neighbours(neighbours_, grid, point);
    samples_.push_back((point[1] * image_.width + point[0]) * image_.channels + point[2]);
  }
}

Restoration::Result Restoration::restore(RelaxOptions options, Run& run) const {
  if (wants_stock_matrices()) {
    throw InputError("-mat_type cannot act: an image's fields are no product with a matrix");
  }
  LargeVector<double> data(samples_.size());
  LargeVector<PixelRole> roles(samples_.size(), keeps_known_ ? PixelRole::held : PixelRole::known);
  const double white = image_.white;
  for (std::size_t row = 0; row < samples_.size(); ++row) {
    data[row] = image_.samples[samples_[row]] / white;
    if (!holes_.empty() && holes_[samples_[row] / image_.channels]) roles[row] = PixelRole::hole;
  }
  const double weight = smoothing_ / edge_;
  const SumOfTerms energy(neighbours_, ImageTerms{weight, edge_, data, roles});
  options.neuron = Neuron(NeuronKind::linear);
  const double tolerance = holes_.empty() ? denoising_tolerance : weight * inpainting_tolerance;
  if (!options.tolerance) options.tolerance = tolerance_for(options.effort, tolerance / white);
  Relaxed relaxed = descend(energy, layout_, data, options, run);

  const auto phase = run.phase("write");
  Result result{.image = image_, .converged = relaxed.converged};
  LargeVector<double>& values = relaxed.values;
  struct Change {
    Node place;
    std::int32_t sample;
  };
  std::vector<Change> changes;
  for (std::size_t row = 0; row < samples_.size(); ++row) {
    const auto sample =
        static_cast<std::int32_t>(std::rint(std::clamp(values[row], 0.0, 1.0) * white));
    if (sample != image_.samples[samples_[row]]) changes.push_back({samples_[row], sample});
    values[row] = sample / white;
  }
  for (const Change& change : all_gather(neighbours_.comm, changes)) {
    result.image.samples[change.place] = change.sample;
  }
  values.resize(energy.couplings().local_size());
  energy.couplings().ghosts().all().refresh(std::span(values));
  std::vector<double> shares(samples_.size() / layout_.block + 1);
  for (Node row = 0; row < neurons().owned(); ++row) {
    shares[row / layout_.block] += energy.share(row, values) + values[row] * values[row] / 2;
  }
  result.energy = exact_sum(neighbours_.comm, shares);
  return result;
}

MemoryNeed Restoration::memory(const Image& image) {
  constexpr double bytes_per_neuron = 100;
  constexpr double bytes_per_sample = 6;
  const auto pixels = static_cast<double>(image.pixels());
  return {.divided = bytes_per_neuron * pixels * image.colours(),
          .per_rank = bytes_per_sample * pixels * image.channels};
}

std::vector<bool> holes_of(const Image& mask, const Image& image) {
  if (mask.width != image.width || mask.height != image.height) {
    throw InputError(fmt::format("the mask has {} x {} pixels, but the image has {} x {}",
                                 mask.width, mask.height, image.width, image.height));
  }
  std::vector<bool> holes(mask.pixels());
  for (std::size_t pixel = 0; pixel < holes.size(); ++pixel) {
    const auto samples = std::span(mask.samples).subspan(pixel * mask.channels, mask.channels);
    const bool visible = mask.channels == mask.colours() || samples.back() != 0;
    holes[pixel] = visible && std::ranges::max(samples.first(mask.colours())) != 0;
  }
  if (std::find(holes.begin(), holes.end(), false) == holes.end()) {
    throw InputError("the mask leaves no pixel known; it must be black where the image is whole");
  }
  return holes;
}

}  // namespace fovea
