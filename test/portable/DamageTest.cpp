#include "hlokit/ir/Ops.h"
#include "hlokit/support/Limits.h"
#include "test/portable/Fixture.h"

namespace hlokit {
namespace {

constexpr StringRef kSmall = R"(
func.func @main(%x: tensor<2x3xf32>) -> tensor<2xf32> {
  %c = stablehlo.constant dense<1.0> : tensor<f32>
  %r = stablehlo.reduce(%x init: %c) applies stablehlo.add across dimensions = [1]
    : (tensor<2x3xf32>, tensor<f32>) -> tensor<2xf32>
  return %r : tensor<2xf32>
})";

constexpr StringRef kVaried = R"(
!q = tensor<2x!quant.uniform<i8:f32:0, {0.5:1, 2.0}>>
!b = tensor<?xf32, #stablehlo.bounds<4>>
module @m attributes {m.a = [1 : i8, 2.5, "s", @x::@y, unit, array<i1: true>, dense<[1, 2]> : vector<2xi4>]} {
  func.func private @f(%x: tensor<2x2xf32>, %i: tensor<1xi32>) -> tensor<2xf32> {
    %d = stablehlo.dot_general %x, %x, contracting_dims = [1] x [0], algorithm = <
      lhs_precision_type = tf32, rhs_precision_type = tf32, accumulation_type = f32,
      lhs_component_count = 1, rhs_component_count = 1, num_primitive_operations = 1,
      allow_imprecise_accumulation = false> : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
    %e = stablehlo.tanh %d : tensor<2x2xf32> loc(callsite("a"("f":1:2 to :5) at fused<"m">["g":3:4]))
    %g = "stablehlo.gather"(%e, %i) {slice_sizes = array<i64: 1, 2>, dimension_numbers =
      #stablehlo.gather<offset_dims = [0], collapsed_slice_dims = [0], start_index_map = [0]>}
      : (tensor<2x2xf32>, tensor<1xi32>) -> tensor<2xf32>
    return %g : tensor<2xf32>
  }
  func.func @main(%x: tensor<2x2xf32>, %i: tensor<1xi32>, %p: tensor<i1>, %q: !q {n.n = "q"}, %b: !b,
                  %t: tuple<!stablehlo.token>, %w: tensor<1x2x1xf32>) {
    %m = stablehlo.constant dense<[true, false, true]> : tensor<3xi1>
    %c = stablehlo.composite "a.b" %x, %i {decomposition = @f, composite_attributes = {k = 1.5 : f16}}
      : (tensor<2x2xf32>, tensor<1xi32>) -> tensor<2xf32>
    %r = "stablehlo.if"(%p) ({
      stablehlo.return %c : tensor<2xf32>
    }, {
      %u = func.call @f(%x, %i) : (tensor<2x2xf32>, tensor<1xi32>) -> tensor<2xf32>
      stablehlo.return %u : tensor<2xf32>
    }) : (tensor<i1>) -> tensor<2xf32>
    %n = stablehlo.while(%v = %p) : tensor<i1> cond { stablehlo.return %v : tensor<i1> }
      do { stablehlo.return %p : tensor<i1> }
    %v = stablehlo.convolution(%w, %w) dim_numbers = [b, 0, f]x[i, 0, o]->[b, 0, f], window = {}
      {batch_group_count = 1, feature_group_count = 1}
      : (tensor<1x2x1xf32>, tensor<1x2x1xf32>) -> tensor<1x1x1xf32>
    stablehlo.custom_call @c(%q) {api_version = 4 : i32, called_computations = [@f]} : (!q) -> ()
    return
  }
})";

/// What only plain bytecode can hold.
constexpr StringRef kPlainOnly = R"(
func.func @f(%m: memref<2x?xf32, strided<[?, 1]>, 1>, %u: memref<*xi8>, %v: vector<[4]xf16>,
             %t: tensor<*xcomplex<f64>>, %q: !quant.any<i8:f32>) attributes {
    a = sparse<[[1]], [2.0]> : tensor<3xf32>, b = dense<["x", "y"]> : tensor<2x!t.s>,
    c = dense_resource<r> : tensor<2xi8>, d = 5 : i100, e = distinct[0]<"s" : i1>, f = #t.a<1>} {
  %0 = "t.op"(%v) <{p = 1}> ({
    %1 = arith.constant true
    "t.branch"(%1)[^next] : (i1) -> ()
  ^next:
    "t.end"() : () -> ()
  }) : (vector<[4]xf16>) -> index
  "t.graph"() ({
    "t.use"(%later) : (i1) -> ()
    %later = "t.define"() : () -> i1
  }) : () -> ()
  %2 = arith.addi %0, %0 overflow<nsw> : index
  return
}
{-# dialect_resources: {builtin: {r: "0x080000000102"}} #-})";

class Damage : public Portable {
protected:
  /// Every cut is refused. Every change is refused, or gives a valid program that can be printed:
  /// the format has no checksum. `read` fails the test on a refusal without a message.
  void sweep(std::string bytes, ArrayRef<uint8_t> changes) {
    ASSERT_FALSE(StringRef(read(bytes)).contains("error")) << errors;
    for (size_t size = 0; size < bytes.size(); ++size)
      EXPECT_HOLDS(read(StringRef(bytes).take_front(size)), "file: error: ");
    size_t refused = 0;
    for (char &byte : bytes) {
      for (uint8_t change : changes) {
        byte ^= change;
        read(bytes);
        refused += !errors.empty();
        byte ^= change;
      }
    }
    EXPECT_GT(refused, bytes.size() * changes.size() / 2);
  }

  OwningOpRef<ModuleOp> moduleWith(Attribute attribute) {
    OwningOpRef<ModuleOp> module = parse("func.func private @f()");
    module->front().setAttr("deep", attribute);
    return module;
  }

  const SmallVector<uint8_t> kEveryChange = llvm::to_vector_of<uint8_t>(llvm::seq(1, 256));
  const SmallVector<uint8_t> kEveryBit = {1, 2, 4, 8, 16, 32, 64, 128};
};

TEST_F(Damage, EveryValueOfEveryByteOfASmallArtifact) {
  sweep(artifact(*parse(kSmall)), kEveryChange);
}

TEST_F(Damage, EveryValueOfEveryByteOfSmallBytecode) {
  sweep(bytecode(*parse(kSmall)), kEveryChange);
}

TEST_F(Damage, EveryBitOfEachVersionOfTheContainer) {
  for (Version target : {Version(0, 9), Version(0, 10), Version(0, 12), Version(0, 14)})
    sweep(artifact(*parse(kSmall), target), kEveryBit);
}

TEST_F(Damage, EveryBitOfAVariedProgram) {
  sweep(artifact(*parse(kVaried)), kEveryBit);
  sweep(bytecode(*parse(kVaried)), kEveryBit);
}

TEST_F(Damage, EveryBitOfOtherDialects) {
  context->allowUnregisteredDialects();
  sweep(bytecode(*parse(kPlainOnly)), kEveryBit);
}

TEST_F(Damage, UndamagedFilesGiveTheirProgram) {
  OwningOpRef<ModuleOp> module = parse(kVaried);
  EXPECT_EQ(read(artifact(*module)), print(*module));
  for (int64_t version = 0; version <= 6; ++version)
    EXPECT_EQ(read(bytecode(*module, version)), print(*module)) << version;

  context->allowUnregisteredDialects();
  module = parse(kPlainOnly);
  std::string bytes = bytecode(*module), expected = print(*module);
  // In the first context, the resource's name is taken.
  std::unique_ptr<MLIRContext> fresh = makeContext();
  fresh->allowUnregisteredDialects();
  OwningOpRef<ModuleOp> copy = readArtifact(bytes, fresh.get());
  ASSERT_TRUE(copy);
  EXPECT_EQ(print(*copy), expected);
  context->allowUnregisteredDialects(false);
  EXPECT_HOLDS(read(bytes), "uses the dialect \"t\"");
}

TEST_F(Damage, NestingIsLimited) {
  for (int depth : {kMostNesting, 2 * kMostNesting}) {
    Attribute array = BoolAttr::get(context.get(), true);
    Type tuple = Float32Type::get(context.get());
    LocationAttr location = UnknownLoc::get(context.get());
    OwningOpRef<ModuleOp> modules = ModuleOp::create(location);
    ModuleOp innermost = *modules;
    for (int level = 0; level < depth; ++level) {
      array = ArrayAttr::get(context.get(), array);
      tuple = TupleType::get(context.get(), tuple);
      location = NameLoc::get(StringAttr::get(context.get(), "n"), location);
      OpBuilder builder = OpBuilder::atBlockEnd(innermost.getBody());
      innermost = ModuleOp::create(builder, innermost.getLoc());
    }
    OwningOpRef<ModuleOp> deep[] = {moduleWith(array), moduleWith(TypeAttr::get(tuple)),
                                    ModuleOp::create(location), std::move(modules)};
    for (OwningOpRef<ModuleOp> &module : deep)
      for (const std::string &bytes : {artifact(*module), bytecode(*module)})
        EXPECT_EQ(StringRef(read(bytes)).contains("deeper than the limit of 1000"),
                  depth > kMostNesting);
  }
}

TEST_F(Damage, NestingIsLimitedInAttributesThatAreStoredAsText) {
  context->allowUnregisteredDialects();
  std::string brackets = std::string(200'000, '[') + std::string(200'000, ']');
  auto opaque =
      OpaqueAttr::get(StringAttr::get(context.get(), "t"), brackets, NoneType::get(context.get()));
  EXPECT_HOLDS(read(bytecode(*moduleWith(opaque))), "deeper than the limit of 1000");
}

TEST_F(Damage, TextWithABadLastTokenIsRefused) {
  context->allowUnregisteredDialects();
  std::string bytes = bytecode(*parse("func.func private @f(!t.ab)"));
  bytes[bytes.find("!t.ab") + 4] = '"';
  EXPECT_HOLDS(read(bytes), "file: error: this MLIR bytecode is damaged");
}

TEST_F(Damage, SharedPartsCannotExpandWithoutLimit) {
  Attribute array = BoolAttr::get(context.get(), true);
  for (int level = 0; level < 100; ++level)
    array = ArrayAttr::get(context.get(), {array, array});
  EXPECT_HOLDS(read(artifact(*moduleWith(array))), "limit on expansion");
}

} // namespace
} // namespace hlokit
