#pragma once

#include "hlokit/ir/Ops.h"

// The numbers that a program spells out. None of these sees through an annotated op.

namespace hlokit {

/// A quantized constant gives its stored integers.
mlir::ElementsAttr constantOf(mlir::Value value);
/// A constant with the one number that all elements of `value` are, in any shape.
mlir::SplatElementsAttr splatOf(mlir::Value value);
/// The same, for integers and booleans.
std::optional<llvm::APSInt> integerOf(mlir::Value value);

/// Whether the op compares integers in the order of their type, which `compare_type` can override.
bool comparesIntegers(mlir::stablehlo::CompareOp op);

} // namespace hlokit
