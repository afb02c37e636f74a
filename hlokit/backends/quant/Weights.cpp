// Weights are found by their values, so that every spelling counts. Each of these
//
//   (convert(q) - zero_point) * scale                                     from PT2E
//   (clamp(round(w / scale) + zero_point) - zero_point) * scale           fake quantization
//   (convert(concatenate(packed & 15, packed >> 4)) - 8) * scale          two in a byte
//
// has a left factor that follows from constants and holds whole numbers. That factor is computed
// here and stored as integers.

#include "hlokit/analysis/Uses.h"
#include "hlokit/backends/Layout.h"
#include "hlokit/backends/quant/Quantized.h"
#include "hlokit/backends/quant/Steps.h"
#include "hlokit/interpreter/Interpreter.h"
#include "hlokit/ir/Annotations.h"
#include "hlokit/rewrite/Erase.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::targets {
namespace {

/// The scales of a smaller matrix would outweigh what it saves.
constexpr int64_t kFewestWeights = 64;
/// Of ops between a constant and a weight, which are followed by recursion.
constexpr int kLongestChain = 64;

class WeightStore {
public:
  WeightStore(ModuleOp module, ArrayRef<int64_t> widths) : outliner(module), widths(widths) {
    llvm::sort(this->widths);
  }

  /// Ops must come in order.
  void classify(Operation *op) {
    int depth = 0;
    bool hasWholeInput = false;
    forEachInput(op, [&](Value input) {
      depth = std::max(depth, depths.lookup_or(input, kLongestChain));
      hasWholeInput |= whole.contains(input);
    });
    if (depth >= kLongestChain || !isComputable(op))
      return;
    for (Value result : op->getResults())
      depths[result] = depth + 1;
    if (isLarge(op->getResult(0)) && (startsWhole(op) || (hasWholeInput && keepsWhole(op))))
      whole.insert(op->getResult(0));
  }

  LogicalResult storeAll() {
    for (Value value : whole) {
      auto ends = llvm::filter_to_vector(value.getUsers(), [&](Operation *user) {
        return user->getNumResults() == 0 ||
               (!whole.contains(user->getResult(0)) &&
                !(isa<CompareOp>(user) && depths.contains(user->getResult(0))));
      });
      if (!ends.empty())
        HLOKIT_TRY(store(value, ends));
    }
    for (auto [use, value] : changes)
      use->set(value);
    return success();
  }

  std::map<int64_t, int64_t> counts;

private:
  static bool isComputable(Operation *op) {
    return op->getNumResults() != 0 && isa_and_present<StablehloDialect>(op->getDialect()) &&
           !isa<CompositeOp, CustomCallOp, OptimizationBarrierOp, WhileOp>(op) &&
           (op->getNumOperands() != 0 || isa<ConstantOp, IotaOp>(op)) && isMemoryEffectFree(op) &&
           !isAnnotated(op) && llvm::all_of(op->getResultTypes(), [](Type type) {
             return isTensorOf(type, Elements::Plain) && cast<ShapedType>(type).hasStaticShape();
           });
  }
  static bool isLarge(Value value) {
    return tensorType(value).getNumElements() >= kFewestWeights &&
           isTensorOf(value.getType(), Elements::Integer | Elements::Float);
  }
  static bool startsWhole(Operation *op) {
    auto constant = dyn_cast<ConstantOp>(op);
    if (!constant)
      return isa<RoundOp, RoundNearestEvenOp>(op);
    return isTensorOf(constant.getType(), Elements::Integer) &&
           constant.getType().getElementTypeBitWidth() <= 8 && !constant.getValue().isSplat();
  }
  static bool keepsWhole(Operation *op) {
    return isTensorOf(op->getResult(0).getType(), Elements::Integer) ||
           isa<AddOp, SubtractOp, MinOp, MaxOp, ClampOp, SelectOp, ConvertOp, ReshapeOp,
               TransposeOp, SliceOp, ConcatenateOp, ReverseOp>(op);
  }

