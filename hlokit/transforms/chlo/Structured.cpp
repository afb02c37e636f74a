#include "hlokit/transforms/chlo/Structured.h"

#include "hlokit/rewrite/Expression.h"
#include "hlokit/rewrite/Retype.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::lowering {

using namespace expr;

namespace {

using Dimensions = SmallVector<int64_t>;

int64_t positionIn(ArrayRef<int64_t> list, int64_t value) {
  return llvm::find(list, value) - list.begin();
}

Dimensions shifted(ArrayRef<int64_t> dimensions) {
  return llvm::map_to_vector(dimensions, [](int64_t dimension) { return dimension + 1; });
}

/// The dimensions of `value` that are in neither list.
Dimensions freeDimensions(Value value, ArrayRef<int64_t> batching, ArrayRef<int64_t> contracting) {
  return llvm::filter_to_vector(dimensionRange(0, tensorType(value).getRank()), [&](int64_t d) {
    return !llvm::is_contained(batching, d) && !llvm::is_contained(contracting, d);
  });
}

/// Where each group of a ragged dimension starts and ends.
class Groups {
public:
  Groups(TensorBuilder &builder, Value groupSizes) : builder(builder) {
    Value counts = builder.convert(groupSizes, builder.getI32Type());
    Sizes sizes = builder.sizesOf(counts), pairs = sizes;
    int64_t last = sizes.size() - 1;
    pairs.push_back(sizes.back());
    count = sizes.back();
    ExprScope scope(builder, pairs);
    Expr summed(scope, builder.iota(builder.getI32Type(), pairs, last));
    Expr group(scope, builder.iota(builder.getI32Type(), pairs, last + 1));
    Expr spread(scope, builder.broadcast(counts, pairs, dimensionRange(0, last + 1)));
    ends = builder.sum(select(summed <= group, spread, 0).value, last);
    starts = builder.emit<SubtractOp>(ends, counts);
  }

  /// `value`, with zeros where the index along `ragged` is not in the group of the index along
  /// `group`. The sizes of the groups may vary along `outer`.
  Value mask(Value value, ArrayRef<int64_t> outer, int64_t ragged, int64_t group) const {
    Dimensions dimensions(outer.take_front(tensorType(ends).getRank() - 1));
    dimensions.push_back(group);
    Sizes sizes = builder.sizesOf(value);
    ExprScope scope(builder, sizes);
    Expr index(scope, builder.iota(builder.getI32Type(), sizes, ragged));
    Expr start(scope, builder.broadcast(starts, sizes, dimensions));
    Expr end(scope, builder.broadcast(ends, sizes, dimensions));
    Value isInside = ((index >= start) & (index < end)).value;
    return builder.emit<SelectOp>(isInside, value,
                                  builder.zeros(getElementTypeOrSelf(value), sizes));
  }

  /// A copy of `value` for each group, along a new first dimension, masked to that group.
  Value split(Value value, ArrayRef<int64_t> outer, int64_t ragged) const {
    Sizes sizes = builder.sizesOf(value);
    sizes.insert(sizes.begin(), count);
    Value copies = builder.broadcast(value, sizes, dimensionRange(1, sizes.size()));
    return mask(copies, shifted(outer), ragged + 1, 0);
  }

private:
  TensorBuilder &builder;
  Size count = 0;
  Value starts, ends;
};

struct DotOperand {
  Value value;
  Dimensions batching, contracting;

