#include "hlokit/transforms/chlo/Structured.h"

#include "hlokit/transforms/Retype.h"
#include "hlokit/transforms/chlo/Expression.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::lowering {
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
  Groups(Emitter &emitter, Value groupSizes) : emitter(emitter) {
    Value counts = emitter.convert(groupSizes, emitter.getI32Type());
    Sizes sizes = emitter.sizesOf(counts), pairs = sizes;
    int64_t last = sizes.size() - 1;
    pairs.push_back(sizes.back());
    count = sizes.back();
    Formula formula(emitter, pairs);
    Expr summed(formula, emitter.iota(emitter.getI32Type(), pairs, last));
    Expr group(formula, emitter.iota(emitter.getI32Type(), pairs, last + 1));
    Expr spread(formula, emitter.broadcast(counts, pairs, dimensionRange(0, last + 1)));
    ends = emitter.sum(select(summed <= group, spread, 0).value, last);
    starts = emitter.emit<SubtractOp>(ends, counts);
  }

  /// `value`, with zeros where the index along `ragged` is not in the group of the index along
  /// `group`. The sizes of the groups may vary along `outer`.
  Value mask(Value value, ArrayRef<int64_t> outer, int64_t ragged, int64_t group) const {
    Dimensions dimensions(outer.take_front(tensorType(ends).getRank() - 1));
    dimensions.push_back(group);
    Sizes sizes = emitter.sizesOf(value);
    Formula formula(emitter, sizes);
    Expr index(formula, emitter.iota(emitter.getI32Type(), sizes, ragged));
    Expr start(formula, emitter.broadcast(starts, sizes, dimensions));
    Expr end(formula, emitter.broadcast(ends, sizes, dimensions));
    Value isInside = ((index >= start) & (index < end)).value;
    return emitter.emit<SelectOp>(isInside, value,
                                  emitter.zeros(getElementTypeOrSelf(value), sizes));
  }

  /// A copy of `value` for each group, along a new first dimension, masked to that group.
  Value split(Value value, ArrayRef<int64_t> outer, int64_t ragged) const {
    Sizes sizes = emitter.sizesOf(value);
    sizes.insert(sizes.begin(), count);
    Value copies = emitter.broadcast(value, sizes, dimensionRange(1, sizes.size()));
    return mask(copies, shifted(outer), ragged + 1, 0);
  }

private:
  Emitter &emitter;
  Size count = 0;
  Value starts, ends;
};

struct DotOperand {
  Value value;
  Dimensions batching, contracting;

  Dimensions free() const { return freeDimensions(value, batching, contracting); }
};

Value emitDot(Emitter &emitter, chlo::RaggedDotOp op, const DotOperand &lhs,
              const DotOperand &rhs) {
  Extents extents, left = extentsOf(lhs.value), right = extentsOf(rhs.value);
  for (int64_t dimension : llvm::concat<const int64_t>(lhs.batching, lhs.free()))
    extents.push_back(left[dimension]);
  for (int64_t dimension : rhs.free())
    extents.push_back(right[dimension]);
  MLIRContext *context = emitter.getContext();
  SmallVector<Attribute> precisions;
  if (ArrayAttr given = op.getPrecisionConfigAttr())
    for (auto precision : given.getAsRange<chlo::PrecisionAttr>())
      precisions.push_back(PrecisionAttr::get(
          context, *symbolizePrecision(chlo::stringifyPrecision(precision.getValue()))));
  return emitter.emit<DotGeneralOp>(
      tensorOf(extents, getElementTypeOrSelf(op.getResult())), lhs.value, rhs.value,
      DotDimensionNumbersAttr::get(context, lhs.batching, rhs.batching, lhs.contracting,
                                   rhs.contracting),
      precisions.empty() ? nullptr : emitter.getArrayAttr(precisions), nullptr);
}

/// Emits a copy of a scan's body, and gives what it returns.
Values emitBody(Emitter &emitter, Block &body, ValueRange arguments) {
  IRMapping mapping;
  for (auto [parameter, argument] : llvm::zip(body.getArguments(), arguments))
    mapping.map(parameter, retype(emitter, argument, parameter.getType()));
  for (Operation &op : body.without_terminator())
    emitter.clone(op, mapping);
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
FailureOr<Values> emitEmptyOutputs(Emitter &emitter, chlo::ScanOp op, const Size &length) {
  Block &body = op.getBody().front();
  Values steps(body.getTerminator()->getOperands().take_front(op.getOutputs().size()));
  if (!llvm::all_of(steps, [](Value step) { return tensorType(step).hasStaticShape(); })) {
    if (!isMemoryEffectFree(op))
      return op.emitOpError("cannot be lowered: its body has side effects, and gives outputs "
                            "whose sizes are not static");
    Values arguments;
    for (Value input : op.getInputs())
      arguments.push_back(
          emitter.zeros(getElementTypeOrSelf(input),
                        withoutDimension(emitter.sizesOf(input), op.getDimension())));
    llvm::append_range(arguments, op.getInits());
    steps = emitBody(emitter, body, arguments);
    steps.truncate(op.getOutputs().size());
  }
  return Values(llvm::map_range(steps, [&](Value step) {
    return emitter.zeros(getElementTypeOrSelf(step),
                         withDimension(emitter.sizesOf(step), op.getDimension(), length));
  }));
}

} // namespace

