#include "runners/host/containers/mounts.hpp"

#include <fcntl.h>
#include <mntent.h>
#include <re2/re2.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include <boost/algorithm/string/replace.hpp>

#include "base/system/capture.hpp"
#include "runners/host/containers/requests.hpp"

namespace paddock::containers {
namespace {

constexpr int max_context_depth = 100;
constexpr std::int64_t max_context_bytes = std::int64_t{4} << 30;

// The engines read --mount and --gpus as CSV.
std::string csv_field(const std::string& text) {
  if (text.find_first_of(",\"\n") == std::string::npos) return text;
  return '"' + boost::replace_all_copy(text, "\"", "\"\"") + '"';
}

void make_links(const fs::path& folder, const std::map<std::string, fs::path>& links) {
  if (!fs::create_directory(folder)) return;
  for (const auto& [name, target] : links) fs::create_symlink(target, folder / name);
}

fs::path path_of(const File& file) { return fmt::format("/proc/self/fd/{}", file.descriptor()); }

// Each entry is held open while it is looked at, since the job may be swapping it for a link.
Result<> copy_folder(const File& folder, const fs::path& to, int depth, std::int64_t& room) {
  if (depth > max_context_depth) return fail("its folders are more than {} deep", max_context_depth);
  fs::create_directory(to);
  for (const auto& entry : fs::directory_iterator{path_of(folder)}) {
    const fs::path copy = to / entry.path().filename();
    TRY_SET(const File held, File::open(entry.path(), O_PATH | O_NOFOLLOW));
    struct stat status{};
    if (::fstat(held.descriptor(), &status) != 0) return system_failure("read " + copy.filename().string());
    room -= status.st_size + 4096;
    if (room < 0) return fail("it is over {} GB", max_context_bytes >> 30);
    if (S_ISDIR(status.st_mode)) {
      TRY(copy_folder(held, copy, depth + 1, room));
    } else if (S_ISLNK(status.st_mode)) {
      fs::create_symlink(fs::read_symlink(entry.path()), copy);
    } else if (S_ISREG(status.st_mode)) {
      TRY_SET(const File from, File::open(path_of(held), O_RDONLY));
      TRY_SET(const File made, File::open(copy, O_WRONLY | O_CREAT | O_EXCL, static_cast<int>(status.st_mode & 0777)));
      for (off_t done = 0; done < status.st_size;) {
        if (::sendfile(made.descriptor(), from.descriptor(), &done, status.st_size - done) <= 0)
          return system_failure("copy " + copy.filename().string());
      }
    }
  }
  return {};
}

// The vendor's container toolkit adds the nodes, and the libraries that match the driver.
void pass_nvidia_cards(std::span<const devices::Device> cards, Orders& orders) {
  Strings names;
  Strings positions;
  for (const auto& card : cards) {
    positions.push_back(std::to_string(names.size()));
    names.push_back(card.id.empty() ? std::to_string(card.index) : card.id);
    if (orders.is_podman()) orders.card_options.push_back("--device=nvidia.com/gpu=" + names.back());
  }
  if (std::ranges::any_of(cards, &std::string::empty, &devices::Device::id))
    orders.card_variables["CUDA_VISIBLE_DEVICES"] = join(positions, ",");
  if (!orders.is_podman()) orders.card_options.push_back("--gpus=" + csv_field("device=" + join(names, ",")));
}

}  // namespace

std::string bind_option(const fs::path& source, const fs::path& target, bool writable) {
  return fmt::format("--mount=type=bind,{},{}{}", csv_field("source=" + source.string()),
                     csv_field("target=" + target.string()), writable ? "" : ",readonly");
}

Result<std::set<fs::path>> writable_mounts_below(const fs::path& folder) {
  const std::unique_ptr<FILE, decltype(&::endmntent)> table{::setmntent("/proc/self/mounts", "re"), ::endmntent};
  if (!table) return system_failure("list the host's mounts");
  std::set<fs::path> found;
  while (const mntent* entry = ::getmntent(table.get())) {
    const fs::path mount = entry->mnt_dir;
    if (mount == folder || !is_within(mount, folder) || ::hasmntopt(entry, MNTOPT_RO) != nullptr) continue;
    // One that a later mount covers is listed still.
    if (std::error_code hidden; fs::canonical(mount, hidden) == mount) found.insert(mount);
  }
  return found;
}

Result<Loan> lend(const fs::path& program, const std::string& name) {
  TRY_SET(const Captured listed, capture({{"ldd", program}, current_environment()}, 1min));
  const fs::path folder = fs::path{own_folder} / name;
  Loan loan{{bind_option(program, folder / name)}};
  for (const auto& line : split(listed.output, "\n")) {
    std::string library;
    std::string file;
    if (!RE2::FullMatch(line, R"((?:(\S+) => )?(/.*) \(0x\w+\))", &library, &file)) continue;
    const bool is_loader = library.empty() || library.starts_with('/');
    const fs::path inside = folder / fs::path{library.empty() ? file : library}.filename();
    loan.options.push_back(bind_option(fs::canonical(file), inside));
    if (is_loader) loan.command = {inside, "--library-path", folder, folder / name};
    // Debian's Node keeps some of its own modules in files.
    if (const fs::path modules = "/usr/share/nodejs"; library.starts_with("libnode.") && fs::exists(modules))
      loan.options.push_back(bind_option(modules, modules));
  }
  if (loan.command.empty()) return fail("cannot list the libraries of {}: {}", program.string(), trim(listed.output));
  return loan;
}

Strings job_folder_options(const Orders& orders, const KeeperFolder& folder) {
  const host::JobFolder job = orders.job();
  const fs::path work = job.writable() / "_work";
  make_links(folder.scratch() / "w", {{orders.repository, work / orders.repository},
                                      {"_temp", work / "_temp"},
                                      {"_tool", work / "_tool"},
                                      {"_actions", work / "_actions"}});
  make_links(folder.scratch() / "github", {{"workspace", work / orders.repository / orders.repository},
                                           {"home", work / "_temp" / home_in_temp},
                                           {"workflow", work / "_temp/_github_workflow"},
                                           {"file_commands", work / "_temp/_runner_file_commands"},
                                           {"runner_temp", work / "_temp"}});
  return {bind_option(job.writable(), job.writable(), true), bind_option(job.packs(), job.packs()),
          bind_option(folder.scratch() / "w", "/__w"), bind_option(folder.scratch() / "github", "/github")};
}

void pass_cards(std::span<const devices::Device> cards, Orders& orders, const fs::path& root) {
  devices::select(cards, true, orders.card_variables);
  if (cards.empty()) return;
  if (cards.front().kind == "gpu") return pass_nvidia_cards(cards, orders);
  for (const auto& card : cards) {
    if (!card.nodes.empty() && std::ranges::all_of(card.nodes, [](const auto& node) { return fs::exists(node); }))
      continue;
    orders.card_problem =
        fmt::format("the device node of {} {} is unknown, so it cannot go into a container", card.kind, card.index);
    return;
  }
  const auto access = devices::access_to(cards, root);
  std::set<gid_t> groups;
  for (const fs::path& node : access.nodes) {
    orders.card_options.push_back("--device=" + node.string());
    if (struct stat status{}; ::stat(node.c_str(), &status) == 0 && status.st_gid != 0) groups.insert(status.st_gid);
  }
  for (const gid_t group : groups) orders.card_options.push_back(fmt::format("--group-add={}", group));
  for (const fs::path& file : access.files) orders.card_options.push_back(bind_option(file, file));
}

Result<> copy_context(const fs::path& job_folder, const fs::path& dockerfile, const fs::path& to) {
  TRY_SET(File folder, File::open(job_folder, O_PATH | O_DIRECTORY));
  for (const fs::path& part : dockerfile.parent_path()) {
    auto next = File::open(path_of(folder) / part, O_PATH | O_DIRECTORY | O_NOFOLLOW);
    if (part == ".." || part.is_absolute() || !next)
      return fail("the Dockerfile must be in a folder of the job's, with no symbolic link on the way");
    folder = std::move(*next);
  }
  std::int64_t room = max_context_bytes;
  if (const auto copied = copy_folder(folder, to, 0, room); !copied)
    return fail("cannot copy the Dockerfile's folder: {}", copied.error().message);
  const std::string name = dockerfile.filename();
  if (!fs::is_regular_file(fs::symlink_status(to / name))) return fail("{} is missing, or is a link", quote(name));
  // The engine's command reads these on the host.
  for (const std::string& stem : {std::string{}, name}) {
    for (const char* ending : {".dockerignore", ".containerignore"}) {
      if (fs::is_symlink(to / (stem + ending))) return fail("{} is a link", quote(stem + ending));
    }
  }
  return {};
}

}  // namespace paddock::containers
