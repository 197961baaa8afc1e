#include "learning/training/online.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/random.hpp"
#include "fovea/core/error.hpp"
#include "learning/training/online_learner.hpp"

namespace fovea::learning {
namespace {

constexpr double seconds_between_models = 2;
constexpr std::int64_t rows_skipped_at_once = 1 << 14;

TrainingOptions options_for_opening(TrainingOptions options, const Series& opening) {
  if (options.optimizer == Optimizer::lbfgs) {
    throw InputError("`online` needs `optimizer=lm`, adam or descent; lbfgs needs fixed data");
  }
  options.simplify = false;  // A stretch does not hold the inputs that a dead time would need.
  if (options.optimizer == Optimizer::levenberg_marquardt) {
    if (options.method == GradientMethod::adjoint)
      throw InputError("`online` with `optimizer=lm` needs `gradient=sensitivity`");
    options.method = options.method.value_or(GradientMethod::sensitivity);
  }
  if (!options.optimizer && make_setup(opening, options).optimizer == Optimizer::lbfgs) {
    options.optimizer = Optimizer::adam;
  }
  options.members = 1;
  if (options.start) {
    options.starts = 1;
    options.iterations = options.iterations.value_or(0);
  } else if (!options.starts) {
    options.starts = 4;
  }
  return options;
}

std::uint64_t key_of_rows(const Series& series) {
  std::uint64_t key = 0;
  for (const auto* cells : {&series.times, &series.inputs, &series.outputs}) {
    for (const double cell : *cells) key = keyed_bits(key, std::bit_cast<std::uint64_t>(cell));
  }
  return key;
}

std::string column_list(const Series& series) {
  std::string list;
  for (const std::string& name : series.input_names) list += name + ' ';
  list += "->";
  for (const std::string& name : series.output_names) list += ' ' + name;
  return list;
}

/// How far a stream has been learned from. Stored in checkpoints as it is.
struct StreamPosition {
  std::uint64_t key = 0;  ///< Of the stream's opening, to know it if it comes again.
  std::int64_t rows = 0;
  std::int64_t earlier_rows = 0;  ///< Of the streams that earlier runs followed.
};

/// One run's part in following a stream.
class StreamSession {
 public:
  StreamSession(SeriesStream& stream, const OnlineOptions& online, Run& run)
      : stream_(stream), online_(online), run_(run), stretch_(stream.next(online.opening)) {
    if (!stretch_) throw InputError("the stream has already ended");
    report_reading(*stretch_, run);
    opening_ = stretch_->series;
    position_.key = key_of_rows(opening_);
    if (const CheckpointReader* saved = run.resumed()) restore(*saved);
    run.also_save([this](CheckpointWriter& out) { save(out); });
  }
  StreamSession(const StreamSession&) = delete;
  StreamSession& operator=(const StreamSession&) = delete;
  ~StreamSession() { run_.also_save({}); }

  /// The rows that set the scales: after a restart, those of the first run.
  [[nodiscard]] const Series& opening() const { return opening_; }

  void follow(OnlineLearner& learner, const std::function<void(const Model&)>& publish) {
    const auto phase = run_.phase("follow");
    const Run::Save save_learner = [&](CheckpointWriter& out) {
      out.put_array("online.model", to_json(learner.model()));
      learner.save(out);
    };
    double published = run_.elapsed();
    bool in_time = run_.safe_point(save_learner);
    while (in_time && stretch_) {
      const bool repeats_row = position_.rows > 0;
      run_.record({{"loss", learner.follow(stretch_->series, repeats_row)}});
      run_.count_round();
      position_.rows += std::ssize(stretch_->series.times) - (repeats_row ? 1 : 0);
      if (run_.elapsed() - published >= seconds_between_models) {
        publish(learner.model());
        published = run_.elapsed();
      }
      stretch_ = stream_.next(online_.horizon);
      in_time = run_.safe_point(save_learner);
    }
    run_.save_now(save_learner);  // For the next stream to go on from.
    run_.set_converged(in_time);
  }

  [[nodiscard]] std::int64_t rows() const { return position_.earlier_rows + position_.rows; }

 private:
  void save(CheckpointWriter& out) const {
    out.put("online.bookmark", position_);
    out.put_array("online.columns", column_list(opening_));
    out.put_array("online.times", opening_.times);
    out.put_array("online.inputs", opening_.inputs);
    out.put_array("online.outputs", opening_.outputs);
  }

  void restore(const CheckpointReader& saved) {
    if (const std::string then = saved.get_text("online.columns"); then != column_list(opening_)) {
      throw InputError(run_.options().checkpoint,
                       fmt::format("the checkpoint belongs to another run: the columns were {} and "
                                   "are now {}",
                                   excerpt(then), excerpt(column_list(opening_))));
    }
    opening_.times = saved.get_array<double>("online.times");
    opening_.inputs = saved.get_array<double>("online.inputs");
    opening_.outputs = saved.get_array<double>("online.outputs");
    opening_.trial_ends = {opening_.rows()};

    const auto last = saved.get<StreamPosition>("online.bookmark");
    if (last.key != position_.key) {
      position_.earlier_rows = last.earlier_rows + last.rows;
      run_.note("the stream is not the one that was begun, so all of its rows are new");
      return;
    }
    position_ = last;
    if (last.rows > 0) skip_learned_rows();
  }

  void skip_learned_rows() {
    run_.note(fmt::format("skipping the {} rows that were learned before", position_.rows));
    std::int64_t left = position_.rows - 1;
    while (stretch_ && (left -= std::ssize(stretch_->series.times) - 1) > 0) {
      stretch_ = stream_.next(std::min(left, rows_skipped_at_once));
    }
    if (stretch_) stretch_ = stream_.next(online_.horizon);
  }

  SeriesStream& stream_;
  const OnlineOptions& online_;
  Run& run_;
  std::optional<SeriesFile> stretch_;  ///< Read, but not yet learned from.
  Series opening_;
  StreamPosition position_;
};

}  // namespace

std::optional<Model> learn_online(SeriesStream& stream, const TrainingOptions& options,
                                  const OnlineOptions& online, Run& run,
                                  const std::function<void(const Model&)>& publish) {
  StreamSession session(stream, online, run);
  const Series& opening = session.opening();
  const TrainingOptions settled = options_for_opening(options, opening);
  const TrainingSetup setup = make_setup(opening, settled);
  const CheckpointReader* saved = run.resumed();
  const bool was_following = saved != nullptr && saved->has("online.model");
  std::optional<Model> first;
  if (!was_following) {
    first = train(opening, settled, run);
  } else if (run.admit(memory_need(setup, sample_all(setup.scaling, opening), 1, run))) {
    first = parse_model(saved->get_text("online.model"), run.options().checkpoint);
  }
  if (!first) return std::nullopt;
  publish(*first);

  OnlineLearner learner(run.comm(), setup, online, std::move(*first));
  if (was_following) learner.restore(*saved);
  session.follow(learner, publish);
  const double error = std::sqrt(learner.recent_error());
  run.count_updates(learner.cost().updates);
  run.figure("rows", session.rows());
  run.figure("recent_error", error);
  run.note(fmt::format("followed {} rows; the latest were predicted with a scaled error of {:.3g}",
                       session.rows(), error));
  return learner.model();
}

}  // namespace fovea::learning
