#include "hlokit/kernels/Twiddles.h"

#include "hlokit/kernels/Loop.h"
#include "hlokit/kernels/Parallel.h"

#include <numbers>

namespace hlokit {
namespace {

/// `line[j] *= scale * factors[j]`.
template <typename T>
void turnLine(T *__restrict line, T scale, const T *__restrict factors, int64_t count) {
  auto *parts = reinterpret_cast<typename T::value_type *>(line);
  auto *w = reinterpret_cast<const typename T::value_type *>(factors);
  for (int64_t j = 0; j < count; ++j) {
    auto re = w[2 * j] * scale.real() - w[2 * j + 1] * scale.imag();
    auto im = w[2 * j] * scale.imag() + w[2 * j + 1] * scale.real();
    auto x = parts[2 * j], y = parts[2 * j + 1];
    parts[2 * j] = x * re - y * im;
    parts[2 * j + 1] = x * im + y * re;
  }
}

/// Calls `action(line, index)` for each line of a dense complex array.
template <typename Action>
void forEachLine(const View &lines, Action action) {
  int64_t length = lines.shape.back();
  parallelFor(lines.size() / length, 1 + 16384 / length, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i)
      if (lines.type == ElementType::C64)
        action(lines.data<std::complex<float>>() + i * length, i);
      else
        action(lines.data<std::complex<double>>() + i * length, i);
  });
}

} // namespace

std::complex<double> unitRoot(int64_t k, int64_t n) {
  int64_t quarters = (8 * k + n) / (2 * n);
  std::complex<double> root = std::polar(1.0, -std::numbers::pi / 2 * (4 * k - quarters * n) / n);
  for (quarters %= 4; quarters > 0; --quarters)
    root = {root.imag(), -root.real()};
  return root;
}

/// Each is the product of two from short tables, which is much quicker than a sine and a cosine.
std::vector<std::complex<double>> listRoots(int64_t count, int64_t n) {
  int64_t period = count <= 64 ? 1 : std::sqrt(count);
  std::vector<std::complex<double>> fine(period);
  for (int64_t k = 0; k < period; ++k)
    fine[k] = unitRoot(k, n);
  std::vector<std::complex<double>> roots(count);
  for (int64_t first = 0; first < count; first += period) {
    std::complex<double> coarse = unitRoot(first, n);
    for (int64_t k = 0; k < std::min(period, count - first); ++k)
      roots[first + k] = coarse * fine[k];
  }
  return roots;
}

void multiplyLines(const View &lines, const View &factors) {
  forEachLine(lines, [&]<typename T>(T *line, int64_t) {
    vectorized<turnLine<T>>()(line, 1, factors.data<T>(), lines.shape.back());
  });
}

void applyTwiddles(const View &matrices, bool isInverse) {
  int64_t columns = matrices.shape.back(), rows = matrices.shape[matrices.rank() - 2];
  // The root for a * columns + b is the product of two, so two short tables give them all.
  auto coarse = listRoots(rows, rows), fine = listRoots(columns, rows * columns);
  auto root = [&](int64_t k) {
    std::complex<double> turn = coarse[k / columns] * fine[k % columns];
    return isInverse ? std::conj(turn) : turn;
  };
  forEachLine(matrices, [&]<typename T>(T *line, int64_t index) {
    constexpr int64_t piece = 32;
    int64_t row = index % rows;
    T factors[piece];
    for (int64_t j = 0; j < std::min(piece, columns); ++j)
      factors[j] = T(root(row * j));
    for (int64_t j = 0; j < columns; j += piece)
      vectorized<turnLine<T>>()(line + j, T(root(row * j)), factors, std::min(piece, columns - j));
  });
}

} // namespace hlokit
