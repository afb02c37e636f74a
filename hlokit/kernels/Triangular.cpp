#include "hlokit/kernels/Triangular.h"

#include "hlokit/kernels/Contraction.h"
#include "hlokit/kernels/Elementwise.h"
#include "hlokit/kernels/Parallel.h"
#include "llvm/Support/MathExtras.h"

#include <cmath>
#include <cstring>
#include <vector>

namespace hlokit {
namespace {

template <typename T>
T conjugate(T value) {
  if constexpr (ComplexNumber<T>)
    return std::conj(value);
  else
    return value;
}

/// This file's own complex division squares the divisor, which may overflow.
template <typename T>
[[gnu::always_inline]] inline T quotientOf(T a, T b) {
  if constexpr (ComplexNumber<T>) {
    static const Loop divide = loopOf(Arithmetic::Divide, ElementType::C128);
    T quotient;
    divide(&quotient, &a, &b, nullptr, 1, 0);
    return quotient;
  } else {
    return a / b;
  }
}

constexpr int64_t blockRows = 48;
static_assert(blockRows % 8 == 0);

/// Takes from each of `count` rows a combination of those above it, and divides it. `factors` has
/// `count` columns: the coefficients below its diagonal, and the divisors on it.
template <typename T>
struct Substitution {
  T *rows;
  int64_t stride, count;
  const T *factors;
  bool divides;

  /// Does as many strips of `width` columns as fit. The row in hand stays in registers, and the
  /// finished ones close together, since a stride of 4 KiB would crowd them out of the cache.
  template <int width>
  [[gnu::always_inline]] int64_t doStrips(int64_t column, int64_t end) const {
    alignas(64) std::byte memory[blockRows * width * sizeof(T)];
    T *finished = reinterpret_cast<T *>(memory);
    for (; column + width <= end; column += width)
      for (int64_t i = 0; i < count; ++i) {
        T row[width];
        std::memcpy(row, rows + i * stride + column, sizeof(row));
        for (int64_t k = 0; k < i; ++k)
#pragma GCC unroll 64
          for (int j = 0; j < width; ++j)
            row[j] -= factors[i * count + k] * finished[k * width + j];
        if (divides)
#pragma GCC unroll 64
          for (int j = 0; j < width; ++j)
            row[j] = quotientOf(row[j], factors[i * count + i]);
        std::memcpy(finished + i * width, row, sizeof(row));
        std::memcpy(rows + i * stride + column, row, sizeof(row));
      }
    return column;
  }

  static constexpr int wideStrip = ComplexNumber<T> ? 4 : 256 / sizeof(T);

  static void doColumns(Substitution job, int64_t column, int64_t end) {
    column = job.doStrips<wideStrip>(column, end);
    column = job.doStrips<wideStrip / 4>(column, end);
    job.doStrips<1>(column, end);
  }

  void run(int64_t columns) const {
    parallelFor(llvm::divideCeil(columns, wideStrip), 2, [&](int64_t begin, int64_t end) {
      vectorized<doColumns>()(*this, begin * wideStrip, std::min(columns, end * wideStrip));
    });
  }
};

/// A solve and a factorisation both take from each row a combination of the finished rows above it.
/// Those of earlier blocks are a matrix product, which is most of the work.
template <typename T, typename Coefficient>
struct Elimination {
  ElementType type;
  T *rows;
  int64_t height, length;
  /// Of a row and an earlier one. That of a row and itself divides it.
  Coefficient coefficient;
  bool divides = true;
  /// A factorisation leaves rows alone before the diagonal, and finds the coefficients of a block
  /// in its square on the diagonal. It stops by returning false.
  llvm::function_ref<bool(int64_t top, int64_t bottom)> factorSquare = nullptr;

  void run(llvm::function_ref<void()> checkCancelled) const {
    for (int64_t top = 0; top < height; top += blockRows) {
      int64_t bottom = std::min(top + blockRows, height);
      if (top > 0)
        subtractEarlierBlocks(top, bottom, checkCancelled);
      if (factorSquare && !factorSquare(top, bottom))
        return;
      if (int64_t left = factorSquare ? bottom : 0; left < length)
        substitute(top, bottom - top, left);
    }
  }

  void substitute(int64_t top, int64_t count, int64_t left) const {
    llvm::SmallVector<T, 64> factors(count * count);
    for (int64_t i = 0; i < count; ++i)
      for (int64_t k = 0; k <= i; ++k)
        factors[i * count + k] = coefficient(top + i, top + k);
    Substitution<T> block{rows + top * length + left, length, count, factors.data(), divides};
    block.run(length - left);
  }

