#include "db/measures.hpp"

namespace paddock::db {

std::optional<CoverageUpload> find_upload(Database& database, Id job, std::string_view step) {
  return database.select_one<CoverageUpload>("WHERE job = ? AND step = ?", job, step);
}

CoverageUpload find_upload(Database& database, Id id) {
  return database.select_one<CoverageUpload>("WHERE id = ?", id).value();
}

std::vector<CoverageMark> uploads_of(Database& database, Id run) {
  return database.query<CoverageMark>(
      "SELECT id, job, member, complete, problem FROM coverage_uploads WHERE run = ? ORDER BY id", run);
}

void delete_upload(Database& database, Id id) {
  database.run("DELETE FROM coverage_files WHERE upload = ?", id);
  database.run("DELETE FROM coverage_uploads WHERE id = ?", id);
}

std::vector<CoverageFile> files_of(Database& database, Id upload) {
  return database.select<CoverageFile>("WHERE upload = ?", upload);
}

std::vector<std::string> paths_in(Database& database, Id upload) {
  return database.query<std::string>("SELECT path FROM coverage_files WHERE upload = ?", upload);
}

bool lost_a_worker(Database& database, Id job) {
  return database.number(
             "SELECT 1 FROM shares JOIN case_results USING (suite, seat) WHERE job = ? AND outcome = 'failed' AND "
             "(reason GLOB 'crash*' OR reason GLOB 'timeout*') LIMIT 1",
             job) != 0;
}

std::optional<CoverageVerdict> find_coverage(Database& database, Id run) {
  return database.select_one<CoverageVerdict>("WHERE run = ?", run);
}

std::optional<CoverageVerdict> coverage_on_branch(Database& database, Id repository, std::string_view ref,
                                                  Id except_run) {
  return database.select_one<CoverageVerdict>(
      "WHERE totals != '{}' AND run != ? AND run IN (SELECT id FROM runs WHERE repository = ? AND slot = ?) ORDER BY "
      "run DESC",
      except_run, repository, ref);
}

std::optional<Baseline> find_baseline(Database& database, Id repository, std::string_view ref,
                                      std::string_view series) {
  return database.select_one<Baseline>("WHERE repository = ? AND ref = ? AND series = ?", repository, ref, series);
}

}  // namespace paddock::db
