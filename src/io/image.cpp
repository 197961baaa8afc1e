#include "fovea/io/image.hpp"

#include <fmt/core.h>
#include <png.h>

#include <algorithm>
#include <cctype>
#include <limits>
#include <stdexcept>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/io/output.hpp"
#include "fovea/io/tokenizer.hpp"

namespace fovea {
namespace {

constexpr std::string_view png_signature = "\x89PNG";
constexpr int largest_byte_sample = 255;
constexpr int largest_sample = 65535;
constexpr std::int64_t most_samples = std::numeric_limits<std::int32_t>::max();
constexpr std::int64_t best_png_compression = std::int64_t{8} * 1032;  // bits a byte, and deflate's
constexpr int quick_png_compression = 2;

std::size_t bytes_per_sample(int white) { return white > largest_byte_sample ? 2 : 1; }

/// Both formats store a wide sample with its high byte first.
void unpack_samples(std::string_view bytes, Image& image) {
  const std::size_t size = bytes_per_sample(image.white);
  const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(bytes[at]); };
  image.samples.resize(bytes.size() / size);
  for (std::size_t k = 0; k < image.samples.size(); ++k) {
    image.samples[k] = size == 1 ? byte(k) : byte(2 * k) << 8 | byte(2 * k + 1);
  }
}

void pack_samples(const Image& image, int channels, int white, std::string& bytes) {
  for (std::size_t pixel = 0; pixel < image.pixels(); ++pixel) {
    for (int channel = 0; channel < channels; ++channel) {
      std::int64_t sample = image.samples[pixel * image.channels + channel];
      if (white != image.white) sample = (sample * white + image.white / 2) / image.white;
      if (white > largest_byte_sample) bytes.push_back(static_cast<char>(sample >> 8));
      bytes.push_back(static_cast<char>(sample));
    }
  }
}

std::int64_t checked_samples(const TextSource& source, const Image& image) {
  const double samples = static_cast<double>(image.pixels()) * image.channels;
  if (samples > most_samples) {
    source.fail_file(fmt::format("an image may have {} samples, but this has {} x {} pixels",
                                 most_samples, image.width, image.height));
  }
  return static_cast<std::int64_t>(samples);
}

/// The next number of a PGM or PPM file. It consumes the one blank that follows.
int pnm_number(TextSource& source, std::string_view what, std::int64_t lowest,
               std::int64_t highest) {
  constexpr std::size_t longest_word = 24;
  std::string word;
  bool in_comment = false;
  for (char c = 0; word.size() < longest_word && source.read(std::span(&c, 1)) == 1;) {
    in_comment = c == '#' || (in_comment && c != '\n' && c != '\r');
    if (in_comment) continue;
    if (std::isspace(static_cast<unsigned char>(c)) == 0) {
      word.push_back(c);
    } else if (!word.empty()) {
      break;
    }
  }
  const auto value = to_integer(word);
  if (!value || *value < lowest || *value > highest) {
    source.fail_file(fmt::format("expected {} from {} to {}, found {}", what, lowest, highest,
                                 word.empty() ? "the end of the file" : excerpt(word)));
  }
  return static_cast<int>(*value);
}

Image read_pnm(TextSource& source) {
  std::string magic(2, ' ');
  source.read(magic);
  Image image{.channels = magic == "P3" || magic == "P6" ? 3 : 1};
  image.width = pnm_number(source, "a width", 1, most_samples);
  image.height = pnm_number(source, "a height", 1, most_samples);
  image.white = pnm_number(source, "a largest value", 1, largest_sample);
  const std::int64_t samples = checked_samples(source, image);
  source.require_room(samples, 1, "samples");
  if (magic == "P2" || magic == "P3") {
    while (std::ssize(image.samples) < samples) {
      image.samples.push_back(pnm_number(source, "a sample", 0, image.white));
    }
    return image;
  }
  std::string bytes(samples * bytes_per_sample(image.white), '\0');
  if (const std::size_t got = source.read(bytes); got < bytes.size()) {
    source.fail_file(fmt::format("{} x {} pixels take {} bytes, but the file ends after {}",
                                 image.width, image.height, bytes.size(), got));
  }
  unpack_samples(bytes, image);
  if (std::ranges::max(image.samples) > image.white) {
    source.fail_file(fmt::format("a sample is above the stated largest value, {}", image.white));
  }
  return image;
}

/// libpng's error callback must not return, so it throws.
struct PngFailure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct PngCodec {
  explicit PngCodec(bool writing)
      : writes(writing),
        png((writes ? png_create_write_struct : png_create_read_struct)(
            PNG_LIBPNG_VER_STRING, nullptr,
            [](png_structp, png_const_charp cause) { throw PngFailure(cause); },
            [](png_structp, png_const_charp) {})),
        info(png_create_info_struct(png)) {
    if (info == nullptr) throw std::bad_alloc();
  }
  ~PngCodec() {
    writes ? png_destroy_write_struct(&png, &info) : png_destroy_read_struct(&png, &info, nullptr);
  }
  PngCodec(const PngCodec&) = delete;
  PngCodec& operator=(const PngCodec&) = delete;

