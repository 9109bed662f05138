#pragma once

#include "db/database.hpp"

namespace paddock::db {

// A job that was handed to a cluster, until it is over there.
struct Submission {
  Id id = 0;
  Id job = 0;
  Id runner = 0;           // The cluster's.
  std::string token;       // These two are SHA-256.
  std::string credential;  // Of the one process that used the token; empty until then.
  std::string request;     // These two are JSON.
  std::string offer;       // The cluster runner's at the time, which says how far the job's host is trusted.

  PADDOCK_ROW("submissions", id, job, runner, token, credential, request, offer)
};

inline std::vector<Submission> all_submissions(Database& database) {
  return database.select<Submission>("ORDER BY id");
}

inline std::optional<Submission> find_submission(Database& database, std::string_view credential) {
  return database.select_one<Submission>("WHERE credential = ?", credential);
}

// False if no submission has this token, or another process has used it.
inline bool claim_submission(Database& database, std::string_view token, std::string_view credential) {
  return database.run("UPDATE submissions SET credential = ? WHERE token = ? AND credential = ''", credential, token) >
         0;
}

inline void delete_submission(Database& database, Id id) { database.run("DELETE FROM submissions WHERE id = ?", id); }

}  // namespace paddock::db
