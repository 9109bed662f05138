#include <re2/re2.h>
#include <unistd.h>

#include <boost/algorithm/string/replace.hpp>
#include <boost/asio/io_context.hpp>
#include <thread>

#include "app/exit.hpp"
#include "app/operator/github_app.hpp"
#include "app/operator/setup_files.hpp"
#include "base/crypto.hpp"
#include "base/net/client.hpp"
#include "base/net/server.hpp"
#include "base/net/url.hpp"
#include "base/text/shell.hpp"
#include "base/text/unicode.hpp"

// GitHub's manifest flow: a browser posts the App's description to GitHub, and is sent back to us with a code, which
// buys the App's secrets. A browser on another machine cannot come back, so its address may be pasted instead.
namespace paddock::app {
namespace {

constexpr std::size_t longest_app_name = 34;

Result<std::string> plain_url(std::string_view option, std::string text) {
  const auto url = net::parse_url(text);
  if (!url || !url->credentials.empty() || text.find_first_of("?#") != std::string::npos)
    return fail("{} must be a plain address, like https://ci.example.org", option);
  if (!url->tls && !url->is_loopback()) return fail("{} must be https, since secrets are sent to it", option);
  while (text.ends_with('/')) text.pop_back();
  return text;
}

Result<SetupOptions> completed(SetupOptions options) {
  if (!RE2::FullMatch(options.owner, R"([\w-]+)")) return fail("--owner must be an account's name, like acme");
  if (int port = 0; !RE2::FullMatch(options.listen, R"(\[?[\w.:-]+\]?:(\d{1,5}))", &port) || port > 65535)
    return fail("--listen must be a host and a port, like 127.0.0.1:8080");
  if (options.is_personal && options.teams) return fail("only an organisation has teams; leave out --teams");
  TRY_SET(options.public_url, plain_url("--public-url", options.public_url));
  TRY_SET(options.git_url, plain_url("--git-url", options.git_url));
  const bool is_enterprise = options.git_url != "https://github.com";
  const std::string usual_api = is_enterprise ? options.git_url + "/api/v3" : "https://api.github.com";
  TRY_SET(options.api_url, plain_url("--api-url", options.api_url.empty() ? usual_api : options.api_url));
  if (is_enterprise == (options.api_url == "https://api.github.com"))
    return fail("--api-url and --git-url must name the same GitHub");
  if (!options.ca_file.empty()) TRY(read_file(options.ca_file));
  if (options.name.empty()) options.name = ("Paddock " + options.owner).substr(0, longest_app_name);
  if (count_characters(options.name) > longest_app_name)
    return fail("GitHub allows an App's name {} characters", longest_app_name);
  options.config = fs::absolute(options.config).lexically_normal();
  return options;
}

Json manifest(const SetupOptions& options, const std::string& return_url) {
  Json permissions = needed_permissions();
  if (options.backports) permissions.update(backport_permissions());
  if (options.teams) permissions.update(team_permissions());
  return {{"name", options.name},
          {"url", options.public_url},
          {"hook_attributes", {{"url", options.public_url + "/webhook"}}},
          {"redirect_url", return_url},
          {"callback_urls", {options.public_url + "/auth/callback"}},
          {"public", false},
          {"default_permissions", permissions},
          {"default_events", needed_events()}};
}

std::string in_single_quotes(std::string html) {
  for (const auto& [character, entity] : {std::pair{"&", "&amp;"}, {"'", "&#39;"}, {"<", "&lt;"}})
    boost::replace_all(html, character, entity);
  return "'" + html + "'";
}

class Setup {
 public:
  Setup(const Executor& loop, SetupOptions options)
      : options_(std::move(options)), client_(loop, options_.ca_file), one_code_(loop, 1) {}

  void invite(const std::string& address) {
    const std::string target = fmt::format(
        "{}/apps/new?state={}", settings_page(options_.git_url, options_.owner, options_.is_personal), state_);
    page_ = fmt::format(
        "<meta charset=utf-8><form method=post action={}><input type=hidden name=manifest value={}>"
        "<button>Create the App on GitHub</button></form><script>document.forms[0].submit()</script>",
        in_single_quotes(target), in_single_quotes(dump_json(manifest(options_, address + "/created"))));
    fmt::print(
        "Open this in a browser on this machine, and confirm on GitHub:\n\n  {}/{}\n\n"
        "Over SSH, put this in your own browser's address bar instead:\n\n  data:text/html;base64,{}\n\n"
        "GitHub then sends that browser to a page that cannot load. Paste its address here.\n",
        address, state_, base64(page_));
    std::fflush(stdout);
  }

