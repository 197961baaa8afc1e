#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "fovea/io/output.hpp"
#include "fovea/io/text_source.hpp"

namespace fovea {

struct Image {
  std::int32_t width = 0;
  std::int32_t height = 0;
  int channels = 1;  ///< Grey; grey and alpha; red, green and blue; or those and alpha.
  int white = 255;   ///< The largest value of a sample.
  std::vector<std::uint16_t> samples{};  ///< Row by row, with a pixel's channels together.

  [[nodiscard]] int colours() const { return channels < 3 ? 1 : 3; }
  [[nodiscard]] std::size_t pixels() const { return static_cast<std::size_t>(width) * height; }
  bool operator==(const Image&) const = default;
};

/// Whether a file that opens with these bytes is a PNG, PGM or PPM image.
[[nodiscard]] bool is_image(std::string_view opening);

/// Reads an image on this rank. Throws InputError.
[[nodiscard]] Image read_image(TextSource& source);

/// The content of a PNG file, or of a binary PGM or PPM file, which has no alpha.
[[nodiscard]] std::string encode_png(const Image& image);
[[nodiscard]] std::string encode_pnm(const Image& image);

/// The image, on every rank. Collective.
[[nodiscard]] Image read_image(MPI_Comm comm, const std::string& path);

/// Throws InputError unless `path` ends in .png, .pgm, .ppm or .pnm, or has no extension.
void check_image_path(const std::string& path);

/// As PNG if the name ends so, and else as PGM or PPM. Collective.
void write_image(MPI_Comm comm, const std::string& path, const Image& image,
                 Publish when = Publish::with_group);

}  // namespace fovea
