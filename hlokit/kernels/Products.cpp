#include "hlokit/kernels/Products.h"

#include "hlokit/kernels/Loop.h"

#ifdef __x86_64__
#include <blis.h>
#endif

namespace hlokit {
namespace {

/// Complex numbers skip the standard library's recovery of infinities, as in every BLAS.
template <typename T>
[[gnu::always_inline]] inline T multiplyAdd(T a, T b, T sum) {
  if constexpr (ComplexNumber<T>)
    return {sum.real() + (a.real() * b.real() - a.imag() * b.imag()),
            sum.imag() + (a.real() * b.imag() + a.imag() * b.real())};
  else
    return a * b + sum;
}

template <typename T>
void addDot(void *out, const void *lhs, const void *rhs, int64_t count) {
  constexpr int64_t lanes = ComplexNumber<T> ? 2 : 128 / sizeof(T);
  auto *a = static_cast<const T *>(lhs), *b = static_cast<const T *>(rhs);
  T sum = *static_cast<T *>(out);
  int64_t i = 0;
  if (count >= lanes) {
    T partial[lanes] = {};
    for (; i + lanes <= count; i += lanes)
      for (int64_t lane = 0; lane < lanes; ++lane)
        partial[lane] = multiplyAdd(a[i + lane], b[i + lane], partial[lane]);
    for (int64_t lane = 0; lane < lanes / 2; ++lane)
      sum += partial[lane] + partial[lane + lanes / 2];
  }
  for (; i < count; ++i)
    sum = multiplyAdd(a[i], b[i], sum);
  *static_cast<T *>(out) = sum;
}

template <typename T, int stepOfA>
void addProducts(void *__restrict out, const void *__restrict lhs, const void *__restrict rhs,
                 int64_t count) {
  auto *a = static_cast<const T *>(lhs), *b = static_cast<const T *>(rhs);
  auto *sums = static_cast<T *>(out);
  for (int64_t i = 0; i < count; ++i)
    sums[i] = multiplyAdd(a[i * stepOfA], b[i], sums[i]);
}

constexpr int64_t plainRows = 4;
template <typename T>
constexpr int64_t plainColumns = (std::integral<T> ? 64 : 32) / sizeof(T);

/// For integers, which no BLAS has, and for processors without AVX2.
template <typename T>
void multiplyPlainTile(int64_t rows, int64_t columns, int64_t depth, const void *lhs,
                       const void *rhs, bool accumulate, void *out, int64_t outRowStride) {
  auto *a = static_cast<const T *>(lhs), *b = static_cast<const T *>(rhs);
  T sums[plainRows][plainColumns<T>] = {};
  for (int64_t k = 0; k < depth; ++k, a += plainRows, b += plainColumns<T>)
#pragma GCC unroll 4
    for (int64_t i = 0; i < plainRows; ++i)
#pragma GCC unroll 16
      for (int64_t j = 0; j < plainColumns<T>; ++j)
        sums[i][j] = multiplyAdd(a[i], b[j], sums[i][j]);
  for (int64_t i = 0; i < rows; ++i) {
    T *row = static_cast<T *>(out) + i * outRowStride;
    for (int64_t j = 0; j < columns; ++j)
      row[j] = accumulate ? row[j] + sums[i][j] : sums[i][j];
  }
}

#ifdef __x86_64__
/// BLIS picks its micro-kernels from a list of processor models, and so runs plain C on any that
/// is newer than itself. Naming them lets the processor's features decide, and links nothing else.
/// One that keeps columns in its vectors is given the transposed product.
template <typename T, typename BlisType, auto kernel, bool keepsColumns>
void multiplyBlisTile(int64_t rows, int64_t columns, int64_t depth, const void *lhs,
                      const void *rhs, bool accumulate, void *out, int64_t outRowStride) {
  auto blis = [](const void *data) { return static_cast<BlisType *>(const_cast<void *>(data)); };
  T alpha = 1, beta = accumulate ? 1 : 0;
  auxinfo_t hints = {};
  if constexpr (keepsColumns)
    kernel(columns, rows, depth, blis(&alpha), blis(rhs), blis(lhs), blis(&beta), blis(out), 1,
           outRowStride, &hints, nullptr);
  else
    kernel(rows, columns, depth, blis(&alpha), blis(lhs), blis(rhs), blis(&beta), blis(out),
           outRowStride, 1, &hints, nullptr);
}

template <typename T>
void useBlis(Products &products) {
  auto use = [&](int64_t rows, int64_t columns, decltype(Products::multiplyTile) multiply) {
    products.tileRows = rows;
    products.tileColumns = columns;
    products.multiplyTile = multiply;
  };
  bool hasAvx512 = instructionSet() == InstructionSet::Avx512;
  if constexpr (std::same_as<T, float>) {
    if (hasAvx512)
      use(12, 32, multiplyBlisTile<T, T, bli_sgemm_skx_asm_32x12_l2, true>);
    else
      use(6, 16, multiplyBlisTile<T, T, bli_sgemm_haswell_asm_6x16, false>);
  } else if constexpr (std::same_as<T, double>) {
    if (hasAvx512)
      use(14, 16, multiplyBlisTile<T, T, bli_dgemm_skx_asm_16x14, true>);
    else
      use(6, 8, multiplyBlisTile<T, T, bli_dgemm_haswell_asm_6x8, false>);
  } else if constexpr (std::same_as<T, std::complex<float>>) {
    use(3, 8, multiplyBlisTile<T, scomplex, bli_cgemm_haswell_asm_3x8, false>);
  } else if constexpr (std::same_as<T, std::complex<double>>) {
    use(3, 4, multiplyBlisTile<T, dcomplex, bli_zgemm_haswell_asm_3x4, false>);
  }
}
#endif

/// Vectors do little for complex numbers in loops that the compiler writes.
template <typename T, auto function>
decltype(function) compiled() {
  if constexpr (ComplexNumber<T>)
    return function;
  else
    return vectorized<function>();
}

template <typename T>
Products productsOf() {
  Products products = {plainRows,
                       plainColumns<T>,
                       multiplyPlainTile<T>,
                       compiled<T, addDot<T>>(),
                       compiled<T, addProducts<T, 1>>(),
                       compiled<T, addProducts<T, 0>>()};
  if constexpr (std::integral<T>)
    products.multiplyTile = vectorized<multiplyPlainTile<T>>();
#ifdef __x86_64__
  else if (instructionSet() != InstructionSet::Baseline)
    useBlis<T>(products);
#endif
  return products;
}

} // namespace

Products productsOf(ElementType type) {
  return withComputeType(type, []<typename T>(T) {
    // Unsigned arithmetic wraps, and gives the same bits as signed.
    if constexpr (std::integral<T>)
      return productsOf<std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>>();
    else
      return productsOf<T>();
  });
}

} // namespace hlokit
