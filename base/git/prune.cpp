#include "base/git/prune.hpp"

#include <fcntl.h>
#include <git2/odb_backend.h>
#include <git2/sys/odb_backend.h>
#include <sys/file.h>

#include <algorithm>
#include <map>

#include "base/git/handle.hpp"
#include "base/time.hpp"

namespace paddock::git {
namespace {

constexpr Duration life_of_ref = 24h * 7;
constexpr Duration life_of_object = 24h;  // A new merge has no ref, and its run names it only later.
// Packing is slow, so a pack of this size stays as it is until a tenth of it is unused.
constexpr std::uintmax_t large_pack_bytes = 4 << 20;

Result<File> lock(const fs::path& folder, int kind) {
  TRY_SET(File file, File::open(folder, O_RDONLY | O_DIRECTORY));
  while (::flock(file.descriptor(), kind) != 0) {
    if (errno != EINTR) return system_failure("lock " + folder.string());
  }
  return file;
}

bool is_older(const fs::path& file, Duration age) {
  std::error_code gone;
  const auto written_at = fs::last_write_time(file, gone);
  return !gone && fs::file_time_type::clock::now() - written_at > age;
}

std::vector<fs::path> files_below(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const auto& entry : fs::recursive_directory_iterator{folder}) {
    if (std::error_code gone; entry.is_regular_file(gone)) files.push_back(entry);
  }
  return files;
}

// A pack is known by its index, whose time stays true: libgit2 touches a pack whenever it writes an object again.
bool is_pack(const fs::path& file) { return file.extension() == ".idx"; }
fs::path data_of(fs::path index) { return index.replace_extension(".pack"); }

std::optional<git_oid> loose_object(const fs::path& file) {
  const std::string sha = file.parent_path().filename().string() + file.filename().string();
  git_oid id;
  return sha.size() == GIT_OID_HEXSZ && git_oid_fromstr(&id, sha.c_str()) == 0 ? std::optional{id} : std::nullopt;
}

Result<std::vector<git_oid>> objects_in(const fs::path& file) {
  std::vector<git_oid> ids;
  if (const auto id = loose_object(file)) ids.push_back(*id);
  if (!is_pack(file) || !fs::exists(data_of(file))) return ids;
  git_odb_backend* pack = nullptr;
  TRY(check(git_odb_backend_one_pack(&pack, file.c_str())));
  const auto add = [](const git_oid* id, void* list) {
    static_cast<std::vector<git_oid>*>(list)->push_back(*id);
    return 0;
  };
  const int code = pack->foreach (pack, add, &ids);
  pack->free(pack);
  TRY(check(code));
  return ids;
}

class Pruning {
 public:
  Pruning(fs::path folder, git_repository* repository, git_odb* objects)
      : folder_(std::move(folder)), repository_(repository), objects_(objects) {}

  // The slow part comes first, with no lock. Under the lock it is done again, for what has changed meanwhile.
  Result<> run(const Strings& commits) {
    for (const auto& sha : commits) {
      if (const auto commit = find_commit(repository_, sha)) TRY(keep_with_history(*git_commit_id(*commit)));
    }
    TRY(keep_refs());
    TRY(survey_files(true));
    if (doomed_.empty()) return {};
    TRY(pack_homeless());
    TRY_SET(const File turn, lock(folder_, LOCK_EX));
    TRY(keep_refs());
    TRY(survey_files(false));
    TRY(pack_homeless());
    return remove_doomed();
  }

 private:
  struct Kept {
    const std::string* name = nullptr;  // In its tree, by which packing finds an object's like.
    bool has_home = false;              // It is in a file that stays.
  };

  struct Header {
    git_object_t type = GIT_OBJECT_INVALID;
    std::size_t size = 0;
  };

  Result<Header> header_of(const git_oid& id) const {
    Header header;
    TRY(check(git_odb_read_header(&header.size, &header.type, objects_, &id)));
    return header;
  }

  Result<> keep_with_history(const git_oid& start) {
    std::vector<git_oid> pending;
    const auto keep = [&](const git_oid* id, const char* name = "", bool leads_on = true) {
      const auto [entry, is_new] = kept_.try_emplace(*id);
      if (is_new) entry->second.name = &*names_.emplace(name).first;
      if (is_new && leads_on) pending.push_back(*id);
    };
    for (keep(&start); !pending.empty();) {
      Handle<git_object, git_object_free> object;
      TRY(check(git_object_lookup(object.out(), repository_, &pending.back(), GIT_OBJECT_ANY)));
      pending.pop_back();
      const git_object* found = object;
      if (git_object_type(found) == GIT_OBJECT_TAG) {
        keep(git_tag_target_id(reinterpret_cast<const git_tag*>(found)));
      } else if (git_object_type(found) == GIT_OBJECT_COMMIT) {
        const auto* commit = reinterpret_cast<const git_commit*>(found);
        for (unsigned i = 0; i < git_commit_parentcount(commit); ++i) keep(git_commit_parent_id(commit, i));
        keep(git_commit_tree_id(commit));
      } else if (git_object_type(found) == GIT_OBJECT_TREE) {
        const auto* tree = reinterpret_cast<const git_tree*>(found);
        for (std::size_t i = 0; i < git_tree_entrycount(tree); ++i) {
          const git_tree_entry* entry = git_tree_entry_byindex(tree, i);
          if (const auto type = git_tree_entry_type(entry); type != GIT_OBJECT_COMMIT)
            keep(git_tree_entry_id(entry), git_tree_entry_name(entry), type == GIT_OBJECT_TREE);
        }
      }
    }
    return {};
  }