  Dimensions free() const { return freeDimensions(value, batching, contracting); }
};

Value emitDot(TensorBuilder &builder, chlo::RaggedDotOp op, const DotOperand &lhs,
              const DotOperand &rhs) {
  Extents extents, left = extentsOf(lhs.value), right = extentsOf(rhs.value);
  for (int64_t dimension : llvm::concat<const int64_t>(lhs.batching, lhs.free()))
    extents.push_back(left[dimension]);
  for (int64_t dimension : rhs.free())
    extents.push_back(right[dimension]);
  MLIRContext *context = builder.getContext();
  SmallVector<Attribute> precisions;
  if (ArrayAttr given = op.getPrecisionConfigAttr())
    for (auto precision : given.getAsRange<chlo::PrecisionAttr>())
      precisions.push_back(PrecisionAttr::get(
          context, *symbolizePrecision(chlo::stringifyPrecision(precision.getValue()))));
  return builder.emit<DotGeneralOp>(
      tensorOf(extents, getElementTypeOrSelf(op.getResult())), lhs.value, rhs.value,
      DotDimensionNumbersAttr::get(context, lhs.batching, rhs.batching, lhs.contracting,
                                   rhs.contracting),
      precisions.empty() ? nullptr : builder.getArrayAttr(precisions), nullptr);
}

/// Emits a copy of a scan's body, and gives what it returns.
Values emitBody(TensorBuilder &builder, Block &body, ValueRange arguments) {
  IRMapping mapping;
  for (auto [parameter, argument] : llvm::zip(body.getArguments(), arguments))
    mapping.map(parameter, retype(builder, argument, parameter.getType()));
  for (Operation &op : body.without_terminator())
    builder.clone(op, mapping);
  return llvm::map_to_vector(body.getTerminator()->getOperands(),
                             [&](Value value) { return mapping.lookupOrDefault(value); });
}

Sizes withoutDimension(Sizes sizes, int64_t dimension) {
  sizes.erase(sizes.begin() + dimension);
  return sizes;
}

Sizes withDimension(Sizes sizes, int64_t dimension, const Size &size) {
  sizes.insert(sizes.begin() + dimension, size);
  return sizes;
}

/// Zeros for each output of a scan. A step on zeros shows the sizes that are not static.
FailureOr<Values> emitEmptyOutputs(TensorBuilder &builder, chlo::ScanOp op, const Size &length) {
  Block &body = op.getBody().front();
  Values steps(body.getTerminator()->getOperands().take_front(op.getOutputs().size()));
  if (!llvm::all_of(steps, [](Value step) { return tensorType(step).hasStaticShape(); })) {
    if (!isMemoryEffectFree(op))
      return op.emitOpError("cannot be lowered: its body has side effects, and gives outputs "
                            "whose sizes are not static");
    Values arguments;
    for (Value input : op.getInputs())
      arguments.push_back(
          builder.zeros(getElementTypeOrSelf(input),
                        withoutDimension(builder.sizesOf(input), op.getDimension())));
    llvm::append_range(arguments, op.getInits());
    steps = emitBody(builder, body, arguments);
    steps.truncate(op.getOutputs().size());
  }
  return Values(llvm::map_range(steps, [&](Value step) {
    return builder.zeros(getElementTypeOrSelf(step),
                         withDimension(builder.sizesOf(step), op.getDimension(), length));
  }));
}

} // namespace

Values lowerTopK(TensorBuilder &builder, chlo::TopKOp op) {
  Value operand = op.getOperand();
  Type element = getElementTypeOrSelf(operand), index = getElementTypeOrSelf(op.getIndices());
  int64_t last = tensorType(operand).getRank() - 1;
  Value positions = builder.iota(index, builder.sizesOf(operand), last);
  auto sort = builder.emit<SortOp>(ValueRange{operand, positions}, last, op.getIsStable());
  {
    OpBuilder::InsertionGuard guard(builder);
    Type key = RankedTensorType::get({}, element), position = RankedTensorType::get({}, index);
    Block *comparator = builder.enter(sort.getComparator(), {key, key, position, position});
    Value isBefore = builder.emit<CompareOp>(
        comparator->getArgument(0), comparator->getArgument(1), GT,
        isa<FloatType>(element) ? ComparisonType::TOTALORDER : ComparisonType::NOTYPE);
    builder.emit<ReturnOp>(ValueRange{isBefore});
  }
  return {builder.slice(sort.getResult(0), last, 0, op.getK()),
          builder.slice(sort.getResult(1), last, 0, op.getK())};
}

