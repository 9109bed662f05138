#include "db/copies.hpp"

#include <sqlite3.h>

#include "base/text/text.hpp"
#include "db/migrations.hpp"

namespace paddock::db {
namespace {

// Unlike Database::open, this upgrades nothing. It gives the first row.
Result<Strings> ask(const fs::path& file, const char* sql, const std::string& argument = {}) {
  sqlite3* connection = nullptr;
  sqlite3_stmt* statement = nullptr;
  int code = sqlite3_open_v2(file.c_str(), &connection, SQLITE_OPEN_READWRITE, nullptr);
  sqlite3_busy_timeout(connection, 5000);
  if (code == SQLITE_OK) code = sqlite3_prepare_v2(connection, sql, -1, &statement, nullptr);
  if (code == SQLITE_OK && !argument.empty()) code = sqlite3_bind_text(statement, 1, argument.c_str(), -1, nullptr);
  if (code == SQLITE_OK) code = sqlite3_step(statement);
  Result<Strings> row;
  for (int i = 0; code == SQLITE_ROW && i < sqlite3_column_count(statement); ++i)
    row->emplace_back(reinterpret_cast<const char*>(sqlite3_column_text(statement, i)));
  if (code != SQLITE_ROW && code != SQLITE_DONE) row = fail("{}: {}", file.string(), sqlite3_errmsg(connection));
  sqlite3_finalize(statement);
  sqlite3_close(connection);
  return row;
}

}  // namespace

Result<> copy_database(const fs::path& file, const fs::path& copy) {
  TRY(ask(file, "VACUUM INTO ?", copy));
  return {};
}

Result<> check_integrity(const fs::path& file) {
  TRY_SET(const Strings verdict, ask(file, "PRAGMA quick_check(1)"));
  if (verdict.at(0) != "ok") return fail("the database is damaged: {}", verdict.at(0));
  return {};
}

Result<std::optional<Variable>> sample_secret(const fs::path& file) {
  TRY_SET(const Strings version, ask(file, "PRAGMA user_version"));
  if (std::stoul(version.at(0)) > migrations().size()) {
    return fail("the database has format {}, and this release knows up to {}; use the newer release that wrote it",
                version.at(0), migrations().size());
  }
  TRY_SET(const Strings row, ask(file, "SELECT repository, name, value FROM variables WHERE is_secret LIMIT 1"));
  if (row.empty()) return std::nullopt;
  return Variable{std::stoll(row[0]), true, row[1], row[2]};
}

std::vector<Id> jobs_with_logs(Database& database) {
  return database.query<Id>("SELECT id FROM jobs WHERE log_key != ''");
}

std::vector<Stash> all_stashes(Database& database) { return database.select<Stash>(""); }

int forget_secrets(Database& database) { return database.run("DELETE FROM variables WHERE is_secret"); }

void skip_ids(Database& database) {
  database.run("UPDATE sqlite_sequence SET seq = seq + 10000000 WHERE name IN ('runs', 'jobs')");
}

void forget_sessions(Database& database) { database.run("DELETE FROM credentials WHERE is_session"); }

}  // namespace paddock::db
