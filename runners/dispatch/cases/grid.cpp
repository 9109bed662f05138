#include "runners/dispatch/cases/grid.hpp"

namespace paddock::dispatch {
namespace {

using Outcome = db::CaseRow::Outcome;

constexpr std::array outcomes{Outcome::failed, Outcome::again, Outcome::flaky, Outcome::passed, Outcome::skipped};
// Where one device fails everything, all of another's passes have been listed already and are only passed over.
constexpr std::size_t max_wasted_lookups = 4000;

}  // namespace

std::size_t grade_of(Outcome outcome) {
  return std::max<std::size_t>(std::ranges::find(outcomes, outcome) - outcomes.begin(), 1) - 1;
}

Grid::Grid(db::Database& database, std::vector<db::Suite> suites) : database_(database), suites_(std::move(suites)) {
  std::set<std::string> devices;
  for (const db::Suite& suite : suites_) devices.insert(suite.device);
  devices_.assign(devices.begin(), devices.end());
}

std::size_t Grid::column_of(const db::Suite& suite) const {
  return std::ranges::find(devices_, suite.device) - devices_.begin();
}

std::vector<GradeCounts> Grid::totals() const {
  std::vector<GradeCounts> totals(devices_.size());
  for (const db::Suite& suite : suites_) {
    for (const db::Tally& tally : db::tally_outcomes(database_, suite))
      totals[column_of(suite)][grade_of(tally.outcome)] += tally.count;
  }
  return totals;
}

bool Grid::has_operators() const {
  return std::ranges::any_of(suites_, [&](const db::Suite& suite) { return db::has_operators(database_, suite.id); });
}

// The next cases that have that grade somewhere, with one more than a page if there are so many.
std::map<std::string, db::Id> Grid::candidates(const Place& after, const Query& query) const {
  std::map<std::string, db::Id> found;
  for (const db::Suite& suite : suites_) {
    for (const Outcome outcome : outcomes) {
      if (grade_of(outcome) != after.grade) continue;
      for (auto& [name, key] : db::case_names_after(database_, suite.id, outcome, after.name, query.filter,
                                                    static_cast<std::int64_t>(query.limit) + 1))
        found.emplace(std::move(name), key);
    }
    while (found.size() > query.limit + 1) found.erase(std::prev(found.end()));
  }
  return found;
}

Grid::Row<db::CaseCell> Grid::row_of(const std::string& name, db::Id key) const {
  Row<db::CaseCell> row{{grades.size(), name}, key, std::vector<std::optional<db::CaseCell>>(devices_.size())};
  for (const db::Suite& suite : suites_) {
    auto result = db::find_cell(database_, suite.id, key);
    auto& cell = row.cells[column_of(suite)];
    if (!result || (cell && grade_of(cell->outcome) <= grade_of(result->outcome))) continue;
    row.place.grade = std::min(row.place.grade, grade_of(result->outcome));
    cell = std::move(result);
  }
  return row;
}

Grid::Page<db::CaseCell> Grid::cases(const Query& query) const {
  Page<db::CaseCell> page;
  std::size_t wasted = 0;
  for (Place at = query.after; at.grade <= query.last_grade;) {
    const auto names = candidates(at, query);
    for (const auto& [name, key] : names) {
      auto row = row_of(name, key);
      const bool belongs = row.place.grade == at.grade;
      if (belongs ? page.rows.size() == query.limit : wasted > max_wasted_lookups) {
        page.next = at;
        return page;
      }
      at.name = name;
      if (belongs) page.rows.push_back(std::move(row));
      if (!belongs) wasted += suites_.size();
    }
    if (names.size() <= query.limit) at = {at.grade + 1, ""};
  }
  return page;
}

Grid::Page<GradeCounts> Grid::operators(const Query& query) const {
  const std::string part = ascii_lower(query.filter.part_of_name);
  std::map<std::string, Row<GradeCounts>> by_name;
  for (const db::Suite& suite : suites_) {
    for (const db::Tally& tally : db::tally_operators(database_, suite)) {
      const std::string& name = tally.operator_name;
      const bool is_other = !query.filter.operator_name.empty() && name != query.filter.operator_name;
      if (is_other || !ascii_lower(name).contains(part)) continue;
      auto& row = by_name.try_emplace(name, Place{grades.size(), name}).first->second;
      row.cells.resize(devices_.size());
      auto& cell = row.cells[column_of(suite)];
      if (!cell) cell.emplace();
      (*cell)[grade_of(tally.outcome)] += tally.count;
      row.place.grade = std::min(row.place.grade, grade_of(tally.outcome));
    }
  }
  Page<GradeCounts> page;
  for (auto& [name, row] : by_name) {
    if (row.place > query.after && row.place.grade <= query.last_grade) page.rows.push_back(std::move(row));
  }
  std::ranges::sort(page.rows, {}, &Row<GradeCounts>::place);
  if (page.rows.size() > query.limit) {
    page.rows.resize(query.limit);
    page.next = page.rows.back().place;
  }
  return page;
}

}  // namespace paddock::dispatch
