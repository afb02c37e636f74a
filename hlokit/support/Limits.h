#pragma once

#include "mlir/IR/MLIRContext.h"
#include "llvm/Support/MemoryBufferRef.h"

// MLIR's parser, verifier and printer recurse as deep as their input nests, and spell out shared
// types and attributes at each use. These checks come first, and use no recursion themselves.

namespace hlokit {

constexpr int kMostNesting = 1000;
constexpr llvm::StringLiteral kNestingRefusal =
    "brackets, regions, types or attributes nest deeper than the limit of ";

/// How much larger than its whole file one type or attribute may be when it is spelled out.
constexpr uint64_t kMostExpansion = 1 << 20;

/// Checks text before it is parsed.
mlir::LogicalResult checkText(llvm::MemoryBufferRef text, mlir::MLIRContext *context);

} // namespace hlokit
