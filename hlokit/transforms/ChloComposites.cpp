#include "hlokit/chlo/Ops.h"
#include "hlokit/composite/Outliner.h"
#include "hlokit/transforms/ChloLowering.h"

using namespace mlir;

namespace hlokit {
namespace {

/// The others are a few plain ops, or have a region, which a composite's attributes cannot hold.
bool isWorthNaming(Operation *op) {
  using namespace chlo;
  return isa<AcosOp, AcoshOp, AsinOp, AsinhOp, AtanhOp, BesselI1eOp, CoshOp, DigammaOp, ErfOp,
             ErfInvOp, ErfcOp, LgammaOp, MulhiOp, NextAfterOp, PolygammaOp, RaggedDotOp, SinhOp,
             TopKOp, ZetaOp, AtanOp>(op);
}

/// XLA turns composites of version 1 with these attributes back into its own ops.
CompositeInfo describe(Operation *op) {
  using namespace chlo;
  Builder builder(op);
  CompositeInfo info{.name = op->getName().getStringRef().str(), .version = 1};
  if (auto topK = dyn_cast<TopKOp>(op)) {
    info.attributes.set("k", topK.getKAttr());
    if (!topK.getIsStable())
      info.attributes.set("is_stable", builder.getBoolAttr(false));
  }
  if (auto dot = dyn_cast<RaggedDotOp>(op)) {
    RaggedDotDimensionNumbersAttr numbers = dot.getRaggedDotDimensionNumbers();
    SmallVector<Attribute> lists, precisions;
    for (ArrayRef<int64_t> list :
         {numbers.getLhsBatchingDimensions(), numbers.getRhsBatchingDimensions(),
          numbers.getLhsContractingDimensions(), numbers.getRhsContractingDimensions(),
          numbers.getLhsRaggedDimensions(), numbers.getRhsGroupDimensions()})
      lists.push_back(builder.getI64TensorAttr(list));
    info.attributes.set("ragged_dot_dimension_numbers", builder.getArrayAttr(lists));
    if (ArrayAttr given = dot.getPrecisionConfigAttr()) {
      for (auto precision : given.getAsRange<PrecisionAttr>())
        precisions.push_back(builder.getStringAttr(stringifyPrecision(precision.getValue())));
      info.attributes.set("precision_config", builder.getArrayAttr(precisions));
    }
  }
  return info;
}

} // namespace

LogicalResult lowerChloForArtifact(ModuleOp module) {
  SmallVector<Operation *> named;
  module.walk([&](Operation *op) {
    if (isWorthNaming(op) && op->getParentOfType<ModuleOp>() == module)
      named.push_back(op);
  });
  module.getContext()->loadDialect<stablehlo::StablehloDialect, func::FuncDialect>();
  Outliner outliner(module);
  for (Operation *op : named)
    outliner.wrap(op, describe(op));
  return lowerChlo(module);
}

} // namespace hlokit
