#include "hlokit/interpreter/ops/ArgExtremes.h"
#include "hlokit/interpreter/ops/Families.h"
#include "hlokit/interpreter/plan/PlanBuilder.h"
#include "hlokit/ir/Extents.h"
#include "hlokit/ir/Ops.h"
#include "hlokit/kernels/Cast.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

Dims sizesOf(const Tensor &tensor, ArrayRef<int64_t> dimensions) {
  return llvm::map_to_vector<5>(dimensions, [&](int64_t d) { return tensor.shape[d]; });
}

/// Reduces each of `slabs` equal parts of `source` to its part of `result`. A source that is
/// strided or narrow is made dense and wide a tile at a time: several slabs, some rows of one, or a
/// part of a row.
void reduceSlabs(const Call &call, Reducer reducer, const Tensor &source, int64_t slabs,
                 const Tensor &initial, const Tensor &result) {
  ElementType wide = computeType(result.type);
  int64_t inner = result.size() / slabs, rows = source.size() / result.size();
  if (source.type == wide && result.type == wide && source.isDense())
    return reduce(reducer, wide, source.bytes, slabs, rows, inner, initial.bytes, result.bytes);

  auto read = [&, flat = collapse(source)](int64_t first, int64_t count) {
    Tensor part =
        source.isDense() ? source.strided(count, 1, first) : Tensor::allocate(source.type, count);
    if (!source.isDense())
      readElements(flat, first, count, part.bytes);
    return part.as(result.type).as(wide);
  };
  constexpr int64_t tile = 1 << 18;
  int64_t mostColumns = std::min(inner, tile), mostRows = tile / mostColumns;
  int64_t mostSlabs = std::max<int64_t>(mostRows / std::max<int64_t>(rows, 1), 1);
  for (int64_t slab = 0; slab < slabs; slab += mostSlabs)
    for (int64_t column = 0; column < inner; column += mostColumns) {
      int64_t outer = std::min(mostSlabs, slabs - slab);
      int64_t columns = std::min(mostColumns, inner - column);
      Tensor total;
      for (int64_t row = 0; row == 0 || row < rows; row += mostRows) {
        call.checkCancelled();
        int64_t count = std::min(mostRows, rows - row);
        Tensor part = read((slab * rows + row) * inner + column, outer * count * columns);
        Tensor partial = Tensor::allocate(wide, outer * columns);
        reduce(reducer, wide, part.bytes, outer, count, columns, row ? nullptr : initial.bytes,
               partial.bytes);
        if (row == 0)
          total = partial;
        else
          reducerLoop(reducer, wide)(total.bytes, total.bytes, partial.bytes, nullptr, columns, 0);
      }
      cast(wide, total.bytes, result.type,
           result.bytes + (slab * inner + column) * byteWidth(result.type), total.size());
    }
}

/// Reduces the largest run of reduced dimensions that are neighbours in memory, to size 1. The
/// input is dense in `order`, and of a compute type.
Tensor reduceLargestRun(const Tensor &input, Reducer reducer, ArrayRef<int64_t> order,
                        ArrayRef<int64_t> dimensions) {
  Dims shape = sizesOf(input, order);
  MutableArrayRef<int64_t> largest;
  for (size_t first = 0, end = 0; end < order.size(); ++end)
    if (shape[end] > 1 && !llvm::is_contained(dimensions, order[end]))
      first = end + 1;
    else if (auto run = MutableArrayRef(shape).slice(first, end + 1 - first);
             product(run) > product(largest))
      largest = run;
  int64_t outer = product({shape.data(), largest.data()}), count = product(largest);
  llvm::fill(largest, 1);
  Tensor result = Tensor::allocate(input.type, shape);
  reduce(reducer, input.type, input.bytes, outer, count, result.size() / outer, nullptr,
         result.bytes);
  return result.transposed(inverse(order));
}

/// Reads the input in the order in which it lies in memory, if that keeps the reduced dimensions
/// together. The result has the layout that follows from it.
Tensor reduceWith(const Call &call, Reducer reducer, ArrayRef<int64_t> dimensions,
                  ElementType type) {
  const Tensor &input = call.operands[0], &initial = call.operands[1];
  Dims order = memoryOrder(input);
  if (!input.transposed(order).isDense())
    llvm::sort(order);
  Dims kept, reduced, outer;
  bool isTogether = true;
  for (int64_t d : order) {
    bool isReduced = llvm::is_contained(dimensions, d);
    if (isReduced && input.shape[d] > 1) {
      isTogether &= product(sizesOf(input, reduced)) <= 1 ||
                    product(sizesOf(input, kept)) == product(sizesOf(input, outer));
      outer = kept;
    }
    (isReduced ? reduced : kept).push_back(d);
  }
  if (!isTogether && input.size() && input.type == type && type == computeType(type) &&
      input.transposed(order).isDense()) {
    call.operands[0] = reduceLargestRun(input, reducer, order, dimensions);
    return reduceWith(call, reducer, dimensions, type);
  }
  if (!isTogether) {
    outer = order = kept;
    llvm::append_range(order, reduced);
  }

  Tensor result = Tensor::allocate(type, sizesOf(input, kept));
  if (result.size())
    reduceSlabs(call, reducer, input.transposed(order), product(sizesOf(input, outer)),
                initial.as(type).as(computeType(type)), result);

  Dims ascending = llvm::to_vector<5>(llvm::seq<int64_t>(kept.size()));
  llvm::sort(ascending, [&](int64_t a, int64_t b) { return kept[a] < kept[b]; });
  return result.transposed(ascending);
}

