#pragma once

#include "hlokit/kernels/View.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"

#include <memory>
#include <stdexcept>

namespace hlokit {

/// What stops a run. The interpreter catches it and reports it at the op that was running, so it
/// only reaches code that calls the methods of Tensor itself.
class RunError : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};
[[noreturn]] void fail(const llvm::Twine &message);

/// Such as `[2, 3]`, for messages.
std::string formatShape(llvm::ArrayRef<int64_t> shape);

/// How an element, or the elements of a tensor, are stored: a quantized type as its storage type,
/// and `index` as I64.
std::optional<ElementType> elementTypeOf(mlir::Type type);
mlir::Type toMlirType(ElementType type, mlir::MLIRContext *context);

/// A view that shares ownership of its memory. Copying one copies no elements. A tensor may have
/// any strides unless it comes from `allocate`, `dense`, `as` or `writable`, and only those from
/// `allocate` and `writable` may be written to.
class Tensor : public View {
public:
  Tensor() = default;

  /// Uninitialised memory that counts against the limit of the current run. Throws RunError.
  static Tensor allocate(ElementType type, llvm::ArrayRef<int64_t> shape);

  /// Dense memory, aligned for its type, that is never written to. It must outlive the tensor and
  /// its views, which `keeper` may see to.
  static Tensor borrow(ElementType type, llvm::ArrayRef<int64_t> shape, const void *data,
                       std::shared_ptr<const void> keeper = nullptr);

  /// A tensor of rank 0.
  static Tensor scalar(ElementType type, double value);

  /// What stands for a token: no booleans.
  static Tensor token();

  /// Borrows the data of a dense attribute or resource where it can. Throws RunError.
  static Tensor fromAttribute(mlir::ElementsAttr attribute);
  mlir::DenseElementsAttr toAttribute(mlir::MLIRContext *context) const;
  mlir::RankedTensorType mlirType(mlir::MLIRContext *context) const;

  /// This tensor if it is dense, or else a dense copy.
  Tensor dense() const;

  /// Dense, and converted as by `stablehlo.convert`.
  Tensor as(ElementType other) const;

  /// Dense and not shared: the same memory if this was its only user, or else a copy.
  Tensor writable() &&;
  bool isWritable() const;

  /// A copy if this view would keep much more memory alive than it needs, or else this tensor.
  Tensor compacted() const;

  /// The elements in row-major order, as for a shape or an index. Large unsigned ones saturate.
  Dims integers() const;

  /// Views of the same memory. `offset` counts elements.
  Tensor strided(llvm::ArrayRef<int64_t> shape, llvm::ArrayRef<int64_t> strides,
                 int64_t offset = 0) const;
  Tensor transposed(llvm::ArrayRef<int64_t> permutation) const;
  Tensor sliced(llvm::ArrayRef<int64_t> starts, llvm::ArrayRef<int64_t> sizes,
                llvm::ArrayRef<int64_t> steps = {}) const;
  Tensor reversed(llvm::ArrayRef<int64_t> dimensions) const;
  Tensor broadcast(llvm::ArrayRef<int64_t> shape, llvm::ArrayRef<int64_t> dimensions = {}) const;

  /// A view where the strides allow one, or else a dense copy.
  Tensor reshaped(llvm::ArrayRef<int64_t> shape) const;

  /// As `stablehlo.pad`, with one value for each dimension; no `interior` means zeros.
  Tensor padded(const Tensor &value, llvm::ArrayRef<int64_t> low, llvm::ArrayRef<int64_t> high,
                llvm::ArrayRef<int64_t> interior = {}) const;

private:
  std::shared_ptr<const void> keeper;
  /// The size of the memory if `allocate` made it, or else -1.
  int64_t allocatedBytes = -1;
};

using Tensors = llvm::SmallVector<Tensor, 2>;

} // namespace hlokit
