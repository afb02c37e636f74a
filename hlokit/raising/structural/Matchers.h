#pragma once

#include "hlokit/raising/EqualSizes.h"
#include "hlokit/raising/structural/Writer.h"

// Each operation has a test for its anchor, which all ops go through and so must be cheap, and a
// matcher that starts there.

namespace hlokit::raising {

/// What the matchers share within one function.
struct Search {
  const Facts &facts() const { return raiser.facts(); }
  /// The op of the only use of `value`; null if it has none or more.
  mlir::Operation *onlyUser(mlir::Value value) const;

  Raiser &raiser;
  EqualSizes sizes;
};

bool mayStartQuantize(mlir::Operation *op);
bool raiseQuantize(Search &search, mlir::Operation *anchor);

bool mayEndDequantize(mlir::Operation *op);
bool raiseDequantize(Search &search, mlir::Operation *anchor);

bool mayStartResize(mlir::Operation *op);
bool raiseResize(Search &search, mlir::Operation *anchor);

bool mayBeEmbedding(mlir::Operation *op);
bool raiseEmbedding(Search &search, mlir::Operation *anchor);

bool mayBeCacheUpdate(mlir::Operation *op);
bool raiseCacheUpdate(Search &search, mlir::Operation *anchor);

bool mayStartAveragePool(mlir::Operation *op);
bool raiseAveragePool(Search &search, mlir::Operation *anchor);

bool mayStartTopK(mlir::Operation *op);
bool raiseTopK(Search &search, mlir::Operation *anchor);

bool mayBeArgmax(mlir::Operation *op);
bool raiseArgmax(Search &search, mlir::Operation *anchor);

} // namespace hlokit::raising
