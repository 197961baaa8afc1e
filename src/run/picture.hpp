#pragma once

// Pictures, drawn by gnuplot.

#include <string>
#include <string_view>
#include <vector>

namespace fovea {

struct Curve {
  std::string name;
  std::vector<double> x;
  std::vector<double> y;  ///< A NaN leaves a gap.
  bool guide = false;     ///< A dashed line to compare with, such as the ideal speed-up.
};

struct Panel {
  enum class Style {
    lines,
    points,     ///< Lines with a mark at each point.
    histogram,  ///< Bars centred on `x`.
    stacks,     ///< For each tick, one bar with a layer from each curve; `x` is not used.
  };

  std::string title;
  std::string x_label;
  std::vector<Curve> curves{};
  Style style = Style::lines;
  /// Labels at the first curve's `x`, or under the stacks. If empty, the axis is numbered.
  std::vector<std::string> ticks{};
  bool log_x = false;  ///< Over the range of the first curve, whose `x` must ascend.
  bool log_y = false;
  bool from_zero = false;  ///< The y axis starts at 0.
  std::string y_label{};
};

struct Picture {
  std::string title;
  std::vector<Panel> panels;
};

/// The content of a picture file in the format "svg", "png" or "pdf"; or, for "gp", the script
/// with its data, for which gnuplot need not be installed. Throws InputError for another format.
[[nodiscard]] std::string draw(const Picture& picture, std::string_view format);

}  // namespace fovea
