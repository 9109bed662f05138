#include "bot/events/intake.hpp"

#include <spdlog/spdlog.h>

#include "base/json_members.hpp"
#include "base/net/url.hpp"
#include "bot/commands/waiting.hpp"
#include "bot/policy.hpp"
#include "db/reports.hpp"

namespace paddock::bot {
namespace {

Result<Json> read_body(const net::Request& request, std::string_view event) {
  // Tools such as curl label JSON as a form, so the body itself decides.
  const auto field = trim(request.body).starts_with('{') ? std::nullopt : net::form_field(request.body, "payload");
  TRY_SET(Json payload, parse_json_members(field ? *field : request.body, members_read_of(event)));
  if (!payload.is_object()) return fail("it is not an object");
  return payload;
}

// Likely a mistake in the settings, but anyone can cause it, so it is logged once a minute at most.
void warn_seldom(Time& last, std::string_view message) {
  if (now() - last < 1min) return;
  last = now();
  spdlog::warn("{}", message);
}

}  // namespace

std::string redelivery_key(std::string_view delivery) { return fmt::format("redeliver {}", delivery); }

Task<net::Response> Intake::receive(net::Request request) {
  const std::string signature = "sha256=" + hex(hmac_sha256(context_.options.webhook_secret, request.body));
  if (!equals_in_constant_time(signature, request.headers.get("x-hub-signature-256"))) {
    warn_seldom(warned_of_signature_,
                "a webhook has a wrong signature; github.webhook-secret-file must hold the App's webhook secret");
    co_return net::text_response(401,
                                 "X-Hub-Signature-256 is missing, or was not made with this server's webhook secret.");
  }
  const std::string event = request.headers.get("x-github-event");
  std::string delivery = request.headers.get("x-github-delivery");
  if (event.empty() || delivery.empty())
    co_return net::text_response(400, "X-GitHub-Event or X-GitHub-Delivery is missing.");
  auto payload = read_body(request, event);
  if (!payload) co_return net::text_response(400, "The body is not a JSON payload: " + payload.error().message);

  const bool is_recoverable = is_worth_recovering(event, text_at(*payload, {"action"}));
  auto notice = read_event(event, delivery, std::move(*payload), context_.api.app().id);
  std::string_view answer = notice ? "Accepted." : "Nothing to do.";
  if (notice && !is_served(context_.options.owners, notice->repository.full_name)) {
    warn_seldom(warned_of_owner_, fmt::format("ignoring {}, whose owner is not in github.owners",
                                              dump_json(notice->repository.full_name)));
    notice.reset();
    answer = "Ignored: the repository's owner is not in github.owners.";
  }
  if (notice || is_recoverable) {
    const Executor loop = co_await asio::this_coro::executor;
    if (!gathering_) gathering_ = std::make_shared<Batch>(loop);
    const auto batch = gathering_;
    batch->arrivals.push_back({std::move(delivery), std::move(notice), is_recoverable});
    if (!std::exchange(committing_, true)) spawn(loop, commit_batches());
    co_await batch->decided.wait();
    batch->decided.notify();  // For the batch's next.
    if (!batch->stored) co_return net::text_response(503, "Cannot store the event.");
  }
  co_return net::text_response(202, std::string{answer});
}

// Those that arrive during one write to the disk share the next.
Task<> Intake::commit_batches() {
  while (const auto batch = std::exchange(gathering_, {})) {
    batch->stored = co_await run_on(context_.api.loop(), commit(batch->arrivals));
    batch->decided.notify();
  }
  committing_ = false;
}

Task<bool> Intake::commit(const std::vector<Arrival>& arrivals) {
  try {
    context_.database.transaction([&] {
      std::optional<db::Repository> known;
      for (const Arrival& arrival : arrivals) apply(arrival, known);
    });
    co_return true;
  } catch (const std::exception& error) {
    spdlog::error("cannot store events: {}", error.what());
    co_return false;
  }
}

// `known` is the stored row of the last arrival's repository, which is most often this one's too.
void Intake::apply(const Arrival& arrival, std::optional<db::Repository>& known) {
  db::Database& database = context_.database;
  if (arrival.is_recoverable) context_.inbox.withdraw(redelivery_key(arrival.delivery));
  if (!arrival.notice) return;
  db::Repository repository = arrival.notice->repository;
  if (!known || known->id != repository.id) known = db::find_repository(database, repository.id);
  if (known && repository.installation == 0) repository.installation = known->installation;
  if (repository != known) database.save(known.emplace(repository));

  if (const auto& work = arrival.notice->work; !work.empty() && db::note_first_sight(database, arrival.delivery)) {
    for (const db::Work& piece : work) context_.inbox.add(piece);
  }
  if (const auto& run = arrival.notice->run) {
    db::note_actions_run(database, repository.id, run->sha, run->hint);
    if (run->failed || !run->of_job) db::outdate_actions_on(database, repository.id, run->sha, run->failed);
    if (run->completed) wake_wishes_of_run(context_, repository.id, run->sha, run->hint.run);
  }
}

}  // namespace paddock::bot