  void subtractEarlierBlocks(int64_t top, int64_t bottom,
                             llvm::function_ref<void()> checkCancelled) const {
    int64_t count = bottom - top, left = factorSquare ? top : 0;
    std::vector<T> factors(count * top);
    // A factorisation reads its coefficients down columns, so few are taken at a time.
    for (int64_t first = 0; first < top; first += 8)
      for (int64_t i = 0; i < count; ++i)
        for (int64_t k = first; k < first + 8; ++k)
          factors[i * top + k] = -coefficient(top + i, k);
    auto bytes = [](T *data) { return reinterpret_cast<std::byte *>(data); };
    Dims shape = {count, length - left, top};
    contract({.lhs = {type, bytes(factors.data()), shape, {top, 0, 1}},
              .rhs = {type, bytes(rows + left), shape, {0, 1, length}},
              .out = {type, bytes(rows + top * length + left), {count, length - left}, {length, 1}},
              .accumulate = true},
             checkCancelled);
  }
};

/// Calls `action(zero, index)` for each matrix of a batch.
template <typename Action>
void forEachMatrix(const View &batch, Action action) {
  if (batch.size() == 0)
    return;
  int64_t size = product(llvm::ArrayRef(batch.shape).take_back(2));
  parallelFor(batch.size() / size, 1 + 4096 / size, [&](int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index) {
      if (isComplex(batch.type))
        action(std::complex<double>(), index);
      else if (batch.type == ElementType::F32)
        action(0.0F, index);
      else
        action(0.0, index);
    }
  });
}

bool isUpperFromTheLeft(TriangularForm form) {
  return form.isLower == (form.isTransposed == form.isLeft);
}

} // namespace

void transposeMatrices(View &matrices) {
  std::swap(matrices.shape.back(), matrices.shape.end()[-2]);
  std::swap(matrices.strides.back(), matrices.strides.end()[-2]);
}

void TriangularForm::orient(View &a, View &b) const {
  if (isTransposed == isLeft)
    transposeMatrices(a);
  if (!isLeft)
    transposeMatrices(b);
  if (isUpperFromTheLeft(*this)) {
    a.reverse(a.rank() - 1);
    a.reverse(a.rank() - 2);
    b.reverse(b.rank() - 2);
  }
}

void TriangularForm::restore(View &x) const {
  if (isUpperFromTheLeft(*this))
    x.reverse(x.rank() - 2);
  if (!isLeft)
    transposeMatrices(x);
}

void solveLower(const View &a, TriangularForm form, const View &b,
                llvm::function_ref<void()> checkCancelled) {
  int64_t n = a.shape.back(), length = b.shape.back();
  forEachMatrix(b, [&]<typename T>(T, int64_t index) {
    const T *lower = a.data<T>() + index * n * n;
    T *x = b.data<T>() + index * n * length;
    auto coefficient = [&](int64_t i, int64_t k) {
      return form.isConjugated ? conjugate(lower[i * n + k]) : lower[i * n + k];
    };
    Elimination<T, decltype(coefficient)>{b.type, x, n, length, coefficient, !form.hasUnitDiagonal}
        .run(checkCancelled);
  });
}

void factorCholesky(const View &a, int32_t *failures, llvm::function_ref<void()> checkCancelled) {
  int64_t n = a.shape.back();
  std::fill_n(failures, product(llvm::ArrayRef(a.shape).drop_back(2)), 0);
  forEachMatrix(a, [&]<typename T>(T, int64_t index) {
    T *u = a.data<T>() + index * n * n;
    auto coefficient = [&](int64_t i, int64_t k) { return conjugate(u[k * n + i]); };
    auto factorSquare = [&](int64_t top, int64_t bottom) {
      for (int64_t i = top; i < bottom; ++i) {
        T *row = u + i * n;
        for (int64_t k = top; k < i; ++k) {
          T factor = coefficient(i, k);
          for (int64_t j = i; j < bottom; ++j)
            row[j] -= factor * u[k * n + j];
        }
        auto root = std::sqrt(std::real(row[i]));
        if (!(root > 0)) {
          failures[index] = i + 1;
          std::fill_n(u, n * n, T(NAN) * root);
          return false;
        }
        std::fill_n(row, i, T());
        row[i] = root;
        for (int64_t j = i + 1; j < bottom; ++j)
          row[j] /= root;
      }
      return true;
    };
    Elimination<T, decltype(coefficient)>{a.type, u, n, n, coefficient, true, factorSquare}.run(
        checkCancelled);
  });
}

} // namespace hlokit
