// Ops that count, rearrange or reinterpret elements. Most of them only make a view.

#include "hlokit/interpreter/ops/Families.h"
#include "hlokit/ir/Extents.h"
#include "hlokit/ir/Ops.h"
#include "hlokit/kernels/Cast.h"
#include "hlokit/kernels/Parallel.h"
#include "hlokit/kernels/Shortcuts.h"

#include <numeric>

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

ArrayRef<int64_t> resultShape(Operation *op) { return tensorType(op->getResult(0)).getShape(); }

/// The values of an operand that has one for each of `rank` dimensions.
Dims perDimension(const Tensor &operand, int64_t rank) {
  if (operand.size() != rank)
    fail("has " + Twine(operand.size()) + " sizes or indices for " + Twine(rank) + " dimensions");
  return operand.integers();
}

Tensor iota(ElementType type, ArrayRef<int64_t> shape, int64_t dimension) {
  if (llvm::any_of(shape, [](int64_t size) { return size <= 0; }))
    return Tensor::allocate(type, shape);
  Tensor line = Tensor::allocate(type, shape[dimension]);
  std::array<int64_t, 1024> counts;
  for (int64_t first = 0; first < line.size(); first += counts.size()) {
    int64_t count = std::min<int64_t>(counts.size(), line.size() - first);
    std::iota(counts.begin(), counts.begin() + count, first);
    cast(ElementType::I64, counts.data(), type, line.bytes + first * byteWidth(type), count);
  }
  return line.broadcast(shape, dimension);
}

Step planIota(IotaOp op, Planner &planner) {
  return [type = planner.typeOf(op), shape = resultShape(op), dimension = op.getIotaDimension()](
             Call &call) { call.results[0] = iota(type, shape, dimension); };
}

Step planDynamicIota(DynamicIotaOp op, Planner &planner) {
  return [type = planner.typeOf(op), rank = resultShape(op).size(),
          dimension = op.getIotaDimension()](Call &call) {
    call.results[0] = iota(type, perDimension(call.operands[0], rank), dimension);
  };
}

Tensor broadcast(const Tensor &operand, ArrayRef<int64_t> shape, ArrayRef<int64_t> dimensions) {
  for (auto [size, dimension] : llvm::zip(operand.shape, dimensions))
    if (size != 1 && size != shape[dimension])
      fail("cannot broadcast " + formatShape(operand.shape) + " to " + formatShape(shape));
  return operand.broadcast(shape, dimensions);
}

Step planBroadcastInDim(BroadcastInDimOp op, Planner &) {
  return [declared = resultShape(op), dimensions = op.getBroadcastDimensions()](Call &call) {
    Dims shape(declared);
    // A bounded size of the result comes from the operand.
    for (auto [size, dimension] : llvm::zip(call.operands[0].shape, dimensions))
      if (shape[dimension] == kDynamic)
        shape[dimension] = size;
    call.results[0] = broadcast(call.operands[0], shape, dimensions);
  };
}

Step planDynamicBroadcastInDim(DynamicBroadcastInDimOp op, Planner &) {
  return [rank = resultShape(op).size(), dimensions = op.getBroadcastDimensions()](Call &call) {
    call.results[0] = broadcast(call.operands[0], perDimension(call.operands[1], rank), dimensions);
  };
}

Step planBroadcast(BroadcastOp op, Planner &) {
  return [sizes = op.getBroadcastSizes()](Call &call) {
    Dims shape(sizes), strides(sizes.size(), 0);
    llvm::append_range(shape, call.operands[0].shape);
    llvm::append_range(strides, call.operands[0].strides);
    call.results[0] = call.operands[0].strided(shape, strides);
  };
}

Tensor reshape(const Tensor &operand, ArrayRef<int64_t> shape) {
  if (llvm::any_of(shape, [](int64_t size) { return size < 0; }) ||
      checkedProduct(shape) != operand.size())
    fail("cannot reshape " + formatShape(operand.shape) + " to " + formatShape(shape));
  return operand.reshaped(shape);
}

Step planReshape(ReshapeOp op, Planner &) {
  return [declared = resultShape(op)](Call &call) {
    Dims shape(declared);
    if (auto *bounded = llvm::find(shape, kDynamic); bounded != shape.end()) {
      *bounded = 1;
      *bounded = call.operands[0].size() / std::max<int64_t>(product(shape), 1);
    }
    call.results[0] = reshape(call.operands[0], shape);
  };
}

Step planDynamicReshape(DynamicReshapeOp op, Planner &) {
  return [rank = resultShape(op).size()](Call &call) {
    call.results[0] = reshape(call.operands[0], perDimension(call.operands[1], rank));
  };
}

