// The syntax of a convolution's dimension numbers: `[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]`.

#include "hlokit/ir/Families.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::stablehlo {
namespace {

/// The dimensions of one tensor: two with a letter for their role, and the spatial ones.
struct Layout {
  int64_t first = 0;
  int64_t second = 0;
  SmallVector<int64_t> spatial;
};

ParseResult parseLayout(AsmParser &parser, StringRef firstRole, StringRef secondRole,
                        Layout &layout) {
  SMLoc location = parser.getCurrentLocation();
  SmallVector<int64_t> firsts, seconds;
  SmallVector<std::pair<int64_t, int64_t>> spatial;
  int64_t position = 0;
  HLOKIT_TRY(parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&]() -> ParseResult {
    int64_t dim = position++, index = 0;
    if (succeeded(parser.parseOptionalKeyword(firstRole)))
      firsts.push_back(dim);
    else if (succeeded(parser.parseOptionalKeyword(secondRole)))
      seconds.push_back(dim);
    else {
      OptionalParseResult number = parser.parseOptionalInteger(index);
      if (!number.has_value())
        return parser.emitError(parser.getCurrentLocation())
               << "a dimension here is " << firstRole << ", " << secondRole << " or a number";
      HLOKIT_TRY(*number);
      spatial.emplace_back(index, dim);
    }
    return success();
  }));
  if (firsts.size() != 1 || seconds.size() != 1)
    return parser.emitError(location)
           << "the dimensions must hold " << firstRole << " and " << secondRole << " once each";
  layout = {firsts[0], seconds[0], {}};
  llvm::sort(spatial);
  for (auto [index, dim] : spatial) {
    if (index != layout.spatial.size())
      return parser.emitError(location)
             << "spatial dimensions must be numbered from 0 with no gap or repeat, but " << index
             << " stands where " << layout.spatial.size() << " is due";
    layout.spatial.push_back(dim);
  }
  return success();
}

/// The compact form of a layout; nothing if its dimensions are not a permutation.
std::optional<std::string> layoutText(int64_t first, StringRef firstRole, int64_t second,
                                      StringRef secondRole, ArrayRef<int64_t> spatial) {
  SmallVector<std::string> labels(spatial.size() + 2);
  auto place = [&](int64_t dim, std::string label) {
    if (dim >= 0 && dim < labels.size())
      labels[dim] = std::move(label);
  };
  place(first, firstRole.str());
  place(second, secondRole.str());
  for (auto [index, dim] : llvm::enumerate(spatial))
    place(dim, std::to_string(index));
  if (llvm::is_contained(labels, ""))
    return std::nullopt;
  return "[" + llvm::join(labels, ", ") + "]";
}

std::optional<std::string> compactText(ConvDimensionNumbersAttr dims) {
  auto input = layoutText(dims.getInputBatchDimension(), "b", dims.getInputFeatureDimension(), "f",
                          dims.getInputSpatialDimensions());
  auto kernel =
      layoutText(dims.getKernelInputFeatureDimension(), "i", dims.getKernelOutputFeatureDimension(),
                 "o", dims.getKernelSpatialDimensions());
  auto output = layoutText(dims.getOutputBatchDimension(), "b", dims.getOutputFeatureDimension(),
                           "f", dims.getOutputSpatialDimensions());
  if (!input || !kernel || !output)
    return std::nullopt;
  return *input + "x" + *kernel + "->" + *output;
}

ConvDimensionNumbersAttr fromLayouts(MLIRContext *context, const Layout &input,
                                     const Layout &kernel, const Layout &output) {
  return ConvDimensionNumbersAttr::get(context, input.first, input.second, input.spatial,
                                       kernel.first, kernel.second, kernel.spatial, output.first,
                                       output.second, output.spatial);
}

} // namespace

ParseResult parseConvDimensions(AsmParser &parser, ConvDimensionNumbersAttr &dims) {
  Layout input, kernel, output;
  HLOKIT_TRY(failure(parseLayout(parser, "b", "f", input) || parser.parseKeyword("x") ||
                     parseLayout(parser, "i", "o", kernel) || parser.parseArrow() ||
                     parseLayout(parser, "b", "f", output)));
  dims = fromLayouts(parser.getContext(), input, kernel, output);
  return success();
}

// A verified op's dimensions always have the compact form.
void printConvDimensions(AsmPrinter &printer, Operation *, ConvDimensionNumbersAttr dims) {
  printer << compactText(dims).value_or("");
}

Attribute ConvDimensionNumbersAttr::parse(AsmParser &parser, Type) {
  if (parser.parseLess())
    return {};
  if (failed(parser.parseOptionalKeyword("raw"))) {
    ConvDimensionNumbersAttr dims;
    return parseConvDimensions(parser, dims) || parser.parseGreater() ? nullptr : dims;
  }
  Layout input, kernel, output;
  if (parseFields(parser, {{"input_batch_dimension", nullptr, &input.first},
                           {"input_feature_dimension", nullptr, &input.second},
                           {"input_spatial_dimensions", &input.spatial},
                           {"kernel_input_feature_dimension", nullptr, &kernel.first},
                           {"kernel_output_feature_dimension", nullptr, &kernel.second},
                           {"kernel_spatial_dimensions", &kernel.spatial},
                           {"output_batch_dimension", nullptr, &output.first},
                           {"output_feature_dimension", nullptr, &output.second},
                           {"output_spatial_dimensions", &output.spatial}}))
    return {};
  return fromLayouts(parser.getContext(), input, kernel, output);
}

void ConvDimensionNumbersAttr::print(AsmPrinter &printer) const {
  if (std::optional<std::string> text = compactText(*this)) {
    printer << '<' << *text << '>';
    return;
  }
  printer << "<raw ";
  printFields(printer, {{"input_batch_dimension", {}, getInputBatchDimension()},
                        {"input_feature_dimension", {}, getInputFeatureDimension()},
                        {"input_spatial_dimensions", getInputSpatialDimensions()},
                        {"kernel_input_feature_dimension", {}, getKernelInputFeatureDimension()},
                        {"kernel_output_feature_dimension", {}, getKernelOutputFeatureDimension()},
                        {"kernel_spatial_dimensions", getKernelSpatialDimensions()},
                        {"output_batch_dimension", {}, getOutputBatchDimension()},
                        {"output_feature_dimension", {}, getOutputFeatureDimension()},
                        {"output_spatial_dimensions", getOutputSpatialDimensions()}});
}

} // namespace mlir::stablehlo