Values lowerTopK(Emitter &emitter, chlo::TopKOp op) {
  Value operand = op.getOperand();
  Type element = getElementTypeOrSelf(operand), index = getElementTypeOrSelf(op.getIndices());
  int64_t last = tensorType(operand).getRank() - 1;
  Value positions = emitter.iota(index, emitter.sizesOf(operand), last);
  auto sort = emitter.emit<SortOp>(ValueRange{operand, positions}, last, op.getIsStable());
  {
    OpBuilder::InsertionGuard guard(emitter);
    Type key = RankedTensorType::get({}, element), position = RankedTensorType::get({}, index);
    Block *comparator = emitter.enter(sort.getComparator(), {key, key, position, position});
    Value isBefore = emitter.emit<CompareOp>(
        comparator->getArgument(0), comparator->getArgument(1), GT,
        isa<FloatType>(element) ? ComparisonType::TOTALORDER : ComparisonType::NOTYPE);
    emitter.emit<ReturnOp>(ValueRange{isBefore});
  }
  return {emitter.slice(sort.getResult(0), last, 0, op.getK()),
          emitter.slice(sort.getResult(1), last, 0, op.getK())};
}

// Values are selected and never multiplied by zero, so that a NaN stays in its own group.
Values lowerRaggedDot(Emitter &emitter, chlo::RaggedDotOp op) {
  chlo::RaggedDotDimensionNumbersAttr numbers = op.getRaggedDotDimensionNumbers();
  DotOperand lhs{op.getLhs(), Dimensions(numbers.getLhsBatchingDimensions()),
                 Dimensions(numbers.getLhsContractingDimensions())};
  DotOperand rhs{op.getRhs(), Dimensions(numbers.getRhsBatchingDimensions()),
                 Dimensions(numbers.getRhsContractingDimensions())};
  int64_t ragged = numbers.getLhsRaggedDimensions().front();
  if (llvm::is_contained(lhs.batching, ragged))
    return {emitDot(emitter, op, lhs, rhs)};

  Groups groups(emitter, op.getGroupSizes());
  if (llvm::is_contained(lhs.contracting, ragged)) {
    int64_t position = positionIn(lhs.contracting, ragged);
    for (DotOperand *side : {&lhs, &rhs}) {
      Dimensions outer = side->batching;
      llvm::append_range(outer, side->contracting);
      *side = {groups.split(side->value, outer, side->contracting[position]),
               shifted(side->batching), shifted(side->contracting)};
      side->batching.insert(side->batching.begin(), 0);
    }
    return {emitDot(emitter, op, lhs, rhs)};
  }

  int64_t batch = lhs.batching.size(), row = batch + positionIn(lhs.free(), ragged);
  int64_t group =
      batch + lhs.free().size() + positionIn(rhs.free(), numbers.getRhsGroupDimensions().front());
  Value byEveryGroup = emitDot(emitter, op, lhs, rhs);
  return {emitter.sum(groups.mask(byEveryGroup, dimensionRange(0, row), row, group), group)};
}

FailureOr<Values> lowerScan(Emitter &emitter, chlo::ScanOp op) {
  int64_t dimension = op.getDimension();
  size_t outputCount = op.getOutputs().size();
  if (!op.getScanDimSize() && op.getInputs().empty())
    return op.emitOpError("cannot be lowered: it has neither inputs nor a scan_dim_size");
  Size length = op.getScanDimSize() ? Size(*op.getScanDimSize())
                                    : emitter.sizesOf(op.getInputs().front())[dimension];
  FailureOr<Values> state = emitEmptyOutputs(emitter, op, length);
  HLOKIT_TRY(state);
  llvm::append_range(*state, op.getInits());
  if (length.extent.size == 0)
    return state;

  Value count = emitter.scalar(length), zero = emitter.scalar(0), one = emitter.scalar(1);
  state->push_back(zero);
  SmallVector<Type> types(ValueRange(*state).getTypes());
  auto loop = emitter.emit<WhileOp>(TypeRange(types), ValueRange(*state));
  OpBuilder::InsertionGuard guard(emitter);
  Value done = emitter.enter(loop.getCond(), types)->getArguments().back();
  emitter.emit<ReturnOp>(emitter.emit<CompareOp>(done, count, LT)->getResults());

  Values next(emitter.enter(loop.getBody(), types)->getArguments());
  Value step = next.pop_back_val(), following = emitter.emit<AddOp>(step, one);
  Value index = op.getIsReverse() ? emitter.emit<SubtractOp>(count, following) : step;
  Values arguments;
  for (Value input : op.getInputs()) {
    Value row = emitter.slice(input, dimension, Size(Extent(), index), 1);
    arguments.push_back(emitter.reshape(row, withoutDimension(emitter.sizesOf(row), dimension)));
  }
  llvm::append_range(arguments, ArrayRef(next).drop_front(outputCount));
  for (auto [i, result] : llvm::enumerate(emitBody(emitter, op.getBody().front(), arguments))) {
    if (i < outputCount) {
      Value row = emitter.reshape(result, withDimension(emitter.sizesOf(result), dimension, 1));
      Values starts(tensorType(row).getRank(), zero);
      starts[dimension] = index;
      result = emitter.emit<DynamicUpdateSliceOp>(next[i], row, starts);
    }
    next[i] = retype(emitter, result, types[i]);
  }
  next.push_back(following);
  emitter.emit<ReturnOp>(next);
  return Values(loop.getResults().drop_back());
}

} // namespace hlokit::lowering