Step planTranspose(TransposeOp op, Planner &) {
  return [order = op.getPermutation()](Call &call) {
    call.results[0] = call.operands[0].transposed(order);
  };
}

Step planReverse(ReverseOp op, Planner &) {
  return [dimensions = op.getDimensions()](Call &call) {
    call.results[0] = call.operands[0].reversed(dimensions);
  };
}

Tensor slice(const Tensor &operand, ArrayRef<int64_t> starts, ArrayRef<int64_t> limits,
             ArrayRef<int64_t> steps) {
  Dims sizes;
  for (auto [size, start, limit, step] : llvm::zip(operand.shape, starts, limits, steps)) {
    if (start < 0 || limit < start || limit > size || step <= 0)
      fail("cannot slice " + formatShape(operand.shape) + " from " + formatShape(starts) + " to " +
           formatShape(limits) + " in steps of " + formatShape(steps));
    sizes.push_back(limit == start ? 0 : (limit - start - 1) / step + 1);
  }
  return operand.sliced(starts, sizes, steps).compacted();
}

Step planSlice(SliceOp op, Planner &) {
  return [starts = op.getStartIndices(), limits = op.getLimitIndices(), steps = op.getStrides()](
             Call &call) { call.results[0] = slice(call.operands[0], starts, limits, steps); };
}

Step planRealDynamicSlice(RealDynamicSliceOp, Planner &) {
  return [](Call &call) {
    auto values = [&](int i) { return perDimension(call.operands[i], call.operands[0].rank()); };
    call.results[0] = slice(call.operands[0], values(1), values(2), values(3));
  };
}

/// Moves a window of `sizes` back until it lies within `shape`.
Dims clampedStarts(ArrayRef<Tensor> indices, ArrayRef<int64_t> shape, ArrayRef<int64_t> sizes) {
  Dims starts;
  for (auto [index, size, window] : llvm::zip(indices, shape, sizes)) {
    int64_t start = index.type == ElementType::I32 ? *index.data<int32_t>() : index.integers()[0];
    starts.push_back(std::clamp<int64_t>(start, 0, size - window));
  }
  return starts;
}

Step planDynamicSlice(DynamicSliceOp op, Planner &) {
  return [sizes = op.getSliceSizes()](Call &call) {
    const Tensor &operand = call.operands[0];
    Dims starts = clampedStarts(call.operands.drop_front(), operand.shape, sizes);
    call.results[0] = operand.sliced(starts, sizes).compacted();
  };
}

Step planDynamicUpdateSlice(DynamicUpdateSliceOp, Planner &) {
  return [](Call &call) {
    Tensor result = std::move(call.operands[0]).writable();
    const Tensor &update = call.operands[1];
    Dims starts = clampedStarts(call.operands.drop_front(2), result.shape, update.shape);
    copy(update, result.sliced(starts, update.shape));
    call.results[0] = std::move(result);
  };
}

/// Joins two tensors whose elements take turns, as a rope's do, if these are such.
bool joinInTurns(ArrayRef<Tensor> parts, int64_t dimension, const Tensor &result) {
  Loop loop = interleaveLoop(result.type);
  if (!loop || parts.size() != 2 || !llvm::all_of(parts, [&](const Tensor &part) {
        return part.isDense() && product(ArrayRef(part.shape).drop_front(dimension)) == 1;
      }))
    return false;
  int64_t width = byteWidth(result.type);
  parallelFor(parts[0].size(), 1 << 15, [&](int64_t begin, int64_t end) {
    loop(result.bytes + 2 * begin * width, parts[0].bytes + begin * width,
         parts[1].bytes + begin * width, nullptr, end - begin, 0);
  });
  return true;
}

Step planConcatenate(ConcatenateOp op, Planner &) {
  return [dimension = op.getDimension()](Call &call) {
    Dims shape = call.operands[0].shape, starts(shape.size(), 0);
    for (const Tensor &operand : call.operands.drop_front())
      shape[dimension] += operand.shape[dimension];
    // A block may say where it wants the result.
    if (!call.results[0].bytes)
      call.results[0] = Tensor::allocate(call.operands[0].type, shape);
    if (joinInTurns(call.operands, dimension, call.results[0]))
      return;
    for (const Tensor &operand : call.operands) {
      copy(operand, call.results[0].sliced(starts, operand.shape));
      starts[dimension] += operand.shape[dimension];
    }
  };
}

Step planPad(PadOp op, Planner &) {
  return [low = op.getEdgePaddingLow(), high = op.getEdgePaddingHigh(),
          interior = op.getInteriorPadding()](Call &call) {
    call.results[0] = call.operands[0].padded(call.operands[1], low, high, interior);
  };
}