  bool writes;
  png_structp png;
  png_infop info;
};

std::vector<png_bytep> row_starts(std::string& bytes, std::size_t rows) {
  std::vector<png_bytep> starts;
  for (std::size_t at = 0; at < bytes.size(); at += bytes.size() / rows) {
    starts.push_back(reinterpret_cast<png_bytep>(&bytes[at]));
  }
  return starts;
}

Image read_png(TextSource& source) {
  const PngCodec codec(false);
  png_set_read_fn(codec.png, &source, [](png_structp png, png_bytep into, std::size_t size) {
    const std::span bytes(reinterpret_cast<char*>(into), size);
    if (static_cast<TextSource*>(png_get_io_ptr(png))->read(bytes) < size) {
      throw PngFailure("the file ends early");
    }
  });
  png_read_info(codec.png, codec.info);
  Image image{static_cast<std::int32_t>(png_get_image_width(codec.png, codec.info)),
              static_cast<std::int32_t>(png_get_image_height(codec.png, codec.info))};
  source.require_room(checked_samples(source, image) / best_png_compression, 1, "runs of pixels");
  png_set_expand(codec.png);
  png_set_interlace_handling(codec.png);
  png_read_update_info(codec.png, codec.info);
  image.channels = png_get_channels(codec.png, codec.info);
  image.white = (1 << png_get_bit_depth(codec.png, codec.info)) - 1;
  std::string bytes(checked_samples(source, image) * bytes_per_sample(image.white), '\0');
  png_read_image(codec.png, row_starts(bytes, image.height).data());
  unpack_samples(bytes, image);
  return image;
}

}  // namespace

bool is_image(std::string_view opening) {
  if (opening.starts_with(png_signature)) return true;
  const auto in = [&](std::size_t at, std::string_view any) {
    return at < opening.size() && any.find(opening[at]) != std::string_view::npos;
  };
  const std::size_t width = opening.find_first_not_of(" \t\r\n", 2);
  return in(0, "P") && in(1, "2356") && in(2, " \t\r\n#") && in(width, "#0123456789");
}

Image read_image(TextSource& source) {
  if (!is_image(source.ahead())) source.fail_file("expected a PNG, PGM or PPM image");
  try {
    return source.ahead().starts_with(png_signature) ? read_png(source) : read_pnm(source);
  } catch (const PngFailure& failure) {
    source.fail_file(fmt::format("damaged PNG image: {}", failure.what()));
  }
}

std::string encode_png(const Image& image) {
  const bool wide = image.white > largest_byte_sample;
  std::string bytes;
  pack_samples(image, image.channels, wide ? largest_sample : largest_byte_sample, bytes);
  std::string file;
  const PngCodec codec(true);
  png_set_write_fn(
      codec.png, &file,
      [](png_structp png, png_bytep from, std::size_t size) {
        static_cast<std::string*>(png_get_io_ptr(png))->append(reinterpret_cast<char*>(from), size);
      },
      [](png_structp) {});
  const int type = (image.colours() == 3 ? PNG_COLOR_MASK_COLOR : 0) |
                   (image.channels > image.colours() ? PNG_COLOR_MASK_ALPHA : 0);
  png_set_user_limits(codec.png, most_samples, most_samples);
  png_set_IHDR(codec.png, codec.info, image.width, image.height, wide ? 16 : 8, type,
               PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  png_set_compression_level(codec.png, quick_png_compression);
  png_write_info(codec.png, codec.info);
  png_write_image(codec.png, row_starts(bytes, image.height).data());
  png_write_end(codec.png, nullptr);
  return file;
}

std::string encode_pnm(const Image& image) {
  std::string file = fmt::format("P{}\n{} {}\n{}\n", image.colours() == 3 ? 6 : 5, image.width,
                                 image.height, image.white);
  pack_samples(image, image.colours(), image.white, file);
  return file;
}

Image read_image(MPI_Comm comm, const std::string& path) {
  Image image;
  agree(comm, [&] {
    if (rank_of(comm) != 0) return;
    TextSource source(path);
    image = read_image(source);
  });
  for (int* field : {&image.width, &image.height, &image.channels, &image.white}) {
    broadcast(comm, *field);
  }
  broadcast(comm, image.samples);
  return image;
}

void check_image_path(const std::string& path) {
  const std::string type = file_extension(path);
  if (type.empty() || type == "png" || type == "pgm" || type == "ppm" || type == "pnm") return;
  throw InputError(path, "an image is written as .png, .pgm or .ppm");
}

void write_image(MPI_Comm comm, const std::string& path, const Image& image, Publish when) {
  check_image_path(path);
  agree(comm, [&] {
    if (rank_of(comm) != 0) return;
    write_file(path, file_extension(path) == "png" ? encode_png(image) : encode_pnm(image), when);
  });
}

}  // namespace fovea
