#include "hlokit/interpreter/Tensor.h"

#include "hlokit/interpreter/plan/Memory.h"
#include "hlokit/kernels/Cast.h"
#include "hlokit/kernels/Parallel.h"
#include "llvm/Support/MathExtras.h"

#include <cstring>

using llvm::ArrayRef;

namespace hlokit {
namespace {

/// Every tensor's size in bytes fits 64 bits with room to spare, so no index arithmetic overflows.
void checkShape(ArrayRef<int64_t> shape) {
  int64_t size = 1;
  for (int64_t extent : shape) {
    if (extent < 0)
      fail("needs a tensor with a negative size: " + formatShape(shape));
    if (llvm::MulOverflow(size, std::max<int64_t>(extent, 1), size) || size >> 56)
      fail("needs a tensor that is too large for memory: " + formatShape(shape));
  }
}

/// The strides with which `shape` walks the elements of `view` in the same order, if there are any.
std::optional<Dims> stridesForReshape(const View &view, ArrayRef<int64_t> shape) {
  if (view.isDense())
    return rowMajorStrides(shape);
  View runs = collapse(view);
  Dims strides(shape.size());
  int64_t remaining = 1, stride = 0;
  for (size_t d = shape.size(); d--;) {
    if (remaining == 1 && !runs.shape.empty()) {
      remaining = runs.shape.pop_back_val();
      stride = runs.strides.pop_back_val();
    }
    if (remaining % shape[d])
      return std::nullopt;
    strides[d] = stride;
    remaining /= shape[d];
    stride *= shape[d];
  }
  return strides;
}

} // namespace

void fail(const llvm::Twine &message) { throw RunError(message.str()); }

std::string formatShape(ArrayRef<int64_t> shape) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  llvm::interleaveComma(shape, stream);
  return "[" + text + "]";
}

Tensor Tensor::allocate(ElementType type, ArrayRef<int64_t> shape) {
  Tensor result = borrow(type, shape, nullptr);
  result.allocatedBytes = result.size() * byteWidth(type);
  std::shared_ptr<void> memory = allocateBytes(result.allocatedBytes);
  result.bytes = static_cast<std::byte *>(memory.get());
  result.keeper = std::move(memory);
  return result;
}

Tensor Tensor::borrow(ElementType type, ArrayRef<int64_t> shape, const void *data,
                      std::shared_ptr<const void> keeper) {
  checkShape(shape);
  Tensor result;
  result.type = type;
  result.bytes = static_cast<std::byte *>(const_cast<void *>(data));
  result.shape.assign(shape.begin(), shape.end());
  result.strides = rowMajorStrides(shape);
  result.keeper = std::move(keeper);
  return result;
}

Tensor Tensor::scalar(ElementType type, double value) {
  Tensor result = allocate(type, {});
  cast(ElementType::F64, &value, type, result.bytes, 1);
  return result;
}

Tensor Tensor::token() { return borrow(ElementType::Bool, {0}, ""); }

Tensor Tensor::dense() const {
  if (isDense())
    return *this;
  Tensor result = allocate(type, shape);
  copy(*this, result);
  return result;
}

Tensor Tensor::as(ElementType other) const {
  if (other == type)
    return dense();
  Tensor result = allocate(other, shape);
  View source = collapse(*this);
  bool isContiguous = isDense();
  parallelFor(size(), 1 << 15, [&](int64_t begin, int64_t end) {
    auto target = [&](int64_t i) { return result.bytes + i * byteWidth(other); };
    if (isContiguous)
      return cast(type, bytes + begin * byteWidth(type), other, target(begin), end - begin);
    constexpr int64_t tile = 1024;
    Bits128 gathered[tile];
    for (; begin < end; begin += tile) {
      readElements(source, begin, std::min(tile, end - begin), gathered);
      cast(type, gathered, other, target(begin), std::min(tile, end - begin));
    }
  });
  return result;
}

bool Tensor::isWritable() const {
  return keeper.use_count() == 1 && allocatedBytes == size() * byteWidth(type) && isDense();
}

Tensor Tensor::writable() && {
  if (isWritable())
    return std::move(*this);
  Tensor result = allocate(type, shape);
  copy(*this, result);
  return result;
}

