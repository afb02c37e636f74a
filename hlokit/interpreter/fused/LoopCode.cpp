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

void WindowMove::operator()(LoopState &state) const {
  View window = whole.isSmall() ? whole.layout : state.inputs[whole.input], dense = part.layout;
  if (whole.isSmall())
    window.bytes = state.arena + whole.offset;
  dense.bytes = state.arena + part.offset;
  for (size_t d = 0; d < starts.size(); ++d) {
    const void *index = state.arena + starts[d];
    int64_t start =
        hasWideStarts ? *static_cast<const int64_t *>(index) : *static_cast<const int32_t *>(index);
    start = std::clamp<int64_t>(start, 0, window.shape[d] - dense.shape[d]);
    window.bytes += start * window.strides[d] * byteWidth(window.type);
    window.shape[d] = dense.shape[d];
  }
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