Step planDynamicPad(DynamicPadOp, Planner &) {
  return [](Call &call) {
    auto values = [&](int i) { return perDimension(call.operands[i], call.operands[0].rank()); };
    Dims interior = values(4);
    if (llvm::any_of(interior, [](int64_t size) { return size < 0; }))
      fail("has negative interior padding: " + formatShape(interior));
    call.results[0] = call.operands[0].padded(call.operands[1], values(2), values(3), interior);
  };
}

Step planGetDimensionSize(GetDimensionSizeOp op, Planner &) {
  return [dimension = op.getDimension()](Call &call) {
    int64_t size = call.operands[0].shape[dimension];
    if (size > INT32_MAX)
      fail("cannot give the size " + Twine(size) + " in 32 bits");
    call.results[0] = Tensor::scalar(ElementType::I32, size);
  };
}

/// A tensor that grows within its bound gains zeros, where the specification leaves values open.
Step planSetDimensionSize(SetDimensionSizeOp op, Planner &) {
  return [dimension = op.getDimension()](Call &call) {
    const Tensor &operand = call.operands[0];
    Dims none(operand.rank(), 0), growth = none;
    growth[dimension] = call.operands[1].integers()[0] - operand.shape[dimension];
    call.results[0] = operand.padded(Tensor::scalar(operand.type, 0), none, growth);
  };
}

/// Elements of less than a byte are packed from the lowest bit up.
Tensor regroupBits(const Tensor &operand, ElementType type, ArrayRef<int64_t> shape) {
  Tensor result = Tensor::allocate(type, shape);
  std::fill_n(result.bytes, result.size() * byteWidth(type), std::byte());
  auto position = [](ElementType element, int64_t bit) {
    return bitWidth(element) < 8 ? bit / bitWidth(element) * 8 + bit % bitWidth(element) : bit;
  };
  for (int64_t bit = 0, count = result.size() * bitWidth(type); bit < count; ++bit) {
    int64_t from = position(operand.type, bit), to = position(type, bit);
    result.bytes[to / 8] |= (operand.bytes[from / 8] >> from % 8 & std::byte(1)) << to % 8;
  }
  return result;
}

Step planBitcastConvert(BitcastConvertOp op, Planner &planner) {
  return [type = planner.typeOf(op)](Call &call) {
    Tensor &operand = call.operands[0], &result = call.results[0];
    int from = bitWidth(operand.type), to = bitWidth(type);
    Dims shape = operand.shape;
    if (from > to)
      shape.push_back(from / to);
    else if (from < to)
      shape.pop_back();
    if (from != to && std::min(from, to) < 8) {
      result = regroupBits(operand.dense(), type, shape);
      return;
    }
    // Wider elements need the alignment of memory of our own.
    result = from == to  ? std::move(operand)
             : from > to ? operand.dense().strided(shape, rowMajorStrides(shape))
                         : std::move(operand).writable().strided(shape, rowMajorStrides(shape));
    result.type = type;
  };
}

} // namespace

void registerMovement(Registry &registry) {
  registry.add<IotaOp>(Quantized::Expressed, planIota);
  registry.add<DynamicIotaOp>(Quantized::Expressed, planDynamicIota);
  registry.add<BroadcastInDimOp>(Quantized::Stored, planBroadcastInDim);
  registry.add<DynamicBroadcastInDimOp>(Quantized::Stored, planDynamicBroadcastInDim);
  registry.add<BroadcastOp>(Quantized::Stored, planBroadcast);
  registry.add<ReshapeOp>(Quantized::Stored, planReshape);
  registry.add<DynamicReshapeOp>(Quantized::Stored, planDynamicReshape);
  registry.add<TransposeOp>(Quantized::Stored, planTranspose);
  registry.add<ReverseOp>(Quantized::Stored, planReverse);
  registry.add<SliceOp>(Quantized::Stored, planSlice);
  registry.add<RealDynamicSliceOp>(Quantized::Stored, planRealDynamicSlice);
  registry.add<DynamicSliceOp>(Quantized::Stored, planDynamicSlice);
  registry.add<DynamicUpdateSliceOp>(Quantized::Stored, planDynamicUpdateSlice);
  registry.add<ConcatenateOp>(Quantized::Stored, planConcatenate);
  registry.add<PadOp>(Quantized::Stored, planPad);
  registry.add<DynamicPadOp>(Quantized::Stored, planDynamicPad);
  registry.add<GetDimensionSizeOp>(Quantized::Stored, planGetDimensionSize);
  registry.add<SetDimensionSizeOp>(Quantized::Stored, planSetDimensionSize);
  registry.add<BitcastConvertOp>(Quantized::Stored, planBitcastConvert);
}

} // namespace hlokit
