#include "runners/host/job_process.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <boost/asio/as_tuple.hpp>
#include <csignal>
#include <thread>

#include "base/async/socket_channel.hpp"
#include "base/json_room.hpp"
#include "runners/host/cluster/allocation.hpp"
#include "runners/host/containers/requests.hpp"
#include "runners/host/machine.hpp"
#include "runners/host/worker/control.hpp"

namespace paddock::host {
namespace {

constexpr std::int64_t max_log_bytes = std::int64_t{4} << 30;
constexpr int max_checkouts = 1000;
// A worker waits for each answer, unless it has given up on one.
constexpr int max_calls_under_way = 8;
// The worker keeps the job's own deadlines. This much later, it is taken to be stuck.
constexpr Duration time_to_wind_up = 6min;

}  // namespace

JobProcess::JobProcess(const Services& services, Mirrors& mirrors, JobFolder folder, ServerLine server,
                       std::function<void()> on_output)
    : services_(services),
      mirrors_(mirrors),
      folder_(std::move(folder)),
      server_(std::move(server)),
      on_output_(std::move(on_output)),
      output_(services.loop),
      deadline_changed_(services.loop),
      call_answered_(services.loop) {}

Task<protocol::Finish> JobProcess::run(protocol::Assign job, std::vector<devices::Device> cards) {
  const auto& allocation = services_.settings.allocation;
  if (allocation) cards = cluster::devices_of(*allocation);
  Result<protocol::Finish> finish;
  try {
    finish = co_await supervise(std::move(job), cards);
  } catch (const std::exception& error) {
    finish = fail("{}", error.what());
  }
  // An engine that ends a job signals all its processes, and a step may die of that before our own signal comes.
  if (allocation && !cancelled_ && (!finish || !finish->succeeded)) co_await sleep_for(500ms);
  gave_result_ = finish.has_value();
  co_return finish ? *finish : protocol::Finish{.detail = "On the runner: " + finish.error().message};
}

void JobProcess::cancel() {
  if (std::exchange(cancelled_, true) || !control_) return;
  control_->send(encode(protocol::Cancel{}));
  deadline_ = std::min(deadline_, Clock::now() + time_to_wind_up);
  deadline_changed_.notify();
}

Result<std::string> JobProcess::read_log(std::int64_t offset, std::size_t most) const {
  return log_.read_at(offset, std::min<std::size_t>(most, log_size_ - offset));
}

Task<Result<protocol::Finish>> JobProcess::supervise(protocol::Assign job, std::span<const devices::Device> cards) {
  if (cancelled_) co_return fail("the job was cancelled before it started");
  deadline_ = Clock::now() + Duration{static_cast<std::int64_t>(job.timeout_minutes * 60'000)} + time_to_wind_up;
  CO_TRY_SET(const pid_t process, start(cards, job.fork));
  repository_id_ = text_at(job.contexts, {"github", "repository_id"});
  keeper_.expect(services_.settings, folder_, cards, job.fork, text_at(job.contexts, {"github", "repository"}));
  static const std::string processor = processor_model();
  const Settings& settings = services_.settings;
  job.seat = {settings.silence_limit.count(),
              std::max(static_cast<int>(std::thread::hardware_concurrency()) / settings.offer.slots, 1),
              cards.empty() ? processor : cards.front().model};
  if (settings.allocation && settings.allocation->cores > 0) job.seat.cores = settings.allocation->cores;
  job.lease.clear();  // The job has no use for it.
  make_room(job.contexts, 1);
  job.contexts["runner"] = {{"name", services_.settings.offer.name},
                            {"temp", (folder_.writable() / "_work/_temp").string()}};
  control_->send(encode(std::move(job)));
  Future<bool> copied{services_.loop, copy_output()};
  Future<bool> watched{services_.loop, kill_if_stuck(process)};
  const auto finish = co_await converse();

  control_->close();
  server_.hang_up();
  keeper_.let_go();
  // A process that the worker was not allowed to kill may hold the log open.
  deadline_ = Clock::now() + 10s;
  deadline_changed_.notify();
  co_await copied.get();
  ended_ = true;
  deadline_changed_.notify();
  co_await watched.get();
  const int code = co_await run_on(services_.workers, as_task([process] { return wait_for_exit(process); }));
  // No sooner, or it would also kill the process that is clearing up after the worker.
  if (!finish) co_await run_on(services_.workers, as_task([this] { kill_leftovers(folder_.root); }));
  co_await keeper_.await_end(services_.workers);
  while (calls_under_way_ > 0) co_await call_answered_.wait();
  if (!log_error_.empty()) co_return fail("{}", log_error_);
  if (!finish) co_return fail("the job's worker ended with code {} and no result", code);
  co_return *finish;
}

Result<pid_t> JobProcess::start(std::span<const devices::Device> cards, bool fork) {
  const bool sandboxed = services_.settings.offer.sandboxed;
  fs::create_directories(folder_.writable());
  fs::create_directories(folder_.packs());
  if (sandboxed && ::geteuid() == 0 && ::chown(folder_.writable().c_str(), nobody, nobody) != 0) {
    return system_failure("hand the workspace over");
  }
  TRY_SET(log_, File::open(folder_.log(), O_RDWR | O_CREAT | O_APPEND));
  TRY_SET(auto pipe, make_pipe());
  TRY_SET(auto sockets, make_socket_pair());
  auto [launch, files] = launch_worker(services_.settings, folder_, cards, fork);
  launch.descriptors.insert(launch.descriptors.begin(),
                            {pipe.second.descriptor(), pipe.second.descriptor(), sockets.second.descriptor()});
  output_.assign(pipe.first.release());
  control_ = make_socket_channel(services_.loop, std::move(sockets.first));
  return start_process(launch);
}

// The worker shares a sandbox with the job's code, so what it says is bounded and checked.
Task<std::optional<protocol::Finish>> JobProcess::converse() {
  for (;;) {
    const auto bytes = co_await control_->receive();
    auto message = bytes && bytes->size() < protocol::max_message_bytes ? protocol::decode(*bytes) : fail("no message");
    if (!message) co_return std::nullopt;
    if (auto* finish = std::get_if<protocol::Finish>(&*message)) co_return std::move(*finish);
    auto* call = std::get_if<protocol::Call>(&*message);
    if (call == nullptr || calls_under_way_ == max_calls_under_way) co_return std::nullopt;
    ++calls_under_way_;
    spawn(services_.loop, answer(std::move(*call)));
  }
}

Task<> JobProcess::answer(protocol::Call call) {
  const std::int64_t number = call.number;
  protocol::Answer answer;
  try {
    if (call.operation == protocol::GetCommit::operation) {
      answer = co_await get_commit(std::move(call.arguments));
    } else if (call.operation == containers::FindKeeper::operation) {
      const auto socket = keeper_.find();
      answer = socket ? protocol::Answer{.result = *socket} : protocol::Answer{.error = socket.error().message};
    } else {
      answer = co_await server_.call(std::move(call));
    }
  } catch (const std::exception& error) {
    answer = {.error = error.what()};
  }
  answer.lease.clear();
  answer.number = number;
  control_->send(encode(std::move(answer)));
  --calls_under_way_;
  call_answered_.notify();
}

Task<protocol::Answer> JobProcess::get_commit(Json arguments) {
  if (++checkouts_ > max_checkouts)
    co_return protocol::Answer{.error = fmt::format("a job may check out {} times", max_checkouts)};
  const auto reply = co_await mirrors_.get(server_, repository_id_, arguments.get<protocol::GetCommit>(),
                                           folder_.packs() / std::to_string(checkouts_));
  if (!reply) co_return protocol::Answer{.error = reply.error().message};
  co_return protocol::Answer{.result = *reply};
}

Task<bool> JobProcess::copy_output() {
  std::string block(65536, '\0');
  for (;;) {
    const auto [error, count] =
        co_await output_.async_read_some(asio::buffer(block), asio::as_tuple(asio::use_awaitable));
    if (error) co_return true;
    if (!log_error_.empty()) continue;
    auto written = log_.write(std::string_view{block}.substr(0, count));
    log_size_ = log_.size();
    if (log_size_ > max_log_bytes) written = fail("it is over {} GB", max_log_bytes >> 30);
    if (!written) {
      log_error_ = "cannot keep the job's log: " + written.error().message;
      cancel();
    }
    on_output_();
  }
}

Task<bool> JobProcess::kill_if_stuck(pid_t process) {
  while (!ended_) {
    const auto left = std::chrono::ceil<Duration>(deadline_ - Clock::now());
    if (left <= 0ms) {
      output_.close();
      keeper_.let_go();
      co_return ::kill(-process, SIGKILL) == 0;
    }
    co_await deadline_changed_.wait_for(left);
  }
  co_return false;
}

}  // namespace paddock::host
