#include "runners/host/mirrors.hpp"

#include <fcntl.h>

#include "base/crypto.hpp"
#include "base/git/workspace.hpp"

namespace paddock::host {
namespace {

// Each is copied into every workspace and searched for every object, so past this many the mirror starts again.
constexpr std::ptrdiff_t max_packs = 100;
constexpr Duration life_unused = 24h * 14;

struct Mirror {
  fs::path root;

  fs::path packs() const { return root / "packs"; }
  fs::path holdings() const { return root / "holdings.json"; }
  fs::path incoming() const { return root / "incoming"; }

  Result<git::Holdings> open() const {
    fs::create_directories(packs());
    fs::last_write_time(root, fs::file_time_type::clock::now());
    const Json held = parse_json(read_file(holdings()).value_or("")).value_or(Json{});
    if (held.is_object() && std::distance(fs::directory_iterator{packs()}, {}) / 2 < max_packs)
      return held.get<git::Holdings>();
    fs::remove(holdings());
    TRY(remove_tree(packs()));
    fs::create_directories(packs());
    return {};
  }

  // The packs reach the disk before the list that vouches for them.
  Result<> take_incoming(const git::Holdings& held) const {
    TRY(git::index_pack(incoming(), packs()));
    fs::remove(incoming());
    for (const auto& entry : fs::directory_iterator{packs()}) {
      TRY_SET(const File file, File::open(entry, O_RDONLY));
      TRY(file.sync());
    }
    return write_file(holdings(), dump_json(held));
  }

  void link_in(const fs::path& folder) const {
    fs::create_directories(folder);
    constexpr auto readable = fs::perms::others_read | fs::perms::others_exec;
    for (const fs::path& path : {folder.parent_path(), folder}) fs::permissions(path, readable, fs::perm_options::add);
    for (const auto& entry : fs::directory_iterator{packs()}) {
      fs::permissions(entry, fs::perms::others_read, fs::perm_options::add);
      fs::create_hard_link(entry, folder / entry.path().filename());
    }
  }
};

// Mirrors grow only when one of them gains a pack, so that is the time to make room.
void remove_unused(const fs::path& folder) {
  for (const auto& mirror : fs::directory_iterator{folder}) {
    if (fs::file_time_type::clock::now() - mirror.last_write_time() <= life_unused) continue;
    fs::remove(Mirror{mirror}.holdings());  // First, so that it never vouches for a pack that is gone.
    std::ignore = remove_tree(mirror);
  }
}

Task<Result<>> download(ServerLine& server, protocol::Blob pack, fs::path to) {
  CO_TRY_SET(const File file, File::open(to, O_WRONLY | O_CREAT | O_TRUNC));
  for (protocol::ReadBlob next{pack.id}; next.offset < pack.size;) {
    const auto answer = co_await server.call(make_call(next));
    CO_TRY(reply_of<protocol::ReadBlob>(answer));
    if (answer.bytes.empty()) co_return fail("the server's pack is cut short");
    CO_TRY(file.write(answer.bytes));
    next.offset += std::ssize(answer.bytes);
  }
  co_return Result<>{};
}

}  // namespace

Mirrors::Mirrors(Executor loop, Executor workers, fs::path folder)
    : loop_(std::move(loop)), workers_(std::move(workers)), folder_(std::move(folder)) {}

Task<Result<protocol::GetCommit::Reply>> Mirrors::get(ServerLine& server, std::string owner, protocol::GetCommit wanted,
                                                      fs::path link_in) {
  const Mirror mirror{folder_ / hex(sha256(owner + " " + ascii_lower(wanted.repository))).substr(0, 32)};
  const auto turn = co_await updating_.try_emplace(mirror.root, loop_, 1).first->second.enter();
  CO_TRY_SET(wanted.held, mirror.open());
  CO_TRY_SET(auto reply, reply_of<protocol::GetCommit>(co_await server.call(make_call(wanted))));
  if (!reply.pack.id.empty()) {
    remove_unused(folder_);
    CO_TRY(co_await download(server, reply.pack, mirror.incoming()));
    for (const auto& [sha, depth] : reply.holdings) {
      int& known = wanted.held.try_emplace(sha, depth).first->second;
      known = known == 0 || depth == 0 ? 0 : std::max(known, depth);
    }
    const auto store = [&] { return mirror.take_incoming(wanted.held); };
    CO_TRY(co_await run_on(workers_, as_task(store)));
  }
  mirror.link_in(link_in);
  reply.folder = link_in;
  co_return reply;
}

}  // namespace paddock::host
