#include "workflows/config.hpp"

#include "base/text/unicode.hpp"
#include "base/yaml/reader.hpp"

namespace paddock::workflows {
namespace {

void read_rules(yaml::Reader& reader, const yaml::Node* node, Rules& rules) {
  if (reader.mapping(node) == nullptr) return;
  for (std::size_t i = 0; i < node->keys.size(); ++i) {
    const auto& key = node->keys[i];
    const auto keywords = keywords_in(key.text);
    if (keywords.empty() || key.text.contains(',') || keywords == Strings{"all"} || keywords == Strings{"help"}) {
      reader.error(key, fmt::format("{} cannot be a rule's keywords", quote(abbreviate(key.text))),
                   R"(use words without commas, other than "all" and "help", as in "xpu test: Linux-XPU / Test")");
    }
    if (auto job = reader.string(&node->items[i]))
      rules.push_back({.job = std::move(*job), .keywords = keywords, .at = node->items[i].at});
  }
}

void read_policy(yaml::Reader& reader, Config& config) {
  const auto* root = reader.mapping(
      reader.root(), {"trust", "rerun", "welcome", "template", "approvals", "skip", "quarantine", "report"});
  if (const auto trust = reader.choice(yaml::child(root, "trust"), {"writers", "contributors", "everyone"})) {
    config.trust = *trust == "everyone"       ? Trust::everyone
                   : *trust == "contributors" ? Trust::contributors
                                              : Trust::writers;
  }
  read_rules(reader, yaml::child(reader.mapping(yaml::child(root, "rerun"), {"rules"}), "rules"), config.rules);
  config.quarantine = read_quarantine(reader, yaml::child(root, "quarantine"));
  config.report = reader.boolean(yaml::child(root, "report")).value_or(config.report);
  config.policy = read_pull_policy(reader, root);
}

}  // namespace

void read_config(yaml::Reader& reader, Config& config) {
  const auto has = [&](std::string_view key) { return yaml::child(reader.root(), key) != nullptr; };
  // A stray `jobs` must not switch a policy off.
  if (has("jobs") && !has("template") && !has("approvals")) {
    std::ranges::move(read_rerun_workflow(reader), std::back_inserter(config.rules));
  } else {
    read_policy(reader, config);
  }
}

Result<Config> parse_config(std::span<const SourceFile> files) {
  Config config;
  std::string mistakes;
  for (const auto& file : files) {
    yaml::Reader reader{file};
    read_config(reader, config);
    auto errors = reader.diagnostics();
    std::erase_if(errors, [](const Diagnostic& d) { return d.severity != Diagnostic::Severity::error; });
    mistakes += render(errors, file);
  }
  if (!mistakes.empty()) return fail("{}", trim(mistakes));
  return config;
}

}  // namespace paddock::workflows
