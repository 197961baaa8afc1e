#include "matching/evidence/clues.hpp"

#include <algorithm>
#include <array>

#include "matching/events.hpp"
#include "matching/evidence/attribute_table.hpp"
#include "matching/evidence/clue_kinds.hpp"

namespace fovea::matching {
namespace {

bool is_heeded(const std::unique_ptr<fitted::Clue>& clue) { return clue && clue->worth > 0; }

float nats_of(const std::unique_ptr<fitted::Clue>& clue, Node row, Node column) {
  return is_heeded(clue) ? clue->worth * clue->nats(row, column, fitted::Tail::heavy) : 0;
}

}  // namespace

Clues::Clues(const Machine& machine, const Links& a, const Links& b, const Knowledge& knowledge)
    : classes_(machine, knowledge) {
  const auto event = events().clues.time();
  // Fewer numbers make no vector, and more are too many to compare one by one.
  constexpr std::size_t shortest_vector = 4;
  constexpr std::size_t most_compared_numbers = 24;
  const fitted::ClueContext pair{machine, a, b};
  has_priors_ = any_rank(machine.comm, !knowledge.priors.empty());
  if (has_priors_) given_.push_back(make_prior_clue(pair, knowledge.priors));
  const Attributes& of_a = knowledge.attributes_a;
  const Attributes& of_b = knowledge.attributes_b;
  std::vector<int> numbers;
  std::vector<int> compared;
  for (int column = 0; column < std::ssize(of_a.is_category); ++column) {
    (of_a.is_category[column] ? compared : numbers).push_back(column);
  }
  if (numbers.size() >= shortest_vector)
    given_.push_back(make_vector_clue(pair, of_a, of_b, numbers));
  for (std::size_t column = 0; column < of_a.texts.size(); ++column) {
    given_.push_back(make_text_clue(pair, of_a.texts[column], of_b.texts[column]));
  }
  likenesses_ = given_.size();
  if (numbers.size() <= most_compared_numbers)
    compared.insert(compared.end(), numbers.begin(), numbers.end());
  if (!compared.empty()) {
    auto table = std::make_unique<fitted::AttributeTable>(machine, of_a, of_b, compared);
    attributes_ = table.get();
    if (numbers.size() >= shortest_vector && numbers.size() <= most_compared_numbers) {
      table->share = given_[has_priors_ ? 1 : 0]->share = 0.5F;
    }
    given_.push_back(std::move(table));
  }
}

Clues::~Clues() = default;

bool Clues::empty() const {
  return classes_.empty() && !heeds_types() && std::ranges::none_of(given_, is_heeded);
}

float Clues::operator()(Node row, Node column) const {
  const float nats = without_types(row, column);
  return nats == forbidden ? nats : nats + nats_of(types_, row, column);
}

float Clues::without_types(Node row, Node column) const {
  if (!allows(row, column)) return forbidden;
  float nats = 0;
  for (const auto& clue : given_) nats += nats_of(clue, row, column);
  return nats;
}

std::vector<Node> Clues::favoured(Node row) const {
  std::vector<Node> columns;
  for (const auto& clue : given_) {
    if (is_heeded(clue)) clue->propose(row, columns);
  }
  std::erase_if(columns, [&](Node column) { return !allows(row, column); });
  return columns;
}

void Clues::add_to(LocalProblem& problem, std::vector<Node> rows, std::vector<Node> columns) const {
  if (empty()) return;
  for (const Node row : rows) {
    auto& places = problem.favoured.emplace_back();
    for (const Node column : favoured(row)) {
      const auto at = std::ranges::lower_bound(columns, column);
      if (at != columns.end() && *at == column)
        places.push_back(static_cast<Node>(at - columns.begin()));
    }
  }
  problem.has_classes = !classes_.empty();
  if (!heeds_types() && std::ranges::none_of(std::span(given_).first(likenesses_), is_heeded)) {
    for (const Node row : rows)
      problem.a.bonus_keys.push_back(classes_.of_row(row) +
                                     (attributes_ ? attributes_->key_of_row(row) : 0));
    for (const Node column : columns)
      problem.b.bonus_keys.push_back(classes_.of_column(column) +
                                     (attributes_ ? attributes_->key_of_column(column) : 0));
  }
  problem.bonus = [this, rows = std::move(rows), columns = std::move(columns)](Node i, Node a) {
    return (*this)(rows[i], columns[a]);
  };
}

std::vector<fitted::Clue*> Clues::given() const {
  std::vector<fitted::Clue*> clues(given_.size());
  std::ranges::transform(given_, clues.begin(), [](const auto& clue) { return clue.get(); });
  return clues;
}

std::vector<fitted::Clue*> Clues::all() const {
  auto clues = given();
  if (types_) clues.push_back(types_.get());
  return clues;
}

void Clues::set_worth(float worth) {
  for (const auto& clue : given_) clue->worth = worth * clue->share;
}

void Clues::set_types(std::unique_ptr<fitted::Clue> types) { types_ = std::move(types); }

}  // namespace fovea::matching
