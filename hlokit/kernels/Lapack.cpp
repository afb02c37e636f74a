#include "hlokit/kernels/Lapack.h"

#include "hlokit/kernels/Contraction.h"
#include "hlokit/kernels/Triangular.h"

#include <algorithm>
#include <array>
#include <cassert>
#include <cctype>
#include <span>
#include <vector>

#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
#include <lapacke.h>

/// LAPACK's own handler of a bad argument ends the process. With this one, `info` reports it.
extern "C" void xerbla_(const char *, const int *, size_t) {}

namespace hlokit {
namespace {

/// What `gesdd` itself gives for a NaN.
constexpr int kNotFinite = -4;

/// Calls `action` with the routine for the matrix's type, and with its elements under that type.
template <typename Action>
int withRoutine(ColumnMajor a, auto single, auto twice, auto complex, auto complexTwice,
                Action action) {
  // Otherwise LAPACKE refuses a NaN, where LAPACK passes it on.
  [[maybe_unused]] static const bool isSetUp = (LAPACKE_set_nancheck(0), true);
  assert(a.type >= ElementType::F32 && "LAPACK has four types");
  int info = a.type == ElementType::F32   ? action(single, static_cast<float *>(a.elements))
             : a.type == ElementType::F64 ? action(twice, static_cast<double *>(a.elements))
             : a.type == ElementType::C64
                 ? action(complex, static_cast<std::complex<float> *>(a.elements))
                 : action(complexTwice, static_cast<std::complex<double> *>(a.elements));
  if (info == LAPACK_WORK_MEMORY_ERROR)
    throw std::bad_alloc();
  return info;
}

int strideOf(ColumnMajor a) { return std::max(a.rows, 1); }

template <typename T>
using RealOf = decltype(std::real(T()));

/// The iterative routines may never end on an infinity. `triangle` is the part that they read.
template <typename T>
bool isFinite(ColumnMajor a, const T *elements, char triangle = 0) {
  for (int column = 0; column < a.columns; ++column) {
    int first = triangle == 'L' ? column : 0, end = triangle == 'U' ? column + 1 : a.rows;
    for (T x : std::span(elements + size_t(column) * a.rows + first, end - first))
      if (!std::isfinite(std::real(x)) || !std::isfinite(std::imag(x)))
        return false;
  }
  return true;
}

/// A matrix of BLAS, as it is or transposed.
template <typename T>
struct BlasMatrix {
  BlasMatrix(const T *elements, int stride, char form = 'N')
      : elements(const_cast<T *>(elements)), down(1), across(stride) {
    if (form != 'N' && form != 'n')
      std::swap(down, across);
  }
  T &operator()(int64_t row, int64_t column) const {
    return elements[row * down + column * across];
  }
  View view(Dims shape, Dims strides) const {
    return {sizeof(T) == 4 ? ElementType::F32 : ElementType::F64,
            reinterpret_cast<std::byte *>(elements), std::move(shape), std::move(strides)};
  }

