#include "energy/observers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/io/image.hpp"
#include "fovea/io/output.hpp"

namespace fovea {
namespace {

constexpr int frame_side = 512;
constexpr int thinnest_frame = 32;
constexpr int frames_per_doubling = 32;
constexpr int brightest = 255;
constexpr int real_flag = 256;

const Grid& required_grid(const Layout& layout) {
  if (!layout.grid) throw InputError("`frames` needs neurons on a grid; give its sides by `grid`");
  return *layout.grid;
}

}  // namespace

Trace::Trace(MPI_Comm comm)
    : comm_(comm), text_(rank_of(comm) == 0 ? "round,time,updates,energy,window\n" : "") {}

void Trace::add(const Snapshot& snapshot) {
  const double energy = snapshot.energy();
  if (rank_of(comm_) != 0) return;
  text_ += fmt::format("{},{:.10g},{},{},{}\n", snapshot.attendance.rounds, snapshot.time,
                       snapshot.attendance.updates, energy, snapshot.window);
}

void Trace::write(const std::string& path) const { write_parts(comm_, path, text_); }

void Trace::save(CheckpointWriter& out) const { out.put_array("trace", text_); }

void Trace::restore(const CheckpointReader& saved) {
  if (saved.has("trace") && rank_of(comm_) == 0) text_ = saved.get_text("trace");
}

Frames::Frames(MPI_Comm comm, std::string folder, const Layout& layout, Partition neurons,
               double black)
    : comm_(comm),
      folder_(std::move(folder)),
      grid_(required_grid(layout)),
      neurons_(std::move(neurons)),
      black_(black) {
  agree(comm, [&] {
    std::error_code failure;
    if (rank_of(comm) == 0) std::filesystem::create_directories(folder_, failure);
    if (failure) throw InputError(folder_, "cannot make the folder: " + failure.message());
  });
}

void Frames::add(const Snapshot& snapshot) {
  const bool has_outputs = any_rank(comm_, !snapshot.outputs.empty());
  if (snapshot.attendance.rounds < next_round_ || !has_outputs) return;
  next_round_ = snapshot.attendance.rounds + (std::int64_t{1} << frames_ / frames_per_doubling);
  const Point& sides = grid_.sides();
  const std::int64_t longest = std::max(sides[0], sides[1]);
  const auto length = [&](Node side) {
    return std::max(thinnest_frame, static_cast<int>(std::int64_t{side} * frame_side / longest));
  };
  Image image{length(sides[0]), length(sides[1]), 3};
  std::vector<int> shades(image.pixels());
  auto shade = shades.begin();
  for (std::int64_t y = 0; y < image.height; ++y) {
    for (std::int64_t x = 0; x < image.width; ++x, ++shade) {
      const Node id = grid_.id({static_cast<Node>(x * sides[0] / image.width),
                                static_cast<Node>(y * sides[1] / image.height), sides[2] / 2});
      if (!neurons_.owns(id)) continue;
      const Node row = id - neurons_.first();
      const double level = std::clamp((snapshot.outputs[row] - black_) / (1 - black_), 0.0, 1.0);
      *shade = static_cast<int>(level * brightest);
      if (std::ranges::binary_search(snapshot.real, row)) *shade += real_flag;
    }
  }
  all_reduce(comm_, std::span(shades), MPI_MAX);
  for (const int coded : shades) {
    const bool real = coded >= real_flag;
    const auto grey = static_cast<std::uint16_t>(real ? (coded - real_flag) / 2 : coded);
    const auto red = static_cast<std::uint16_t>(real ? grey + brightest / 2 : grey);
    image.samples.insert(image.samples.end(), {red, grey, grey});
  }
  write_image(comm_, fmt::format("{}/frame-{:04}.png", folder_, frames_++), image,
              Publish::at_once);
}

void Frames::save(CheckpointWriter& out) const {
  out.put("frames", frames_);
  out.put("next_frame_round", next_round_);
}

void Frames::restore(const CheckpointReader& saved) {
  if (!saved.has("frames")) return;
  frames_ = saved.get<int>("frames");
  next_round_ = saved.get<std::int64_t>("next_frame_round");
}

}  // namespace fovea
