#include "hlokit/backends/quant/Quantized.h"
#include "hlokit/catalogue/Catalogue.h"
#include "hlokit/rewrite/Expression.h"
#include "hlokit/rewrite/Shardings.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::targets {
namespace {

/// The one scale and zero point of a `hlokit.quantize` or `hlokit.dequantize` of f32.
std::optional<std::pair<double, int64_t>> gridOf(CompositeOp op, StringRef name) {
  APFloat scale(0.0);
  APInt point;
  if (!op || op.getName() != name || !catalogue::isValid(op) || isAnnotated(op) ||
      !getElementTypeOrSelf(op.getOperand(1)).isF32() ||
      !matchPattern(op.getOperand(1), m_ConstantFloat(&scale)) ||
      !matchPattern(op.getOperand(2), m_ConstantInt(&point)) || !scale.isFiniteNonZero() ||
      scale.isNegative())
    return std::nullopt;
  bool isUnsigned = getElementTypeOrSelf(op.getOperand(2)).isUnsignedInteger();
  return std::pair(scale.convertToDouble(),
                   isUnsigned ? int64_t(point.getZExtValue()) : point.getSExtValue());
}

/// Null if the pair has no such form. Any range of up to 256 steps is shifted into that of i8.
Value roundTrip(CompositeOp quantize, CompositeOp dequantize) {
  auto grid = gridOf(dequantize, "hlokit.dequantize");
  if (!grid || grid != gridOf(quantize, "hlokit.quantize") ||
      quantize.getOperand(0).getType() != dequantize.getType(0))
    return nullptr;
  auto [scale, point] = *grid;
  double low = double(catalogue::integersOf(quantize, "min")[0]) - double(point);
  double high = double(catalogue::integersOf(quantize, "max")[0]) - double(point);
  if (low > 0 || high < 0 || high - low > 255)
    return nullptr;

  TensorBuilder builder(dequantize.getLoc(), dequantize);
  expr::ExprScope scope(builder, builder.sizesOf(quantize.getOperand(0)));
  expr::Expr x(scope, quantize.getOperand(0));
  if (high - low < 255)
    x = min(max(x, low * scale), high * scale);
  Type element = quant::UniformQuantizedType::get(
      quant::QuantizationFlags::Signed, builder.getI8Type(), builder.getF32Type(), scale,
      int64_t(std::clamp(0.0, -128 - low, 127 - high)), -128, 127);
  Value stored = builder.emit<UniformQuantizeOp>(tensorType(x.value).clone(element), x.value);
  return builder.emit<UniformDequantizeOp>(x.value.getType(), stored);
}

} // namespace

int64_t typeActivations(ModuleOp module) {
  int64_t count = 0;
  module.walk([&](CompositeOp op) {
    auto source =
        op.getNumOperands() != 0 ? op.getOperand(0).getDefiningOp<CompositeOp>() : nullptr;
    if (Value value = roundTrip(source, op)) {
      op.getResult(0).replaceAllUsesWith(value);
      op.erase();
      if (source.use_empty())
        source.erase();
      ++count;
    }
  });
  return count;
}

} // namespace hlokit::targets
