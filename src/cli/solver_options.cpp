#include "cli/solver_options.hpp"

#include <fmt/core.h>

#include "cli/spelling.hpp"
#include "fovea/core/error.hpp"
#include "fovea/io/tokenizer.hpp"

namespace fovea::cli {
namespace {

void set_window(AttentionOptions& attention, const std::string& word) {
  attention.share = 0;
  attention.count = 0;
  if (canonical(word) == "auto") return;
  if (!word.ends_with('%')) {
    if (word.find_first_not_of("0123456789e") != std::string::npos) {
      throw InputError(fmt::format("expected a count, a percentage or auto, found '{}'", word));
    }
    attention.count = parse_whole(word, 1, std::numeric_limits<Node>::max());
    return;
  }
  const double percent = parse_real(std::string(trimmed(word.substr(0, word.size() - 1))));
  if (percent <= 0 || percent > 100) {
    throw InputError(fmt::format("must be above 0% and at most 100%, found {}", word));
  }
  attention.share = percent / 100;
}

std::string show_window(const AttentionOptions& attention) {
  if (attention.count > 0) return std::to_string(attention.count);
  return attention.share > 0 ? fmt::format("{:.12g}%", 100 * attention.share) : "auto";
}

}  // namespace

void add_seed(Options& options, std::uint64_t& seed) {
  options.add("seed", "N", seed, "of the random numbers; the same seed gives the same result");
}

void add_effort(Options& options, Effort& effort) {
  options.choice("effort", effort,
                 {{"fast", Effort::fast}, {"normal", Effort::normal}, {"high", Effort::high}},
                 "how much work to spend");
}

void add_window(Options& options, AttentionOptions& attention) {
  options
      .custom(
          "window", "SIZE", "real neurons at a time: a count, a percentage, or auto",
          [&attention](const std::string& word) { set_window(attention, word); },
          [&attention] { return Option::Words{show_window(attention)}; })
      .is_numeric = true;
}

void add_attention(Options& options, AttentionOptions& attention) {
  options.group("Attention");
  options.choice("attention", attention.kind,
                 {{"all", AttentionKind::all},
                  {"independent", AttentionKind::independent},
                  {"jumping", AttentionKind::jumping},
                  {"rolling", AttentionKind::rolling}},
                 "how the window of real neurons moves");
  add_window(options, attention);
  options.add("windows", "N", attention.windows, "windows of that size; 0 leaves it to the solver")
      .at_least(0);
  options.choice("benefit", attention.benefit,
                 {{"descent", BenefitKind::descent}, {"gradient", BenefitKind::gradient}},
                 "what draws attention to a neuron");
  options.choice("control", attention.control,
                 {{"exact", Control::exact}, {"neural", Control::neural}},
                 "choose the window by selection, or by a winner-take-all network");
  options.add("limiter", "LEVEL", attention.limiter, "at which benefits saturate; 0 for never")
      .at_least(0);
}

}  // namespace fovea::cli
