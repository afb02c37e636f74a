#pragma once

#include "hlokit/inspect/Diagram.h"

namespace hlokit {

/// Draws a function to a file whose extension gives the format: .png, .pdf, .dot or .gv for
/// Graphviz's source, and otherwise SVG. All but the source need Graphviz's `dot` on the PATH. A
/// failure has been reported as a diagnostic.
mlir::LogicalResult draw(mlir::func::FuncOp function, DiagramOptions options, llvm::StringRef path);

} // namespace hlokit
