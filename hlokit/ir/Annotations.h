#pragma once

#include "mlir/IR/Operation.h"

// Attributes that producers put on any op, argument or result.

namespace hlokit {

constexpr llvm::StringLiteral kMhloSharding = "mhlo.sharding";
constexpr llvm::StringLiteral kSdySharding = "sdy.sharding";
constexpr llvm::StringLiteral kSdyShardingRule = "sdy.sharding_rule";
constexpr llvm::StringLiteral kFrontendAttributes = "mhlo.frontend_attributes";
constexpr llvm::StringLiteral kMhloBackendConfig = "mhlo.backend_config";
constexpr llvm::StringLiteral kArgumentName = "jax.arg_info";
constexpr llvm::StringLiteral kResultName = "jax.result_info";

/// Those that say where an op's results lie or how they are computed, and so must not be lost.
constexpr llvm::StringLiteral kAnnotations[] = {kMhloSharding, kSdySharding, kFrontendAttributes};

/// A rewrite leaves such an op as it is and does not look through it, unless it replaces the op
/// with the functions of rewrite/Shardings.h.
inline bool isAnnotated(mlir::Operation *op) {
  return llvm::any_of(op->getRawDictionaryAttrs(), [](mlir::NamedAttribute attribute) {
    return llvm::is_contained(kAnnotations, attribute.getName().getValue());
  });
}

} // namespace hlokit
