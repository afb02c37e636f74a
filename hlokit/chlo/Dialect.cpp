#include "hlokit/chlo/Families.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Transforms/InliningUtils.h"
#include "llvm/ADT/TypeSwitch.h"

#include "hlokit/chlo/Dialect.cpp.inc"
#include "hlokit/chlo/Enums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "hlokit/chlo/Attributes.cpp.inc"

namespace mlir::chlo {
namespace {

struct Inliner : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  bool isLegalToInline(Region *, Region *, bool, IRMapping &) const final { return true; }
  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final { return true; }
};

} // namespace

void ChloDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "hlokit/chlo/Attributes.cpp.inc"
      >();
  registerBroadcastingOps(*this);
  registerMathOps(*this);
  registerStructuredOps(*this);
  addInterfaces<Inliner>();
}

Operation *ChloDialect::materializeConstant(OpBuilder &builder, Attribute value, Type type,
                                            Location location) {
  auto elements = dyn_cast<ElementsAttr>(value);
  if (!elements || elements.getType() != type)
    return nullptr;
  return ConstantOp::create(builder, location, elements);
}

Attribute RaggedDotDimensionNumbersAttr::parse(AsmParser &parser, Type) {
  SmallVector<int64_t> lhsBatch, rhsBatch, lhsSummed, rhsSummed, ragged, group;
  if (parser.parseLess() ||
      stablehlo::parseFields(parser, {{"lhs_batching_dimensions", &lhsBatch},
                                      {"rhs_batching_dimensions", &rhsBatch},
                                      {"lhs_contracting_dimensions", &lhsSummed},
                                      {"rhs_contracting_dimensions", &rhsSummed},
                                      {"lhs_ragged_dimensions", &ragged},
                                      {"rhs_group_dimensions", &group}}))
    return {};
  return get(parser.getContext(), lhsBatch, rhsBatch, lhsSummed, rhsSummed, ragged, group);
}

void RaggedDotDimensionNumbersAttr::print(AsmPrinter &printer) const {
  printer << '<';
  stablehlo::printFields(printer, {{"lhs_batching_dimensions", getLhsBatchingDimensions()},
                                   {"rhs_batching_dimensions", getRhsBatchingDimensions()},
                                   {"lhs_contracting_dimensions", getLhsContractingDimensions()},
                                   {"rhs_contracting_dimensions", getRhsContractingDimensions()},
                                   {"lhs_ragged_dimensions", getLhsRaggedDimensions()},
                                   {"rhs_group_dimensions", getRhsGroupDimensions()}});
}

} // namespace mlir::chlo
