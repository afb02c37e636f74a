#include "hlokit/catalogue/Catalogue.h"
#include "hlokit/io/Registration.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <gtest/gtest.h>

using namespace hlokit;
using namespace mlir;

namespace {

/// As in einsum, with a capital letter for a factor that is needed whole, and `1` for none.
std::string ruleOf(StringRef name, ArrayRef<StringRef> shapes, StringRef attributes) {
  SmallVector<std::string> types, arguments, names;
  for (StringRef shape : shapes)
    types.push_back(("tensor<" + shape + "xf32>").str());
  std::string result = types.pop_back_val();
  for (auto [number, type] : llvm::enumerate(types)) {
    names.push_back("%a" + std::to_string(number));
    arguments.push_back(names.back() + ": " + type);
  }
  std::string text = llvm::formatv(
      R"(func.func private @d({0}) -> {1}
         func.func @main({2}) -> {1} {{
           %y = stablehlo.composite "hlokit.{3}" {4}
             {{composite_attributes = {5}, decomposition = @d} : ({0}) -> {1}
           return %y : {1}
         })",
      llvm::join(types, ", "), result, llvm::join(arguments, ", "), name, llvm::join(names, ", "),
      attributes);
  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry);
  auto module = parseSourceString<ModuleOp>(text, ParserConfig(&context, false));
  std::optional<Factors> factors;
  module->walk([&](stablehlo::CompositeOp op) { factors = catalogue::factorsOf(op); });
  if (!factors)
    return "none";

  SmallVector<std::string> tensors;
  for (auto &tensor : llvm::concat<Factors::OfTensor>(factors->operands, factors->results)) {
    SmallVector<std::string> dimensions;
    for (const Factors::OfDimension &dimension : tensor) {
      std::string &letters = dimensions.emplace_back(dimension.empty() ? "1" : "");
      for (unsigned factor : dimension)
        letters += char((factors->factors[factor].role == Factor::Whole ? 'A' : 'a') + factor);
    }
    tensors.push_back(llvm::join(dimensions, "."));
  }
  return llvm::join(tensors, " ");
}

TEST(CatalogueFactors, RowsStayWhole) {
  EXPECT_EQ(ruleOf("silu", {"2x1x4", "2x1x4"}, "{}"), "a.1.b a.1.b");
  EXPECT_EQ(ruleOf("softmax", {"2x4", "2x4"}, "{axis = 0}"), "A.b A.b");
  EXPECT_EQ(
      ruleOf("rms_norm", {"2x4", "4", "2x4"}, "{axes = dense<1> : tensor<1xi64>, epsilon = 0.0}"),
      "a.B B a.B");
  EXPECT_EQ(ruleOf("group_norm", {"2x4x3", "4", "4", "2x4x3"},
                   "{groups = 2, channel_axis = 1, epsilon = 0.0}"),
            "a.B.C B B a.B.C");
  EXPECT_EQ(ruleOf("rope", {"2x3x4", "1x3x4", "1x3x4", "2x3x4"}, "{interleaved = true}"),
            "a.b.C 1.b.C 1.b.C a.b.C");
}

TEST(CatalogueFactors, QueryHeadsFollowTheirKeyHead) {
  EXPECT_EQ(
      ruleOf("attention", {"2x6x5x8", "2x2x7x8", "2x2x7x3", "1x6x1x7", "2x6x5x3"}, "{scale = 1.0}"),
      "a.bc.d.F a.b.E.F a.b.E.g 1.bc.1.E a.bc.d.g");
}

TEST(CatalogueFactors, NoneForAnotherNameOrABrokenSignature) {
  EXPECT_EQ(ruleOf("mish", {"4", "4"}, "{}"), "none");
  EXPECT_EQ(ruleOf("softmax", {"4", "4"}, "{axis = 1}"), "none");
}

} // namespace
