#include "fovea/energy/problem_file.hpp"

#include <fmt/core.h>

#include "core/exact_sum.hpp"
#include "energy/start.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/io/matrix_file.hpp"
#include "fovea/io/table.hpp"
#include "io/repetition.hpp"
#include "io/term_file.hpp"

namespace fovea {
namespace {

/// This rank's rows of a table `node,value` for which `takes(row)` holds. Collective.
template <class Takes>
std::vector<VariableValue> values_in(MPI_Comm comm, const Table& table, const VariableNames& names,
                                     std::string_view problem, Takes takes) {
  const std::vector<Node> variables = names.find(table.column(0));
  std::vector<VariableValue> values;
  std::vector<Listing> listings;
  agree(comm, [&] {
    for (std::size_t row = 0; row < table.rows(); ++row) {
      if (!takes(row)) continue;
      if (variables[row] < 0)
        table.fail_unknown(row, 0, fmt::format("{} has no variable", problem));
      values.push_back({variables[row], table.number(row, 1)});
      listings.push_back({static_cast<std::uint64_t>(variables[row]), table.line(row)});
    }
  });
  if (const auto again = first_repetition(comm, listings)) {
    throw InputError(table.path(), again->line,
                     fmt::format("this variable has a value on line {} too", again->earlier_line));
  }
  return values;
}

/// Reads a file's entries as products, then gives them the meaning that the kind has for them.
class ProblemReader {
 public:
  ProblemReader(MPI_Comm comm, const std::string& path, const ProblemReadOptions& options)
      : comm_(comm),
        path_(path),
        options_(options),
        kind_(options.kind.value_or(ProblemKind::maxcut)),
        format_(options.format.value_or(ProblemFormat::graph)) {}

  ProblemFile read() && {
    if (format_ == ProblemFormat::matrix) {
      read_as_matrix();
    } else if (format_ == ProblemFormat::graph) {
      read_as_graph();
    } else {
      read_as_terms();
    }
    Polynomial& polynomial = file_.polynomial;
    polynomial.variables = file_.names.size();
    if (polynomial.variables == 0) throw InputError(path_, "there are no variables");
    polynomial.domain = kind_ == ProblemKind::qubo       ? Domain::binary
                        : kind_ == ProblemKind::hopfield ? Domain::continuous
                                                         : Domain::spin;
    polynomial.maximize =
        options_.maximize.value_or(kind_ == ProblemKind::maxcut || format_ == ProblemFormat::orlib);
    const std::int64_t entries = all_sum(comm_, std::ssize(products().edges));
    interpret();
    if (!options_.bias.empty()) read_bias();
    note(fmt::format("{} variables, {} terms; {} {}", polynomial.variables, entries,
                     polynomial.maximize ? "maximising" : "minimising", formula()));
    return std::move(file_);
  }

 private:
  void note(const std::string& text) { file_.notes.push_back(path_ + ": " + text); }
  EdgeList& products() { return file_.polynomial.products; }

  [[nodiscard]] bool is_symmetric_triangle() const {
    return format_ == ProblemFormat::orlib || format_ == ProblemFormat::biqmac;
  }

  void read_as_terms() {
    const TermFormat format = format_ == ProblemFormat::qbsolv  ? TermFormat::qbsolv
                              : format_ == ProblemFormat::coo   ? TermFormat::coo
                              : format_ == ProblemFormat::orlib ? TermFormat::orlib
                                                                : TermFormat::gset;
    TermFile terms = read_terms(comm_, path_, format, options_.instance);
    products() = std::move(terms.terms);
    file_.polynomial.constant = terms.offset;
    if (terms.offset != 0) note(fmt::format("the offset {} is added", terms.offset));
    file_.names = format == TermFormat::coo
                      ? VariableNames::of_labels(comm_, terms.variables, products().edges)
                      : VariableNames(NodeNames(terms.variables, terms.first_label));
    if (terms.instances > 1) {
      file_.warnings.push_back(
          fmt::format("{}: this is instance {} of {}; `instance` picks another", path_,
                      options_.instance, terms.instances));
    }
    both_ways_ = is_symmetric_triangle() || kind_ == ProblemKind::hopfield;
  }

  void read_as_matrix() {
    const MatrixFile matrix = read_matrix(comm_, path_);
    if (matrix.rows != matrix.columns) {
      throw InputError(path_, fmt::format("an energy needs a square matrix, but this is {} x {}",
                                          matrix.rows, matrix.columns));
    }
    products().edges.reserve(matrix.entries.size());
    products().weights.reserve(matrix.entries.size());
    for (const MatrixEntry& entry : matrix.entries) {
      if (matrix.symmetric && entry.row < entry.column) continue;
      file_.polynomial.add_product(entry.row, entry.column, entry.value);
    }
    both_ways_ = matrix.symmetric;
    file_.names = VariableNames(NodeNames(matrix.rows, matrix.format == GraphFormat::mtx ? 1 : 0));
    if (!options_.bias.empty() || !any_rank(comm_, !matrix.vector.empty())) return;
    if (all_sum(comm_, std::ssize(matrix.vector)) != matrix.rows) {
      throw InputError(path_, "the vector after the matrix has another length; give `bias`");
    }
    auto variable = static_cast<Node>(sum_before(comm_, std::ssize(matrix.vector)));
    for (const double value : matrix.vector) add_bias(variable++, value);
    note("the vector after the matrix is the bias h");
    has_bias_ = true;
  }

