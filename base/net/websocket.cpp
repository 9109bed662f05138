#include "base/net/websocket.hpp"

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/post.hpp>
#include <boost/beast/websocket/stream.hpp>
#include <deque>

namespace paddock::net {
namespace {

namespace ws = beast::websocket;

constexpr auto with_error = asio::as_tuple(asio::use_awaitable);
constexpr std::size_t max_message_bytes = 32 << 20;

// The socket stays on its own loop; the Channel's methods may be called from another.
class WebSocket final : public Channel, public std::enable_shared_from_this<WebSocket> {
 public:
  explicit WebSocket(Stream stream) : socket(std::move(stream)) {
    socket.next_layer().next_layer().expires_never();
    socket.set_option(
        ws::stream_base::timeout{.handshake_timeout = 15s, .idle_timeout = 60s, .keep_alive_pings = true});
    socket.read_message_max(max_message_bytes);
    socket.auto_fragment(false);
    socket.write_buffer_bytes(65536);
    socket.binary(true);
  }

  Task<Result<std::string>> receive() override { return run_on(socket.get_executor(), read(shared_from_this())); }
  void send(std::string message) override { enqueue(std::move(message)); }
  void close() override {
    enqueue(std::nullopt);
    spawn(socket.get_executor(), hang_up_soon(weak_from_this()));
  }

  ws::stream<Stream, false> socket;

 private:
  static Task<Result<std::string>> read(std::shared_ptr<WebSocket> self) {
    std::string message;
    auto buffer = asio::dynamic_buffer(message);
    const auto [error, size] = co_await self->socket.async_read(buffer, with_error);
    if (error) co_return fail_for_now("{}", error.message());
    co_return message;
  }

  static Task<> write_queued(std::shared_ptr<WebSocket> self) {
    for (; !self->queue_.empty(); self->queue_.pop_front()) {
      if (const auto& message = self->queue_.front()) {
        const auto [error, size] = co_await self->socket.async_write(asio::buffer(*message), with_error);
        if (!error) continue;
      }
      self->socket.next_layer().next_layer().close();
    }
  }

  // On a dead link, what is queued would never leave.
  static Task<> hang_up_soon(std::weak_ptr<WebSocket> channel) {
    co_await sleep_for(1s);
    if (const auto self = channel.lock()) self->socket.next_layer().next_layer().close();
  }

  // Nothing in place of a message closes the socket.
  void enqueue(std::optional<std::string> message) {
    asio::post(socket.get_executor(), [self = shared_from_this(), message = std::move(message)]() mutable {
      self->queue_.push_back(std::move(message));
      if (self->queue_.size() == 1) spawn(self->socket.get_executor(), write_queued(self));
    });
  }

  std::deque<std::optional<std::string>> queue_;
};

// Its last holder may be on another thread, while the socket's own is sending a ping.
std::shared_ptr<WebSocket> make_websocket(Stream stream) {
  return {new WebSocket{std::move(stream)}, [](WebSocket* channel) {
            const auto loop = channel->socket.get_executor();
            asio::post(loop, [owned = std::unique_ptr<WebSocket>{channel}] {});
          }};
}

}  // namespace

Task<ChannelPtr> accept_websocket(Stream stream, http::request_header<> request) {
  const auto channel = make_websocket(std::move(stream));
  const http::request<http::empty_body> message{std::move(request)};
  co_await channel->socket.async_accept(message, asio::use_awaitable);
  co_return channel;
}

Task<Result<ChannelPtr>> open_websocket(Stream stream, Url url, Headers headers) {
  const auto channel = make_websocket(std::move(stream));
  channel->socket.set_option(ws::stream_base::decorator([headers](ws::request_type& request) {
    for (const auto& [name, value] : headers) request.set(name, value);
  }));
  ws::response_type response;
  const auto [error] = co_await channel->socket.async_handshake(response, url.host_header(), url.target, with_error);
  if (error == ws::error::upgrade_declined) {
    const auto status = static_cast<int>(response.result_int());
    co_return std::unexpected(
        Error{.message = fmt::format("{} answered {}: {}", url.origin(), status, utf8_head(trim(response.body()), 200)),
              .transient = true,
              .status = status});
  }
  if (error) throw boost::system::system_error{error};
  co_return channel;
}

}  // namespace paddock::net
