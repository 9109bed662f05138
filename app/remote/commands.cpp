#include <unistd.h>

#include <thread>

#include "app/api/call.hpp"
#include "app/api/status.hpp"
#include "app/exit.hpp"
#include "app/remote/render.hpp"
#include "app/remote/session.hpp"
#include "base/net/url.hpp"
#include "base/system/terminal.hpp"
#include "base/text/unicode.hpp"

namespace paddock::app::remote {
namespace {

// Less than the client waits for an answer.
constexpr int poll_seconds = 15;

void print(const Options& options, const Json& value, const std::string& text) {
  fmt::print("{}", options.json ? dump_json(value) + "\n" : text);
}

int exit_code_of(const Json& run_or_job) {
  const bool fails = api::has_failed(text_at(run_or_job, {"status"})) && json_at(run_or_job, {"tolerated"}) != true;
  return fails ? finding : success;
}

Result<int> post(Session& session, const Options& options, const std::string& path, const Json& body) {
  TRY_SET(const Json answer, session.ask(path, body));
  if (options.json) {
    print(options, answer, "");
    return success;
  }
  print_message(text_at(answer, {"message"}), false);
  if (const auto run = number_at(answer, {"run"})) fmt::print("{}/runs/{}\n", session.server(), run);
  return success;
}

Result<std::int64_t> choose_job(const Json& run, const std::string& wanted) {
  const Json& jobs = json_at(run, {"jobs"});
  const auto those = [&](const auto& fits) {
    std::vector<const Json*> found;
    for (const Json& job : jobs) {
      if (fits(job, fold(text_at(job, {"name"})))) found.push_back(&job);
    }
    return found;
  };
  auto found = those([&](const Json& job, const std::string& name) {
    return wanted.empty() ? jobs.size() == 1 || (text_at(job, {"status"}) == "failure" && exit_code_of(job) != success)
                          : name == fold(wanted) || std::to_string(number_at(job, {"id"})) == wanted;
  });
  if (found.empty())
    found = those([&](const Json&, const std::string& name) { return name.contains(fold(wanted)); });
  else if (wanted.empty())
    found.resize(1);
  if (found.size() == 1) return number_at(*found.front(), {"id"});

  std::string message = found.empty() ? "the run has no such job" : "name one job, or give its id";
  if (found.empty()) found = those([](const Json&, const std::string&) { return true; });
  for (const Json* job : found)
    message += fmt::format("\n  {}  {}", number_at(*job, {"id"}), printable(text_at(*job, {"name"})));
  return fail("{}", message);
}

Result<std::string> job_path(Session& session, const Subject& subject, const std::string& job) {
  if (!subject.names_run() && api::parse_number(job)) return "/jobs/" + job;
  if (!subject.names_run()) return fail("give a job's id, or name its run with --pull N, --branch NAME or --run ID");
  TRY_SET(const std::string path, session.run_path(subject));
  TRY_SET(const Json run, session.ask(path));
  TRY_SET(const auto id, choose_job(run, job));
  return fmt::format("/jobs/{}", id);
}

// A job's output may colour a terminal, and do nothing else to it. A part can end within a line, whose start then
// waits in `held`.
std::string tamed(const std::string& part, std::string& held) {
  constexpr std::size_t max_held_bytes = 16 << 20;
  const Terminal terminal{stdout};
  held += part;
  std::string lines;
  std::string_view rest = held;
  for (auto end = rest.find('\n'); end != std::string_view::npos; end = rest.find('\n')) {
    lines += terminal.tame(rest.substr(0, end)) + '\n';
    rest.remove_prefix(end + 1);
  }
  if (rest.size() > max_held_bytes) lines += terminal.tame(std::exchange(rest, {}));
  held.erase(0, held.size() - rest.size());
  return lines;
}

void write_log(const std::string& bytes) {
  // Whoever was reading, such as `head`, has had enough.
  if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) != bytes.size() || std::fflush(stdout) != 0)
    leave(errno == EPIPE ? success : complain(system_failure("write the log").error(), finding));
}