  FailureOr<Tensor> compute(Value value, DenseMap<Value, Tensor> &known) const {
    if (known.contains(value))
      return known.lookup(value);
    Operation *op = value.getDefiningOp();
    Tensors operands;
    for (Value operand : op->getOperands()) {
      FailureOr<Tensor> tensor = compute(operand, known);
      HLOKIT_TRY(tensor);
      operands.push_back(*tensor);
    }
    FailureOr<Tensors> results = evaluate(op, operands);
    HLOKIT_TRY(results);
    return known[value] = (*results)[cast<OpResult>(value).getResultNumber()];
  }
  FailureOr<Tensor> compute(Value value) const {
    DenseMap<Value, Tensor> known;
    return compute(value, known);
  }

  /// Stores `value` with the other factor of `product` as its scales, if that is possible.
  FailureOr<Value> storeScaled(TensorBuilder &builder, Value value, const Tensor &values,
                               MulOp product) {
    Value factor = product->getOperand(product.getLhs() == value ? 1 : 0);
    if (!depths.contains(factor))
      return Value();
    FailureOr<Tensor> scales = compute(factor);
    HLOKIT_TRY(scales);
    return emit(builder, withScales(values, scales->as(ElementType::F32)), value);
  }

  /// Null if the steps fit no width.
  Value emit(TensorBuilder &builder, const std::optional<Steps> &steps, Value like) {
    for (int64_t bits : widths)
      if (Value real = steps ? emitStored(builder, outliner, *steps, bits) : nullptr) {
        ++counts[bits];
        return builder.convert(reshaped(builder, real, tensorType(like).getShape()),
                               getElementTypeOrSelf(like));
      }
    return nullptr;
  }

  /// `ends` are the users that make something other than whole numbers of it.
  LogicalResult store(Value value, ArrayRef<Operation *> ends) {
    Operation *source = value.getDefiningOp();
    bool isInteger = isTensorOf(value.getType(), Elements::Integer);
    if (isInteger ? isa<ConstantOp>(source) : tensorType(value).getRank() < 2)
      return success();
    FailureOr<Tensor> computed = compute(value);
    HLOKIT_TRY(computed);
    TensorBuilder builder(value.getLoc(), source);
    Value plain =
        isInteger ? builder.emit<ConstantOp>(Attribute(computed->toAttribute(value.getContext())))
                  : Value();
    Tensor values = isInteger ? Tensor() : computed->as(ElementType::F32);
    for (Operation *user : ends) {
      if (auto product = dyn_cast<MulOp>(user); product && !isInteger) {
        FailureOr<Value> scaled = storeScaled(builder, value, values, product);
        HLOKIT_TRY(scaled);
        if (*scaled) {
          for (OpOperand &use : product->getUses())
            changes.emplace_back(&use, *scaled);
          continue;
        }
      }
      if (!plain)
        plain = emit(builder, Steps{values}, value);
      for (OpOperand &use : user->getOpOperands())
        if (plain && use.get() == value)
          changes.emplace_back(&use, plain);
    }
    return success();
  }

  Outliner outliner;
  SmallVector<int64_t> widths;
  /// For each value that follows from constants, through how many ops.
  DenseMap<Value, int> depths;
  /// Those of them that seem to hold whole numbers.
  SetVector<Value> whole;
  /// These wait until the end, since what is stored no longer counts as a constant.
  SmallVector<std::pair<OpOperand *, Value>> changes;
};

} // namespace

FailureOr<std::map<int64_t, int64_t>> storeWeights(ModuleOp module, ArrayRef<int64_t> widths) {
  WeightStore store(module, widths);
  module.walk<WalkOrder::PreOrder>([&](Operation *op) { store.classify(op); });
  try {
    HLOKIT_TRY(store.storeAll());
  } catch (const RunError &error) {
    return emitError(module.getLoc(), "cannot store the quantized weights: ")
           << Twine(error.what());
  }
  // Those that came in quantized types are not to be folded either.
  module.walk([](ConstantOp constant) {
    if (!isQuantized(constant.getType()) ||
        llvm::all_of(constant->getUsers(), llvm::IsaPred<OptimizationBarrierOp>))
      return;
    TensorBuilder builder(constant.getLoc(), constant->getNextNode());
    Value hidden = held(builder, constant);
    constant.getResult().replaceAllUsesExcept(hidden, hidden.getDefiningOp());
  });
  eraseDeadOps(module);
  return store.counts;
}

} // namespace hlokit::targets
