#include "hlokit/kernels/Triangular.h"

#include "hlokit/kernels/Contraction.h"
#include "hlokit/kernels/Loop.h"
#include "hlokit/kernels/Parallel.h"

#include <cmath>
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

template <typename T>
void addScaledRow(T *__restrict to, T factor, const T *__restrict row, int64_t count) {
  for (int64_t i = 0; i < count; ++i)
    to[i] += factor * row[i];
}

/// A solve and a factorisation both take from each row a combination of the finished rows above it.
template <typename T, typename Coefficient>
struct Elimination {
  ElementType type;
  T *rows;
  int64_t height, length;
  /// Whether a row is left alone before the diagonal.
  bool isUpper;
  /// Of a row and an earlier one.
  Coefficient coefficient;
  /// Stops the elimination by returning false.
  llvm::function_ref<bool(int64_t row)> finish;

  void run(llvm::function_ref<void()> checkCancelled) const {
    constexpr int64_t blockRows = 48;
    auto addRow = vectorized<addScaledRow<T>>();
    for (int64_t top = 0; top < height; top += blockRows) {
      int64_t bottom = std::min(top + blockRows, height);
      if (top > 0)
        subtractEarlierBlocks(top, bottom, checkCancelled);
      for (int64_t i = top; i < bottom; ++i) {
        int64_t left = isUpper ? i : 0;
        for (int64_t k = top; k < i; ++k)
          addRow(rows + i * length + left, -coefficient(i, k), rows + k * length + left,
                 length - left);
        if (!finish(i))
          return;
      }
    }
  }

  void subtractEarlierBlocks(int64_t top, int64_t bottom,
                             llvm::function_ref<void()> checkCancelled) const {
    int64_t count = bottom - top, left = isUpper ? top : 0;
    std::vector<T> factors(count * top);
    for (int64_t i = 0; i < count; ++i)
      for (int64_t k = 0; k < top; ++k)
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
      else
        action(double(), index);
    }
  });
}

} // namespace

void solveLower(const View &a, TriangularForm form, const View &b,
                llvm::function_ref<void()> checkCancelled) {
  int64_t n = a.shape.back(), length = b.shape.back();
  forEachMatrix(b, [&]<typename T>(T, int64_t index) {
    const T *lower = a.data<T>() + index * n * n;
    T *x = b.data<T>() + index * n * length;
    auto coefficient = [&](int64_t i, int64_t k) {
      return form.isConjugated ? conjugate(lower[i * n + k]) : lower[i * n + k];
    };
    auto divide = [&](int64_t i) {
      T diagonal = coefficient(i, i);
      if (!form.hasUnitDiagonal)
        for (int64_t j = 0; j < length; ++j)
          x[i * length + j] /= diagonal;
      return true;
    };
    Elimination<T, decltype(coefficient)>{b.type, x, n, length, false, coefficient, divide}.run(
        checkCancelled);
  });
}

void factorCholesky(const View &a, int32_t *failures, llvm::function_ref<void()> checkCancelled) {
  int64_t n = a.shape.back();
  std::fill_n(failures, product(llvm::ArrayRef(a.shape).drop_back(2)), 0);
  forEachMatrix(a, [&]<typename T>(T, int64_t index) {
    T *u = a.data<T>() + index * n * n;
    auto coefficient = [&](int64_t i, int64_t k) { return conjugate(u[k * n + i]); };
    auto divide = [&](int64_t i) {
      T *row = u + i * n;
      double root = std::sqrt(std::real(row[i]));
      if (!(root > 0)) {
        failures[index] = i + 1;
        std::fill_n(u, n * n, T(NAN) * root);
        return false;
      }
      std::fill_n(row, i, T());
      row[i] = root;
      for (int64_t j = i + 1; j < n; ++j)
        row[j] /= root;
      return true;
    };
    Elimination<T, decltype(coefficient)>{a.type, u, n, n, true, coefficient, divide}.run(
        checkCancelled);
  });
}

} // namespace hlokit
