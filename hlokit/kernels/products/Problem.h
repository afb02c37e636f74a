#pragma once

#include "hlokit/kernels/Contraction.h"
#include "hlokit/kernels/Offsets.h"
#include "hlokit/kernels/Packing.h"

namespace hlokit::products {

inline int64_t ceilDivide(int64_t a, int64_t b) { return (a + b - 1) / b; }

/// The size of the fewest even parts of `count` that are within `limit`.
inline int64_t evenPart(int64_t count, int64_t limit) {
  return ceilDivide(count, ceilDivide(count, limit));
}

/// A dimension of the contraction, with the strides of the three arrays along it, in bytes.
struct Axis {
  int64_t size = 1, lhs = 0, rhs = 0, out = 0;
};

/// Dimensions that are walked together in row-major order.
struct Axes {
  Dims shape, lhs, rhs, out;

  int64_t size() const { return product(shape); }
  Axis innermost() const {
    return shape.empty() ? Axis() : Axis{shape.back(), lhs.back(), rhs.back(), out.back()};
  }

  /// Merges it with the one before where the strides allow.
  void append(Axis axis);
  Axis takeInnermost();
};

struct Array {
  ElementType type;
  std::byte *bytes;
  int64_t width = byteWidth(type);
};

/// A contraction of real numbers as a batch of products of [rows, summed] and [summed, columns].
struct Problem {
  Problem(const Contraction &contraction, llvm::function_ref<void()> checkCancelled);

  /// The same sums with the operands, and so rows and columns, exchanged.
  void transpose();

  /// Where the three matrices of one product start.
  struct Starts {
    std::byte *lhs, *rhs, *out;
  };
  Starts startsOf(int64_t batchIndex) const;

  Array lhs, rhs, out;
  bool accumulate;
  llvm::function_ref<void()> checkCancelled;
  /// `kept` holds the axes of the result, which are also sorted into the three after it.
  Axes kept, batch, rows, columns, summed;
};

// Three ways to compute a problem. Each does any problem that has work to do, and adds in an order
// that depends on the shapes and strides alone.

/// Vectors run along the result, and nothing is used twice: for depthwise convolutions and tiny
/// matrices. It rounds alike on every processor, which suits examples that are checked to the bit.
void multiplyByLanes(Problem &problem);
/// Whether the result's innermost axis is dense in one operand, and dense or absent in the other.
bool hasDenseLanes(const Problem &problem);
bool isBatchOfSmallMatrices(const Problem &problem);

/// Vectors run along the sums, of at least `minDotLength` terms: for few rows against a matrix
/// whose columns are dense.
void multiplyByDots(Problem &problem);
bool isBatchOfDenseDots(const Problem &problem);
constexpr int64_t minDotLength = 16;

/// Vectors run along the columns of a tile that stays in registers: for all the rest.
void multiplyByTiles(Problem &problem);
/// Less than this many multiplications are not worth waking a thread for.
constexpr int64_t tiledGrain = 1 << 18;

} // namespace hlokit::products
