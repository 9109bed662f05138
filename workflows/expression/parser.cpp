#include <algorithm>
#include <array>

#include "base/text/unicode.hpp"
#include "base/yaml/reader.hpp"
#include "workflows/expression/lexer.hpp"
#include "workflows/expression/syntax.hpp"

namespace paddock::workflows {
namespace {

// GitHub's limits.
constexpr std::size_t max_length = 21'000;
constexpr int max_depth = 50;
constexpr std::size_t max_arguments = 255;
// Parentheses add nothing to a tree's depth, but they do to the parser's stack.
constexpr int max_nesting = 100;

struct Function {
  std::string_view name;
  Operation operation;
  std::size_t least, most;
  std::string_view usage;
};

constexpr auto functions = std::to_array<Function>({
    {"contains", Operation::contains, 2, 2, "search, item"},
    {"startsWith", Operation::starts_with, 2, 2, "text, prefix"},
    {"endsWith", Operation::ends_with, 2, 2, "text, suffix"},
    {"format", Operation::format, 1, max_arguments, "pattern, values..."},
    {"join", Operation::join, 1, 2, "array[, separator]"},
    {"toJSON", Operation::to_json, 1, 1, "value"},
    {"fromJSON", Operation::from_json, 1, 1, "text"},
    {"case", Operation::select_case, 3, max_arguments, "condition, value, ..., default"},
    {"hashFiles", Operation::hash_files, 1, max_arguments, "patterns..."},
    {"success", Operation::success, 0, max_arguments, ""},  // A job's `if` may name jobs.
    {"failure", Operation::failure, 0, max_arguments, ""},
    {"cancelled", Operation::cancelled, 0, 0, ""},
    {"always", Operation::always, 0, 0, ""},
});

struct Operator {
  std::string_view symbol;
  Operation operation;
  int precedence;
};

constexpr auto operators = std::to_array<Operator>({
    {"||", Operation::any, 1},
    {"&&", Operation::all, 2},
    {"==", Operation::equal, 3},
    {"!=", Operation::not_equal, 3},
    {"<", Operation::less, 4},
    {"<=", Operation::less_or_equal, 4},
    {">", Operation::greater, 4},
    {">=", Operation::greater_or_equal, 4},
});

class Parser {
 public:
  Parser(std::string_view text, std::vector<Token> tokens) : text_{text}, tokens_{std::move(tokens)} {}

  Result<Expression> whole() {
    if (next().kind == Token::Kind::end) return Expression{};
    TRY_SET(auto expression, binary(1));
    if (next().kind != Token::Kind::end) return expected("an operator");
    return expression;
  }

 private:
  const Token& next() const { return tokens_[position_]; }

  bool take(std::string_view symbol) {
    if (!next().is(symbol)) return false;
    ++position_;
    return true;
  }

  std::unexpected<Error> mistake(const Token& token, std::string_view message) const {
    return fail("parsing error at character {}: {}", character_number(text_, token.text), message);
  }

  std::unexpected<Error> expected(std::string_view what) const {
    return mistake(next(), fmt::format("expected {}, but found {}", what,
                                       next().text.empty() ? "the end" : quote(abbreviate(next().text))));
  }

  std::unexpected<Error> too_deep() const {
    return mistake(next(), fmt::format("the expression is nested more than {} deep", max_depth));
  }

  Result<> expect(std::string_view symbol) {
    if (!take(symbol)) return expected(quote(symbol));
    return {};
  }

  Result<> add_operand(Expression& parent, Expression operand) const {
    parent.depth = std::max(parent.depth, operand.depth + 1);
    if (parent.depth > max_depth) return too_deep();
    parent.operands.push_back(std::move(operand));
    return {};
  }

  // Makes the expression the first operand of a new one.
  Result<> wrap(Expression& expression, Operation operation) const {
    return add_operand(expression, std::exchange(expression, {operation}));
  }

  Result<Expression> binary(int least_precedence) {
    TRY_SET(auto left, unary());
    for (;;) {
      const auto* found = std::ranges::find(operators, next().text, &Operator::symbol);
      if (found == operators.end() || found->precedence < least_precedence) return left;
      ++position_;
      const bool chains = found->operation == Operation::all || found->operation == Operation::any;
      if (!chains || left.operation != found->operation) TRY(wrap(left, found->operation));
      TRY_SET(auto right, binary(found->precedence + 1));
      TRY(add_operand(left, std::move(right)));
    }
  }

  Result<Expression> unary() {
    if (++nesting_ > max_nesting) return too_deep();
    const bool negated = take("!");
    TRY_SET(auto expression, negated ? unary() : postfix());
    if (negated) TRY(wrap(expression, Operation::negate));
    --nesting_;
    return expression;
  }

