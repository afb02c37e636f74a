#include "hlokit/arrays/Arrays.h"
#include "hlokit/io/Registration.h"

using namespace mlir;

/// Any file is refused, or else gives arrays that can be written again.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static std::unique_ptr<MLIRContext> context = hlokit::makeContext();
  ScopedDiagnosticHandler quiet(context.get(), [](Diagnostic &) {});
  llvm::MemoryBufferRef file({reinterpret_cast<const char *>(data), size}, "input");
  for (const hlokit::Array &array :
       hlokit::readArrays(file, context.get()).value_or(std::vector<hlokit::Array>()))
    hlokit::writeNpy(array.tensor, [](StringRef bytes) { std::ignore = llvm::hash_value(bytes); });
  return 0;
}
