#include "workflows/tensor/cases.hpp"

#include <boost/unordered/unordered_flat_set.hpp>
#include <charconv>

#include "base/text/unicode.hpp"
#include "workflows/tensor/call.hpp"

namespace paddock::tensor {
namespace {

using Kind = Value::Kind;
using Cursor = std::vector<Value>::const_iterator;

constexpr std::size_t max_mistakes = 50;

// Writes calls in their canonical spelling, or a variant of one.
class Speller {
 public:
  static constexpr std::size_t all = -1;

  // The tensor to change, by its place among the call's, and the axis to set to 0. `all` axes make it 0-D.
  struct Change {
    std::size_t tensor;
    std::size_t axis;
  };

  // What it gives lasts until the next call.
  std::string_view spell(const Call& call, std::optional<Change> change, bool keeps_size = true) {
    change_ = change;
    keeps_size_ = keeps_size;
    tensors_ = 0;
    text_.clear();
    put(call.api, "(");
    for (auto next = call.values.begin(); next != call.values.end();) {
      if (!next->keyword.empty()) put(next->keyword, "=");
      write(next);
      put(", ");
    }
    put(")");
    return {text_.data(), text_.size()};
  }

 private:
  void put(const auto&... pieces) { (text_.append(std::string_view{pieces}), ...); }

  void write(Cursor& next) {
    const auto& value = *next++;
    switch (value.kind) {
      case Kind::string: return put("\"", value.text, "\"");
      case Kind::dtype:
      case Kind::place: return put(value.wrapper, "(", value.text, ")");
      case Kind::tensor: return write_tensor(value, next);
      case Kind::list:
      case Kind::tuple:
      case Kind::slice:
      case Kind::complex:
        put(value.wrapper, value.kind == Kind::list ? "[" : "(");
        for (std::size_t left = value.parts; left > 0; --left) {
          write(next);
          if (left > 1 || value.kind == Kind::list || value.kind == Kind::tuple) put(",");
        }
        return put(value.kind == Kind::list ? "]" : ")");
      default: return put(value.text);
    }
  }

  void write_tensor(const Value& tensor, Cursor& next) {
    const bool is_changed = change_ && (change_->tensor == all || change_->tensor == tensors_);
    const bool has_size = keeps_size_ && !tensor.wrapper.empty();
    ++tensors_;
    put("Tensor(");
    if (has_size) put(tensor.wrapper, "(");
    put("[");
    for (std::size_t axis = 0; axis < tensor.parts; ++axis, ++next) {
      if (is_changed && change_->axis == all) continue;
      if (axis > 0) put(", ");
      put(is_changed && change_->axis == axis ? "0" : next->text);
    }
    put(has_size ? "]),\"" : "],\"", tensor.text, "\")");
  }

  std::string text_;
  std::optional<Change> change_;
  bool keeps_size_ = true;
  std::size_t tensors_ = 0;
};

std::vector<Speller::Change> changes_of(const Call& call, Variants variants) {
  std::vector<std::size_t> ranks;
  for (const auto& value : call.values) {
    if (value.kind == Kind::tensor) ranks.push_back(value.parts);
  }
  std::vector<Speller::Change> changes;
  if (variants.zero_size) {
    for (std::size_t tensor = 0; tensor < ranks.size(); ++tensor) {
      for (std::size_t axis = 0; axis < ranks[tensor]; ++axis) changes.push_back({tensor, axis});
    }
    if (ranks.size() > 1 && std::ranges::min(ranks) == std::ranges::max(ranks)) {
      for (std::size_t axis = 0; axis < ranks[0]; ++axis) changes.push_back({Speller::all, axis});
    }
  }
  if (variants.zero_dim) {
    for (std::size_t tensor = 0; tensor < ranks.size(); ++tensor) changes.push_back({tensor, Speller::all});
    if (ranks.size() > 1) changes.push_back({Speller::all, Speller::all});
  }
  return changes;
}

// Passes each case on once.
class Distinct {
 public:
  explicit Distinct(const CaseSink& sink) : sink_(sink) {}

  void offer(const Call& call, std::optional<Speller::Change> change) {
    // `Size([8])` and `[8]` are one shape.
    const auto plain = speller_.spell(call, change, false);
    if (!seen_.emplace(std::hash<std::string_view>{}(plain), boost::hash_range(plain.begin(), plain.end())).second)
      return;
    const bool has_size = std::ranges::any_of(
        call.values, [](const Value& value) { return value.kind == Kind::tensor && !value.wrapper.empty(); });
    sink_(has_size ? speller_.spell(call, change) : plain, change.has_value());
  }

