#include "hlokit/interpreter/fused/LoopCode.h"

#include <cstring>

using namespace mlir;

namespace hlokit {

void copyWindow(const View &from, const View &to) {
  if (from.isDense() && to.isDense())
    std::memcpy(to.bytes, from.bytes, from.size() * byteWidth(from.type));
  else
    copy(from, to);
}

WindowMove::WindowMove(Home whole, ArrayRef<int64_t> wholeShape, Home part,
                       ArrayRef<int64_t> offsets, bool hasWideStarts, bool isUpdate)
    : whole(std::move(whole)), part(std::move(part)), width(byteWidth(this->part.layout.type)),
      hasWideStarts(hasWideStarts), isUpdate(isUpdate) {
  View window = this->part.layout;
  for (auto [d, offset, size, extent] : llvm::enumerate(offsets, wholeShape, window.shape))
    if (extent < size)
      starts.push_back({int64_t(d), offset, size - extent});
  window.strides = rowMajorStrides(wholeShape);
  if (window.isDense())
    runBytes = window.size() * width;
}

void WindowMove::operator()(LoopState &state) const {
  const View &all = whole.isSmall() ? whole.layout : state.inputs[whole.input];
  std::byte *inWhole = whole.isSmall() ? state.arena + whole.offset : all.bytes;
  std::byte *inPart = state.arena + part.offset;
  for (auto [dimension, offset, last] : starts) {
    const void *index = state.arena + offset;
    int64_t start =
        hasWideStarts ? *static_cast<const int64_t *>(index) : *static_cast<const int32_t *>(index);
    inWhole += std::clamp<int64_t>(start, 0, last) * all.strides[dimension] * width;
  }
  if (runBytes && all.isDense()) {
    std::memcpy(isUpdate ? inWhole : inPart, isUpdate ? inPart : inWhole, runBytes);
    return;
  }
  View dense = part.layout, window{all.type, inWhole, dense.shape, all.strides};
  dense.bytes = inPart;
  isUpdate ? copyWindow(dense, window) : copyWindow(window, dense);
}

void StepAction::operator()(LoopState &state) const {
  auto denseBytes = [&](const Home &home) -> const std::byte * {
    if (home.isSmall())
      return state.arena + home.offset;
    return state.inputs[home.input].isDense() ? state.inputs[home.input].bytes : nullptr;
  };
  if (product)
    if (const std::byte *lhs = denseBytes(operands[0]), *rhs = denseBytes(operands[1]); lhs && rhs)
      return product->run(lhs, rhs, state.arena + results[0].offset);

  SmallVector<Tensor, 4> all;
  for (const Home &operand : operands)
    all.push_back(state[operand]);
  Tensors found(results.size());
  if (takesDestination)
    found[0] = state[results[0]];
  Call call{op, MutableArrayRef(all).drop_back(captureCount), found,
            MutableArrayRef(all).take_back(captureCount), state.call.run};
  try {
    call.checkCancelled();
    step(call);
    for (auto [tensor, home] : llvm::zip(found, results)) {
      if (tensor.type != home.layout.type || tensor.shape != home.layout.shape)
        fail("has a result of " + describe(tensor) + ", but needs " + describe(home.layout));
      if (tensor.bytes != state.arena + home.offset)
        copyWindow(tensor, state[home]);
    }
  } catch (const std::exception &) {
    rethrowAt(op);
  }
}

} // namespace hlokit
