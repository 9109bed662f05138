#pragma once

#include "base/text/text.hpp"
#include "db/case_browse.hpp"

namespace paddock::dispatch {

// From worst to best, which is the order of the grid's rows. A failure that awaits its rerun is still one.
inline constexpr std::array<std::string_view, 4> grades{"failed", "flaky", "passed", "skipped"};
std::size_t grade_of(db::CaseRow::Outcome outcome);

using GradeCounts = std::array<std::int64_t, grades.size()>;

// Some suites' results, by case or operator and by device.
class Grid {
 public:
  struct Place {
    std::size_t grade = 0;
    std::string name;

    auto operator<=>(const Place&) const = default;
  };

  struct Query {
    db::CaseFilter filter;
    Place after;
    std::size_t last_grade = grades.size() - 1;
    std::size_t limit = 0;
  };

  template <class Cell>
  struct Row {
    Place place;
    db::Id key = 0;
    std::vector<std::optional<Cell>> cells;  // By device.
  };

  template <class Cell>
  struct Page {
    std::vector<Row<Cell>> rows;
    std::optional<Place> next;
  };

  Grid(db::Database& database, std::vector<db::Suite> suites);

  const Strings& devices() const { return devices_; }
  std::vector<GradeCounts> totals() const;  // By device.
  bool has_operators() const;
  // A page may be short and still have a next, as the work for one is bounded.
  Page<db::CaseCell> cases(const Query& query) const;
  Page<GradeCounts> operators(const Query& query) const;

 private:
  std::size_t column_of(const db::Suite& suite) const;
  std::map<std::string, db::Id> candidates(const Place& after, const Query& query) const;
  Row<db::CaseCell> row_of(const std::string& name, db::Id key) const;

  db::Database& database_;
  std::vector<db::Suite> suites_;
  Strings devices_;
};

}  // namespace paddock::dispatch
