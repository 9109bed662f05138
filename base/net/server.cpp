#include "base/net/server.hpp"

#include <fcntl.h>
#include <spdlog/spdlog.h>

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/websocket/rfc6455.hpp>

#include "base/net/peer.hpp"
#include "base/net/websocket.hpp"

namespace paddock::net {
namespace {

using asio::ip::tcp;

constexpr auto with_error = asio::as_tuple(asio::use_awaitable);
constexpr std::size_t block_bytes = 65536;
constexpr std::uint32_t max_header_bytes = 32 << 10;
// Bodies are read before anyone is authenticated, so the memory that they can take is bounded by these.
constexpr int max_connections = 2048;
constexpr std::size_t max_bytes_in_bodies = 256 << 20;
constexpr std::size_t small_body_bytes = 128 << 10;  // These are taken whatever the total.

struct Server {
  Server(const Executor& loop, ServerOptions options, Handler handler)
      : options(std::move(options)), handler(std::move(handler)), acceptor(loop), connections(loop, max_connections) {}

  ServerOptions options;
  Handler handler;
  tcp::acceptor acceptor;
  Gate connections;
  std::size_t bytes_in_bodies = 0;
  std::optional<asio::ssl::context> tls;
};

class Connection {
 public:
  Connection(Server& server, tcp::socket socket) : server_(server), stream_(std::move(socket)) {}

  Task<> serve() {
    stream_.next_layer().socket().set_option(tcp::no_delay{true});
    renew_deadline();
    if (server_.tls) co_await stream_.accept_tls(*server_.tls);
    if (server_.options.is_private && !is_from_own_user())
      co_return co_await refuse(403, "This is open only to the user who started it.");
    while (co_await serve_request()) {
    }
  }

 private:
  using Parser = http::request_parser<http::string_body>;

  bool is_from_own_user() {
    const auto user = user_at_other_end(stream_.next_layer().socket().native_handle());
    return user && (*user == ::geteuid() || *user == 0);
  }

  void renew_deadline() { stream_.expires_after(server_.options.request_limit); }

  Task<boost::system::error_code> read(Parser& parser) {
    parser.body_limit(server_.options.max_body_bytes);
    parser.header_limit(max_header_bytes);
    renew_deadline();
    const auto [error, size] = co_await http::async_read_header(stream_, buffer_, parser, with_error);
    if (error || parser.is_done()) co_return error;

    renew_deadline();
    if (beast::iequals(parser.get()[http::field::expect], "100-continue")) {
      co_await write_message(stream_, "HTTP/1.1 100 Continue", {}, {});
    }
    buffer_.reserve(block_bytes);  // Beast reads no more at a time than the buffer has room for.
    std::size_t counted = 0;
    boost::system::error_code failure;
    while (!failure && !parser.is_done()) {
      failure = std::get<0>(co_await http::async_read_some(stream_, buffer_, parser, with_error));
      const std::size_t received = parser.get().body().size();
      server_.bytes_in_bodies += received - std::exchange(counted, received);
      if (received > small_body_bytes && server_.bytes_in_bodies > max_bytes_in_bodies)
        failure = asio::error::no_buffer_space;
    }
    server_.bytes_in_bodies -= counted;
    co_return failure;
  }

  Task<Response> answer(Request request) {
    try {
      co_return co_await server_.handler(std::move(request));
    } catch (const std::exception& error) {
      spdlog::error("a request failed: {}", error.what());
      co_return text_response(500, "The request failed; the server's log says why.");
    }
  }

  Task<> write(Response response, bool keep_alive, bool with_body) {
    File file;
    if (!response.file.empty()) {
      auto opened = File::open(response.file, O_RDONLY);
      if (opened) {
        file = std::move(*opened);
      } else {
        response = text_response(404, "Not found.");
      }
    }
    const std::int64_t file_size = file.size();
    response.headers["content-length"] = std::to_string(response.body.size() + file_size);
    response.headers["x-content-type-options"] = "nosniff";
    if (!keep_alive) response.headers["connection"] = "close";
    const std::string_view phrase = http::obsolete_reason(http::int_to_status(response.status));
    renew_deadline();
    co_await write_message(stream_, fmt::format("HTTP/1.1 {} {}", response.status, phrase), response.headers,
                           with_body ? std::string_view{response.body} : "");
    for (std::int64_t offset = 0; with_body && offset < file_size;) {
      const auto block = file.read_at(offset, std::min<std::size_t>(block_bytes, file_size - offset));
      if (!block || block->empty()) throw std::runtime_error("cannot read " + response.file.string());
      renew_deadline();
      co_await asio::async_write(stream_, asio::buffer(*block), asio::use_awaitable);
      offset += std::ssize(*block);
    }
  }

