#pragma once

#include "hlokit/interpreter/ops/Process.h"
#include "hlokit/sdy/Meshes.h"

namespace hlokit {

/// Each device is a thread.
constexpr int64_t maxDevices = 4096;
void checkDeviceCount(int64_t count);

/// The number of devices that the module around `op` says that it is for.
int64_t partitionCount(mlir::Operation *op);

/// Which piece of a tensor each device holds within a manual computation.
///
/// Devices stand in a row, and a position in it is read as a number with mixed digits. On the mesh
/// ["a"=2, "b"=3], "a" is the digit {size 2, stride 3} and "b" is {size 3, stride 1}. If a
/// dimension is cut along {"b", "a"}, position 5 has b = 2 and a = 1, and so holds piece 2 * 2 + 1.
class Tiling {
public:
  struct Digit {
    int64_t size, stride;
  };
  using Digits = llvm::SmallVector<Digit, 2>;

  /// Every device holds all.
  Tiling() = default;

  /// `order` has the device at each position, or is empty if that is the position itself.
  Tiling(int64_t devices, llvm::ArrayRef<int64_t> order, llvm::SmallVector<Digits> cuts);

  /// From a verified sharding.
  Tiling(mlir::sdy::TensorShardingAttr sharding, mlir::sdy::MeshAttr mesh,
         llvm::ArrayRef<mlir::StringAttr> manualAxes);

  /// Fails unless the sizes can be cut evenly.
  Tensor cut(const Tensor &whole, int64_t device) const;

  /// The devices whose pieces make up the tensor as `device` sees it, itself among them.
  Dims holders(int64_t device) const;

  /// Takes a piece for each of the holders.
  Tensor join(llvm::ArrayRef<Tensor> pieces) const;

  /// The number of pieces along each dimension.
  Dims counts() const;

  int64_t devices = 1;

private:
  int64_t positionOf(int64_t device) const { return order.empty() ? device : positions[device]; }

  std::vector<int64_t> order, positions;
  /// For each dimension, major first.
  llvm::SmallVector<Digits> cuts;
  /// Devices that differ in these hold partial values, which `reducer` combines.
  Digits unreduced;
  Reducer reducer = Reducer::Add;
};

/// Replaces each tensor by the piece that a process holds.
void cutAll(llvm::ArrayRef<Tiling> tilings, llvm::MutableArrayRef<Tensor> tensors,
            const Process &process);

/// Replaces each piece by its whole tensor. All processes of the grid must do the same.
void joinAll(llvm::ArrayRef<Tiling> tilings, llvm::MutableArrayRef<Tensor> pieces,
             Process &process);

} // namespace hlokit
