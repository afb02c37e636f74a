#include "hlokit/raising/formulas/Lengths.h"

#include "hlokit/raising/Sizes.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace hlokit::raising {
namespace {

/// What the piece's tensors tell of the size of `list`, where that is one of their dimensions.
SmallVector<SizeFingerprint> sizesAlong(const Formula &formula, const Piece &piece,
                                        ArrayRef<Axis> list) {
  SmallVector<SizeFingerprint> found;
  auto read = [&](const Placed &placed) {
    for (auto [dimension, own] : llvm::enumerate(placed.index))
      if (formula.axes.same(own, list))
        found.append(fingerprintsOf(placed.value, dimension, 1));
  };
  for (const Term *term : llvm::concat<Term *const>(piece.inputs, piece.steps)) {
    read(*term);
    llvm::for_each(term->views, read);
  }
  llvm::sort(found);
  found.erase(llvm::unique(found), found.end());
  return found;
}

} // namespace

bool isRowLength(const Formula &formula, const Piece &piece, Value scalar) {
  while (isa_and_present<stablehlo::ConvertOp, stablehlo::ReshapeOp>(scalar.getDefiningOp()) &&
         isa<FloatType>(getElementTypeOrSelf(scalar)))
    scalar = scalar.getDefiningOp()->getOperand(0);
  SizeFingerprint length = fingerprintOf(scalar);
  if (llvm::is_contained(sizesAlong(formula, piece, formula.rowAxes), length))
    return true;

  constexpr size_t mostProducts = 1 << 16;
  SmallVector<SizeFingerprint> products = {1};
  for (Axis axis : formula.axes.leaves(formula.rowAxes)) {
    SmallVector<SizeFingerprint> sizes = {SizeFingerprint(formula.axes.size(axis))};
    if (ShapedType::isDynamic(formula.axes.size(axis)))
      sizes = sizesAlong(formula, piece, axis);
    if (products.size() * sizes.size() > mostProducts)
      return false;
    for (SizeFingerprint before : std::exchange(products, {}))
      for (SizeFingerprint size : sizes)
        products.push_back(before * size);
  }
  return llvm::is_contained(products, length);
}

} // namespace hlokit::raising
