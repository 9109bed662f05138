#include <re2/re2.h>

#include "runners/host/testing/framework.hpp"

// The binary is as its authors built it. So a process gets its cases as a filter, and what it prints tells which runs.
namespace paddock::testing {
namespace {

constexpr std::size_t max_batch = 4096;  // Each process registers every case of the program before it runs its own.
constexpr std::size_t max_filter_bytes = 100'000;  // Linux takes 128 KiB in one argument.
constexpr std::string_view run_mark = "[ RUN      ] ";

// Shared by a step's processes.
struct Batches {
  std::size_t size = 1;
  std::size_t limit = max_batch;
};

Environment without_sharding(Environment environment) {
  for (const char* name : {"GTEST_TOTAL_SHARDS", "GTEST_SHARD_INDEX", "GTEST_BRIEF"}) environment.erase(name);
  return environment;
}

bool is_disabled(std::string_view name) {
  return name.starts_with("DISABLED_") || name.contains(".DISABLED_") || name.contains("/DISABLED_");
}

// "Suite." and under it "  Test", each perhaps with "  # its parameter", among whatever else the program prints.
Strings read_listing(const std::string& listing) {
  static const RE2 entry{R"((?m)^(  )?(\S.*?)(?:  # .*)?\r?$)", RE2::Latin1};
  Strings names;
  std::string suite;
  bool is_interrupted = false;  // What is indented may now belong to the program's own line.
  re2::StringPiece rest{listing};
  for (std::string indent, text; RE2::FindAndConsume(&rest, entry, &indent, &text);) {
    if (indent.empty()) {
      is_interrupted = !text.ends_with('.');
      if (!is_interrupted) suite = text;
    } else if (!suite.empty() && (!is_interrupted || text.find_first_of(" \t:") == std::string::npos)) {
      names.push_back(suite + text);
    }
  }
  return names;
}

// A filter has no escapes, and these two part its patterns.
std::string pattern_for(std::string name) {
  std::ranges::replace_if(name, [](char c) { return c == ':' || c == '-'; }, '?');
  return name;
}

bool is_failure(std::string_view line) { return trim(line).ends_with(": Failure"); }

// What follows "file:line: Failure", or "Skipped".
std::string message_after(std::string_view output, std::string_view mark) {
  const auto at = output.find(mark);
  if (at == std::string_view::npos) return {};
  const Strings lines = split(output.substr(at + mark.size(), 1000), "\n");
  return join(std::span{lines}.first(std::min<std::size_t>(lines.size(), 3)), " ");
}

class Batch final : public Worker {
 public:
  Batch(const Setup& setup, const Catalog& catalog, Batches& batches, Environment environment)
      : Worker(setup.limits),
        command_(setup.command),
        catalog_(catalog),
        batches_(batches),
        environment_(without_sharding(std::move(environment))) {}

  std::size_t room() const override { return by_name_.empty() ? std::min(batches_.size, batches_.limit) : 0; }

  Result<> take(std::span<const CaseId> cases) override {
    Strings patterns;
    for (const CaseId id : cases) {
      held_.push_back(id);
      by_name_[catalog_.name(id)] = id;
      patterns.push_back(pattern_for(catalog_.name(id)));
    }
    // The last of a repeated flag wins.
    Strings flags{"--gtest_filter=" + join(patterns, ":"), "--gtest_color=no", "--gtest_repeat=1",
                  "--gtest_print_time=1"};
    if (command_.run.contains("gtest_brief")) flags.emplace_back("--gtest_brief=0");  // Before 1.11 there is none.
    return start(command_.launch(flags, environment_));
  }

 private:
  void on_line(std::string_view line) override {
    // A mark may follow output that lacks its line break.
    if (const auto at = line.rfind(run_mark); !running_ && at != std::string_view::npos) {
      const auto found = by_name_.find(trim(line.substr(at + run_mark.size())));
      if (found != by_name_.end() && std::ranges::find(held_, found->second) != held_.end())
        return on_run(found->second);
    }
    if (running_) return on_line_in_case(line);
    static const RE2 heading{R"(\[-{10}\] \d+ tests? from ([^\r\n]+?)(, where .*)?\r?\n$)"};
    const bool is_mark = line.contains("[----------]") || line.contains("[==========]");
    if (is_mark) {
      report_outside_failure();
      set_up_failure_.clear();
      suite_.clear();
      in_set_up_ = RE2::PartialMatch(re2::StringPiece{line.data(), line.size()}, heading, &suite_);
      if (in_set_up_) output_.take();
    }
    output_.add(line);
    failed_outside_ |= is_failure(line);
    skipped_outside_ |= trim(line).ends_with(": Skipped");
    has_summary_ |= is_mark && line.contains(" ran.");
  }

  void on_run(CaseId id) {
    if (in_set_up_ && std::exchange(failed_outside_, false)) set_up_failure_ = output_.text();
    report_outside_failure();
    in_set_up_ = false;
    output_.take();
    begin_case(id);
  }

