#include "hlokit/analysis/Literals.h"

#include "hlokit/ir/Annotations.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {

ElementsAttr constantOf(Value value) {
  if (auto constant = value.getDefiningOp<ConstantOp>())
    return isAnnotated(constant) ? nullptr : constant.getValue();
  ElementsAttr elements;
  return matchPattern(value, m_Constant(&elements)) && !isAnnotated(value.getDefiningOp())
             ? elements
             : nullptr;
}

SplatElementsAttr splatOf(Value value) {
  if (Operation *op = value.getDefiningOp();
      isa_and_present<BroadcastInDimOp, DynamicBroadcastInDimOp>(op) && !isAnnotated(op))
    value = op->getOperand(0);
  auto splat = dyn_cast_if_present<SplatElementsAttr>(constantOf(value));
  return splat && isTensorOf(value.getType(), Elements::Plain) ? splat : nullptr;
}

std::optional<llvm::APSInt> integerOf(Value value) {
  SplatElementsAttr splat = splatOf(value);
  if (!splat || !isTensorOf(value.getType(), Elements::Bool | Elements::Integer))
    return std::nullopt;
  return llvm::APSInt(splat.getSplatValue<APInt>(), !isTensorOf(value.getType(), Elements::Signed));
}

bool comparesIntegers(CompareOp op) {
  ComparisonType order = op.getCompareType().value_or(ComparisonType::NOTYPE);
  bool isSigned = isTensorOf(op.getLhs().getType(), Elements::Signed);
  return isTensorOf(op.getLhs().getType(), Elements::Bool | Elements::Integer) &&
         (order == ComparisonType::NOTYPE ||
          order == (isSigned ? ComparisonType::SIGNED : ComparisonType::UNSIGNED));
}

} // namespace hlokit
