#include "learning/linear/vector_fitting.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "learning/engine/neurons.hpp"
#include "learning/engine/product.hpp"
#include "learning/linear_algebra.hpp"
#include "learning/training/stability.hpp"

namespace fovea::learning {
namespace {

using Complex = std::complex<double>;

constexpr int most_relocations = 12;
constexpr double settled_change = 1e-3;  // Of the squared error, in one relocation.
constexpr double gram_ridge = 1e-12;
constexpr double fastest_pole_per_step = 1.2;
constexpr double slowest_pole_per_record = 0.1;
constexpr double first_pole_damping = 0.1;
constexpr double first_pole_range = 20;
constexpr double faded_response = 1e-30;  // Processors crawl on subnormal numbers.
constexpr int power_iterations = 20;

/// The scheme's steps for w' = pole w + x, which are linear: w <- R w + sum_i weight_i x_i.
class ModeFilter {
 public:
  ModeFilter(const Scheme& scheme, Complex pole)
      : scheme_(scheme), pole_(pole), weights_(scheme.stages()) {}

  /// Calls `visit(point, w)` at every point of a record, where x is `input(step, stage)`.
  template <class Input, class Visit>
  void run(const Record& record, Complex state, Input input, Visit visit) {
    for (std::size_t step = 0; step < record.steps.size(); ++step) {
      visit(step, state);
      const double length = record.steps[step];
      if (std::abs(length - length_) > 1e-6 * length) set_length(length);
      Complex driven = 0;
      for (std::size_t i = 0; i < weights_.size(); ++i) driven += weights_[i] * input(step, i);
      state = growth_ * state + driven;
      if (std::abs(state.real()) + std::abs(state.imag()) < faded_response) state = 0;
    }
    visit(record.steps.size(), state);
  }

 private:
  // The weights are h mu, where mu_i = beta_i + z sum_j alpha_ji mu_j and z = h pole.
  void set_length(double length) {
    const Complex z = length * pole_;
    const std::size_t stages = scheme_.stages();
    for (std::size_t i = stages; i-- > 0;) {
      Complex sum = length * scheme_.beta[i];
      for (std::size_t j = i + 1; j < stages; ++j)
        sum += z * scheme_.alpha[j * stages + i] * weights_[j];
      weights_[i] = sum / (1.0 - z * scheme_.diagonal(i));
    }
    growth_ = 1.0 + pole_ * std::reduce(weights_.begin(), weights_.end());
    length_ = length;
  }

  const Scheme& scheme_;
  Complex pole_;
  double length_ = 0;
  Complex growth_;
  std::vector<Complex> weights_;
};

/// Gaussian elimination of the unknowns from `first` to `end` in normal equations whose last row
/// and column, `last`, belong to the right-hand side.
void eliminate_unknowns(Matrix& gram, std::size_t first, std::size_t end, std::size_t last) {
  for (std::size_t p = first; p < end; ++p) {
    for (std::size_t i = p + 1; i <= last; ++i)
      add_scaled(-gram[p][i] / gram[p][p], gram[p], gram[i], gram.stride());
  }
}

/// Finds those unknowns, given the later ones.
void substitute_back(const Matrix& gram, std::size_t first, std::size_t end,
                     std::vector<double>& unknowns) {
  const std::size_t last = unknowns.size();
  for (std::size_t p = end; p-- > first;) {
    unknowns[p] = (gram[p][last] - std::inner_product(gram[p] + p + 1, gram[p] + last,
                                                      unknowns.data() + p + 1, 0.0)) /
                  gram[p][p];
  }
}

/// The columns of a regression are: the free responses; each input, filtered; the inputs; 1; the
/// output, filtered; the output. A complex pole gives two columns, a real and an imaginary part.
class VectorFitting {
 public:
  VectorFitting(std::span<const Record> records, const Layout& layout, const Scheme& scheme,
                std::size_t order, Feedthrough feedthrough)
      : records_(records),
        scheme_(scheme),
        inputs_(layout.inputs),
        outputs_(layout.outputs),
        order_(order),
        direct_inputs_(feedthrough == Feedthrough::fitted ? inputs_ : 0),
        direct_(order * (1 + inputs_)),
        feedback_(direct_ + inputs_ + 1),
        last_(feedback_ + order) {
    for (const Record& record : records) {
      for (const double step : record.steps) step_ = std::max(step_, step);
      duration_ = std::max(duration_, std::reduce(record.steps.begin(), record.steps.end()));
    }
  }

  LinearModel fit() {
    std::vector<Mode> modes = first_modes();
    std::vector<Mode> best;
    double least = HUGE_VAL;
    double previous = HUGE_VAL;
    for (int round = 0; round < most_relocations && !modes.empty(); ++round) {
      Matrix all(last_ + 1, last_ + 1);
      for (std::size_t k = 0; k < outputs_; ++k)
        add_scaled(1, regress(modes, k).gram[0], all[0], all.size());
      const double squares = all[last_][last_];
      if (squares < least) {
        least = squares;
        best = modes;
      }
      if (!(std::abs(squares - std::exchange(previous, squares)) > settled_change * squares)) break;
      modes = relocated(modes, all);
    }
    if (best.empty()) return {};
    return model_of(std::move(best));
  }

