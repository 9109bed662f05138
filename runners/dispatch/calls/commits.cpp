#include "base/crypto.hpp"
#include "base/git/refs.hpp"
#include "base/git/repository.hpp"
#include "runners/dispatch/calls/job_calls.hpp"

namespace paddock::dispatch {

using protocol::GetCommit;

Task<Result<GetCommit::Reply>> JobCalls::handle(Caller& caller, GetCommit request) {
  const db::Run& run = caller.run;
  JobTree tree = runs_.tree_of(run.id);
  const db::Job* root = tree.find(caller.job.root);
  if (root == nullptr) co_return fail("the job is no longer part of its run");
  const bool is_own =
      equals_ignoring_case(request.repository, text_at(tree.contexts_within(*root, 1), {"github", "repository"}));
  // The run's ref means the run's commit, wherever it has moved since.
  const bool is_tested = is_own && (request.ref.empty() || request.ref == run.ref);
  const Origin::Wanted wanted{.repository = is_own ? "" : request.repository,
                              .ref = is_tested ? run.tested_commit : request.ref,
                              .token = request.token,
                              .with_all_refs = request.depth == 0 || request.with_tags,
                              .fresh_after = request.is_action ? std::optional{run.created_at} : std::nullopt};
  CO_TRY_SET(const auto located, co_await origin_.locate(run, wanted));

  GetCommit::Reply reply{.commit = located.commit,
                         .ref = is_tested ? run.ref : located.ref,
                         .holdings = {{located.commit, request.depth}}};
  // Jobs of a matrix ask at the same moment, and runners that hold the same share one pack.
  const auto make_pack = [&]() -> Result<> {
    TRY_SET(const auto mirror, git::Repository::open(located.mirror));
    if (wanted.with_all_refs || git::is_tag(reply.ref)) {
      TRY_SET(reply.refs, mirror.refs_for(located.commit, request.depth));
      std::erase_if(reply.refs, [&](const auto& ref) { return !wanted.with_all_refs && ref.first != reply.ref; });
    }
    for (const auto& [name, sha] : reply.refs) reply.holdings.try_emplace(sha, request.depth == 0 ? 0 : 1);
    const std::string id =
        hex(hmac_sha256(pack_salt_, dump_json({located.mirror.string(), reply.holdings, request.held})));
    TRY_SET(const fs::path file, stashes_.path(id));
    if (!fs::exists(file)) {
      const fs::path partial = file.string() + ".partial";
      TRY_SET(const bool is_needed, mirror.write_pack(reply.holdings, request.held, partial));
      if (!is_needed) return {};
      fs::rename(partial, file);
    }
    fs::last_write_time(file, fs::file_time_type::clock::now());
    reply.pack = {.id = id, .size = static_cast<std::int64_t>(fs::file_size(file))};
    return {};
  };
  const auto turn = co_await packing_.try_emplace(located.mirror, loop_, 1).first->second.enter();
  CO_TRY(co_await run_on(workers_, as_task(make_pack)));
  co_return reply;
}

}  // namespace paddock::dispatch
