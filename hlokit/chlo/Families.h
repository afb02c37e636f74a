#pragma once

// What the generated op definitions need, and the function with which each family registers.

#include "hlokit/chlo/Ops.h"
#include "hlokit/ir/Families.h"

namespace mlir::chlo {

using stablehlo::Extent;
using stablehlo::Extents;
using stablehlo::extentsOf;
using stablehlo::Rules;
using stablehlo::tensorOf;
using stablehlo::verifyInferredTypes;

void registerBroadcastingOps(Dialect &dialect);
void registerMathOps(Dialect &dialect);
void registerStructuredOps(Dialect &dialect);

// Math.cpp
bool isTensorOfAnyRank(Type type, unsigned kinds);
/// The shape of `like`, which may have no rank, with another element type.
FailureOr<Type> withElement(const Rules &rules, Type like, Type element);
LogicalResult inferCommonType(const Rules &rules, ValueRange operands,
                              SmallVectorImpl<Type> &types);
LogicalResult inferBooleans(const Rules &rules, Value operand, SmallVectorImpl<Type> &types);

// Broadcasting.cpp
LogicalResult inferBroadcast(const Rules &rules, Type lhs, Type rhs,
                             std::optional<ArrayRef<int64_t>> dims, SmallVectorImpl<Type> &types);

} // namespace mlir::chlo
