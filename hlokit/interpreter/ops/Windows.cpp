#include "hlokit/interpreter/ops/Accumulator.h"
#include "hlokit/interpreter/ops/Families.h"
#include "hlokit/interpreter/ops/Sliding.h"
#include "hlokit/ir/Ops.h"
#include "hlokit/kernels/Elementwise.h"
#include "hlokit/kernels/Offsets.h"
#include "hlokit/kernels/Pooling.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <cstring>

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

/// One element of every window.
Tensor tapOf(const Tensor &windows, int64_t tap) {
  ArrayRef<int64_t> shape = windows.shape, strides = windows.strides;
  int64_t rank = windows.rank() / 2;
  return windows.strided(shape.take_front(rank), strides.take_front(rank),
                         offsetAt(shape.drop_front(rank), strides.drop_front(rank), tap));
}

/// Whether it makes no difference how often `initial` takes part in a reduction.
bool isIdempotent(Reducer reducer, const Tensor &initial) {
  Tensor twice = Tensor::allocate(initial.type, {});
  reducerLoop(reducer, initial.type)(twice.bytes, initial.bytes, initial.bytes, nullptr, 1, 0);
  return std::memcmp(twice.bytes, initial.bytes, byteWidth(initial.type)) == 0;
}

struct WindowReduction {
  Computation computation;
  Dims window;
  Sliding sliding;

  void operator()(Call &call) const {
    size_t count = computation.types.size();
    Tensors inputs = computation.promoted(call.operands.take_front(count));
    Tensors initials = computation.promoted(call.operands.slice(count, count));
    ElementType type = inputs[0].type, wide = computeType(type);
    // As in XLA, short sums of narrow floats round at each step. Long ones would stall.
    bool roundsEachStep = isFloat(type) && type != wide && product(window) <= 32;
    if (computation.reducer && !roundsEachStep) {
      call.results[0] = reduceWith(call, inputs[0].as(wide), initials[0].as(wide)).as(type);
      return;
    }

    Tensors sums;
    for (auto [input, initial] : llvm::zip_equal(inputs, initials)) {
      input = viewWindows(input, initial, window, sliding);
      sums.push_back(initial.broadcast(tapOf(input, 0).shape));
    }
    for (int64_t tap = 0; sums[0].size() > 0 && tap < product(window); ++tap) {
      call.checkCancelled();
      for (const Tensor &windows : inputs)
        sums.push_back(tapOf(windows, tap));
      sums = computation.body.map(call, std::move(sums));
    }
    llvm::move(sums, call.results.begin());
  }

  /// The dimension, if each window reaches from its element to one end of that and no further.
  /// Frameworks write cumulative sums in this way, which taken literally costs quadratic time.
  std::optional<int64_t> cumulativeDimension(const Dims &shape) const {
    std::optional<int64_t> found;
    for (auto [d, slide] : llvm::enumerate(sliding)) {
      if (slide.stride != 1 || slide.inputDilation != 1 || slide.windowDilation != 1 ||
          std::min(slide.padLow, slide.padHigh) != 0 ||
          std::max(slide.padLow, slide.padHigh) != window[d] - 1)
        return std::nullopt;
      if (window[d] == 1)
        continue;
      if (found || window[d] != shape[d])
        return std::nullopt;
      found = d;
    }
    return found;
  }

  Tensor reduceWith(const Call &call, const Tensor &input, const Tensor &initial) const {
    Reducer reducer = *computation.reducer;
    auto reduceAll = [&](const Tensor &windows) {
      Tensor out = Tensor::allocate(input.type, ArrayRef(windows.shape).take_front(input.rank()));
      reduceWindows(reducer, windows, initial.bytes, out, [&] { call.checkCancelled(); });
      return out;
    };
    std::optional<int64_t> d = cumulativeDimension(input.shape);
    if (!d || !isIdempotent(reducer, initial))
      return reduceAll(viewWindows(input, initial, window, sliding));

    ArrayRef<int64_t> shape = input.shape;
    Dims backwards(sliding[*d].padLow == 0 ? 1 : 0, *d);
    Tensor rows = reduceAll(input.reversed(backwards))
                      .reshaped({product(shape.take_front(*d)), shape[*d],
                                 product(shape.drop_front(*d + 1))});
    Tensor out = Tensor::allocate(rows.type, rows.shape);
    reduceCumulatively(reducer, rows, out);
    return out.reshaped(shape).reversed(backwards);
  }
};

Step planReduceWindow(ReduceWindowOp op, Planner &planner) {
  Dims window(op.getWindowDimensions());
  return WindowReduction{Computation(op.getBody(), planner), window,
                         makeSliding(window.size(), orEmpty(op.getWindowStrides()),
                                     orEmpty(op.getPaddingAttr()), orEmpty(op.getBaseDilations()),
                                     orEmpty(op.getWindowDilations()))};
}

/// The last five operands: sizes, strides, input and window dilations, and padding.
WindowReduction readDynamicWindow(const Call &call, const Computation &computation) {
  const Dims &shape = call.operands[0].shape;
  for (auto [i, operand] : llvm::enumerate(call.operands.drop_back(5)))
    if (i < call.results.size() ? operand.shape != shape : operand.rank() != 0)
      fail("needs inputs of one shape, and scalars to start from");
  SmallVector<Dims, 4> lists;
  for (const Tensor &operand : call.operands.take_back(5).drop_back()) {
    const Dims &list = lists.emplace_back(operand.integers());
    if (list.size() != shape.size() || llvm::any_of(list, [](int64_t n) { return n < 1; }))
      fail("needs a positive number for each of " + Twine(shape.size()) + " dimensions, but has " +
           formatShape(list));
  }
  return {computation, lists[0],
          makeSliding(shape.size(), lists[1], call.operands.back().integers(), lists[2], lists[3])};
}

