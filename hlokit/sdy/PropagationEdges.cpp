// The text and the checks of a trace such as `[{step-1 = [{"x" = operand-0 -> [result-0]}]}]`.

#include "hlokit/sdy/Families.h"
#include "hlokit/sdy/Lists.h"

namespace mlir::sdy {

Attribute EdgeValueRefAttr::parse(AsmParser &parser, Type) {
  bool isOperand = succeeded(parser.parseOptionalKeyword("operand"));
  int64_t index;
  if ((!isOperand && parser.parseKeyword("result", " or 'operand'")) || parser.parseMinus() ||
      parser.parseInteger(index))
    return {};
  return get(parser.getContext(), isOperand ? EdgeNodeType::OPERAND : EdgeNodeType::RESULT, index);
}

void EdgeValueRefAttr::print(AsmPrinter &printer) const {
  printer << stringifyEdgeNodeType(getType()) << '-' << getIndex();
}

Attribute AxisToPropagationDetailsAttr::parse(AsmParser &parser, Type) {
  AxisRefAttr axis;
  EdgeValueRefAttr source;
  SmallVector<EdgeValueRefAttr> targets;
  if (parser.parseLBrace() || parser.parseCustomAttributeWithFallback(axis) ||
      parser.parseEqual() || parser.parseCustomAttributeWithFallback(source) ||
      parser.parseArrow() || parseList(parser, Brackets::Square, targets) || parser.parseRBrace())
    return {};
  return get(parser.getContext(), axis, source, targets);
}

void AxisToPropagationDetailsAttr::print(AsmPrinter &printer) const {
  getAxisName().print(printer << '{');
  getSource().print(printer << " = ");
  printList(printer << " -> ", "[]", getTargets());
  printer << '}';
}

Attribute PropagationOneStepAttr::parse(AsmParser &parser, Type) {
  int64_t step;
  SmallVector<AxisToPropagationDetailsAttr> axes;
  if (parser.parseLBrace() || parser.parseKeyword("step") || parser.parseMinus() ||
      parser.parseInteger(step) || parser.parseEqual() ||
      parseList(parser, Brackets::Square, axes) || parser.parseRBrace())
    return {};
  return get(parser.getContext(), step, axes);
}

void PropagationOneStepAttr::print(AsmPrinter &printer) const {
  printList(printer << "{step-" << getStepIndex() << " = ", "[]", getAxisEntries());
  printer << '}';
}

Attribute PropagationEdgesAttr::parse(AsmParser &parser, Type) {
  SMLoc start = parser.getCurrentLocation();
  SmallVector<PropagationOneStepAttr> steps;
  if (parser.parseLess() || parseList(parser, Brackets::Square, steps) || parser.parseGreater())
    return {};
  return parser.getChecked<PropagationEdgesAttr>(start, parser.getContext(), ArrayRef(steps));
}

void PropagationEdgesAttr::print(AsmPrinter &printer) const {
  printList(printer << '<', "[]", getValue());
  printer << '>';
}

LogicalResult PropagationEdgesAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                           ArrayRef<PropagationOneStepAttr> steps) {
  // Unsigned, since a set of signed numbers cannot hold the largest one.
  llvm::SmallDenseSet<uint64_t> numbers;
  for (PropagationOneStepAttr step : steps) {
    if (step.getStepIndex() < 0 || !numbers.insert(step.getStepIndex()).second)
      return emitError() << "the step number " << step.getStepIndex() << " is negative or repeated";
    for (AxisToPropagationDetailsAttr spread : step.getAxisEntries()) {
      llvm::SmallDenseSet<Attribute> ends = {spread.getSource()};
      for (EdgeValueRefAttr target : spread.getTargets())
        if (!ends.insert(target).second)
          return emitError() << "the edge " << spell(spread) << " has one value twice";
    }
  }
  return success();
}

LogicalResult verifyEdges(Operation *op, PropagationEdgesAttr edges) {
  // There, the numbers count the call sites of a function.
  if (isa<FuncDataFlowEdgeOp>(op))
    return success();
  auto exists = [&](EdgeValueRefAttr end) {
    bool isOperand = end.getType() == EdgeNodeType::OPERAND;
    return uint64_t(end.getIndex()) < (isOperand ? op->getNumOperands() : op->getNumResults());
  };
  for (PropagationOneStepAttr step : edges)
    for (AxisToPropagationDetailsAttr spread : step.getAxisEntries())
      if (!exists(spread.getSource()) || !llvm::all_of(spread.getTargets(), exists))
        return Rules(op).broken("", "lacks a value that the edge ", spell(spread), " names");
  return success();
}

} // namespace mlir::sdy
