#include "hlokit/ir/Ops.h"
#include "hlokit/portable/Schema.h"
#include "test/portable/Fixture.h"

#include <set>

namespace hlokit {
namespace {

std::string replaced(std::string bytes, StringRef from, StringRef to) {
  size_t at = bytes.find(from);
  EXPECT_NE(at, std::string::npos) << from.str();
  return bytes.replace(at, from.size(), to);
}

TEST(Version, ParsesExactlyThreeNumbers) {
  EXPECT_EQ(Version::fromString("1.20.3"), Version(1, 20, 3));
  for (StringRef text : {"", "1.2", "1.2.3.4", "1..3", "v1.2.3", "1.2.-3", "1.2.99999999999"})
    EXPECT_TRUE(failed(Version::fromString(text))) << text.str();
  EXPECT_LT(Version(1, 9), Version(1, 10));
}

TEST(Version, WindowsOfCompatibilityAreInOrder) {
  using enum Version::CompatibilityRequirement;
  auto versions = llvm::map_to_vector(ArrayRef{MAX, WEEK_12, WEEK_4, NONE},
                                      Version::fromCompatibilityRequirement);
  EXPECT_TRUE(llvm::is_sorted(versions));
  EXPECT_EQ(versions.front(), Version::getMinimumVersion());
  EXPECT_EQ(versions.back(), Version::getCurrentVersion());
}

TEST_F(Portable, TheTableHasEveryAttributeOfEveryOp) {
  context->loadDialect<stablehlo::StablehloDialect>();
  ArrayRef<RegisteredOperationName> ops = context->getRegisteredOperationsByDialect("stablehlo");
  ASSERT_GT(ops.size(), 100u);
  for (RegisteredOperationName op : ops) {
    const portable::WireOp *wire = portable::findWireOp(op, Version::getCurrentVersion());
    ASSERT_TRUE(wire) << op.getStringRef().str();
    std::set<std::string> declared, listed;
    for (StringAttr name : op.getAttributeNames())
      declared.insert(name.str());
    for (const portable::Field &field : wire->row->fields)
      if (field.kind != portable::Kind::Obsolete)
        listed.insert(field.name.str());
    EXPECT_EQ(declared, listed) << wire->opName;
  }
}

TEST_F(Portable, TargetsOutsideTheKnownVersionsAreRefused) {
  Location nowhere = UnknownLoc::get(context.get());
  EXPECT_EQ(parseTarget("current", nowhere), Version::getCurrentVersion());
  EXPECT_EQ(parseTarget("1.27.7", nowhere), Version(1, 27, 7));
  for (StringRef text : {"0.8.9", "1.28.0", "2.0.0"}) {
    errors.clear();
    EXPECT_TRUE(failed(parseTarget(text, nowhere)));
    EXPECT_HOLDS(errors, "from 0.9.0 to 1.27.0");
  }
  EXPECT_TRUE(failed(parseTarget("1.9", nowhere)));
  EXPECT_HOLDS(errors, "such as 1.9.0, not '1.9'");
}

TEST_F(Portable, ANewerArtifactIsReadUnlessItHoldsSomethingNew) {
  OwningOpRef<ModuleOp> module = parse(R"(func.func @f(%x: tensor<f32>) {
    stablehlo.abs %x {order = #stablehlo<fft_type IRFFT>} : tensor<f32>
    return
  })");
  std::string newer = replaced(artifact(*module), "v1.27.0", "v1.31.2");
  EXPECT_EQ(stablehlo::getPortableArtifactVersion(newer), Version(1, 31, 2));
  EXPECT_EQ(read(newer), print(*module));

  // The attribute is the varints of its code, 7, and its value, 3. The container's version is 6.
  for (auto [from, to, what] : {std::tuple("abs_v1", "abs_v9", "unknown op \"vhlo.abs_v9\""),
                                std::tuple("\x0F\x07", "\x7F\x07", "unknown attribute (code 63)"),
                                std::tuple("\x0F\x07", "\x0F\x09", "enumeration (code 4)"),
                                std::tuple("R\x0D", "R\x0F", "bytecode version is 7")}) {
    std::string message = read(replaced(newer, from, to));
    EXPECT_HOLDS(message, what);
    EXPECT_HOLDS(message, "1.31.2");
    EXPECT_HOLDS(message, "1.27.0");
  }
}

TEST_F(Portable, OnlyArtifactsHaveAVersion) {
  OwningOpRef<ModuleOp> module = parse("");
  EXPECT_TRUE(isArtifact(artifact(*module)));
  for (const std::string &bytes : {bytecode(*module), std::string("StableHLO_v1.0.0"), {}}) {
    EXPECT_FALSE(isArtifact(bytes));
    EXPECT_TRUE(failed(stablehlo::getPortableArtifactVersion(bytes)));
  }
  EXPECT_FALSE(stablehlo::deserializePortableArtifact("module {}", context.get()));
}

TEST_F(Portable, EachNewOpNeedsItsRelease) {
  for (auto [op, since] : std::initializer_list<std::pair<StringRef, Version>>{
           {"exp2 %x : !v", {1, 23}},
           {"log2 %x : !v", {1, 23}},
           {"fma %x, %x, %x : !v", {1, 24}},
           {"dot_general %x, %x, [%x], contracting_dims = [0] x [0] {block_scaling_config = "
            "#stablehlo.block_scaling_config<lhs = <scale_idx = 2>>} : (!v, !v, !v) -> tensor<f32>",
            {1, 26}}}) {
    OwningOpRef<ModuleOp> module =
        parse(("!v = tensor<2xf32> func.func @f(%x: !v) { stablehlo." + op + " return }").str());
    EXPECT_EQ(oldestVersion(*module), since);
    EXPECT_TRUE(failed(writeArtifact(*module, {1, since.getMinor() - 1}, llvm::nulls())));
    EXPECT_HOLDS(errors, "needs version " + since.toString());
  }
}

TEST_F(Portable, ARefusalWritesNothingAndChangesNothing) {
  OwningOpRef<ModuleOp> module = parse("func.func private @f(tensor<f8E3M4>)");
  std::string before = print(*module), bytes;
  llvm::raw_string_ostream os(bytes);
  EXPECT_TRUE(failed(writeArtifact(*module, {1, 6}, os)));
  EXPECT_EQ(bytes, "");
  EXPECT_EQ(print(*module), before);
}

TEST_F(Portable, BooleansAreAlsoReadAsAByteEach) {
  // The bytes are those of an i8 constant, whose element type (11) is then made boolean (0).
  // The type of the function (8) follows it.
  auto asBooleans = [&](StringRef value) {
    OwningOpRef<ModuleOp> module =
        parse(("func.func private @f() attributes {a = " + value + "}").str());
    return read(replaced(artifact(*module), "\x17\x11", "\x01\x11"));
  };
  EXPECT_HOLDS(asBooleans("dense<[1, 0, 1]> : tensor<3xi8>"), "dense<[true, false, true]>");
  EXPECT_HOLDS(asBooleans("dense<1> : tensor<9xi8>"), "dense<true> : tensor<9xi1>");
}

} // namespace
} // namespace hlokit
