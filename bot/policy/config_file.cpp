#include "bot/policy/config_file.hpp"

#include "base/text/markdown.hpp"
#include "bot/policy/judge.hpp"
#include "db/policy.hpp"

namespace paddock::bot {
namespace {

constexpr std::size_t max_shown_bytes = 20'000;
// After the first few, pull requests are judged a second apart, as GitHub asks of a long series of writes.
constexpr int judged_at_once = 10;

const std::string& config_path() {
  static const std::string path{workflows::config_paths.front()};
  return path;
}

// A file that GitHub will not give, such as one of over 1 MB, is as broken as one that cannot be parsed.
Task<Result<ConfigFile>> read_at(Context& context, db::Repository repository, std::string ref) {
  auto text = co_await actions::read_contents(context.api, repository, config_path(), ref);
  if (!text && text.error().transient) co_return std::unexpected(text.error());
  ConfigFile file{.text = text.value_or(""), .mistakes = text ? "" : text.error().message};
  file.digest = hex(sha256(file.text.value_or("") + file.mistakes));
  if (!text || !file.text) co_return file;
  auto config = workflows::parse_config(std::array{SourceFile{config_path(), *file.text}});
  if (config) file.policy = std::move(config->policy);
  if (!config) file.mistakes = config.error().message;
  co_return file;
}

workflows::Verdict broken(std::string title, std::string_view advice, const ConfigFile& file) {
  return {false, std::move(title),
          fmt::format("{}\n{}\n", markdown::code_block(utf8_head(file.mistakes, max_shown_bytes)), advice)};
}

}  // namespace

Task<Result<ConfigFile>> read_config_file(Context& context, db::Repository repository, db::Id judged) {
  CO_TRY_SET(ConfigFile file, co_await read_at(context, repository, ""));
  db::Database& database = context.database;
  const auto known = db::find_policy(database, repository.id);
  if (known && known->digest == file.digest) co_return file;

  const bool in_force = !file.mistakes.empty() || !file.policy.checks().empty() || !file.policy.may_waive.empty();
  database.transaction([&] {
    database.save(db::KnownPolicy{repository.id, file.digest, in_force,
                                  known && known->in_force == in_force ? known->since : now()});
    if (!in_force && !(known && known->in_force)) return;
    int place = -judged_at_once;
    for (const db::Id pull : db::open_pulls(database, repository.id)) {
      if (pull != judged) ask_to_judge(context, {repository.id, pull}, Occasion::new_policy, 1s * std::max(++place, 0));
    }
  });
  co_return file;
}

bool may_have_policy(db::Database& database, db::Id repository) {
  const auto known = db::find_policy(database, repository);
  return !known || known->in_force;
}

Task<Result<std::optional<workflows::Verdict>>> judge_own_config(Context& context, db::Repository repository,
                                                                 const actions::Pull& pull, const ConfigFile& current) {
  CO_TRY_SET(const ConfigFile own, co_await read_at(context, repository, pull.head_sha));
  if (own.digest == current.digest) co_return std::nullopt;
  // It may only be behind.
  CO_TRY_SET(const bool changes_it, co_await actions::changes_file(context.api, repository, pull, config_path()));
  if (!changes_it) co_return std::nullopt;
  if (!own.mistakes.empty())
    co_return broken("This pull request breaks config.yml",
                     "Merged like this, it would fail the policy checks of every pull request. `paddock check` finds "
                     "the same mistakes offline.",
                     own);
  co_return workflows::Verdict{
      true, own.text ? "The changed config.yml is valid" : "This pull request removes config.yml",
      "Policy comes from the default branch, so the change takes effect once it is merged there.\n"};
}

workflows::Verdict judge_default_config(const ConfigFile& file) {
  if (file.mistakes.empty())
    return {true, "config.yml is valid", "The default branch's `.paddock/config.yml` has no mistakes.\n"};
  return broken("config.yml on the default branch is broken",
                "Policy checks fail until the file is mended there, and are then judged again by themselves. A pull "
                "request that mends it and changes nothing else passes with an administrator's approval.",
                file);
}

}  // namespace paddock::bot
