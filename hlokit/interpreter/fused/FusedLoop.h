#pragma once

#include "hlokit/interpreter/Tensor.h"
#include "hlokit/kernels/Loop.h"

#include <array>
#include <vector>

namespace hlokit {

/// Elementwise loops that run one after another on a tile of elements at a time, so that what they
/// pass to each other never leaves the cache.
class FusedLoop {
public:
  /// Values are numbered: first the inputs, then the result of each stage.
  struct Stage {
    Loop loop;
    int64_t parameter;
    ElementType resultType;
    llvm::SmallVector<int, 3> operands;
  };

  FusedLoop(llvm::ArrayRef<ElementType> inputTypes, llvm::ArrayRef<Stage> stages,
            llvm::ArrayRef<int> results);

  /// The inputs have `shape` or rank 0. They are used up, and a result may take the memory of one.
  void run(llvm::MutableArrayRef<Tensor> inputs, llvm::ArrayRef<int64_t> shape,
           llvm::MutableArrayRef<Tensor> results) const;

  /// Working memory for `runOnce`.
  struct Scratch {
    std::vector<const void *> values;
    std::vector<Bits128> registers;
  };
  Scratch makeScratch() const;

  /// Runs on one element of each input, whose addresses the caller has put first in `values`.
  void runOnce(Scratch &scratch, void *const *results) const;

private:
  struct Instruction {
    Loop loop;
    int64_t parameter;
    std::array<int, 3> operands;
    int resultRegister;
  };

  struct Source {
    const std::byte *bytes;
    int width;
    /// Null if the input is dense.
    const View *strided;
    bool isSplat;
  };

  /// Unless `lastResult` is null, the last stage writes there.
  void runStages(const void **values, std::byte *registers, int64_t registerBytes, int64_t count,
                 void *lastResult) const;
  void runInOrder(llvm::MutableArrayRef<Tensor> inputs, llvm::ArrayRef<int64_t> shape,
                  llvm::MutableArrayRef<Tensor> results) const;
  /// Returns whether the first result has taken the memory of an input.
  bool placeResults(llvm::MutableArrayRef<Tensor> inputs, llvm::ArrayRef<int64_t> shape,
                    llvm::MutableArrayRef<Tensor> results) const;
  void runRange(llvm::ArrayRef<Source> inputs, llvm::ArrayRef<Tensor> results, bool isInPlace,
                int64_t begin, int64_t end) const;

  int inputCount;
  int registerCount = 0;
  /// The bytes of the widest element of any value.
  int widestElement = 1;
  std::vector<Instruction> instructions;
  llvm::SmallVector<int, 1> resultValues;
  llvm::SmallVector<ElementType, 1> resultTypes;
};

/// The dimensions from the outermost in memory to the innermost.
Dims memoryOrder(const View &view);

/// The permutation that undoes `permutation`.
Dims inverse(llvm::ArrayRef<int64_t> permutation);

} // namespace hlokit