/// What JAX writes for a window of symbolic size, as in a cumulative sum.
Step planDynamicReduceWindow(Operation *op, Planner &planner) {
  ArrayAttr called = CustomCallOp(op).getCalledComputations();
  size_t count = op->getNumResults();
  if (count == 0 || op->getNumOperands() != 2 * count + 5 || !called || called.size() != 1 ||
      !llvm::all_of(op->getOperandTypes(), llvm::IsaPred<RankedTensorType>) ||
      !llvm::all_of(op->getResultTypes(), llvm::IsaPred<RankedTensorType>))
    fail("needs inputs, initial values, five tensors that describe the window, and a reducer");
  auto name = llvm::cast<FlatSymbolRefAttr>(called[0]);
  Body body = planner.planFunction(name.getValue());
  auto reducer = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(op, name);
  auto scalars = op->getOperands().slice(count, count).getTypes();
  ArrayRef<Type> arguments = reducer.getArgumentTypes();
  if (!reducer.getBody().hasOneBlock() || !llvm::equal(reducer.getResultTypes(), scalars) ||
      !llvm::equal(arguments.take_front(count), scalars) ||
      !llvm::equal(arguments.drop_front(count), scalars))
    fail("needs a reducer over the types of its initial values");
  return [computation = Computation(reducer.getBody(), body, planner)](Call &call) {
    readDynamicWindow(call, computation)(call);
  };
}

/// For each window, the position in the operand of the element that `select` prefers, or -1 if it
/// holds only padding. The region runs on one element of all windows at a time.
Tensor selectInWindows(const Call &call, const Body &select, ArrayRef<int64_t> window,
                       const Sliding &sliding) {
  Tensor operand = call.operands[0].dense(), yes = Tensor::scalar(ElementType::Bool, 1);
  Tensor values = viewWindows(operand, Tensor::scalar(operand.type, 0), window, sliding);
  Tensor areReal = viewWindows(yes.broadcast(operand.shape), Tensor::scalar(ElementType::Bool, 0),
                               window, sliding);
  Tensor best = tapOf(values, 0).writable();
  Tensor chosen = Tensor::scalar(ElementType::I64, -1).broadcast(best.shape).writable();
  int64_t count = best.size(), *positions = chosen.data<int64_t>();
  if (count == 0 || operand.size() == 0)
    return chosen;

  // Until the end a position is relative to its window's corner, which may lie in the padding.
  Loop choose = selectLoop(operand.type);
  for (int64_t tap = 0; tap < product(window); ++tap) {
    call.checkCancelled();
    Tensor value = tapOf(values, tap).dense(), isReal = tapOf(areReal, tap).dense();
    Tensor flags = std::move(select.map(call, {best, value})[0]).writable();
    auto *keeps = flags.data<uint8_t>(), *real = isReal.data<uint8_t>();
    int64_t offset = offsetAt(window, operand.strides, tap);
    for (int64_t i = 0; i < count; ++i) {
      keeps[i] = (real[i] ^ 1) | (keeps[i] & (positions[i] >= 0));
      positions[i] += (offset - positions[i]) & (keeps[i] - int64_t(1));
    }
    Tensor next = Tensor::allocate(best.type, best.shape);
    choose(next.bytes, best.bytes, value.bytes, keeps, count, 0);
    best = next;
  }

  Dims strides;
  int64_t firstCorner = 0;
  for (auto [slide, stride] : llvm::zip_equal(sliding, operand.strides)) {
    strides.push_back(slide.stride * stride);
    firstCorner -= slide.padLow * stride;
  }
  Tensor corners = Tensor::allocate(ElementType::I64, best.shape);
  listOffsets(best.shape, strides, 0, count, corners.data<int64_t>());
  for (int64_t i = 0; i < count; ++i)
    positions[i] += positions[i] < 0 ? 0 : firstCorner + corners.data<int64_t>()[i];
  return chosen;
}

Step planSelectAndScatter(SelectAndScatterOp op, Planner &planner) {
  int64_t rank = llvm::cast<ShapedType>(op.getOperand().getType()).getRank();
  Dims window(orEmpty(op.getWindowDimensions()));
  window.resize(rank, 1);
  return [window, select = planner.planRegion(op.getSelect()),
          sliding = makeSliding(rank, orEmpty(op.getWindowStrides()), orEmpty(op.getPaddingAttr())),
          scatter = Computation(op.getScatter(), planner)](Call &call) {
    Tensor positions = selectInWindows(call, select, window, sliding);
    Tensors source = scatter.promoted(call.operands[1]);
    call.results[0] =
        scatter.promoted(call.operands[2])[0].broadcast(call.operands[0].shape).writable();
    Accumulator(scatter, call, call.results, source)
        .addEach({positions.data<int64_t>(), size_t(positions.size())}, 0);
  };
}

} // namespace

void registerWindows(Registry &registry) {
  registry.add<ReduceWindowOp>(Quantized::Stored, planReduceWindow);
  registry.addCustomCall("stablehlo.dynamic_reduce_window", Quantized::Stored,
                         planDynamicReduceWindow);
  registry.add<SelectAndScatterOp>(Quantized::Stored, planSelectAndScatter);
}

} // namespace hlokit
