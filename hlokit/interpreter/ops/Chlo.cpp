#include "hlokit/analysis/Spellings.h"
#include "hlokit/chlo/Ops.h"
#include "hlokit/interpreter/ops/Families.h"
#include "hlokit/kernels/Elementwise.h"
#include "hlokit/kernels/Special.h"

using namespace mlir;

namespace hlokit {
namespace {

/// As in NumPy, unless `dimensions` says where those of the operand of lower rank go. The op's
/// verifier has not seen the shapes.
void broadcastOperands(Call &call, DenseI64ArrayAttr dimensions) {
  int64_t rank = 0;
  for (const Tensor &operand : call.operands)
    rank = std::max(rank, operand.rank());
  Dims shape(rank, 1);
  SmallVector<Dims, 3> targets;
  for (const Tensor &operand : call.operands) {
    Dims &to = targets.emplace_back(llvm::to_vector<5>(llvm::seq(rank - operand.rank(), rank)));
    if (dimensions && operand.rank() < rank)
      to = Dims(dimensions.asArrayRef());
    if (to.size() != operand.rank() ||
        llvm::any_of(to, [&](int64_t d) { return d < 0 || d >= rank || llvm::count(to, d) > 1; }))
      fail("broadcast_dimensions " + formatShape(to) + " do not fit an operand of shape " +
           formatShape(operand.shape));
    for (auto [size, d] : llvm::zip_equal(operand.shape, to)) {
      if (size != 1 && shape[d] != 1 && size != shape[d])
        fail("cannot broadcast the sizes " + Twine(shape[d]) + " and " + Twine(size) + " to one");
      shape[d] = size == 1 ? shape[d] : size;
    }
  }
  for (auto [operand, to] : llvm::zip_equal(call.operands, targets))
    operand = operand.broadcast(shape, to);
}

Step planBroadcast(Operation *op, Planner &) {
  return [dimensions = op->getAttrOfType<DenseI64ArrayAttr>("broadcast_dimensions")](Call &call) {
    broadcastOperands(call, dimensions);
  };
}

/// It steps through the stored type, which a loop on the compute type cannot do.
Step planNextAfter(Operation *op, Planner &planner) {
  return [broadcast = planBroadcast(op, planner)](Call &call) {
    broadcast(call);
    Tensor values = call.operands[0].dense(), targets = call.operands[1].dense();
    if (!isFloat(values.type))
      fail("is not supported on " + numpyName(values.type));
    Tensor &result = call.results[0] = Tensor::allocate(values.type, values.shape);
    nextAfter(values.type, values.bytes, targets.bytes, values.size(), result.bytes);
  };
}

Step planConstantLike(chlo::ConstantLikeOp op, Planner &) {
  Attribute value = op.getValue();
  auto type = RankedTensorType::get({}, op.getValue().getType());
  if (!isa<IntegerAttr, FloatAttr>(value))
    fail("needs an integer or a float as its value");
  return [scalar = Tensor::fromAttribute(DenseElementsAttr::get(type, value))](Call &call) {
    call.results[0] = scalar.broadcast(call.operands[0].shape);
  };
}

/// The part of a tensor at one index of a dimension, without that dimension.
Tensor sliceAt(const Tensor &tensor, int64_t dimension, int64_t index) {
  Dims shape = tensor.shape, strides = tensor.strides;
  shape.erase(shape.begin() + dimension);
  strides.erase(strides.begin() + dimension);
  return tensor.strided(shape, strides, index * tensor.strides[dimension]);
}

void runScan(Call &call, const Body &body, ArrayRef<ElementType> outputTypes) {
  chlo::ScanOp op(call.op);
  int64_t d = op.getDimension();
  ArrayRef<Tensor> inputs = call.operands.take_front(op.getInputs().size());
  MutableArrayRef<Tensor> outputs = call.results.take_front(outputTypes.size());
  int64_t steps =
      inputs.empty()
          ? op.getScanDimSize().value_or(llvm::cast<ShapedType>(op.getType(0)).getDimSize(d))
          : inputs[0].shape[d];
  if (steps < 0)
    fail("has no input, scan_dim_size or static output to give its number of steps");
  for (size_t i = 0; i < outputs.size() && steps == 0; ++i) {
    Dims shape(llvm::cast<ShapedType>(op.getType(i)).getShape());
    llvm::replace(shape, ShapedType::kDynamic, int64_t(0));
    outputs[i] = Tensor::allocate(outputTypes[i], shape);
  }

  Tensors carries(call.operands.drop_front(inputs.size()));
  for (int64_t step = 0; step < steps; ++step) {
    call.checkCancelled();
    int64_t index = op.getIsReverse() ? steps - 1 - step : step;
    Tensors values;
    for (const Tensor &input : inputs)
      values.push_back(sliceAt(input, d, index));
    llvm::move(carries, std::back_inserter(values));
    values = body.run(call, std::move(values));
    for (auto [output, value] : llvm::zip_first(outputs, values)) {
      Dims shape = value.shape;
      shape.insert(shape.begin() + d, steps);
      if (step == 0)
        output = Tensor::allocate(value.type, shape);
      if (output.shape != shape)
        fail("has a body whose outputs change shape from step to step");
      copy(value, sliceAt(output, d, index));
    }
    std::move(values.begin() + outputs.size(), values.end(), carries.begin());
  }
  llvm::move(carries, call.results.begin() + outputs.size());
}

Step planScan(chlo::ScanOp op, Planner &planner) {
  SmallVector<ElementType> types;
  for (Value output : op.getOutputs())
    types.push_back(planner.typeOf(output));
  return
      [types, body = planner.planRegion(op.getBody())](Call &call) { runScan(call, body, types); };
}

} // namespace

void registerChlo(Registry &registry) {
  using enum Special;
  // clang-format off
  static constexpr std::pair<const char *, Special> specials[] = {
      {"chlo.acos", Acos}, {"chlo.acosh", Acosh}, {"chlo.asin", Asin}, {"chlo.asinh", Asinh},
      {"chlo._asin_acos_kernel", AsinAcosKernel}, {"chlo.atan", Atan}, {"chlo.atanh", Atanh},
      {"chlo.cosh", Cosh}, {"chlo.sinh", Sinh}, {"chlo.erf", Erf}, {"chlo.erfc", Erfc},
      {"chlo.erf_inv", ErfInv}, {"chlo.lgamma", Lgamma}, {"chlo.digamma", Digamma},
      {"chlo.polygamma", Polygamma}, {"chlo.zeta", Zeta}, {"chlo.bessel_i1e", BesselI1e},
      {"chlo.conj", Conjugate}, {"chlo.square", Square}, {"chlo.mulhi", MultiplyHigh},
      {"chlo.is_inf", IsInf}, {"chlo.is_neg_inf", IsNegInf}, {"chlo.is_pos_inf", IsPosInf}};
  // clang-format on
  for (auto [name, special] : specials) {
    auto loop = [special](ElementType type) { return loopOf(special, type); };
    registry.addElementwise(name, loop);
    for (StringRef spelling : otherSpellings(name))
      registry.addElementwise(spelling, loop);
  }
  for (StringRef spelling : otherSpellings("stablehlo.tan"))
    registry.addElementwise(spelling,
                            [](ElementType type) { return loopOf(Transcendental::Tan, type); });

  for (std::string name :
       {"add", "and", "atan2", "compare", "complex", "divide", "maximum", "minimum", "multiply",
        "or", "power", "remainder", "select", "shift_left", "shift_right_arithmetic",
        "shift_right_logical", "subtract", "xor"})
    registry.addBroadcasting("chlo.broadcast_" + name, "stablehlo." + name, planBroadcast);
  for (std::string name : {"polygamma", "zeta"})
    registry.addBroadcasting("chlo.broadcast_" + name, "chlo." + name, planBroadcast);
  for (StringRef name : {"chlo.next_after", "chlo.broadcast_next_after"})
    registry.add(name, Quantized::Expressed, planNextAfter);

  registry.add<chlo::ConstantLikeOp>(Quantized::Stored, planConstantLike);
  registry.add<chlo::ScanOp>(Quantized::Stored, planScan);
}

} // namespace hlokit
