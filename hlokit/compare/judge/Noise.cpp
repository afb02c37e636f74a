#include "hlokit/compare/judge/Noise.h"

#include "hlokit/analysis/Spellings.h"
#include "hlokit/compare/Hash.h"
#include "hlokit/compare/watch/Quiet.h"
#include "hlokit/ir/Ops.h"
#include "hlokit/kernels/Parallel.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

enum class Rounding {
  None,
  /// Correctly rounded, so exact on small whole numbers and halves.
  Arithmetic,
  /// Arithmetic on many terms, in any order.
  Sum,
  Approximation,
  /// Every back end draws numbers of its own.
  Random
};

bool addsOrMultiplies(Operation *op) {
  return op
      ->walk([](Operation *inner) {
        return isa<AddOp, SubtractOp, MulOp, DivOp>(inner) ? WalkResult::interrupt()
                                                           : WalkResult::advance();
      })
      .wasInterrupted();
}

Rounding roundingOf(Operation *op) {
  if (isa<RngOp>(op))
    return Rounding::Random;
  if (isa<AddOp, SubtractOp, MulOp, DivOp, UniformQuantizeOp, UniformDequantizeOp>(op))
    return Rounding::Arithmetic;
  if (isa<ConvertOp>(op)) {
    std::optional<ElementType> from = elementTypeOf(op->getOperand(0).getType()),
                               to = elementTypeOf(op->getResult(0).getType());
    return from && to && isFloat(*from) && from != to && bitWidth(*to) <= bitWidth(*from)
               ? Rounding::Arithmetic
               : Rounding::None;
  }
  if (isa<DotOp, DotGeneralOp, EinsumOp, ConvolutionOp, DynamicConvOp, FftOp, CholeskyOp,
          TriangularSolveOp, BatchNormTrainingOp, BatchNormGradOp>(op))
    return Rounding::Sum;
  if (isa<ReduceOp, ReduceWindowOp>(op))
    return addsOrMultiplies(op) ? Rounding::Sum : Rounding::None;
  if (isa<ScatterOp, SelectAndScatterOp, MapOp, AllReduceOp, ReduceScatterOp>(op))
    return addsOrMultiplies(op) ? Rounding::Arithmetic : Rounding::None;
  if (isa<Atan2Op, CbrtOp, CosineOp, ExpOp, Expm1Op, LogOp, Log1pOp, LogisticOp, PowOp, RsqrtOp,
          SineOp, SqrtOp, TanOp, TanhOp, BatchNormInferenceOp>(op))
    return Rounding::Approximation;

  StringRef name = op->getName().getStringRef();
  if (auto call = dyn_cast<CustomCallOp>(op))
    name = isIdentityCall(op) ? "" : call.getCallTargetName();
  else if (!name.starts_with("chlo.") && name != "stablehlo.fma")
    return Rounding::None;
  constexpr StringRef kExact[] = {"top", "Top", "constant", "maximum", "minimum", "select", "SPMD"};
  bool isExact =
      name.empty() || llvm::any_of(kExact, [&](StringRef part) { return name.contains(part); });
  return isExact ? Rounding::None : Rounding::Approximation;
}

struct Nudge {
  uint64_t key;
  bool isMirrored, keepsRoundNumbers;
  int64_t units;
};

/// Works on the bits, in which the next float away from zero is the next integer.
template <typename Bits, int FractionBits>
void nudgeFloats(const Tensor &from, const Tensor &to, Nudge nudge) {
  constexpr Bits kSign = Bits(1) << (8 * sizeof(Bits) - 1), kSmallest = Bits(1) << FractionBits;
  constexpr Bits kInfinite = kSign - kSmallest, kLowHalf = (Bits(1) << (FractionBits + 1) / 2) - 1;
  // Back ends may compute f16 in f32, and so not overflow, and may flush the others' subnormals.
  constexpr bool kIsHalf = FractionBits == 10;
  int64_t count = from.size() * (1 + isComplex(from.type));
  parallelFor(count, 1 << 15, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      Bits bits = from.data<Bits>()[i], size = bits & ~kSign;
      uint64_t random = randomBits(nudge.key, i);
      Bits step = nudge.units - ((random >> 32) * (nudge.units / 2) >> 32);
      Bits moved = (random & 1) == nudge.isMirrored ? size + step : size - std::min(step, size);
      if (kIsHalf && size == kInfinite)
        moved = kInfinite - nudge.isMirrored;
      else if (!kIsHalf && size < kSmallest && nudge.isMirrored)
        moved = 0;
      else if (!size || size >= kInfinite || moved >= kInfinite ||
               (nudge.keepsRoundNumbers && !(size & kLowHalf)))
        moved = size;
      to.data<Bits>()[i] = (bits & kSign) | moved;
    }
  });
}

