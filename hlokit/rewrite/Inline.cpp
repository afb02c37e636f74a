#include "hlokit/rewrite/Inline.h"

#include "hlokit/ir/Guards.h"
#include "hlokit/rewrite/Shardings.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/InliningUtils.h"

using namespace mlir;

namespace hlokit {
namespace {

bool saysAnything(ArrayAttr dictionaries) {
  return dictionaries &&
         llvm::any_of(dictionaries.getAsRange<DictionaryAttr>(), [](DictionaryAttr said) {
           return llvm::any_of(kAnnotations, [&](StringRef name) { return said.contains(name); });
         });
}

struct CallInliner : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  bool isLegalToInline(Operation *call, Operation *callable, bool) const final {
    auto function = dyn_cast<func::FuncOp>(callable);
    return function && function.getBody().hasOneBlock() && !function.getNoInline() &&
           !call->hasAttr("no_inline") && !isGuard(call) && !isAnnotated(call) &&
           !saysAnything(function.getArgAttrsAttr()) && !saysAnything(function.getResAttrsAttr());
  }
  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final { return true; }
  bool isLegalToInline(Region *, Region *, bool, IRMapping &) const final { return true; }

  void handleTerminator(Operation *terminator, ValueRange callResults) const final {
    for (auto [result, value] : llvm::zip(callResults, terminator->getOperands()))
      result.replaceAllUsesWith(value);
  }
};

} // namespace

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
  auto withAnnotations = [&](DictionaryAttr said, Value value) {
    if (!said)
      return value;
    Block::iterator end = builder.getInsertionPoint();
    Operation *last = end == builder.getBlock()->begin() ? nullptr : &*std::prev(end);
    value = carryAnnotations(builder, said, value);
    Block::iterator first = last ? std::next(last->getIterator()) : builder.getBlock()->begin();
    if (onCopy)
      llvm::for_each(llvm::make_pointer_range(llvm::make_range(first, end)), onCopy);
    return value;
  };
  for (auto [index, argument] : llvm::enumerate(arguments))
    copies.map(body.getArgument(index), withAnnotations(function.getArgAttrDict(index), argument));
  for (Operation &original : body.without_terminator()) {
    Operation *copy = builder.clone(original, copies);
    copy->walk([&](Operation *each) { each->setLoc(inlinedLocation(each->getLoc(), site)); });
    if (onCopy)
      onCopy(copy);
  }
  return llvm::map_to_vector(body.back().getOpOperands(), [&](OpOperand &result) {
    return withAnnotations(function.getResultAttrDict(result.getOperandNumber()),
                           copies.lookup(result.get()));
  });
}

void registerCallInliner(DialectRegistry &registry) {
  registry.addExtension(
      +[](MLIRContext *, func::FuncDialect *dialect) { dialect->addInterfaces<CallInliner>(); });
}

} // namespace hlokit
