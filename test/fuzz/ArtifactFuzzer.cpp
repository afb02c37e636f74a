#include "hlokit/io/Registration.h"
#include "hlokit/portable/Serialization.h"
#include "hlokit/support/Diagnostics.h"

using namespace mlir;

/// Whatever is accepted is also printed, written and read again.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  std::unique_ptr<MLIRContext> context = hlokit::makeContext();
  context->allowUnregisteredDialects(size % 2);
  ScopedDiagnosticHandler quiet(context.get(), [](Diagnostic &error) { hlokit::describe(error); });
  OwningOpRef<ModuleOp> module =
      hlokit::readArtifact({reinterpret_cast<const char *>(data), size}, context.get());
  if (!module)
    return 0;
  module->print(llvm::nulls(), OpPrintingFlags().enableDebugInfo());

  FailureOr<hlokit::Version> oldest = hlokit::oldestVersion(*module);
  std::string bytes;
  llvm::raw_string_ostream os(bytes);
  if (succeeded(oldest) && succeeded(hlokit::writeArtifact(*module, *oldest, os)))
    hlokit::readArtifact(bytes, context.get());
  return 0;
}
