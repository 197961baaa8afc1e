#include <algorithm>
#include <cmath>
#include <utility>

#include "matching/evidence/best_of.hpp"
#include "matching/evidence/structure.hpp"
#include "matching/graph/sorted.hpp"
#include "matching/model/default_weights.hpp"

namespace fovea::matching::fitted {
namespace {

/// Sums over the links (i, j) that a pair (i, a) conserves if j is b, which has the chance p. With
/// m columns, s the survival of the two links' labels, and f the links of those labels at j and b,
///
///     ratio = m (s / sqrt(f_j f_b) + 0.03 / sqrt(degree_j degree_b))
///
/// is how much likelier the link makes a than any column.
enum Sum {
  conserved,        // p
  rarity,           // p log(m / sqrt(degree_j degree_b))
  expected_gain,    // p log(1 + ratio)
  survived,         // p s
  share,            // p s / sqrt(f_j f_b)
  inverse_degrees,  // p / sqrt(degree_j degree_b)
  message,          // log(1 + p ratio)
  unsettled,        // p (1 - p)
  sum_count
};
using Sums = Eigen::Array<float, sum_count, 1>;

/// A node's matched links are those to neighbours with a belief. It expects each to survive as well
/// as its label does at best.
enum Feature {
  constant,
  first_sum,  // the root of each sum
  first_scaled_sum =
      first_sum + int{sum_count},  // each sum, over the geometric mean of the matched links
  log_kept = first_scaled_sum + int{sum_count},
  lost_in_a,  // matched links that are not conserved
  lost_in_b,
  kept_of_a,  // conserved links, over the matched ones
  kept_of_b,
  met_of_a,  // `survived`, over what is expected
  met_of_b,
  unmet_in_a,
  unmet_in_b,
  log_matched_a,
  log_matched_b,
  log_degree_a,
  log_degree_b,
  log_degree_b_squared,
  degree_gap,
  degree_gap_squared,
  rivals,  // the other rows' beliefs in the column
  feature_count
};
static_assert(link_weights.size() == feature_count);

/// What the choice of candidates reads of a column.
struct ColumnSummary {
  float log_degree;
  float load;
  float matched_links;  // the loads of its neighbours
  float discount;       // 1 / sqrt(1 + matched_links)
  float expected_links;
};

float log_degree_of(Node degree) { return std::log(static_cast<float>(std::max(degree, 1))); }

class ConservedLinks final : public Evidence {
 public:
  ConservedLinks(const LabelledPair& pair, const Survival& survival, int width)
      : links_(pair.a.links()),
        pair_(pair),
        survival_(survival),
        width_(width),
        log_columns_(log_degree_of(pair.whole_b.size())),
        far_labels_(pair.a.seen_by_neighbours()),
        row_log_degrees_(pair.machine, links_.rows.total()),
        columns_(pair.machine, pair.whole_b.size()),
        sums_(pair.whole_b.size(), Sums::Zero()),
        touched_(pair.whole_b.size() + 1) {
    std::vector<float> mine(links_.rows.owned());
    for (Node row = 0; row < std::ssize(mine); ++row) mine[row] = log_degree_of(links_.degree(row));
    row_log_degrees_.assign(mine);
  }

  [[nodiscard]] std::string name() const override { return "links"; }
  [[nodiscard]] std::span<const float> default_weights() const override { return link_weights; }

  void listen(const Beliefs& beliefs) override {
    beliefs_ = &beliefs;
    best_a_.assign(pair_.a.count(), 0);
    best_b_.assign(pair_.b.count(), 0);
    for (const Survival::Entry& entry : survival_.entries()) {
      best_a_[entry.a] = std::max(best_a_[entry.a], entry.rate);
      best_b_[entry.b] = std::max(best_b_[entry.b], entry.rate);
    }
    const Links& b = pair_.b.links();
    std::vector<ColumnSummary> mine(b.rows.owned());
    for (Node row = 0; row < b.rows.owned(); ++row) {
      float matched = 0;
      float expected = 0;
      for (Node k = 0; k < b.degree(row); ++k) {
        matched += beliefs.load(b[row][k]);
        expected += beliefs.load(b[row][k]) * best_rate(best_b_, pair_.b[row][k]);
      }
      const Node column = b.rows.first() + row;
      mine[row] = {log_degree_of(b.degree(row)),
                   beliefs.is_pinned(column) ? INFINITY : beliefs.load(column), matched,
                   1 / std::sqrt(1 + matched), expected};
    }
    columns_.assign(mine);
  }

