#include "actions/permission.hpp"

#include "base/net/url.hpp"

namespace paddock::actions {

Task<Result<Permission>> permission_of(Api& api, db::Repository repository, Account account, Priority priority) {
  const Call call{.path = fmt::format("/collaborators/{}/permission", net::percent_encode(account.login)),
                  .priority = priority};
  const auto answer = co_await api.call(repository, call);
  if (!answer && answer.error().status != 404) co_return std::unexpected(answer.error());
  if (!answer || (account.id != 0 && number_at(*answer, {"user", "id"}) != account.id)) co_return Permission::none;
  const std::string permission = text_at(*answer, {"permission"});
  if (permission == "admin") co_return Permission::admin;
  if (permission == "write") co_return Permission::write;
  co_return permission == "read" ? Permission::read : Permission::none;
}

}  // namespace paddock::actions