Tensor nudged(const Tensor &tensor, Nudge nudge) {
  if (isInteger(tensor.type)) {
    Tensor steps = tensor.as(ElementType::F64).writable();
    for (int64_t i = 0, count = steps.size(); i < count; ++i)
      steps.data<double>()[i] += (randomBits(nudge.key, i) & 1) == nudge.isMirrored ? 1 : -1;
    return steps.as(tensor.type);
  }
  Tensor result = Tensor::allocate(tensor.type, tensor.shape);
  if (tensor.type == ElementType::BF16)
    nudgeFloats<uint16_t, 7>(tensor, result, nudge);
  else if (tensor.type == ElementType::F16)
    nudgeFloats<uint16_t, 10>(tensor, result, nudge);
  else if (tensor.type == ElementType::F32 || tensor.type == ElementType::C64)
    nudgeFloats<uint32_t, 23>(tensor, result, nudge);
  else
    nudgeFloats<uint64_t, 52>(tensor, result, nudge);
  return result;
}

/// The error of a sum grows as the root of the number of its terms. Narrow types are summed in f32.
int64_t unitsFor(ElementType type, double terms) {
  return byteWidth(type) <= 2 ? 1 : std::max<int64_t>(8, std::sqrt(terms));
}

int64_t staticSize(Value value) {
  auto type = dyn_cast<ShapedType>(value.getType());
  return type && type.hasStaticShape() ? type.getNumElements() : 0;
}

/// About how many terms go into each result, for an op whose first operand has this size.
double termsOf(Operation *op, int64_t operandSize, const Tensor &result) {
  auto known = [](int64_t size) { return ShapedType::isDynamic(size) ? 256 : size; };
  auto last = dyn_cast<RankedTensorType>(op->getOperand(op->getNumOperands() > 1).getType());
  double terms = 1;
  if (auto dot = dyn_cast<DotGeneralOp>(op); dot && last)
    for (int64_t axis : dot.getDotDimensionNumbers().getRhsContractingDimensions())
      terms *= known(last.getDimSize(axis));
  else if (auto conv = dyn_cast<ConvolutionOp>(op); conv && staticSize(conv.getRhs()))
    terms = double(last.getNumElements()) /
            last.getDimSize(conv.getDimensionNumbers().getKernelOutputFeatureDimension());
  else if (auto window = dyn_cast<ReduceWindowOp>(op))
    terms = product(window.getWindowDimensions());
  else if (isa<ReduceOp>(op))
    terms = double(operandSize) / std::max<int64_t>(result.size(), 1);
  else if (last && last.getRank())
    terms = known(last.getShape().front());
  return terms;
}

} // namespace

void Jitter::choose(std::optional<unsigned> next) {
  sample = next;
  moved = 0;
}

void Jitter::addTo(ProbedProgram &program, Precision coarsest) {
  SmallVector<Operation *> ops;
  program.module->walk<WalkOrder::PreOrder>([&](Operation *op) {
    ops.push_back(op);
    bool worksOnElements = op->getName().getDialectNamespace() == "stablehlo" && !isControlFlow(op);
    return worksOnElements ? WalkResult::skip() : WalkResult::advance();
  });
  for (Operation *op : ops)
    addTo(program, op, coarsest);
}

void Jitter::addTo(ProbedProgram &program, Operation *op, Precision coarsest) {
  Rounding rounding = roundingOf(op);
  if (rounding == Rounding::None || program.isProbe(op))
    return;
  auto canMove = [&](Value value) {
    std::optional<ElementType> type = elementTypeOf(value.getType());
    if (!type || !isa<TensorType>(value.getType()))
      return false;
    return rounding == Rounding::Random || isa<quant::QuantizedType>(getElementTypeOrSelf(value)) ||
           (type >= ElementType::BF16 &&
            Precision::of(*type, op->getContext()).epsilon <= coarsest.epsilon);
  };
  auto move = [this, rounding](const Tensor &tensor, double terms) {
    if (!sample)
      return tensor;
    if (rounding == Rounding::Random)
      return tensor.reversed(llvm::to_vector(llvm::seq(tensor.rank())));
    return nudged(tensor, {randomBits(*sample / 2, moved++), *sample % 2 == 1,
                           rounding != Rounding::Approximation, unitsFor(tensor.type, terms)});
  };

  // Where the terms of a sum cancel, its error follows their size and not its own. So they are
  // moved too, on the side that is not a large weight.
  constexpr int64_t kMostTermsMoved = 1 << 22;
  if (rounding == Rounding::Sum) {
    bool isProduct = isa<DotOp, DotGeneralOp, EinsumOp>(op);
    OpOperand &use = op->getOpOperand(isProduct && staticSize(op->getOperand(1)) <
                                                       staticSize(op->getOperand(0)));
    if (canMove(use.get()) && !isQuantized(use.get().getType()))
      program.change(use, [this, move](const Tensor &tensor) {
        operandSize = tensor.size();
        return operandSize > kMostTermsMoved ? tensor : move(tensor, 1);
      });
  }
  for (Value result : op->getResults())
    if (canMove(result))
      program.change(result, [this, move, op, rounding](const Tensor &tensor) {
        return move(tensor, rounding == Rounding::Sum ? termsOf(op, operandSize, tensor) : 1);
      });
}

FailureOr<Tensors> NoisyProgram::run(ArrayRef<Tensor> arguments, unsigned sample,
                                     const RunOptions &options) {
  if (!program)
    jitter.addTo(program.emplace(function), coarsest);
  jitter.choose(sample);
  QuietScope quiet(function.getContext());
  return program->run(arguments, options);
}

} // namespace hlokit
