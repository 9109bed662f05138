#include "runners/host/testing/framework.hpp"
#include "runners/host/testing/line_worker.hpp"

// The other half is python/paddock_pytest.py.
namespace paddock::testing {
namespace {

// A command with pytest's options and without its paths, if `run` is plain enough to take them out of.
std::string without_paths(std::string run, const Json& paths) {
  constexpr const char* otherwise = "python3 -m pytest";
  const auto program = run.find("pytest");
  if (program == std::string::npos || run.contains('\n') || run.find_first_of("|;&<>#", program) != std::string::npos)
    return otherwise;
  run += ' ';
  for (const Json& path : paths) {
    const std::string word = fmt::format(" {} ", text_at(path, {}));
    const auto at = run.rfind(word);
    if (at == std::string::npos || at < program) return otherwise;
    run.replace(at, word.size(), " ");
  }
  return std::string{trim(run)};
}

class Pytest final : public Framework {
 public:
  using Framework::Framework;

  Result<std::unique_ptr<Worker>> collect(const Environment& environment, const Wait& wait) override {
    TRY_SET(auto worker, start(environment, "list"));
    TRY_SET(const Json ready, worker->await_ready(wait));
    for (const Json& name : json_at(ready, {"cases"})) catalog.add(text_at(name, {}));
    root_ = text_at(ready, {"root"});
    for_one_case_ = setup_.command;
    for_one_case_.run = without_paths(setup_.command.run, json_at(ready, {"paths"}));
    return worker;
  }

  bool collects_in_each_worker() const override { return true; }

  Result<std::unique_ptr<Worker>> make_worker(const Environment& environment) override {
    return start(environment, "run");
  }

  void complete(CaseId id, CaseResult& result) override {
    if (result.outcome == Outcome::failed) result.reproduce = for_one_case_.line({root_ + catalog.name(id)});
  }

 private:
  Result<std::unique_ptr<LineWorker>> start(Environment environment, const char* role) {
    std::string& plugins = environment["PYTEST_PLUGINS"];
    plugins += plugins.empty() ? "paddock_pytest" : ",paddock_pytest";
    environment["PADDOCK_PYTEST"] = role;
    return LineWorker::launch(launch_python(setup_.command, {}, std::move(environment), setup_.modules), setup_.limits,
                              [this](CaseId id) { return Json{{"name", catalog.name(id)}}; });
  }

  Command for_one_case_;
  std::string root_;  // The way from where pytest runs to where its names start.
};

}  // namespace

std::unique_ptr<Framework> make_pytest(Setup setup) { return std::make_unique<Pytest>(std::move(setup)); }

}  // namespace paddock::testing
