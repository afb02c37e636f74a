#include "hlokit/interpreter/fused/FusedLoop.h"
#include "hlokit/interpreter/ops/Accumulator.h"
#include "hlokit/interpreter/ops/Families.h"
#include "hlokit/interpreter/ops/StartIndices.h"
#include "hlokit/ir/Ops.h"
#include "hlokit/kernels/Lookahead.h"
#include "hlokit/kernels/Offsets.h"
#include "hlokit/kernels/Parallel.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

/// As in GatherDimensionNumbersAttr.
struct GatherNumbers {
  ArrayRef<int64_t> offsets, collapsed, operandBatching, indexBatching, indexMap;
  int64_t vectorDimension;
};

GatherNumbers unpack(GatherDimensionNumbersAttr numbers) {
  return {numbers.getOffsetDims(),          numbers.getCollapsedSliceDims(),
          numbers.getOperandBatchingDims(), numbers.getStartIndicesBatchingDims(),
          numbers.getStartIndexMap(),       numbers.getIndexVectorDim()};
}

/// The commonest gather of single elements needs no offsets: runs of indices into one dense row.
bool pickFromRows(const Tensor &operand, const StartIndices &starts, int64_t dimension,
                  const Tensor &result) {
  if (starts.plainRun() < 32 || byteWidth(operand.type) != 4 || operand.strides[dimension] != 1)
    return false;
  parallelFor(result.size(), 1 << 14, [&](int64_t first, int64_t end) {
    View row = {operand.type, nullptr, {operand.shape[dimension]}, {1}};
    Lookahead *lookahead = Lookahead::current();
    while (first < end) {
      ArrayRef<int32_t> indices = starts.runFrom(first, end - first);
      int64_t batch = 0;
      starts.listBatches(first, batch);
      row.bytes = operand.bytes + 4 * batch;
      if (lookahead)
        lookahead->advance(4 * indices.size());
      pickElements(row, indices, result.bytes + 4 * first);
      first += indices.size();
    }
  });
  return true;
}

Tensor gather(const Tensor &operand, const Tensor &indices, const GatherNumbers &numbers,
              ArrayRef<int64_t> sliceSizes) {
  StartIndices starts(indices, numbers.vectorDimension, operand, numbers.operandBatching,
                      numbers.indexBatching);
  View slice = {operand.type, operand.bytes, {}, {}};
  for (int64_t d : otherDimensions(operand.rank(), numbers.collapsed, numbers.operandBatching)) {
    slice.shape.push_back(sliceSizes[d]);
    slice.strides.push_back(operand.strides[d]);
  }
  Dims shape = starts.shape;
  llvm::append_range(shape, slice.shape);
  Dims order = inverse(sliceLast(shape.size(), numbers.offsets));
  // With nothing to take from, XLA gives zeros.
  if (operand.size() == 0 || llvm::is_contained(shape, 0))
    return Tensor::scalar(operand.type, 0).broadcast(shape).transposed(order);

  Tensor result = Tensor::allocate(operand.type, shape);
  if (slice.size() == 1 && numbers.indexMap.size() == 1 &&
      pickFromRows(operand, starts, numbers.indexMap[0], result))
    return result.transposed(order);
  int64_t sliceBytes = slice.size() * byteWidth(slice.type);
  parallelFor(product(starts.shape), 65536 / (sliceBytes + 8), [&](int64_t first, int64_t end) {
    int64_t piece[StartIndices::pieceLength];
    for (; first < end; first += std::ssize(piece)) {
      MutableArrayRef offsets = MutableArrayRef(piece).take_front(end - first);
      starts.listBatches(first, offsets);
      for (auto [component, d] : llvm::enumerate(numbers.indexMap))
        starts.addComponent(first, offsets, component,
                            operand.shape[d] - std::max<int64_t>(sliceSizes[d], 1),
                            operand.strides[d], Outside::Clamps);
      gatherSlices(slice, offsets, result.bytes + first * sliceBytes);
    }
  });
  return result.transposed(order);
}

