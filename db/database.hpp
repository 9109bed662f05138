#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/json.hpp"
#include "base/system/file.hpp"
#include "base/time.hpp"

struct sqlite3;
struct sqlite3_stmt;

// Makes a struct a row of a table whose columns have the members' names.
#define PADDOCK_ROW(table_name, ...)                             \
  static constexpr std::string_view table = table_name;          \
  static constexpr std::string_view column_names = #__VA_ARGS__; \
  template <class Tie = ::paddock::db::Tie>                      \
  auto columns() {                                               \
    return Tie{}(__VA_ARGS__);                                   \
  }                                                              \
  template <class Tie = ::paddock::db::Tie>                      \
  auto columns() const {                                         \
    return Tie{}(__VA_ARGS__);                                   \
  }

namespace paddock::db {

using Id = std::int64_t;

// Calling through this puts off compiling a row's tuple until it is used.
struct Tie {
  auto operator()(auto&... members) const { return std::tie(members...); }
};

inline constexpr std::string_view file_name = "paddock.db";

// A full disk, say. The transaction that it interrupts is rolled back.
struct StorageError : std::runtime_error {
  using runtime_error::runtime_error;
};

// One use of a prepared statement. Enums are stored by their JSON names.
class Statement {
 public:
  explicit Statement(sqlite3_stmt* statement) : statement_(statement) {}
  Statement(const Statement&) = delete;
  ~Statement();

  template <class T>
  void bind(const T& value) {
    if constexpr (std::is_integral_v<T>) {
      bind_number(value);
    } else if constexpr (std::is_same_v<T, Time>) {
      bind_number(value.time_since_epoch().count());
    } else if constexpr (std::is_enum_v<T>) {
      bind_text(Json(value).template get<std::string>());
    } else {
      bind_text(value);
    }
  }

  template <class T>
  void read(T& value) {
    if constexpr (std::is_integral_v<T>) {
      value = static_cast<T>(read_number());
    } else if constexpr (std::is_same_v<T, Time>) {
      value = Time{Duration{read_number()}};
    } else if constexpr (std::is_enum_v<T>) {
      value = Json(read_text()).template get<T>();
    } else if constexpr (std::is_same_v<T, std::string>) {
      value = read_text();
    } else {
      std::apply([this](auto&... members) { (this->read(members), ...); }, value.columns());
    }
  }

  bool next_row();

 private:
  void bind_number(std::int64_t value);
  void bind_text(std::string_view value);
  std::int64_t read_number();
  std::string read_text();

  sqlite3_stmt* statement_;
  int bound_ = 0;
  int column_ = 0;
};

// One SQLite connection, for one thread. Only db/ writes SQL; the other folders use its functions.
class Database {
 public:
  enum class Survives { power_loss, crash };

  // Makes or upgrades the schema, and refuses one from a newer release.
  static Result<std::unique_ptr<Database>> open(const fs::path& file, Survives survives);
  Database(const Database&) = delete;
  ~Database();

  // All of the work or none. Transactions nest, and must not span a co_await.
  template <class Work>
  void transaction(Work&& work) {
    run("SAVEPOINT work");
    try {
      work();
      run("RELEASE work");
    } catch (...) {
      roll_back();
      throw;
    }
  }

  template <class T, class... Values>
  std::vector<T> query(std::string_view sql, const Values&... values) {
    Statement statement{prepare(sql)};
    (statement.bind(values), ...);
    std::vector<T> rows;
    while (statement.next_row()) statement.read(rows.emplace_back());
    return rows;
  }

  // Gives the number of rows changed.
  template <class... Values>
  int run(std::string_view sql, const Values&... values) {
    query<Id>(sql, values...);
    return changes();
  }

  template <class... Values>
  std::int64_t number(std::string_view sql, const Values&... values) {
    const auto rows = query<std::int64_t>(sql, values...);
    return rows.empty() ? 0 : rows.front();
  }

  template <class Row, class... Values>
  std::vector<Row> select(std::string_view clauses, const Values&... values) {
    return query<Row>(fmt::format("SELECT {} FROM {} {}", Row::column_names, Row::table, clauses), values...);
  }

  template <class Row, class... Values>
  std::optional<Row> select_one(std::string_view clauses, const Values&... values) {
    auto rows = select<Row>(fmt::format("{} LIMIT 1", clauses), values...);
    if (rows.empty()) return std::nullopt;
    return std::move(rows.front());
  }

  // Inserts the row, or replaces the one with its key. A first column `id` of 0 is given the next number.
  template <class Row>
  void save(Row& row) {
    static const std::string sql = save_statement(Row::table, Row::column_names);
    std::apply([this](const auto&... members) { this->run(sql, members...); }, row.columns());
    if constexpr (requires { row.id; }) row.id = last_id();
  }

  template <class Row>
  void save(Row&& row)
    requires(!std::is_reference_v<Row>)
  {
    save(row);
  }

 private:
  Database() = default;
  static std::string save_statement(std::string_view table, std::string_view columns);
  sqlite3_stmt* prepare(std::string_view sql);
  void run_script(const std::string& sql);
  Result<> migrate();
  void roll_back();
  int changes() const;
  Id last_id() const;

  sqlite3* connection_ = nullptr;
  std::map<std::string, sqlite3_stmt*, std::less<>> statements_;
};

}  // namespace paddock::db
