#include "hlokit/compare/watch/Flat.h"

#include "hlokit/analysis/Factors.h"
#include "hlokit/analysis/Spellings.h"
#include "hlokit/ir/Callees.h"
#include "hlokit/ir/Ops.h"
#include "hlokit/rewrite/Inline.h"
#include "hlokit/support/Text.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {

Flattener::Flattener(func::FuncOp function) {
  constexpr int64_t kMostCopies = 1'000'000;
  SymbolTable symbols(function->getParentOp());
  Callees callees(symbols);
  if (callees.summarize(function).recursive)
    return;

  // A stack, so that uses are numbered in the order of the program.
  SmallVector<Operation *> pending, found;
  auto findCalls = [&](Operation *root) {
    root->walk([&](Operation *op) {
      if (calleeName(op))
        found.push_back(op);
    });
  };
  findCalls(function);
  for (int64_t copies = 0; copies < kMostCopies && !(pending.empty() && found.empty());) {
    llvm::append_range(pending, llvm::reverse(found));
    found.clear();
    Operation *call = pending.pop_back_val();
    func::FuncOp callee = callees.calleeOf(call);
    if (!callee || !callee.getBody().hasOneBlock() ||
        callee.getArgumentTypes() != call->getOperandTypes() ||
        callee.getResultTypes() != call->getResultTypes())
      continue;
    const Use *use = useAround(call);
    if (auto composite = dyn_cast<CompositeOp>(call)) {
      std::string name = printable(composite.getName());
      use = &uses.emplace_back(Use{name, ++counts[name], use});
    }
    OpBuilder builder(call);
    call->replaceAllUsesWith(
        copyBody(builder, callee, call->getOperands(), call->getLoc(), [&](Operation *copy) {
          ++copies;
          useOf[copy] = use;
          findCalls(copy);
        }));
    useOf.erase(call);
    call->erase();
  }
}

const Flattener::Use *Flattener::useAround(Operation *op) const {
  while (op && !useOf.contains(op))
    op = op->getParentOp();
  return useOf.lookup(op);
}

Place Flattener::placeOf(Operation *op) const {
  Place place = Place::of(op);
  for (const Use *use = useAround(op); use; use = use->outer)
    place.within.insert(place.within.begin(), llvm::formatv("{0} (use {1} of {2})", use->name,
                                                            use->number, counts.lookup(use->name)));
  return place;
}

SmallVector<Value, 2> forwardedTo(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  Operation *op = argument ? argument.getOwner()->getParentOp() : value.getDefiningOp();
  unsigned index = argument ? argument.getArgNumber() : cast<OpResult>(value).getResultNumber();
  auto yielded = [&](Region &region) { return region.front().back().getOperand(index); };
  if (auto loop = dyn_cast<WhileOp>(op))
    return {op->getOperand(index), yielded(loop.getBody())};

  bool isSharding = op->getName().getDialectNamespace() == "sdy";
  if (!argument && (isa<IfOp, CaseOp>(op) || (isSharding && op->getNumRegions())))
    return llvm::map_to_vector<2>(op->getRegions(), yielded);
  if ((isSharding || isa<OptimizationBarrierOp>(op) || isIdentityCall(op)) &&
      index < op->getNumOperands())
    return {op->getOperand(index)};
  return {};
}

std::optional<double> splatValue(Value value) {
  while (isLayout(value.getDefiningOp()) || value.getDefiningOp<ConvertOp>())
    value = value.getDefiningOp()->getOperand(0);
  SplatElementsAttr elements;
  if (!matchPattern(value, m_Constant(&elements)))
    return std::nullopt;
  auto element = elements.getSplatValue<Attribute>();
  if (auto number = dyn_cast<FloatAttr>(element))
    return number.getValueAsDouble();
  if (auto number = dyn_cast<IntegerAttr>(element))
    return number.getValue().roundToDouble(!number.getType().isUnsignedInteger() &&
                                           !number.getType().isInteger(1));
  return std::nullopt;
}

} // namespace hlokit
