#include "hlokit/ir/Families.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Transforms/InliningUtils.h"

#include "hlokit/ir/Dialect.cpp.inc"

namespace mlir::stablehlo {
namespace {

struct Inliner : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  bool isLegalToInline(Region *, Region *, bool, IRMapping &) const final { return true; }
  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final { return true; }

  // The format lets a function end in `stablehlo.return`.
  void handleTerminator(Operation *terminator, ValueRange callResults) const final {
    for (auto [result, value] : llvm::zip(callResults, terminator->getOperands()))
      result.replaceAllUsesWith(value);
  }
};

bool isDynamic(Type type) {
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped && !shaped.hasStaticShape();
}

} // namespace

void StablehloDialect::initialize() {
  registerAttributes();
  registerTypes();
  registerBatchNormOps(*this);
  registerContractionOps(*this);
  registerConvolutionOps(*this);
  registerLinalgOps(*this);
  registerShapesOps(*this);
  registerSlicingOps(*this);
  registerElementwiseOps(*this);
  registerSourcesOps(*this);
  registerCallsOps(*this);
  registerCollectivesOps(*this);
  registerControlFlowOps(*this);
  registerIndexingOps(*this);
  registerReductionsOps(*this);
  registerTransfersOps(*this);
  addInterfaces<Inliner>();
}

Operation *StablehloDialect::materializeConstant(OpBuilder &builder, Attribute value, Type type,
                                                 Location location) {
  auto elements = dyn_cast<ElementsAttr>(value);
  if (!elements || elements.getType() != type)
    return nullptr;
  return ConstantOp::create(builder, location, elements);
}

Speculation::Speculatability speculatabilityByShape(Operation *op) {
  if (llvm::any_of(op->getOperandTypes(), isDynamic))
    return Speculation::NotSpeculatable;
  return op->getNumRegions() ? Speculation::RecursivelySpeculatable : Speculation::Speculatable;
}

} // namespace mlir::stablehlo
