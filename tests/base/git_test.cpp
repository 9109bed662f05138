#include <gmock/gmock.h>

#include <future>

#include "base/git/change.hpp"
#include "base/git/handle.hpp"
#include "base/git/prune.hpp"
#include "base/git/repository.hpp"
#include "base/system/capture.hpp"
#include "tests/temporary_folder.hpp"

namespace paddock::git {
namespace {

using testing::HasSubstr;

// A bare repository, written and checked with git itself.
class Mirror : public testing::Test {
 protected:
  Mirror() { shell("git init --quiet --bare --template= --initial-branch=main ."); }

  std::string shell(const std::string& script) const {
    const Environment variables{
        {"PATH", environment_variable("PATH")}, {"GIT_CONFIG_NOSYSTEM", "1"}, {"GIT_AUTHOR_NAME", "a"},
        {"GIT_AUTHOR_EMAIL", "a@localhost"},    {"GIT_COMMITTER_NAME", "a"},  {"GIT_COMMITTER_EMAIL", "a@localhost"}};
    const Captured ran = capture({{"sh", "-ec", script}, variables, folder.path}, 1min).value();
    EXPECT_EQ(ran.code, 0) << script << "\n" << ran.output;
    return std::string{trim(ran.output)};
  }

  // Adds a file of random bytes.
  std::string commit(const std::string& parent, int bytes = 100) const {
    return shell(fmt::format(
        "blob=$(head -c {} /dev/urandom | git hash-object -w --stdin); parent={}; "
        "tree=$({{ ${{parent:+git ls-tree $parent}}; printf '100644 blob %s\\t%s\\n' $blob $blob; }} | git mktree); "
        "git commit-tree -m change ${{parent:+-p $parent}} $tree",
        bytes, parent));
  }

  void point(const std::string& ref, const std::string& sha) const { shell("git update-ref " + ref + " " + sha); }

  void pack_loose_objects() const {
    shell(
        "find objects/?? -type f | sed 's|objects/||; s|/||' | git pack-objects -q objects/pack/pack; rm -r "
        "objects/??");
  }

  void age() const { shell("find . -type f -exec touch -d '8 days ago' {} +"); }
  bool has(const std::string& sha) const { return Repository::open(folder.path)->resolve(sha).has_value(); }
  std::string files() const { return shell("find objects -type f | sort"); }

  // Every commit that is left has all of its history, whether or not a ref leads to it.
  void expect_whole() const {
    shell(
        "git fsck --no-dangling; git cat-file --batch-all-objects --batch-check | grep commit | cut -c-40 | "
        "git rev-list --objects --stdin");
  }

