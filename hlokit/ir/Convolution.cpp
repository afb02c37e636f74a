#include "hlokit/ir/Convolution.h"

#include "hlokit/ir/Constants.h"
#include "hlokit/ir/Contraction.h"
#include "hlokit/ir/Families.h"
#include "hlokit/ir/Quantization.h"
#include "hlokit/ir/Window.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::stablehlo {
namespace {

constexpr ProductConstraints kQuantizedConvolution{"C28", "C31", "C32", "C33", "C34"};

LogicalResult checkLayout(const Rules &rules, Constraint count, Constraint valid,
                          const std::string &tensor, ArrayRef<int64_t> spatial,
                          ArrayRef<int64_t> others, int64_t rank) {
  HLOKIT_TRY(rules.count(count, tensor + "_spatial_dimensions", spatial.size(), rank - 2));
  SmallVector<int64_t> all = joined(others, spatial);
  HLOKIT_TRY(rules.inRange(valid, "the " + tensor + " layout", all, rank));
  return rules.unique(valid, "the " + tensor + " layout", all);
}

LogicalResult checkLayouts(const Rules &rules, ConvDimensionNumbersAttr dims, int64_t rank) {
  HLOKIT_TRY(checkLayout(rules, "C12", "C13", "input", dims.getInputSpatialDimensions(),
                         {dims.getInputBatchDimension(), dims.getInputFeatureDimension()}, rank));
  HLOKIT_TRY(checkLayout(
      rules, "C17", "C18", "kernel", dims.getKernelSpatialDimensions(),
      {dims.getKernelInputFeatureDimension(), dims.getKernelOutputFeatureDimension()}, rank));
  return checkLayout(rules, "C19", "C20", "output", dims.getOutputSpatialDimensions(),
                     {dims.getOutputBatchDimension(), dims.getOutputFeatureDimension()}, rank);
}

LogicalResult checkGroups(const Rules &rules, ArrayRef<Extent> lhs, ArrayRef<Extent> rhs,
                          ConvDimensionNumbersAttr dims, int64_t featureGroups,
                          int64_t batchGroups) {
  HLOKIT_TRY(rules.atLeast("C21", "feature_group_count", featureGroups, 1));
  HLOKIT_TRY(rules.atLeast("C22", "batch_group_count", batchGroups, 1));
  if (featureGroups > 1 && batchGroups > 1)
    return rules.broken("C23", "feature_group_count or batch_group_count must be 1, but they are ",
                        featureGroups, " and ", batchGroups);
  auto checkSplit = [&](Constraint constraint, StringRef what, Extent extent, int64_t groups) {
    if (!extent.isStatic() || extent.size % groups == 0)
      return success();
    return rules.broken(constraint, what, " of size ", extent, " cannot be split into ", groups,
                        " groups");
  };
  Extent features = lhs[dims.getInputFeatureDimension()];
  Extent outputs = rhs[dims.getKernelOutputFeatureDimension()];
  HLOKIT_TRY(checkSplit("C10", "the batch", lhs[dims.getInputBatchDimension()], batchGroups));
  HLOKIT_TRY(checkSplit("C11", "the input features", features, featureGroups));
  HLOKIT_TRY(checkSplit("C15", "the output features", outputs, batchGroups));
  HLOKIT_TRY(checkSplit("C16", "the output features", outputs, featureGroups));
  Extent taken = rhs[dims.getKernelInputFeatureDimension()];
  if (!features.isStatic() || areCompatible(taken, Extent(features.size / featureGroups)))
    return success();
  return rules.broken("C14", "the kernel takes ", taken, " input features, but a group has ",
                      features.size / featureGroups);
}

template <typename Adaptor>
FailureOr<Extents> extentsWithPadding(const Rules &rules, Adaptor op,
                                      DenseIntElementsAttr padding) {
  Extents lhs = extentsOf(op.getLhs()), rhs = extentsOf(op.getRhs());
  int64_t rank = lhs.size();
  if (rank < 2 || rhs.size() != rank)
    return rules.broken("C1", "lhs and rhs must have one rank of at least 2, but have ", rank,
                        " and ", rhs.size());
  ConvDimensionNumbersAttr dims = op.getDimensionNumbers();
  int64_t batchGroups = op.getBatchGroupCount();
  HLOKIT_TRY(checkLayouts(rules, dims, rank));
  HLOKIT_TRY(checkGroups(rules, lhs, rhs, dims, op.getFeatureGroupCount(), batchGroups));
  auto window = readWindow(rules, rank - 2,
                           {{"window_strides", op.getWindowStrides(), "C2", "C3"},
                            {"lhs_dilation", op.getLhsDilation(), "C5", "C6"},
                            {"rhs_dilation", op.getRhsDilation(), "C7", "C8"},
                            padding,
                            "C4"});
  HLOKIT_TRY(window);
  if (auto reversal = op.getWindowReversal(); reversal && !reversal->empty())
    HLOKIT_TRY(rules.count("C9", "window_reversal", reversal->size(), rank - 2));

  Extents result(rank);
  if (Extent batch = lhs[dims.getInputBatchDimension()]; batch.limit() != kDynamic)
    result[dims.getOutputBatchDimension()] = batch.withLimit(batch.limit() / batchGroups);
  result[dims.getOutputFeatureDimension()] = rhs[dims.getKernelOutputFeatureDimension()];
  for (auto [slide, input, kernel, output] :
       llvm::zip(*window, dims.getInputSpatialDimensions(), dims.getKernelSpatialDimensions(),
                 dims.getOutputSpatialDimensions())) {
    FailureOr<Extent> count = countWindows(rules, "C25", lhs[input], rhs[kernel].size, slide);
    HLOKIT_TRY(count);
    result[output] = *count;
  }
  return result;
}

LogicalResult checkQuantizedAlong(const Rules &rules, Constraint constraint, StringRef what,
                                  Type type, int64_t features) {
  auto perAxis = perAxisElement(type);
  if (!perAxis || perAxis.getQuantizedDimension() == features)
    return success();
  return rules.broken(constraint, what, " must be quantized along its output features, dimension ",
                      features, ", but is along ", perAxis.getQuantizedDimension());
}

// The result's element type is free, as producers use it to ask for a wider accumulator.
LogicalResult checkElements(const Rules &rules, Type lhs, Type rhs, Type result,
                            ConvDimensionNumbersAttr dims) {
  HLOKIT_TRY(checkQuantizedProduct(rules, kQuantizedConvolution, lhs, rhs, result));
  HLOKIT_TRY(checkQuantizedAlong(rules, "C29", "rhs", rhs, dims.getKernelOutputFeatureDimension()));
  HLOKIT_TRY(
      checkQuantizedAlong(rules, "C30", "the result", result, dims.getOutputFeatureDimension()));
  auto isFloat8 = [](Type side) {
    return elementKind(side) == Elements::Float && elementBits(side) == 8;
  };
  if (isQuantized(rhs) || (isFloat8(lhs) && isFloat8(rhs)))
    return success();
  return rules.sameElement("C27", "lhs and rhs", {lhs, rhs});
}

template <typename OpType>
LogicalResult verifyConvolution(OpType op) {
  Rules rules(op);
  FailureOr<Extents> extents = convolutionExtents(rules, typename OpType::Adaptor(op));
  HLOKIT_TRY(extents);
  HLOKIT_TRY(checkPrecisions(rules, "C24", op.getPrecisionConfigAttr()));
  bool hasRank = op.getType().getRank() == extents->size();
  HLOKIT_TRY(rules.resultShape(hasRank ? "C25" : "C26", op.getType(), *extents));
  return checkElements(rules, op.getLhs().getType(), op.getRhs().getType(), op.getType(),
                       op.getDimensionNumbers());
}

/// `[[1, 2], [3, 4]]`
ParseResult parsePadding(OpAsmParser &parser, DenseIntElementsAttr &padding) {
  SmallVector<int64_t> amounts;
  HLOKIT_TRY(parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&]() -> ParseResult {
    SMLoc location = parser.getCurrentLocation();
    FailureOr<SmallVector<int64_t>> pair = parseIntegerList(parser);
    HLOKIT_TRY(pair);
    if (pair->size() != 2)
      return parser.emitError(location, "needs a low and a high padding, but has ") << pair->size();
    amounts.append(*pair);
    return success();
  }));
  int64_t rank = amounts.size() / 2;
  padding = DenseIntElementsAttr::get(
      RankedTensorType::get({rank, 2}, parser.getBuilder().getI64Type()), amounts);
  return success();
}

} // namespace

