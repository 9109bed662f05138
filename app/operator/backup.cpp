#include <unistd.h>

#include "app/exit.hpp"
#include "app/operator/commands.hpp"
#include "app/settings/server_file.hpp"
#include "base/git/prune.hpp"
#include "base/system/checked_archive.hpp"
#include "base/system/handover.hpp"
#include "db/copies.hpp"
#include "db/vault.hpp"

// A backup is a small data folder: the database at one moment, and the files that its rows refer to.
namespace paddock::app {
namespace {

constexpr std::string_view key_name = "secrets.key";
constexpr std::array folders{"logs", "blobs", "mirrors"};

// Does the work in an empty folder, which is then removed. What a killed process left there goes first.
Result<> within(const fs::path& scratch, const std::function<Result<>()>& work) {
  TRY_SET(const File claim, claim_folder(scratch));
  for (const auto& entry : fs::directory_iterator{scratch}) TRY(remove_tree(entry));
  auto outcome = work();
  TRY(remove_tree(scratch));
  return outcome;
}

// A link costs no space, and keeps a file that the server drops meanwhile. False if that has happened already.
Result<bool> hold(const fs::path& file, const fs::path& link) {
  if (::link(file.c_str(), link.c_str()) == 0) return true;
  if (errno == ENOENT) return false;
  if (errno == EXDEV) return fs::copy_file(file, link);  // The folder is a mount of its own.
  return system_failure("link " + file.string());
}

// Refs come before objects, so that none names a commit that arrived too late to be held.
Result<> hold_mirror(const fs::path& from, const fs::path& to) {
  fs::create_directories(to);
  std::error_code gone;
  std::vector<fs::directory_entry> entries{fs::directory_iterator{from, gone}, {}};
  if (gone && gone != std::errc::no_such_file_or_directory)
    return fail("cannot read {}: {}", from.string(), gone.message());
  std::ranges::partition(entries, [](const auto& entry) { return entry.path().filename() != "objects"; });
  for (const auto& entry : entries) {
    const std::string name = entry.path().filename();
    const bool is_passing = name.ends_with(".lock") || name.contains("_git2_") || name == "FETCH_HEAD";
    if (entry.is_directory(gone)) {
      TRY(hold_mirror(entry, to / name));
    } else if (!is_passing) {
      TRY(hold(entry, to / name));
    }
  }
  return {};
}

// Caches and other repositories' mirrors fill again by themselves. Ours hold merges that GitHub never had.
Result<> gather(const fs::path& data, const fs::path& copy) {
  TRY(db::copy_database(data / db::file_name, copy / db::file_name));
  TRY_SET(const auto database, db::Database::open(copy / db::file_name, db::Database::Survives::crash));
  db::skip_ids(*database);
  db::forget_sessions(*database);  // Or a restore would bring back those that have ended since.
  const db::Logs logs{copy};
  for (const db::Id job : db::jobs_with_logs(*database))
    TRY(hold(data / logs.path(job).lexically_relative(copy), logs.path(job)));
  db::Stashes stashes{*database, copy};
  for (const db::Stash& stash : db::all_stashes(*database)) {
    TRY_SET(const fs::path blob, stashes.path(stash.blob));
    TRY_SET(const bool is_held,
            stash.kind == db::Stash::Kind::artifact ? hold(data / blob.lexically_relative(copy), blob) : false);
    if (!is_held) stashes.remove(stash);
  }
  fs::create_directory(copy / "mirrors");
  if (!fs::exists(data / "mirrors")) return {};
  for (const auto& mirror : fs::directory_iterator{data / "mirrors"}) {
    const std::string name = mirror.path().filename();
    if (name.starts_with("other-")) continue;
    TRY_SET(const File unpruned, git::hold_off_pruning(mirror));
    TRY(hold_mirror(mirror, copy / "mirrors" / name));
  }
  return {};
}

Result<> write_backup(const BackupOptions& options, const ServerSettings& settings, const fs::path& copy) {
  TRY(gather(settings.data, copy));
  TRY_SET(const auto secret, db::sample_secret(copy / db::file_name));
  const fs::path& key = settings.secrets_key_file;
  const bool key_fits = secret && db::Vault{key}.open(*secret);
  if (options.with_key && secret && !key_fits) return fail("{} does not open the stored secrets", key.string());
  if (options.with_key && secret) fs::copy_file(key, copy / key_name);
  TRY(write_checked_archive(copy, options.archive));
  fmt::print("Wrote {} ({:.2f} MiB).\n", options.archive.string(),
             static_cast<double>(fs::file_size(options.archive)) / (1 << 20));
  if (!secret) return {};
  if (options.with_key) {
    fmt::print("It holds the secrets with their key, so guard it as you would them.\n");
  } else if (key_fits) {
    fmt::print("Its secrets open only with {}, which is not in it. Keep a copy of that elsewhere.\n", key.string());
  } else {
    fmt::print("Beware: {} does not open its secrets. Find their key, or set them again.\n", key.string());
  }
  return {};
}

Result<> settle_secrets(const BackupOptions& options, const fs::path& key, const fs::path& copy) {
  TRY_SET(const auto secret, db::sample_secret(copy / db::file_name));
  if (!secret || db::Vault{key}.open(*secret)) return {};
  if (fs::exists(copy / key_name) && !fs::exists(key)) {
    TRY_SET(const std::string text, read_file(copy / key_name));
    TRY(write_new_file(key, text, 0600));
    return give_to_owner_of(key.parent_path(), key);
  }
  if (!options.without_secrets) {
    return fail("{} does not open this backup's secrets. {}, or drop them with --without-secrets", key.string(),
                fs::exists(copy / key_name) ? "Move it away, as the backup has their key" : "Put their key there");
  }
  TRY_SET(const auto database, db::Database::open(copy / db::file_name, db::Database::Survives::power_loss));
  fmt::print("Dropped {} secrets. Set them again with `paddock secret set`.\n", db::forget_secrets(*database));
  return {};
}

// The database goes in last, so a folder that has one is whole.
Result<> put_back(const BackupOptions& options, const ServerSettings& settings, const File& data,
                  const fs::path& copy) {
  TRY(extract_checked_archive(fs::absolute(options.archive), copy));
  TRY(db::check_integrity(copy / db::file_name));
  TRY(settle_secrets(options, settings.secrets_key_file, copy));
  TRY(give_to_owner_of(settings.data, copy));
  for (const char* folder : folders) fs::rename(copy / folder, settings.data / folder);
  if (::syncfs(data.descriptor()) != 0) return system_failure("write to the disk");
  TRY(move_to_new_name(copy / db::file_name, settings.data / db::file_name));
  fmt::print("Restored {}. Start the server.\n", settings.data.string());
  return {};
}

Result<File> claim_empty_data(const fs::path& data) {
  TRY_SET(File claim, claim_folder(data));
  for (const auto& entry : fs::directory_iterator{data}) {
    const std::string name = entry.path().filename();
    if (name.starts_with(db::file_name) || std::ranges::count(folders, name) > 0)
      return fail("{} exists, and restore replaces nothing; move what {} holds away", entry.path().string(),
                  data.string());
  }
  return claim;
}

}  // namespace

int back_up(const BackupOptions& options) {
  const auto settings = read_server_file(options.config);
  if (!settings) return complain(settings.error());
  if (fs::exists(options.archive)) return complain({options.archive.string() + " exists; name a new file"});
  if (!fs::exists(settings->data / db::file_name))
    return complain({settings->data.string() + " holds no database; no server has run with this file"});
  const fs::path copy = settings->data / "backing-up";
  const auto done = within(copy, [&] { return write_backup(options, *settings, copy); });
  return done ? success : complain(done.error(), finding);
}

int restore(const BackupOptions& options) {
  const auto settings = read_server_file(options.config);
  if (!settings) return complain(settings.error());
  const auto data = claim_empty_data(settings->data);
  if (!data) return complain(data.error());
  const fs::path copy = fs::canonical(settings->data) / "restoring";
  const auto done = within(copy, [&] { return put_back(options, *settings, *data, copy); });
  return done ? success : complain(done.error(), finding);
}

}  // namespace paddock::app
