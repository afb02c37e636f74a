#include "hlokit/backends/Broadcasts.h"

#include "hlokit/ir/Annotations.h"
#include "hlokit/rewrite/Builder.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {

Dims varyingDimensions(const Tensor &tensor) {
  assert(tensor.isDense());
  const std::byte *bytes = tensor.bytes;
  int64_t width = byteWidth(tensor.type), total = tensor.size() * width;
  auto differs = [&](int64_t dimension) {
    int64_t step = product(ArrayRef(tensor.shape).drop_front(dimension + 1)) * width;
    int64_t block = step * tensor.shape[dimension];
    for (int64_t start = 0; block != step && start < total; start += block)
      if (std::memcmp(bytes + start, bytes + start + step, block - step) != 0)
        return true;
    return false;
  };
  return llvm::filter_to_vector<5>(dimensionRange(0, tensor.rank()), differs);
}

void restoreBroadcasts(ModuleOp module) {
  module.walk([](ConstantOp constant) {
    auto dense = dyn_cast<DenseElementsAttr>(constant.getValue());
    auto isPointwise = [](Operation *user) { return user->hasTrait<Pointwise>(); };
    if (!dense || dense.isSplat() || dense.empty() || isAnnotated(constant) ||
        !isTensorOf(constant.getType(), Elements::Plain) ||
        !llvm::any_of(constant->getUsers(), isPointwise))
      return;
    Tensor whole = Tensor::fromAttribute(dense).dense();
    Dims varying = varyingDimensions(whole), shape, strides;
    for (int64_t dimension : varying) {
      shape.push_back(whole.shape[dimension]);
      strides.push_back(whole.strides[dimension]);
    }
    if (product(shape) == whole.size())
      return;
    TensorBuilder builder(constant.getLoc(), constant);
    Value part = builder.emit<ConstantOp>(
        Attribute(whole.strided(shape, strides).toAttribute(constant.getContext())));
    constant.getResult().replaceUsesWithIf(
        builder.broadcast(part, builder.sizesOf(constant), varying),
        [&](OpOperand &use) { return isPointwise(use.getOwner()); });
    if (constant.use_empty())
      constant.erase();
  });
}

} // namespace hlokit
