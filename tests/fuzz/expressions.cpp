#include <boost/algorithm/string/replace.hpp>

#include "tests/fuzz/target.hpp"
#include "workflows/expression/expression.hpp"

namespace paddock::fuzz {
namespace {

using namespace workflows;

void take_expression(std::string_view input) {
  static const Json contexts = parse_json(R"({"env": {"A": "1", "EMPTY": ""}, "matrix": {"os": "linux", "n": 2.5},
      "github": {"event": {"labels": [{"name": "a"}, {"name": "b"}], "draft": false, "body": null}}})")
                                   .value();
  const Scope scope{.contexts = contexts, .hash_files = [](const Strings&) { return Result<std::string>{"digest"}; }};
  const std::string text{input};

  if (const auto value = evaluate(text, scope)) {
    // One more level may pass a limit, but can give no other answer.
    if (const auto negated = evaluate("!(" + text + ")", scope); negated && !trim(text).empty())
      require(*negated == !is_truthy(*value));
    if (const auto shown = interpolate("${{ " + text + " }}", scope)) require(*shown == to_text(*value));
  } else {
    const std::string& message = value.error().message;
    require(message.starts_with("lexing error") || message.starts_with("parsing error") ||
            message.starts_with("evaluation error"));
  }

  const auto quoted = evaluate("'" + boost::replace_all_copy(text, "'", "''") + "'", scope);
  require(quoted ? *quoted == text : text.size() > 1000);
  if (is_fixed(text)) require(interpolate(text, scope) == text);
  std::ignore = interpolate_tree(Json::array({text}), scope);
  std::ignore = evaluate_condition(text, scope);
}

void take_json(std::string_view text) {
  const auto value = parse_json(text);
  if (!value) return;
  require(dump_json(*value) == dump_json(Json::parse(text)));  // The library's own builder.
  require(dump_json(parse_json(dump_json(*value, 2)).value()) == dump_json(*value));
}

const Target expressions{"expressions", take_expression};
const Target json{"json", take_json};

}  // namespace
}  // namespace paddock::fuzz
