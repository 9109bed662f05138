#include "app/operator/setup_files.hpp"

#include <unistd.h>

#include "base/crypto.hpp"
#include "base/system/handover.hpp"

namespace paddock::app {
namespace {

std::string server_file(const SetupOptions& options, const Json& app) {
  const auto text = [](const std::string& value) { return dump_json(value); };  // JSON's strings are YAML's too.
  const fs::path usual_data = is_within(options.config, "/etc") ? "/var/lib/paddock" : "data";
  std::string file =
      fmt::format("listen: {}\n# tls: {{cert-file: cert.pem, key-file: key.pem}}\n", text(options.listen));
  file += fmt::format("public-url: {}\ndata: {}\nsecrets-key-file: secrets.key\ngithub:\n", text(options.public_url),
                      text(options.data.empty() ? usual_data : fs::absolute(options.data)));
  file += fmt::format("  api-url: {}\n  git-url: {}\n", text(options.api_url), text(options.git_url));
  if (!options.ca_file.empty()) file += fmt::format("  ca-file: {}\n", text(fs::absolute(options.ca_file)));
  return file + fmt::format(R"(  app-id: {}
  private-key-file: app.pem
  webhook-secret-file: webhook.secret
  client-id: {}
  client-secret-file: client.secret
  owners: [{}]
runners:
  token-file: runner.token
metrics:
  token-file: metrics.token
# Who may drain runners and withdraw cards in the dashboard.
# operators: [your-login]
)",
                            number_at(app, {"id"}), text(text_at(app, {"client_id"})), text(options.owner));
}

std::map<std::string, std::string> secret_files(const Json& app) {
  const auto new_secret = [] { return random_token() + random_token() + "\n"; };
  return {{"app.pem", text_at(app, {"pem"})},
          {"webhook.secret", text_at(app, {"webhook_secret"}) + "\n"},
          {"client.secret", text_at(app, {"client_secret"}) + "\n"},
          {"runner.token", new_secret()},
          {"metrics.token", new_secret()},
          {"secrets.key", new_secret()}};
}

}  // namespace

Result<> check_files_can_be_written(const SetupOptions& options) {
  const fs::path folder = options.config.parent_path();
  std::vector<fs::path> paths{options.config};
  for (const auto& [name, content] : secret_files({})) paths.push_back(folder / name);
  if (!options.config.has_filename() || std::ranges::count(paths, options.config) > 1)
    return fail("--config must name the server file, as in {}", (folder / "server.yml").string());
  TRY(make_private_folder(folder));
  if (::access(folder.c_str(), W_OK | X_OK) != 0) return system_failure("write to " + folder.string());
  for (const fs::path& path : paths) {
    if (fs::exists(fs::symlink_status(path)))
      return fail("{} exists, and setup replaces nothing; move it away, or give --config another folder",
                  path.string());
  }
  return {};
}

Result<> write_server_files(const SetupOptions& options, const Json& app) {
  const fs::path folder = options.config.parent_path();
  const fs::path drafts = folder / ("setup-" + random_token().substr(0, 8));
  auto files = secret_files(app);
  files[options.config.filename()] = server_file(options, app);
  TRY(make_private_folder(drafts));
  for (const auto& [name, content] : files)
    TRY(write_new_file(drafts / name, content, name == options.config.filename() ? 0644 : 0600));
  TRY(give_to_owner_of(folder, drafts));
  for (const auto& [name, content] : files) {
    if (const auto moved = move_to_new_name(drafts / name, folder / name); !moved)
      return fail("{}. The App exists, and the rest of its files are in {}", moved.error().message, drafts.string());
  }
  return remove_tree(drafts);
}

}  // namespace paddock::app
