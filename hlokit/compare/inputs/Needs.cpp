#include "hlokit/compare/inputs/Needs.h"

#include "hlokit/analysis/Spellings.h"
#include "hlokit/compare/inputs/Backward.h"
#include "hlokit/compare/watch/Flat.h"
#include "hlokit/compare/watch/Probes.h"
#include "hlokit/ir/Guards.h"
#include "hlokit/ir/Ops.h"
#include "hlokit/kernels/View.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

bool holdsIntegers(Value value) { return getElementTypeOrSelf(value).isInteger(); }

/// Where a window of `width` may start along a dimension of `table`.
IntegerRange startsIn(Value table, int64_t dimension, int64_t width) {
  auto type = dyn_cast<RankedTensorType>(table.getType());
  if (!type || type.isDynamicDim(dimension))
    return {0, INFINITY, true};
  return {0, double(type.getDimSize(dimension) - std::max<int64_t>(width, 1))};
}

class NeedsReader {
public:
  NeedsReader(func::FuncOp function, ProgramNeeds &found)
      : tracer(function, found.arguments), found(found) {}

  void read(Operation *op) {
    readDomain(op);
    readIndices(op);
    readCounts(op);
    readRoles(op);
    readThresholds(op);
  }

private:
  void readDomain(Operation *op) {
    StringRef name = meaningOf(op);
    auto isAmong = [&](std::initializer_list<StringRef> names) {
      return llvm::is_contained(names, name);
    };
    auto call = dyn_cast<CustomCallOp>(op);
    StringRef target = call && op->getNumOperands() ? call.getCallTargetName() : "";
    std::optional<double> exponent = isa<PowOp>(op) ? splatValue(op->getOperand(1)) : 0.0;
    // A step count, as in an optimizer's 1 - 0.9^t.
    if (isa<PowOp>(op) && splatValue(op->getOperand(0)) < 1 && splatValue(op->getOperand(0)) > 0)
      tracer.needPositive(op->getOperand(1));
    else if (isa<SqrtOp, RsqrtOp, LogOp, Log1pOp>(op) || isAmong({"chlo.lgamma", "chlo.digamma"}) ||
             !exponent || *exponent != std::round(*exponent))
      tracer.needPositive(op->getOperand(0));
    else if (auto norm = dyn_cast<BatchNormInferenceOp>(op))
      tracer.needPositive(norm.getVariance());
    else if (auto gradient = dyn_cast<BatchNormGradOp>(op))
      tracer.needPositive(gradient.getVariance());
    else if (isAmong({"chlo.asin", "chlo.acos", "chlo.atanh", "chlo.erf_inv"}))
      tracer.need(op->getOperand(0), &InputNeeds::isWithinOne);
    else if (name == "chlo.acosh")
      tracer.need(op->getOperand(0), &InputNeeds::isAboveOne);
    else if (isa<CholeskyOp, TriangularSolveOp>(op) || target.starts_with("lapack_"))
      tracer.need(op->getOperand(0), &InputNeeds::isWellConditioned);
    else if (isa<DivOp, RemOp>(op) && holdsIntegers(op->getResult(0)))
      tracer.need(op->getOperand(1), &InputNeeds::isNonzero);
    else if (isGuard(op) || target == "shape_assertion")
      tracer.needTrue(op->getOperand(0));
  }

  void readIndices(Operation *op) {
    if (auto gather = dyn_cast<GatherOp>(op)) {
      GatherDimensionNumbersAttr numbers = gather.getDimensionNumbers();
      readStarts(gather.getOperand(), gather.getStartIndices(), numbers.getStartIndexMap(),
                 numbers.getIndexVectorDim(), gather.getSliceSizes(),
                 gather.getIndicesAreSorted() ? &InputNeeds::isSorted : nullptr);
    } else if (auto dynamic = dyn_cast<DynamicGatherOp>(op)) {
      GatherDimensionNumbersAttr numbers = dynamic.getDimensionNumbers();
      readStarts(op->getOperand(0), op->getOperand(1), numbers.getStartIndexMap(),
                 numbers.getIndexVectorDim(), {}, nullptr);
    } else if (auto scatter = dyn_cast<ScatterOp>(op)) {
      ScatterDimensionNumbersAttr numbers = scatter.getScatterDimensionNumbers();
      // Which of two writes to one place wins is left open.
      bool overwrites = llvm::hasSingleElement(op->getRegion(0).front());
      for (auto [flag, holds] :
           {std::pair(&InputNeeds::isDistinct, overwrites || scatter.getUniqueIndices()),
            std::pair(&InputNeeds::isSorted, scatter.getIndicesAreSorted())})
        readStarts(op->getOperand(0), scatter.getScatterIndices(),
                   numbers.getScatterDimsToOperandDims(), numbers.getIndexVectorDim(), {},
                   holds ? flag : nullptr);
    } else if (auto slice = dyn_cast<DynamicSliceOp>(op)) {
      for (auto [axis, start] : llvm::enumerate(slice.getStartIndices()))
        tracer.needRange(start, startsIn(op->getOperand(0), axis, slice.getSliceSizes()[axis]));
    } else if (auto update = dyn_cast<DynamicUpdateSliceOp>(op)) {
      auto type = dyn_cast<RankedTensorType>(update.getUpdate().getType());
      for (auto [axis, start] : llvm::enumerate(update.getStartIndices()))
        tracer.needRange(start,
                         startsIn(op->getOperand(0), axis, type ? type.getDimSize(axis) : 1));
    }
  }

