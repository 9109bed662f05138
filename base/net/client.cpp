#include "base/net/client.hpp"

#include <boost/asio/as_tuple.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>

#include "base/net/websocket.hpp"

namespace paddock::net {
namespace {

constexpr Duration exchange_limit = 20s;
constexpr Duration idle_limit = 4min;  // Routers forget quiet connections without telling either end.
constexpr int max_exchanges = 64;      // GitHub allows 100 at once.
constexpr std::uint64_t max_body_bytes = 64 << 20;

}  // namespace

class Client::Impl {
 public:
  Impl(const Executor& loop, fs::path ca_file)
      : loop(loop), ca_file_(std::move(ca_file)), exchanges_(loop, max_exchanges) {
    spawn_repeating(loop, 10s, [this] { return as_task([this] { close_old_connections(); }); });
  }

  Task<Result<Response>> send(Request request) {
    CO_TRY_SET(const Url url, parse_url(request.url));
    request.headers["host"] = url.host_header();
    request.headers["user-agent"] = "paddock/" PADDOCK_VERSION;
    if (request.method != "GET") request.headers["content-length"] = std::to_string(request.body.size());
    const auto place = co_await exchanges_.enter();
    for (auto stream = take_idle(url);; stream.reset()) {
      // A kept connection may close as we write. Only a read is safe to send again.
      const bool may_repeat = stream && request.method == "GET";
      try {
        if (!stream) stream.emplace(co_await dial(url, ca_file_));
        co_return co_await exchange(std::move(*stream), url, request);
      } catch (const std::exception& error) {
        if (!may_repeat) co_return fail_for_now("{}: {}", url.origin(), reason(error));
      }
    }
  }

  Task<Result<ChannelPtr>> open_websocket(Request request) {
    CO_TRY_SET(const Url url, parse_url(request.url));
    try {
      co_return co_await net::open_websocket(co_await dial(url, ca_file_), url, request.headers);
    } catch (const std::exception& error) {
      co_return fail_for_now("{}: {}", url.origin(), reason(error));
    }
  }

  Executor loop;

 private:
  struct Idle {
    Stream stream;
    Time since;
  };

  void close_old_connections() {
    for (auto& [origin, idle] : idle_)
      std::erase_if(idle, [](const auto& kept) { return now() - kept->since > idle_limit; });
  }

  std::optional<Stream> take_idle(const Url& url) {
    auto& idle = idle_[url.origin()];
    while (!idle.empty()) {
      const auto kept = std::move(idle.back());
      idle.pop_back();
      if (kept->stream.is_quiet()) return std::move(kept->stream);
    }
    return std::nullopt;
  }

  Task<Result<Response>> exchange(Stream stream, const Url& url, const Request& request) {
    stream.expires_after(exchange_limit);
    co_await write_message(stream, fmt::format("{} {} HTTP/1.1", request.method, url.target), request.headers,
                           request.body);
    beast::flat_buffer buffer;
    buffer.reserve(65536);
    http::response_parser<http::string_body> parser;
    parser.header_limit(64 << 10);
    parser.body_limit(max_body_bytes);
    const auto [error, size] = co_await http::async_read(stream, buffer, parser, asio::as_tuple(asio::use_awaitable));
    // Asking again would only fetch as much again.
    if (error == http::error::body_limit)
      co_return fail("the answer of {} is over {} MiB", url.origin(), max_body_bytes >> 20);
    if (error) throw boost::system::system_error{error};
    Response response{.status = static_cast<int>(parser.get().result_int()),
                      .headers = to_headers(parser.get()),
                      .body = std::move(parser.get().body())};
    if (parser.keep_alive()) idle_[url.origin()].push_back(std::make_unique<Idle>(std::move(stream), now()));
    co_return response;
  }

  fs::path ca_file_;
  Gate exchanges_;
  std::map<std::string, std::vector<std::unique_ptr<Idle>>> idle_;
};

Client::Client(const Executor& loop, const fs::path& ca_file) : impl_(std::make_unique<Impl>(loop, ca_file)) {}
Client::~Client() = default;

Task<Result<Response>> Client::send(Request request) { return run_on(impl_->loop, impl_->send(std::move(request))); }

Task<Result<ChannelPtr>> Client::open_websocket(Request request) {
  return run_on(impl_->loop, impl_->open_websocket(std::move(request)));
}

}  // namespace paddock::net
