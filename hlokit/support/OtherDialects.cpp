#include "hlokit/support/OtherDialects.h"

#include "mlir/IR/DialectRegistry.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace hlokit {
namespace {

bool isOfOtherDialect(Attribute attribute) {
  auto list = dyn_cast<ArrayAttr>(attribute);
  return list ? llvm::any_of(list, isOfOtherDialect) : isa<OpaqueAttr>(attribute);
}

struct RefuseOtherOps : PassWrapper<RefuseOtherOps, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(RefuseOtherOps)

  void runOnOperation() override {
    if (failed(refuseOtherOps(getOperation())))
      signalPassFailure();
    markAllAnalysesPreserved();
  }
};

} // namespace

bool mayHoldOtherAttributes(StringRef text, MLIRContext *context) {
  while (!(text = text.split('#').second).empty()) {
    StringRef name =
        text.take_while([](char c) { return llvm::isAlnum(c) || c == '_' || c == '$'; });
    StringRef rest = text.drop_front(name.size());
    // Anything else is an alias, or the number of a result.
    if ((rest.starts_with(".") || rest.starts_with("<")) && !context->getLoadedDialect(name) &&
        !context->getDialectRegistry().getDialectAllocator(name))
      return true;
  }
  return false;
}

LogicalResult refuseOtherOps(Operation *root) {
  auto refuse = [](Operation *op) -> WalkResult {
    if (op->getName().getDialect())
      return WalkResult::advance();
    return emitError(op->getLoc())
           << "this program uses the dialect "
           << StringAttr::get(op->getContext(), op->getName().getDialectNamespace())
           << ", which hlokit does not know";
  };
  return failure(root->walk<WalkOrder::PreOrder>(refuse).wasInterrupted());
}

std::unique_ptr<Pass> createRefuseOtherOpsPass() { return std::make_unique<RefuseOtherOps>(); }

void dropOtherAttributes(Operation *root) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([](DictionaryAttr all) {
    auto kept = llvm::filter_to_vector(
        all, [](NamedAttribute entry) { return !isOfOtherDialect(entry.getValue()); });
    return DictionaryAttr::getWithSorted(all.getContext(), kept);
  });
  replacer.recursivelyReplaceElementsIn(root);
}

OtherAttributes::OtherAttributes(StringRef text, MLIRContext *context) {
  if (!context->allowsUnregisteredDialects() && mayHoldOtherAttributes(text, context))
    (relaxed = context)->allowUnregisteredDialects();
}

OtherAttributes::~OtherAttributes() {
  if (relaxed)
    relaxed->allowUnregisteredDialects(false);
}

} // namespace hlokit
