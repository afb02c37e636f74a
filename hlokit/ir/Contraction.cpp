#include "hlokit/ir/Contraction.h"

#include "hlokit/ir/DotSides.h"
#include "hlokit/ir/Families.h"
#include "hlokit/ir/Quantization.h"
#include "hlokit/ir/ResultShapes.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::stablehlo {
namespace {

constexpr ProductConstraints kQuantizedDot{"C14", "C17", "C18", "C19", "C20"};

Extents picked(ArrayRef<Extent> extents, ArrayRef<int64_t> dims) {
  return llvm::map_to_vector<6>(dims, [&](int64_t dim) { return extents[dim]; });
}

LogicalResult checkQuantizedWeights(const Rules &rules, Type rhs, ArrayRef<int64_t> contracted) {
  auto perTensor = dyn_cast<quant::UniformQuantizedType>(getElementTypeOrSelf(rhs));
  auto perAxis = perAxisElement(rhs);
  if ((perTensor && perTensor.getZeroPoint() != 0) ||
      (perAxis && llvm::any_of(perAxis.getZeroPoints(), [](int64_t point) { return point != 0; })))
    return rules.broken("C15", "the zero points of rhs must be 0, but it is ", rhs);
  if (perAxis && llvm::is_contained(contracted, perAxis.getQuantizedDimension()))
    return rules.broken("C16", "rhs is quantized along dimension ", perAxis.getQuantizedDimension(),
                        ", which is contracted");
  return success();
}

/// `= [0] x [1]`
ParseResult parseDimensionPairs(AsmParser &parser, SmallVector<int64_t> &lhs,
                                SmallVector<int64_t> &rhs) {
  HLOKIT_TRY(parser.parseEqual());
  FailureOr<SmallVector<int64_t>> first = parseIntegerList(parser);
  HLOKIT_TRY(failure(failed(first) || parser.parseKeyword("x")));
  FailureOr<SmallVector<int64_t>> second = parseIntegerList(parser);
  HLOKIT_TRY(second);
  lhs = std::move(*first);
  rhs = std::move(*second);
  return success();
}

void printDimensionPairs(AsmPrinter &printer, ArrayRef<int64_t> lhs, ArrayRef<int64_t> rhs) {
  printer << " = ";
  printIntegerList(printer, lhs);
  printer << " x ";
  printIntegerList(printer, rhs);
}

/// `= [DEFAULT, HIGH]`
ParseResult parsePrecisionList(AsmParser &parser, ArrayAttr &precisions) {
  SmallVector<Attribute, 2> entries;
  HLOKIT_TRY(parser.parseEqual());
  HLOKIT_TRY(parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
    entries.push_back(PrecisionAttr::parse(parser, {}));
    return failure(!entries.back());
  }));
  precisions = parser.getBuilder().getArrayAttr(entries);
  return success();
}

} // namespace

LogicalResult checkPrecisions(const Rules &rules, Constraint constraint, ArrayAttr precisions) {
  // Producers leave out trailing entries.
  if (!precisions || precisions.size() <= 2)
    return success();
  return rules.count(constraint, "precision_config", precisions.size(), 2);
}