Step planDynamicGather(DynamicGatherOp op, Planner &) {
  return [numbers = unpack(op.getDimensionNumbers())](Call &call) {
    const Tensor &operand = call.operands[0];
    Dims sizes = call.operands[2].integers();
    for (auto [d, size] : llvm::enumerate(sizes)) {
      bool isDropped = llvm::is_contained(numbers.collapsed, d) ||
                       llvm::is_contained(numbers.operandBatching, d);
      if (size < 0 || size > operand.shape[d] || (isDropped && size > 1))
        fail("slice size " + Twine(size) + " is out of range in dimension " + Twine(d) + " of " +
             formatShape(operand.shape) + (isDropped ? ", which is collapsed" : ""));
    }
    call.results[0] = gather(operand, call.operands[1], numbers, sizes);
  };
}

Step planIndexSelect(TorchIndexSelectOp op, Planner &) {
  return [dim = int64_t(op.getDim()), batchDims = int64_t(op.getBatchDims())](Call &call) {
    const Tensor &operand = call.operands[0], &index = call.operands[1];
    int64_t d = dim < 0 ? dim + operand.rank() : dim;
    int64_t batchRank = batchDims < 0 ? batchDims + index.rank() : batchDims;
    if (batchRank < 0 || batchRank > d || d >= operand.rank() || batchRank > index.rank() ||
        ArrayRef(operand.shape).take_front(batchRank) !=
            ArrayRef(index.shape).take_front(batchRank))
      fail("dim and batch_dims do not fit an operand of shape " + formatShape(operand.shape) +
           " and an index of shape " + formatShape(index.shape));
    Dims batching = otherDimensions(batchRank, {}), offsets, sizes = operand.shape;
    sizes[d] = 1;
    for (int64_t i = batchRank; i < operand.rank(); ++i)
      if (i != d)
        offsets.push_back(i < d ? i : i - 1 + index.rank() - batchRank);
    call.results[0] =
        gather(operand, index, {offsets, d, batching, batching, d, index.rank()}, sizes);
  };
}

/// Applies a window of updates, in runs that are contiguous in it and in the target.
class WindowWriter {
public:
  WindowWriter(const Tensor &target, const Dims &window, ArrayRef<int64_t> indexed,
               Accumulator &accumulator)
      : starts(target.rank()), target(target), window(window),
        windowStrides(rowMajorStrides(window)), outerRank(target.rank()), accumulator(accumulator) {
    while (outerRank > 0 && window[outerRank - 1] == target.shape[outerRank - 1] &&
           !llvm::is_contained(indexed, outerRank - 1))
      --outerRank;
  }

  /// A window that is partly out of bounds is dropped whole, as JAX promises and XLA does.
  bool fits() const {
    return llvm::all_of(llvm::seq(outerRank), [&](int64_t d) {
      return starts[d] >= 0 && starts[d] <= target.shape[d] - window[d];
    });
  }

  void write(int64_t to, int64_t from, int64_t d = 0) {
    if (outerRank == 0)
      return accumulator.add(to, from, target.size());
    int64_t start = starts[d], stride = target.strides[d];
    if (d + 1 == outerRank)
      return addRun(to + start * stride, from);
    for (int64_t i = 0; i < window[d]; ++i)
      write(to + (start + i) * stride, from + i * windowStrides[d], d + 1);
  }

  /// Applies the runs that `write` has gathered.
  void flush() {
    if (!runs.empty())
      accumulator.addRuns(runs, window[outerRank - 1] * target.strides[outerRank - 1]);
    runs.clear();
  }

  Dims starts;

private:
  void addRun(int64_t to, int64_t from) {
    runs.emplace_back(to, from);
    if (runs.size() == runs.capacity())
      flush();
  }

  SmallVector<std::pair<int64_t, int64_t>, 128> runs;
  const Tensor &target;
  Dims window, windowStrides;
  /// Every window covers the dimensions after these whole.
  int64_t outerRank;
  Accumulator &accumulator;
};

