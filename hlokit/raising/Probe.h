#pragma once

#include "hlokit/raising/Scalar.h"

// A probe runs a candidate for an operation on a few rows of eight numbers, in double precision.
//
// The candidate treats all elements of a row alike, so each number can stand for an equal share of
// a row of the true length. Take x * rsqrt(sum(x * x) / 768 + 1e-6) on rows of 768:
//
//   - The share is 96, so the sum of a probe row is 96 times that of its eight numbers. The
//     definition of rms_norm is run in the same way, and sum / 767 would differ from it.
//   - On a row of about 1e-30 the result is x / sqrt(epsilon), which tells epsilon.
//   - With that epsilon, the two must agree on rows from 1e-30 to 1e12.
//
// A probe thus costs the same whatever the shapes, and works on dynamic ones.

namespace hlokit::raising {

using Samples = std::vector<double>;

/// A list of steps with no tie to any program. Operands come before their users, and the last step
/// gives the result.
class Probe {
public:
  static constexpr size_t rowLength = 8;

  /// `Opaque` is the input whose number is `constant`. There is no convert, clamp, square, fma,
  /// contraction or `Standardize`, and a reduction has no initial value: all are spelled out.
  struct Step {
    Kind kind;
    std::array<unsigned, 3> operands = {};
    double constant = 0;
    mlir::stablehlo::ComparisonDirection direction = {};
    bool isDouble = false;

    unsigned operandCount() const;
    bool operator==(const Step &) const = default;
  };

  struct Options {
    /// How many elements of a true row each number stands for.
    double share = 1;
    /// Round each step as f32 does, unless it is in f64.
    bool rounds = false;
    /// The comparison that takes its operands to be equal.
    std::optional<unsigned> equalAt = std::nullopt;
  };

  /// The numbers of each step, for inputs of one length.
  class Trace {
  public:
    llvm::ArrayRef<double> operator[](unsigned step) const {
      return llvm::ArrayRef(numbers).slice(step * length, length);
    }
    llvm::ArrayRef<double> result() const { return llvm::ArrayRef(numbers).take_back(length); }

  private:
    friend Probe;
    Samples numbers;
    size_t length = 0;
  };

  unsigned add(const Step &step) {
    steps.push_back(step);
    return steps.size() - 1;
  }

  Trace trace(llvm::ArrayRef<Samples> inputs, const Options &options) const;
  Samples run(llvm::ArrayRef<Samples> inputs, const Options &options) const {
    return trace(inputs, options).result().vec();
  }

  /// With equal steps merged, and `select(a > b, a, b)` as a maximum. That differs only on NaN.
  Probe simplified() const;

  llvm::SmallVector<Step, 32> steps;
};

/// The largest difference, relative to `floor` plus the size of the expected number. Infinite if
/// one is NaN.
double largestError(llvm::ArrayRef<double> actual, llvm::ArrayRef<double> expected, double floor);

/// One row with no symmetry and a mean that is not 0, times each of `sizes`.
Samples probeRows(llvm::ArrayRef<double> sizes);

} // namespace hlokit::raising
