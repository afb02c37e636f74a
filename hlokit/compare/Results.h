#pragma once

#include "hlokit/interpreter/Interpreter.h"

// What a run gave, as text.

namespace hlokit {

/// The type and then the elements in nested lists, as `stablehlo-translate --interpret` prints
/// them.
void printElements(mlir::DenseElementsAttr elements, llvm::raw_ostream &os);

/// A line for each result, with its type and its values, or their range if they are many.
void printOverview(llvm::ArrayRef<Tensor> results, mlir::MLIRContext *context,
                   llvm::raw_ostream &os);

/// Tables of time by op and by composite, the slowest first.
void printProfile(const Profile &profile, llvm::raw_ostream &os);

/// Visits the elements of a tensor in order, a block at a time, so that no large copy is made.
class ElementReader {
public:
  explicit ElementReader(const Tensor &tensor) : tensor(tensor.dense()) {}
  std::complex<double> next();

private:
  Tensor tensor;
  int64_t position = 0;
  std::array<std::complex<double>, 256> block;
};

} // namespace hlokit
