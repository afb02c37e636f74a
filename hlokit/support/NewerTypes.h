#pragma once

#include "llvm/ADT/StringRef.h"

// StableHLO has one element type that our MLIR lacks. Text and artifacts refuse it in the same
// words.

namespace hlokit {

constexpr llvm::StringLiteral kMissingFloat = "f8E5M3FNU";
constexpr llvm::StringLiteral kMissingFloatRefusal =
    "this program uses the type f8E5M3FNU of StableHLO 1.25, which MLIR 22 cannot hold, so neither "
    "can hlokit; export it with another element type";

} // namespace hlokit
