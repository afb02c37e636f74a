#include "hlokit/portable/Copy.h"

#include "hlokit/portable/Serialization.h"
#include "mlir/Bytecode/BytecodeWriter.h"

using namespace mlir;

OwningOpRef<ModuleOp> hlokit::copyToContext(ModuleOp module, MLIRContext *context) {
  if (module.getContext() == context)
    return module.clone();
  std::string bytes;
  llvm::raw_string_ostream os(bytes);
  if (succeeded(writeBytecodeToFile(module, os)))
    return readArtifact(bytes, context, "<module>");
  emitError(UnknownLoc::get(context), "cannot copy the module");
  return nullptr;
}
