#include "hlokit/raising/attention/Folding.h"

#include "hlokit/interpreter/Interpreter.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::raising {
namespace {

constexpr int64_t maxComputedElements = 1 << 22;

bool isSmall(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  std::optional<int64_t> count =
      tensor && tensor.hasStaticShape() ? checkedProduct(tensor.getShape()) : 0;
  return count > 0 && count <= maxComputedElements;
}

/// Whether the op is quick, and gives the same results on every device and in every run.
bool isComputable(Raiser &raiser, Operation *root, int &budget) {
  auto visit = [&](Operation *op) {
    if (--budget < 0 || (!isa<ConstantOp>(op) && !llvm::all_of(op->getResultTypes(), isSmall)))
      return false;
    if (func::FuncOp callee = raiser.calleeOf(op))
      return callee.getBody().hasOneBlock() && llvm::all_of(callee.front(), [&](Operation &each) {
               return isComputable(raiser, &each, budget);
             });
    return op->hasTrait<OpTrait::Elementwise>() || op->hasTrait<OpTrait::IsTerminator>() ||
           isLayout(op) ||
           isa<ConstantOp, IotaOp, CompareOp, SelectOp, ConvertOp, ClampOp, SliceOp, DynamicSliceOp,
               ConcatenateOp, PadOp, ReverseOp, GatherOp, ReduceOp, ReduceWindowOp>(op);
  };
  return !root->walk([&](Operation *op) { return WalkResult(success(visit(op))); })
              .wasInterrupted();
}

/// Adds `value`'s op after those that it needs.
bool collectSources(Raiser &raiser, Value value, SetVector<Operation *> &ops, int &budget) {
  Operation *op = value.getDefiningOp();
  if (!op || ops.contains(op))
    return op != nullptr;
  return isComputable(raiser, op, budget) &&
         llvm::all_of(
             op->getOperands(),
             [&](Value operand) { return collectSources(raiser, operand, ops, budget); }) &&
         ops.insert(op);
}

} // namespace

ElementsAttr computeFromConstants(Raiser &raiser, Value value) {
  SetVector<Operation *> ops;
  if (int budget = 200; !collectSources(raiser, value, ops, budget))
    return nullptr;
  DenseMap<Value, ElementsAttr> computed;
  for (Operation *op : ops) {
    if (auto constant = dyn_cast<ConstantOp>(op)) {
      computed[constant] = constant.getValue();
      continue;
    }
    auto operands =
        llvm::map_to_vector(op->getOperands(), [&](Value operand) { return computed[operand]; });
    FailureOr<SmallVector<DenseElementsAttr>> results = evaluateConstants(op, operands);
    if (failed(results))
      return nullptr;
    for (auto [result, elements] : llvm::zip(op->getResults(), *results))
      computed[result] = elements;
  }
  return computed[value];
}

void forEachNumber(ElementsAttr elements, function_ref<bool(double)> visit) {
  auto dense = dyn_cast<DenseElementsAttr>(elements);
  Type type = elements.getElementType();
  bool isSigned = !type.isUnsignedInteger() && !type.isInteger(1);
  if (dense && isa<FloatType>(type))
    (void)llvm::all_of(dense.getValues<APFloat>(), [&](const APFloat &number) {
      return visit(FloatAttr::getValueAsDouble(number));
    });
  else if (dense && type.isInteger())
    (void)llvm::all_of(dense.getValues<APInt>(),
                       [&](const APInt &number) { return visit(number.roundToDouble(isSigned)); });
}

} // namespace hlokit::raising