  Result<Expression> postfix() {
    const bool is_literal = next().kind == Token::Kind::literal;
    TRY_SET(auto expression, primary());
    while (!is_literal && (next().is(".") || next().is("["))) {
      const bool bracketed = tokens_[position_++].is("[");
      const bool filters = take("*");
      TRY(wrap(expression, filters ? Operation::filter : Operation::index));
      if (!filters) {
        TRY_SET(auto key, bracketed ? binary(1) : property());
        TRY(add_operand(expression, std::move(key)));
      }
      if (bracketed) TRY(expect("]"));
    }
    return expression;
  }

  Result<Expression> property() {
    if (next().kind != Token::Kind::name) return expected("a property's name or *");
    return Expression{Operation::literal, tokens_[position_++].text};
  }

  Result<Expression> primary() {
    if (take("(")) {
      TRY_SET(auto inner, binary(1));
      TRY(expect(")"));
      return inner;
    }
    if (next().kind != Token::Kind::literal && next().kind != Token::Kind::name) return expected("a value");
    Token& token = tokens_[position_++];
    if (token.kind == Token::Kind::literal) return Expression{Operation::literal, std::move(token.value)};
    return take("(") ? call(token) : Expression{Operation::context, token.text};
  }

  Result<Expression> call(const Token& name) {
    const auto* function =
        std::ranges::find_if(functions, [&](const Function& f) { return equals_ignoring_case(f.name, name.text); });
    if (function == functions.end()) {
      Strings names;
      for (const auto& known : functions) names.emplace_back(known.name);
      return mistake(
          name, fmt::format("unknown function {}; {}", quote(abbreviate(name.text)), yaml::suggest(name.text, names)));
    }
    Expression expression{function->operation, function->name};
    if (!take(")")) {
      do {
        TRY_SET(auto argument, binary(1));
        TRY(add_operand(expression, std::move(argument)));
      } while (take(","));
      TRY(expect(")"));
    }
    const auto count = expression.operands.size();
    if (count > max_arguments)
      return mistake(name, fmt::format("a function takes {} arguments at most", max_arguments));
    if (count < function->least || count > function->most ||
        (function->operation == Operation::select_case && count % 2 == 0)) {
      return mistake(name, fmt::format("wrong number of arguments; write {}({})", function->name, function->usage));
    }
    return expression;
  }

  std::string_view text_;
  std::vector<Token> tokens_;
  std::size_t position_ = 0;
  int nesting_ = 0;
};

// The position of the }} that ends an expression, which is not one inside its strings.
std::size_t find_close(std::string_view text) {
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\'') in_string = !in_string;
    if (!in_string && text.substr(i).starts_with("}}")) return i;
  }
  return std::string_view::npos;
}

constexpr std::string_view opening = "${{";

}  // namespace

Result<Expression> parse_expression(std::string_view text) {
  if (text.size() > max_length && count_characters(text) > max_length) {
    return fail("parsing error: the expression is longer than {} characters", max_length);
  }
  TRY_SET(auto tokens, tokenize(text));
  return Parser{text, std::move(tokens)}.whole();
}

Result<Expression> parse_template(std::string_view text) {
  if (!has_expression(text)) return Expression{Operation::literal, text};
  Expression mixture{Operation::concatenate};
  while (!text.empty()) {
    const auto plain = text.substr(0, text.find(opening));
    if (!plain.empty()) mixture.operands.push_back({Operation::literal, plain});
    if (plain.size() == text.size()) break;
    text.remove_prefix(plain.size() + opening.size());
    const auto close = find_close(text);
    if (close == std::string_view::npos)
      return fail("parsing error: {} is never closed; end it with }}}}, and close its strings",
                  quote(abbreviate(std::string{opening}.append(text))));
    const auto source = trim(text.substr(0, close));
    if (source.empty()) return fail("parsing error: there is no expression inside ${{{{ }}}}");
    auto expression = parse_expression(source);
    if (!expression) return fail("{} (in ${{{{ {} }}}})", expression.error().message, abbreviate(source));
    mixture.operands.push_back(std::move(*expression));
    text.remove_prefix(close + 2);
  }
  if (mixture.operands.size() == 1) return std::move(mixture.operands.front());
  return mixture;
}

Result<Expression> parse_condition(std::string_view text) {
  if (has_expression(text)) return parse_template(text);
  return parse_expression(trim(text).empty() ? "success()" : text);
}

bool has_expression(std::string_view text) { return text.contains(opening); }

Result<> check_contexts(const Expression& expression, std::span<const std::string> known) {
  const Expression* unknown = expression.find([&](const Expression& node) {
    return node.operation == Operation::context && std::ranges::none_of(known, [&](const std::string& name) {
             return equals_ignoring_case(name, node.text());
           });
  });
  if (unknown == nullptr) return {};
  return fail("parsing error: no context named {} is available here; {}", quote(abbreviate(unknown->text())),
              known.empty() ? "text goes in single quotes" : yaml::suggest(unknown->text(), known));
}

}  // namespace paddock::workflows