  void on_line_in_case(std::string_view line) {
    static constexpr std::pair<std::string_view, Outcome> marks[] = {
        {"[       OK ] ", Outcome::passed}, {"[  FAILED  ] ", Outcome::failed}, {"[  SKIPPED ] ", Outcome::skipped}};
    const std::string& name = catalog_.name(*running_);
    for (const auto& [mark, outcome] : marks) {
      const auto at = line.find(mark);
      const auto rest = at == std::string_view::npos ? "" : line.substr(at + mark.size());
      if (!rest.starts_with(name + " (") && !rest.starts_with(name + ", where")) continue;
      output_.add(line.substr(0, at));
      CaseResult result{.outcome = outcome, .milliseconds = unmeasured, .output = set_up_failure_ + output_.take()};
      if (!set_up_failure_.empty()) result.outcome = Outcome::failed;
      result.reason = (set_up_failure_.empty() ? "" : "in its suite's set-up: ") +
                      message_after(result.output, result.outcome == Outcome::failed ? ": Failure\n" : ": Skipped\n");
      // As --gtest_fail_fast does to all that follow a failure. They go to another process.
      if (any_failed_ && result.outcome == Outcome::skipped && result.reason.empty()) return leave_case();
      // Several cases' lines can come at once, so the process's own figure is the better one.
      static const RE2 time{R"(\((\d{1,12}) ms\)\s*$)"};
      if (RE2::PartialMatch(re2::StringPiece{rest.data(), rest.size()}, time, &result.milliseconds))
        in_cases_ += Duration{result.milliseconds};
      any_failed_ |= result.outcome == Outcome::failed;
      ++finished_;
      return end_case(std::move(result));
    }
    output_.add(line);
  }

  void report_outside_failure() {
    if (!std::exchange(failed_outside_, false)) return;
    any_failed_ = true;
    events_.emplace_back(Error{"GoogleTest reports a failure outside any case\n" + output_.text()});
  }

  void on_exit(const Exit& exit) override {
    if (running_) return blame(exit);
    if (!has_summary_ || exit.timed_out) kill_group();
    if (in_set_up_) {
      settle([&](const std::string& name) { return name.starts_with(suite_ + "."); },
             {.reason = "in its suite's set-up: " + exit.reason, .output = output_.text()});
      if (finished_ > 0) return;
    }
    report_outside_failure();
    const bool is_sound = has_summary_ && (exit.is_clean() || (exit.code == 1 && any_failed_));
    if (is_sound) settle(is_disabled, {.outcome = Outcome::skipped, .reason = "disabled"});
    if (is_sound && !any_failed_ && skipped_outside_ && finished_ == 0) {
      settle([](const std::string&) { return true; },
             {.outcome = Outcome::skipped, .reason = "a global environment skips every case"});
    }
    if (finished_ == 0) {
      false_start_ =
          fmt::format("the program ran none of its cases, and ended with {}\n{}", exit.reason, output_.text());
    } else if (!is_sound) {
      events_.emplace_back(
          Error{fmt::format("the program ended outside any case, with {}\n{}", exit.reason, output_.text())});
    }
    resize_batches();
  }

  // Gives a result to cases that never started.
  void settle(const std::function<bool(const std::string&)>& chooses, const CaseResult& result) {
    for (const CaseId id : std::deque{held_}) {
      if (!chooses(catalog_.name(id))) continue;
      events_.emplace_back(Started{id});
      report(id, result);
      ++finished_;
    }
  }

  // Large enough that starting takes a twentieth of the time, and no larger, since a batch cannot be shared out again.
  void resize_batches() {
    const auto overhead = std::max<Clock::duration>(Clock::now() - born_ - in_cases_, 1ms);
    const auto worth = static_cast<std::size_t>(20 * overhead * finished_ / std::max<Duration>(in_cases_, 1ms));
    batches_.size = std::clamp<std::size_t>(worth, 1, std::max(8 * finished_, batches_.size));
  }

  const Command& command_;
  const Catalog& catalog_;
  Batches& batches_;
  Environment environment_;
  std::map<std::string, CaseId, std::less<>> by_name_;
  Clock::time_point born_ = Clock::now();
  Duration in_cases_{0};
  std::size_t finished_ = 0;
  std::string suite_;
  std::string set_up_failure_;  // The output of that suite's.
  bool in_set_up_ = false;
  bool failed_outside_ = false;
  bool skipped_outside_ = false;
  bool any_failed_ = false;
  bool has_summary_ = false;
};

class GoogleTest final : public Framework {
 public:
  using Framework::Framework;

  Result<std::unique_ptr<Worker>> collect(const Environment& environment, const Wait& wait) override {
    const auto launch = setup_.command.launch({"--gtest_list_tests"}, without_sharding(environment));
    TRY_SET(const std::string listing, output_of(launch, setup_.limits, wait));
    for (const std::string& name : read_listing(listing)) {
      catalog.add(name);
      batches_.limit = std::clamp<std::size_t>(max_filter_bytes / (name.size() + 1), 1, batches_.limit);
    }
    return nullptr;
  }

  Result<std::unique_ptr<Worker>> make_worker(const Environment& environment) override {
    return std::make_unique<Batch>(setup_, catalog, batches_, environment);
  }

  void complete(CaseId id, CaseResult& result) override {
    if (result.outcome == Outcome::failed)
      result.reproduce = setup_.command.line({"--gtest_filter=" + pattern_for(catalog.name(id))});
  }

 private:
  Batches batches_;
};

}  // namespace

std::unique_ptr<Framework> make_gtest(Setup setup) { return std::make_unique<GoogleTest>(std::move(setup)); }

}  // namespace paddock::testing
