// A region that only compares and selects can tell nothing of its arguments but their order. So
// trying it on one example of each order shows what it does on all: if it takes the left pair of
// (1, 0) and (NaN, 0), and the right pair of (0, 1) and (0, NaN), it is an argmax.

#include "hlokit/interpreter/ops/ArgExtremes.h"

#include "hlokit/ir/Ops.h"
#include "hlokit/kernels/Offsets.h"
#include "hlokit/kernels/Ordering.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

/// An argument of the region, or else a boolean.
struct Example {
  bool isArgument() const { return argument >= 0; }
  bool isIndex() const { return argument % 2 == 1; }

  double number;
  int argument = -1;
};

bool holds(ComparisonDirection direction, double a, double b) {
  using enum ComparisonDirection;
  return direction == NE ? a != b
                         : (a < b && (direction == LT || direction == LE)) ||
                               (a > b && (direction == GT || direction == GE)) ||
                               (a == b && (direction == EQ || direction == LE || direction == GE));
}

std::optional<Example> applyToExamples(Operation *op, ArrayRef<Example> in) {
  if (isa<SelectOp>(op) && !in[0].isArgument())
    return in[0].number ? in[1] : in[2];
  if (isa<AndOp, OrOp>(op) && !in[0].isArgument() && !in[1].isArgument())
    return Example{isa<AndOp>(op) ? in[0].number * in[1].number
                                  : std::max(in[0].number, in[1].number)};
  if (isa<MinOp, MaxOp>(op) && in[0].isIndex() && in[1].isIndex())
    return (in[0].number < in[1].number) == isa<MinOp>(op) ? in[0] : in[1];
  auto compare = dyn_cast<CompareOp>(op);
  if (!compare || !in[0].isArgument() || in[0].argument % 2 != in[1].argument % 2 ||
      compare.getCompareType() == ComparisonType::TOTALORDER ||
      compare.getCompareType() == ComparisonType::WEAKORDER)
    return std::nullopt;
  return Example{double(holds(compare.getComparisonDirection(), in[0].number, in[1].number))};
}

/// The arguments that the region returns as its value and its index, or negative ones.
std::pair<int, int> choiceOf(Block &reducer, double left, double right) {
  llvm::SmallDenseMap<Value, Example, 16> examples;
  for (auto [i, number] : llvm::enumerate(std::array{left, 0., right, 1.}))
    examples[reducer.getArgument(i)] = {number, int(i)};
  for (Operation &op : reducer) {
    SmallVector<Example, 3> operands;
    for (Value operand : op.getOperands()) {
      if (!examples.contains(operand))
        return {-1, -1};
      operands.push_back(examples[operand]);
    }
    if (&op == &reducer.back())
      return {operands[0].argument, operands[1].argument};
    std::optional<Example> result = applyToExamples(&op, operands);
    if (!result)
      break;
    examples[op.getResult(0)] = *result;
  }
  return {-1, -1};
}

/// Whether every row along `dimension` is the same ascending one.
bool ascends(const Tensor &indices, int64_t dimension) {
  for (int64_t d = 0; d < indices.rank(); ++d)
    if (indices.shape[d] > 1 && indices.strides[d] != (d == dimension))
      return false;
  auto ascendsAs = [&]<typename T>(T) {
    ArrayRef line(indices.data<T>(), indices.shape[dimension]);
    return std::ranges::adjacent_find(line, std::greater_equal()) == line.end();
  };
  return indices.type == ElementType::I32
             ? ascendsAs(int32_t())
             : indices.type == ElementType::I64 && ascendsAs(int64_t());
}

} // namespace

std::optional<ArgExtreme> recognizeArgExtreme(Block &reducer) {
  Type type = getElementTypeOrSelf(reducer.getArgument(0));
  if (reducer.getNumArguments() != 4 || !type.isIntOrFloat() ||
      !isa<IntegerType>(getElementTypeOrSelf(reducer.getArgument(1))))
    return std::nullopt;
  auto prefers = [&](double better, double worse) {
    auto [tiedValue, tiedIndex] = choiceOf(reducer, better, better);
    return tiedValue % 2 == 0 && tiedIndex % 2 == 1 &&
           choiceOf(reducer, better, worse) == std::pair(0, 1) &&
           choiceOf(reducer, worse, better) == std::pair(2, 3);
  };
  if (isa<FloatType>(type) && !prefers(NAN, 0))
    return std::nullopt;
  if (!prefers(1, 0) && !prefers(0, 1))
    return std::nullopt;
  auto [tiedValue, tiedIndex] = choiceOf(reducer, 1, 1);
  return ArgExtreme{.reducer = prefers(1, 0) ? Reducer::Maximum : Reducer::Minimum,
                    .keepsFirstIndex = tiedIndex == 1 && choiceOf(reducer, NAN, NAN).second == 1,
                    .keepsFirstValue = tiedValue == 0};
}

void keepCandidates(Tensor &values, Tensor &indices, int64_t dimension, ArgExtreme extreme) {
  int64_t length = values.shape[dimension];
  bool isShort = length <= ShortRowExtremes::longestRow;
  if (isShort && (values.type != ElementType::F32 || indices.type != ElementType::I32 ||
                  !extreme.keepsFirstIndex))
    return;
  if (values.size() == 0 || values.strides[dimension] != 1 || !ascends(indices, dimension))
    return;
  Dims order = llvm::to_vector<5>(llvm::seq(values.rank()));
  std::swap(order[dimension], order.back());
  Tensor rows = values.transposed(order).dense();
  Dims shape = rows.shape;
  shape.back() = isShort ? 1 : 2;
  if (isShort) {
    Tensor extremes = Tensor::allocate(values.type, shape),
           places = Tensor::allocate(indices.type, shape);
    ShortRowExtremes{extreme.reducer, !extreme.keepsFirstValue}.find(
        rows.reshaped({extremes.size(), length}), indices.data<int32_t>(), extremes.data<float>(),
        places.data<int32_t>());
    values = extremes.transposed(order);
    indices = places.transposed(order);
    return;
  }
  Tensor places = Tensor::allocate(ElementType::I64, shape);
  findExtremes(rows.as(computeType(rows.type)), extreme.reducer, places.data<int64_t>());

  MutableArrayRef offsets(places.data<int64_t>(), places.size());
  auto take = [&](const Tensor &from) {
    Tensor taken = Tensor::allocate(from.type, shape);
    gatherSlices({from.type, from.bytes, {}, {}}, offsets, taken.bytes);
    return taken.transposed(order);
  };
  indices = take(indices);
  for (size_t i = 0; i < offsets.size(); ++i)
    offsets[i] += i / 2 * length;
  values = take(rows);
}

} // namespace hlokit
