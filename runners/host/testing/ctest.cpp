#include <re2/re2.h>

#include "runners/host/testing/ctest_plan.hpp"

// ctest itself runs each case, so that all of a test's own properties hold. What lies between tests is in CtestPlan.
namespace paddock::testing {
namespace {

// Tests by number, whatever `run` selects: the union of this range and of no name.
Strings only(const std::string& range, std::initializer_list<std::string> more) {
  Strings arguments{"-U", "-R", "^$", "-I", range, "-FA", ".*"};
  arguments.insert(arguments.end(), more);
  return arguments;
}

class OneTest final : public Worker {
 public:
  OneTest(const Setup& setup, CtestPlan& plan, Environment environment)
      : Worker(setup.limits), command_(setup.command), plan_(plan), environment_(std::move(environment)) {}

  std::size_t room() const override { return prefix_.empty() ? 1 : 0; }

  Result<> take(std::span<const CaseId> cases) override {
    const CaseId id = cases.front();
    CtestPlan::Test& test = plan_.tests[id];
    prefix_ = fmt::format("{}: ", test.number);
    held_.push_back(id);
    test.is_running = true;
    if (!test.is_disabled) plan_.locks.insert(test.locks.begin(), test.locks.end());
    auto known = result_without_running(id);
    if (!known) TRY(start(command_.launch(only(fmt::format("{0},{0}", test.number), {"-V"}), environment_)));
    begin_case(id);
    if (known) end_case(std::move(*known));
    ended_ = known.has_value();
    return {};
  }

 private:
  std::optional<CaseResult> result_without_running(CaseId id) {
    const CtestPlan::Test& test = plan_.tests[id];
    if (test.is_disabled) return CaseResult{.outcome = Outcome::skipped, .reason = "disabled"};
    if (const auto* set_up = plan_.failed_set_up_of(id))
      return CaseResult{.reason = fmt::format("its fixture's set-up {} failed", set_up->name),
                        .output = set_up->result->output};
    const auto cards = std::ssize(split(environment_["PADDOCK_CARDS"], ","));
    if (cards == 0 || cards >= test.turn.cards) return std::nullopt;
    return CaseResult{.reason =
                          "it needs 2 cards and the job has 1; ask for more in runs-on, or add -LE RUN_TYPE=DIST"};
  }

  // With -V, the test's own lines start with its number.
  void on_line(std::string_view line) override {
    static const RE2 status{R"(^\s*(?:\d+/\d+ )?Test +#\d+: .*(?:   (Passed)|\*\*\*(.*?)) +[\d.]+ sec\s*$)",
                            RE2::Latin1};
    std::string passed;
    std::string other;
    if (line.starts_with(prefix_)) {
      output_.add(line.substr(prefix_.size()));
    } else if (RE2::PartialMatch(re2::StringPiece{line.data(), line.size()}, status, &passed, &other)) {
      if (status_.empty() || status_ == "Passed") status_ = passed + other;  // --repeat must not hide a failure.
    } else {
      own_output_.add(line);
    }
  }

  void on_exit(const Exit& exit) override {
    if (exit.timed_out) return blame(exit);
    CaseResult result{.milliseconds = unmeasured, .reason = join(split(status_, " "), " ")};
    if (exit.is_clean() && (status_ == "Passed" || status_ == "Skipped")) {
      result.outcome = status_ == "Passed" ? Outcome::passed : Outcome::skipped;
      return end_case(std::move(result));  // What a set-up has started lives on.
    }
    kill_group();
    result.output = output_.take();
    if (status_.starts_with("Exception")) result.reason = "crash" + result.reason.substr(std::size("Exception") - 1);
    if (status_.starts_with("Timeout")) result.reason = "timeout: past ctest's own limit";
    if (status_.empty() || status_ == "Passed" || status_.starts_with("Not Run")) {
      result.reason =
          fmt::format("ctest gave {} and {}", exit.reason, status_.empty() ? "no result" : quote(result.reason));
      result.output += own_output_.text();
    }
    end_case(std::move(result));
  }

  const Command& command_;
  CtestPlan& plan_;
  Environment environment_;
  std::string prefix_;
  std::string status_;
  Tail own_output_;
};

class Ctest final : public Framework {
 public:
  using Framework::Framework;

  Result<std::unique_ptr<Worker>> collect(const Environment& environment, const Wait& wait) override {
    const auto list = [&](const Strings& arguments) -> Result<Json> {
      TRY_SET(const std::string text, output_of(setup_.command.launch(arguments, environment), setup_.limits, wait));
      // `run` may print lines of its own around it.
      const auto start = text.starts_with("{\n") ? 0 : text.rfind("\n{\n");
      const auto end = text.rfind("\n}");
      if (start < end && end != std::string::npos)
        return parse_json(std::string_view{text}.substr(start, end + 2 - start));
      return fail("ctest gave no list of tests; `run` must end in a call of ctest 3.14 or later\n{}", text);
    };
    TRY_SET(const Json selected, list({"--show-only=json-v1"}));
    TRY_SET(const Json all, list(only("1,,1", {"--show-only=json-v1"})));
    TRY_SET(plan_, CtestPlan::read(selected, all));
    for (const auto& test : plan_.tests) catalog.add(test.name);
    return nullptr;
  }

  Result<std::unique_ptr<Worker>> make_worker(const Environment& environment) override {
    return std::make_unique<OneTest>(setup_, plan_, environment);
  }

  void complete(CaseId id, CaseResult& result) override {
    CtestPlan::Test& test = plan_.tests[id];
    if (!test.is_disabled) {
      for (const auto& lock : test.locks) plan_.locks.erase(lock);
    }
    test.is_running = false;
    test.result = {.outcome = result.outcome, .output = test.sets_up.empty() ? "" : result.output};
    if (result.outcome != Outcome::failed) return;
    std::string pattern = test.name;
    static const RE2 special{R"([][\\^$.|?*+()])"};
    RE2::GlobalReplace(&pattern, special, R"(\\\0)");
    result.reproduce = setup_.command.line({"--output-on-failure", "-R", fmt::format("^{}$", pattern)});
  }

  bool is_case(CaseId id) const override { return plan_.tests[id].is_case; }
  std::optional<Turn> turn_for(CaseId id) const override { return plan_.turn_for(id); }
  std::optional<CaseId> next_clean_up() const override { return plan_.next_clean_up(); }

 private:
  CtestPlan plan_;
};

}  // namespace

std::unique_ptr<Framework> make_ctest(Setup setup) { return std::make_unique<Ctest>(std::move(setup)); }

}  // namespace paddock::testing
