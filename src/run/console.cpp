#include "run/console.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <string>

namespace fovea {
namespace {

constexpr double kBarInterval = 0.1;
constexpr double kShortestLogInterval = 5;
constexpr double kLongestLogInterval = 300;
constexpr int kBarCells = 20;
constexpr int kBarColumns = 79;

// A log that cannot be written is no reason to end a run, so the result is ignored.
void write_to_stderr(const std::string& text) { std::fputs(text.c_str(), stderr); }

}  // namespace

Console::Console()
    : terminal_(isatty(STDERR_FILENO) != 0),
      next_progress_(terminal_ ? kBarInterval : kShortestLogInterval) {}

void Console::print(std::string_view line) {
  erase_bar();
  write_to_stderr(fmt::format("{}\n", line));
}

void Console::show_progress(double seconds, std::string_view phase, double fraction,
                            std::string_view detail) {
  const double done = fraction > 0 ? std::min(fraction, 1.0) : 0;
  const std::string text = fmt::format("{:3.0f}% at {:.0f} s{}", 100 * done, seconds, detail);
  if (terminal_) {
    const std::string cells(static_cast<std::size_t>(done * kBarCells), '#');
    const std::string bar = fmt::format("{} [{:.<{}}] {}", phase, cells, kBarCells, text);
    write_to_stderr(fmt::format("\r{:.{}}\033[K", bar, kBarColumns));
    bar_shown_ = true;
    next_progress_ = seconds + kBarInterval;
  } else {
    print(fmt::format("{}: {}", phase, text));
    next_progress_ = seconds + std::clamp(seconds / 4, kShortestLogInterval, kLongestLogInterval);
  }
}

void Console::erase_bar() {
  if (bar_shown_) write_to_stderr("\r\033[K");
  bar_shown_ = false;
}

}  // namespace fovea
