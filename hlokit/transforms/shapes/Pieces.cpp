#include "hlokit/transforms/shapes/Pieces.h"

#include "hlokit/sdy/Meshes.h"
#include "hlokit/sdy/Ops.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::shapes {
namespace {

SmallVector<Type> rescaled(Operation *op, TypeRange given, bool isInward,
                           const SymbolTable &symbols) {
  SmallVector<Type> types(given);
  auto manual = dyn_cast<sdy::ManualComputationOp>(op);
  if (!manual)
    return types;
  auto shardings = isInward ? manual.getInShardings() : manual.getOutShardings();
  for (auto [type, sharding] : llvm::zip(types, shardings.getShardings())) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    if (!tensor)
      continue;
    auto mesh = dyn_cast<sdy::MeshAttr>(sharding.getMeshOrRef());
    if (!mesh)
      mesh = symbols.lookup<sdy::MeshOp>(cast<FlatSymbolRefAttr>(sharding.getMeshOrRef()).getAttr())
                 .getMesh();
    SmallVector<int64_t> shape(tensor.getShape());
    auto cuts = sdy::manualParts(sharding, mesh, shape.size(), manual.getManualAxes());
    if (isInward)
      shape = sdy::localShape(shape, cuts);
    else
      for (auto [size, parts] : llvm::zip(shape, cuts))
        if (size != kDynamic)
          size = checkedProduct({size, sdy::pieceCount(parts)}).value_or(kDynamic);
    type = RankedTensorType::get(shape, tensor.getElementType());
  }
  return types;
}

} // namespace

SmallVector<Type> typesInside(Operation *op, const SymbolTable &symbols) {
  return rescaled(op, op->getOperandTypes(), /*isInward=*/true, symbols);
}

SmallVector<Type> typesOutside(Operation *op, const SymbolTable &symbols) {
  return rescaled(op, op->getRegion(0).front().back().getOperandTypes(), /*isInward=*/false,
                  symbols);
}

} // namespace hlokit::shapes