FailureOr<Extents> convolutionExtents(const Rules &rules, ConvolutionOp::Adaptor op) {
  return extentsWithPadding(rules, op, op.getPaddingAttr());
}

FailureOr<Extents> convolutionExtents(const Rules &rules, DynamicConvOp::Adaptor op) {
  RankedTensorType type = tensorType(op.getPadding());
  ArrayRef<int64_t> spatial = op.getDimensionNumbers().getOutputSpatialDimensions();
  int64_t count = tensorType(op.getLhs()).getRank() - 2;
  if (count >= 0 && type.getShape() != ArrayRef<int64_t>{count, 2})
    return rules.broken("C4", "padding must have shape [", count, ", 2], but is ", type);
  DenseIntElementsAttr padding;
  if (auto amounts = constantIntegers(op.getPadding()))
    padding = DenseIntElementsAttr::get(
        RankedTensorType::get(type.getShape(), IntegerType::get(type.getContext(), 64)), *amounts);
  FailureOr<Extents> extents = extentsWithPadding(rules, op, padding);
  HLOKIT_TRY(extents);
  if (!padding)
    for (int64_t dim : spatial)
      (*extents)[dim] = {};
  return extents;
}

LogicalResult ConvolutionOp::verify() { return verifyConvolution(*this); }
LogicalResult DynamicConvOp::verify() { return verifyConvolution(*this); }

