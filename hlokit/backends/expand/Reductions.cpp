#include "hlokit/analysis/Reducers.h"
#include "hlokit/analysis/Uses.h"
#include "hlokit/backends/Layout.h"
#include "hlokit/backends/expand/Expansions.h"
#include "hlokit/rewrite/Expression.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::targets {
namespace {

/// A sum, a maximum or the like from its neutral value, in a type that kernels are written for.
bool isCommonReduction(ReduceOp reduce) {
  DenseElementsAttr start;
  TypedAttr neutral = reduce.getNumResults() == 1 ? neutralElement(reduce.getBody()) : nullptr;
  if (!neutral || !matchPattern(reduce.getInitValues()[0], m_Constant(&start)))
    return false;
  Type element = start.getElementType();
  bool isRare = isTensorOf(start.getType(), Elements::Integer) &&
                (element.isUnsignedInteger() || elementBits(element) < 32);
  return !isRare && start.getSplatValue<Attribute>() == neutral;
}

bool isUnusualReduction(Operation *op) {
  auto reduce = cast<ReduceOp>(op);
  auto worksOnTensors = [](Operation &each) {
    return each.hasTrait<Pointwise>() || isa<ConstantOp, ReturnOp>(each);
  };
  auto isScalar = [](Type type) { return isTensorOf(type, Elements::Plain, 0); };
  return !isCommonReduction(reduce) &&
         llvm::all_of(reduce.getBody().getOps(), [&](Operation &each) {
           return worksOnTensors(each) && llvm::all_of(each.getOperandTypes(), isScalar);
         });
}

/// Runs a scalar body on tensors of one shape.
Replacements applyBody(TensorBuilder &builder, Block &body, ValueRange left, ValueRange right) {
  Sizes sizes = builder.sizesOf(left[0]);
  IRMapping copies;
  copies.map(body.getArguments().take_front(left.size()), left);
  copies.map(body.getArguments().drop_front(left.size()), right);
  auto operandsOf = [&](Operation &op) {
    return llvm::map_to_vector<2>(op.getOperands(), [&](Value scalar) {
      Value value = copies.lookupOrDefault(scalar);
      return tensorType(value).getRank() == 0 ? builder.broadcast(value, sizes, {}) : value;
    });
  };
  for (Operation &op : body.without_terminator()) {
    Type type = tensorType(op.getResult(0)).clone(shapeOf(left[0]));
    Operation *copy =
        isConstant(&op) ? builder.clone(op) : copyWith(builder, &op, operandsOf(op), type);
    copies.map(op.getResult(0), copy->getResult(0));
  }
  return operandsOf(*body.getTerminator());
}

/// Each row starts with its initial value, and its halves are combined until one element is left:
/// [s, a, b, c, d] becomes [sb, ac, d], then [sbac, d], then [sbacd].
Replacements reduceByHalves(TensorBuilder &builder, Operation *op) {
  auto reduce = cast<ReduceOp>(op);
  Value first = reduce.getInputs()[0];
  int64_t length = countAlong(first, reduce.getDimensions());
  int64_t rows = tensorType(first).getNumElements() / length;
  SmallVector<int64_t> order = leadingWith(reduce.getDimensions(), tensorType(first).getRank());
  std::rotate(order.begin(), order.begin() + reduce.getDimensions().size(), order.end());

  Replacements values;
  for (auto [input, start, result] :
       llvm::zip(reduce.getInputs(), reduce.getInitValues(), op->getResults())) {
    Value parts[] = {builder.broadcast(start, {rows, 1}, {}),
                     reshaped(builder, transposed(builder, input, order), {rows, length})};
    values.push_back(
        builder.convert(builder.emit<ConcatenateOp>(parts, 1), getElementTypeOrSelf(result)));
  }
  auto columns = [&](int64_t start, int64_t count) {
    return llvm::map_to_vector(values,
                               [&](Value value) { return builder.slice(value, 1, start, count); });
  };
  for (++length; length > 1; length -= length / 2) {
    int64_t half = length / 2;
    SmallVector<Value> left = columns(0, half), right = columns(half, half);
    Replacements combined = applyBody(builder, reduce.getBody().front(), left, right);
    if (length % 2 != 0)
      for (auto [value, last] : llvm::zip(combined, columns(length - 1, 1)))
        value = builder.emit<ConcatenateOp>(ValueRange{value, last}, 1);
    values = combined;
  }
  for (Value &value : values)
    value = reshaped(builder, value, shapeOf(op->getResult(0)));
  return values;
}

constexpr NamedExpansion kReduction = {"unusual_reduction",
                                       {"stablehlo.reduce", isUnusualReduction, reduceByHalves}};

} // namespace

TypedAttr neutralElement(Region &region) {
  Type element = getElementTypeOrSelf(region.getArgument(0));
  std::optional<Reducer> reducer = recognizeReducer(region);
  if (!reducer || !element.isIntOrFloat() || reducer == Reducer::Xor)
    return nullptr;
  bool isMaximum = reducer == Reducer::Maximum, isMinimum = reducer == Reducer::Minimum;
  if (isa<FloatType>(element))
    return FloatAttr::get(element, isMaximum   ? -expr::kInfinity
                                   : isMinimum ? expr::kInfinity
                                               : double(reducer == Reducer::Multiply));
  unsigned width = element.getIntOrFloatBitWidth();
  bool isUnsigned = element.isUnsignedInteger() || width == 1;
  APInt value(width, reducer == Reducer::Multiply ? 1 : 0);
  if (isMaximum || isMinimum)
    value = (isMaximum ? APSInt::getMinValue : APSInt::getMaxValue)(width, isUnsigned);
  return IntegerAttr::get(element, reducer == Reducer::And ? APInt::getAllOnes(width) : value);
}

ArrayRef<NamedExpansion> reductionExpansions() { return kReduction; }

} // namespace hlokit::targets
