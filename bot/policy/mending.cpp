#include "bot/policy/mending.hpp"

#include <algorithm>

#include "actions/permission.hpp"
#include "base/text/markdown.hpp"
#include "bot/policy/approvals.hpp"
#include "workflows/config.hpp"

namespace paddock::bot {
namespace {

bool is_config(const git::FileChange& file) {
  const auto fits = [](const std::string& path) { return path.empty() || path == workflows::config_paths.front(); };
  return fits(file.old_path) && fits(file.new_path);
}

}  // namespace

Task<Result<std::optional<workflows::Verdict>>> judge_mending(Context& context, db::Repository repository,
                                                              const actions::Pull& pull, bool may_reuse) {
  if (pull.base_ref != text_at(pull.json, {"base", "repo", "default_branch"})) co_return std::nullopt;
  bool only_mends = false;
  const auto look = [&](const git::Repository& mirror, const std::string& base) -> Result<> {
    TRY_SET(const auto changes, mirror.changes(base, pull.head_sha, false));
    only_mends = std::ranges::all_of(changes, is_config);
    return {};
  };
  CO_TRY(co_await context.mirrors.on_pull(repository, pull.number, pull.head_sha, pull.base_ref, may_reuse, look));
  if (!only_mends) co_return std::nullopt;

  const std::string reason =
      "`.paddock/config.yml` is broken on the default branch, and this pull request mends it and changes nothing else.";
  CO_TRY_SET(const auto reviews, co_await read_standing_reviews(context, repository, pull));
  for (const auto& login : reviews.approvers) {
    if (equals_ignoring_case(login, pull.author)) continue;
    CO_TRY_SET(const auto permission, co_await actions::permission_of(context.api, repository, {login}));
    if (permission == actions::Permission::admin)
      co_return workflows::Verdict{
          true, "The mending of config.yml is approved",
          fmt::format("{} The administrator {} approved it.\n", reason, markdown::code(login))};
  }
  co_return workflows::Verdict{
      false, "An administrator must approve the mending of config.yml",
      reason + " It passes once an administrator of the repository, other than its author, approves this head.\n"};
}

}  // namespace paddock::bot
