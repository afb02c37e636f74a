#include "hlokit/raising/EqualSizes.h"

#include "hlokit/catalogue/Catalogue.h"
#include "hlokit/ir/Guards.h"
#include "hlokit/raising/Axes.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::raising {
namespace {

constexpr int maxSizeSteps = 1024;

bool isAssertion(Operation *op) {
  auto call = dyn_cast<CustomCallOp>(op);
  return isGuard(op) || (call && call.getCallTargetName() == "shape_assertion");
}

/// The dimension of an operand that is the same factor of the op.
SizeSource sameFactor(Operation *op, OpResult result, int64_t dimension) {
  auto composite = dyn_cast<CompositeOp>(op);
  std::optional<Factors> factors = composite ? catalogue::factorsOf(composite) : factorsOf(op);
  if (!factors)
    return {};
  SizeSource found;
  for (auto [operand, dimensions] : llvm::zip_equal(op->getOperands(), factors->operands)) {
    const auto *same =
        llvm::find(dimensions, factors->results[result.getResultNumber()][dimension]);
    Operation *source = operand.getDefiningOp();
    // An operand that is given its shape is the short way back.
    if (same != dimensions.end() && (!found.value || shapeOperandOf(source)))
      found = {operand, same - dimensions.begin()};
  }
  return found;
}

} // namespace

SizeSource EqualSizes::stepBack(SizeSource size) {
  auto result = dyn_cast<OpResult>(size.value);
  if (!result)
    return {};
  Operation *op = result.getOwner();
  if (auto call = dyn_cast<func::CallOp>(op)) {
    func::FuncOp callee = rewriter.calleeOf(op);
    if (!callee || !callee.getBody().hasOneBlock() || !isa<func::ReturnOp>(callee.front().back()))
      return {};
    Value returned = callee.front().back().getOperand(result.getResultNumber());
    SizeSource inner = originOf({returned, size.dimension});
    auto argument = dyn_cast<BlockArgument>(inner.value);
    return {argument ? call.getOperand(argument.getArgNumber()) : nullptr, inner.dimension};
  }
  if (size.dimension == kNoDimension) {
    if (auto measure = dyn_cast<GetDimensionSizeOp>(op))
      return {measure.getOperand(), int64_t(measure.getDimension())};
    return {passesSizesOn(op) ? op->getOperand(0) : nullptr};
  }
  if (isa<DynamicUpdateSliceOp, ScatterOp>(op))
    return {op->getOperand(0), size.dimension};
  if (auto slice = dyn_cast<RealDynamicSliceOp>(op)) {
    auto entry = [&](Value list) { return ListEntry(rewriter.facts(), list, size.dimension); };
    bool isPrefix =
        entry(slice.getStartIndices()).number == 0 && entry(slice.getStrides()).number == 1;
    return {isPrefix ? entry(slice.getLimitIndices()).value : nullptr};
  }
  if (auto gather = dyn_cast<DynamicGatherOp>(op)) {
    GatherDimensionNumbersAttr numbers = gather.getDimensionNumbers();
    SmallVector<int64_t> sliced = dimensionRange(0, rankOf(gather.getOperand()));
    llvm::erase_if(sliced, [&](int64_t dimension) {
      return llvm::is_contained(numbers.getCollapsedSliceDims(), dimension) ||
             llvm::is_contained(numbers.getOperandBatchingDims(), dimension);
    });
    for (auto [from, to] : llvm::zip(sliced, numbers.getOffsetDims()))
      if (to == size.dimension)
        return {ListEntry(rewriter.facts(), gather.getSliceSizes(), from).value};
    return {};
  }
  if (Value given = givenSize(result, size.dimension))
    return {given};
  return sameFactor(op, result, size.dimension);
}

SizeSource EqualSizes::originOf(SizeSource size) {
  while (--budget > 0) {
    SizeSource earlier = stepBack(size);
    if (!earlier.value)
      break;
    size = earlier;
  }
  return size;
}

SmallVector<SizeSource> EqualSizes::assertedEqualTo(SizeSource argument) {
  SmallVector<SizeSource> equal = {argument};
  SmallVector<Value> measures;
  for (Operation *user : argument.value.getUsers())
    if (auto measure = dyn_cast<GetDimensionSizeOp>(user);
        measure && int64_t(measure.getDimension()) == argument.dimension)
      measures.push_back(measure);
  for (size_t next = 0; next < measures.size(); ++next)
    for (Operation *user : measures[next].getUsers()) {
      auto compare = dyn_cast<CompareOp>(user);
      auto holds = [&](Operation *op) {
        return isAssertion(op) && op->getOperand(0) == compare &&
               op->getBlock() == argument.value.getParentBlock();
      };
      if (passesSizesOn(user))
        measures.push_back(user->getResult(0));
      else if (compare && compare.getComparisonDirection() == ComparisonDirection::EQ &&
               llvm::any_of(compare->getUsers(), holds))
        equal.push_back(originOf({otherOperand(compare, measures[next])}));
    }
  return equal;
}

ArrayRef<func::CallOp> EqualSizes::callsOf(func::FuncOp function) {
  auto [entry, isNew] = calls.try_emplace(function);
  if (!isNew || !function.isPrivate())
    return entry->second;
  if (std::optional<SymbolTable::UseRange> uses = function.getSymbolUses(function->getParentOp()))
    for (const SymbolTable::SymbolUse &use : *uses)
      entry->second.push_back(dyn_cast<func::CallOp>(use.getUser()));
  if (llvm::is_contained(entry->second, func::CallOp()))
    entry->second.clear();
  return entry->second;
}

bool EqualSizes::haveEqualOrigins(SizeSource a, SizeSource b) {
  a = originOf(a), b = originOf(b);
  bool areNumbers = a.dimension == kNoDimension && b.dimension == kNoDimension;
  if (a == b || (areNumbers && fingerprintOf(a.value) == fingerprintOf(b.value)))
    return true;
  auto first = dyn_cast<BlockArgument>(a.value), second = dyn_cast<BlockArgument>(b.value);
  if (budget <= 0 || !first || !second || first.getOwner() != second.getOwner())
    return false;
  auto function = dyn_cast<func::FuncOp>(first.getOwner()->getParentOp());
  if (!function || !function.getBody().hasOneBlock())
    return false;
  SmallVector<SizeSource> ofA = assertedEqualTo(a);
  if (llvm::any_of(assertedEqualTo(b), [&](SizeSource c) { return llvm::is_contained(ofA, c); }))
    return true;
  ArrayRef<func::CallOp> callers = callsOf(function);
  return !callers.empty() && llvm::all_of(callers, [&](func::CallOp call) {
    return haveEqualOrigins({call.getOperand(first.getArgNumber()), a.dimension},
                            {call.getOperand(second.getArgNumber()), b.dimension});
  });
}

bool EqualSizes::areEqual(SizeSource a, SizeSource b) {
  auto stated = [&](SizeSource size) {
    if (size.dimension != kNoDimension)
      return shapeOf(size.value)[size.dimension];
    std::optional<double> number = rewriter.facts().constantOf(size.value);
    return number ? int64_t(*number) : kDynamic;
  };
  if (stated(a) != kDynamic || stated(b) != kDynamic)
    return stated(a) == stated(b);
  budget = maxSizeSteps;
  return haveEqualOrigins(a, b);
}

bool EqualSizes::areEqual(const ListEntry &a, SizeSource b) {
  return a.value ? areEqual({a.value}, b) : a.number == shapeOf(b.value)[b.dimension];
}

} // namespace hlokit::raising