 private:
  struct Regression {
    std::vector<Matrix> columns{};  ///< For each record, a row for each point.
    std::vector<Matrix> grams{};    ///< For each record, with its free responses eliminated.
    Matrix gram;                    ///< Their sum, with all but the filtered output eliminated.
  };

  [[nodiscard]] std::vector<Mode> first_modes() const {
    const double fastest = std::min(1.0, 1 / step_);
    const std::size_t pairs = order_ / 2;
    std::vector<Mode> modes;
    for (std::size_t j = 0; j < pairs; ++j) {
      const double place = (static_cast<double>(j) + 0.5) / static_cast<double>(pairs);
      modes.push_back({stabilized(fastest * std::pow(first_pole_range, -place) *
                                  Complex(-first_pole_damping, 1))});
    }
    if (order_ % 2 == 1) modes.push_back({-fastest / std::sqrt(first_pole_range)});
    return modes;
  }

  [[nodiscard]] Complex stabilized(Complex pole) const {
    pole.real(-std::max(std::abs(pole.real()), slowest_pole_per_record / duration_));
    pole *= std::min(1.0, fastest_pole_per_step / (step_ * std::abs(pole)));
    while (std::abs(amplification(scheme_, step_ * pole)) >= 1)
      pole = {1.1 * pole.real(), 0.98 * pole.imag()};
    return pole;
  }

  [[nodiscard]] auto input_of(const Record& record, std::size_t m) const {
    return [&record, m, this](std::size_t step, std::size_t stage) {
      return record.inputs[(step * scheme_.stages() + stage) * inputs_ + m];
    };
  }

  /// Rows without a target are zero. The filters bridge them with the last measured value.
  [[nodiscard]] Matrix columns_for(const std::vector<Mode>& modes, const Record& record,
                                   std::size_t output) const {
    const std::size_t points = record.steps.size() + 1;
    Matrix rows(points, last_ + 1);
    for (std::size_t point = 0; point < points; ++point) {
      for (std::size_t m = 0; m < direct_inputs_; ++m)
        rows[point][direct_ + m] = input_of(record, m)(point, 0);
      rows[point][direct_ + inputs_] = 1;
      const std::size_t cell = point * outputs_ + output;
      rows[point][last_] =
          record.weights[cell] > 0 || point == 0 ? record.targets[cell] : rows[point - 1][last_];
    }
    const auto measured = [&](std::size_t step, std::size_t stage) {
      return rows[step][last_] + scheme_.theta[stage] * (rows[step + 1][last_] - rows[step][last_]);
    };
    std::size_t state = 0;
    for (const Mode& mode : modes) {
      const auto into = [&](std::size_t block) {
        return [&rows, &mode, column = block + state](std::size_t point, Complex w) {
          rows[point][column] = w.real();
          if (mode.states() == 2) rows[point][column + 1] = w.imag();
        };
      };
      ModeFilter filter(scheme_, mode.pole);
      filter.run(
          record, 1, [](std::size_t /*step*/, std::size_t /*stage*/) { return 0.0; }, into(0));
      for (std::size_t m = 0; m < inputs_; ++m)
        filter.run(record, 0, input_of(record, m), into(order_ * (1 + m)));
      filter.run(record, 0, measured, into(feedback_));
      state += mode.states();
    }
    for (std::size_t point = 0; point < points; ++point) {
      if (record.weights[point * outputs_ + output] == 0) std::fill_n(rows[point], last_ + 1, 0.0);
    }
    return rows;
  }

  [[nodiscard]] Regression regress(const std::vector<Mode>& modes, std::size_t output) const {
    Regression result{.gram = Matrix(last_ + 1, last_ + 1)};
    for (const Record& record : records_) {
      const Matrix& rows = result.columns.emplace_back(columns_for(modes, record, output));
      Matrix& gram = result.grams.emplace_back(last_ + 1, last_ + 1);
      multiply({last_ + 1, record.steps.size() + 1, rows.stride()}, transposed(rows.from()),
               as_right(rows.from()), gram.from());
      for (std::size_t p = 0; p < last_; ++p) gram[p][p] += gram_ridge * (gram[p][p] + gram_ridge);
      eliminate_unknowns(gram, 0, order_, last_);
      add_scaled(1, gram[0], result.gram[0], gram.size());
    }
    eliminate_unknowns(result.gram, order_, feedback_, last_);
    return result;
  }

  /// The eigenvalues of A + b c', where (A, b) are the filters as a real system. None on failure.
  [[nodiscard]] std::vector<Mode> relocated(const std::vector<Mode>& modes, Matrix& gram) const {
    std::vector<double> unknowns(last_, 0.0);
    eliminate_unknowns(gram, feedback_, last_, last_);
    substitute_back(gram, feedback_, last_, unknowns);
    if (!all_finite(unknowns)) return {};
    Matrix system(order_, order_);
    std::size_t n = 0;
    for (const Mode& mode : modes) {
      std::copy_n(&unknowns[feedback_], order_, system[n]);
      system[n][n] += mode.pole.real();
      if (mode.states() == 2) {
        system[n][n + 1] -= mode.pole.imag();
        system[n + 1][n] = mode.pole.imag();
        system[n + 1][n + 1] = mode.pole.real();
      }
      n += mode.states();
    }
    std::vector<Mode> moved;
    for (const Complex pole : eigenvalues(order_, system.from())) {
      if (!std::isfinite(std::abs(pole))) return {};
      if (pole.imag() >= 0) moved.push_back({stabilized(pole)});
    }
    return moved;
  }