  // Closing with input unread would reset the connection before the client has seen the answer.
  Task<> refuse(int status, std::string why) {
    co_await write(text_response(status, why), false, true);
    stream_.next_layer().socket().shutdown(tcp::socket::shutdown_send);
    for (buffer_.clear();;) co_await stream_.async_read_some(buffer_.prepare(block_bytes), asio::use_awaitable);
  }

  // False once the connection is over.
  Task<bool> serve_request() {
    Parser parser;
    if (const auto error = co_await read(parser)) {
      parser.get().body().clear();
      parser.get().body().shrink_to_fit();
      if (error == http::error::body_limit) {
        co_await refuse(413, fmt::format("The body is over {} MiB.", server_.options.max_body_bytes >> 20));
      } else if (error == http::error::header_limit) {
        co_await refuse(431, fmt::format("The address and headers are over {} KiB.", max_header_bytes >> 10));
      } else if (error == asio::error::no_buffer_space) {
        co_await refuse(503, "Too many large requests are arriving at once.");
      } else if (error != http::error::end_of_stream &&
                 error.category() == make_error_code(http::error::end_of_stream).category()) {
        co_await refuse(400, "The request is not HTTP: " + error.message());
      }
      co_return false;
    }
    auto message = parser.release();
    const bool is_head = message.method() == http::verb::head;
    Response response = co_await answer({.method = is_head ? "GET" : std::string{message.method_string()},
                                         .url = message.target(),
                                         .headers = to_headers(message),
                                         .body = std::move(message.body())});
    if (response.websocket) {
      response.websocket(co_await accept_websocket(std::move(stream_), message.base()));
      co_return false;
    }
    const bool keep_alive = message.keep_alive() && message.version() == 11;
    co_await write(std::move(response), keep_alive, !is_head);
    co_return keep_alive;
  }

  Server& server_;
  Stream stream_;
  beast::flat_buffer buffer_;
};

Task<> serve(std::shared_ptr<Server> server, tcp::socket socket, std::shared_ptr<void> /*place*/) {
  try {
    co_await Connection{*server, std::move(socket)}.serve();
  } catch (const boost::system::system_error& error) {
    spdlog::debug("a connection ended: {}", reason(error));
  }
}

Task<> accept_all(std::shared_ptr<Server> server) {
  for (;;) {
    auto place = co_await server->connections.enter();
    auto [error, socket] = co_await server->acceptor.async_accept(with_error);
    if (error) {
      spdlog::warn("cannot accept a connection: {}", error.message());
      co_await sleep_for(200ms);
    } else {
      spawn(server->acceptor.get_executor(), serve(server, std::move(socket), std::move(place)));
    }
  }
}

Result<asio::ssl::context> load_certificate(const ServerOptions& options) try {
  asio::ssl::context context{asio::ssl::context::tls_server};
  SSL_CTX_set_min_proto_version(context.native_handle(), TLS1_2_VERSION);
  context.use_certificate_chain_file(options.cert_file);
  context.use_private_key_file(options.key_file, asio::ssl::context::pem);
  return context;
} catch (const boost::system::system_error& error) {
  return fail("cannot serve HTTPS with {} and {}: {}", options.cert_file.string(), options.key_file.string(),
              reason(error));
}

}  // namespace

Result<std::string> start_server(const Executor& loop, const ServerOptions& options, Handler handler) {
  const auto server = std::make_shared<Server>(loop, options, std::move(handler));
  Url address{.tls = !options.cert_file.empty(), .host = options.host, .port = options.port};
  if (address.tls) {
    TRY_SET(server->tls, load_certificate(options));
  }
  try {
    const tcp::endpoint endpoint = *tcp::resolver{loop}.resolve(options.host, options.port).begin();
    server->acceptor = tcp::acceptor{loop, endpoint};
  } catch (const boost::system::system_error& error) {
    return fail("cannot listen on {}: {}", address.authority(), reason(error));
  }
  address.port = std::to_string(server->acceptor.local_endpoint().port());
  spawn(loop, accept_all(server));
  return address.origin();
}

}  // namespace paddock::net
