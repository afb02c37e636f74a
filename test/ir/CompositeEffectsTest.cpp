#include "hlokit/io/Registration.h"
#include "hlokit/ir/Callees.h"
#include "hlokit/ir/Ops.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/FormatVariadic.h"

#include <gtest/gtest.h>

using namespace mlir;
using namespace mlir::stablehlo;

namespace {

class CompositeEffects : public testing::Test {
protected:
  /// `@main` holds a composite of `@f0`, which holds one of `@f1`, and so on.
  void parseChain(int depth) {
    DialectRegistry registry;
    hlokit::registerDialects(registry);
    context.appendDialectRegistry(registry);
    std::string text = "func.func @main() {";
    for (int level = 0; level < depth; ++level)
      text += llvm::formatv(R"(stablehlo.composite "a.b" {{decomposition = @f{0}} : () -> ()
                               return }
                               func.func private @f{0}() {{)",
                            level);
    module = parseSourceString<ModuleOp>(text + "return } func.func private @external()", &context);
    ASSERT_TRUE(module);
    outer = cast<CompositeOp>(module->lookupSymbol<func::FuncOp>("main").front().front());
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  OwningOpRef<ModuleOp> module;
  CompositeOp outer;
};

TEST_F(CompositeEffects, FollowTheDecompositionFromOneVerificationToTheNext) {
  parseChain(20000);
  EXPECT_TRUE(isMemoryEffectFree(outer));

  auto builder = OpBuilder::atBlockBegin(&module->lookupSymbol<func::FuncOp>("f19999").front());
  auto call = func::CallOp::create(builder, outer.getLoc(), "external", TypeRange());
  ASSERT_TRUE(succeeded(verify(*module)));
  EXPECT_FALSE(isMemoryEffectFree(outer));

  call.erase();
  ASSERT_TRUE(succeeded(verify(*module)));
  EXPECT_TRUE(isMemoryEffectFree(outer));
}

TEST_F(CompositeEffects, FollowARewriteAtOnce) {
  parseChain(3);
  SymbolTable symbols(*module);
  hlokit::Callees callees(symbols);
  EXPECT_FALSE(callees.hasEffects(outer));

  IRRewriter rewriter(&context, &callees);
  rewriter.setInsertionPointToStart(&symbols.lookup<func::FuncOp>("f2").front());
  auto call = func::CallOp::create(rewriter, outer.getLoc(), "external", TypeRange());
  EXPECT_TRUE(callees.hasEffects(outer));
  EXPECT_FALSE(isMemoryEffectFree(outer));

  rewriter.eraseOp(call);
  EXPECT_FALSE(callees.hasEffects(outer));
}

TEST_F(CompositeEffects, AreUnknownForANewOrRetargetedComposite) {
  parseChain(1);
  OpBuilder builder(outer);
  auto fresh = CompositeOp::create(builder, outer.getLoc(), {}, {}, "a.b", nullptr, "f0");
  EXPECT_FALSE(isMemoryEffectFree(fresh));
  ASSERT_TRUE(succeeded(verify(*module)));
  EXPECT_TRUE(isMemoryEffectFree(fresh));

  fresh.setDecomposition("external");
  EXPECT_FALSE(isMemoryEffectFree(fresh));
  outer->setAttr("decomposition", fresh.getDecompositionAttr());
  EXPECT_FALSE(isMemoryEffectFree(outer));
}

} // namespace
