#pragma once

#include "mlir/IR/MLIRContext.h"
#include "llvm/Support/CommandLine.h"

namespace hlokit::tools {

namespace cl = llvm::cl;

/// The tool's name, then its arguments.
using CommandLine = llvm::ArrayRef<const char *>;

/// A context that prints its diagnostics to standard error.
std::unique_ptr<mlir::MLIRContext> makeReportingContext();

// Each declares its own options, so only one may be called in a process.
mlir::LogicalResult opt(CommandLine line, mlir::MLIRContext &context);
mlir::LogicalResult translate(CommandLine line, mlir::MLIRContext &context);
mlir::LogicalResult info(CommandLine line, mlir::MLIRContext &context);
mlir::LogicalResult run(CommandLine line, mlir::MLIRContext &context);
mlir::LogicalResult prepare(CommandLine line, mlir::MLIRContext &context);
mlir::LogicalResult diff(CommandLine line, mlir::MLIRContext &context);
mlir::LogicalResult check(CommandLine line, mlir::MLIRContext &context);
mlir::LogicalResult extract(CommandLine line, mlir::MLIRContext &context);
mlir::LogicalResult view(CommandLine line, mlir::MLIRContext &context);

/// Fills in the declared options, or exits. `--help` and `-h` print `help`, which leaves out the
/// many options that LLVM and MLIR add; `--help-list` has those.
void parseOptions(CommandLine line, llvm::StringRef help);

} // namespace hlokit::tools
