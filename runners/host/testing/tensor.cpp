#include "runners/host/testing/tensor.hpp"

#include "base/text/shell.hpp"
#include "runners/host/worker/file_search.hpp"

namespace paddock::testing {
namespace {

class Tensor final : public Framework {
 public:
  Tensor(Setup setup, Comparison comparison, std::string patterns, tensor::Variants variants)
      : Framework(std::move(setup)),
        comparison_(std::move(comparison)),
        patterns_(std::move(patterns)),
        variants_(variants) {}

  Result<std::unique_ptr<Worker>> collect(const Environment& /*environment*/, const Wait& /*wait*/) override {
    const fs::path& folder = setup_.command.folder;
    TRY_SET(const auto paths, host::find_files(folder, patterns_));
    std::vector<SourceFile> files;
    for (const auto& path : paths) {
      TRY_SET(std::string text, read_file(path, tensor::max_list_bytes));
      files.push_back({path.lexically_proximate(folder), std::move(text)});
    }
    const auto read = tensor::read_cases(files, variants_, [&](std::string_view line, bool is_derived) {
      if (catalog.size() > protocol::max_cases) return;  // Enough for the pool to refuse.
      catalog.add(line);
      listed_ += is_derived ? 0 : 1;
      libraries_.insert(library_of(line));
    });
    if (!read) return fail("{}", read.error().message);
    return nullptr;
  }

  Result<std::unique_ptr<Worker>> make_worker(const Environment& environment) override {
    return start_tensor_worker(setup_, comparison_, libraries_, environment,
                               [this](CaseId id) { return tensor_request(catalog.name(id), id >= listed_); });
  }

  void complete(CaseId id, CaseResult& result) override {
    result.group = tensor::operator_of(catalog.name(id));
    if (result.outcome != Outcome::failed) return;
    Strings words{"paddock", "case", "--python", setup_.command.run};
    words.insert(words.end(), {"--device", comparison_.device, "--reference", comparison_.reference});
    if (!comparison_.mapping.empty()) words.insert(words.end(), {"--mapping", comparison_.mapping});
    if (id >= listed_) words.emplace_back("--derived");
    words.push_back(catalog.name(id));
    result.reproduce = setup_.command.within_folder(shell_words(words));
  }

 private:
  Comparison comparison_;
  std::string patterns_;
  tensor::Variants variants_;
  std::set<std::string> libraries_;
  CaseId listed_ = 0;  // The derived cases follow these.
};

}  // namespace

Result<Comparison> choose_comparison(const std::string& device, const std::string& reference, std::string mapping) {
  Comparison chosen{ascii_lower(device), reference.empty() ? "cpu" : ascii_lower(reference), std::move(mapping)};
  if (!std::set<std::string>{"cpu", "gpu", "xpu", "npu"}.contains(chosen.device))
    return fail("the device must be cpu, gpu, xpu or npu, not {}", quote(device));
  if (!std::set<std::string>{"cpu", "torch", "numpy", "none"}.contains(chosen.reference))
    return fail("the reference must be cpu, torch, numpy or none, not {}", quote(reference));
  if (chosen.reference == chosen.device) chosen.reference = "none";
  return chosen;
}

Result<std::unique_ptr<LineWorker>> start_tensor_worker(const Setup& setup, const Comparison& comparison,
                                                        const std::set<std::string>& libraries, Environment environment,
                                                        LineWorker::Describe describe) {
  const Json options{{"device", comparison.device},
                     {"reference", comparison.reference},
                     {"mapping", comparison.mapping},
                     {"libraries", libraries}};
  const Strings arguments{"-m", "paddock_tensor", dump_json(options)};
  return LineWorker::launch(launch_python(setup.command, arguments, std::move(environment), setup.modules),
                            setup.limits, std::move(describe));
}

Result<Json> tensor_request(const std::string& line, bool is_derived) {
  Json request{{"name", line}, {"derived", is_derived}};
  TRY_SET(request["call"], tensor::describe_call(line));
  return request;
}

std::string library_of(std::string_view line) {
  const std::string_view name = tensor::operator_of(line);
  return std::string{name.substr(0, name.find('.'))};
}

std::unique_ptr<Framework> make_tensor(Setup setup, Comparison comparison, std::string patterns,
                                       tensor::Variants variants) {
  return std::make_unique<Tensor>(std::move(setup), std::move(comparison), std::move(patterns), variants);
}

}  // namespace paddock::testing