Tensor Tensor::compacted() const {
  if (size() * byteWidth(type) * 3 >= allocatedBytes)
    return *this;
  return Tensor(*this).writable();
}

Dims Tensor::integers() const {
  Tensor wide = type == ElementType::U64 ? dense() : as(ElementType::I64);
  Dims values(wide.data<int64_t>(), wide.data<int64_t>() + size());
  if (type == ElementType::U64)
    for (int64_t &value : values)
      value = value < 0 ? INT64_MAX : value;
  return values;
}

Tensor Tensor::strided(ArrayRef<int64_t> shape, ArrayRef<int64_t> strides, int64_t offset) const {
  checkShape(shape);
  Tensor result;
  result.type = type;
  result.shape.assign(shape.begin(), shape.end());
  result.strides.assign(strides.begin(), strides.end());
  result.bytes = result.size() ? bytes + offset * byteWidth(type) : bytes;
  result.keeper = keeper;
  result.allocatedBytes = allocatedBytes;
  return result;
}

Tensor Tensor::transposed(ArrayRef<int64_t> permutation) const {
  Tensor result = *this;
  for (auto [to, from] : llvm::enumerate(permutation)) {
    result.shape[to] = shape[from];
    result.strides[to] = strides[from];
  }
  return result;
}

Tensor Tensor::sliced(ArrayRef<int64_t> starts, ArrayRef<int64_t> sizes,
                      ArrayRef<int64_t> steps) const {
  Dims stepped = strides;
  int64_t offset = 0;
  for (int64_t d = 0; d < rank(); ++d) {
    offset += starts[d] * strides[d];
    if (!steps.empty() && sizes[d] > 1)
      stepped[d] *= steps[d];
  }
  return strided(sizes, stepped, offset);
}

Tensor Tensor::reversed(ArrayRef<int64_t> dimensions) const {
  Tensor flipped = *this;
  for (int64_t d : dimensions)
    flipped.reverse(d);
  return flipped;
}

Tensor Tensor::broadcast(ArrayRef<int64_t> target, ArrayRef<int64_t> dimensions) const {
  Dims spread(target.size(), 0);
  for (auto [from, to] : llvm::enumerate(dimensions))
    if (shape[from] != 1)
      spread[to] = strides[from];
  return strided(target, spread);
}

Tensor Tensor::reshaped(ArrayRef<int64_t> target) const {
  if (std::optional<Dims> same = stridesForReshape(*this, target))
    return strided(target, *same);
  return dense().strided(target, rowMajorStrides(target));
}

Tensor Tensor::padded(const Tensor &value, ArrayRef<int64_t> low, ArrayRef<int64_t> high,
                      ArrayRef<int64_t> interior) const {
  // Negative padding cuts elements off, so only `kept` of them, from `first` on, land in the
  // result.
  Dims sizes, steps, first, kept, starts;
  for (int64_t d = 0; d < rank(); ++d) {
    using Wide = __int128;
    Wide step = Wide(interior.empty() ? 0 : interior[d]) + 1;
    Wide size = Wide(low[d]) + high[d] + (shape[d] ? (shape[d] - 1) * step + 1 : 0);
    if (size < 0 || size > INT64_MAX)
      fail("pads dimension " + llvm::Twine(d) + " to a size that is " +
           (size < 0 ? "negative" : "too large for memory"));
    auto cutBy = [&](Wide edge) { return edge < 0 ? (step - 1 - edge) / step : 0; };
    Wide count = std::max<Wide>(shape[d] - cutBy(low[d]) - cutBy(high[d]), 0);
    sizes.push_back(size);
    steps.push_back(count > 1 ? step : 1);
    first.push_back(count ? cutBy(low[d]) : 0);
    kept.push_back(count);
    starts.push_back(count ? low[d] + first.back() * step : 0);
  }
  Tensor visible = sliced(first, kept);
  if (kept == sizes)
    return visible;
  Tensor result = allocate(type, sizes);
  copy(value.broadcast(sizes), result);
  copy(visible, result.sliced(starts, kept, steps));
  return result;
}

} // namespace hlokit
