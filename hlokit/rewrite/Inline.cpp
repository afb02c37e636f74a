#include "hlokit/rewrite/Inline.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace hlokit {

Location inlinedLocation(Location own, Location site) {
  if (own == site || isa<UnknownLoc>(site))
    return own;
  return isa<UnknownLoc>(own) ? site : CallSiteLoc::get(own, site);
}

SmallVector<Value> copyBody(OpBuilder &builder, func::FuncOp function, ValueRange arguments,
                            Location site, function_ref<void(Operation *)> onCopy) {
  assert(function.getBody().hasOneBlock() && function.getNumArguments() == arguments.size());
  Block &body = function.front();
  IRMapping copies;
  copies.map(body.getArguments(), arguments);
  for (Operation &original : body.without_terminator()) {
    Operation *copy = builder.clone(original, copies);
    copy->walk([&](Operation *each) { each->setLoc(inlinedLocation(each->getLoc(), site)); });
    if (onCopy)
      onCopy(copy);
  }
  return llvm::map_to_vector(body.back().getOperands(),
                             [&](Value result) { return copies.lookup(result); });
}

} // namespace hlokit
