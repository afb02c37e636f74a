#include "hlokit/portable/Forms.h"

#include "hlokit/portable/ArgumentNames.h"
#include "hlokit/portable/ExportFolder.h"
#include "hlokit/portable/Exported.h"
#include "hlokit/portable/Serialization.h"
#include "hlokit/support/Booleans.h"
#include "hlokit/support/Diagnostics.h"
#include "hlokit/support/Limits.h"
#include "hlokit/support/OtherDialects.h"
#include "hlokit/support/Progress.h"
#include "hlokit/support/TextStream.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

namespace hlokit {

Form formOf(StringRef content) {
  if (!isBytecode(llvm::MemoryBufferRef(content, "")))
    return isExported(content) ? Form::Exported : Form::Text;
  return isArtifact(content) ? Form::Artifact : Form::Bytecode;
}

FailureOr<Version> storedVersion(StringRef content) {
  return stablehlo::getPortableArtifactVersion(isExported(content) ? artifactOfExported(content)
                                                                   : content);
}

Buffer prepareText(Buffer text, MLIRContext *context) {
  text = withoutByteOrderMark(std::move(text));
  if (text->getBuffer().take_front(256).contains('\0')) {
    emitFileError(context, text->getBufferIdentifier())
        << "this is not a program: expected UTF-8 text, MLIR bytecode, a portable artifact "
           "or a saved jax.export.Exported";
    return nullptr;
  }
  if (failed(checkText(*text, context)))
    return nullptr;
  return packBooleanConstants(std::move(text));
}

OwningOpRef<ModuleOp> readProgram(Buffer buffer, MLIRContext *context) {
  Form form = formOf(buffer->getBuffer());
  if (form == Form::Exported)
    return readExported(buffer->getBuffer(), context, buffer->getBufferIdentifier());
  if (form != Form::Text)
    return readArtifact(buffer->getBuffer(), context, buffer->getBufferIdentifier());
  Progress progress("Reading " + llvm::sys::path::filename(buffer->getBufferIdentifier()),
                    buffer->getBufferSize());
  // The parser cannot say how far it is.
  if (constexpr size_t kLongText = 100 << 20; progress.total >= kLongText)
    progress.show();
  buffer = prepareText(std::move(buffer), context);
  if (!buffer)
    return nullptr;
  // This is what a failed export or an earlier command of a pipeline leaves.
  if (buffer->getBuffer().trim().empty()) {
    emitFileError(context, buffer->getBufferIdentifier()) << "this is not a program: it is empty";
    return nullptr;
  }
  OtherAttributes carried(buffer->getBuffer(), context);
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(std::move(buffer), {});
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, context);
  if (module && carried.letsOpsThrough() && failed(refuseOtherOps(*module)))
    return nullptr;
  return module;
}

OwningOpRef<ModuleOp> loadProgram(StringRef path, MLIRContext *context, StringRef function) {
  Buffer buffer = readProgramFile(path, context, function);
  return buffer ? readProgram(std::move(buffer), context) : nullptr;
}

void printProgram(ModuleOp module, raw_ostream &os, OpPrintingFlags flags) {
  bool losesNames = !flags.shouldPrintDebugInfo() && hasNamesOnlyInLocations(module);
  OwningOpRef<ModuleOp> copy;
  TextStream text(os);
  if (losesNames || TextStream::needsStandIns(module, flags)) {
    copy = module = module.clone();
    text.useStandIns(module, flags);
  }
  if (losesNames)
    keepArgumentNames(module);
  module->print(text, flags.assumeVerified());
}

} // namespace hlokit
