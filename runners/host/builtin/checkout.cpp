#include <re2/re2.h>

#include "base/git/refs.hpp"
#include "base/git/workspace.hpp"
#include "base/net/url.hpp"
#include "runners/host/builtin/builtin.hpp"
#include "runners/host/worker/file_search.hpp"

namespace paddock::host {
namespace {

using protocol::GetCommit;

constexpr int max_submodule_depth = 10;

// owner/name, if the address is on GitHub's own host.
std::string repository_at(const JobState& job, const std::string& parent, const std::string& url) {
  const std::string server = text_at(job.github(), {"server_url"});
  const std::string host = RE2::QuoteMeta(net::parse_url(server).value_or(net::Url{}).host);
  const RE2 absolute{fmt::format("(?i)(?:{0}/|git@{1}:|ssh://git@{1}/)(.*)", RE2::QuoteMeta(server), host)};
  std::string path;
  if (url.starts_with("../") || url.starts_with("./")) {
    path = (fs::path{parent} / url).lexically_normal();
  } else if (!RE2::FullMatch(url, absolute, &path)) {
    return {};
  }
  std::string name;
  return RE2::FullMatch(path, R"(([^/]+/[^/]+?)(?:\.git)?/?)", &name) ? name : "";
}

Result<> check_out_submodules(JobState& job, const GetCommit& parent, const fs::path& folder, int levels) {
  if (levels == 0) return {};
  TRY_SET(const auto submodules, git::init_submodules(folder));
  for (const auto& submodule : submodules) {
    const fs::path path = input_path(folder, submodule.path);
    if (path == folder || !is_within(fs::weakly_canonical(path), fs::canonical(folder))) {
      return fail("the submodule {} lies outside the checkout", quote(submodule.path));
    }
    job.log.say("Submodule " + submodule.path);
    const GetCommit wanted{.repository = repository_at(job, parent.repository, submodule.url),
                           .ref = submodule.commit,
                           .token = parent.token,
                           .depth = parent.depth};
    if (!wanted.repository.empty()) {
      TRY(fetch_into(job, wanted, path));
      TRY(check_out_submodules(job, wanted, path, levels - 1));
      continue;
    }
    // The server fetches from no other host, as a job must not choose where it connects.
    Strings command{"git", "submodule", "update", "--init"};
    if (levels > 1) command.emplace_back("--recursive");
    command.insert(command.end(), {"--", submodule.path});
    StepResult ignored;
    TRY(job.run_program(std::move(command), folder, {}, ignored));
  }
  return {};
}

}  // namespace

Result<GetCommit::Reply> fetch_into(JobState& job, const GetCommit& wanted, const fs::path& folder,
                                    bool keep_untracked) {
  TRY_SET(auto got, job.call(wanted));
  job.log.say(fmt::format("Fetched {} bytes from the server", got.pack.size));
  fs::create_directories(folder);
  if (!keep_untracked || !fs::is_directory(folder / ".git")) {
    for (const auto& entry : fs::directory_iterator{folder}) TRY(remove_tree(entry));
  }
  git::Checkout checkout{.packs = got.folder,
                         .commit = got.commit,
                         .depth = wanted.depth,
                         .branch = git::is_branch(got.ref) ? git::short_name(got.ref) : "",
                         .refs = got.refs,
                         .origin = fmt::format("{}/{}", text_at(job.github(), {"server_url"}), wanted.repository)};
  if (git::is_tag(got.ref)) checkout.refs.try_emplace(got.ref, got.commit);
  TRY(git::check_out(checkout, folder));
  job.log.say("Checked out " + got.commit);
  return got;
}

Result<> checkout(Invocation& step) {
  JobState& job = step.job;
  const fs::path folder = input_path(job.workspace, step.text("path"));
  if (!is_within(fs::weakly_canonical(folder), fs::canonical(job.workspace)))
    return fail("the path {} lies outside the workspace", quote(step.text("path")));
  GetCommit wanted{.repository = step.text("repository", text_at(job.github(), {"repository"})),
                   .ref = step.text("ref"),
                   .token = step.text("token")};
  TRY_SET(wanted.depth, step.number("fetch-depth", 1));
  TRY_SET(wanted.with_tags, step.flag("fetch-tags", false));
  TRY_SET(const bool persists, step.flag("persist-credentials", true));
  const bool recurses = equals_ignoring_case(step.text("submodules"), "recursive");
  TRY_SET(const bool with_submodules, recurses ? true : step.flag("submodules", false));

  TRY_SET(const bool cleans, step.flag("clean", true));
  TRY_SET(const auto got, fetch_into(job, wanted, folder, !cleans));
  step.outputs = {{"ref", got.ref}, {"commit", got.commit}};
  if (persists) TRY(job.sign_git_in(wanted.repository, wanted.token));
  return check_out_submodules(job, wanted, folder, recurses ? max_submodule_depth : with_submodules ? 1 : 0);
}

}  // namespace paddock::host
