#include "hlokit/raising/Facts.h"

#include "hlokit/analysis/Factors.h"
#include "hlokit/interpreter/Interpreter.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::raising {
namespace {

/// Runs a copy of the op on scalars, so that its own sizes may be large or dynamic.
std::optional<double> runOnScalars(Operation *op, ArrayRef<double> operands) {
  auto scalarLike = [](Value value) {
    return RankedTensorType::get({}, getElementTypeOrSelf(value));
  };
  Block block;
  SmallVector<ElementsAttr> scalars;
  for (auto [operand, number] : llvm::zip_equal(op->getOperands(), operands)) {
    RankedTensorType type = scalarLike(operand);
    block.addArgument(type, op->getLoc());
    scalars.push_back(
        DenseElementsAttr::get(type, Attribute(elementOf(type.getElementType(), number))));
  }
  Operation *copy = op->clone();
  block.push_back(copy);
  copy->setOperands(block.getArguments());
  copy->getResult(0).setType(scalarLike(op->getResult(0)));
  FailureOr<SmallVector<DenseElementsAttr>> results = evaluateConstants(copy, scalars);
  return succeeded(results) ? numberIn(results->front()) : std::nullopt;
}

} // namespace

std::optional<double> ScalarFolder::fold(Operation *op, ArrayRef<double> operands) {
  auto address = [](auto uniqued) { return uint64_t(uniqued.getAsOpaquePointer()); };
  SmallVector<uint64_t, 12> question = {address(op->getName()),
                                        address(op->getPropertiesAsAttribute()),
                                        address(getElementTypeOrSelf(op->getResult(0)))};
  for (auto [operand, number] : llvm::zip_equal(op->getOperands(), operands))
    question.append({address(getElementTypeOrSelf(operand)), llvm::bit_cast<uint64_t>(number)});
  auto [answer, isNew] = answers.try_emplace(question);
  if (isNew)
    answer->second = runOnScalars(op, operands);
  return answer->second;
}

void Facts::addAll(Region &region) {
  region.walk([&](Operation *op) { add(op, known.size()); });
}

void Facts::add(Operation *op, int64_t position) {
  known[op] = {position};
  if (std::optional<double> number = wanted == Constants::Found ? fold(op) : std::nullopt)
    constants[op] = number;
  else
    constants.erase(op);
}

Kind Facts::kindOf(Operation *op) const {
  auto found = op ? known.find(op) : known.end();
  if (found == known.end())
    return Kind::Opaque;
  std::optional<Kind> &kind = found->second.kind;
  if (!kind)
    kind = isa<ConstantOp>(op) || isLayout(op) ? Kind::Opaque : raising::kindOf(op);
  return *kind;
}

std::optional<double> Facts::fold(Operation *op) const {
  if (auto constant = dyn_cast<ConstantOp>(op))
    return numberIn(constant.getValue());
  if (isLayout(op) || isa<SliceOp>(op))
    return constantOf(op->getOperand(0));
  SmallVector<double, 3> operands;
  for (Value operand : op->getOperands())
    if (std::optional<double> number = constantOf(operand))
      operands.push_back(*number);
    else
      return std::nullopt;
  // A composite cannot run apart from its module.
  if (operands.empty() || isa<CompositeOp>(op) || pointwiseKind(op) == Kind::Opaque)
    return std::nullopt;
  return folder.fold(op, operands);
}

} // namespace hlokit::raising
