#pragma once

#include "hlokit/ir/Ops.h"
#include "mlir/IR/DialectInterface.h"

namespace hlokit {

/// Lets a pass open a file that its options name, in any form that the tools read. The code that
/// knows those forms depends on the passes, so `registerDialects` attaches it to the dialect.
class ProgramLoader : public mlir::DialectInterface::Base<ProgramLoader> {
public:
  explicit ProgramLoader(mlir::Dialect *dialect) : Base(dialect) {}

  /// Null after an error has been reported.
  virtual mlir::OwningOpRef<mlir::ModuleOp> load(llvm::StringRef path) const = 0;

  static mlir::OwningOpRef<mlir::ModuleOp> open(llvm::StringRef path, mlir::MLIRContext *context) {
    auto *dialect = context->getOrLoadDialect<mlir::stablehlo::StablehloDialect>();
    if (auto *loader = dialect->getRegisteredInterface<ProgramLoader>())
      return loader->load(path);
    mlir::emitError(mlir::UnknownLoc::get(context), "opening '")
        << path << "' needs a context from hlokit::registerDialects";
    return nullptr;
  }
};

} // namespace hlokit
