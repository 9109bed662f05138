#include "runners/host/testing/junit.hpp"

#include <pugixml.hpp>

namespace paddock::testing {
namespace {

using protocol::CaseResult;
using Outcome = CaseResult::Outcome;
using Node = pugi::xml_node;

constexpr int max_depth = 100;

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view other) { return equals_ignoring_case(word, other); });
}

Node child_named(Node parent, std::initializer_list<std::string_view> names) {
  return parent.find_child([&](Node child) { return is_one_of(child.name(), names); });
}

// Writers split CDATA where the text holds its end mark.
std::string text_of(Node node) {
  std::string text;
  for (const Node part : node.children()) text += part.value();
  return text;
}

std::string message_of(Node node) {
  const std::string_view message = trim(node.attribute("message").value());
  return std::string{message.empty() ? trim(text_of(node)) : message};
}

std::string output_of(Node node) {
  Strings parts;
  for (const char* name : {"system-out", "system-err", "failure", "error"}) {
    for (const Node child : node.children(name)) {
      const std::string text = text_of(child);
      const std::string_view message = trim(child.attribute("message").value());
      if (!text.contains(message)) parts.emplace_back(message);
      if (!trim(text).empty()) parts.push_back(text);
    }
  }
  return join(parts, "\n");
}

std::string name_of(Node test) {
  const std::string name = test.attribute("name").value();
  std::string owner = test.attribute("classname").value();
  if (owner.empty()) owner = test.parent().attribute("name").value();
  if (name.empty()) return owner.empty() ? "(unnamed)" : owner;
  return owner.empty() || owner == name ? name : fmt::format("{}.{}", owner, name);
}

CaseResult read_case(Node test) {
  const auto says = [&](std::initializer_list<std::string_view> words) {
    return is_one_of(test.attribute("status").value(), words) || is_one_of(test.attribute("result").value(), words);
  };
  const double seconds = test.attribute("time").as_double();
  CaseResult result{.name = name_of(test),
                    .milliseconds = seconds > 0 ? static_cast<std::int64_t>(std::min(seconds, 1e9) * 1000) : 0};
  const Node failure = child_named(test, {"failure", "error", "rerunFailure", "rerunError"});
  const Node skip = child_named(test, {"skipped"});
  const Node flake = child_named(test, {"flakyFailure", "flakyError"});
  // CTest writes these as skips, and fails for them.
  const bool could_not_run =
      is_one_of(message_of(skip), {"Unable to find executable", "Fixture dependency failed", "Required Files Missing"});
  if (!failure.empty() || could_not_run || says({"fail", "failed", "failure", "error"})) {
    result.reason = message_of(failure.empty() ? skip : failure);
    result.output = output_of(test);
  } else if (!skip.empty() || says({"skipped", "notrun", "suppressed", "disabled"})) {
    result.outcome = Outcome::skipped;
    result.reason = message_of(skip);
  } else {
    result.outcome = flake.empty() ? Outcome::passed : Outcome::flaky;
    result.reason = message_of(flake);
  }
  return result;
}

// Gives how many failures it found within.
Result<std::int64_t> read_suite(Node suite, int depth, JunitReport& report) {
  if (depth > max_depth) return fail("its suites are nested more than {} deep", max_depth);
  const std::string name = quote(suite.attribute("name").value());
  std::int64_t failures = 0;
  for (const Node child : suite.children()) {
    if (is_one_of(child.name(), {"testcase"})) {
      const auto marks = std::ranges::count_if(child.children(), [](Node mark) {
        return is_one_of(mark.name(), {"failure", "error", "flakyFailure", "flakyError"});
      });
      failures +=
          std::max<std::int64_t>(marks, report.cases.emplace_back(read_case(child)).outcome == Outcome::failed ? 1 : 0);
    } else if (is_one_of(child.name(), {"testsuite", "testsuites"})) {
      TRY_SET(const std::int64_t inner, read_suite(child, depth + 1, report));
      failures += inner;
    } else if (is_one_of(child.name(), {"failure", "error"})) {
      report.problems.push_back(
          fmt::format("the suite {} failed outside its cases: {}\n{}", name, message_of(child), text_of(child)));
      ++failures;
    }
  }
  const std::int64_t counted = std::int64_t{suite.attribute("failures").as_int()} + suite.attribute("errors").as_int();
  if (counted <= failures) return failures;
  report.problems.push_back(fmt::format("the suite {} counts {} failures and errors, but shows {}\n{}", name, counted,
                                        failures, output_of(suite)));
  return counted;
}

}  // namespace

Result<JunitReport> read_junit(std::string_view xml) {
  pugi::xml_document document;
  // A message's line breaks are kept, so that its first line can be told from the rest.
  const auto parsed = document.load_buffer(xml.data(), xml.size(), pugi::parse_default & ~pugi::parse_wconv_attribute);
  if (!parsed) {
    const auto line = std::ranges::count(xml.substr(0, parsed.offset), '\n') + 1;
    return fail("it is cut short or is not XML: {}, at line {}", ascii_lower(parsed.description()), line);
  }
  if (const char* root = document.document_element().name(); !is_one_of(root, {"testsuites", "testsuite"}))
    return fail("it is not JUnit XML: its root is <{}>, not <testsuites> or <testsuite>", root);
  JunitReport report;
  TRY(read_suite(document, 0, report));
  return report;
}

}  // namespace paddock::testing
