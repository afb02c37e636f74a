#include "hlokit/raising/Raise.h"

#include "hlokit/raising/Raiser.h"
#include "hlokit/raising/formulas/Judge.h"

using namespace mlir;
using stablehlo::CompositeOp;

namespace hlokit::raising {

bool RaiseOptions::isRaised(CompositeOp op) const {
  return op.getName().starts_with("chlo.") || catalogue::lookup(op.getName()) ||
         renamed.contains(op.getName());
}

void raiseOperations(ModuleOp module, const RaiseOptions &options) {
  if (llvm::none_of(catalogue::entries(), [&](const catalogue::Entry *entry) {
        return options.operations.contains(entry->name);
      }))
    return;
  Judge judge;
  auto isRaised = [&](CompositeOp op) { return options.isRaised(op); };
  auto raiseAll = [&](Rewriter &rewriter) {
    Raiser raiser(rewriter, judge, options);
    // The others would take a scale for a factor of their own.
    raiseQuantization(raiser);
    // An attention takes in the constant factors of its operands, which may end one of the others.
    raiseRowOperations(raiser, Sums::OfOthers);
    raiseElementwiseOperations(raiser);
    raiseRopes(raiser);
    raiseMaskedSoftmaxes(raiser);
    raiseAttentions(raiser);
    raiseRowOperations(raiser, Sums::OfExponentials);
    raiseStructuralOperations(raiser);
  };
  Rewriter::forEachFunction(module, Crossing::Helpers, Facts::Constants::Found, isRaised, raiseAll);
}

} // namespace hlokit::raising
