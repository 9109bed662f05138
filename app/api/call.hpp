#pragma once

#include "app/api/site.hpp"
#include "db/people.hpp"

namespace paddock::app::api {

struct Readable {
  db::Repository repository;
  bot::Rights rights;
};

// One request. Its route's scope says which of the later members are filled in; by then the person may see them.
struct Call {
  Site& site;
  db::Database& database;
  net::Request request;
  std::string query;
  Strings parts;  // What the route's stars stand for.
  Json body;
  bot::Person person;
  std::optional<db::Credential> credential;

  std::vector<Readable> readable;
  db::Repository repository;
  bot::Rights rights;
  db::Run run;
  db::Job job;

  bool is_operator() const;
  bool sees_fleet() const { return site.server != nullptr && (is_operator() || !readable.empty()); }
  const db::Repository* find_readable(db::Id id) const;

  // These read the query.
  std::string text(std::string_view name) const;
  Result<std::int64_t> number(std::string_view name, std::int64_t otherwise, std::int64_t least = 1,
                              std::int64_t most = std::numeric_limits<std::int64_t>::max()) const;
  Result<std::int64_t> limit() const { return number("limit", 50, 1, 500); }
  Result<db::Id> after() const { return number("after", std::numeric_limits<db::Id>::max()); }
  // Empty where it is not given.
  Result<std::string> choice(std::string_view name, std::span<const std::string_view> choices) const;

  // Refuses a body with any other member, or with one of another type than this example has.
  Result<> expect_body(const Json& example) const;
};

// An error with no status is answered with 400.
inline std::unexpected<Error> refusal(int status, std::string message) {
  return std::unexpected(Error{.message = std::move(message), .status = status});
}

std::optional<std::int64_t> parse_number(std::string_view text);
net::Response json_response(const Json& value, int status = 200);

inline Json or_null(db::Id id) { return id == 0 ? Json{} : Json(id); }
inline Json or_null(Time time) { return or_null(time.time_since_epoch().count()); }

// Drops the row that was asked for beyond the limit, if it came, and gives the `next` that leads to it.
template <class Row, class Key>
Json cut_page(std::vector<Row>& rows, std::int64_t limit, Key key) {
  if (std::ssize(rows) <= limit) return {};
  rows.pop_back();
  return std::invoke(key, rows.back());
}

using Answer = Task<Result<net::Response>>;

// In people.cpp.
Result<> identify(Call& call);
Answer begin_sign_in(Call& call);
Answer finish_sign_in(Call& call);
Answer sign_out(Call& call);
Result<Json> show_me(Call& call);
Result<Json> list_tokens(Call& call);
Result<Json> create_token(Call& call);
Result<Json> revoke_token(Call& call);
Result<Json> list_requests(Call& call);

// In runs.cpp.
Json run_json(db::Database& database, const db::Repository& repository, const db::Run& run);
Result<Json> list_repositories(Call& call);
Result<Json> show_repository(Call& call);
Result<Json> list_runs(Call& call);
Result<Json> list_pulls(Call& call);
Result<Json> show_pull(Call& call);
Answer rerun(Call& call);
Answer cancel(Call& call);
Answer dispatch_workflow(Call& call);

// In jobs.cpp.
Result<Json> show_run(Call& call);
Result<Json> show_job(Call& call);
Answer send_log(Call& call);
Answer send_artifact(Call& call);

// In tests.cpp.
Result<Json> show_grid(Call& call);
Result<Json> show_case(Call& call);
Result<Json> list_flaky(Call& call);

// In fleet.cpp.
Result<Json> show_fleet(Call& call);
Result<Json> show_usage(Call& call);
Result<Json> order_runner(Call& call);

}  // namespace paddock::app::api
