#pragma once

#include "bot/context.hpp"
#include "workflows/config.hpp"

namespace paddock::bot {

// config.yml on the default branch.
struct ConfigFile {
  std::optional<std::string> text;
  std::string digest;
  workflows::Policy policy;  // Empty if the file is broken.
  std::string mistakes;      // What breaks it, with their lines.
};

// If the file has changed since it was last read, this has the open pull requests judged again, but for `judged`.
Task<Result<ConfigFile>> read_config_file(Context& context, db::Repository repository, db::Id judged = 0);

// False where the repository is known to ask nothing of pull requests.
bool may_have_policy(db::Database& database, db::Id repository);

// The verdict of the check `Paddock config` on a pull request. Nothing where the pull request leaves the file alone.
Task<Result<std::optional<workflows::Verdict>>> judge_own_config(Context& context, db::Repository repository,
                                                                 const actions::Pull& pull, const ConfigFile& current);
workflows::Verdict judge_default_config(const ConfigFile& file);

}  // namespace paddock::bot
