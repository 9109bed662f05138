#include <re2/re2.h>
#include <unistd.h>

#include <boost/asio/io_context.hpp>

#include "actions/repository.hpp"
#include "app/commands.hpp"
#include "app/exit.hpp"
#include "app/server/host.hpp"
#include "app/settings/server_file.hpp"
#include "bot/policy.hpp"
#include "db/vault.hpp"

namespace paddock::app {
namespace {

constexpr std::size_t max_value_bytes = 48 << 10;  // GitHub's limit.
// Of a repository's secrets, and again of its variables. They reach a job in one message.
constexpr std::size_t max_values = 2000;
constexpr std::size_t max_stored_bytes = 2 << 20;

// A repository, and the data of the server that serves it, which may be running.
struct Admin {
  const AdminOptions& options;
  const ServerSettings& settings;
  db::Database& database;
  actions::Api& api;
  db::Repository repository;
  std::string default_branch;
};

using Work = Task<Result<>> (*)(Admin&);

Task<Result<>> look_up_and(Admin admin, Work work) {
  CO_TRY_SET(std::tie(admin.repository, admin.default_branch),
             co_await actions::find_with_default_branch(admin.api, admin.options.repository));
  if (!bot::is_served(admin.settings.bot.owners, admin.repository.full_name)) {
    co_return fail("the owner of {} is not in github.owners", admin.repository.full_name);
  }
  admin.database.save(admin.repository);
  co_return co_await work(admin);
}

Result<> try_to_administer(const AdminOptions& options, Work work) {
  TRY_SET(const ServerSettings settings, read_server_file(options.config));
  TRY(make_private_folder(settings.data));
  TRY_SET(const auto database, db::Database::open(settings.data / db::file_name, db::Database::Survives::power_loss));
  asio::io_context loop{1};
  net::Client client{loop.get_executor(), settings.app.ca_file};
  actions::Api api{loop.get_executor(), client, *database, settings.app};
  return run_to_end(loop, look_up_and({options, settings, *database, api}, work));
}

int administer(const AdminOptions& options, Work work) {
  const auto done = try_to_administer(options, work);
  return done ? success : complain(done.error(), done.error().transient ? finding : bad_usage);
}

Result<db::Variable> named_variable(const Admin& admin) {
  const std::string name = ascii_upper(admin.options.name);
  if (!RE2::FullMatch(name, R"([A-Z_]\w{0,199})") || name.starts_with("GITHUB_")) {
    return fail("{} cannot be a name: use letters, digits and _, and start with neither a digit nor GITHUB_",
                quote(admin.options.name));
  }
  return db::Variable{admin.repository.id, !admin.options.is_variable, name};
}

Result<> check_room(db::Database& database, const db::Variable& variable) {
  auto others = db::variables_of(database, variable.repository, variable.is_secret);
  const auto earlier = std::ranges::find(others, variable.name, &db::Variable::name);
  if (earlier != others.end()) {
    if (variable.value.size() <= earlier->value.size()) return {};  // Whatever the total, a value can be rotated.
    others.erase(earlier);
  }
  std::size_t bytes = variable.value.size();
  for (const auto& other : others) bytes += other.value.size();
  if (others.size() < max_values && bytes <= max_stored_bytes) return {};
  return fail("a repository may have {} {}, of {} MiB in all; `paddock secret remove` makes room", max_values,
              variable.is_secret ? "secrets" : "variables", max_stored_bytes >> 20);
}

Task<Result<>> set(Admin& admin) {
  CO_TRY_SET(db::Variable variable, named_variable(admin));
  if (::isatty(STDIN_FILENO) != 0) fmt::print(stderr, "Type or paste the value, then press Enter and Ctrl-D.\n");
  CO_TRY_SET(variable.value, read_file("/dev/stdin", max_value_bytes));
  std::string& value = variable.value;
  value.resize(value.size() - (value.ends_with("\r\n") ? 2 : value.ends_with('\n') ? 1 : 0));
  if (value.empty()) co_return fail("standard input is empty; `paddock secret remove` removes a value");
  if (value.contains('\0') || Json::parse(dump_json(value)) != value)
    co_return fail("the value must be UTF-8 text; encode other bytes with base64");
  if (variable.is_secret) {
    CO_TRY_SET(variable.value, db::Vault{admin.settings.secrets_key_file}.seal(variable));
  }
  CO_TRY(check_room(admin.database, variable));
  admin.database.save(variable);
  co_return Result<>{};
}

Task<Result<>> list(Admin& admin) {
  for (const auto& variable : db::variables_of(admin.database, admin.repository.id, !admin.options.is_variable)) {
    fmt::print("{}{}\n", variable.name, variable.is_secret ? "" : "=" + variable.value);
  }
  co_return Result<>{};
}

Task<Result<>> remove(Admin& admin) {
  CO_TRY_SET(const db::Variable variable, named_variable(admin));
  if (db::remove_variable(admin.database, variable)) co_return Result<>{};
  co_return fail("{} has no {} {}", admin.repository.full_name, variable.is_secret ? "secret" : "variable",
                 variable.name);
}

Task<Result<>> dispatch(Admin& admin) {
  bot::DispatchOrder order{admin.options.name, admin.options.ref.empty() ? admin.default_branch : admin.options.ref};
  CO_TRY_SET(order.inputs, parse_assignments(admin.options.inputs, "--input"));
  CO_TRY_SET(const std::string message,
             co_await bot::order_dispatch(admin.api, admin.database, host_person(), admin.repository, order, nullptr));
  print_message(message, admin.options.json);
  co_return Result<>{};
}

}  // namespace

Result<Json> parse_assignments(const Strings& assignments, std::string_view option) {
  Json values = Json::object();
  for (const auto& assignment : assignments) {
    const auto equals = assignment.find('=');
    if (equals == 0 || equals == std::string::npos) return fail("{} takes NAME=VALUE", option);
    values[assignment.substr(0, equals)] = assignment.substr(equals + 1);
  }
  return values;
}

int set_secret(const AdminOptions& options) { return administer(options, set); }
int list_secrets(const AdminOptions& options) { return administer(options, list); }
int remove_secret(const AdminOptions& options) { return administer(options, remove); }
int dispatch_workflow(const AdminOptions& options) { return administer(options, dispatch); }

}  // namespace paddock::app
