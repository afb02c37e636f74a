#pragma once

#include "hlokit/chlo/Ops.h"
#include "hlokit/rewrite/Builder.h"

// The CHLO ops that are not elementwise. Each gives the values that replace its results.

namespace hlokit::lowering {

using Values = llvm::SmallVector<mlir::Value>;

Values lowerTopK(TensorBuilder &builder, mlir::chlo::TopKOp op);
Values lowerRaggedDot(TensorBuilder &builder, mlir::chlo::RaggedDotOp op);
mlir::FailureOr<Values> lowerScan(TensorBuilder &builder, mlir::chlo::ScanOp op);

} // namespace hlokit::lowering
