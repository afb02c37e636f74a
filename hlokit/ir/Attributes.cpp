#include "hlokit/ir/Attributes.h"

#include "hlokit/ir/Ops.h"
#include "hlokit/ir/Syntax.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

#include "hlokit/ir/Enums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "hlokit/ir/Attributes.cpp.inc"

namespace mlir::stablehlo {
namespace {

constexpr StringLiteral kBoundsKeyword = "bounds";

/// A delimited list such as `4, ?`.
Attribute parseBounds(AsmParser &parser, AsmParser::Delimiter delimiter) {
  SmallVector<int64_t> bounds;
  auto parseBound = [&]() -> ParseResult {
    bounds.push_back(kDynamic);
    return succeeded(parser.parseOptionalQuestion()) ? success()
                                                     : parser.parseInteger(bounds.back());
  };
  if (parser.parseCommaSeparatedList(delimiter, parseBound))
    return {};
  return TypeExtensionsAttr::get(parser.getContext(), bounds);
}

void printBounds(AsmPrinter &printer, ArrayRef<int64_t> bounds) {
  llvm::interleaveComma(bounds, printer,
                        [&](int64_t bound) { printer << MessagePart(Extent(bound)).text; });
}

} // namespace

void StablehloDialect::registerAttributes() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "hlokit/ir/Attributes.cpp.inc"
      >();
}

Attribute StablehloDialect::parseAttribute(DialectAsmParser &parser, Type type) const {
  SMLoc location = parser.getCurrentLocation();
  StringRef keyword;
  Attribute attribute;
  if (generatedAttributeParser(parser, &keyword, type, attribute).has_value())
    return attribute;
  if (keyword == kBoundsKeyword)
    return parseBounds(parser, AsmParser::Delimiter::LessGreater);
  parser.emitError(location, "StableHLO has no attribute '" + keyword + "'");
  return {};
}

void StablehloDialect::printAttribute(Attribute attribute, DialectAsmPrinter &printer) const {
  if (auto extensions = dyn_cast<TypeExtensionsAttr>(attribute)) {
    printer << kBoundsKeyword << '<';
    printBounds(printer, extensions.getBounds());
    printer << '>';
    return;
  }
  (void)generatedAttributePrinter(attribute, printer);
}

Attribute TypeExtensionsAttr::parse(AsmParser &parser, Type) {
  if (parser.parseLess() || parser.parseKeyword(kBoundsKeyword) || parser.parseEqual())
    return {};
  Attribute attribute = parseBounds(parser, AsmParser::Delimiter::Square);
  return !attribute || parser.parseGreater() ? Attribute() : attribute;
}

void TypeExtensionsAttr::print(AsmPrinter &printer) const {
  printer << "<bounds = [";
  printBounds(printer, getBounds());
  printer << "]>";
}

LogicalResult
TypeExtensionsAttr::verifyEncoding(ArrayRef<int64_t> shape, Type,
                                   function_ref<InFlightDiagnostic()> emitError) const {
  if (getBounds().size() != shape.size())
    return emitError() << "a tensor of rank " << shape.size() << " has " << getBounds().size()
                       << " bounds";
  for (auto [dim, size, bound] : llvm::enumerate(shape, getBounds())) {
    if (bound != kDynamic && size != kDynamic)
      return emitError() << "dimension " << dim << " is static, so its bound must be ?, not "
                         << bound;
  }
  return success();
}

Attribute DotDimensionNumbersAttr::parse(AsmParser &parser, Type) {
  SmallVector<int64_t> lhsBatching, rhsBatching, lhsContracting, rhsContracting;
  if (parser.parseLess() || parseFields(parser, {{"lhs_batching_dimensions", &lhsBatching},
                                                 {"rhs_batching_dimensions", &rhsBatching},
                                                 {"lhs_contracting_dimensions", &lhsContracting},
                                                 {"rhs_contracting_dimensions", &rhsContracting}}))
    return {};
  return get(parser.getContext(), lhsBatching, rhsBatching, lhsContracting, rhsContracting);
}

void DotDimensionNumbersAttr::print(AsmPrinter &printer) const {
  printer << '<';
  printFields(printer, {{"lhs_batching_dimensions", getLhsBatchingDimensions()},
                        {"rhs_batching_dimensions", getRhsBatchingDimensions()},
                        {"lhs_contracting_dimensions", getLhsContractingDimensions()},
                        {"rhs_contracting_dimensions", getRhsContractingDimensions()}});
}

Attribute GatherDimensionNumbersAttr::parse(AsmParser &parser, Type) {
  SmallVector<int64_t> offset, collapsed, operandBatching, indicesBatching, indexMap;
  int64_t vectorDim = 0;
  if (parser.parseLess() || parseFields(parser, {{"offset_dims", &offset},
                                                 {"collapsed_slice_dims", &collapsed},
                                                 {"operand_batching_dims", &operandBatching},
                                                 {"start_indices_batching_dims", &indicesBatching},
                                                 {"start_index_map", &indexMap},
                                                 {"index_vector_dim", nullptr, &vectorDim}}))
    return {};
  return get(parser.getContext(), offset, collapsed, operandBatching, indicesBatching, indexMap,
             vectorDim);
}

