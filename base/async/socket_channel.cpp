#include "base/async/socket_channel.hpp"

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/write.hpp>
#include <cstring>
#include <deque>

namespace paddock {
namespace {

using Length = std::uint32_t;

constexpr auto with_error = asio::as_tuple(asio::use_awaitable);
constexpr Length max_message_bytes = 32 << 20;

class SocketChannel final : public Channel, public std::enable_shared_from_this<SocketChannel> {
 public:
  SocketChannel(const Executor& executor, File socket) : socket_(executor, socket.release()) {}

  Task<Result<std::string>> receive() override {
    for (std::string block(65536, '\0');;) {
      CO_TRY_SET(auto message, take_framed_message(received_));
      if (message) co_return std::move(*message);
      const auto [error, count] = co_await socket_.async_read_some(asio::buffer(block), with_error);
      if (error) co_return fail_for_now("{}", error.message());
      received_.append(block, 0, count);
    }
  }

  void send(std::string message) override { enqueue(frame_message(message)); }
  void close() override { enqueue({}); }

 private:
  // An empty frame closes the socket.
  void enqueue(std::string frame) {
    queue_.push_back(std::move(frame));
    if (queue_.size() == 1) spawn(socket_.get_executor(), write_queued(shared_from_this()));
  }

  static Task<> write_queued(std::shared_ptr<SocketChannel> self) {
    for (; !self->queue_.empty(); self->queue_.pop_front()) {
      if (self->queue_.front().empty()) self->socket_.close();
      co_await asio::async_write(self->socket_, asio::buffer(self->queue_.front()), with_error);
    }
  }

  asio::posix::stream_descriptor socket_;
  std::string received_;
  std::deque<std::string> queue_;
};

}  // namespace

ChannelPtr make_socket_channel(const Executor& executor, File socket) {
  return std::make_shared<SocketChannel>(executor, std::move(socket));
}

std::string frame_message(std::string_view message) {
  const auto length = static_cast<Length>(message.size());
  return std::string{reinterpret_cast<const char*>(&length), sizeof length}.append(message);
}

Result<std::optional<std::string>> take_framed_message(std::string& buffer) {
  Length length = 0;
  if (buffer.size() < sizeof length) return std::nullopt;
  std::memcpy(&length, buffer.data(), sizeof length);
  if (length > max_message_bytes) return fail("a message is over {} MiB", max_message_bytes >> 20);
  if (buffer.size() < sizeof length + length) return std::nullopt;
  std::string message = buffer.substr(sizeof length, length);
  buffer.erase(0, sizeof length + length);
  return message;
}

}  // namespace paddock
