#include "bot/policy.hpp"

#include <spdlog/spdlog.h>

namespace paddock::bot {
namespace {

Task<Result<workflows::Config>> read_files(Context& context, db::Repository repository,
                                           std::span<const std::string_view> paths) {
  std::vector<Future<Result<std::optional<std::string>>>> reads;
  for (const auto path : paths) {
    reads.emplace_back(context.api.loop(), actions::read_contents(context.api, repository, std::string{path}));
  }
  std::vector<SourceFile> files;
  for (std::size_t i = 0; i < reads.size(); ++i) {
    CO_TRY_SET(auto text, co_await reads[i].get());
    if (text) files.push_back({std::string{paths[i]}, std::move(*text)});
  }
  co_return workflows::parse_config(files);
}

}  // namespace

bool is_served(const Strings& owners, const std::string& full_name) {
  const std::string owner = full_name.substr(0, full_name.find('/'));
  return actions::is_repository_name(full_name) &&
         std::ranges::any_of(owners, [&](const auto& served) { return equals_ignoring_case(served, owner); });
}

Task<Result<workflows::Config>> read_policy(Context& context, db::Repository repository) {
  return read_files(context, std::move(repository), workflows::config_paths);
}

Task<Result<bool>> is_trusted(Context& context, db::Repository repository, const actions::Pull& pull) {
  CO_TRY_SET(const bool writes, co_await actions::can_write(context.api, repository, pull.author));
  const bool own_branch = pull.is_authors_branch(repository.id);
  if (writes && own_branch) co_return true;

  const auto config = co_await read_files(context, repository, std::span{workflows::config_paths}.first(1));
  if (!config && config.error().transient) co_return std::unexpected(config.error());
  if (!config)
    spdlog::warn("{} has a broken config.yml, so only writers are trusted: {}", repository.full_name,
                 config.error().message);
  const auto trust = config ? config->trust : workflows::Trust::writers;  // A broken file loosens nothing.
  if (trust == workflows::Trust::everyone) co_return true;
  if (!writes && (trust != workflows::Trust::contributors || !pull.contributor)) co_return false;
  if (own_branch) co_return true;
  co_return co_await actions::can_write(context.api, repository, pull.head_owner);
}

}  // namespace paddock::bot
