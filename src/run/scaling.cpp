#include "run/scaling.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <numeric>

#include "fovea/core/error.hpp"
#include "fovea/run/memory.hpp"

namespace fovea {
namespace {

constexpr double bytes_per_megabyte = 1e6;
constexpr std::string_view shared_cores_note = "*: ranks shared cores";

double ratio_or_one(double above, double below) { return below > 0 ? above / below : 1; }

ScalingRow compare_with(const SavedReport& base, const SavedReport& run, ScalingKind kind) {
  const double more_ranks = static_cast<double>(run.ranks) / base.ranks;
  const double more_work = kind == ScalingKind::weak ? more_ranks : 1;
  const double speedup = more_work * base.seconds / run.seconds;
  const double solve_speedup = more_work * ratio_or_one(base.solve_seconds, run.solve_seconds);
  const double busiest = std::ranges::max(run.compute_seconds);
  const double all = std::reduce(run.compute_seconds.begin(), run.compute_seconds.end());
  return {.run = run,
          .speedup = speedup,
          .efficiency = speedup / more_ranks,
          .solve_efficiency = solve_speedup / more_ranks,
          .busiest_seconds = busiest,
          .imbalance = ratio_or_one(busiest * run.ranks, all)};
}

double mean_over_ranks(const std::vector<double>& values) {
  return std::reduce(values.begin(), values.end()) / std::max<double>(std::ssize(values), 1);
}

std::string marked_ranks(const SavedReport& run) {
  return fmt::format("{}{}", run.ranks, run.shares_cores ? "*" : "");
}

bool any_shares_cores(const std::vector<ScalingRow>& rows) {
  return std::ranges::any_of(rows, [](const ScalingRow& row) { return row.run.shares_cores; });
}

std::vector<Curve> phase_layers(const std::vector<ScalingRow>& rows) {
  std::vector<Curve> layers;
  for (std::size_t k = 0; k < rows.size(); ++k) {
    for (const auto& [name, seconds] : rows[k].run.phases) {
      auto layer = std::ranges::find(layers, name, &Curve::name);
      if (layer == layers.end())
        layer = layers.insert(layer, {name, {}, std::vector<double>(rows.size())});
      layer->y[k] = seconds;
    }
  }
  return layers;
}

Panel stacked(Panel panel) {
  panel.style = Panel::Style::stacks;
  panel.log_x = false;
  return panel;
}

}  // namespace

std::vector<ScalingRow> compare_runs(std::vector<SavedReport> reports, ScalingKind kind) {
  std::ranges::sort(reports, {},
                    [](const SavedReport& run) { return std::pair(run.ranks, run.seconds); });
  std::vector<ScalingRow> rows;
  for (const SavedReport& run : reports) {
    if (run.command != reports[0].command) {
      throw InputError(fmt::format("the reports come from different commands: {} and {}",
                                   reports[0].command, run.command));
    }
    if (rows.empty() || rows.back().run.ranks != run.ranks) {
      rows.push_back(compare_with(reports[0], run, kind));
    }
  }
  return rows;
}

std::string scaling_table(const std::vector<ScalingRow>& rows) {
  std::string text =
      "| ranks |  seconds | speed-up | efficiency | busiest rank | imbalance |  memory |    sent "
      "|\n"
      "|------:|---------:|---------:|-----------:|-------------:|----------:|--------:|--------:|"
      "\n";
  for (const ScalingRow& row : rows) {
    text += fmt::format(
        "| {:>5} | {:8.2f} | {:8.2f} | {:9.0f}% | {:10.2f} s | {:9.2f} | {:>7} | {:>7} |\n",
        marked_ranks(row.run), row.run.seconds, row.speedup, 100 * row.efficiency,
        row.busiest_seconds, row.imbalance, format_bytes(row.run.peak_memory_bytes),
        format_bytes(row.run.bytes_sent));
  }
  return any_shares_cores(rows) ? fmt::format("{}\n{}\n", text, shared_cores_note) : text;
}

std::string scaling_csv(const std::vector<ScalingRow>& rows) {
  std::string text =
      "ranks,seconds,solve_seconds,speedup,efficiency,solve_efficiency,busiest_compute_seconds,"
      "imbalance,peak_memory_bytes,bytes_sent,messages,mean_compute_seconds,mean_mpi_seconds,"
      "shares_cores\n";
  for (const ScalingRow& row : rows) {
    text += fmt::format(
        "{},{},{},{:.4f},{:.4f},{:.4f},{},{:.4f},{:.0f},{:.0f},{:.0f},{:.6f},{:.6f},{}\n",
        row.run.ranks, row.run.seconds, row.run.solve_seconds, row.speedup, row.efficiency,
        row.solve_efficiency, row.busiest_seconds, row.imbalance, row.run.peak_memory_bytes,
        row.run.bytes_sent, row.run.messages, mean_over_ranks(row.run.compute_seconds),
        mean_over_ranks(row.run.mpi_seconds), row.run.shares_cores);
  }
  return text;
}

std::string scaling_title(const std::vector<ScalingRow>& rows, ScalingKind kind) {
  const SavedReport& first = rows.at(0).run;
  const bool grows = kind == ScalingKind::weak;
  std::string title =
      fmt::format("{} scaling of fovea {}", grows ? "Weak" : "Strong", first.command);
  if (!first.problem.empty()) title += (grows ? ", from " : " on ") + first.problem;
  return any_shares_cores(rows) ? fmt::format("{} ({})", title, shared_cores_note) : title;
}

std::vector<std::pair<std::string, Panel>> scaling_panels(const std::vector<ScalingRow>& rows) {
  using Row = const ScalingRow&;
  const auto curve = [&](const char* name, const std::function<double(Row)>& value) {
    Curve result{.name = name, .guide = std::string_view(name) == "ideal"};
    for (Row row : rows) {
      result.x.push_back(row.run.ranks);
      result.y.push_back(value(row));
    }
    return result;
  };
  const auto panel = [&](const char* title, const char* axis, std::vector<Curve> curves) {
    Panel result{title, "ranks", std::move(curves), Panel::Style::points};
    for (Row row : rows) result.ticks.push_back(marked_ranks(row.run));
    result.log_x = result.from_zero = true;
    result.y_label = axis;
    return result;
  };
  const Curve one = curve("ideal", [](Row /*row*/) { return 1.0; });
  const Curve linear = curve("ideal", [](Row row) { return row.speedup / row.efficiency; });
  const Curve sent = curve("sent", [](Row row) { return row.run.bytes_sent / bytes_per_megabyte; });
  const Curve peak =
      curve("peak", [](Row row) { return row.run.peak_memory_bytes / bytes_per_megabyte; });
  const auto computing = [](Row row) { return mean_over_ranks(row.run.compute_seconds); };
  const auto communicating = [](Row row) { return mean_over_ranks(row.run.mpi_seconds); };
  const auto rest = [&](Row row) {
    return std::max(0.0, row.run.seconds - computing(row) - communicating(row));
  };

  // With both axes logarithmic, the ideal is a straight line.
  Panel speedup =
      panel("Speed-up", "times as fast", {curve("measured", &ScalingRow::speedup), linear});
  speedup.log_y = true;
  speedup.from_zero = false;
  return {{"speedup", speedup},
          {"efficiency", panel("Efficiency", "speed-up over the ideal",
                               {curve("whole run", &ScalingRow::efficiency),
                                curve("solving", &ScalingRow::solve_efficiency), one})},
          {"communication",
           stacked(panel("Computing and communication", "mean time of a rank (s)",
                         {curve("computing", computing), curve("in MPI", communicating),
                          curve("starting or idle", rest)}))},
          {"phases", stacked(panel("Phases", "mean time of a rank (s)", phase_layers(rows)))},
          {"imbalance", panel("Imbalance", "busiest rank over the mean",
                              {curve("measured", &ScalingRow::imbalance), one})},
          {"bytes", panel("Traffic", "sent by all ranks (MB)", {sent})},
          {"memory", panel("Memory", "on the largest rank (MB)", {peak})}};
}

}  // namespace fovea
