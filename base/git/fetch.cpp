#include <git2/sys/stream.h>

#include <mutex>

#include "base/git/handle.hpp"
#include "base/git/recent_refs.hpp"
#include "base/git/repository.hpp"
#include "base/git/small_packs.hpp"
#include "base/net/blocking_socket.hpp"

namespace paddock::git {
namespace {

// libgit2 gives its stream constructors no argument of ours.
thread_local const Remote* remote_in_use = nullptr;

// Our own socket in place of libgit2's, which has no deadlines and, as Debian builds it, no TLS 1.3.
struct Socket : git_stream {
  explicit Socket(net::Url address) : git_stream{}, url(std::move(address)), socket(remote_in_use->ca_file) {
    version = GIT_STREAM_VERSION;
    connect = [](git_stream* stream) {
      auto& self = *static_cast<Socket*>(stream);
      const auto connected = self.socket.connect(self.url);
      return connected ? 0 : report(connected.error());
    };
    read = [](git_stream* stream, void* into, std::size_t size) {
      return count_of(static_cast<Socket*>(stream)->socket.read({static_cast<char*>(into), size}));
    };
    write = [](git_stream* stream, const char* bytes, std::size_t size, int) {
      return count_of(static_cast<Socket*>(stream)->socket.write({bytes, size}));
    };
    close = [](git_stream*) { return 0; };
    free = [](git_stream* stream) { delete static_cast<Socket*>(stream); };
  }

  static int report(const Error& error) {
    git_error_set_str(GIT_ERROR_NET, error.message.c_str());
    return -1;
  }

  static ssize_t count_of(const Result<std::size_t>& count) {
    return count ? static_cast<ssize_t>(*count) : report(count.error());
  }