 private:
  const CaseSink& sink_;
  Speller speller_;
  // Two unrelated hashes stand for a line, in a sixth of its memory.
  boost::unordered_flat_set<std::pair<std::size_t, std::size_t>> seen_;
};

// Visits each line that is neither blank nor a comment, until the visitor gives false.
void for_each_case(const SourceFile& file, const std::function<bool(std::string_view, int number)>& visit) {
  auto rest = without_bom(file.text);
  for (int number = 1; !rest.empty(); ++number) {
    auto line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    while (line.ends_with('\r')) line.remove_suffix(1);
    const auto content = trim(line);
    // Where lone carriage returns end the lines, a comment would hide every case after it.
    const bool is_comment = content.starts_with('#') && !content.contains('\r');
    if (!content.empty() && !is_comment && !visit(line, number)) return;
  }
}

Result<> check(std::span<const SourceFile> files) {
  Call call;
  std::string report;
  std::size_t mistakes = 0;
  for (const auto& file : files) {
    Diagnostics found;
    for_each_case(file, [&](std::string_view line, int number) {
      auto parsed = parse_call(line, call);
      if (line.contains('\0')) {
        parsed = std::unexpected(Mistake{0, "the line holds a NUL byte, as UTF-16 does", "save the file as UTF-8"});
      } else if (const auto at = line.find('\r'); at != std::string_view::npos) {
        parsed = std::unexpected(Mistake{at, "a carriage return is inside the line", "end lines with LF or CRLF"});
      }
      if (parsed) return true;
      if (++mistakes > max_mistakes) return false;
      const auto& [offset, message, hint] = parsed.error();
      const auto column = static_cast<int>(count_characters(line.substr(0, offset))) + 1;
      found.push_back({file.path, {number, column}, message, hint});
      return true;
    });
    if (!found.empty()) report += render(found, file);
    if (mistakes > max_mistakes) return fail("{}Only the first {} mistakes are shown.\n", report, max_mistakes);
  }
  if (mistakes > 0) return fail("{}", report);
  return {};
}

Json describe_integer(std::string_view text) {
  std::int64_t number = 0;
  if (std::from_chars(text.begin(), text.end(), number).ec == std::errc{}) return number;
  return {{"int", text}};
}

// What JSON has no form for is an object, whose first key says what it is.
Json describe(Cursor& next) {
  const auto& value = *next++;
  Json parts = Json::array();
  for (std::size_t part = 0; part < value.parts; ++part) parts.push_back(describe(next));
  const auto tagged = [](const char* tag, Json content) {
    Json object = Json::object();
    object[tag] = std::move(content);
    return object;
  };
  switch (value.kind) {
    case Kind::integer: return describe_integer(value.text);
    case Kind::real:
      return tagged("float", value.text.ends_with("inf") ? (value.text[0] == '-' ? "-inf" : "inf") : value.text);
    case Kind::string: return value.text;
    case Kind::constant:
      if (value.text == "Ellipsis") return tagged("ellipsis", true);
      return value.text == "None" ? Json{} : Json(value.text == "True");
    case Kind::dtype: return tagged("dtype", value.text);
    case Kind::place: return tagged("place", value.text);
    case Kind::tensor: {
      auto tensor = tagged("tensor", std::move(parts));
      tensor["dtype"] = value.text;
      return tensor;
    }
    case Kind::list: return parts;
    default: return tagged(std::string{value.wrapper}.c_str(), std::move(parts));
  }
}

}  // namespace

Result<Variants> parse_variants(std::string_view text) {
  Variants variants;
  for (const auto& word : split(text, ", \t\r\n")) {
    if (equals_ignoring_case(word, "zero-size")) {
      variants.zero_size = true;
    } else if (equals_ignoring_case(word, "zero-dim")) {
      variants.zero_dim = true;
    } else {
      return fail("there is no variant named {}; use zero-size, zero-dim or both", quote(printable(abbreviate(word))));
    }
  }
  return variants;
}

Result<> read_cases(std::span<const SourceFile> files, Variants variants, const CaseSink& sink) {
  TRY(check(files));
  // Parsing the text again costs less than keeping its calls.
  const auto for_each_call = [&](const auto& visit) {
    Call call;
    for (const auto& file : files) {
      for_each_case(file, [&](std::string_view line, int /*number*/) {
        parse_call(line, call).value();
        visit(call);
        return true;
      });
    }
  };
  Distinct cases{sink};
  for_each_call([&](const Call& call) { cases.offer(call, std::nullopt); });
  if (variants.zero_size || variants.zero_dim) {
    for_each_call([&](const Call& call) {
      for (const auto change : changes_of(call, variants)) cases.offer(call, change);
    });
  }
  return {};
}

std::string_view operator_of(std::string_view line) { return trim(line.substr(0, line.find('('))); }

Result<Json> describe_call(std::string_view line) {
  Call call;
  if (const auto parsed = parse_call(line, call); !parsed) {
    const auto& [offset, message, hint] = parsed.error();
    return fail("column {}: {}{}{}", count_characters(line.substr(0, offset)) + 1, printable(message),
                hint.empty() ? "" : "; ", hint);
  }
  Json arguments = Json::array();
  Json keywords = Json::object();
  for (auto next = call.values.cbegin(); next != call.values.cend();) {
    const std::string keyword{next->keyword};
    (keyword.empty() ? arguments.emplace_back() : keywords[keyword]) = describe(next);
  }
  Json described = Json::object();
  described["api"] = call.api;
  described["args"] = std::move(arguments);
  described["kwargs"] = std::move(keywords);
  return described;
}

}  // namespace paddock::tensor
