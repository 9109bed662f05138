#pragma once

#include "db/database.hpp"

// Coverage and benchmarks.
namespace paddock::db {

// What one coverage step of one job's row has sent.
struct CoverageUpload {
  Id id = 0;
  Id run = 0;
  Id job = 0;
  std::string member;  // The job, through all its attempts.
  std::string step;
  std::string name;
  std::string terms;  // These two are JSON. The second has the repository's path for each of the report's.
  std::string paths = "{}";
  std::int64_t bytes = 0;
  bool complete = false;
  std::string problem;

  PADDOCK_ROW("coverage_uploads", id, run, job, member, step, name, terms, paths, bytes, complete, problem)
};

struct CoverageFile {
  Id upload = 0;
  std::string path;
  std::string lines;

  PADDOCK_ROW("coverage_files", upload, path, lines)
};

// An upload without its bulk.
struct CoverageMark {
  Id id = 0;
  Id job = 0;
  std::string member;
  bool complete = false;
  std::string problem;
  auto columns() { return std::tie(id, job, member, complete, problem); }
};

struct CoverageVerdict {
  enum class State { pending, passed, failed, skipped };

  Id run = 0;
  std::string basis;  // What it was worked out from.
  State state = State::pending;
  std::string title;
  std::string summary;        // Markdown.
  std::string missed = "[]";  // These two are JSON: annotations, and the project's lines by name.
  std::string totals = "{}";

  PADDOCK_ROW("coverage_verdicts", run, basis, state, title, summary, missed, totals)
};

NLOHMANN_JSON_SERIALIZE_ENUM(CoverageVerdict::State, {{CoverageVerdict::State::failed, "failed"},
                                                      {CoverageVerdict::State::pending, "pending"},
                                                      {CoverageVerdict::State::passed, "passed"},
                                                      {CoverageVerdict::State::skipped, "skipped"}})

std::optional<CoverageUpload> find_upload(Database& database, Id job, std::string_view step);
CoverageUpload find_upload(Database& database, Id id);
std::vector<CoverageMark> uploads_of(Database& database, Id run);
void delete_upload(Database& database, Id id);
std::vector<CoverageFile> files_of(Database& database, Id upload);
std::vector<std::string> paths_in(Database& database, Id upload);

// Whether a case of that row took its process down, and with it what the process had counted.
bool lost_a_worker(Database& database, Id job);

std::optional<CoverageVerdict> find_coverage(Database& database, Id run);
// The newest that had all its data, of that branch's own runs before this one.
std::optional<CoverageVerdict> coverage_on_branch(Database& database, Id repository, std::string_view ref,
                                                  Id except_run);

// A branch's newest benchmark times, for one job on one model of device.
struct Baseline {
  Id repository = 0;
  std::string ref;
  std::string series;
  Id run = 0;
  std::string sha;
  std::string timings;  // JSON.

  PADDOCK_ROW("baselines", repository, ref, series, run, sha, timings)
};

std::optional<Baseline> find_baseline(Database& database, Id repository, std::string_view ref, std::string_view series);

}  // namespace paddock::db
