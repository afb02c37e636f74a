// The text of meshes, axes and shardings.

#include "hlokit/sdy/Families.h"
#include "hlokit/sdy/Lists.h"
#include "hlokit/sdy/Meshes.h"

namespace mlir::sdy {
namespace {

/// `@mesh` or `mesh<["x"=2]>`
Attribute parseMeshOrName(AsmParser &parser) {
  if (MeshAttr mesh; succeeded(parser.parseOptionalKeyword(MeshAttr::getMnemonic())))
    return parser.parseCustomAttributeWithFallback(mesh) ? nullptr : mesh;
  FlatSymbolRefAttr name;
  return parser.parseAttribute(name) ? nullptr : name;
}

/// What follows `unreduced`: `={"x"}` or `=max{"x"}`
ParseResult parseUnreduced(AsmParser &parser, SmallVectorImpl<AxisRefAttr> &axes,
                           ReductionOp &reduction) {
  StringRef word;
  if (succeeded(parser.parseOptionalEqual()) &&
      succeeded(parser.parseOptionalKeyword(&word, {"sum", "max", "min"})))
    reduction = symbolizeReductionOp(word).value_or(reduction);
  return parseList(parser, Brackets::Braces, axes);
}

} // namespace

Attribute MeshAxisAttr::parse(AsmParser &parser, Type) {
  SMLoc start = parser.getCurrentLocation();
  std::string name;
  int64_t size;
  if (parser.parseString(&name) || parser.parseEqual() || parser.parseInteger(size))
    return {};
  return parser.getChecked<MeshAxisAttr>(start, parser.getContext(), StringRef(name), size);
}

void MeshAxisAttr::print(AsmPrinter &printer) const {
  printer.printString(getName());
  printer << '=' << getSize();
}

Attribute MeshAttr::parse(AsmParser &parser, Type) {
  SMLoc start = parser.getCurrentLocation();
  SmallVector<MeshAxisAttr> axes;
  FailureOr<SmallVector<int64_t>> ids = SmallVector<int64_t>();
  if (parser.parseLess() || parseList(parser, Brackets::Square, axes))
    return {};
  if (succeeded(parser.parseOptionalComma())) {
    if (parser.parseKeyword("device_ids") || parser.parseEqual())
      return {};
    ids = stablehlo::parseIntegerList(parser);
  }
  if (failed(ids) || parser.parseGreater())
    return {};
  return makeMesh([&] { return parser.emitError(start); }, parser.getContext(), axes, *ids);
}

void MeshAttr::print(AsmPrinter &printer) const {
  printList(printer << '<', "[]", getAxes());
  if (!getDeviceIds().empty())
    stablehlo::printIntegerList(printer << ", device_ids=", getDeviceIds());
  printer << '>';
}

Attribute SubAxisInfoAttr::parse(AsmParser &parser, Type) {
  int64_t before, size;
  if (parser.parseLParen() || parser.parseInteger(before) || parser.parseRParen() ||
      parser.parseInteger(size))
    return {};
  return get(parser.getContext(), before, size);
}

void SubAxisInfoAttr::print(AsmPrinter &printer) const {
  printer << '(' << getPreSize() << ')' << getSize();
}

Attribute AxisRefAttr::parse(AsmParser &parser, Type) {
  std::string name;
  SubAxisInfoAttr part;
  if (parser.parseString(&name) ||
      (succeeded(parser.parseOptionalColon()) && parser.parseCustomAttributeWithFallback(part)))
    return {};
  return get(parser.getContext(), name, part);
}

void AxisRefAttr::print(AsmPrinter &printer) const {
  printer.printString(getName());
  if (getSubAxisInfo())
    getSubAxisInfo().print(printer << ':');
}

Attribute ManualAxesAttr::parse(AsmParser &parser, Type) {
  return parseListAttribute<ManualAxesAttr, StringAttr>(parser, Brackets::Braces);
}

void ManualAxesAttr::print(AsmPrinter &printer) const {
  llvm::interleaveComma(getValue(), printer << '{');
  printer << '}';
}

Attribute AxisRefListAttr::parse(AsmParser &parser, Type) {
  return parseListAttribute<AxisRefListAttr, AxisRefAttr>(parser, Brackets::Braces);
}

void AxisRefListAttr::print(AsmPrinter &printer) const { printList(printer, "{}", getValue()); }

Attribute ListOfAxisRefListsAttr::parse(AsmParser &parser, Type) {
  return parseListAttribute<ListOfAxisRefListsAttr, AxisRefListAttr>(parser, Brackets::Square);
}

void ListOfAxisRefListsAttr::print(AsmPrinter &printer) const {
  printList(printer, "[]", getValue());
}

Attribute AllToAllParamAttr::parse(AsmParser &parser, Type) {
  SmallVector<AxisRefAttr> axes;
  int64_t from, to;
  if (parseList(parser, Brackets::Braces, axes) || parser.parseColon() ||
      parser.parseInteger(from) || parser.parseArrow() || parser.parseInteger(to))
    return {};
  return get(parser.getContext(), axes, from, to);
}

void AllToAllParamAttr::print(AsmPrinter &printer) const {
  printList(printer, "{}", getAxes());
  printer << ": " << getSrcDim() << "->" << getTgtDim();
}

Attribute AllToAllParamListAttr::parse(AsmParser &parser, Type) {
  return parseListAttribute<AllToAllParamListAttr, AllToAllParamAttr>(parser, Brackets::Square);
}

void AllToAllParamListAttr::print(AsmPrinter &printer) const {
  printList(printer, "[]", getValue());
}

Attribute DimensionShardingAttr::parse(AsmParser &parser, Type) {
  SmallVector<AxisRefAttr> axes;
  bool isOpen = false;
  if (parser.parseCommaSeparatedList(Brackets::Braces, [&]() -> ParseResult {
        if (isOpen)
          return parser.emitError(parser.getCurrentLocation(), "nothing can follow '?'");
        isOpen = succeeded(parser.parseOptionalQuestion());
        return isOpen ? success() : parser.parseCustomAttributeWithFallback(axes.emplace_back());
      }))
    return {};
  SMLoc end = parser.getCurrentLocation();
  StringRef word;
  if (failed(parser.parseOptionalKeyword(&word)))
    return get(parser.getContext(), axes, !isOpen);
  int64_t priority;
  if (word.drop_front().getAsInteger(10, priority) || word != "p" + std::to_string(priority))
    return parser.emitError(end, "expected a priority such as p0 or p1, not '") << word << "'",
           Attribute();
  return get(parser.getContext(), axes, !isOpen, priority);
}

void DimensionShardingAttr::print(AsmPrinter &printer) const {
  printer << '{';
  llvm::interleaveComma(getAxes(), printer, [&](AxisRefAttr axis) { axis.print(printer); });
  printer << (getIsClosed() ? "}" : getAxes().empty() ? "?}" : ", ?}");
  if (std::optional<int64_t> priority = getPriority())
    printer << 'p' << *priority;
}

Attribute TensorShardingAttr::parse(AsmParser &parser, Type) {
  if (parser.parseLess())
    return {};
  Attribute mesh = parseMeshOrName(parser);
  SmallVector<DimensionShardingAttr> dimensions;
  if (!mesh || parser.parseComma() || parseList(parser, Brackets::Square, dimensions))
    return {};
  SmallVector<AxisRefAttr> replicated, unreduced;
  ReductionOp reduction = ReductionOp::SUM;
  auto parseExtra = [&]() -> ParseResult {
    if (replicated.empty() && succeeded(parser.parseOptionalKeyword("replicated")))
      return failure(parser.parseEqual() || parseList(parser, Brackets::Braces, replicated));
    if (unreduced.empty() && succeeded(parser.parseOptionalKeyword("unreduced")))
      return parseUnreduced(parser, unreduced, reduction);
    return parser.emitError(parser.getCurrentLocation(),
                            "expected 'replicated' or 'unreduced', each at most once");
  };
  if ((succeeded(parser.parseOptionalComma()) && parser.parseCommaSeparatedList(parseExtra)) ||
      parser.parseGreater())
    return {};
  return get(parser.getContext(), mesh, dimensions, replicated, unreduced,
             unreduced.empty() ? ReductionOp::SUM : reduction);
}

void TensorShardingAttr::print(AsmPrinter &printer) const {
  if (auto mesh = dyn_cast<MeshAttr>(getMeshOrRef()))
    mesh.print(printer << "<mesh");
  else
    printer << '<' << getMeshOrRef();
  printList(printer << ", ", "[]", getDimShardings());
  if (!getReplicatedAxes().empty())
    printList(printer << ", replicated=", "{}", getReplicatedAxes());
  if (!getUnreducedAxes().empty()) {
    printer << ", unreduced=";
    if (getReductionOp() != ReductionOp::SUM)
      printer << stringifyReductionOp(getReductionOp());
    printList(printer, "{}", getUnreducedAxes());
  }
  printer << '>';
}

ParseResult parseShardings(AsmParser &parser, TensorShardingPerValueAttr &shardings) {
  shardings = cast_if_present<TensorShardingPerValueAttr>(
      parseListAttribute<TensorShardingPerValueAttr, TensorShardingAttr>(parser, Brackets::Square));
  return failure(!shardings);
}

void printShardings(AsmPrinter &printer, Operation *, TensorShardingPerValueAttr shardings) {
  printList(printer, "[]", shardings.getShardings());
}

Attribute TensorShardingPerValueAttr::parse(AsmParser &parser, Type) {
  TensorShardingPerValueAttr shardings;
  if (parser.parseLess() || parseShardings(parser, shardings) || parser.parseGreater())
    return {};
  return shardings;
}

void TensorShardingPerValueAttr::print(AsmPrinter &printer) const {
  printShardings(printer << '<', nullptr, *this);
  printer << '>';
}

} // namespace mlir::sdy
