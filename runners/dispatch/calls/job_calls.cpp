#include "runners/dispatch/calls/job_calls.hpp"

#include "base/crypto.hpp"
#include "db/local_runs.hpp"
#include "runners/protocol/no_room.hpp"

namespace paddock::dispatch {
namespace {

using namespace protocol;

constexpr Duration token_patience = 5min;

// The system, libgit2, SQLite and our own reserve each tell of a full disk in words alone.
bool blames_full_disk(std::string_view message) {
  constexpr std::array phrases{"No space left on device", "Disk quota exceeded", "database or disk is full",
                               "disk is nearly full"};
  return std::ranges::any_of(phrases, [&](const char* phrase) { return message.contains(phrase); });
}

// A caller may pass its token on under another name, which the job cannot know.
bool is_passed_token(JobTree& tree, const db::Job& job) {
  for (const db::Job* call = tree.find(job.parent); call != nullptr && call->parent != 0;
       call = tree.find(call->parent)) {
    if (mentions_token(dump_json(tree.definition(*call).call->secrets))) return true;
  }
  return false;
}

}  // namespace

JobCalls::JobCalls(Executor loop, Executor workers, db::Database& database, db::Stashes& stashes, Runs& runs,
                   Origin& origin, std::string public_url)
    : loop_(std::move(loop)),
      workers_(std::move(workers)),
      database_(database),
      runs_(runs),
      origin_(origin),
      stashes_(stashes),
      public_url_(std::move(public_url)),
      pack_salt_(random_token()) {}

template <class Request, class... Others>
Task<Result<Json>> JobCalls::route(Caller& caller, const Call& call) {
  if (call.operation == Request::operation) {
    CO_TRY_SET(const auto reply, co_await handle(caller, call.arguments.get<Request>()));
    co_return Json(reply);
  }
  if constexpr (sizeof...(Others) > 0) co_return co_await route<Others...>(caller, call);
  co_return fail("the server knows no such call");
}

Task<Answer> JobCalls::answer(Call call, bool runner_is_exposed) {
  Answer answer{.lease = call.lease, .number = call.number};
  Result<Json> result = fail("{}", lease_lost_message);
  bool may_wait = false;  // Someone who watches a local run would rather know at once.
  try {
    if (const auto job = db::find_job_by_lease(database_, call.lease); job && job->is_on_runner()) {
      Caller caller{*job, db::find_run(database_, job->run).value(), runner_is_exposed, std::move(call.bytes)};
      may_wait = !db::is_local(caller.run);
      result = co_await route<ExchangeCases, GetCredentials, WriteBlob, ReadBlob, GetCommit, SaveArtifact,
                              ListArtifacts, FindCache, SaveCache, DropCache, OpenSuite, AddCases, CloseSuite,
                              AddCoverage, GetBaseline, SaveBaseline>(caller, call);
      answer.bytes = std::move(caller.bytes);
    }
  } catch (const std::exception& error) {
    result = fail("on the server: {}", error.what());
  }
  if (result) answer.result = std::move(*result);
  if (!result) answer.error = result.error().message;
  if (may_wait && blames_full_disk(answer.error)) answer.error = no_room_message;
  co_return answer;
}

Task<Result<GetCredentials::Reply>> JobCalls::handle(Caller& caller, GetCredentials request) {
  const db::Id repository = caller.run.repository;
  GetCredentials::Reply reply{.secrets = Json::object()};
  if (!caller.run.fork) {
    CO_TRY_SET(reply.secrets, origin_.secrets(repository));
  }
  if (caller.runner_is_exposed && !reply.secrets.empty()) {
    reply.secrets = Json::object();
    reply.notice = "This runner takes forks' jobs without a sandbox, so no job on it gets secrets. ";
  }
  const bool is_called = caller.job.parent != caller.job.root;
  if (!request.with_token && !is_called) co_return reply;

  JobTree tree = runs_.tree_of(caller.run.id);
  if (request.with_token || is_passed_token(tree, caller.job)) {
    auto permissions = tree.permissions_of(caller.job);
    for (auto& [scope, level] : permissions) level = caller.is_privileged() ? level : "read";
    const Time give_up_at = now() + token_patience;
    auto token = co_await origin_.make_token(repository, caller.job.id, permissions);
    for (int failures = 0; !token && token.error().transient && now() + token.error().retry_after < give_up_at;
         ++failures) {
      co_await sleep_for(std::max(token.error().retry_after, backoff(failures, 30s)));
      token = co_await origin_.make_token(repository, caller.job.id, permissions);
    }
    if (!token) co_return fail("cannot get a GITHUB_TOKEN: {}", token.error().message);
    reply.token = token->value;
    reply.notice += token->notice;
    reply.secrets["GITHUB_TOKEN"] = reply.token;
  }
  CO_TRY_SET(reply.secrets, tree.secrets_of(caller.job, std::move(reply.secrets)));
  co_return reply;
}

}  // namespace paddock::dispatch