  void propose(Node row, std::vector<Node>& columns) override {
    for (std::size_t k = 0; k < touched_count_; ++k) sums_[touched_[k]].setZero();
    touched_count_ = 0;
    hear_neighbours(row - links_.rows.first());
    const float log_degree = row_log_degrees_[row];
    const float discount = 1 / std::sqrt(std::sqrt(1 + matched_links_));
    best_.start(width_);
    for (const Node column : std::span(touched_).first(touched_count_)) {
      const ColumnSummary& other = columns_[column];
      const float gain = sums_[column][expected_gain] + sums_[column][message];
      best_.offer(column, gain * discount * other.discount - other.load -
                              std::abs(log_degree - other.log_degree) / 2);
    }
    for (const Scored& one : best_.finish()) columns.push_back(one.column);
  }

  void describe(Node row, std::span<const Node> columns, Features out) override {
    auto sums = out.middleCols<sum_count>(first_sum);
    auto matched_b = out.col(log_matched_b);
    auto expected_b = out.col(unmet_in_b);
    for (int k = 0; k < std::ssize(columns); ++k) {
      Sums all = sums_[columns[k]];
      for (const LongList& list : long_lists_) {
        if (find_sorted(list.columns, columns[k]) != nullptr) all += list.terms;
      }
      sums.row(k) = all;
      const ColumnSummary& other = columns_[columns[k]];
      matched_b[k] = other.matched_links;
      expected_b[k] = other.expected_links;
      out(k, log_degree_b) = other.log_degree;
      out(k, rivals) = other.load;
      for (const Marginal& own : (*beliefs_)[row]) {
        if (own.column == columns[k]) out(k, rivals) -= own.chance;
      }
    }
    const auto root_of_rest = [](const auto& rest) { return (rest.max(0) + 0.1F).sqrt(); };
    const auto kept = sums.col(conserved);
    out.col(log_kept) = (1 + kept).log();
    out.col(lost_in_a) = root_of_rest(matched_links_ - kept);
    out.col(lost_in_b) = root_of_rest(matched_b - kept);
    out.col(kept_of_a) = kept / (matched_links_ + 0.5F);
    out.col(kept_of_b) = kept / (matched_b + 0.5F);
    out.col(met_of_a) = sums.col(survived) / (expected_links_ + 0.25F);
    out.col(met_of_b) = sums.col(survived) / (expected_b + 0.25F);
    out.col(unmet_in_a) = root_of_rest(expected_links_ - sums.col(survived));
    out.col(unmet_in_b) = root_of_rest(expected_b - sums.col(survived));
    out.col(log_degree_a) = row_log_degrees_[row];
    out.col(log_degree_b_squared) = out.col(log_degree_b).square();
    out.col(degree_gap) = (out.col(log_degree_b) - row_log_degrees_[row]).abs();
    out.col(degree_gap_squared) = out.col(degree_gap).square();
    out.col(rivals) = out.col(rivals).min(1);
    auto scale = out.col(constant);
    scale = ((matched_b + 0.5F) * (matched_links_ + 0.5F)).sqrt().inverse();
    out.middleCols<sum_count>(first_scaled_sum) = sums.colwise() * scale;
    sums = sums.sqrt();
    out.col(constant) = 1;
    out.col(log_matched_a) = std::log(1 + matched_links_);
    out.col(log_matched_b) = (1 + matched_b).log();
  }

 private:
  static float best_rate(const std::vector<float>& rates, const LinkLabels& link) {
    float best = 0;
    for (int k = 0; k < link.size(); ++k) best = std::max(best, rates[link.labels[k]]);
    return best;
  }

  /// The neighbours of a hub. Looking the candidates up in it is cheaper than reading it.
  struct LongList {
    Sums terms;
    std::span<const Node> columns;
  };