// Values are selected and never multiplied by zero, so that a NaN stays in its own group.
Values lowerRaggedDot(TensorBuilder &builder, chlo::RaggedDotOp op) {
  chlo::RaggedDotDimensionNumbersAttr numbers = op.getRaggedDotDimensionNumbers();
  DotOperand lhs{op.getLhs(), Dimensions(numbers.getLhsBatchingDimensions()),
                 Dimensions(numbers.getLhsContractingDimensions())};
  DotOperand rhs{op.getRhs(), Dimensions(numbers.getRhsBatchingDimensions()),
                 Dimensions(numbers.getRhsContractingDimensions())};
  int64_t ragged = numbers.getLhsRaggedDimensions().front();
  if (llvm::is_contained(lhs.batching, ragged))
    return {emitDot(builder, op, lhs, rhs)};

  Groups groups(builder, op.getGroupSizes());
  if (llvm::is_contained(lhs.contracting, ragged)) {
    int64_t position = positionIn(lhs.contracting, ragged);
    for (DotOperand *side : {&lhs, &rhs}) {
      Dimensions outer = side->batching;
      llvm::append_range(outer, side->contracting);
      *side = {groups.split(side->value, outer, side->contracting[position]),
               shifted(side->batching), shifted(side->contracting)};
      side->batching.insert(side->batching.begin(), 0);
    }
    return {emitDot(builder, op, lhs, rhs)};
  }

  int64_t batch = lhs.batching.size(), row = batch + positionIn(lhs.free(), ragged);
  int64_t group =
      batch + lhs.free().size() + positionIn(rhs.free(), numbers.getRhsGroupDimensions().front());
  Value byEveryGroup = emitDot(builder, op, lhs, rhs);
  return {builder.sum(groups.mask(byEveryGroup, dimensionRange(0, row), row, group), group)};
}

FailureOr<Values> lowerScan(TensorBuilder &builder, chlo::ScanOp op) {
  int64_t dimension = op.getDimension();
  size_t outputCount = op.getOutputs().size();
  if (!op.getScanDimSize() && op.getInputs().empty())
    return op.emitOpError("cannot be lowered: it has neither inputs nor a scan_dim_size");
  Size length = op.getScanDimSize() ? Size(*op.getScanDimSize())
                                    : builder.sizesOf(op.getInputs().front())[dimension];
  FailureOr<Values> state = emitEmptyOutputs(builder, op, length);
  HLOKIT_TRY(state);
  llvm::append_range(*state, op.getInits());
  if (length.extent.size == 0)
    return state;

  Value count = builder.scalar(length), zero = builder.scalar(0), one = builder.scalar(1);
  state->push_back(zero);
  SmallVector<Type> types(ValueRange(*state).getTypes());
  auto loop = builder.emit<WhileOp>(TypeRange(types), ValueRange(*state));
  OpBuilder::InsertionGuard guard(builder);
  Value done = builder.enter(loop.getCond(), types)->getArguments().back();
  builder.emit<ReturnOp>(builder.emit<CompareOp>(done, count, LT)->getResults());

  Values next(builder.enter(loop.getBody(), types)->getArguments());
  Value step = next.pop_back_val(), following = builder.emit<AddOp>(step, one);
  Value index = op.getIsReverse() ? builder.emit<SubtractOp>(count, following) : step;
  Values arguments;
  for (Value input : op.getInputs()) {
    Value row = builder.slice(input, dimension, Size(Extent(), index), 1);
    arguments.push_back(builder.reshape(row, withoutDimension(builder.sizesOf(row), dimension)));
  }
  llvm::append_range(arguments, ArrayRef(next).drop_front(outputCount));
  for (auto [i, result] : llvm::enumerate(emitBody(builder, op.getBody().front(), arguments))) {
    if (i < outputCount) {
      Value row = builder.reshape(result, withDimension(builder.sizesOf(result), dimension, 1));
      Values starts(tensorType(row).getRank(), zero);
      starts[dimension] = index;
      result = builder.emit<DynamicUpdateSliceOp>(next[i], row, starts);
    }
    next[i] = retype(builder, result, types[i]);
  }
  next.push_back(following);
  builder.emit<ReturnOp>(next);
  return Values(loop.getResults().drop_back());
}

} // namespace hlokit::lowering
