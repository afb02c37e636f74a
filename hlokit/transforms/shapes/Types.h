#pragma once

#include "hlokit/ir/Ops.h"

namespace hlokit::shapes {

/// Whether all sizes are known, also within tuples.
bool isStatic(mlir::Type type);
bool areStatic(mlir::TypeRange types);

/// `type`, with the sizes that only `other` knows. Where they disagree, `type` stands.
mlir::Type sharpened(mlir::Type type, mlir::Type other);

/// Whether `refined` is `type`, or a more specific one.
inline bool refines(mlir::Type refined, mlir::Type type) {
  return sharpened(type, refined) == refined;
}

/// A type that holds the values of two compatible ones.
mlir::Type covering(mlir::Type a, mlir::Type b);

} // namespace hlokit::shapes
