#pragma once

#include "hlokit/interpreter/Tensor.h"
#include "hlokit/kernels/Shortcuts.h"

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

  /// `tapped` is the value that `runTapped` shows, or else negative.
  FusedLoop(llvm::ArrayRef<ElementType> inputTypes, llvm::ArrayRef<Stage> stages,
            llvm::ArrayRef<int> results, int tapped = -1);

  /// The inputs have `shape` or rank 0. They are used up, and a result may take the memory of one.
  /// It may also be written to the memory that `results` holds already, which no input shares.
  void run(llvm::MutableArrayRef<Tensor> inputs, llvm::ArrayRef<int64_t> shape,
           llvm::MutableArrayRef<Tensor> results) const;

  /// The same on this thread alone, which gives `tap` the tiles of the tapped value in row-major
  /// order. Each is some whole rows of `rowLength` elements, or lies within one.
  using Tap = llvm::function_ref<void(const std::byte *tile, int64_t count)>;
  void runTapped(llvm::MutableArrayRef<Tensor> inputs, llvm::ArrayRef<int64_t> shape,
                 llvm::MutableArrayRef<Tensor> results, int64_t rowLength, Tap tap) const;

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
    int operandCount = 0;
    const LoopsOnScalars *onScalars = nullptr;
  };
  struct Pass;

  void runInOrder(llvm::MutableArrayRef<Tensor> inputs, llvm::ArrayRef<int64_t> shape,
                  llvm::MutableArrayRef<Tensor> results, int64_t tappedRow = 1,
                  Tap tap = nullptr) const;
  void chooseTiles(Pass &pass, int64_t shortestRow, int64_t tappedRow) const;
  void placeResults(llvm::MutableArrayRef<Tensor> inputs, llvm::ArrayRef<int64_t> shape,
                    llvm::MutableArrayRef<Tensor> results, Pass &pass) const;
  void chooseLoops(Pass &pass) const;
  void runRange(const Pass &pass, int64_t begin, int64_t end) const;

  int inputCount, tapped;
  int registerCount = 0;
  /// In bytes, of the widest element and of one that few are wider than.
  int widestElement = 1, usualElement = 1;
  /// For each input, the last stage that reads it.
  llvm::SmallVector<int, 4> lastReaders;
  std::vector<Instruction> instructions;
  llvm::SmallVector<int, 1> resultValues;
  llvm::SmallVector<ElementType, 1> resultTypes;
};

/// The dimensions from the outermost in memory to the innermost.
Dims memoryOrder(const View &view);

/// The permutation that undoes `permutation`.
Dims inverse(llvm::ArrayRef<int64_t> permutation);

} // namespace hlokit