  void hear_neighbours(Node row) {
    const LabelIndex& b = pair_.whole_b;
    const Beliefs& beliefs = *beliefs_;
    const auto neighbours = links_[row];
    for (const Node neighbour : neighbours) __builtin_prefetch(&beliefs[neighbour]);
    for (const Node neighbour : neighbours)
      b.prefetch_start(std::max(0, beliefs[neighbour][0].column));
    for (const Node neighbour : neighbours)
      b.prefetch_links(std::max(0, beliefs[neighbour][0].column));
    matched_links_ = expected_links_ = 0;
    long_lists_.clear();
    for (std::size_t k = 0; k < neighbours.size(); ++k) {
      for (const Marginal& belief : beliefs[neighbours[k]]) {
        if (belief.column == no_node) break;
        matched_links_ += belief.chance;
        expected_links_ += belief.chance * best_rate(best_a_, far_labels_[links_.offsets[row] + k]);
        hear(belief, far_labels_[links_.offsets[row] + k], row_log_degrees_[neighbours[k]]);
      }
    }
  }

  void hear(Marginal belief, const LinkLabels& link, float neighbour_log_degree) {
    constexpr float unlabelled_share = 0.03F;
    const LabelIndex& b = pair_.whole_b;
    const float p = belief.chance;
    const float log_degrees = (neighbour_log_degree + columns_[belief.column].log_degree) / 2;
    const float inverse = std::exp(-log_degrees);
    Sums terms = Sums::Zero();
    terms[conserved] = p;
    terms[unsettled] = p * (1 - p);
    terms[rarity] = p * std::max(0.0F, log_columns_ - log_degrees);
    terms[inverse_degrees] = p * inverse;
    float last_ratio = -1;
    // A hub's links of quite other labels are many, and say next to nothing.
    const bool is_hub = b.degree(belief.column) > 4 * width_;
    const float least_survival = is_hub ? best_rate(best_a_, link) / 20 : 0;
    b.for_each_bundle(belief.column, [&](const LinkLabels& image, std::span<const Node> columns) {
      float most_survival = 0;
      float most_share = 0;
      for (int x = 0; x < link.size(); ++x) {
        for (int y = 0; y < image.size(); ++y) {
          const float rate = survival_(link.labels[x], image.labels[y]);
          most_survival = std::max(most_survival, rate);
          most_share = std::max(most_share, rate * link.narrowness[x] * image.narrowness[y]);
        }
      }
      if (most_survival < least_survival) return;
      const float ratio = static_cast<float>(b.size()) * (most_share + unlabelled_share * inverse);
      terms[survived] = p * most_survival;
      terms[share] = p * most_share;
      if (std::exchange(last_ratio, ratio) != ratio) {
        terms[expected_gain] = p * std::log(1 + ratio);
        terms[message] = std::log(1 + p * ratio);
      }
      add(terms, columns);
    });
  }

  void add(const Sums& terms, std::span<const Node> columns) {
    if (std::ssize(columns) > width_ * width_ / 4) {
      long_lists_.push_back({terms, columns});
      return;
    }
    const Sums addend = terms;  // NOLINT(performance-unnecessary-copy-initialization): no alias
    constexpr std::size_t prefetched = 16;  // In a longer list the processor looks ahead itself.
    for (const Node column : columns.first(std::min(columns.size(), prefetched))) {
      __builtin_prefetch(&columns_[column]);
      __builtin_prefetch(&sums_[column]);
    }
    std::size_t count = touched_count_;
    for (const Node column : columns) {
      touched_[count] = column;
      count += sums_[column][conserved] == 0 ? 1 : 0;
      sums_[column] += addend;
    }
    touched_count_ = count;
  }

  const Links& links_;
  const LabelledPair& pair_;
  const Survival& survival_;
  int width_;
  float log_columns_;
  LargeVector<LinkLabels> far_labels_;
  SharedArray<float> row_log_degrees_;
  SharedArray<ColumnSummary> columns_;
  const Beliefs* beliefs_ = nullptr;
  std::vector<float> best_a_;  ///< For each label, its highest rate of survival.
  std::vector<float> best_b_;

  // Of the row in hand.
  LargeVector<Sums> sums_;
  LargeVector<Node> touched_;
  std::size_t touched_count_ = 0;
  std::vector<LongList> long_lists_;
  float matched_links_ = 0;
  float expected_links_ = 0;
  BestOf best_;
};

}  // namespace

std::unique_ptr<Evidence> make_link_evidence(const LabelledPair& pair, const Survival& survival,
                                             int width) {
  return std::make_unique<ConservedLinks>(pair, survival, width);
}

}  // namespace fovea::matching::fitted