  Result<> keep_refs() {
    Handle<git_reference_iterator, git_reference_iterator_free> all;
    TRY(check(git_reference_iterator_new(all.out(), repository_)));
    for (;;) {
      Handle<git_reference, git_reference_free> ref;
      const int code = git_reference_next(ref.out(), all);
      if (code == GIT_ITEROVER) return {};
      TRY(check(code));
      if (git_reference_target(ref) == nullptr) continue;
      if (git_reference_is_branch(ref) != 0) branch_tips_.insert(*git_reference_target(ref));
      TRY(keep_with_history(*git_reference_target(ref)));
    }
  }

  // Merging the same head into the same tip finds that commit here, however old, and a new run then needs it.
  bool may_be_made_again(const git_oid& id) const {
    Commit commit;
    return git_commit_lookup(commit.out(), repository_, &id) == 0 && git_commit_parentcount(commit) == 2 &&
           branch_tips_.contains(*git_commit_parent_id(commit, 0));
  }

  Result<> survey(const fs::path& file, bool may_go) {
    TRY_SET(const auto ids, objects_in(file));
    std::uintmax_t unused_bytes = 0;
    std::vector<git_oid> unused_tips;
    for (const git_oid& id : ids) {
      if (kept_.contains(id)) continue;
      TRY_SET(const Header header, header_of(id));
      unused_bytes += header.size;
      if (header.type == GIT_OBJECT_COMMIT || header.type == GIT_OBJECT_TAG) unused_tips.push_back(id);
    }
    const std::uintmax_t bytes = is_pack(file) && !ids.empty() ? fs::file_size(data_of(file)) : 0;
    const bool goes = may_go && (bytes < large_pack_bytes || unused_bytes > bytes / 10);
    // A fetch skips a commit that is here, so one that stays must keep its history.
    for (const git_oid& id : unused_tips) {
      if (!goes || may_be_made_again(id)) TRY(keep_with_history(id));
    }
    if (goes) {
      doomed_.insert(file);
      return {};
    }
    for (const git_oid& id : ids) {
      if (const auto found = kept_.find(id); found != kept_.end()) found->second.has_home = true;
    }
    return {};
  }

  Result<> survey_files(bool may_doom) {
    for (const auto& file : files_below(folder_ / "objects")) {
      const bool is_left_over = file.filename().string().contains("_git2_");  // By a killed process.
      if (!is_pack(file) && !loose_object(file) && !is_left_over) continue;
      if (surveyed_.insert(file).second) TRY(survey(file, may_doom && is_older(file, life_of_object)));
    }
    return {};
  }

  Result<> pack_homeless() {
    Handle<git_packbuilder, git_packbuilder_free> builder;
    TRY(check(git_packbuilder_new(builder.out(), repository_)));
    for (auto& [id, kept] : kept_) {
      if (!std::exchange(kept.has_home, true)) TRY(check(git_packbuilder_insert(builder, &id, kept.name->c_str())));
    }
    if (git_packbuilder_object_count(builder) == 0) return {};
    const fs::path packs = folder_ / "objects/pack";
    TRY(check(git_packbuilder_write(builder, packs.c_str(), 0, nullptr, nullptr)));
    const fs::path index = packs / fmt::format("pack-{}.idx", git_packbuilder_name(builder));
    doomed_.erase(index);  // The same objects give the same name.
    surveyed_.insert(index);
    return {};
  }

  // What stays reaches the disk first. Then the newest go first, so that a crash leaves no commit without its history.
  Result<> remove_doomed() const {
    TRY_SET(const File folder, File::open(folder_, O_RDONLY | O_DIRECTORY));
    if (::syncfs(folder.descriptor()) != 0) return system_failure("write to the disk");
    std::multimap<fs::file_time_type, fs::path, std::greater<>> by_age;
    for (const auto& file : doomed_) by_age.emplace(fs::last_write_time(file), file);
    for (const auto& [time, file] : by_age) {
      if (!is_older(file, life_of_object)) continue;  // It has been written again.
      if (is_pack(file)) fs::remove(data_of(file));
      fs::remove(file);
    }
    return {};
  }

  fs::path folder_;
  git_repository* repository_;
  git_odb* objects_;
  std::map<git_oid, Kept, ByValue> kept_;
  std::set<std::string> names_;
  std::set<git_oid, ByValue> branch_tips_;
  std::set<fs::path> surveyed_;
  std::set<fs::path> doomed_;
};

Result<> drop_old_refs(git_repository* repository, const fs::path& folder, const std::set<std::string>& needed) {
  TRY_SET(const File turn, lock(folder, LOCK_EX));
  for (const auto& file : files_below(folder / "refs")) {
    const std::string name = file.lexically_relative(folder);
    if (!name.starts_with("refs/tags/") && file.extension() != ".lock" && !needed.contains(name) &&
        is_older(file, life_of_ref))
      TRY(check(git_reference_remove(repository, name.c_str())));
  }
  return {};
}

}  // namespace

Result<File> hold_off_pruning(const fs::path& folder) { return lock(folder, LOCK_SH); }

Result<> prune(const fs::path& folder, const Needs& needs) try {
  initialise();
  RawRepository repository;
  TRY(check(git_repository_open_bare(repository.out(), folder.c_str())));
  Odb objects;
  TRY(check(git_repository_odb(objects.out(), repository)));
  TRY(drop_old_refs(repository, folder, needs.refs));
  return Pruning{folder, repository, objects}.run(needs.commits);
} catch (const fs::filesystem_error& error) {
  return fail("{}", error.what());
}

}  // namespace paddock::git
