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
  /// It may also be written to the memory that `results` holds already, which no input shares.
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
    /// Which of the results it is, or else negative.
    int result = -1;
    /// The same on one element of its second operand, which is an input; or null.
    Loop onScalar = nullptr;
  };
  struct Pass;

  void runInOrder(llvm::MutableArrayRef<Tensor> inputs, llvm::ArrayRef<int64_t> shape,
                  llvm::MutableArrayRef<Tensor> results) const;
  void placeResults(llvm::MutableArrayRef<Tensor> inputs, llvm::ArrayRef<int64_t> shape,
                    llvm::MutableArrayRef<Tensor> results, Pass &pass) const;
  void runRange(const Pass &pass, int64_t begin, int64_t end) const;

  int inputCount;
  int registerCount = 0;
  /// The room of an input or a register, and how many elements of any value fit in it.
  int64_t tileBytes, tileLength;
  /// For each input, the last stage that reads it.
  llvm::SmallVector<int, 4> lastReaders;
  /// For each input, whether any stage needs a whole tile of it even if it repeats one element.
  llvm::SmallVector<bool, 8> needsTiles;
  std::vector<Instruction> instructions;
  llvm::SmallVector<int, 1> resultValues;
  llvm::SmallVector<ElementType, 1> resultTypes;
};

/// The dimensions from the outermost in memory to the innermost.
Dims memoryOrder(const View &view);

/// The permutation that undoes `permutation`.
Dims inverse(llvm::ArrayRef<int64_t> permutation);

} // namespace hlokit