  T *elements;
  int64_t down, across;
};

/// `c = alpha a b + beta c`, for [m, k] and [k, n].
template <typename T>
void multiplyForLapack(int m, int n, int k, T alpha, BlasMatrix<T> a, BlasMatrix<T> b, T beta,
                       BlasMatrix<T> c) {
  for (int j = 0; j < n && beta != 1; ++j)
    for (int i = 0; i < m; ++i)
      c(i, j) = beta == 0 ? 0 : beta * c(i, j);
  if (alpha == 0 || k == 0)
    return;
  std::vector<T> scaled(size_t(k) * n);
  for (int j = 0; j < n; ++j)
    for (int i = 0; i < k; ++i)
      scaled[size_t(j) * k + i] = alpha * b(i, j);
  contract({BlasMatrix(scaled.data(), k).view({n, m, k}, {k, 0, 1}),
            a.view({n, m, k}, {0, a.down, a.across}), c.view({n, m}, {c.across, 1}), true},
           [] {});
}

/// `b = alpha inverse(a) b`, or the same from the right, for [m, n]. `forms` are BLAS's side,
/// triangle, transposition and diagonal.
template <typename T>
void solveForLapack(std::array<char, 4> forms, int m, int n, T alpha, const T *aElements,
                    int aStride, T *bElements, int bStride) {
  auto is = [&](int which, char letter) { return std::toupper(forms[which]) == letter; };
  TriangularForm form{.isLeft = is(0, 'L'),
                      .isLower = is(1, 'L'),
                      .isTransposed = !is(2, 'N'),
                      .isConjugated = false,
                      .hasUnitDiagonal = is(3, 'U')};
  int side = form.isLeft ? m : n;
  View a = BlasMatrix(aElements, aStride).view({side, side}, {1, aStride});
  View b = BlasMatrix(bElements, bStride).view({m, n}, {1, bStride});
  form.orient(a, b);
  auto copyTo = [](std::vector<T> &elements, const View &from) {
    View dense = BlasMatrix(elements.data(), 0).view(from.shape, rowMajorStrides(from.shape));
    copy(from, dense);
    return dense;
  };
  std::vector<T> lowerElements(a.size()), xElements(b.size());
  View lower = copyTo(lowerElements, a), x = copyTo(xElements, b);
  if (alpha != 1)
    for (T &element : xElements)
      element *= alpha;
  solveLower(lower, form, x, [] {});
  copy(x, b);
}

} // namespace

// These take the place of the reference BLAS's, in which LAPACK would spend most of its time.
extern "C" void sgemm_(const char *aForm, const char *bForm, const int *m, const int *n,
                       const int *k, const float *alpha, const float *a, const int *aStride,
                       const float *b, const int *bStride, const float *beta, float *c,
                       const int *cStride, size_t, size_t) {
  multiplyForLapack<float>(*m, *n, *k, *alpha, {a, *aStride, *aForm}, {b, *bStride, *bForm}, *beta,
                           {c, *cStride});
}

extern "C" void dgemm_(const char *aForm, const char *bForm, const int *m, const int *n,
                       const int *k, const double *alpha, const double *a, const int *aStride,
                       const double *b, const int *bStride, const double *beta, double *c,
                       const int *cStride, size_t, size_t) {
  multiplyForLapack<double>(*m, *n, *k, *alpha, {a, *aStride, *aForm}, {b, *bStride, *bForm}, *beta,
                            {c, *cStride});
}

extern "C" void strsm_(const char *side, const char *triangle, const char *form,
                       const char *diagonal, const int *m, const int *n, const float *alpha,
                       const float *a, const int *aStride, float *b, const int *bStride, size_t,
                       size_t, size_t, size_t) {
  solveForLapack({*side, *triangle, *form, *diagonal}, *m, *n, *alpha, a, *aStride, b, *bStride);
}

extern "C" void dtrsm_(const char *side, const char *triangle, const char *form,
                       const char *diagonal, const int *m, const int *n, const double *alpha,
                       const double *a, const int *aStride, double *b, const int *bStride, size_t,
                       size_t, size_t, size_t) {
  solveForLapack({*side, *triangle, *form, *diagonal}, *m, *n, *alpha, a, *aStride, b, *bStride);
}

int factorLu(ColumnMajor a, int32_t *pivots) {
  return withRoutine(a, LAPACKE_sgetrf, LAPACKE_dgetrf, LAPACKE_cgetrf, LAPACKE_zgetrf,
                     [&](auto getrf, auto *x) {
                       return getrf(LAPACK_COL_MAJOR, a.rows, a.columns, x, strideOf(a), pivots);
                     });
}

int factorQr(ColumnMajor a, void *scales, int32_t *pivots) {
  if (pivots)
    return withRoutine(a, LAPACKE_sgeqp3, LAPACKE_dgeqp3, LAPACKE_cgeqp3, LAPACKE_zgeqp3,
                       [&]<typename T>(auto geqp3, T *x) {
                         return geqp3(LAPACK_COL_MAJOR, a.rows, a.columns, x, strideOf(a), pivots,
                                      static_cast<T *>(scales));
                       });
  return withRoutine(a, LAPACKE_sgeqrf, LAPACKE_dgeqrf, LAPACKE_cgeqrf, LAPACKE_zgeqrf,
                     [&]<typename T>(auto geqrf, T *x) {
                       return geqrf(LAPACK_COL_MAJOR, a.rows, a.columns, x, strideOf(a),
                                    static_cast<T *>(scales));
                     });
}

int multiplyReflections(ColumnMajor a, const void *scales, int count) {
  return withRoutine(a, LAPACKE_sorgqr, LAPACKE_dorgqr, LAPACKE_cungqr, LAPACKE_zungqr,
                     [&]<typename T>(auto orgqr, T *x) {
                       return orgqr(LAPACK_COL_MAJOR, a.rows, a.columns, count, x, strideOf(a),
                                    static_cast<const T *>(scales));
                     });
}

int decomposeHermitian(ColumnMajor a, char mode, char triangle, void *values) {
  return withRoutine(a, LAPACKE_ssyevd, LAPACKE_dsyevd, LAPACKE_cheevd, LAPACKE_zheevd,
                     [&]<typename T>(auto syevd, T *x) {
                       if (!isFinite(a, x, triangle))
                         return kNotFinite;
                       return syevd(LAPACK_COL_MAJOR, mode, triangle, a.rows, x, strideOf(a),
                                    static_cast<RealOf<T> *>(values));
                     });
}

int decomposeSingular(ColumnMajor a, char mode, bool usesQr, void *values, ColumnMajor u,
                      ColumnMajor vt) {
  if (usesQr)
    return withRoutine(
        a, LAPACKE_sgesvd, LAPACKE_dgesvd, LAPACKE_cgesvd, LAPACKE_zgesvd,
        [&]<typename T>(auto gesvd, T *x) {
          if (!isFinite(a, x))
            return kNotFinite;
          std::vector<RealOf<T>> unconverged(std::min(a.rows, a.columns));
          return gesvd(LAPACK_COL_MAJOR, mode, mode, a.rows, a.columns, x, strideOf(a),
                       static_cast<RealOf<T> *>(values), static_cast<T *>(u.elements), strideOf(u),
                       static_cast<T *>(vt.elements), strideOf(vt), unconverged.data());
        });
  return withRoutine(a, LAPACKE_sgesdd, LAPACKE_dgesdd, LAPACKE_cgesdd, LAPACKE_zgesdd,
                     [&]<typename T>(auto gesdd, T *x) {
                       if (!isFinite(a, x))
                         return kNotFinite;
                       return gesdd(LAPACK_COL_MAJOR, mode, a.rows, a.columns, x, strideOf(a),
                                    static_cast<RealOf<T> *>(values), static_cast<T *>(u.elements),
                                    strideOf(u), static_cast<T *>(vt.elements), strideOf(vt));
                     });
}

} // namespace hlokit
