#pragma once

#include "hlokit/interpreter/Tensor.h"
#include "hlokit/kernels/Offsets.h"

namespace hlokit {

/// The dimensions below `rank` that are in neither list.
Dims otherDimensions(int64_t rank, llvm::ArrayRef<int64_t> first,
                     llvm::ArrayRef<int64_t> second = {});

/// The order that puts the dimensions of a slice after all others.
Dims sliceLast(int64_t rank, llvm::ArrayRef<int64_t> sliceDimensions);

/// The indices of a gather or a scatter, as a list of vectors. They become offsets a piece at a
/// time, which stays in the cache.
class StartIndices {
public:
  static constexpr int64_t pieceLength = 1024;

  /// The last two pair the batching dimensions.
  StartIndices(const Tensor &indices, int64_t vectorDimension, const Tensor &operand,
               llvm::ArrayRef<int64_t> inOperand, llvm::ArrayRef<int64_t> inIndices);

  int64_t at(int64_t vector, int64_t component) const {
    int64_t i = vector * length + component;
    return values.type == ElementType::I32 ? values.data<int32_t>()[i] : values.data<int64_t>()[i];
  }

  /// Where the batch of each vector from `first` on starts in the operand.
  void listBatches(int64_t first, llvm::MutableArrayRef<int64_t> offsets) const;

  /// As `addStarts`, with one component of each of those vectors.
  void addComponent(int64_t first, llvm::MutableArrayRef<int64_t> offsets, int64_t component,
                    int64_t last, int64_t stride, Outside outside) const;

  /// How many vectors in a row share a batch, if each is one I32. Otherwise 0.
  int64_t plainRun() const;
  /// Up to `count` of those from `first` on, as far as their batch goes.
  llvm::ArrayRef<int32_t> runFrom(int64_t first, int64_t count) const;

  /// Without the dimension of the vectors.
  Dims shape;

private:
  /// I32 or I64.
  Tensor values;
  View batches;
  int64_t length;
};

} // namespace hlokit
