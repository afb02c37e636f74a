#include "hlokit/transforms/simplify/Folder.h"

#include "hlokit/analysis/Counters.h"
#include "hlokit/analysis/Uses.h"
#include "hlokit/chlo/Ops.h"
#include "hlokit/interpreter/Interpreter.h"
#include "hlokit/ir/Annotations.h"
#include "hlokit/support/Constants.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::simplify {
namespace {

using Folded = SmallVector<DenseElementsAttr>;

/// The steps and the bytes that folding one op may take, for each element of the limit.
constexpr double kStepsPerElement = 256, kBytesPerElement = 4096;
constexpr double kEndless = std::numeric_limits<double>::infinity();

RankedTensorType storedType(Value value) {
  auto quantized = dyn_cast<quant::QuantizedType>(getElementTypeOrSelf(value));
  return quantized ? tensorType(value).clone(quantized.getStorageType()) : tensorType(value);
}

bool isExactOp(Operation *op) {
  auto isRounded = [](Value value) { return !holds(value, Elements::Bool | Elements::Integer); };
  if (op->getNumRegions() != 0 || isConstant(op) || llvm::none_of(op->getResults(), isRounded))
    return !computesQuantized(op) || isConstant(op);
  return (movesElements(op) || isa<BitcastConvertOp, ClampOp, IotaOp, MaxOp, MinOp, NegOp>(op)) &&
         !computesQuantized(op);
}

/// Roughly how many elements the interpreter goes through; endless for what must not be folded.
double stepsOf(Operation *op, const SimplifySettings &settings) {
  // Keeps the driver's many visits to a large loop cheap.
  constexpr unsigned kMostInnerOps = 256;
  if (!isTransparent(op) || (!settings.mayFoldFloats && !isExactOp(op)))
    return kEndless;
  double steps = 1;
  for (Value value : op->getResults())
    steps = std::max<double>(steps, elementCount(value));
  if (auto window = op->getAttrOfType<DenseI64ArrayAttr>("window_dimensions"))
    steps *= double(checkedProduct(window).value_or(INT64_MAX));
  if (isa<ConvolutionOp, DynamicConvOp>(op)) {
    auto numbers = op->getAttrOfType<ConvDimensionNumbersAttr>("dimension_numbers");
    int64_t features = shapeOf(op->getOperand(1))[numbers.getKernelOutputFeatureDimension()];
    steps *= double(elementCount(op->getOperand(1))) / double(std::max<int64_t>(features, 1));
  }
  if (!movesElements(op))
    for (Value value : op->getOperands())
      steps = std::max<double>(steps, elementCount(value));
  if (op->getNumRegions() == 0)
    return steps;

  auto loop = dyn_cast<WhileOp>(op);
  double inner = 1;
  for (Region &region : op->getRegions()) {
    if (!region.hasOneBlock() || !llvm::hasNItemsOrLess(region.front(), kMostInnerOps))
      return kEndless;
    for (Operation &each : region.front().without_terminator())
      inner += isAnnotated(&each) ? kEndless : stepsOf(&each, settings);
    // A loop starts each op anew, which costs as much as many elements.
    inner += loop ? kStepsPerElement * double(region.front().getOperations().size()) : 0;
  }
  return inner * (loop ? tripCount(loop).value_or(kEndless) + 1 : steps);
}

bool capturesOnlyConstants(Operation *op) {
  bool areConstant = true;
  if (op->getNumRegions() != 0)
    forEachCapture(op, [&](OpOperand &use) { areConstant &= bool(constantOf(use.get())); });
  return areConstant;
}

Folded evaluated(Operation *op, ArrayRef<ElementsAttr> operands, double bytes) {
  RunOptions options;
  options.memoryLimit = int64_t(std::min(bytes, 0x1p62));
  Folded results = evaluateConstants(op, operands, options).value_or(Folded());
  for (auto [elements, result] : llvm::zip(results, op->getResults())) {
    // An unsigned quantized type is stored as signless integers.
    if (isQuantized(result.getType()))
      elements = bitcastElements(elements, storedType(result).getElementType());
    if (elements.getType() != storedType(result))
      return {};
  }
  return results;
}

/// Wherever the op takes its elements from, they are all one number. The indices may be unknown.
DenseElementsAttr movedSplat(Operation *op) {
  auto elementOf = [](Value value) {
    auto splat = dyn_cast_if_present<SplatElementsAttr>(constantOf(value));
    return splat && elementCount(value) != 0 ? splat : nullptr;
  };
  SplatElementsAttr first = elementOf(movedOperands(op).front());
  auto agrees = [&](Value value) {
    SplatElementsAttr splat = elementOf(value);
    return splat && splat.getRawData() == first.getRawData();
  };
  if (!first || !llvm::all_of(movedOperands(op).drop_front(), agrees) || computesQuantized(op))
    return nullptr;
  return first.resizeSplat(storedType(op->getResult(0)));
}

bool isPointwiseOnSplats(Operation *op, ArrayRef<ElementsAttr> operands) {
  auto isPerAxis = [](Value value) { return holds(value, Elements::PerAxis); };
  bool keepsShape =
      isa<BitcastConvertOp>(op) && shapeOf(op->getOperand(0)) == shapeOf(op->getResult(0));
  return (op->hasTrait<Pointwise>() || keepsShape) && op->getNumResults() == 1 &&
         llvm::all_of(operands, llvm::IsaPred<SplatElementsAttr>) &&
         llvm::none_of(op->getOperands(), isPerAxis) && !isPerAxis(op->getResult(0));
}

/// Runs a copy of the op on one element.
Folded evaluatedOnce(Operation *op, ArrayRef<ElementsAttr> splats, double bytes) {
  auto scalar = [](Type type) { return RankedTensorType::get({}, getElementTypeOrSelf(type)); };
  Block scratch;
  Operation *copy = op->clone();
  scratch.push_back(copy);
  copy->getResult(0).setType(scalar(op->getResult(0).getType()));
  SmallVector<ElementsAttr> operands;
  for (auto [operand, splat] : llvm::zip(copy->getOpOperands(), splats)) {
    operand.set(scratch.addArgument(scalar(operand.get().getType()), op->getLoc()));
    operands.push_back(cast<DenseElementsAttr>(splat).resizeSplat(scalar(splat.getType())));
  }
  Folded results = evaluated(copy, operands, bytes);
  for (DenseElementsAttr &result : results)
    result = result.resizeSplat(storedType(op->getResult(0)));
  return results;
}

} // namespace