  net::Url url;
  net::BlockingSocket socket;
};

template <bool tls>
void register_socket() {
  git_stream_registration registration{.version = GIT_STREAM_VERSION,
                                       .init = [](git_stream** out, const char* host, const char* port) {
                                         *out = new Socket{{.tls = tls, .host = host, .port = port}};
                                         return 0;
                                       }};
  git_stream_register(tls ? GIT_STREAM_TLS : GIT_STREAM_STANDARD, &registration);
}

int offer_credentials(git_credential** out, const char* /*url*/, const char* /*user*/, unsigned /*kinds*/,
                      void* offered) {
  if (remote_in_use->password.empty()) return Socket::report({"the repository is private, or does not exist"});
  if (std::exchange(*static_cast<bool*>(offered), true)) return Socket::report({"the server refused our credentials"});
  return git_credential_userpass_plaintext_new(out, remote_in_use->user.c_str(), remote_in_use->password.c_str());
}

using Connection = Handle<git_remote, git_remote_free>;

Result<Connection> prepare(git_repository* repository, const Remote& remote) {
  static std::once_flag once;
  std::call_once(once, [] {
    register_socket<true>();
    register_socket<false>();
  });
  remote_in_use = &remote;
  // The user's git settings must not send a token elsewhere. Searching them also leaks memory in libgit2 1.5.
  const git_remote_create_options anonymous{.version = GIT_REMOTE_CREATE_OPTIONS_VERSION,
                                            .repository = repository,
                                            .flags = GIT_REMOTE_CREATE_SKIP_INSTEADOF};
  Connection connection;
  TRY(check(git_remote_create_with_opts(connection.out(), remote.url.c_str(), &anonymous)));
  return connection;
}

bool has_ref(git_repository* repository, const std::string& name) {
  git_oid id;
  return git_reference_name_to_id(&id, repository, name.c_str()) == 0;
}

// Pruning goes by the times of the refs' files, and a ref that has not moved is not written.
void mark_as_fetched(const fs::path& mirror, const std::string& ref) {
  std::error_code no_such_ref;
  const auto time = fs::file_time_type::clock::now();
  if (!ref.ends_with("/*")) return fs::last_write_time(mirror / ref, time, no_such_ref);
  for (const auto& entry : fs::recursive_directory_iterator{(mirror / ref).parent_path(), no_such_ref})
    fs::last_write_time(entry, time, no_such_ref);
}

}  // namespace

Result<> Repository::push(const Remote& remote, const std::string& commit, const std::string& ref) const {
  struct Exchange {
    bool offered = false;
    std::optional<std::string> refusal;
  } exchange;
  git_push_options options;
  git_push_options_init(&options, GIT_PUSH_OPTIONS_VERSION);
  options.callbacks.payload = &exchange;
  options.callbacks.credentials = [](git_credential** out, const char* url, const char* user, unsigned kinds,
                                     void* payload) {
    return offer_credentials(out, url, user, kinds, &static_cast<Exchange*>(payload)->offered);
  };
  options.callbacks.push_update_reference = [](const char*, const char* status, void* payload) {
    if (status != nullptr) static_cast<Exchange*>(payload)->refusal = status;
    return 0;
  };
  // libgit2 pushes only refs.
  TRY_SET(const Commit pushed, find_commit(repository_.get(), commit));
  const std::string own_ref = "refs/paddock/pushing/" + commit;
  Handle<git_reference, git_reference_free> source;
  TRY(check(git_reference_create(source.out(), repository_.get(), own_ref.c_str(), git_commit_id(pushed), 1, nullptr)));
  std::string spec = fmt::format("+{}:{}", own_ref, ref);
  char* pointer = spec.data();
  const git_strarray list{&pointer, 1};
  TRY_SET(const Connection origin, prepare(repository_.get(), remote));
  const auto sent = check(git_remote_upload(origin, &list, &options));
  git_reference_delete(source);
  if (exchange.refusal) return fail("the push was refused: {}", *exchange.refusal);
  if (sent) return {};
  return std::unexpected(Error{fmt::format("cannot push to {}: {}", remote.url, sent.error().message),
                               !sent.error().message.ends_with("status code: 403")});
}

Result<> fetch_within(git_repository* repository, const Remote& remote, const Strings& refs, std::size_t max_bytes) {
  Strings specs;
  for (const auto& ref : refs) {
    specs.push_back(fmt::format("+{}:{}", ref == Repository::remote_head ? "HEAD" : ref, ref));
    if (ref.ends_with("/*")) continue;
    int valid = 0;
    if (git_reference_name_is_valid(&valid, ref.c_str()) < 0 || valid == 0) return fail("{} is no ref", quote(ref));
    // A branch that the remote has deleted must not block one whose name begins or extends its own.
    for (auto end = ref.rfind('/'); end != std::string::npos && end > 0; end = ref.rfind('/', end - 1)) {
      if (const std::string shorter = ref.substr(0, end); shorter.starts_with("refs/") && has_ref(repository, shorter))
        git_reference_remove(repository, shorter.c_str());
    }
    git_reference_foreach_glob(
        repository, (ref + "/*").c_str(),
        [](const char* name, void* owner) { return git_reference_remove(static_cast<git_repository*>(owner), name); },
        repository);
  }
  std::vector<char*> pointers;
  pointers.reserve(specs.size());
  for (auto& spec : specs) pointers.push_back(spec.data());
  const git_strarray list{pointers.data(), pointers.size()};

  struct Transfer {
    std::size_t max_bytes;
    bool offered = false;
    bool is_too_large = false;
  } transfer{max_bytes};
  git_fetch_options options;
  git_fetch_options_init(&options, GIT_FETCH_OPTIONS_VERSION);
  options.callbacks.payload = &transfer;
  options.callbacks.credentials = [](git_credential** out, const char* url, const char* user, unsigned kinds,
                                     void* payload) {
    return offer_credentials(out, url, user, kinds, &static_cast<Transfer*>(payload)->offered);
  };
  options.callbacks.transfer_progress = [](const git_indexer_progress* progress, void* payload) {
    auto& self = *static_cast<Transfer*>(payload);
    self.is_too_large = progress->received_bytes > self.max_bytes;
    return self.is_too_large ? GIT_EUSER : 0;
  };
  options.download_tags = GIT_REMOTE_DOWNLOAD_TAGS_NONE;
  options.update_fetchhead = 0;

  TRY_SET(const RawRepository view, open_with_recent_refs(repository, refs));
  TRY_SET(const Connection origin, prepare(view, remote));
  const auto old_packs = pack_indexes_of(view);
  auto fetched = check(git_remote_download(origin, &list, &options));
  for (const auto& index : pack_indexes_of(view)) {
    if (fetched && !old_packs.contains(index)) fetched = unpack_if_small(index);
  }
  // Pruning comes before the update, so that a deleted branch blocks none.
  if (fetched) fetched = check(git_remote_prune(origin, nullptr));
  if (fetched) fetched = check(git_remote_update_tips(origin, nullptr, 0, options.download_tags, nullptr));
  if (transfer.is_too_large) return fail("cannot fetch {}: it sends over {} MiB", remote.url, max_bytes >> 20);
  if (!fetched) return fail_for_now("cannot fetch {}: {}", remote.url, fetched.error().message);
  note_recent_refs(repository, refs);
  for (const auto& ref : refs) mark_as_fetched(git_repository_path(repository), ref);
  return {};
}

Result<> Repository::fetch(const Remote& remote, const Strings& refs) const {
  constexpr std::size_t max_bytes = std::size_t{20} << 30;
  return fetch_within(repository_.get(), remote, refs, max_bytes);
}

}  // namespace paddock::git
