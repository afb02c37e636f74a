#include "hlokit/ir/DotSides.h"

#include "llvm/Support/CheckedArithmetic.h"

namespace mlir::stablehlo {
namespace {

LogicalResult checkScaling(const Rules &rules, const DotSide &side) {
  Extents stored = extentsOf(side.stored), scales = extentsOf(side.scale);
  if (scales.size() != stored.size())
    return rules.broken("", "the scale of ", side.name, " must have rank ", stored.size(),
                        ", but is ", side.scale.getType());
  if (side.zeroPoint)
    HLOKIT_TRY(rules.sameShape("", "a scale and its zero point",
                               TypeRange{side.scale.getType(), side.zeroPoint.getType()}));
  ArrayRef<int64_t> sizes = side.scaling.getBlockSizes();
  if (!sizes.empty())
    HLOKIT_TRY(rules.count("", "block_sizes", sizes.size(), stored.size()));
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
    isNamed[position] = true;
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