void scatter(Call &call, ScatterDimensionNumbersAttr numbers, const Computation &computation) {
  MutableArrayRef<Tensor> targets = call.results;
  Tensors updates;
  for (auto [i, type] : llvm::enumerate(computation.types)) {
    Tensor input = std::exchange(call.operands[i], {}).as(type);
    targets[i] = std::move(input).writable();
    const Tensor &update = call.operands[targets.size() + 1 + i];
    updates.push_back(
        update.transposed(sliceLast(update.rank(), numbers.getUpdateWindowDims())).as(type));
  }
  const Tensor &target = targets[0];
  if (target.size() == 0 || updates[0].size() == 0)
    return;

  StartIndices starts(call.operands[targets.size()], numbers.getIndexVectorDim(), target,
                      numbers.getInputBatchingDims(), numbers.getScatterIndicesBatchingDims());
  int64_t count = product(starts.shape);
  Dims window(target.rank(), 1);
  for (auto [i, d] : llvm::enumerate(otherDimensions(target.rank(), numbers.getInsertedWindowDims(),
                                                     numbers.getInputBatchingDims())))
    window[d] = updates[0].shape[starts.shape.size() + i];

  ArrayRef<int64_t> indexed = numbers.getScatterDimsToOperandDims();
  if (product(window) == 1) {
    Accumulator accumulator(computation, call, targets, updates);
    int64_t piece[StartIndices::pieceLength];
    for (int64_t first = 0; first < count; first += std::ssize(piece)) {
      MutableArrayRef positions = MutableArrayRef(piece).take_front(count - first);
      starts.listBatches(first, positions);
      for (auto [component, d] : llvm::enumerate(indexed))
        starts.addComponent(first, positions, component, target.shape[d] - 1, target.strides[d],
                            Outside::Drops);
      accumulator.addEach(positions, first);
    }
    return;
  }
  Tensor offsets = Tensor::allocate(ElementType::I64, count);
  starts.listBatches(0, {offsets.data<int64_t>(), size_t(count)});
  // Threads take a range of one dimension each, so every element still sees its updates in order.
  bool isShared = (computation.reducer || computation.overwrites) && !indexed.empty() &&
                  window[indexed[0]] == 1 && product(window) >= 32 && updates[0].size() >= 1 << 16;
  int64_t parts = isShared ? threadCount() : 1;
  parallelFor(parts, 1, [&](int64_t firstPart, int64_t endPart) {
    Accumulator accumulator(computation, call, targets, updates);
    WindowWriter writer(target, window, indexed, accumulator);
    int64_t length = isShared ? target.shape[indexed[0]] : 0;
    auto isOwn = [&, first = length * firstPart / parts, end = length * endPart / parts](
                     int64_t i) { return first <= starts.at(i, 0) && starts.at(i, 0) < end; };
    for (int64_t i = 0, size = product(window); i < count; ++i) {
      if (isShared && !isOwn(i))
        continue;
      for (size_t component = 0; component < indexed.size(); ++component)
        writer.starts[indexed[component]] = starts.at(i, component);
      if (writer.fits())
        writer.write(offsets.data<int64_t>()[i], i * size);
    }
    writer.flush();
  });
}

} // namespace

void registerIndexing(Registry &registry) {
  registry.add<GatherOp>(Quantized::Stored, [](GatherOp op, Planner &) -> Step {
    return [numbers = unpack(op.getDimensionNumbers()), sizes = op.getSliceSizes()](Call &call) {
      call.results[0] = gather(call.operands[0], call.operands[1], numbers, sizes);
    };
  });
  registry.add<DynamicGatherOp>(Quantized::Stored, planDynamicGather);
  registry.add<TorchIndexSelectOp>(Quantized::Stored, planIndexSelect);
  registry.add<ScatterOp>(Quantized::Stored, [](ScatterOp op, Planner &planner) -> Step {
    return [numbers = op.getScatterDimensionNumbers(),
            computation = Computation(op.getUpdateComputation(), planner)](Call &call) {
      scatter(call, numbers, computation);
    };
  });
}

} // namespace hlokit
