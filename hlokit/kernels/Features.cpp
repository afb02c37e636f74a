#include "hlokit/kernels/Features.h"

#include "hlokit/kernels/Loop.h"
#include "hlokit/kernels/Parallel.h"

namespace hlokit {
namespace {

template <typename Action>
void withFloatType(ElementType type, Action action) {
  if (type == ElementType::F32)
    action(0.0F);
  else
    action(0.0);
}

/// Sums `term(position, feature)` for each feature.
template <typename Term>
PerFeature sumTerms(const Dims &shape, Term term) {
  int64_t features = shape[1], inner = shape[2];
  PerFeature sums(features);
  parallelFor(features, 1 + 65536 / (shape[0] * inner + 1), [&](int64_t begin, int64_t end) {
    for (int64_t outer = 0; outer < shape[0]; ++outer)
      for (int64_t f = begin; f < end; ++f) {
        double sum = 0;
        for (int64_t i = 0; i < inner; ++i)
          sum += term((outer * features + f) * inner + i, f);
        sums[f] += sum;
      }
  });
  return sums;
}

/// The features change with each element if `step` is 1, and not at all if it is 0.
template <typename T, int step>
void scaleRow(const T *x, const T *center, const T *factor, const T *offset, T *__restrict out,
              int64_t count) {
  for (int64_t i = 0; i < count; ++i)
    out[i] = (x[i] - center[i * step]) * factor[i * step] + offset[i * step];
}

} // namespace

PerFeature sumFeatures(const View &x) {
  PerFeature sums;
  withFloatType(x.type, [&]<typename T>(T) {
    sums = sumTerms(x.shape, [&](int64_t i, int64_t) { return x.data<T>()[i]; });
  });
  return sums;
}

PerFeature sumFeatureProducts(const View &x, const PerFeature &xCenter, const View &y,
                              const PerFeature &yCenter) {
  PerFeature sums;
  withFloatType(x.type, [&]<typename T>(T) {
    sums = sumTerms(x.shape, [&](int64_t i, int64_t f) {
      return (x.data<T>()[i] - xCenter[f]) * (y.data<T>()[i] - yCenter[f]);
    });
  });
  return sums;
}

void scaleFeatures(const View &x, const PerFeature &center, const PerFeature &factor,
                   const PerFeature &offset, const View &out) {
  if (x.size() == 0)
    return;
  withFloatType(x.type, [&]<typename T>(T) {
    auto narrowed = [](const PerFeature &all) { return std::vector<T>(all.begin(), all.end()); };
    std::vector<T> centers = narrowed(center), factors = narrowed(factor),
                   offsets = narrowed(offset);
    bool featuresAreLast = x.shape[2] == 1;
    auto scale = featuresAreLast ? vectorized<scaleRow<T, 1>>() : vectorized<scaleRow<T, 0>>();
    int64_t length = x.shape[featuresAreLast ? 1 : 2];
    parallelFor(x.size() / length, 1 + 32768 / length, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        int64_t f = featuresAreLast ? 0 : row % x.shape[1];
        scale(x.data<T>() + row * length, &centers[f], &factors[f], &offsets[f],
              out.data<T>() + row * length, length);
      }
    });
  });
}

} // namespace hlokit
