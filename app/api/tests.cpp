// The grid of results, a case's history, and the flakiest cases.
#include "app/api/call.hpp"
#include "runners/dispatch/cases/attempts.hpp"
#include "runners/dispatch/cases/grid.hpp"

namespace paddock::app::api {
namespace {

using dispatch::grades;
using dispatch::Grid;

constexpr std::size_t max_search_bytes = 500;

std::string_view name_of(db::CaseRow::Outcome outcome) { return grades[dispatch::grade_of(outcome)]; }

Json cell_json(const dispatch::GradeCounts& counts) {
  Json cell;
  for (std::size_t i = 0; i < grades.size(); ++i) cell[std::string{grades[i]}] = counts[i];
  return cell;
}

Json cell_json(const db::CaseCell& cell) {
  return {{"outcome", name_of(cell.outcome)},
          {"suite", cell.suite},
          {"milliseconds", cell.milliseconds},
          {"reason", cell.reason}};
}

template <class Cell>
Json page_json(const Grid::Page<Cell>& page) {
  Json rows = Json::array();
  for (const auto& row : page.rows) {
    Json shown{{"name", row.place.name}};
    Json cells = Json::array();
    for (const auto& cell : row.cells) {
      cells.push_back(cell ? cell_json(*cell) : Json{});
      if constexpr (std::is_same_v<Cell, db::CaseCell>) {
        if (cell) shown.update({{"key", std::to_string(row.key)}, {"operator", cell->operator_name}});
      }
    }
    shown["cells"] = std::move(cells);
    rows.push_back(std::move(shown));
  }
  return {{"rows", std::move(rows)},
          {"next", page.next ? Json(fmt::format("{}:{}", page.next->grade, page.next->name)) : Json{}}};
}

Result<Grid::Query> read_query(const Call& call) {
  Grid::Query query{{call.text("q"), call.text("operator")}};
  if (query.filter.part_of_name.size() > max_search_bytes)
    return fail("`q` may have {} bytes at most", max_search_bytes);
  TRY_SET(query.limit, call.limit());
  if (const std::string after = call.text("after"); !after.empty()) {
    const auto grade = parse_number(after.substr(0, 1));
    if (!grade || after.find(':') != 1) return fail("`after` takes the `next` of the page before");
    query.after = {static_cast<std::size_t>(*grade), after.substr(2)};
  }
  TRY_SET(const std::string outcome, call.choice("outcome", grades));
  if (outcome.empty()) return query;
  query.last_grade = std::ranges::find(grades, outcome) - grades.begin();
  query.after = std::max(query.after, Grid::Place{query.last_grade, ""});
  return query;
}

Result<std::vector<db::Suite>> chosen_suites(const Call& call) {
  auto suites = db::suites_of_run(call.database, call.run.id);
  TRY_SET(const db::Id id, call.number("job", 0));
  if (id == 0) return suites;
  const auto job = db::find_job(call.database, id);
  if (!job || job->run != call.run.id) return fail("This run has no job {}.", id);
  const auto shares = db::shares_of_member(call.database, dispatch::member_of(*job));
  std::erase_if(suites,
                [&](const db::Suite& suite) { return std::ranges::count(shares, suite.id, &db::Share::suite) == 0; });
  return suites;
}

}  // namespace

Result<Json> show_grid(Call& call) {
  TRY_SET(const auto query, read_query(call));
  TRY_SET(const std::string by, call.choice("by", std::array<std::string_view, 2>{"case", "operator"}));
  TRY_SET(auto suites, chosen_suites(call));
  const Grid grid{call.database, std::move(suites)};

  Json devices = Json::array();
  for (const auto& counts : grid.totals()) {
    Json device{{"device", grid.devices()[devices.size()]}};
    device.update(cell_json(counts));
    devices.push_back(std::move(device));
  }
  Json shown = by == "operator" ? page_json(grid.operators(query)) : page_json(grid.cases(query));
  shown.update({{"devices", devices}, {"has_operators", grid.has_operators()}});
  return shown;
}

Result<Json> show_case(Call& call) {
  TRY_SET(const auto limit, call.limit());
  TRY_SET(const auto after, call.after());
  const db::Suite suite = db::find_suite(call.database, parse_number(call.parts[0]).value());
  const auto result = db::find_case(call.database, suite.id, parse_number(call.parts[1]).value_or(0));
  if (!result) return refusal(404, "That suite has no result for this case.");

  auto past = db::results_in_series(call.database, suite, result->key, after, limit + 1);
  const Json next = cut_page(past, limit, &db::PastResult::suite);
  Json history = Json::array();
  for (const db::PastResult& each : past) {
    history.push_back({{"suite", each.suite},
                       {"run", each.run},
                       {"job", each.job},
                       {"pull", or_null(each.pull)},
                       {"ref", each.ref},
                       {"sha", each.sha},
                       {"at", or_null(each.at)},
                       {"outcome", name_of(each.outcome)},
                       {"milliseconds", each.milliseconds},
                       {"reason", each.reason}});
  }
  return Json{{"repository", call.repository.full_name},
              {"name", result->name},
              {"operator", result->operator_name},
              {"device", suite.device},
              {"outcome", name_of(result->outcome)},
              {"run", suite.run},
              {"job", db::find_share(call.database, result->share).value_or(db::Share{}).job},
              {"milliseconds", result->milliseconds},
              {"tries", result->tries},
              {"reason", result->reason},
              {"output", result->output},
              {"reproduce", result->reproduce},
              {"history", std::move(history)},
              {"next", next}};
}

Result<Json> list_flaky(Call& call) {
  TRY_SET(const auto limit, call.limit());
  TRY_SET(const auto days, call.number("days", 30, 1, db::days_of_flake_costs));
  TRY_SET(const std::string sort, call.choice("sort", std::array<std::string_view, 2>{"flakes", "cost"}));
  Json cases = Json::array();
  for (const auto& flaky :
       db::flakiest_cases(call.database, call.repository.id, now() - 24h * days, sort == "cost", limit)) {
    cases.push_back({{"key", std::to_string(flaky.key)},
                     {"name", flaky.name},
                     {"device", flaky.device},
                     {"suite", flaky.suite},
                     {"flakes", flaky.flakes},
                     {"last_at", or_null(flaky.last_at)},
                     {"milliseconds", flaky.milliseconds},
                     {"card_milliseconds", flaky.card_milliseconds}});
  }
  return Json{{"cases", std::move(cases)}};
}

}  // namespace paddock::app::api
