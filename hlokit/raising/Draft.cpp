#include "hlokit/raising/Draft.h"

#include "hlokit/catalogue/Catalogue.h"
#include "hlokit/rewrite/Shardings.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace hlokit::raising {
namespace {

/// Adds the ops of an expression of splats, operands first. Fails on anything else.
bool collectConstantOps(Value value, SetVector<Operation *> &ops, int depth = 16) {
  Operation *op = value.getDefiningOp();
  if (!op || depth == 0 || ops.contains(op))
    return ops.contains(op);
  auto collect = [&](Value operand) { return collectConstantOps(operand, ops, depth - 1); };
  return (constantOf(value) || pointwiseKind(op) != Kind::Opaque || isLayout(op)) &&
         llvm::all_of(op->getOperands(), collect) && ops.insert(op);
}

} // namespace

stablehlo::CompositeOp Draft::composite(OpBuilder &builder, Location location,
                                        const CompositeInfo &info, ValueRange operands,
                                        Outliner::BodyBuilder body) {
  stablehlo::CompositeOp op = outliner.create(builder, location, info, operands, body);
  decompositions.push_back(
      outliner.symbolTable().lookup<func::FuncOp>(op.getDecompositionAttr().getAttr()));
  isSpoiled |= catalogue::lookup(info.name) && !catalogue::isValid(op);
  return op;
}

bool Draft::isToRestate(Value old) const {
  Operation *op = old.getDefiningOp();
  return hasStatements() && op && (isAnnotated(op) || !constraints.of(old).empty()) &&
         !kept.contains(old) && !llvm::is_contained(replaced, old);
}

Value Draft::restate(OpBuilder &builder, Value old, Value value) {
  if (!isToRestate(old) || old.getDefiningOp()->getNumResults() != 1)
    return value;
  return restateOfCopy(builder, old, carryAnnotations(builder, old.getDefiningOp(), value)[0]);
}

Value Draft::restateOfCopy(OpBuilder &builder, Value old, Value copy) {
  if (!hasStatements())
    return copy;
  if (llvm::is_contained(replaced, old)) {
    for (StringRef name : {kMhloSharding, kSdySharding})
      if (copy.getDefiningOp()->getNumResults() == 1)
        copy.getDefiningOp()->removeDiscardableAttr(name);
    return copy;
  }
  restated.insert(old);
  return constraints.repeat(builder, old, copy);
}

Value Draft::copyIfAnythingIsSaid(OpBuilder &builder, Value constant) {
  SetVector<Operation *> ops;
  if (!hasStatements() || !collectConstantOps(constant, ops) ||
      llvm::none_of(ops, [&](Operation *op) { return isToRestate(op->getResult(0)); }))
    return nullptr;
  IRMapping copies;
  for (Operation *op : ops) {
    Value copy = builder.clone(*op, copies)->getResult(0);
    copies.map(op->getResult(0), restateOfCopy(builder, op->getResult(0), copy));
  }
  return copies.lookup(constant);
}

// A rope or a merged mask is written anew, so some values have none in their place. What was said
// of those may go in two cases. The same is said of the result. Or each op has one constraint, as
// under JAX's explicit mesh axes, where they only spell out what follows from the operands.
bool Draft::restatesAll(ArrayRef<Operation *> dying) const {
  Operation *last = replaced.front().getDefiningOp();
  auto areSame = [](const HeldConstraints::Held &a, const HeldConstraints::Held &b) {
    return a.op.get()->getAttrDictionary() == b.op.get()->getAttrDictionary();
  };
  bool isEachConstrained =
      !constraints.of(replaced.front()).empty() && llvm::all_of(dying, [&](Operation *op) {
        return !constraints.of(op->getResult(0)).empty() || isLayout(op) || isConstant(op);
      });
  auto mayGo = [&](Value value) {
    ArrayRef<HeldConstraints::Held> own = constraints.of(value);
    auto isSaidOfResult = [&](const HeldConstraints::Held &each) {
      return llvm::any_of(constraints.of(replaced.front()),
                          [&](const auto &other) { return areSame(each, other); });
    };
    auto isSameAnnotation = [&](StringRef name) {
      Attribute said = value.getDefiningOp()->getDiscardableAttr(name);
      return !said || said == last->getDiscardableAttr(name);
    };
    auto repeatsFirst = [&](const HeldConstraints::Held &each) { return areSame(each, own[0]); };
    return llvm::all_of(kAnnotations, isSameAnnotation) &&
           (llvm::all_of(own, isSaidOfResult) ||
            (isEachConstrained && llvm::all_of(own, repeatsFirst)));
  };
  return llvm::all_of(dying, [&](Operation *op) {
    return llvm::all_of(op->getResults(), [&](Value value) {
      return !isToRestate(value) || restated.contains(value) || mayGo(value);
    });
  });
}

} // namespace hlokit::raising