FailureOr<Extents> dotGeneralExtents(const Rules &rules, ArrayRef<Extent> lhs, ArrayRef<Extent> rhs,
                                     DotDimensionNumbersAttr dims) {
  ArrayRef<int64_t> lhsBatch = dims.getLhsBatchingDimensions();
  ArrayRef<int64_t> rhsBatch = dims.getRhsBatchingDimensions();
  ArrayRef<int64_t> lhsSummed = dims.getLhsContractingDimensions();
  ArrayRef<int64_t> rhsSummed = dims.getRhsContractingDimensions();
  SmallVector<int64_t> lhsNamed = joined(lhsBatch, lhsSummed);
  SmallVector<int64_t> rhsNamed = joined(rhsBatch, rhsSummed);
  HLOKIT_TRY(rules.count("C1", "rhs_batching_dimensions", rhsBatch.size(), lhsBatch.size()));
  HLOKIT_TRY(rules.count("C2", "rhs_contracting_dimensions", rhsSummed.size(), lhsSummed.size()));
  HLOKIT_TRY(rules.unique("C3", "the batching and contracting dimensions of lhs", lhsNamed));
  HLOKIT_TRY(rules.unique("C4", "the batching and contracting dimensions of rhs", rhsNamed));
  HLOKIT_TRY(rules.inRange("C5", "lhs_batching_dimensions", lhsBatch, lhs.size()));
  HLOKIT_TRY(rules.inRange("C6", "lhs_contracting_dimensions", lhsSummed, lhs.size()));
  HLOKIT_TRY(rules.inRange("C7", "rhs_batching_dimensions", rhsBatch, rhs.size()));
  HLOKIT_TRY(rules.inRange("C8", "rhs_contracting_dimensions", rhsSummed, rhs.size()));

  auto checkSizes = [&](Constraint constraint, StringRef role, ArrayRef<Extent> a,
                        ArrayRef<Extent> b) {
    return areCompatible(a, b) ? success()
                               : rules.broken(constraint, "the ", role, " sizes must be equal, ",
                                              "but are ", a, " in lhs and ", b, " in rhs");
  };
  Extents result = picked(lhs, lhsBatch);
  HLOKIT_TRY(checkSizes("C9", "batching", result, picked(rhs, rhsBatch)));
  HLOKIT_TRY(checkSizes("C10", "contracting", picked(lhs, lhsSummed), picked(rhs, rhsSummed)));
  for (auto [extent, dim] : llvm::zip(result, rhsBatch))
    extent = mostSpecific(extent, rhs[dim]);
  result.append(withoutDimensions(lhs, lhsNamed));
  result.append(withoutDimensions(rhs, rhsNamed));
  return result;
}

FailureOr<Extents> dotGeneralExtents(DotGeneralOp op) {
  auto [lhs, rhs] = sidesOf(op);
  return dotGeneralExtents(Rules(op), lhs.denseExtents(), rhs.denseExtents(),
                           op.getDotDimensionNumbers());
}

Extents dotExtents(DotOp op) {
  Extents extents = extentsOf(op.getLhs());
  extents.pop_back();
  llvm::append_range(extents, llvm::drop_begin(extentsOf(op.getRhs())));
  return extents;
}

/// Letters name sizes. One that is broadcast, or a configuration with an ellipsis, tells nothing.
Extents einsumExtents(StringRef configuration, ValueRange operands) {
  auto [inputs, output] = configuration.split("->");
  llvm::SmallDenseMap<char, Extent> sizes;
  for (auto [letters, operand] :
       llvm::zip(SmallVector<StringRef>(llvm::split(inputs, ',')), operands))
    for (auto [letter, extent] : llvm::zip(letters, extentsOf(operand)))
      if (auto [known, isNew] = sizes.try_emplace(letter, extent); known->second.size == 1)
        known->second = extent;
  if (configuration.contains('.') || configuration.contains(' '))
    return {};
  return llvm::map_to_vector<6>(output, [&](char letter) { return sizes.lookup(letter); });
}

LogicalResult DotOp::verify() {
  Rules rules(*this);
  Extents lhs = extentsOf(getLhs()), rhs = extentsOf(getRhs());
  if (lhs.empty() || lhs.size() > 2 || rhs.empty() || rhs.size() > 2)
    return rules.broken("", "the operands must be vectors or matrices, but are ",
                        TypeRange(getOperands()));
  if (!areCompatible(lhs.back(), rhs.front()))
    return rules.broken("", "the contracted sizes must be equal, but are ", lhs.back(), " and ",
                        rhs.front());
  HLOKIT_TRY(checkPrecisions(rules, "", getPrecisionConfigAttr()));
  return rules.resultShape("", getType(), dotExtents(*this));
}

