#include "workflows/tensor/cases.hpp"

#include <gmock/gmock.h>

#include "tests/workflows/shared_cases.hpp"

namespace paddock::tensor {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

// With variants, only those.
Strings cases_of(const std::string& text, Variants variants = {}) {
  Strings lines;
  const std::vector<SourceFile> files{{"a.txt", text}};
  const auto read = read_cases(files, variants, [&](std::string_view line, bool is_derived) {
    if (is_derived == (variants.zero_size || variants.zero_dim)) lines.emplace_back(line);
  });
  if (!read) lines.push_back(read.error().message);
  return lines;
}

std::string adding(std::string_view a, std::string_view b) {
  return fmt::format(R"(numpy.add(Tensor({},"int8"), y=list[Tensor({},"int8"),], ))", a, b);
}

using SharedTensorCases = workflows::SharedCases;

TEST_F(SharedTensorCases, PrintUnchanged) {
  for (const auto* name : {"tensor/chunk.txt", "tensor/shapes.txt"}) {
    auto wanted = lines(name);
    std::erase_if(wanted, [](const auto& line) { return line.starts_with('#'); });
    EXPECT_EQ(cases_of(file(name).text), wanted);
  }
}

TEST(TensorCases, HaveOneSpelling) {
  EXPECT_THAT(cases_of("\xEF\xBB\xBF# Sums\r\n\r\n  torch.sum( Tensor( [2,03] , \"bool\" ),dim = tuple(0, 1) )  # a\r\n"
                       "torch.sum(Tensor(torch.Size([2, 3]),\"bool\"), dim=tuple(0,1,), ) \n"
                       "torch.f(slice(1, None, -1,), complex(1., -.5e+3), \"a, b->c#\", Place(gpu:0))\ntorch.g()"),
              ElementsAre(R"(torch.sum(Tensor([2, 3],"bool"), dim=tuple(0,1,), ))",
                          R"(torch.f(slice(1,None,-1), complex(1.,-.5e+3), "a, b->c#", Place(gpu:0), ))", "torch.g()"));
}

TEST(TensorCases, ZeroSizeVariantsTakeEachAxisAndThenEachAxisOfAll) {
  EXPECT_THAT(cases_of(adding("[2, 3]", "[4, 5]"), {.zero_size = true}),
              ElementsAre(adding("[0, 3]", "[4, 5]"), adding("[2, 0]", "[4, 5]"), adding("[2, 3]", "[0, 5]"),
                          adding("[2, 3]", "[4, 0]"), adding("[0, 3]", "[0, 5]"), adding("[2, 0]", "[4, 0]")));
  EXPECT_THAT(cases_of(adding("[2, 0]", "[4]"), {.zero_size = true}),
              ElementsAre(adding("[0, 0]", "[4]"), adding("[2, 0]", "[0]")));
}

TEST(TensorCases, VariantsRepeatNeitherEachOtherNorAListedCase) {
  EXPECT_THAT(
      cases_of(adding("[2]", "[3]") + "\n" + adding("[4]", "[3]") + "\n" + adding("[2]", "[]"), {.zero_dim = true}),
      ElementsAre(adding("[]", "[3]"), adding("[]", "[]"), adding("[4]", "[]")));
}

TEST(TensorCases, MistakesHaveTheirPosition) {
  std::string nested = "torch.f(";
  for (int level = 0; level < 5000; ++level) nested += "list[";
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {R"(os.system("id"))", R"(1: error: "os" is not a tensor library)"},
      {"torch.__builtins__.eval()", R"(7: error: "__builtins__" is not an operator)"},
      {"torch.Tensor.__class__.mro()", R"(14: error: "__class__" is not an operator)"},
      {"torch..f()", "7: error: expected a name after the dot"},
      {"torch()", R"(6: error: expected "." and an operator)"},
      {R"(torch.f(open("x")))", R"(9: error: "open" is not a value)"},
      {"torch.f().g()", "10: error: text follows the call"},
      {"torch.f(1+1)", R"x(10: error: expected "," or ")", not "+")x"},
      {"torch.f(1, ", "12: error: expected a value, but the line ends"},
      {R"(torch.f("é", Tensor([-1],"bool")))", "22: error: expected a dimension of 0 or more"},
      {R"(torch.f(Tensor([9223372036854775808],"bool")))", "17: error: the dimension does not fit"},
      {R"(torch.f(Tensor([1],"flaot32")))", R"(20: error: "flaot32" is not a dtype)"},
      {"torch.f(a=1, 2)", "14: error: a positional argument follows a keyword"},
      {"torch.f(a=1, a=2)", R"(14: error: "a" is given twice)"},
      {"torch.f(slice(1,2))", "9: error: a slice has"},
      {"torch.f(slice(1.5,2,3))", "15: error: expected an integer or None"},
      {"torch.f(1e)", "11: error: expected an exponent"},
      {"torch.f(\"a)", "9: error: the string does not end"},
      {"torch.f(\"\x1b\")", "9: error: the string is not printable"},
      {"torch.f(\"\xff\")", "9: error: the string is not printable"},
      {"# a\rtorch.f()", "4: error: a carriage return"},
      {std::string{"t\0o\0\r\0", 6}, "1: error: the line holds a NUL byte, as UTF-16"},
      {nested, "94: error: values are nested"},
      {std::string(70000, 'a'), "1: error: the line is over"}};
  for (const auto& [line, wanted] : mistakes) {
    EXPECT_THAT(cases_of("torch.good()\n" + line), ElementsAre(StartsWith("a.txt:2:" + wanted)));
  }
}

TEST(TensorCases, OnlyTheFirstMistakesAreShown) {
  std::string text;
  for (int line = 0; line < 1000; ++line) text += "bad\n";
  EXPECT_THAT(cases_of(text), ElementsAre(testing::AllOf(HasSubstr("a.txt:50:"), testing::Not(HasSubstr("a.txt:51:")),
                                                         HasSubstr("Only the first 50"))));
}

TEST(TensorCases, AreDescribedForTheWorker) {
  const auto* line = R"(torch.Tensor.__add__(Tensor([2, 0],"int8"), list[1,True,None,"s",list[],], tuple(Ellipsis,), )"
                     R"(a=-math.inf, b=complex(1,2.5), c=type(numpy.int8), d=18446744073709551615, e=Place(cpu), ))";
  EXPECT_EQ(dump_json(describe_call(line).value()),
            R"({"api":"torch.Tensor.__add__","args":[{"tensor":[2,0],"dtype":"int8"},[1,true,null,"s",[]],)"
            R"({"tuple":[{"ellipsis":true}]}],"kwargs":{"a":{"float":"-inf"},"b":{"complex":[1,{"float":"2.5"}]},)"
            R"("c":{"dtype":"numpy.int8"},"d":{"int":"18446744073709551615"},"e":{"place":"cpu"}}})");
  EXPECT_EQ(operator_of(line), "torch.Tensor.__add__");
  EXPECT_THAT(describe_call("torch.f(true)").error().message, HasSubstr(R"(column 9: "true" is not a value)"));
}

TEST(TensorCases, VariantsAreNamed) {
  const auto both = parse_variants("Zero-Dim, zero-size\n").value();
  EXPECT_TRUE(both.zero_dim && both.zero_size);
  EXPECT_FALSE(parse_variants("zero-dim")->zero_size);
  EXPECT_FALSE(parse_variants("zero"));
}

}  // namespace
}  // namespace paddock::tensor
