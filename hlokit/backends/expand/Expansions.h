#pragma once

#include "hlokit/backends/Profile.h"
#include "hlokit/rewrite/Expansion.h"

// Ways to write an op with others, which a target asks for by name. Ops on dynamic shapes are left.

namespace hlokit::targets {

llvm::SmallVector<llvm::StringRef> expansionNames();

/// Applies one of them once to each op, and says to how many.
mlir::FailureOr<int64_t> expand(llvm::StringRef name, mlir::ModuleOp module);

/// Lets each of the ops compute in the wider type, between conversions. Says how many there were.
int64_t widenOps(const Target::Widening &widening, mlir::ModuleOp module);

/// Makes the target's narrow floats f32. Says how many ops that changed.
int64_t widenFloats(const Target &target, mlir::func::FuncOp entry);

struct NamedExpansion {
  llvm::StringRef name;
  Expansion expansion;
};

llvm::ArrayRef<NamedExpansion> arithmeticExpansions();
llvm::ArrayRef<NamedExpansion> convolutionExpansions();
llvm::ArrayRef<NamedExpansion> indexingExpansions();
llvm::ArrayRef<NamedExpansion> loopExpansions();
llvm::ArrayRef<NamedExpansion> reductionExpansions();
llvm::ArrayRef<NamedExpansion> shapeExpansions();
llvm::ArrayRef<NamedExpansion> sortExpansions();

inline llvm::ArrayRef<int64_t> shapeOf(mlir::Value value) {
  return mlir::stablehlo::tensorType(value).getShape();
}

/// The value that a reducer ignores; null if there is none that this knows.
mlir::TypedAttr neutralElement(mlir::Region &region);

/// `first`, and then the other dimensions in order.
llvm::SmallVector<int64_t> leadingWith(llvm::ArrayRef<int64_t> first, int64_t rank);

/// The number of elements in these dimensions of a value.
int64_t countAlong(mlir::Value value, llvm::ArrayRef<int64_t> dimensions);

} // namespace hlokit::targets