void GatherDimensionNumbersAttr::print(AsmPrinter &printer) const {
  printer << '<';
  printFields(printer, {{"offset_dims", getOffsetDims()},
                        {"collapsed_slice_dims", getCollapsedSliceDims()},
                        {"operand_batching_dims", getOperandBatchingDims()},
                        {"start_indices_batching_dims", getStartIndicesBatchingDims()},
                        {"start_index_map", getStartIndexMap()},
                        {"index_vector_dim", {}, getIndexVectorDim()}});
}

Attribute ScatterDimensionNumbersAttr::parse(AsmParser &parser, Type) {
  SmallVector<int64_t> window, inserted, inputBatching, indicesBatching, indexMap;
  int64_t vectorDim = 0;
  if (parser.parseLess() ||
      parseFields(parser, {{"update_window_dims", &window},
                           {"inserted_window_dims", &inserted},
                           {"input_batching_dims", &inputBatching},
                           {"scatter_indices_batching_dims", &indicesBatching},
                           {"scatter_dims_to_operand_dims", &indexMap},
                           {"index_vector_dim", nullptr, &vectorDim}}))
    return {};
  return get(parser.getContext(), window, inserted, inputBatching, indicesBatching, indexMap,
             vectorDim);
}

void ScatterDimensionNumbersAttr::print(AsmPrinter &printer) const {
  printer << '<';
  printFields(printer, {{"update_window_dims", getUpdateWindowDims()},
                        {"inserted_window_dims", getInsertedWindowDims()},
                        {"input_batching_dims", getInputBatchingDims()},
                        {"scatter_indices_batching_dims", getScatterIndicesBatchingDims()},
                        {"scatter_dims_to_operand_dims", getScatterDimsToOperandDims()},
                        {"index_vector_dim", {}, getIndexVectorDim()}});
}

Attribute ResultAccuracyAttr::parse(AsmParser &parser, Type) {
  SMLoc location = parser.getCurrentLocation();
  double atol = 0, rtol = 0;
  int64_t ulps = 0;
  ResultAccuracyModeAttr mode;
  auto failsAt = [&](StringRef name, function_ref<ParseResult()> parseValue) {
    return succeeded(parser.parseOptionalKeyword(name)) &&
           (parser.parseEqual() || parseValue() || parser.parseComma());
  };
  if (parser.parseLess() || failsAt("atol", [&] { return parser.parseFloat(atol); }) ||
      failsAt("rtol", [&] { return parser.parseFloat(rtol); }) ||
      failsAt("ulps", [&] { return parser.parseInteger(ulps); }) || parser.parseKeyword("mode") ||
      parser.parseEqual() || parser.parseAttribute(mode) || parser.parseGreater())
    return {};
  return parser.getChecked<ResultAccuracyAttr>(location, parser.getContext(), APFloat(atol),
                                               APFloat(rtol), ulps, mode);
}

void ResultAccuracyAttr::print(AsmPrinter &printer) const {
  printer << '<';
  if (!getAtol().isZero())
    printer << "atol = " << getAtol() << ", ";
  if (!getRtol().isZero())
    printer << "rtol = " << getRtol() << ", ";
  if (getUlps() != 0)
    printer << "ulps = " << getUlps() << ", ";
  printer << "mode = " << getMode() << '>';
}

// NOLINTBEGIN(performance-unnecessary-value-param): the signature is generated.
LogicalResult ResultAccuracyAttr::verify(function_ref<InFlightDiagnostic()> emitError, APFloat atol,
                                         APFloat rtol, int64_t ulps, ResultAccuracyModeAttr mode) {
  // NOLINTEND(performance-unnecessary-value-param)
  if (atol.isNegative() || rtol.isNegative() || ulps < 0)
    return emitError() << "atol, rtol and ulps must not be negative";
  bool hasTolerance = !atol.isZero() || !rtol.isZero() || ulps != 0;
  if (!hasTolerance || mode.getValue() == ResultAccuracyMode::TOLERANCE)
    return success();
  return emitError() << "mode " << stringifyResultAccuracyMode(mode.getValue())
                     << " takes no atol, rtol or ulps";
}

LogicalResult ReplicaGroupMeshAxesAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                               Attribute mesh, ArrayAttr axes) {
  if (isa<FlatSymbolRefAttr>(mesh))
    return success();
  auto given = dyn_cast<MeshAttr>(mesh);
  if (!given)
    return emitError() << "mesh must be a mesh or the name of one, but is " << mesh;
  llvm::SmallDenseSet<StringRef> names;
  for (MeshAxisAttr axis : given.getAxes())
    names.insert(axis.getName());
  for (Attribute axis : axes)
    if (!isa<AxisRefAttr>(axis) || !names.contains(cast<AxisRefAttr>(axis).getName()))
      return emitError() << axis << " is no axis of the mesh";
  return success();
}

} // namespace mlir::stablehlo