bool isTransparent(Operation *op) {
  if (!isa_and_present<StablehloDialect, chlo::ChloDialect>(op->getDialect()) ||
      isa<CompositeOp, CustomCallOp, OptimizationBarrierOp, PartitionIdOp, ReplicaIdOp,
          RngBitGeneratorOp>(op))
    return false;
  auto effects = dyn_cast<MemoryEffectOpInterface>(op);
  return effects ? effects.hasNoEffect() : op->hasTrait<OpTrait::HasRecursiveMemoryEffects>();
}

Folded foldConstants(Operation *op, const SimplifySettings &settings) {
  if (op->getNumResults() == 0 || isConstant(op))
    return {};
  if (movesElements(op) && hasStaticShape(op->getResult(0)))
    if (DenseElementsAttr splat = movedSplat(op))
      return {splat};

  SmallVector<ElementsAttr, 4> operands;
  double given = 0;
  for (Value operand : op->getOperands()) {
    ElementsAttr constant = constantOf(operand);
    // The interpreter would write a sparse one out in full.
    if (!constant ||
        (isa<SparseElementsAttr>(constant) && elementCount(operand) > settings.elementLimit))
      return {};
    operands.push_back(constant);
    given += double(elementCount(operand));
  }
  if (!isTransparent(op) || !llvm::all_of(op->getResults(), hasStaticShape))
    return {};
  double scale = double(std::max(settings.elementLimit, SimplifySettings().elementLimit));
  if (isPointwiseOnSplats(op, operands))
    return settings.mayFoldFloats || isExactOp(op)
               ? evaluatedOnce(op, operands, scale * kBytesPerElement)
               : Folded();

  auto fits = [&](Value result) {
    return elementCount(result) <= settings.elementLimit &&
           (settings.mayGrowConstants || double(elementCount(result)) <= given);
  };
  if (!llvm::all_of(op->getResults(), fits) || stepsOf(op, settings) > scale * kStepsPerElement ||
      !capturesOnlyConstants(op))
    return {};
  return evaluated(op, operands, scale * kBytesPerElement);
}

} // namespace hlokit::simplify