/// `count` rows of each matrix, from `first` on.
Tensors rowsOf(ArrayRef<Tensor> matrices, int64_t first, int64_t count, int64_t step = 1) {
  return llvm::map_to_vector<2>(matrices, [&](const Tensor &matrix) {
    return matrix.sliced({first, 0}, {count, matrix.shape[1]}, {step, 1});
  });
}

/// Reduces the rows of matrices to one, with whole rows as the region's arguments. A region need
/// only be associative, so rows are always combined with their neighbours.
Tensors reduceRows(const Call &call, const Body &body, Tensors matrices, Tensors initial) {
  auto combine = [&](Tensors left, const Tensors &right) {
    call.checkCancelled();
    llvm::append_range(left, right);
    return body.map(call, std::move(left));
  };
  constexpr int64_t mostInSequence = 32;
  std::vector<Tensors> oddRows;
  while (matrices[0].shape[0] > mostInSequence) {
    int64_t count = matrices[0].shape[0];
    if (count % 2)
      oddRows.push_back(llvm::map_to_vector<2>(rowsOf(matrices, count - 1, 1),
                                               [](const Tensor &row) { return row.compacted(); }));
    matrices = combine(rowsOf(matrices, 0, count / 2, 2), rowsOf(matrices, 1, count / 2, 2));
  }
  for (int64_t row = 0; row < matrices[0].shape[0]; ++row)
    initial = combine(std::move(initial), rowsOf(matrices, row, 1));
  for (const Tensors &row : llvm::reverse(oddRows))
    initial = combine(std::move(initial), row);
  return initial;
}

Step planReduce(ReduceOp op, Planner &planner) {
  if (llvm::any_of(op.getInitValues(), [](Value v) { return tensorType(v).getRank(); }))
    fail("has initial values that are not scalars, which the specification gives no meaning");
  Dims dimensions(op.getDimensions());
  llvm::sort(dimensions);
  auto types = llvm::map_to_vector(op->getResults(), [&](Value v) { return planner.typeOf(v); });
  if (std::optional<Reducer> reducer = recognizeReducer(op.getBody()))
    return [reducer, dimensions, type = types[0]](Call &call) {
      call.results[0] = reduceWith(call, *reducer, dimensions, type);
    };

  std::optional<ArgExtreme> extreme =
      dimensions.size() == 1 ? recognizeArgExtreme(op.getBody().front()) : std::nullopt;
  return [body = planner.planRegion(op.getBody()), dimensions, types, extreme](Call &call) {
    if (extreme && call.operands[0].type == types[0] && call.operands[1].type == types[1])
      keepCandidates(call.operands[0], call.operands[1], dimensions[0], *extreme);
    Dims order = dimensions;
    for (int64_t d = 0; d < call.operands[0].rank(); ++d)
      if (!llvm::is_contained(dimensions, d))
        order.push_back(d);
    Dims shape = sizesOf(call.operands[0], ArrayRef(order).drop_front(dimensions.size()));
    int64_t count = product(sizesOf(call.operands[0], dimensions)), size = product(shape);
    Tensors matrices, initial;
    for (auto [i, type] : llvm::enumerate(types)) {
      Tensor input = call.operands[i].type == type ? call.operands[i] : call.operands[i].as(type);
      matrices.push_back(input.transposed(order).reshaped({count, size}));
      initial.push_back(call.operands[types.size() + i].as(type).broadcast({1, size}));
    }
    for (auto [result, row] : llvm::zip(call.results, reduceRows(call, body, matrices, initial)))
      result = row.reshaped(shape);
  };
}

Step planMap(MapOp op, Planner &planner) {
  return [body = planner.planRegion(op.getComputation())](Call &call) {
    call.results[0] = body.map(call, takeOperands(call))[0];
  };
}

} // namespace

void registerReductions(Registry &registry) {
  registry.add<ReduceOp>(Quantized::Stored, planReduce);
  registry.add<MapOp>(Quantized::Stored, planMap);
}

} // namespace hlokit
