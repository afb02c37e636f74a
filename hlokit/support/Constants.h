#pragma once

#include "hlokit/support/SharedBytes.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/DialectRegistry.h"

// MLIR copies the elements of a dense constant into its context, and frees them only with it. The
// large constants made here are DenseElementsAttr like any other, and are read like any other, but
// their elements lie elsewhere: in a mapped file, or in memory that goes with the last module that
// uses it. Two things differ. Elements in a file may be unaligned, and a constant is not the same
// attribute as an equal one of another origin.

namespace hlokit {

constexpr uint64_t kLeastLargeConstant = 16 << 10;

/// In a context without this, all constants are MLIR's own.
void registerLargeConstants(mlir::DialectRegistry &registry);

/// As DenseElementsAttr::getFromRawBuffer, but with no copy if `bytes` are large SharedBytes.
mlir::DenseElementsAttr denseElements(mlir::ShapedType type, llvm::ArrayRef<char> bytes);

/// As DenseElementsAttr::bitcast, with no copy in the same case.
mlir::DenseElementsAttr bitcastElements(mlir::DenseElementsAttr dense, mlir::Type element);

/// A constant of `type` whose raw data is `label`. It may only be printed in hexadecimal. Null
/// in a context without large constants.
mlir::DenseElementsAttr labelledElements(mlir::ShapedType type, llvm::StringRef label);

using Keeper = std::shared_ptr<const void>;

struct AlignedBytes {
  const char *data;
  /// Null if the context keeps them.
  Keeper keeper;
};

/// The raw data of a constant, at a multiple of `alignment`, which is at most 8. If that takes a
/// copy, all who ask while it lives share it.
AlignedBytes alignedBytesOf(mlir::DenseElementsAttr dense, size_t alignment);

/// Whether `bytes` are SharedBytes. If so, they now last as long as the context.
bool shareWithContext(llvm::StringRef bytes, mlir::MLIRContext *context);

/// Reports an error if a file that this context shares has changed after all.
mlir::LogicalResult checkSharedFiles(mlir::MLIRContext *context);

/// The large constants that this thread makes in `context` while the arena lives are freed at its
/// end, unless `keepersOf` has been asked for them.
class ConstantArena {
public:
  explicit ConstantArena(mlir::MLIRContext *context);
  ConstantArena(const ConstantArena &) = delete;
  ~ConstantArena();

private:
  friend class ConstantStore;

  mlir::MLIRContext *context;
  ConstantArena *outer;
  std::vector<Keeper> made;
};

/// What must live as long as `root` is used, if some of its constants were made in an arena.
std::vector<Keeper> keepersOf(mlir::Operation *root);

} // namespace hlokit
