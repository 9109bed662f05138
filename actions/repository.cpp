#include "actions/repository.hpp"

#include "actions/permission.hpp"
#include "base/net/url.hpp"

namespace paddock::actions {
namespace {

// GitHub's stand-in for an account that is gone.
std::string unless_ghost(std::string login) { return login == "ghost" ? "" : std::move(login); }

// Null where GitHub says 404.
Task<Result<Json>> get_if_there(Api& api, db::Repository repository, std::string path) {
  auto found = co_await api.get(std::move(repository), std::move(path));
  if (!found && found.error().status == 404) co_return Json{};
  co_return found;
}

Task<Result<Page>> get_installation(Api& api, const std::string& full_name) {
  return api.send(Api::as_app, {.path = fmt::format("/repos/{}/installation", full_name)});
}

}  // namespace

bool Pull::has_label(const std::string& name) const {
  return std::ranges::any_of(json_at(json, {"labels"}),
                             [&](const Json& label) { return text_at(label, {"name"}) == name; });
}

Task<Result<Pull>> get_pull(Api& api, db::Repository repository, db::Id number) {
  CO_TRY_SET(Json json, co_await api.get(repository, fmt::format("/pulls/{}", number)));
  const std::string association = text_at(json, {"author_association"});
  Pull pull{.number = number,
            .open = text_at(json, {"state"}) == "open",
            .author = unless_ghost(text_at(json, {"user", "login"})),
            .contributor = association == "CONTRIBUTOR" || association == "COLLABORATOR" || association == "MEMBER" ||
                           association == "OWNER",
            .head_sha = text_at(json, {"head", "sha"}),
            .head_ref = text_at(json, {"head", "ref"}),
            .head_repository = number_at(json, {"head", "repo", "id"}),
            .head_owner = text_at(json, {"head", "repo", "owner", "login"}),
            .base_ref = text_at(json, {"base", "ref"}),
            .updated_at = parse_iso_time(text_at(json, {"updated_at"}))};
  if (pull.head_sha.empty()) co_return fail("GitHub gave pull request {} no head", number);
  pull.json = std::move(json);
  co_return pull;
}

Task<Result<bool>> is_our_bot(Api& api, db::Repository repository, Json sender) {
  if (text_at(sender, {"type"}) != "Bot") co_return false;
  CO_TRY_SET(const Page installation, co_await get_installation(api, repository.full_name));
  co_return text_at(sender, {"login"}) == text_at(installation.body, {"app_slug"}) + "[bot]";
}

Task<Result<bool>> can_write(Api& api, db::Repository repository, std::string login) {
  if (unless_ghost(login).empty()) co_return false;
  CO_TRY_SET(const Permission permission, co_await permission_of(api, repository, {login}));
  co_return permission >= Permission::write;
}

Task<Result<bool>> is_team_member(Api& api, db::Repository repository, std::string team, std::string login) {
  const auto slash = team.find('/');
  const Call call{.path = fmt::format("/orgs/{}/teams/{}/memberships/{}", net::percent_encode(team.substr(0, slash)),
                                      net::percent_encode(team.substr(slash + 1)), net::percent_encode(login))};
  const auto answer = co_await api.send(repository.installation, call);
  if (answer) co_return text_at(answer->body, {"state"}) == "active";
  if (answer.error().transient) co_return std::unexpected(answer.error());
  // A team that we may not see gives 404 too.
  CO_TRY_SET(const Json granted, co_await api.permissions(repository.installation));
  if (!granted.contains("members")) co_return fail("the GitHub App lacks the organisation permission Members: read");
  if (answer.error().status == 404) co_return false;
  co_return std::unexpected(answer.error());
}

Task<Result<Strings>> list_branches(Api& api, db::Repository repository) {
  CO_TRY_SET(const Json branches, co_await api.list(repository, "/branches"));
  Strings names;
  for (const Json& branch : branches) names.push_back(text_at(branch, {"name"}));
  co_return names;
}

Task<Result<bool>> changes_file(Api& api, db::Repository repository, const Pull& pull, std::string path) {
  CO_TRY_SET(const Json files, co_await api.list(repository, fmt::format("/pulls/{}/files", pull.number)));
  const auto is_it = [&](const Json& file) {
    return text_at(file, {"filename"}) == path || text_at(file, {"previous_filename"}) == path;
  };
  co_return std::ssize(files) < number_at(pull.json, {"changed_files"}) || std::ranges::any_of(files, is_it);
}

Task<Result<std::optional<std::string>>> read_contents(Api& api, db::Repository repository, std::string path,
                                                       std::string ref) {
  Strings segments = split(path, "/");
  for (auto& segment : segments) segment = net::percent_encode(segment);
  const std::string query =
      fmt::format("/contents/{}{}{}", join(segments, "/"), ref.empty() ? "" : "?ref=", net::percent_encode(ref));
  CO_TRY_SET(const Json file, co_await get_if_there(api, repository, query));
  if (file.is_null()) co_return std::nullopt;
  if (text_at(file, {"encoding"}) != "base64") co_return fail("{} is not a file of at most 1 MB", path);
  CO_TRY_SET(std::string text, decode_base64(text_at(file, {"content"})));
  co_return text;
}

Task<Result<std::pair<db::Repository, std::string>>> find_with_default_branch(Api& api, std::string full_name) {
  if (!is_repository_name(full_name)) co_return fail("{} is not owner/name", quote(full_name));
  const auto installation = co_await get_installation(api, full_name);
  if (!installation && installation.error().status == 404)
    co_return fail("the App is not installed on {}, or there is no such repository", full_name);
  if (!installation) co_return std::unexpected(installation.error());
  db::Repository repository{.full_name = full_name, .installation = number_at(installation->body, {"id"})};
  CO_TRY_SET(const Json json, co_await api.get(repository, ""));
  repository.id = number_at(json, {"id"});
  repository.full_name = text_at(json, {"full_name"});
  co_return std::pair{repository, text_at(json, {"default_branch"})};
}

Task<Result<bool>> has_folder(Api& api, db::Repository repository, std::string path, std::string ref) {
  const std::string query = fmt::format("/contents/{}?ref={}", path, net::percent_encode(ref));
  CO_TRY_SET(const Json found, co_await get_if_there(api, repository, query));
  co_return found.is_array();
}

Task<Result<Reviews>> read_reviews(Api& api, db::Repository repository, db::Id number, std::string sha, Time after) {
  CO_TRY_SET(const Json reviews, co_await api.list(repository, fmt::format("/pulls/{}/reviews", number)));
  Reviews result;
  Strings& approvers = result.approvers;
  for (const Json& review : reviews) {
    const std::string state = text_at(review, {"state"});
    result.states[number_at(review, {"id"})] = state;
    if (state == "COMMENTED" || state == "PENDING") continue;
    const std::string login = text_at(review, {"user", "login"});
    std::erase(approvers, login);
    std::erase(result.outdated, login);
    if (state != "APPROVED" || unless_ghost(login).empty()) continue;
    const bool is_current = text_at(review, {"commit_id"}) == sha &&
                            (after == Time{} || parse_iso_time(text_at(review, {"submitted_at"})) > after);
    (is_current ? approvers : result.outdated).push_back(login);
  }
  co_return result;
}

}  // namespace paddock::actions
