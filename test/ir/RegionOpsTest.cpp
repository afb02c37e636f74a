// An op with regions is created first, and gets its bodies afterwards.

#include "hlokit/io/Registration.h"
#include "hlokit/ir/Ops.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"

#include <gtest/gtest.h>

using namespace mlir;
using namespace mlir::stablehlo;

namespace {

// Each reducer works in f64, so that its results show whether the body has been read.
constexpr const char *kProgram = R"(
!in = tensor<4x6xf32>
!s = tensor<f32>
!wide = tensor<f64>
func.func @main(%x: !in, %s: !s, %p: tensor<i1>, %i: tensor<i32>, %at: tensor<2xi32>,
                %rows: tensor<2x6xf32>) {
  %0 = "stablehlo.all_reduce"(%x) ({ ^bb0(%a: !wide, %b: !wide): stablehlo.return %a : !wide })
      {replica_groups = dense<0> : tensor<1x1xi64>} : (!in) -> tensor<4x6xf64>
  %1 = "stablehlo.case"(%i) ({ stablehlo.return %x : !in }) : (tensor<i32>) -> !in
  %2 = "stablehlo.if"(%p) ({ stablehlo.return %x : !in }, { stablehlo.return %x : !in })
      : (tensor<i1>) -> !in
  %3 = "stablehlo.map"(%x) ({ ^bb0(%a: !s): stablehlo.return %p : tensor<i1> })
      {dimensions = array<i64: 0, 1>} : (!in) -> tensor<4x6xi1>
  %4 = "stablehlo.reduce"(%x, %s) ({ ^bb0(%a: !wide, %b: !wide): stablehlo.return %a : !wide })
      {dimensions = array<i64: 0>} : (!in, !s) -> tensor<6xf64>
  %5 = "stablehlo.reduce_scatter"(%x) ({ ^bb0(%a: !s, %b: !s): stablehlo.return %a : !s })
      {scatter_dimension = 1, replica_groups = dense<[[1, 0]]> : tensor<1x2xi64>}
      : (!in) -> tensor<4x3xf32>
  %6 = "stablehlo.reduce_window"(%x, %s) ({ ^bb0(%a: !wide, %b: !wide): stablehlo.return %a : !wide })
      {window_dimensions = array<i64: 4, 2>} : (!in, !s) -> tensor<1x5xf64>
  %7 = "stablehlo.scatter"(%x, %at, %rows) ({ ^bb0(%a: !wide, %b: !wide): stablehlo.return %a : !wide })
      {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1],
          inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}
      : (!in, tensor<2xi32>, tensor<2x6xf32>) -> tensor<4x6xf64>
  %8 = "stablehlo.select_and_scatter"(%x, %rows, %s)
      ({ ^bb0(%a: !s, %b: !s): stablehlo.return %p : tensor<i1> },
       { ^bb0(%a: !wide, %b: !wide): stablehlo.return %a : !wide })
      {window_dimensions = array<i64: 3, 1>} : (!in, tensor<2x6xf32>, !s) -> tensor<4x6xf64>
  %9 = "stablehlo.sort"(%x) ({ ^bb0(%a: !s, %b: !s): stablehlo.return %p : tensor<i1> }) : (!in) -> !in
  %10 = stablehlo.while(%it = %x) : !in
      cond { stablehlo.return %p : tensor<i1> } do { stablehlo.return %it : !in }
  %11 = "stablehlo.collective_reduce"(%x) ({ ^bb0(%a: !wide, %b: !wide): stablehlo.return %a : !wide })
      {replica_groups = dense<0> : tensor<1x1xi64>} : (!in) -> tensor<4x6xf64>
  %12 = "stablehlo.async_start"(%x) ({ ^bb0(%a: !in):
    %all = stablehlo.slice %a [0:4, 0:6] : (!in) -> !in
    stablehlo.return %all : !in
  }) : (!in) -> !stablehlo.future<!in>
  %13 = chlo.scan(%x) inits () dimension = 0 { ^bb0(%row: tensor<6xf32>):
    stablehlo.return %row : tensor<6xf32>
  } : (!in) -> !in
  return
})";

class Regions : public testing::Test {
protected:
  Regions() {
    DialectRegistry registry;
    hlokit::registerDialects(registry);
    context.appendDialectRegistry(registry);
    context.getDiagEngine().registerHandler([this](Diagnostic &error) { message = error.str(); });
    module = parseSourceString<ModuleOp>(kProgram, &context);
  }

  void SetUp() override { ASSERT_TRUE(module) << message; }

  Operation *find(StringRef name) {
    Block &body = module->lookupSymbol<func::FuncOp>("main").front();
    return &*llvm::find_if(body,
                           [&](Operation &op) { return op.getName().stripDialect() == name; });
  }