  /// An output's coefficients, with the first record's free responses. Adds its errors.
  [[nodiscard]] std::vector<double> coefficients_of(const std::vector<Mode>& modes,
                                                    std::size_t output,
                                                    ErrorSummary& errors) const {
    const Regression regression = regress(modes, output);
    std::vector<double> unknowns(last_, 0.0);
    substitute_back(regression.gram, order_, feedback_, unknowns);
    for (std::size_t r = records_.size(); r-- > 0;) {
      substitute_back(regression.grams[r], 0, order_, unknowns);
      double previous = 0;
      for (std::size_t point = 0; point <= records_[r].steps.size(); ++point) {
        if (records_[r].weights[point * outputs_ + output] == 0) continue;
        const double* row = regression.columns[r][point];
        const double error = std::inner_product(row, row + last_, unknowns.data(), -row[last_]);
        errors.add(error, std::exchange(previous, error));
      }
    }
    return unknowns;
  }

  /// Splits a mode's residues, outputs by inputs, into the nearest product readout x input_weights.
  void factorize(Mode& mode, const std::vector<std::vector<double>>& coefficients,
                 std::size_t state) const {
    const auto residue = [&](std::size_t k, std::size_t block) {
      const double* pair = &coefficients[k][order_ * block + state];
      return Complex(pair[0], mode.states() == 2 ? -pair[1] : 0);
    };
    mode.readout.assign(outputs_, 1);
    double square = 0;
    for (int round = 0; round < power_iterations; ++round) {
      mode.input_weights.assign(inputs_, faded_response);
      double length = 0;
      for (std::size_t m = 0; m < inputs_; ++m) {
        for (std::size_t k = 0; k < outputs_; ++k)
          mode.input_weights[m] += std::conj(mode.readout[k]) * residue(k, 1 + m);
        length = std::hypot(length, std::abs(mode.input_weights[m]));
      }
      for (Complex& weight : mode.input_weights) weight /= length;
      mode.start = 0;
      square = faded_response;
      for (std::size_t k = 0; k < outputs_; ++k) {
        mode.readout[k] = 0;
        for (std::size_t m = 0; m < inputs_; ++m)
          mode.readout[k] += residue(k, 1 + m) * std::conj(mode.input_weights[m]);
        mode.start += std::conj(mode.readout[k]) * residue(k, 0);
        square += std::norm(mode.readout[k]);
      }
    }
    mode.start /= square;
  }

  void measure(Mode& mode) const {
    double points = 0;
    for (const Record& record : records_) {
      const auto drive = [&](std::size_t step, std::size_t stage) {
        Complex sum = 0;
        for (std::size_t m = 0; m < inputs_; ++m)
          sum += mode.input_weights[m] * input_of(record, m)(step, stage);
        return sum;
      };
      ModeFilter(scheme_, mode.pole).run(record, 0, drive, [&](std::size_t point, Complex w) {
        mode.state_square += (std::norm(w) - mode.state_square) / ++points;
        mode.rate_square +=
            (std::norm(mode.pole * w + drive(point, 0)) - mode.rate_square) / points;
      });
    }
  }

  [[nodiscard]] LinearModel model_of(std::vector<Mode> modes) const {
    LinearModel model{
        .order = order_,
        .freedom = static_cast<double>(
            order_ + outputs_ * (order_ * (inputs_ + records_.size()) + direct_inputs_ + 1))};
    std::vector<std::vector<double>> coefficients;
    for (std::size_t k = 0; k < outputs_; ++k) {
      const double* row = coefficients.emplace_back(coefficients_of(modes, k, model.errors)).data();
      model.direct.insert(model.direct.end(), row + direct_, row + feedback_);
    }
    std::size_t state = 0;
    for (Mode& mode : modes) {
      factorize(mode, coefficients, state);
      measure(mode);
      state += mode.states();
    }
    model.modes = std::move(modes);
    return model;
  }

  std::span<const Record> records_;
  const Scheme& scheme_;
  std::size_t inputs_;
  std::size_t outputs_;
  std::size_t order_;
  std::size_t direct_inputs_;
  std::size_t
      direct_;  ///< The first columns of the inputs and of the filtered output, and the last.
  std::size_t feedback_;
  std::size_t last_;
  double step_ = 0;  ///< The longest step and the longest record.
  double duration_ = 0;
};

}  // namespace

LinearModel fit_linear_model(std::span<const Record> records, const Layout& layout,
                             const Scheme& scheme, std::size_t order, Feedthrough feedthrough) {
  return VectorFitting(records, layout, scheme, order, feedthrough).fit();
}

}  // namespace fovea::learning
