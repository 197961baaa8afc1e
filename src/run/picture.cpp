#include "run/picture.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "fovea/core/error.hpp"
#include "run/subprocess.hpp"

namespace fovea {
namespace {

constexpr std::size_t panel_width = 620;
constexpr std::size_t panel_height = 360;
constexpr std::size_t pixels_per_inch = 100;
/// Okabe and Ito's colours, which colour-blind readers can tell apart, and three greys.
constexpr std::array colour_palette{"#0072b2", "#e69f00", "#009e73", "#d55e00", "#56b4e9",
                                    "#cc79a7", "#f0e442", "#999999", "#444444", "#cccccc"};

/// Inside single quotes gnuplot runs and expands nothing, so users' text stays text.
std::string gnuplot_string(std::string_view text) {
  std::string literal = "'";
  for (const char c : text) {
    literal.append(c == '\'' ? 2 : 1, static_cast<unsigned char>(c) < ' ' ? ' ' : c);
  }
  return literal + "'";
}

std::string terminal_for(std::string_view format, std::size_t width, std::size_t height) {
  if (format == "svg" || format == "gp") {
    return fmt::format("svg size {},{} dynamic font 'sans-serif,13' background 'white'", width,
                       height);
  }
  if (format == "png") return fmt::format("pngcairo size {},{} font 'sans,10'", width, height);
  if (format == "pdf") {
    return fmt::format("pdfcairo size {},{} font 'sans,12'",
                       static_cast<double>(width) / pixels_per_inch,
                       static_cast<double>(height) / pixels_per_inch);
  }
  throw InputError(fmt::format("cannot draw a '{}' file: use svg, png, pdf or gp", format));
}

std::string axes_of(const Panel& panel) {
  const bool stacks = panel.style == Panel::Style::stacks;
  std::string script = fmt::format(
      "reset\nset title {}\nset xlabel {}\nset ylabel {}\nset border 3\nset tics nomirror out\n"
      "set grid ytics lt 1 lc '#e4e4e4'\nset style fill solid noborder\n"
      "set style histogram rowstacked\nset boxwidth 0.8 relative\n",
      gnuplot_string(panel.title), gnuplot_string(panel.x_label), gnuplot_string(panel.y_label));
  const bool has_key = panel.curves.size() > 1;
  script += has_key ? fmt::format("set key outside right top Left reverse samplen 2{}\n",
                                  stacks ? " invert" : "")
                    : "unset key\n";
  if (panel.log_x) {
    const std::vector<double>& x = panel.curves[0].x;
    script += fmt::format("set logscale x\nset xrange [{}/1.1:{}*1.1]\n", x.front(), x.back());
  }
  // Beside doubling rank counts, powers of ten would leave hardly a tick.
  if (panel.log_y) script += panel.log_x ? "set logscale y 2\n" : "set logscale y\n";
  if (panel.from_zero) script += "set yrange [0:1e-9<*]\n";
  if (stacks) script += fmt::format("set xrange [-0.6:{}-0.4]\n", panel.ticks.size());
  for (std::size_t k = 0; k < panel.ticks.size(); ++k) {
    const double x = stacks ? static_cast<double>(k) : panel.curves.at(0).x.at(k);
    script += fmt::format("set xtics {}({} {})\n", k == 0 ? "" : "add ",
                          gnuplot_string(panel.ticks[k]), x);
  }
  return script;
}

std::string style_of(const Panel& panel, const Curve& curve, std::string_view colour) {
  if (curve.guide) return "using 1:2 with lines dt 2 lc '#888888'";
  const char* style = curve.y.size() == 1 ? "1:2 with points pt 7" : "1:2 with lines lw 1.5";
  if (panel.style == Panel::Style::points) style = "1:2 with linespoints lw 2 pt 7 ps 0.7";
  if (panel.style == Panel::Style::histogram) style = "1:2 with boxes";
  if (panel.style == Panel::Style::stacks) style = "2 with histograms";
  return fmt::format("using {} lc '{}'", style, colour);
}

std::string plot_of(const Panel& panel) {
  std::string command;
  std::string data;
  for (std::size_t c = 0; c < panel.curves.size(); ++c) {
    const Curve& curve = panel.curves[c];
    command += fmt::format("{} '-' {} title {}", c == 0 ? "plot" : ",",
                           style_of(panel, curve, colour_palette[c % colour_palette.size()]),
                           gnuplot_string(curve.name));
    for (std::size_t k = 0; k < curve.y.size(); ++k) {
      const double x = k < curve.x.size() ? curve.x[k] : 0;
      data += std::isfinite(curve.y[k]) ? fmt::format("{} {}\n", x, curve.y[k]) : "\n";
    }
    data += "e\n";
  }
  return command + "\n" + data;
}

bool is_blank(const Curve& curve) {
  return std::ranges::none_of(curve.y, [](double y) { return std::isfinite(y); });
}

}  // namespace

std::string draw(const Picture& picture, std::string_view format) {
  std::vector<Panel> panels = picture.panels;
  for (Panel& panel : panels) std::erase_if(panel.curves, is_blank);
  std::erase_if(panels, [](const Panel& panel) { return panel.curves.empty(); });
  if (panels.empty()) throw InputError("there is nothing to draw");

  const std::size_t columns = std::min<std::size_t>(panels.size(), 2);
  const std::size_t rows = (panels.size() + columns - 1) / columns;
  std::string script = fmt::format(
      "set encoding utf8\nset terminal {} noenhanced\nset multiplot layout {},{} title {}\n",
      terminal_for(format, columns * panel_width, rows * panel_height), rows, columns,
      gnuplot_string(picture.title));
  for (const Panel& panel : panels) script += axes_of(panel) + plot_of(panel);
  script += "unset multiplot\n";
  if (format == "gp") return script;

  const std::optional<std::string> drawn = filter_through("gnuplot", script);
  if (drawn) return *drawn;
  throw InputError(
      "drawing needs gnuplot (Debian's gnuplot-nox); without it, the format gp gives the script");
}

}  // namespace fovea
