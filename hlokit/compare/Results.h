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

  std::complex<double> next() {
    if (position % block.size() == 0)
      refill();
    return block[position++ % block.size()];
  }

private:
  void refill();

  Tensor tensor;
  int64_t position = 0;
  std::array<std::complex<double>, 256> block;
};

/// NaN if either part is.
inline double magnitude(std::complex<double> value) {
  if (value.imag() == 0)
    return std::fabs(value.real());
  return std::isnan(value.real()) || std::isnan(value.imag()) ? NAN : std::abs(value);
}

/// Zero between two NaNs and between equal infinities, and infinite between those and all else.
inline double distanceBetween(std::complex<double> a, std::complex<double> b) {
  double distance = magnitude(a - b);
  if (!std::isnan(distance))
    return distance;
  return a == b || (std::isnan(magnitude(a)) && std::isnan(magnitude(b))) ? 0 : INFINITY;
}

} // namespace hlokit