// C13 is not checked: JAX multiplies operands of different element types.
LogicalResult DotGeneralOp::verify() {
  Rules rules(*this);
  DotDimensionNumbersAttr dims = getDotDimensionNumbers();
  HLOKIT_TRY(verifyScalingAndSparsity(*this));
  FailureOr<Extents> extents = dotGeneralExtents(*this);
  HLOKIT_TRY(extents);
  HLOKIT_TRY(rules.resultShape("C12", getType(), *extents));
  ArrayAttr precisions = getPrecisionConfigAttr();
  HLOKIT_TRY(checkPrecisions(rules, "C11", precisions));
  if (getAlgorithmAttr() && precisions)
    for (PrecisionAttr precision : precisions.getAsRange<PrecisionAttr>())
      if (precision.getValue() != Precision::DEFAULT)
        return rules.broken("C21", "with an algorithm the precision must be DEFAULT, but is ",
                            stringifyPrecision(precision.getValue()));
  Type rhs = getRhs().getType();
  HLOKIT_TRY(checkQuantizedProduct(rules, kQuantizedDot, getLhs().getType(), rhs, getType()));
  return checkQuantizedWeights(rules, rhs, dims.getRhsContractingDimensions());
}

ParseResult parseDotDimensions(OpAsmParser &parser, DotDimensionNumbersAttr &dims) {
  SmallVector<int64_t> lhsBatch, rhsBatch, lhsSummed, rhsSummed;
  if (succeeded(parser.parseOptionalKeyword("batching_dims")))
    HLOKIT_TRY(failure(parseDimensionPairs(parser, lhsBatch, rhsBatch) || parser.parseComma()));
  HLOKIT_TRY(parser.parseKeyword("contracting_dims"));
  HLOKIT_TRY(parseDimensionPairs(parser, lhsSummed, rhsSummed));
  dims =
      DotDimensionNumbersAttr::get(parser.getContext(), lhsBatch, rhsBatch, lhsSummed, rhsSummed);
  return success();
}

void printDotDimensions(OpAsmPrinter &printer, Operation *, DotDimensionNumbersAttr dims) {
  if (!dims.getLhsBatchingDimensions().empty()) {
    printer << "batching_dims";
    printDimensionPairs(printer, dims.getLhsBatchingDimensions(), dims.getRhsBatchingDimensions());
    printer << ", ";
  }
  printer << "contracting_dims";
  printDimensionPairs(printer, dims.getLhsContractingDimensions(),
                      dims.getRhsContractingDimensions());
}

ParseResult parsePrecisions(OpAsmParser &parser, ArrayAttr &precisions) {
  return failure(succeeded(parser.parseOptionalComma()) &&
                 (parser.parseKeyword("precision") || parsePrecisionList(parser, precisions)));
}

ParseResult parsePrecisions(OpAsmParser &parser, ArrayAttr &precisions,
                            DotAlgorithmAttr &algorithm) {
  if (failed(parser.parseOptionalComma()))
    return success();
  if (succeeded(parser.parseOptionalKeyword("precision"))) {
    HLOKIT_TRY(parsePrecisionList(parser, precisions));
    if (failed(parser.parseOptionalComma()))
      return success();
  }
  return failure(parser.parseKeyword("algorithm") || parser.parseEqual() ||
                 parser.parseCustomAttributeWithFallback(algorithm));
}

void printPrecisions(OpAsmPrinter &printer, Operation *, ArrayAttr precisions,
                     DotAlgorithmAttr algorithm) {
  if (precisions) {
    printer << ", precision = [";
    llvm::interleaveComma(
        precisions.getAsRange<PrecisionAttr>(), printer,
        [&](PrecisionAttr entry) { printer << stringifyPrecision(entry.getValue()); });
    printer << ']';
  }
  if (algorithm) {
    printer << ", algorithm = ";
    algorithm.print(printer);
  }
}

} // namespace mlir::stablehlo
