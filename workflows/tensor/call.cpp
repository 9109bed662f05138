#include "workflows/tensor/call.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/result.hpp"
#include "base/text/text.hpp"
#include "base/text/unicode.hpp"

namespace paddock::tensor {
namespace {

using namespace std::string_view_literals;
using Kind = Value::Kind;
using Parsed = std::expected<void, Mistake>;

constexpr std::size_t max_depth = 16;
constexpr std::size_t max_rank = 32;
constexpr std::size_t max_name_bytes = 200;
constexpr std::array libraries{"paddle"sv, "torch"sv, "numpy"sv};
constexpr std::array dtypes{"float32"sv,   "float64"sv,    "float16"sv,       "bfloat16"sv,   "int64"sv,
                            "int32"sv,     "int16"sv,      "int8"sv,          "uint8"sv,      "bool"sv,
                            "complex64"sv, "complex128"sv, "float8_e4m3fn"sv, "float8_e5m2"sv};

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
bool is_in_name(char c) { return is_letter(c) || is_digit(c) || c == '.'; }
bool is_among(std::string_view word, std::span<const std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

std::string hint_among(std::string_view word, std::span<const std::string_view> words) {
  const Strings known(words.begin(), words.end());
  const auto guess = closest_match(word, known);
  return guess ? "did you mean " + quote(*guess) + "?" : "use one of " + join(known, ", ");
}

class Parser {
 public:
  Parser(std::string_view line, Call& call) : line_(line), call_(call) {}

  Parsed parse() {
    call_.values.clear();
    if (line_.size() > max_line_bytes) return mistake(0, fmt::format("the line is over {} bytes long", max_line_bytes));
    TRY(api());
    TRY(expect('('));
    std::vector<std::string_view> keywords;
    TRY(items(')', [&] { return argument(keywords); }));
    if (peek() != '#' && at_ < line_.size()) return mistake(at_, "text follows the call", "put one case on each line");
    return {};
  }

 private:
  static std::unexpected<Mistake> mistake(std::size_t offset, std::string message, std::string hint = "") {
    return std::unexpected(Mistake{offset, std::move(message), std::move(hint)});
  }
  std::size_t offset_of(std::string_view part) const { return part.data() - line_.data(); }
  char current() const { return at_ < line_.size() ? line_[at_] : '\0'; }

  char peek() {
    while (current() == ' ' || current() == '\t') ++at_;
    return current();
  }

  bool accept(char c) {
    if (peek() != c) return false;
    ++at_;
    return true;
  }

  std::unexpected<Mistake> expected(std::string_view what) const {
    if (at_ == line_.size()) return mistake(at_, fmt::format("expected {}, but the line ends", what));
    if (line_[at_] == '\'') return mistake(at_, "a string takes double quotes", R"(write it like "float32")");
    return mistake(at_, fmt::format("expected {}, not {}", what, quote(first_characters(line_.substr(at_), 1))));
  }

  Parsed expect(char c) {
    if (accept(c)) return {};
    return expected(quote({&c, 1}));
  }

  std::string_view run_of(auto belongs) {
    const auto start = at_;
    while (belongs(current())) ++at_;
    return line_.substr(start, at_ - start);
  }

  std::string_view name() { return is_letter(peek()) ? run_of(is_in_name) : line_.substr(at_, 0); }

  // Up to and including the closing bracket. The last comma is optional.
  Parsed items(char closer, auto item) {
    while (!accept(closer)) {
      TRY(item());
      if (!accept(',') && peek() != closer) return expected(fmt::format(R"("," or "{}")", closer));
    }
    return {};
  }

  // The worker decides which of a library's names are operators. This refuses what can never be one.
  Parsed api() {
    call_.api = name();
    if (call_.api.empty()) return expected("an operator's name");
    if (call_.api.size() > max_name_bytes) return mistake(offset_of(call_.api), "the operator's name is too long");
    auto owner = call_.api.substr(0, call_.api.find('.'));
    if (!is_among(owner, libraries)) {
      return mistake(offset_of(owner), quote(owner) + " is not a tensor library", hint_among(owner, libraries));
    }
    if (owner == call_.api) return expected(R"("." and an operator)");
    for (auto rest = call_.api.substr(owner.size()); !rest.empty(); rest.remove_prefix(owner.size() + 1)) {
      const auto part = rest.substr(1, rest.find('.', 1) - 1);
      if (part.empty() || is_digit(part[0])) return mistake(offset_of(part), "expected a name after the dot");
      const bool is_method = (owner == "Tensor" || owner == "ndarray") && part.size() + 1 == rest.size();
      if (part.starts_with("__") && !is_method) {
        return mistake(offset_of(part), quote(part) + " is not an operator", "such names are for a tensor's methods");
      }
      owner = part;
    }
    return {};
  }

  Parsed argument(std::vector<std::string_view>& keywords) {
    auto keyword = name();
    const auto start = offset_of(keyword);
    if (keyword.empty() || keyword.contains('.') || !accept('=')) {
      if (!keywords.empty() && start < line_.size()) return mistake(start, "a positional argument follows a keyword");
      keyword = {};
      at_ = start;
    } else {
      if (is_among(keyword, keywords)) return mistake(start, quote(keyword) + " is given twice");
      keywords.push_back(keyword);
    }
    const auto index = call_.values.size();
    TRY(value(0));
    call_.values[index].keyword = keyword;
    return {};
  }

  Parsed add(Value value) {
    call_.values.push_back(value);
    return {};
  }

  Parsed value(std::size_t depth) {
    if (peek() == '"') {
      TRY_SET(const auto text, string());
      return add({Kind::string, text});
    }
    if (depth > max_depth) return mistake(at_, fmt::format("values are nested over {} deep", max_depth));
    if (current() == '\'') return mistake(at_, "a string needs double quotes");
    if (current() == '[' || current() == '(') return mistake(at_, "expected a value", "write list[...] or tuple(...)");
    const auto word = name();
    if (word == "Tensor") return tensor();
    if (word == "list") return group(Kind::list, word, [&] { return value(depth + 1); });
    if (word == "tuple") return group(Kind::tuple, word, [&] { return value(depth + 1); });
    if (word == "slice") return group(Kind::slice, word, [&] { return bound(); });
    if (word == "complex") return group(Kind::complex, word, [&] { return number(); });
    if (word == "True" || word == "False" || word == "None" || word == "Ellipsis") return add({Kind::constant, word});
    if (word == "Dtype" || word == "VarType" || word == "type") return dtype(word);
    if (word == "Place") return place(word);
    at_ = offset_of(word);
    if (word.empty() || word == "nan" || word == "math.inf") return number("a value");
    static constexpr std::array words{"Tensor"sv, "list"sv,     "tuple"sv, "slice"sv,    "complex"sv,
                                      "Dtype"sv,  "VarType"sv,  "type"sv,  "Place"sv,    "True"sv,
                                      "False"sv,  "Ellipsis"sv, "None"sv,  "math.inf"sv, "nan"sv};
    return mistake(at_, quote(abbreviate(word)) + " is not a value", hint_among(abbreviate(word), words));
  }

  Parsed group(Kind kind, std::string_view word, auto item) {
    const bool is_square = kind == Kind::list || kind == Kind::tensor;
    TRY(expect(is_square ? '[' : '('));
    const auto index = call_.values.size();
    call_.values.push_back({.kind = kind, .wrapper = word});
    TRY(items(is_square ? ']' : ')', [&] {
      ++call_.values[index].parts;
      return item();
    }));
    const auto parts = call_.values[index].parts;
    if (kind == Kind::slice && parts != 3) return mistake(offset_of(word), "a slice has a start, a stop and a step");
    if (kind == Kind::complex && parts != 2) return mistake(offset_of(word), "a complex number has two parts");
    if (kind == Kind::tensor && parts > max_rank) {
      return mistake(offset_of(word), fmt::format("a tensor has at most {} dimensions", max_rank));
    }
    return {};
  }

  Parsed tensor() {
    TRY(expect('('));
    const auto size = name();
    if (!size.empty()) {
      if (!size.ends_with(".Size") || !is_among(size.substr(0, size.rfind('.')), libraries)) {
        return mistake(offset_of(size), "expected a shape, such as [2, 3]");
      }
      TRY(expect('('));
    }
    const auto index = call_.values.size();
    TRY(group(Kind::tensor, size, [&] { return dimension(); }));
    if (!size.empty()) TRY(expect(')'));
    TRY(expect(','));
    TRY_SET(const auto dtype, string());
    if (!is_among(dtype, dtypes)) {
      const auto shown = abbreviate(dtype);
      return mistake(offset_of(dtype) - 1, quote(shown) + " is not a dtype", hint_among(shown, dtypes));
    }
    call_.values[index].text = dtype;
    return expect(')');
  }

  Parsed dimension() {
    if (!is_digit(peek())) return expected("a dimension of 0 or more");
    auto digits = run_of(is_digit);
    std::int64_t size = 0;
    if (std::from_chars(digits.begin(), digits.end(), size).ec != std::errc{}) {
      return mistake(offset_of(digits), "the dimension does not fit 64 bits");
    }
    while (digits.size() > 1 && digits[0] == '0') digits.remove_prefix(1);
    return add({Kind::integer, digits});
  }

  Parsed bound() {
    const auto word = name();
    if (word == "None") return add({Kind::constant, word});
    at_ = offset_of(word);
    TRY(number("an integer or None"));
    if (call_.values.back().kind != Kind::integer) return mistake(offset_of(word), "expected an integer or None");
    return {};
  }

  Parsed number(std::string_view wanted = "a number") {
    const bool is_negative = peek() == '-';
    const auto start = at_;
    const auto skip = [&](std::string_view any) { return any.contains(current()) && ++at_ > 0; };
    const auto typed = [&] { return line_.substr(start, at_ - start); };
    skip("+-");
    if (is_letter(current())) {
      const auto word = run_of(is_in_name);
      if (word == "math.inf" || (word == "nan" && !is_negative)) return add({Kind::real, typed()});
      return mistake(start, fmt::format("expected {}, not {}", wanted, quote(abbreviate(typed()))));
    }
    auto digits = run_of(is_digit).size();
    const bool has_point = skip(".");
    digits += run_of(is_digit).size();
    if (digits == 0) {
      at_ = start;
      return expected(wanted);
    }
    if (!skip("eE")) return add({has_point ? Kind::real : Kind::integer, typed()});
    skip("+-");
    if (run_of(is_digit).empty()) return expected("an exponent");
    return add({Kind::real, typed()});
  }

  std::expected<std::string_view, Mistake> string() {
    TRY(expect('"'));
    const auto end = line_.find('"', at_);
    if (end == std::string_view::npos) return mistake(at_ - 1, "the string does not end");
    const auto text = line_.substr(at_, end - at_);
    const bool is_plain = std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
    if (!is_plain && printable(text) != text) return mistake(at_ - 1, "the string is not printable UTF-8");
    at_ = end + 1;
    return text;
  }

  Parsed dtype(std::string_view word) {
    TRY(expect('('));
    const auto text = name();
    if (text.empty()) return expected("a dtype's name");
    TRY(expect(')'));
    return add({Kind::dtype, text, word});
  }

  Parsed place(std::string_view word) {
    TRY(expect('('));
    const auto kind = name();
    static constexpr std::array kinds{"cpu"sv, "gpu"sv, "xpu"sv, "npu"sv};
    if (!is_among(kind, kinds)) return mistake(offset_of(kind), "expected a place, such as cpu or gpu:0");
    if (current() == ':') {
      ++at_;
      if (run_of(is_digit).empty()) return expected("a card's number");
    }
    const auto text = line_.substr(offset_of(kind), at_ - offset_of(kind));
    TRY(expect(')'));
    return add({Kind::place, text, word});
  }

  std::string_view line_;
  Call& call_;
  std::size_t at_ = 0;
};

}  // namespace

std::expected<void, Mistake> parse_call(std::string_view line, Call& call) { return Parser{line, call}.parse(); }

}  // namespace paddock::tensor
