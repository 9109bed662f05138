#pragma once

#include "db/runs.hpp"

// The one word by which the API gives a job's or a run's state.
namespace paddock::app::api {

inline std::string job_status(db::Job::Status status, db::Job::Conclusion conclusion) {
  if (status == db::Job::Status::done) return db::to_string(conclusion);
  return status == db::Job::Status::pending ? "waiting" : Json(status).get<std::string>();
}

inline bool has_failed(std::string_view status) { return status == "failure" || status == "cancelled"; }
inline bool has_ended(std::string_view status) {
  return has_failed(status) || status == "success" || status == "skipped";
}

}  // namespace paddock::app::api