ParseResult parseConvWindow(OpAsmParser &parser, DenseI64ArrayAttr &strides,
                            DenseIntElementsAttr &padding, DenseI64ArrayAttr &lhsDilation,
                            DenseI64ArrayAttr &rhsDilation, DenseBoolArrayAttr &reversal) {
  SmallVector<StringRef, 5> unseen{"stride", "pad", "lhs_dilate", "rhs_dilate", "reverse"};
  do {
    SMLoc location = parser.getCurrentLocation();
    StringRef name;
    if (failed(parser.parseOptionalKeyword(&name)))
      return success();
    if (!llvm::is_contained(unseen, name))
      return parser.emitError(location, "a window takes stride, pad, lhs_dilate, rhs_dilate and "
                                        "reverse once each, but has '" +
                                            name + "'");
    llvm::erase(unseen, name);
    HLOKIT_TRY(parser.parseEqual());
    if (name == "pad") {
      HLOKIT_TRY(parsePadding(parser, padding));
      continue;
    }
    FailureOr<SmallVector<int64_t>> values = parseIntegerList(parser);
    HLOKIT_TRY(values);
    if (name == "reverse")
      reversal = parser.getBuilder().getDenseBoolArrayAttr(
          llvm::map_to_vector(*values, [](int64_t value) { return value != 0; }));
    else
      (name == "stride"       ? strides
       : name == "lhs_dilate" ? lhsDilation
                              : rhsDilation) = parser.getBuilder().getDenseI64ArrayAttr(*values);
  } while (succeeded(parser.parseOptionalComma()));
  return success();
}

void printConvWindow(OpAsmPrinter &printer, Operation *, DenseI64ArrayAttr strides,
                     DenseIntElementsAttr padding, DenseI64ArrayAttr lhsDilation,
                     DenseI64ArrayAttr rhsDilation, DenseBoolArrayAttr reversal) {
  llvm::ListSeparator separator;
  auto printList = [&](StringRef name, auto list) {
    if (!list)
      return;
    printer << StringRef(separator) << name << " = ";
    list.print(printer);
  };
  printList("stride", strides);
  if (padding) {
    auto amounts = llvm::to_vector(padding.getValues<int64_t>());
    printer << StringRef(separator) << "pad = [";
    llvm::interleaveComma(llvm::seq(amounts.size() / 2), printer, [&](size_t dim) {
      printIntegerList(printer, ArrayRef(amounts).slice(2 * dim, 2));
    });
    printer << ']';
  }
  printList("lhs_dilate", lhsDilation);
  printList("rhs_dilate", rhsDilation);
  printList("reverse", reversal);
}

} // namespace mlir::stablehlo
