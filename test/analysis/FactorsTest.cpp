#include "hlokit/analysis/Factors.h"

#include "hlokit/io/Program.h"
#include "hlokit/io/Registration.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <gtest/gtest.h>
#include <random>

using namespace mlir;
using namespace hlokit;

namespace {

/// The factors of `%0 = op`, on arguments %a and %b.
std::optional<Factors> factorsIn(StringRef a, StringRef b, StringRef op) {
  static std::unique_ptr<MLIRContext> context = makeContext();
  std::string text = llvm::formatv("func.func @f(%a: tensor<{0}f32>, %b: tensor<{1}f32>) {{\n"
                                   "%0 = stablehlo.{2}\n return }",
                                   a, b, op);
  OwningOpRef<ModuleOp> module = readProgram(copyBuffer(text, "test"), context.get());
  EXPECT_TRUE(module) << text;
  return module ? factorsOf(&module->lookupSymbol<func::FuncOp>("f").front().front())
                : std::nullopt;
}

/// Letters in the order of their first use: capitals if reduced, and with ! if needed whole.
std::string spelled(const std::optional<Factors> &found) {
  if (!found)
    return "none";
  llvm::DenseMap<unsigned, char> letters;
  std::string text;
  for (const Factors::OfTensor &tensor :
       llvm::concat<const Factors::OfTensor>(found->operands, found->results)) {
    text += text.empty() ? "" : " ";
    for (const Factors::OfDimension &dimension : tensor) {
      text += '[';
      for (unsigned factor : dimension) {
        char letter = letters.try_emplace(factor, 'i' + letters.size()).first->second;
        Factor::Role role = found->factors[factor].role;
        text += role == Factor::Reduced ? llvm::toUpper(letter) : letter;
        text += role == Factor::Whole ? "!" : "";
      }
      text += ']';
    }
  }
  return text;
}

std::optional<Factors> reshapeFactors(StringRef from, StringRef to) {
  return factorsIn(
      from, "", llvm::formatv("reshape %a : (tensor<{0}f32>) -> tensor<{1}f32>", from, to).str());
}

TEST(Factors, OfADotAndABroadcast) {
  EXPECT_EQ(spelled(factorsIn(
                "2x8x16x", "16x2x4x",
                "dot_general %a, %b, batching_dims = [0] x [1], contracting_dims = [2] x [0] : "
                "(tensor<2x8x16xf32>, tensor<16x2x4xf32>) -> tensor<2x8x4xf32>")),
            "[i][j][K] [K][i][l] [i][j][l]");
  EXPECT_EQ(
      spelled(factorsIn(
          "1x4x", "", "broadcast_in_dim %a, dims = [0, 1] : (tensor<1x4xf32>) -> tensor<8x4xf32>")),
      "[][i] [j][i]");
}

TEST(Factors, OfReshapes) {
  EXPECT_EQ(spelled(reshapeFactors("2x12x", "6x4x")), "[i][jk] [ij][k]");
  EXPECT_EQ(spelled(reshapeFactors("6x4x5x", "4x6x5x")), "[ij!][k!][l] [im!][n!][l]");
}

TEST(Factors, OfARandomReshapeMultiplyToItsSizes) {
  std::mt19937 random(0);
  for (int round = 0; round < 200; ++round) {
    SmallVector<int64_t> shapes[2] = {{1, 1, 1}, {1, 1, 1, 1}};
    for (int64_t prime : {2, 2, 2, 3, 3, 5})
      for (SmallVector<int64_t> &shape : shapes)
        shape[random() % shape.size()] *= prime;
    auto text = [](ArrayRef<int64_t> shape) {
      return llvm::formatv("{0:$[x]}x", llvm::iterator_range(shape)).str();
    };
    std::optional<Factors> found = reshapeFactors(text(shapes[0]), text(shapes[1]));
    ASSERT_TRUE(found);
    for (int side : {0, 1})
      for (auto [size, dimension] :
           llvm::zip_equal(shapes[side], side ? found->results[0] : found->operands[0])) {
        int64_t product = 1;
        for (unsigned factor : dimension)
          product *= found->factors[factor].size;
        EXPECT_EQ(product, size);
      }
  }
}

} // namespace
