#include "hlokit/io/Registration.h"
#include "hlokit/portable/Exported.h"
#include "hlokit/support/Diagnostics.h"
#include "hlokit/transforms/Entry.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;

/// Whatever is accepted is also made ready to run, and must still be valid.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  std::unique_ptr<MLIRContext> context = hlokit::makeContext();
  ScopedDiagnosticHandler quiet(context.get(), [](Diagnostic &error) { hlokit::describe(error); });
  StringRef bytes(reinterpret_cast<const char *>(data), size);
  if (!hlokit::isExported(bytes))
    return 0;
  OwningOpRef<ModuleOp> module = hlokit::readExported(bytes, context.get(), "<fuzzed>");
  if (module && succeeded(hlokit::bindHiddenArguments(*module)) && failed(verify(*module)))
    std::abort();
  return 0;
}