  TemporaryFolder folder;
};

TEST_F(Mirror, PruningKeepsOnlyWhatIsNeededOrNew) {
  const auto root = commit("");
  const auto tagged = commit(root);
  const auto closed = commit(root);
  pack_loose_objects();
  const auto of_run = commit(root);
  const auto built_on = commit(root);
  const auto deleted = commit(root);
  point("refs/heads/main", root);
  point("refs/heads/deleted", deleted);
  point("refs/pull/1/head", closed);
  shell("git tag -m note v1 " + tagged + "; touch objects/pack/pack_git2_cut_short");
  age();
  const auto fresh = commit(built_on);

  ASSERT_TRUE(prune(folder.path, {{"refs/heads/main"}, {of_run, std::string(40, 'a')}}));
  for (const auto& sha : {root, tagged, of_run, built_on, fresh}) EXPECT_TRUE(has(sha));
  for (const auto& sha : {closed, deleted}) EXPECT_FALSE(has(sha));
  EXPECT_EQ(shell("git for-each-ref --format='%(refname)'"), "refs/heads/main\nrefs/tags/v1");
  EXPECT_EQ(shell("ls objects/pack | wc -l"), "2");
  expect_whole();
}

TEST_F(Mirror, PruningAgainLosesNothing) {
  const auto root = commit("");
  point("refs/tags/v1", root);
  for (int round = 0; round < 3; ++round) {
    age();
    ASSERT_TRUE(prune(folder.path, {}));
    EXPECT_TRUE(has(root));
  }
  expect_whole();
}

TEST_F(Mirror, PruningKeepsWhatAFetchOfAllBranchesHasJustSeen) {
  const auto tip = commit("");
  point("refs/heads/release/1", tip);
  const TemporaryFolder copy;
  const auto fetch = [&] { return Repository::open(copy.path)->fetch({folder.path}, {"refs/heads/*"}); };
  ASSERT_TRUE(fetch());
  shell(fmt::format("find '{}' -type f -exec touch -d '8 days ago' {{}} +", copy.path.string()));
  ASSERT_TRUE(fetch());
  ASSERT_TRUE(prune(copy.path, {}));
  EXPECT_EQ(Repository::open(copy.path)->resolve("refs/heads/release/1"), tip);
}

TEST_F(Mirror, ALargePackStaysUntilMuchOfItIsUnused) {
  const auto large = commit("", 5 << 20);
  point("refs/heads/main", large);
  point("refs/tags/v1", commit(""));
  const auto unused = commit(commit(large));
  pack_loose_objects();
  age();
  const std::string before = files();
  ASSERT_TRUE(prune(folder.path, {{"refs/heads/main"}}));
  EXPECT_EQ(files(), before);
  ASSERT_TRUE(prune(folder.path, {}));
  EXPECT_FALSE(has(large) || has(unused));
  expect_whole();
}

TEST_F(Mirror, AMergeStaysWhileItCouldBeMadeAgain) {
  const auto root = commit("");
  const auto base = commit(root);
  const auto merge = Repository::open(folder.path)->merge(base, commit(root))->commit;
  point("refs/heads/main", base);
  age();
  ASSERT_TRUE(prune(folder.path, {{"refs/heads/main"}}));
  EXPECT_TRUE(has(merge));
  point("refs/heads/main", commit(base));
  age();
  ASSERT_TRUE(prune(folder.path, {{"refs/heads/main"}}));
  EXPECT_FALSE(has(merge));
}

TEST_F(Mirror, ADamagedOneLosesNothingMore) {
  const auto root = commit("");
  point("refs/tags/v1", commit(root));
  fs::remove(folder.path / "objects" / root.substr(0, 2) / root.substr(2));
  age();
  const std::string before = files();
  EXPECT_FALSE(prune(folder.path, {}));
  EXPECT_EQ(files(), before);
}

TEST_F(Mirror, PruningWaitsForThoseWhoUseIt) {
  const auto old = commit("");
  age();
  std::future<Result<>> pruned;
  {
    const auto in_use = Repository::open(folder.path);
    pruned = std::async(std::launch::async, [&] { return prune(folder.path, {}); });
    EXPECT_EQ(pruned.wait_for(100ms), std::future_status::timeout);
    point("refs/pull/1/head", old);
  }
  EXPECT_TRUE(pruned.get());
  EXPECT_TRUE(has(old));
}

TEST_F(Mirror, ATreeOfTooManyOrTooDeepPathsIsRefused) {
  const auto root = commit("");
  const auto mirror = Repository::open(folder.path).value();
  const auto nested = [&](int names, int levels) {
    return shell(fmt::format(
        "tree=$(git rev-parse {0}^{{tree}}); for level in $(seq {1}); do "
        "tree=$(seq -f \"040000 tree $tree\t%g\" {2} | git mktree); done; git commit-tree -m a -p {0} $tree",
        root, levels, names));
  };
  const auto vast = nested(100, 5);
  for (const Error& error : {mirror.merge(root, vast).error(), mirror.changes(root, vast, true).error(),
                             mirror.changed_paths(root, vast).error(), mirror.paths_in(vast).error()})
    EXPECT_THAT(error.message, HasSubstr("over 1000000 files and folders"));
  EXPECT_THAT(mirror.merge(root, nested(1, 201)).error().message, HasSubstr("over 200 deep"));
}

TEST_F(Mirror, AFetchPastItsLimitIsRefusedForGood) {
  point("refs/heads/main", commit("", 3 << 20));
  const TemporaryFolder copy;
  ASSERT_TRUE(Repository::open(copy.path));
  RawRepository into;
  ASSERT_EQ(git_repository_open_bare(into.out(), copy.path.c_str()), 0);
  const Error error = fetch_within(into, {folder.path}, {"refs/heads/main"}, 1 << 20).error();
  EXPECT_THAT(error.message, HasSubstr("over 1 MiB"));
  EXPECT_FALSE(error.transient);
  EXPECT_TRUE(fs::is_empty(copy.path / "objects/pack"));
  EXPECT_TRUE(fetch_within(into, {folder.path}, {"refs/heads/main"}, 4 << 20));
}

}  // namespace
}  // namespace paddock::git