  Task<net::Response> answer(net::Request request) {
    if (request.url == "/" + state_)
      co_return net::Response{.headers = {{"content-type", "text/html; charset=utf-8"}}, .body = page_};
    if (!request.url.starts_with("/created?")) co_return net::text_response(404, "Use the link that setup printed.");
    const auto taken = co_await take(request.url);
    if (!taken) co_return net::text_response(400, taken.error().message);
    co_return net::Response{.status = 303, .headers = {{"location", install_url_}}};
  }

  Task<> take_pasted(std::string address) { std::ignore = co_await take(std::move(address)); }

 private:
  Task<Result<>> take(std::string address) {
    const auto turn = co_await one_code_.enter();
    if (!install_url_.empty()) co_return Result<>{};
    const auto app = co_await redeem(address.substr(address.find('?') + 1));
    if (!app) {
      complain(app.error());
      co_return std::unexpected(app.error());
    }
    if (const auto written = write_server_files(options_, *app); !written) leave(complain(written.error(), finding));
    install_url_ = printable(text_at(*app, {"html_url"})) + "/installations/new";
    say_what_is_next();
    spawn(co_await asio::this_coro::executor, leave_soon());
    co_return Result<>{};
  }

  Task<Result<Json>> redeem(std::string query) {
    const std::string code = net::form_field(query, "code").value_or("");
    if (code.empty() || !equals_in_constant_time(net::form_field(query, "state").value_or(""), state_))
      co_return fail("that is not this setup's answer; it ends like /created?code=...&state=...");
    const net::Request request{
        .method = "POST",
        .url = fmt::format("{}/app-manifests/{}/conversions", options_.api_url, net::percent_encode(code)),
        .headers = {{"accept", "application/vnd.github+json"}, {"x-github-api-version", "2022-11-28"}}};
    const auto response = co_await client_.send(request);
    if (!response) co_return fail("{}; reload the page, or paste it again", response.error().message);
    Json app = parse_json(response->body).value_or(Json{});
    if (response->status == 201 && !text_at(app, {"pem"}).empty()) co_return app;
    co_return fail("GitHub answered {}: {}. A code works once, within an hour", response->status,
                   printable(text_at(app, {"message"})));
  }

  void say_what_is_next() const {
    const std::string file = shell_words({options_.config});
    const bool is_service = options_.config == "/etc/paddock/server.yml";
    fmt::print(
        "\nThe App exists. Wrote {0}, and its secrets beside it. Next:\n\n"
        "  1. Start the server, and have {1} lead to {2}:\n       {3}\n"
        "  2. Install the App on your repositories:\n       {4}\n"
        "  3. Check it all:\n       {5}paddock doctor --config {0}\n",
        file, options_.public_url, options_.listen,
        is_service ? "sudo systemctl enable --now paddock-server" : "paddock serve --config " + file, install_url_,
        is_service ? "sudo -u paddock " : "");
  }

  // The browser has yet to be answered.
  static Task<> leave_soon() {
    co_await sleep_for(500ms);
    leave(success);
  }

  SetupOptions options_;
  net::Client client_;
  Gate one_code_;
  std::string state_ = random_token();
  std::string page_;
  std::string install_url_;  // Set once the App exists.
};

Result<> start(const SetupOptions& given) {
  TRY_SET(const SetupOptions options, completed(given));
  TRY(check_files_can_be_written(options));
  asio::io_context loop{1};
  Setup setup{loop.get_executor(), options};
  TRY_SET(const std::string address, net::start_server(loop.get_executor(), {.port = std::to_string(options.port)},
                                                       std::bind_front(&Setup::answer, &setup)));
  setup.invite(address);
  std::thread{[&] {
    // Not through stdio, whose lock leave() would wait for.
    std::string line;
    for (char c = 0; ::read(STDIN_FILENO, &c, 1) == 1;) {
      line += c;
      if (c == '\n' && !trim(line).empty())
        spawn(loop.get_executor(), setup.take_pasted(std::string{trim(std::exchange(line, {}))}));
    }
  }}.detach();
  loop.run_for(1h);
  leave(complain({"no answer came from GitHub in an hour, and nothing was written"}, finding));
}

}  // namespace

int set_up(const SetupOptions& options) { return complain(start(options).error()); }

}  // namespace paddock::app
