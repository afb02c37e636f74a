#include "hlokit/raising/formulas/Lengths.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::raising {
namespace {

/// Looks through reshapes, and through converts that can hold any size.
Value plainSize(Value size) {
  auto keepsSize = [](Operation *op) {
    if (!isa_and_present<ReshapeOp, ConvertOp>(op))
      return false;
    Type type = getElementTypeOrSelf(op->getResult(0));
    return isa<FloatType>(type) || (type.isInteger() && type.getIntOrFloatBitWidth() >= 32);
  };
  while (keepsSize(size.getDefiningOp()))
    size = size.getDefiningOp()->getOperand(0);
  return size;
}

bool isSizeOf(Value size, Value tensor, uint64_t dimension) {
  auto measured = size.getDefiningOp<GetDimensionSizeOp>();
  if (measured && measured.getOperand() == tensor && measured.getDimension() == dimension)
    return true;
  auto broadcast = tensor.getDefiningOp<DynamicBroadcastInDimOp>();
  auto shape = broadcast ? plainSize(broadcast.getOutputDimensions()) : nullptr;
  if (!shape)
    return false;
  auto joined = shape.getDefiningOp<ConcatenateOp>();
  SmallVector<Value> parts = joined ? SmallVector<Value>(joined.getInputs()) : SmallVector{shape};
  for (Value part : parts) {
    if (shapeOf(part).size() > 1 || !tensorType(part).hasStaticShape())
      return false;
    uint64_t count = tensorType(part).getNumElements();
    if (dimension >= count) {
      dimension -= count;
      continue;
    }
    auto other = plainSize(part).getDefiningOp<GetDimensionSizeOp>();
    return plainSize(part) == size ||
           (measured && other && measured.getOperand() == other.getOperand() &&
            measured.getDimension() == other.getDimension());
  }
  return false;
}

} // namespace

bool isRowLength(const Formula &formula, const Piece &piece, Value scalar) {
  Value size = plainSize(scalar);
  auto hasRowsOfSize = [&](const Placed &placed) {
    return llvm::any_of(llvm::seq(placed.index.size()), [&](size_t dimension) {
      return formula.axes.same(placed.index[dimension], formula.rowAxes) &&
             isSizeOf(size, placed.value, dimension);
    });
  };
  return llvm::any_of(llvm::concat<Term *const>(piece.inputs, piece.steps), [&](const Term *term) {
    return hasRowsOfSize(*term) || llvm::any_of(term->views, hasRowsOfSize);
  });
}

} // namespace hlokit::raising
