#pragma once

#include <string_view>

namespace fovea {

/// Standard error: lines, and progress as a bar on a terminal or a line now and then in a log.
class Console {
 public:
  Console();
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console() { erase_bar(); }

  void print(std::string_view line);
  [[nodiscard]] bool progress_due(double seconds) const { return seconds >= next_progress_; }
  void show_progress(double seconds, std::string_view phase, double fraction,
                     std::string_view detail);
  void erase_bar();

 private:
  bool terminal_;
  bool bar_shown_ = false;
  double next_progress_;
};

}  // namespace fovea
