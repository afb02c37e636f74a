#include "hlokit/raising/Folding.h"

#include "hlokit/interpreter/Interpreter.h"
#include "hlokit/raising/Raiser.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::raising {
namespace {

bool hasAtMost(int64_t mostElements, Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  std::optional<int64_t> count =
      tensor && tensor.hasStaticShape() ? checkedProduct(tensor.getShape()) : 0;
  return count > 0 && count <= mostElements;
}

/// Whether the op is quick, and gives the same results on every device and in every run.
bool isComputable(Operation *op, int64_t mostElements) {
  return llvm::all_of(op->getResultTypes(),
                      [&](Type type) { return hasAtMost(mostElements, type); }) &&
         (isLayout(op) ||
          isa<ConstantOp, IotaOp, CompareOp, SelectOp, ConvertOp, ClampOp, AddOp, SubtractOp, MulOp,
              DivOp, RemOp, NegOp, AbsOp, SignOp, FloorOp, MinOp, MaxOp, AndOp, OrOp, XorOp, NotOp,
              SliceOp, DynamicSliceOp, ConcatenateOp, PadOp, ReverseOp, GatherOp, ReduceOp,
              ReduceWindowOp, ReturnOp>(op));
}

/// Computes the values of one function, or of one call from `caller`. A dry run only finds out
/// whether that can be done, and gives null elements.
struct ConstantScope {
  const FoldingReach &reach;
  bool isDryRun;
  int &budget;
  Operation *call = nullptr;
  ConstantScope *caller = nullptr;
  DenseMap<Value, ElementsAttr> computed = DenseMap<Value, ElementsAttr>();

  std::optional<ElementsAttr> compute(Value value) {
    if (computed.contains(value))
      return computed[value];
    std::optional<ElementsAttr> elements = --budget < 0 ? std::nullopt : computeAnew(value);
    if (elements)
      computed[value] = *elements;
    return elements;
  }

  std::optional<ElementsAttr> computeAnew(Value value) {
    if (auto argument = dyn_cast<BlockArgument>(value))
      return caller ? caller->compute(call->getOperand(argument.getArgNumber())) : std::nullopt;
    Operation *op = value.getDefiningOp();
    unsigned number = cast<OpResult>(value).getResultNumber();
    if (auto constant = dyn_cast<ConstantOp>(op))
      return constant.getValue();
    if (func::FuncOp callee = reach.calleeOf ? reach.calleeOf(op) : nullptr;
        callee && callee.getBody().hasOneBlock())
      return ConstantScope{reach, isDryRun, budget, op, this}.compute(
          callee.front().back().getOperand(number));
    if (op->walk([&](Operation *each) {
            return WalkResult(success(isComputable(each, reach.mostElements)));
          }).wasInterrupted())
      return std::nullopt;

    SmallVector<ElementsAttr> operands;
    for (Value operand : op->getOperands())
      if (std::optional<ElementsAttr> elements = compute(operand))
        operands.push_back(*elements);
      else
        return std::nullopt;
    if (isDryRun)
      return ElementsAttr();
    FailureOr<SmallVector<DenseElementsAttr>> results = evaluateConstants(op, operands);
    return succeeded(results) ? std::optional<ElementsAttr>((*results)[number]) : std::nullopt;
  }
};

} // namespace

ElementsAttr computeFromConstants(Value value, const FoldingReach &reach) {
  auto run = [&](bool isDryRun) {
    int budget = 200;
    return ConstantScope{reach, isDryRun, budget}.compute(value);
  };
  return run(true) ? run(false).value_or(nullptr) : nullptr;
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