  void read_as_graph() {
    GraphReadOptions reading = options_.graph;
    reading.keep_numbering = true;
    // In a list of terms, unlike a list of edges, both orders of a pair add up.
    const bool lists_terms =
        (kind_ == ProblemKind::qubo || kind_ == ProblemKind::ising) && is_edge_list(reading.format);
    if (lists_terms && !reading.directed) reading.directed = true;
    NamedGraph named = read_graph(comm_, path_, reading);
    const Graph& graph = named.graph;
    for (Node row = 0; row < graph.rows.owned(); ++row) {
      const Node node = graph.rows.first() + row;
      for (auto k = graph.offsets[row]; k < graph.offsets[row + 1]; ++k) {
        if (!graph.directed && graph.neighbours[k] < node) continue;
        file_.polynomial.add_product(node, graph.neighbours[k], graph.weight(k));
      }
    }
    file_.names = VariableNames::of_nodes(comm_, named.names, products().edges, lists_terms);
    file_.warnings = std::move(named.facts.notes);
    if (named.facts.format == GraphFormat::matrix) format_ = ProblemFormat::matrix;
    if (!lists_terms) note(describe(named.facts));
    if (graph.directed && kind_ == ProblemKind::maxcut) {
      note("an arc counts whichever way it crosses the cut; see `undirected`");
    }
    both_ways_ = kind_ == ProblemKind::hopfield && !graph.directed;
  }

  [[nodiscard]] bool is_edge_list(GraphFormat format) const {
    if (format == GraphFormat::automatic) {
      agree(comm_, [&] {
        if (rank_of(comm_) == 0) format = detect_graph_format(TextSource(path_));
      });
      broadcast(comm_, format);
    }
    return format == GraphFormat::edges || format == GraphFormat::csv ||
           format == GraphFormat::snap || format == GraphFormat::matrix;
  }

  void interpret() {
    auto& edges = products().edges;
    auto& weights = products().weights;
    const bool diagonal_is_field = kind_ == ProblemKind::ising && format_ != ProblemFormat::matrix;
    const bool halves = kind_ == ProblemKind::maxcut || kind_ == ProblemKind::hopfield;
    ExactSum half_weight;
    for (std::size_t k = 0; k < edges.size(); ++k) {
      const bool diagonal = edges[k].from == edges[k].to;
      if (both_ways_ && !diagonal) weights[k] *= 2;
      if (halves) weights[k] /= -2;
      // An edge adds w (1 - s s) / 2 to the cut.
      if (kind_ == ProblemKind::maxcut) half_weight.add(-weights[k]);
      if (diagonal && diagonal_is_field) {
        file_.polynomial.linear.push_back({edges[k].from, std::exchange(weights[k], 0)});
      }
    }
    file_.polynomial.constant += half_weight.total(comm_);
  }

  void add_bias(Node variable, double value) {
    file_.polynomial.linear.push_back({variable, kind_ == ProblemKind::hopfield ? -value : value});
  }

  void read_bias() {
    if (kind_ == ProblemKind::maxcut) throw InputError("a cut has no `bias`; use `as=ising`");
    const Table table = read_table(
        comm_, options_.bias, {.columns = {"node", "value"}, .decimal = options_.graph.decimal});
    const auto every_row = [](std::size_t /*row*/) { return true; };
    for (const auto& [variable, value] : values_in(comm_, table, file_.names, path_, every_row)) {
      add_bias(variable, value);
    }
    file_.warnings.insert(file_.warnings.end(), table.notes().begin(), table.notes().end());
    has_bias_ = true;
  }

  [[nodiscard]] std::string formula() const {
    if (kind_ == ProblemKind::maxcut) return "the weight of the cut";
    if (kind_ == ProblemKind::hopfield) {
      return fmt::format("-1/2 v'Tv{} + sum phi(v)", has_bias_ ? " - h'v" : "");
    }
    const char z = kind_ == ProblemKind::qubo ? 'x' : 's';
    std::string sum = fmt::format("the sum of w {0}_i {0}_j over all lines", z);
    if (kind_ == ProblemKind::ising) sum += " (w s_i where i = j)";
    if (format_ == ProblemFormat::matrix) sum = fmt::format("{0}'Q{0}", z);
    if (is_symmetric_triangle()) sum = "x'Qx, where Q is symmetric,";
    if (has_bias_) sum += fmt::format(" + h'{}", z);
    return sum + (kind_ == ProblemKind::qubo ? " for x in {0, 1}" : " for s in {-1, 1}");
  }

  MPI_Comm comm_;
  const std::string& path_;
  const ProblemReadOptions& options_;
  ProblemKind kind_;
  ProblemFormat format_;
  ProblemFile file_;
  bool both_ways_ = false;  ///< An entry off the diagonal stands for its mirror image too.
  bool has_bias_ = false;
};

}  // namespace

ProblemFile read_problem(MPI_Comm comm, const std::string& path,
                         const ProblemReadOptions& options) {
  return ProblemReader(comm, path, options).read();
}

std::vector<VariableValue> read_state(MPI_Comm comm, const std::string& path,
                                      const ProblemFile& problem, const Neuron& neuron,
                                      DecimalMark decimal) {
  const Table table = read_table(comm, path, {.columns = {"node", "value"}, .decimal = decimal});
  const Domain domain = problem.polynomial.domain;
  const auto solution = table.find_column({"solution"});
  auto values = values_in(comm, table, problem.names, "the problem", [&](std::size_t row) {
    if (solution && table.number(row, *solution) != 1) return false;
    if (const auto fault = fault_of_value(table.number(row, 1), domain, neuron)) {
      table.fail(row, *fault);
    }
    return true;
  });
  const std::int64_t given = all_sum(comm, std::ssize(values));
  if (given < (domain == Domain::continuous ? 1 : problem.names.size())) {
    throw InputError(path, fmt::format("there are values for only {} of the {} variables", given,
                                       problem.names.size()));
  }
  return values;
}

}  // namespace fovea
