#include <gtest/gtest.h>
#include <random>
#include <string_view>
#include <vector>

extern "C" void dtrsm_(const char *side, const char *triangle, const char *form,
                       const char *diagonal, const int *m, const int *n, const double *alpha,
                       const double *a, const int *aStride, double *b, const int *bStride, size_t,
                       size_t, size_t, size_t);

namespace {

// It takes the place of BLAS's for a whole program, so it must be right in every form.
TEST(Lapack, TriangularSolvesUndoProducts) {
  constexpr int stride = 80;
  constexpr double alpha = -2;
  std::mt19937 dice(0);
  auto pick = [&](std::string_view letters) { return letters[dice() % letters.size()]; };
  std::uniform_real_distribution<double> small(-0.01, 0.01);
  for (int trial = 0; trial < 200; ++trial) {
    char side = pick("LR"), triangle = pick("LU"), form = pick("NTC"), diagonal = pick("NU");
    int m = dice() % 70, n = dice() % 70;
    std::vector<double> a(size_t(stride) * stride), b(a.size());
    for (size_t i = 0; i < a.size(); ++i) {
      a[i] = small(dice) + (i % (stride + 1) ? 0 : 3);
      b[i] = small(dice);
    }
    std::vector<double> x = b;
    dtrsm_(&side, &triangle, &form, &diagonal, &m, &n, &alpha, a.data(), &stride, x.data(), &stride,
           1, 1, 1, 1);

    auto factor = [&](int row, int column) {
      if (form != 'N')
        std::swap(row, column);
      if (row == column && diagonal == 'U')
        return 1.0;
      return (triangle == 'L' ? row >= column : row <= column) ? a[row + column * stride] : 0;
    };
    for (int i = 0; i < m; ++i)
      for (int j = 0; j < n; ++j) {
        double sum = 0;
        for (int k = 0; k < (side == 'L' ? m : n); ++k)
          sum += side == 'L' ? factor(i, k) * x[k + j * stride] : x[i + k * stride] * factor(k, j);
        ASSERT_NEAR(sum, alpha * b[i + j * stride], 1e-14) << side << triangle << form << diagonal;
      }
  }
}

} // namespace
