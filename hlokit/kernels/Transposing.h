#pragma once

#include "hlokit/kernels/Vectors.h"

namespace hlokit {

/// Copies a square of `n` lines of `n` elements to its transpose. `from(j)` and `to(i)` give the
/// addresses of the lines.
///
/// Zipping line j with line j + n/2 turns the bits of an element's position by one, so log2(n)
/// rounds swap its row and its column. For n = 4, with elements named by line and place:
///
///   a0 a1 a2 a3      a0 c0 a1 c1      a0 b0 c0 d0
///   b0 b1 b2 b3  ->  a2 c2 a3 c3  ->  a1 b1 c1 d1
///   c0 c1 c2 c3      b0 d0 b1 d1      a2 b2 c2 d2
///   d0 d1 d2 d3      b2 d2 b3 d3      a3 b3 c3 d3
///
/// AVX2 zips quickly only within the halves of a vector. So a vector of 32 bytes is loaded from
/// two lines, and holds two squares of half the size.
template <typename T, int n, typename From, typename To>
[[gnu::always_inline]] inline void transposeSquare(From from, To to) {
  using V = Vector<T, n>;
  constexpr int side = sizeof(V) == 32 ? n / 2 : n;
#pragma GCC unroll 2
  for (int first = 0; first < n; first += side) {
    V lines[side], zipped[side];
#pragma GCC unroll 16
    for (int j = 0; j < side; ++j) {
      auto pieceOf = [&](int line) __attribute__((always_inline)) {
        return loadUnaligned<Vector<T, side>>(from(line) + first * sizeof(T));
      };
      if constexpr (side == n)
        lines[j] = pieceOf(j);
      else
        lines[j] = join(pieceOf(j), pieceOf(j + side));
    }
#pragma GCC unroll 4
    for (int round = 1; round < side; round *= 2) {
#pragma GCC unroll 8
      for (int j = 0; j < side / 2; ++j) {
        zipped[2 * j] = zip<0, side>(lines[j], lines[j + side / 2]);
        zipped[2 * j + 1] = zip<1, side>(lines[j], lines[j + side / 2]);
      }
#pragma GCC unroll 16
      for (int j = 0; j < side; ++j)
        lines[j] = zipped[j];
    }
#pragma GCC unroll 16
    for (int i = 0; i < side; ++i)
      storeUnaligned(to(first + i), lines[i]);
  }
}

} // namespace hlokit