  /// The inferred types, or what stands in their way.
  std::string infer(Operation *op, ValueRange operands) {
    auto shapeFunction = dyn_cast<InferTypeOpInterface>(op);
    SmallVector<Type> types;
    if (!shapeFunction)
      return "no shape function";
    if (failed(shapeFunction.inferReturnTypes(&context, op->getLoc(), operands,
                                              op->getRawDictionaryAttrs(),
                                              op->getPropertiesStorage(), op->getRegions(), types)))
      return message;
    return MessagePart(types).text;
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  OwningOpRef<ModuleOp> module;
  std::string message;
};

struct Case {
  const char *op;
  const char *withoutBodies;
};

class EachOp : public Regions, public testing::WithParamInterface<Case> {
protected:
  void expectUnfinished(Operation *op) {
    EXPECT_NE(infer(op, op->getOperands()).find(GetParam().withoutBodies), std::string::npos)
        << infer(op, op->getOperands());
    message.clear();
    EXPECT_TRUE(failed(verify(op)));
    EXPECT_NE(message.find(op->getName().getStringRef()), std::string::npos) << message;
  }
};

TEST_P(EachOp, IsBuiltInTwoSteps) {
  Operation *model = find(GetParam().op);
  Operation *op = OpBuilder(model).cloneWithoutRegions(*model);
  expectUnfinished(op);

  for (Region &region : op->getRegions())
    region.emplaceBlock();
  expectUnfinished(op);

  for (auto [to, from] : llvm::zip(op->getRegions(), model->getRegions()))
    to.takeBody(from);
  EXPECT_TRUE(succeeded(verify(op))) << message;
  if (isa<InferTypeOpInterface>(op))
    EXPECT_EQ(infer(op, op->getOperands()), MessagePart(TypeRange(op->getResultTypes())).text);
}

TEST_P(EachOp, IsRejectedWithoutATerminator) {
  Operation *op = find(GetParam().op);
  for (Region &region : op->getRegions()) {
    region.front().back().erase();
    OpBuilder builder = OpBuilder::atBlockEnd(&region.front());
    CreateTokenOp::create(builder, op->getLoc());
  }
  expectUnfinished(op);
}

constexpr const char *kNeedsBlock = "must have a block that ends in a return";

INSTANTIATE_TEST_SUITE_P(
    Regions, EachOp,
    testing::Values(Case{"all_reduce", "[tensor<4x6xf32>]"}, Case{"case", kNeedsBlock},
                    Case{"if", kNeedsBlock}, Case{"map", kNeedsBlock},
                    Case{"reduce", "[tensor<6xf32>]"}, Case{"reduce_scatter", "no shape function"},
                    Case{"reduce_window", "[tensor<1x5xf32>]"},
                    Case{"scatter", "[tensor<4x6xf32>]"},
                    Case{"select_and_scatter", "[tensor<4x6xf32>]"},
                    Case{"sort", "[tensor<4x6xf32>]"}, Case{"while", "[tensor<4x6xf32>]"},
                    Case{"collective_reduce", "[tensor<4x6xf32>]"},
                    Case{"async_start", kNeedsBlock}, Case{"scan", "must be one block"}),
    [](const auto &info) { return info.param.op; });

TEST_F(Regions, ShapeFunctionsRefuseTooFewOperands) {
  for (const char *name : {"if", "map", "reduce", "scatter", "select_and_scatter", "sort"})
    EXPECT_NE(infer(find(name), {}).find("needs"), std::string::npos) << name;
}

TEST_F(Regions, ReduceIsCreatedWithoutResultTypes) {
  auto model = cast<ReduceOp>(find("reduce"));
  OpBuilder builder(model);
  auto plain = ReduceOp::create(builder, model.getLoc(), model.getInputs(), model.getInitValues(),
                                model.getDimensionsAttr());
  EXPECT_EQ(plain.getType(0), RankedTensorType::get({6}, builder.getF32Type()));

  auto wide = ReduceOp::create(builder, model.getLoc(), model.getInputs(), model.getInitValues(),
                               model.getDimensionsAttr(), TypeRange{builder.getF64Type()});
  wide.getBody().takeBody(model.getBody());
  EXPECT_TRUE(succeeded(verify(wide))) << message;
}

TEST_F(Regions, ReduceWindowBuildsItsBody) {
  auto model = cast<ReduceWindowOp>(find("reduce_window"));
  OpBuilder builder(model);
  auto op = ReduceWindowOp::create(
      builder, model.getLoc(), model.getInputs(), model.getInitValues(),
      model.getWindowDimensionsAttr(), {}, {}, {}, {},
      [](OpBuilder &body, Location location, ValueRange pair) {
        ReturnOp::create(body, location, MaxOp::create(body, location, pair).getResult());
      });
  EXPECT_TRUE(succeeded(verify(op))) << message;
  EXPECT_EQ(op->getNextNode(), model);
}

TEST_F(Regions, OnlyWhatAlwaysEndsWellIsSpeculatable) {
  for (const char *name : {"if", "map", "reduce", "scatter", "sort"})
    EXPECT_TRUE(isPure(find(name))) << name;
  for (const char *name : {"all_reduce", "async_start", "while"})
    EXPECT_FALSE(isSpeculatable(find(name))) << name;
  cast<ScatterOp>(find("scatter")).setUniqueIndices(true);
  EXPECT_FALSE(isSpeculatable(find("scatter")));
}

} // namespace
