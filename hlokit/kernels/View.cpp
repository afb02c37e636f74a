#include "hlokit/kernels/View.h"

#include "hlokit/kernels/Parallel.h"
#include "llvm/ADT/STLExtras.h"

#include <cstring>

namespace hlokit {
namespace {

/// Merges neighbouring dimensions that both sets of strides step through evenly.
void mergeDimensions(Dims &shape, Dims &first, Dims &second) {
  size_t kept = 0;
  for (size_t d = 0; d < shape.size(); ++d) {
    if (shape[d] == 1)
      continue;
    bool continues =
        kept && first[kept - 1] == first[d] * shape[d] && second[kept - 1] == second[d] * shape[d];
    if (continues)
      shape[kept - 1] *= shape[d];
    else
      shape[kept++] = shape[d];
    first[kept - 1] = first[d];
    second[kept - 1] = second[d];
  }
  for (Dims *dims : {&shape, &first, &second}) {
    dims->truncate(kept);
    if (!kept)
      dims->push_back(1);
  }
}

/// Walks the indices of a shape in row-major order, keeping the offsets under two sets of strides.
struct Odometer {
  Odometer(llvm::ArrayRef<int64_t> shape, const int64_t *fromStrides, const int64_t *toStrides,
           int64_t position)
      : shape(shape), fromStrides(fromStrides), toStrides(toStrides), index(shape.size()) {
    for (size_t d = shape.size(); position && d--; position /= shape[d]) {
      index[d] = position % shape[d];
      from += index[d] * fromStrides[d];
      to += index[d] * toStrides[d];
    }
  }

  void advance() {
    for (size_t d = shape.size(); d--;) {
      from += fromStrides[d];
      to += toStrides[d];
      if (++index[d] < shape[d])
        return;
      from -= shape[d] * fromStrides[d];
      to -= shape[d] * toStrides[d];
      index[d] = 0;
    }
  }

  llvm::ArrayRef<int64_t> shape;
  const int64_t *fromStrides, *toStrides;
  Dims index;
  int64_t from = 0, to = 0;
};

template <typename T>
inline void copyRow(const T *__restrict from, int64_t fromStride, T *__restrict to,
                    int64_t toStride, int64_t count) {
  if (fromStride == 1 && toStride == 1)
    std::memcpy(to, from, count * sizeof(T));
  else if (fromStride == 0 && toStride == 1)
    std::fill_n(to, count, *from);
  else
    for (int64_t i = 0; i < count; ++i)
      to[i * toStride] = from[i * fromStride];
}

constexpr int64_t bytesPerTask = 1 << 17;

template <typename T>
void copyRows(const T *from, T *to, const Dims &shape, const Dims &fromStrides,
              const Dims &toStrides) {
  int64_t length = shape.back(), fromStride = fromStrides.back(), toStride = toStrides.back();
  parallelFor(product(shape), bytesPerTask / sizeof(T), [&](int64_t begin, int64_t end) {
    Odometer row(llvm::ArrayRef(shape).drop_back(), fromStrides.data(), toStrides.data(),
                 begin / length);
    for (int64_t column = begin % length; begin < end; column = 0, row.advance()) {
      int64_t count = std::min(length - column, end - begin);
      copyRow(from + row.from + column * fromStride, fromStride, to + row.to + column * toStride,
              toStride, count);
      begin += count;
    }
  });
}

/// For a source that is contiguous along `across` and not along the last dimension: goes tile by
/// tile, so that each cache line is read once.
template <typename T>
void copyTiles(const T *from, T *to, Dims shape, Dims fromStrides, Dims toStrides, size_t across) {
  constexpr int64_t side = 16;
  int64_t height = shape[across], toRowStride = toStrides[across];
  int64_t length = shape.pop_back_val(), fromStride = fromStrides.back();
  int64_t toStride = toStrides.back();
  shape[across] = (height + side - 1) / side;
  fromStrides[across] *= side;
  toStrides[across] *= side;
  int64_t grain = bytesPerTask / (sizeof(T) * side * length);
  parallelFor(product(shape), grain, [&](int64_t begin, int64_t end) {
    for (Odometer band(shape, fromStrides.data(), toStrides.data(), begin); begin < end;
         ++begin, band.advance()) {
      int64_t rows = std::min(side, height - band.index[across] * side);
      for (int64_t column = 0; column < length; column += side) {
        int64_t columns = std::min(side, length - column);
        const T *__restrict source = from + band.from + column * fromStride;
        T *__restrict target = to + band.to + column * toStride;
        for (int64_t i = 0; i < rows; ++i)
          for (int64_t j = 0; j < columns; ++j)
            target[i * toRowStride + j * toStride] = source[i + j * fromStride];
      }
    }
  });
}

} // namespace

int64_t product(llvm::ArrayRef<int64_t> sizes) {
  // Unsigned, since the sizes before a zero may overflow.
  uint64_t result = 1;
  for (int64_t size : sizes)
    result *= size;
  return result;
}

Dims rowMajorStrides(llvm::ArrayRef<int64_t> shape) {
  Dims strides(shape.size());
  uint64_t stride = 1;
  for (size_t d = shape.size(); d--; stride *= shape[d])
    strides[d] = stride;
  return strides;
}

bool View::isDense() const {
  uint64_t expected = 1;
  for (size_t d = shape.size(); d--; expected *= shape[d])
    if (shape[d] != 1 && strides[d] != expected)
      return llvm::is_contained(shape, 0);
  return true;
}

bool View::isSplat() const {
  for (size_t d = 0; d < shape.size(); ++d)
    if (shape[d] > 1 && strides[d] != 0)
      return false;
  return true;
}

View collapse(const View &view) {
  View result = view;
  Dims same = view.strides;
  mergeDimensions(result.shape, result.strides, same);
  return result;
}

void copy(const View &from, const View &to) {
  if (from.size() == 0)
    return;
  Dims shape = from.shape, fromStrides = from.strides, toStrides = to.strides;
  mergeDimensions(shape, fromStrides, toStrides);
  size_t across = llvm::find(fromStrides, 1) - fromStrides.begin();
  withBitsOf(from.type, [&]<typename T>(T) {
    if (across + 1 < shape.size() && std::abs(fromStrides.back()) > 1)
      copyTiles(from.data<T>(), to.data<T>(), shape, fromStrides, toStrides, across);
    else
      copyRows(from.data<T>(), to.data<T>(), shape, fromStrides, toStrides);
  });
}

void readElements(const View &from, int64_t first, int64_t count, void *to) {
  if (count == 0)
    return;
  int64_t length = from.shape.back(), stride = from.strides.back();
  Odometer row(llvm::ArrayRef(from.shape).drop_back(), from.strides.data(), from.strides.data(),
               first / length);
  withBitsOf(from.type, [&]<typename T>(T) {
    T *target = static_cast<T *>(to);
    for (int64_t column = first % length; count > 0; column = 0, row.advance()) {
      int64_t run = std::min(length - column, count);
      copyRow(from.data<T>() + row.from + column * stride, stride, target, 1, run);
      target += run;
      count -= run;
    }
  });
}

} // namespace hlokit
