#include "run/console.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <string>

namespace fovea {
namespace {

constexpr double bar_interval = 0.1;
constexpr double shortest_log_interval = 5;
constexpr double longest_log_interval = 300;
constexpr int bar_cells = 20;
constexpr int bar_columns = 79;

// A log that cannot be written is no reason to end a run, so the result is ignored.
void write_to_stderr(const std::string& text) { std::fputs(text.c_str(), stderr); }

}  // namespace

Console::Console()
    : terminal_(isatty(STDERR_FILENO) != 0),
      next_progress_(terminal_ ? bar_interval : shortest_log_interval) {}

void Console::print(std::string_view line) {
  erase_bar();
  write_to_stderr(fmt::format("{}\n", line));
}

void Console::show_progress(double seconds, std::string_view phase, double fraction,
                            std::string_view detail) {
  const double done = fraction > 0 ? std::min(fraction, 1.0) : 0;
  const std::string text = fmt::format("{:3.0f}% at {:.0f} s{}", 100 * done, seconds, detail);
  if (terminal_) {
    const std::string cells(static_cast<std::size_t>(done * bar_cells), '#');
    const std::string bar = fmt::format("{} [{:.<{}}] {}", phase, cells, bar_cells, text);
    write_to_stderr(fmt::format("\r{:.{}}\033[K", bar, bar_columns));
    bar_shown_ = true;
    next_progress_ = seconds + bar_interval;
  } else {
    print(fmt::format("{}: {}", phase, text));
    next_progress_ = seconds + std::clamp(seconds / 4, shortest_log_interval, longest_log_interval);
  }
}

void Console::erase_bar() {
  if (bar_shown_) write_to_stderr("\r\033[K");
  bar_shown_ = false;
}

}  // namespace fovea
