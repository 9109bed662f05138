#include "base/git/recent_refs.hpp"

#include <git2/sys/refdb_backend.h>
#include <git2/sys/refs.h>
#include <git2/sys/repository.h>

#include <algorithm>

#include "base/system/file.hpp"

namespace paddock::git {
namespace {

constexpr std::size_t most_noted = 20;  // libgit2 names so many commits in its first round.

struct Ref {
  std::string name;
  git_oid target;
};

// libgit2 gives the iterator's constructor no argument of ours.
thread_local std::vector<Ref> refs_to_list;

struct Listing : git_reference_iterator {
  Listing() : git_reference_iterator{} {
    next = [](git_reference** out, git_reference_iterator* self) -> int {
      const Ref* ref = advance(self);
      if (ref == nullptr) return GIT_ITEROVER;
      *out = git_reference__alloc(ref->name.c_str(), &ref->target, nullptr);
      return *out == nullptr ? GIT_ERROR : GIT_OK;
    };
    next_name = [](const char** out, git_reference_iterator* self) -> int {
      const Ref* ref = advance(self);
      if (ref == nullptr) return GIT_ITEROVER;
      *out = ref->name.c_str();
      return GIT_OK;
    };
    free = [](git_reference_iterator* self) { delete static_cast<Listing*>(self); };
  }

  static const Ref* advance(git_reference_iterator* self) {
    std::size_t& place = static_cast<Listing*>(self)->listed;
    return place < refs_to_list.size() ? &refs_to_list[place++] : nullptr;
  }

  std::size_t listed = 0;
};

fs::path notes_of(git_repository* repository) { return fs::path{git_repository_path(repository)} / "recent-refs"; }

Strings noted_in(git_repository* repository) { return split(read_file(notes_of(repository)).value_or(""), "\n"); }

// Those of both lists that exist, each once.
std::vector<Ref> look_up(git_repository* repository, const Strings& first, const Strings& then) {
  std::vector<Ref> refs;
  for (const Strings* names : {&first, &then}) {
    for (const auto& name : *names) {
      git_oid target;
      if (std::ranges::count(refs, name, &Ref::name) == 0 &&
          git_reference_name_to_id(&target, repository, name.c_str()) == 0)
        refs.push_back({name, target});
    }
  }
  return refs;
}

}  // namespace

Result<RawRepository> open_with_recent_refs(git_repository* repository, const Strings& wanted) {
  RawRepository view;
  TRY(check(git_repository_open_bare(view.out(), git_repository_path(repository))));
  if (std::ranges::any_of(wanted, [](const auto& ref) { return ref.ends_with('*'); })) return view;
  refs_to_list = look_up(repository, wanted, noted_in(repository));
  if (refs_to_list.empty()) return view;

  Handle<git_refdb, git_refdb_free> refs;
  TRY(check(git_refdb_new(refs.out(), view)));
  git_refdb_backend* files = nullptr;
  TRY(check(git_refdb_backend_fs(&files, view)));
  files->iterator = [](git_reference_iterator** out, git_refdb_backend*, const char*) {
    *out = new Listing;
    return 0;
  };
  TRY(check(git_refdb_set_backend(refs, files)));
  TRY(check(git_repository_set_refdb(view, refs)));
  return view;
}

void note_recent_refs(git_repository* repository, const Strings& fetched) {
  Strings names;
  for (Ref& ref : look_up(repository, fetched, noted_in(repository))) names.push_back(std::move(ref.name));
  names.resize(std::min(names.size(), most_noted));
  // A backup may hold a link to the old file. Without the notes, the next fetch is only slower.
  std::error_code ignored;
  fs::remove(notes_of(repository), ignored);
  std::ignore = write_file(notes_of(repository), join(names, "\n"));
}

}  // namespace paddock::git
