#pragma once

#include "hlokit/chlo/Ops.h"
#include "hlokit/transforms/chlo/Emitter.h"

// The CHLO ops that are not elementwise. Each gives the values that replace its results.

namespace hlokit::lowering {

using Values = llvm::SmallVector<mlir::Value>;

Values lowerTopK(Emitter &emitter, mlir::chlo::TopKOp op);
Values lowerRaggedDot(Emitter &emitter, mlir::chlo::RaggedDotOp op);
mlir::FailureOr<Values> lowerScan(Emitter &emitter, mlir::chlo::ScanOp op);

} // namespace hlokit::lowering
