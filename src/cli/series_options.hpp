#pragma once

// What the commands that read time series have in common.

#include <optional>
#include <string>
#include <vector>

#include "cli/options.hpp"
#include "fovea/attention/attention.hpp"
#include "fovea/learning/evaluator.hpp"
#include "fovea/learning/model.hpp"

namespace fovea::cli {

/// Under the heading "Columns".
void add_series_options(Options& options, learning::SeriesOptions& reading);

/// Collective. Reads in the phase "read", and says what was found.
[[nodiscard]] learning::SeriesFile load_series(Run& run, const std::vector<std::string>& paths,
                                               const learning::SeriesOptions& reading);

[[nodiscard]] learning::Model load_model(Run& run, const std::string& path);

/// --gradient, --memory-budget, --attention and their kin, under the heading "Gradient".
class GradientArguments {
 public:
  void declare(Options& options);

  [[nodiscard]] std::optional<learning::GradientMethod> method() const { return method_; }
  [[nodiscard]] double memory_budget() const { return megabytes_ * bytes_per_megabyte; }
  [[nodiscard]] learning::WindowOptions window() const;
  [[nodiscard]] bool check() const { return check_; }

 private:
  static constexpr double bytes_per_megabyte = 1e6;

  std::optional<learning::GradientMethod> method_;
  double megabytes_ = learning::EvaluatorOptions().memory_budget / bytes_per_megabyte;
  learning::WindowOptions window_;
  AttentionOptions size_{.share = 0};
  bool check_ = false;
};

}  // namespace fovea::cli