  void readStarts(Value table, Value indices, ArrayRef<int64_t> dimensions, int64_t vectorAxis,
                  ArrayRef<int64_t> widths, bool InputNeeds::*flag) {
    auto joined = indices.getDefiningOp<ConcatenateOp>();
    bool isSplit = joined && joined.getDimension() == vectorAxis &&
                   joined->getNumOperands() == dimensions.size();
    for (auto [i, dimension] : llvm::enumerate(dimensions))
      tracer.needRange(isSplit ? joined->getOperand(i) : indices,
                       startsIn(table, dimension, widths.empty() ? 1 : widths[dimension]), flag);
  }

  /// Integers that say how often, how large, how far or which.
  void readCounts(Operation *op) {
    constexpr double kMostRounds = 12, kLargestSize = 5;
    if (isa<CaseOp>(op)) {
      if (InputNeeds *needs = tracer.argumentBehind(unclamped(op->getOperand(0))))
        needs->branches = std::max<int64_t>(needs->branches, op->getNumRegions());
    } else if (isa<DynamicIotaOp, DynamicReshapeOp, DynamicBroadcastInDimOp>(op)) {
      tracer.needRange(op->getOperands().back(), {1, kLargestSize});
    } else if (isa<ShiftLeftOp, ShiftRightArithmeticOp, ShiftRightLogicalOp>(op)) {
      tracer.needRange(op->getOperand(1),
                       {0, getElementTypeOrSelf(op->getOperand(1)).getIntOrFloatBitWidth() - 1.0});
    } else if (auto test = dyn_cast<CompareOp>(op); test && holdsIntegers(test.getLhs())) {
      auto loop = op->getParentOfType<WhileOp>();
      for (int side : {0, 1}) {
        // A class in a one-hot table, or a length in a mask.
        if (std::optional<int64_t> length = iotaLength(op->getOperand(!side)))
          tracer.needRange(op->getOperand(side), {0, double(*length)});
        if (loop && op->getParentRegion() == &loop.getCond())
          tracer.needRange(op->getOperand(side), {0, kMostRounds});
      }
    }
  }

  static Value unclamped(Value value) {
    auto clamp = plainSource(value).getDefiningOp<ClampOp>();
    return clamp ? clamp.getOperand() : value;
  }

  void readRoles(Operation *op) {
    auto staticShape = [](Value value) {
      auto type = dyn_cast<RankedTensorType>(value.getType());
      return type && type.hasStaticShape() ? type.getShape() : ArrayRef<int64_t>();
    };
    auto markWeight = [&](Value value, ArrayRef<int64_t> summed) {
      InputNeeds *needs = staticShape(value).empty() ? nullptr : tracer.argumentBehind(value);
      if (needs && !needs->fanIn)
        needs->fanIn = product(
            llvm::map_to_vector(summed, [&](int64_t axis) { return staticShape(value)[axis]; }));
      return needs != nullptr;
    };
    if (auto dot = dyn_cast<DotGeneralOp>(op)) {
      DotDimensionNumbersAttr numbers = dot.getDotDimensionNumbers();
      if (!markWeight(dot.getRhs(), numbers.getRhsContractingDimensions()))
        markWeight(dot.getLhs(), numbers.getLhsContractingDimensions());
    } else if (isa<DotOp>(op)) {
      markWeight(op->getOperand(1), 0);
    } else if (auto convolution = dyn_cast<ConvolutionOp>(op)) {
      ConvDimensionNumbersAttr numbers = convolution.getDimensionNumbers();
      markWeight(convolution.getRhs(), joined(numbers.getKernelSpatialDimensions(),
                                              numbers.getKernelInputFeatureDimension()));
    } else if (isa<BroadcastInDimOp, DynamicBroadcastInDimOp, BroadcastOp, BatchNormInferenceOp,
                   BatchNormTrainingOp>(op)) {
      for (Value operand : op->getOperands())
        if (auto type = dyn_cast<RankedTensorType>(plainSource(operand).getType());
            type && type.getRank() <= 1)
          if (InputNeeds *needs = tracer.argumentBehind(operand))
            needs->isSpread = true;
    }
  }

  void readThresholds(Operation *op) {
    if (!isa<CompareOp, MinOp, MaxOp, ClampOp>(op))
      return;
    for (Value operand : op->getOperands())
      if (std::optional<double> value = splatValue(operand); value && std::abs(*value) < 1e9)
        (holdsIntegers(operand) ? found.integerThresholds : found.floatThresholds)
            .push_back(*value);
  }

  NeedsTracer tracer;
  ProgramNeeds &found;
};

} // namespace

void InputNeeds::narrow(IntegerRange other) {
  IntegerRange both{std::max(range.low, other.low), std::min(range.high, other.high),
                    range.isBelowDynamicSize || other.isBelowDynamicSize};
  if (both.low <= both.high)
    range = both;
}

ProgramNeeds::ProgramNeeds(func::FuncOp function) : arguments(function.getNumArguments()) {
  ProbedProgram copy(function);
  Flattener flattener(copy.entry);
  NeedsReader reader(copy.entry, *this);
  copy.entry.walk([&](Operation *op) { reader.read(op); });
}

} // namespace hlokit
