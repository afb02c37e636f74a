#include "hlokit/io/Serialization.h"

#include "hlokit/io/Program.h"
#include "hlokit/io/Registration.h"
#include "mlir/Support/DebugStringHelper.h"

#include <gtest/gtest.h>

using namespace mlir;

namespace {

constexpr StringRef kErf = R"(func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = chlo.erf %x : tensor<2xf32> -> tensor<2xf32>
  return %0 : tensor<2xf32>
})";

struct Serialization : testing::Test {
  std::unique_ptr<MLIRContext> context = hlokit::makeContext();
  OwningOpRef<ModuleOp> module =
      hlokit::readProgram(hlokit::copyBuffer(kErf, "erf"), context.get());
  std::string bytes;
  llvm::raw_string_ostream os{bytes};

  bool readsBackWith(StringRef part) {
    OwningOpRef<ModuleOp> read = stablehlo::deserializePortableArtifact(bytes, context.get());
    EXPECT_TRUE(read);
    return read && StringRef(debugString(*read)).contains(part);
  }
};

TEST_F(Serialization, KeepsChloAsACompositeAndTheModuleAsItWas) {
  std::string before = debugString(*module);
  ASSERT_TRUE(succeeded(stablehlo::serializePortableArtifact(*module, "1.9.0", os)));
  EXPECT_EQ(stablehlo::getPortableArtifactVersion(bytes)->toString(), "1.9.0");
  EXPECT_TRUE(readsBackWith("stablehlo.composite \"chlo.erf\""));
  EXPECT_EQ(debugString(*module), before);
}

TEST_F(Serialization, LowersChloInPlaceForATargetWithoutComposites) {
  EXPECT_EQ(hlokit::oldestTarget(*module)->toString(), "0.9.0");
  ASSERT_TRUE(succeeded(hlokit::serialize(*module, "0.9.0", os)));
  EXPECT_FALSE(readsBackWith("chlo"));
}

TEST_F(Serialization, WritesNothingForABadTarget) {
  std::string message;
  ScopedDiagnosticHandler keep(context.get(), [&](Diagnostic &said) { message = said.str(); });
  EXPECT_TRUE(failed(stablehlo::serializePortableArtifact(*module, "99.0.0", os)));
  EXPECT_NE(message.find("99.0.0"), std::string::npos);
  EXPECT_EQ(bytes, "");
}

} // namespace
