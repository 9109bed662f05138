#include "actions/new_pulls.hpp"

#include "base/net/url.hpp"
#include "base/text/unicode.hpp"

namespace paddock::actions {
namespace {

constexpr std::size_t max_title_characters = 256;
constexpr Duration longer_than_any_token = 2h;

}  // namespace

Task<Result<Strings>> lacking_to_open_pulls(Api& api, db::Repository repository) {
  CO_TRY(co_await api.token(repository.installation, longer_than_any_token));
  CO_TRY_SET(const Json granted, co_await api.permissions(repository.installation));
  Strings lacking;
  if (text_at(granted, {"contents"}) != "write") lacking.emplace_back("Contents: write");
  if (text_at(granted, {"pull_requests"}) != "write") lacking.emplace_back("Pull requests: write");
  co_return lacking;
}

Task<Result<db::Id>> find_pull_from(Api& api, db::Repository repository, std::string branch) {
  const std::string owner = repository.full_name.substr(0, repository.full_name.find('/'));
  CO_TRY_SET(const Json found,
             co_await api.list(repository, "/pulls?state=all&head=" + net::percent_encode(owner + ":" + branch)));
  co_return found.empty() ? 0 : number_at(found.front(), {"number"});
}

Task<Result<db::Id>> open_pull(Api& api, db::Repository repository, NewPull pull) {
  const Call call{.method = "POST",
                  .path = "/pulls",
                  .body = {{"head", pull.branch},
                           {"base", pull.base_ref},
                           {"title", first_characters(pull.title, max_title_characters)},
                           {"body", pull.body}}};
  auto opened = co_await api.call(repository, call);
  if (opened) co_return number_at(*opened, {"number"});
  opened.error().transient |= opened.error().message.contains("already exists");
  co_return std::unexpected(opened.error());
}

}  // namespace paddock::actions