Result<> read_log(Session& session, const std::string& job, bool follows,
                  const std::function<void(std::string)>& take) {
  for (std::int64_t offset = 0;;) {
    TRY_SET(auto part, session.send(fmt::format("{}/log?offset={}&wait={}", job, offset, follows ? poll_seconds : 0)));
    const auto size = api::parse_number(part.headers.get("paddock-log-size"));
    if (!size) return fail("{} does not answer as a Paddock server does", session.server());
    const bool is_idle = part.body.empty();
    offset += std::ssize(part.body);
    take(std::move(part.body));
    if (offset >= *size && (!follows || part.headers.get("paddock-log-ended") == "true")) return {};
    if (follows) session.be_patient();
    if (is_idle) std::this_thread::sleep_for(500ms);
  }
}

}  // namespace

int status(const Options& options, const Subject& subject, bool waits) {
  return Session::use(options, [&](Session& session) -> Result<int> {
    if (!subject.names_run() && !waits) {
      TRY_SET(const std::string repository, session.repository_path(subject.repository));
      TRY_SET(const Json runs, session.ask(repository + "/runs?limit=20"));
      print(options, runs, render_runs(runs));
      return success;
    }
    TRY_SET(const std::string path, session.run_path(subject));
    for (;; std::this_thread::sleep_for(1s)) {
      TRY_SET(const Json run, session.ask(path));
      session.be_patient();
      if (waits && !api::has_ended(text_at(run, {"status"}))) continue;
      print(options, run, render_run(run, session.server()));
      return exit_code_of(run);
    }
  });
}

int logs(const Options& options, const Subject& subject, const std::string& job, bool follows) {
  return Session::use(options, [&](Session& session) -> Result<int> {
    TRY_SET(const std::string path, job_path(session, subject, job));
    std::string whole;
    std::string held;
    TRY(read_log(session, path, follows, [&](const std::string& part) {
      options.json ? void(whole += part) : write_log(::isatty(STDOUT_FILENO) != 0 ? tamed(part, held) : part);
    }));
    if (!held.empty()) write_log(tamed("\n", held));
    TRY_SET(Json shown, session.ask(path));
    Strings detail = split(text_at(shown, {"detail"}), "\n");
    std::ranges::transform(detail, detail.begin(), printable);
    if (!detail.empty() || number_at(shown, {"started_at"}) == 0)
      fmt::print(stderr, "paddock: the job's result is {}{}{}\n", printable(text_at(shown, {"status"})),
                 detail.empty() ? "" : ": ", join(detail, "\n"));
    shown["log"] = std::move(whole);
    print(options, shown, "");
    return follows ? exit_code_of(shown) : success;
  });
}

int rerun(const Options& options, const Subject& subject, Strings words, bool full) {
  if (!words.empty() && words.front() == "/re-run") words.erase(words.begin());  // As a suggestion spells it.
  return Session::use(options, [&](Session& session) -> Result<int> {
    TRY_SET(const std::string run, session.run_path(subject));
    return post(session, options, run + "/rerun", {{"targets", join(words, " ")}, {"full", full}});
  });
}

int cancel(const Options& options, const Subject& subject, const Strings& words) {
  return Session::use(options, [&](Session& session) -> Result<int> {
    TRY_SET(const std::string run, session.run_path(subject));
    return post(session, options, run + "/cancel", {{"targets", join(words, " ")}});
  });
}

int dispatch(const Options& options, const AdminOptions& order) {
  return Session::use(options, [&](Session& session) -> Result<int> {
    TRY_SET(const Json inputs, parse_assignments(order.inputs, "--input"));
    TRY_SET(const std::string repository, session.repository_path(order.repository));
    return post(session, options, repository + "/dispatch",
                {{"workflow", order.name}, {"ref", order.ref}, {"inputs", inputs}});
  });
}

int list_runners(const Options& options) {
  return Session::use(options, [&](Session& session) -> Result<int> {
    TRY_SET(const Json fleet, session.ask("/fleet"));
    print(options, fleet, render_fleet(fleet));
    return success;
  });
}

int order_runner(const Options& options, const RunnerOptions& order) {
  const std::string card = order.kind.empty() ? "" : fmt::format("/cards/{}/{}", order.kind, order.index);
  return Session::use(options, [&](Session& session) {
    return post(session, options, fmt::format("/runners/{}{}/{}", net::percent_encode(order.name), card, order.verb),
                {{"reason", order.reason}});
  });
}

}  // namespace paddock::app::remote
