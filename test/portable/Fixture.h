#pragma once

#include "hlokit/io/Registration.h"
#include "hlokit/portable/Serialization.h"
#include "hlokit/support/Diagnostics.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/Parser/Parser.h"

#include <gtest/gtest.h>

namespace hlokit {

using namespace mlir;

class Portable : public testing::Test {
protected:
  OwningOpRef<ModuleOp> parse(StringRef text) {
    OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(text, context.get(), "test.mlir");
    if (module)
      return module;
    ADD_FAILURE() << errors;
    return ModuleOp::create(UnknownLoc::get(context.get()));
  }

  static std::string print(ModuleOp module) {
    std::string text;
    llvm::raw_string_ostream os(text);
    module.print(os, OpPrintingFlags().enableDebugInfo());
    return text;
  }

  static std::string artifact(ModuleOp module, Version target = Version::getCurrentVersion()) {
    std::string bytes;
    llvm::raw_string_ostream os(bytes);
    EXPECT_TRUE(succeeded(writeArtifact(module, target, os)));
    return bytes;
  }

  /// Written by MLIR itself.
  static std::string bytecode(ModuleOp module, int64_t version = 6) {
    std::string bytes;
    llvm::raw_string_ostream os(bytes);
    BytecodeWriterConfig config("test");
    config.setDesiredBytecodeVersion(version);
    EXPECT_TRUE(succeeded(writeBytecodeToFile(module, os, config)));
    return bytes;
  }

  /// The program's text, or else the errors.
  std::string read(StringRef bytes) {
    errors.clear();
    OwningOpRef<ModuleOp> module = readArtifact(bytes, context.get(), "file");
    EXPECT_EQ(bool(module), errors.empty()) << errors;
    return module ? print(*module) : errors;
  }

  std::unique_ptr<MLIRContext> context = makeContext();
  std::string errors;
  ScopedDiagnosticHandler collector{context.get(),
                                    [&](Diagnostic &error) { errors += describe(error) + "\n"; }};
};

#define EXPECT_HOLDS(text, part) EXPECT_PRED_FORMAT2(testing::IsSubstring, part, std::string(text))

} // namespace hlokit
