#pragma once

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/TypeRange.h"

#define GET_TYPEDEF_CLASSES
#include "hlokit/ir/Types.h.inc"

namespace mlir::stablehlo {

/// Flags for the kinds of element that a tensor may hold.
namespace Elements {
constexpr unsigned Bool = 1, Signed = 2, Unsigned = 4, Float = 8, Complex = 16, PerTensor = 32,
                   PerAxis = 64, Index = 128;
constexpr unsigned Integer = Signed | Unsigned;
constexpr unsigned Plain = Bool | Integer | Float | Complex;
constexpr unsigned Quantized = PerTensor | PerAxis;
constexpr unsigned Any = Plain | Quantized;
} // namespace Elements

/// The flag of an element type or of a tensor's elements; zero if StableHLO has no such element.
unsigned elementKind(Type type);
inline bool isQuantized(Type type) { return elementKind(type) & Elements::Quantized; }

/// The bits of one element: of both parts if complex, and of its storage if quantized.
int64_t elementBits(Type type);

/// Whether each value of the element type `narrow` is one of `wide` too, down to NaN and -0.
bool holdsAllOf(Type wide, Type narrow);

/// Whether `type` is a ranked tensor of one of `kinds`, and of `rank` unless that is negative.
bool isTensorOf(Type type, unsigned kinds, int64_t rank = -1);
bool isBuffer(Type type);
bool isTuple(Type type);
/// Only a custom call may handle unranked tensors, also within tuples.
bool isCustomCallValue(Type type);

/// Equal element types, apart from the scales and zero points of quantized ones.
bool haveSameBaselineElement(Type a, Type b);

/// Whether one value could have both shapes at run time, bounds included.
bool haveCompatibleShapes(Type a, Type b);

/// Compatible shapes and the same baseline element, also within futures. Tuples must be equal.
bool areCompatible(Type a, Type b);
bool areCompatible(TypeRange a, TypeRange b);

} // namespace mlir::stablehlo
