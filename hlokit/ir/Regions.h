#pragma once

// Rules that the ops with regions share. None assumes that a block or a terminator is there.

#include "hlokit/ir/Rules.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::stablehlo {

struct RegionTypes {
  TypeRange arguments;
  TypeRange results;
};

/// The types that a region takes and returns. Fails if it has no block or no terminator.
FailureOr<RegionTypes> signatureOf(const Rules &rules, Constraint constraint, StringRef what,
                                   Region &region);

/// Holds a region to types that are compatible with `expected`.
LogicalResult checkSignature(const Rules &rules, Constraint constraint, StringRef what,
                             Region &region, RegionTypes expected);

/// The element type of a reducer's result `index`; that of `input` while it has no such result.
Type accumulatorElement(RegionRange regions, unsigned region, unsigned index, Type input);

/// The op, if the region does nothing but apply it to its two arguments, in either order.
Operation *combiningOp(Region &region);

/// Replaces an `if` or a `case` by the ops of one branch, unless that would lose an annotation or
/// change a type.
LogicalResult replaceByBranch(RewriterBase &rewriter, Region &branch);

RankedTensorType scalarOf(Type type);

/// Equal element types, or floats of any precision, which producers mix.
bool haveSameElementOrFloats(Type a, Type b);

struct ReducerRules {
  StringRef name;
  /// The rule on the region's type, and the one that ties `inits` to the inputs.
  Constraint type, inits;
  /// A reducer may work on tensors whose sizes are a subsequence of these, as well as on scalars.
  ArrayRef<int64_t> vectorSizes = {};
};

/// Checks a region of type `(A..., A...) -> (A...)`, to which `inputs` and `inits` can be promoted.
/// Both are equally many ranked tensors.
LogicalResult checkReducer(const Rules &rules, const ReducerRules &reducer, Region &region,
                           TypeRange inputs, TypeRange inits);

} // namespace mlir::stablehlo
