#include "app/operator/github_app.hpp"

#include "app/operator/doctor/checks.hpp"

namespace paddock::app {
namespace {

using actions::Api;

Strings lacking(const Json& granted, const Json& wanted) {
  Strings missing;
  for (const auto& [name, level] : wanted.items()) {
    const std::string has = text_at(granted, {name});
    if (has != level.get<std::string>() && has != "write" && has != "admin")
      missing.push_back(fmt::format("{}: {}", name, level.get<std::string>()));
  }
  return missing;
}

Task<Result<Json>> get(Api& api, std::string path) {
  const actions::Call call{.path = std::move(path)};
  CO_TRY_SET(actions::Page page, co_await api.send(Api::as_app, call));
  co_return std::move(page.body);
}

void check_rights(const Json& app, const std::string& page, Findings& findings) {
  const Json& granted = json_at(app, {"permissions"});
  if (const Strings missing = lacking(granted, needed_permissions()); !missing.empty()) {
    findings.fault("permissions", "The App lacks " + join(missing, ", "),
                   "Add them at " + page + "/permissions, and accept the change on each installation.");
  } else {
    const auto state = [&](const Json& extra) { return lacking(granted, extra).empty() ? "allowed" : "not allowed"; };
    findings.pass("permissions", fmt::format("The App has what it needs. Backports are {}, and reading teams is {}.",
                                             state(backport_permissions()), state(team_permissions())));
  }
  Strings unheard = needed_events();
  std::erase_if(
      unheard, [&](const std::string& event) { return std::ranges::count(json_at(app, {"events"}), Json(event)) > 0; });
  if (unheard.empty()) return findings.pass("events", "The App is sent all that it needs.");
  findings.fault("events", "The App is not sent " + join(unheard, ", "),
                 "Subscribe to them at " + page + "/permissions");
}

Task<> check_webhook(Api& api, const ServerSettings& settings, const std::string& page, Findings& findings) {
  const auto hook = co_await get(api, "/app/hook/config");
  if (!hook) co_return findings.unchecked("webhook", hook.error().message, "Make the webhook active at " + page);
  const std::string url = text_at(*hook, {"url"});
  const std::string wanted = settings.public_url + "/webhook";
  const Json& insecure = json_at(*hook, {"insecure_ssl"});
  if (settings.public_url.empty()) {
    findings.unchecked("webhook", "It goes to " + url + ", and there is no public-url to compare.", try_again);
  } else if (!equals_ignoring_case(url, wanted)) {
    findings.fault("webhook", "It goes to " + quote(url), fmt::format("Set it to {} at {}", wanted, page));
  } else if (insecure == "1" || insecure == 1) {
    findings.fault("webhook", "GitHub does not verify the server's certificate.", "Enable SSL verification at " + page);
  } else {
    findings.pass("webhook", "It goes to " + url);
  }
}

Task<> check_deliveries(Api& api, const std::string& page, Findings& findings) {
  const auto log = co_await get(api, "/app/hook/deliveries?per_page=100");
  if (!log) co_return findings.unchecked("deliveries", log.error().message, try_again);
  const std::string resend = fmt::format("redeliver one at {}/advanced", page);
  if (!log->is_array() || log->empty()) {
    co_return findings.unchecked("deliveries", "GitHub has sent nothing lately.",
                                 "Comment on a pull request, and run the doctor again.");
  }
  const auto has_failed = [](const Json& attempt) { return number_at(attempt, {"status_code"}) / 100 != 2; };
  const std::string tally =
      fmt::format("{} of the last {} failed", std::ranges::count_if(*log, has_failed), log->size());
  const Json& newest = log->front();
  if (!has_failed(newest)) co_return findings.pass("deliveries", "The newest arrived; " + tally + ".");
  const auto status = number_at(newest, {"status_code"});
  findings.fault("deliveries", fmt::format("The newest got {} ({}); {}.", status, text_at(newest, {"status"}), tally),
                 status == 401 ? "Make the App's webhook secret the one in github.webhook-secret-file, and " + resend
                               : "Let GitHub reach the server through its DNS name, firewall and proxy, and " + resend);
}

Task<std::optional<std::vector<db::Id>>> check_installations(Api& api, const Strings& owners, const Json& app,
                                                             Findings& findings) {
  const auto all = co_await list_all(api, Api::as_app, "/app/installations", "");
  if (!all) {
    findings.unchecked("installation", all.error().message, try_again);
    co_return std::nullopt;
  }
  std::vector<db::Id> working;
  for (const auto& owner : owners) {
    const auto found = std::ranges::find_if(
        *all, [&](const Json& one) { return equals_ignoring_case(text_at(one, {"account", "login"}), owner); });
    if (found == all->end()) {
      findings.fault("installation", "The App is not installed on " + owner,
                     "Install it at " + text_at(app, {"html_url"}) + "/installations/new");
      continue;
    }
    const std::string page = text_at(*found, {"html_url"});
    if (!text_at(*found, {"suspended_at"}).empty()) {
      findings.fault("installation", "The App is suspended on " + owner, "Unsuspend it at " + page);
      continue;
    }
    working.push_back(number_at(*found, {"id"}));
    const Strings pending = lacking(json_at(*found, {"permissions"}), json_at(app, {"permissions"}));
    if (pending.empty()) {
      findings.pass("installation", "The App is installed on " + owner);
    } else {
      findings.fault("installation", fmt::format("{} has not accepted {}", owner, join(pending, ", ")),
                     "An owner must review the request at " + page);
    }
  }
  co_return working;
}

}  // namespace

Task<Result<Json>> list_all(Api& api, db::Id installation, std::string path, std::string member) {
  Json items = Json::array();
  for (actions::Call call{.path = path + "?per_page=100"}; !call.path.empty();) {
    CO_TRY_SET(const actions::Page page, co_await api.send(installation, call));
    const Json& found = member.empty() ? page.body : json_at(page.body, {member});
    if (!found.is_array()) co_return fail("GitHub's answer to {} holds no list", path);
    items.insert(items.end(), found.begin(), found.end());
    call.path = page.next;
  }
  co_return items;
}

Task<std::optional<std::vector<db::Id>>> check_app(Api& api, const ServerSettings& settings, Findings& findings) {
  const auto app = co_await get(api, "/app");
  if (!app) {
    const int status = app.error().status;
    if (status == 401 || status == 404) {
      findings.fault("app", app.error().message,
                     "Copy the App ID from the App's settings to github.app-id, or generate a new private key there.");
    } else {
      findings.unchecked("app", app.error().message, "Check github.api-url, HTTPS_PROXY and the firewall.");
    }
    for (const auto* check : {"permissions", "events", "webhook", "deliveries", "installation"})
      findings.unchecked(check, "The App cannot be read.", try_again);
    co_return std::nullopt;
  }
  findings.pass("app", "GitHub knows this key as that of " + text_at(*app, {"name"}));
  const std::string page = fmt::format("{}/apps/{}",
                                       settings_page(settings.app.git_url, text_at(*app, {"owner", "login"}),
                                                     text_at(*app, {"owner", "type"}) == "User"),
                                       text_at(*app, {"slug"}));
  check_rights(*app, page, findings);
  co_await check_webhook(api, settings, page, findings);
  co_await check_deliveries(api, page, findings);
  co_return co_await check_installations(api, settings.bot.owners, *app, findings);
}

}  // namespace paddock::app
