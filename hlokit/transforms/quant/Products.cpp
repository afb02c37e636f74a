#include "hlokit/transforms/quant/Products.h"

#include "hlokit/transforms/quant/Steps.h"

#include <cmath>

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::quantizing {
namespace {

/// Where the dimensions of rhs go.
struct WeightLayout {
  SmallVector<int64_t> summed;
  /// For each of the others, its dimension of the result.
  llvm::SmallDenseMap<int64_t, int64_t> kept;
};

WeightLayout layoutOfWeights(Operation *op) {
  int64_t rank = tensorType(op->getOperand(1)).getRank();
  if (auto numbers = op->getAttrOfType<ConvDimensionNumbersAttr>("dimension_numbers"))
    return {joined(numbers.getKernelSpatialDimensions(), numbers.getKernelInputFeatureDimension()),
            {{numbers.getKernelOutputFeatureDimension(), numbers.getOutputFeatureDimension()}}};
  WeightLayout layout;
  layout.summed = {0};
  if (auto dot = dyn_cast<DotGeneralOp>(op)) {
    DotDimensionNumbersAttr numbers = dot.getDotDimensionNumbers();
    layout.summed = llvm::to_vector(numbers.getRhsContractingDimensions());
    for (auto [place, dimension] : llvm::enumerate(numbers.getRhsBatchingDimensions()))
      layout.kept[dimension] = place;
  }
  int64_t place = tensorType(op->getResult(0)).getRank();
  for (int64_t dimension = rank; dimension-- > 0;)
    if (!llvm::is_contained(layout.summed, dimension) && !layout.kept.contains(dimension))
      layout.kept[dimension] = --place;
  return layout;
}

double mostStepsFromZero(const Steps &steps) {
  IntegerType storage = steps.storage();
  double count = std::ldexp(1, storage.getWidth()), least = storage.isUnsigned() ? 0 : -count / 2;
  return std::max(*llvm::max_element(steps.zeroPoints) - least,
                  least + count - 1 - *llvm::min_element(steps.zeroPoints));
}

/// What is known of the integer sums of one product.
struct Sums {
  explicit Sums(Operation *op)
      : lhs(op->getOperand(0).getType()), rhs(op->getOperand(1).getType()),
        result(op->getResult(0).getType()), layout(layoutOfWeights(op)),
        largest(mostStepsFromZero(lhs) * mostStepsFromZero(rhs)) {
    for (int64_t dimension : layout.summed) {
      int64_t limit = extentsOf(op->getOperand(1))[dimension].limit();
      largest *= limit == kDynamic ? HUGE_VAL : limit;
    }
    for (double scale : rhs.scales)
      scales.push_back(lhs.scales.front() * scale);
    if (rhs.axis && layout.kept.contains(*rhs.axis))
      axis = layout.kept.at(*rhs.axis);
  }

  /// The least and the most steps of the result that one step of a sum is worth.
  std::pair<double, double> worth() const {
    SmallVector<double> ratios;
    if (axis && axis == result.axis && scales.size() == result.scales.size())
      for (auto [own, wanted] : llvm::zip_equal(scales, result.scales))
        ratios.push_back(own / wanted);
    else
      ratios = {*llvm::min_element(scales) / *llvm::max_element(result.scales),
                *llvm::max_element(scales) / *llvm::min_element(result.scales)};
    return {*llvm::min_element(ratios), *llvm::max_element(ratios)};
  }

  Steps lhs, rhs, result;
  WeightLayout layout;
  double largest;
  SmallVector<double> scales;
  std::optional<int64_t> axis;
};

/// Scales are often stored as f32.
constexpr double kScaleTolerance = 0x1p-22;

} // namespace

bool isIntegerProduct(Operation *op) {
  auto dot = dyn_cast<DotGeneralOp>(op);
  if ((dot && (!dot.isPlain() || dot.getAlgorithmAttr())) ||
      !llvm::all_of(op->getOperands().take_front(2).getTypes(), isQuantized) ||
      !isQuantized(op->getResult(0).getType()))
    return false;
  Sums sums(op);
  if (sums.lhs.axis || (sums.rhs.axis && !sums.axis) || !(sums.largest <= INT32_MAX))
    return false;
  // The op is defined on floats. Where their rounding shows in the result, only they can give it.
  auto isNarrow = [](const Steps &steps) {
    return elementBits(steps.type.getExpressedType()) < 32;
  };
  double worth = sums.worth().second;
  return !isNarrow(sums.lhs) && !isNarrow(sums.rhs) && !isNarrow(sums.result) &&
         (worth <= 1 + kScaleTolerance || sums.largest * worth <= 0x1p21);
}

Replacements emitIntegerProduct(TensorBuilder &builder, Operation *op) {
  Sums sums(op);
  Type i32 = builder.getI32Type(), type = op->getResult(0).getType();
  // Back ends have kernels for narrow operands. Subtracting first also makes padding stand for
  // zero.
  bool staysNarrow = !sums.lhs.hasZeroPoints() && !sums.rhs.hasZeroPoints() &&
                     sums.lhs.storage() == sums.rhs.storage();
  SmallVector<Value> operands(op->getOperands());
  for (Value &operand : MutableArrayRef(operands).take_front(2))
    operand = stepsFromZero(builder, operand, staysNarrow ? sums.lhs.storage() : i32);
  Value total = copyWith(builder, op, operands, withElements(op->getResult(0), i32))->getResult(0);

  auto [least, most] = sums.worth();
  const Steps &result = sums.result;
  auto [lowest, highest] = std::ranges::minmax(result.zeroPoints);
  if (least >= 1 - kScaleTolerance && most <= 1 + kScaleTolerance && result.storage() == i32 &&
      lowest - sums.largest >= result.type.getStorageTypeMin() &&
      highest + sums.largest <= result.type.getStorageTypeMax()) {
    if (result.hasZeroPoints())
      total = builder.emit<AddOp>(
          total, spreadLike<int64_t>(builder, total, result.zeroPoints, result.axis));
    return {builder.emit<BitcastConvertOp>(type, total)};
  }
  Value real = builder.convert(total, result.type.getExpressedType());
  real = builder.emit<MulOp>(real, spreadLike<double>(builder, real, sums.scales, sums.axis));
  return {emitQuantize(builder, real, type)};
}

} // namespace hlokit::quantizing
