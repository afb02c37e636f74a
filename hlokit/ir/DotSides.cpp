#include "hlokit/ir/DotSides.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/CheckedArithmetic.h"

namespace mlir::stablehlo {
namespace {

int64_t blockSizeOf(const DotSide &side, int64_t dim, int64_t size, int64_t scales) {
  ArrayRef<int64_t> given = side.scaling.getBlockSizes();
  return given.empty() ? size / scales : given[dim];
}

LogicalResult checkBlocks(const Rules &rules, const DotSide &side, int64_t dim, int64_t size,
                          int64_t scales) {
  auto broken = [&](const auto &...parts) {
    return rules.broken("", "dimension ", dim, " of ", side.name, " has ", size, " elements, ",
                        parts...);
  };
  if (side.scaling.getBlockSizes().empty() && (scales == 0 || size % scales != 0))
    return broken("which ", scales, " scales cannot share equally");
  int64_t block = blockSizeOf(side, dim, size, scales);
  if (scales < llvm::divideCeilSigned(size, block))
    return broken("which ", scales, " blocks of ", block, " do not cover");
  if (!side.isInterleaved(dim))
    return success();
  int64_t step = side.scaling.getSteps()[dim], stride = side.scaling.getStrides()[dim];
  if (block % step != 0 || stride % step != 0)
    return broken("and its step of ", step, " must divide the block size ", block,
                  " and the stride ", stride);
  std::optional<int64_t> run = llvm::checkedMul(block / step, stride);
  if (!run || size % *run != 0)
    return broken("which is no multiple of ", block / step, " chunks at a stride of ", stride);
  return success();
}

LogicalResult checkScaling(const Rules &rules, const DotSide &side) {
  Extents stored = extentsOf(side.stored), scales = extentsOf(side.scale);
  if (scales.size() != stored.size())
    return rules.broken("", "the scale of ", side.name, " must have rank ", stored.size(),
                        ", but is ", side.scale.getType());
  if (side.zeroPoint)
    HLOKIT_TRY(rules.sameShape("", "a scale and its zero point",
                               TypeRange{side.scale.getType(), side.zeroPoint.getType()}));
  if (ArrayRef<int64_t> sizes = side.scaling.getBlockSizes(); !sizes.empty()) {
    HLOKIT_TRY(rules.count("", "block_sizes", sizes.size(), stored.size()));
    HLOKIT_TRY(rules.atLeast("", "block_sizes", sizes, 1));
  }
  ArrayRef<int64_t> strides = side.scaling.getStrides(), steps = side.scaling.getSteps();
  if (!strides.empty() || !steps.empty()) {
    HLOKIT_TRY(rules.count("", "strides", strides.size(), stored.size()));
    HLOKIT_TRY(rules.count("", "steps", steps.size(), stored.size()));
  }
  for (auto [dim, size, count] : llvm::enumerate(stored, scales))
    if (size.size > 0 && count.isStatic())
      HLOKIT_TRY(checkBlocks(rules, side, dim, size.size, count.size));
  return success();
}

LogicalResult checkSparsity(const Rules &rules, const DotSide &side) {
  TensorSparsityConfigAttr sparsity = side.sparsity;
  if (sparsity.getNumNonZero() != 1)
    return rules.broken("", "num_non_zero must be 1, but is ", sparsity.getNumNonZero());
  HLOKIT_TRY(rules.atLeast("", "block_size", sparsity.getBlockSize(), 2));
  HLOKIT_TRY(rules.atLeast("", "stride", sparsity.getStride(), 1));
  int64_t dim = sparsity.getDimension();
  HLOKIT_TRY(rules.inRange("", "the sparse dimension", dim, tensorType(side.stored).getRank()));
  if (!llvm::is_contained(side.contracted, dim))
    return rules.broken("", side.name, " is sparse along dimension ", dim,
                        ", which is not contracted");
  Extent stored = extentsOf(side.stored)[dim];
  if (stored.isStatic() && stored.size % sparsity.getStride() != 0)
    return rules.broken("", "the stride ", sparsity.getStride(), " must divide the ", stored,
                        " elements of the sparse dimension of ", side.name);
  for (int64_t size : {stored.size, stored.bound})
    if (size != kDynamic && !llvm::checkedMul(size, sparsity.getBlockSize()))
      return rules.broken("", "block_size ", sparsity.getBlockSize(), " is too large");
  return success();
}

} // namespace

Extents DotSide::denseExtents() const {
  Extents extents = extentsOf(stored);
  if (sparsity) {
    Extent &extent = extents[sparsity.getDimension()];
    for (int64_t *size : {&extent.size, &extent.bound})
      if (*size != kDynamic)
        *size *= sparsity.getBlockSize();
  }
  return extents;
}

bool DotSide::isInterleaved(int64_t dim) const {
  return !scaling.getSteps().empty() && scaling.getSteps()[dim] > 0 &&
         scaling.getStrides()[dim] > 0;
}

ScaleBlocks DotSide::blocksAlong(int64_t dim, int64_t size, int64_t scales) const {
  int64_t block = blockSizeOf(*this, dim, size, scales);
  if (!isInterleaved(dim))
    return {llvm::divideCeilSigned(size, block), 1, 1, std::min(block, size)};
  int64_t step = scaling.getSteps()[dim], stride = scaling.getStrides()[dim];
  return {size / (block / step * stride), block / step, stride / step, step};
}

std::array<DotSide, 2> sidesOf(DotGeneralOp op) {
  DotDimensionNumbersAttr dims = op.getDotDimensionNumbers();
  DotSide lhs{"lhs", op.getLhs(), dims.getLhsContractingDimensions()};
  DotSide rhs{"rhs", op.getRhs(), dims.getRhsContractingDimensions()};
  if (BlockScalingConfigAttr both = op.getBlockScalingConfigAttr()) {
    lhs.scaling = both.getLhs();
    rhs.scaling = both.getRhs();
  }
  if (SparsityConfigAttr both = op.getSparsityConfigAttr()) {
    lhs.sparsity = both.getLhs();
    rhs.sparsity = both.getRhs();
  }
  auto extra = [&](std::optional<int64_t> position) {
    return position && *position >= 2 && *position < op.getNumOperands() ? op.getOperand(*position)
                                                                         : Value();
  };
  for (DotSide *side : {&lhs, &rhs}) {
    if (side->scaling) {
      side->scale = extra(side->scaling.getScaleIdx());
      side->zeroPoint = extra(side->scaling.getZeroIdx());
    }
    if (side->sparsity)
      side->indices = extra(side->sparsity.getIdx());
  }
  return {lhs, rhs};
}

Type scalingElement(DotGeneralOp op) {
  auto [lhs, rhs] = sidesOf(op);
  unsigned kinds = 0;
  bool hasDouble = false;
  for (Value value : {lhs.stored, lhs.scale, lhs.zeroPoint, rhs.stored, rhs.scale, rhs.zeroPoint,
                      Value(op.getResult())}) {
    if (!value)
      continue;
    Type element = getElementTypeOrSelf(value);
    if (auto quantized = dyn_cast<quant::QuantizedType>(element))
      element = quantized.getExpressedType();
    kinds |= elementKind(element);
    auto complex = dyn_cast<ComplexType>(element);
    hasDouble |= (complex ? complex.getElementType() : element).isF64();
  }
  Builder builder(op);
  if (!(kinds & (Elements::Float | Elements::Complex)))
    return builder.getIntegerType(std::max<int64_t>(elementBits(op.getType()), 32));
  Type real = hasDouble ? Type(builder.getF64Type()) : builder.getF32Type();
  return kinds & Elements::Complex ? ComplexType::get(real) : real;
}

LogicalResult verifyScalingAndSparsity(DotGeneralOp op) {
  Rules rules(op);
  auto [lhs, rhs] = sidesOf(op);
  if (op.getBlockScalingConfigAttr() && !lhs.scaling && !rhs.scaling)
    return rules.broken("", "block_scaling_config names neither side");
  if (op.getSparsityConfigAttr() && !lhs.sparsity && !rhs.sparsity)
    return rules.broken("", "sparsity_config names neither side");

  SmallVector<bool> isNamed(op.getNumOperands());
  auto claim = [&](StringRef field, int64_t position) {
    if (position < 2 || position >= op.getNumOperands())
      return rules.broken("", field, " must be the position of an operand after lhs and rhs, ",
                          "but is ", position, " among ", op.getNumOperands(), " operands");
    if (std::exchange(isNamed[position], true))
      return rules.broken("", field, " names operand ", position, ", which has another role");
    return success();
  };
  for (const DotSide &side : {lhs, rhs}) {
    if (side.scaling) {
      HLOKIT_TRY(claim("scale_idx", side.scaling.getScaleIdx()));
      if (std::optional<int64_t> zero = side.scaling.getZeroIdx())
        HLOKIT_TRY(claim("zero_idx", *zero));
      HLOKIT_TRY(checkScaling(rules, side));
    }
    if (side.sparsity) {
      HLOKIT_TRY(claim("idx", side.sparsity.getIdx()));
      HLOKIT_TRY(checkSparsity(rules, side));
    }
  }
  for (size_t position = 2; position < isNamed.size(); ++position)
    if (!isNamed[position])
      return rules.broken("", "operand ", position,
                          " is named by neither block_scaling_config nor sparsity_config");
  return success();
}

} // namespace mlir::stablehlo
