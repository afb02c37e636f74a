#include "hlokit/transforms/Passes.h"
#include "mlir/IR/Builders.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"

using namespace mlir;

namespace hlokit {

#define GEN_PASS_DEF_ANNOTATEINFERREDTYPESPASS
#include "hlokit/transforms/Passes.h.inc"

namespace {

struct AnnotateInferredTypes : impl::AnnotateInferredTypesPassBase<AnnotateInferredTypes> {
  void runOnOperation() override {
    getOperation()->walk([&](InferTypeOpInterface op) {
      SmallVector<Type> types;
      if (failed(op.inferReturnTypes(&getContext(), op.getLoc(), op->getOperands(),
                                     op->getRawDictionaryAttrs(), op->getPropertiesStorage(),
                                     op->getRegions(), types)))
        return signalPassFailure();
      op->setDiscardableAttr("hlokit.inferred", Builder(op).getTypeArrayAttr(types));
    });
  }
};

} // namespace
} // namespace hlokit
