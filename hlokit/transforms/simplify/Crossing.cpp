// Moves layout changes across elementwise ops. They go up only where ops then cancel, and down only
// where none is added, so the two rules cannot undo each other for ever.

#include "hlokit/transforms/simplify/Layouts.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::simplify {
namespace {

/// How many elementwise ops one rule looks through.
constexpr int kMostCrossed = 32;

bool isStaticPointwise(Operation *op) {
  return op && op->hasTrait<Pointwise>() && hasStaticShape(op->getResult(0)) &&
         llvm::all_of(op->getOperands(), hasStaticShape);
}

/// Such as the condition of a `select`, which goes with any shape.
bool isSideScalar(Value operand, Operation *op) {
  return shapeOf(operand) != shapeOf(op->getResult(0));
}

/// Lifts a reshape or a transposition to the leaves of the formula that only it uses:
///
///   transpose(exp(transpose(a)) + b)  ->  exp(a) + transpose(b)
class Lifting {
public:
  Lifting(Operation *layout, RuleBuilder &builder) : layout(layout), builder(builder) {}

  Value apply() {
    Value top = layout->getOperand(0);
    collect(top);
    return !inside.empty() && opsAdded < 0 ? lift(top) : Value();
  }

private:
  void collect(Value value) {
    if (!seen.insert(value).second)
      return;
    Operation *op = producer(value);
    if (!isStaticPointwise(op) || op->getBlock() != layout->getBlock() || !hasOneUser(value) ||
        inside.size() == kMostCrossed) {
      opsAdded += opsAddedAt(value);
      return;
    }
    inside.insert(op);
    for (Value operand : op->getOperands())
      if (!isSideScalar(operand, op))
        collect(operand);
  }

  /// Once the other rules have merged the layout op into a leaf.
  int opsAddedAt(Value leaf) const {
    if (auto constant = dyn_cast_if_present<DenseElementsAttr>(constantOf(leaf)))
      return constant.isSplat() || elementCount(leaf) <= builder.settings.elementLimit ? 0 : 1;
    Operation *inner = producer(leaf);
    if (!isa_and_present<BroadcastInDimOp, ReshapeOp, TransposeOp>(inner) ||
        !hasStaticShape(inner->getOperand(0)))
      return 1;
    Value source = inner->getOperand(0);
    int freed = hasOneUser(leaf);
    auto transpose = dyn_cast<TransposeOp>(layout);
    if (isa<BroadcastInDimOp>(inner))
      return elementCount(source) < elementCount(leaf) && (transpose || shapeOf(source).empty())
                 ? 1 - freed
                 : 1;
    if (inner->getName() != layout->getName())
      return 1;
    bool cancels = transpose
                       ? llvm::is_sorted(bothPermutations(transpose, cast<TransposeOp>(inner)))
                       : shapeOf(source) == shapeOf(layout->getResult(0));
    return !cancels - freed;
  }

  Value lift(Value value) {
    if (Value known = lifted.lookupOrNull(value))
      return known;
    Operation *op = value.getDefiningOp();
    SmallVector<Value> operands = {value};
    if (inside.contains(op))
      operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
        return isSideScalar(operand, op) ? operand : lift(operand);
      });
    Value made = builder.remake(inside.contains(op) ? op : layout, operands)->getResult(0);
    made.setType(tensorType(value).clone(shapeOf(layout->getResult(0))));
    lifted.map(value, made);
    return made;
  }

  Operation *layout;
  RuleBuilder &builder;
  llvm::SmallDenseSet<Value, 8> seen;
  SmallPtrSet<Operation *, 8> inside;
  IRMapping lifted;
  /// The layout op itself goes.
  int opsAdded = -1;
};

Value liftLayout(Operation *op, RuleBuilder &builder) {
  if (!isStaticPointwise(producer(op->getOperand(0))) || !producer(op->getResult(0)) ||
      !placesOf(op))
    return {};
  return Lifting(op, builder).apply();
}

/// Whether only ops of one variable lie between `value` and a broadcast.
bool leadsToBroadcast(Value value) {
  for (int step = 0; step < kMostCrossed && hasOneUser(value); ++step) {
    Operation *user = *value.user_begin();
    if (isa<BroadcastInDimOp>(user))
      return true;
    if (!isStaticPointwise(user) || !llvm::all_of(user->getOperands(), [&](Value operand) {
          return operand == value || splatOf(operand);
        }))
      return false;
    value = user->getResult(0);
  }
  return false;
}

/// Computes first and changes the layout afterwards, if that leaves one layout op for several, has
/// fewer elements to compute, or brings a reshape to a broadcast that absorbs it.
Value sinkLayout(Operation *op, RuleBuilder &builder) {
  if (!op->hasTrait<Pointwise>())
    return {};
  Operation *layout = nullptr;
  bool areSeveral = false;
  for (Value operand : op->getOperands()) {
    Operation *inner = operand.getDefiningOp();
    if (splatOf(operand))
      continue;
    if (!isa_and_present<BroadcastInDimOp, ReshapeOp, TransposeOp>(inner) || !hasOneUser(operand) ||
        !producer(operand) || inner->getBlock() != op->getBlock() || !isStaticPointwise(op) ||
        isSideScalar(operand, op))
      return {};
    if (layout && (inner->getName() != layout->getName() ||
                   shapeOf(inner->getOperand(0)) != shapeOf(layout->getOperand(0)) ||
                   placesOf(inner) != placesOf(layout)))
      return {};
    areSeveral |= layout && layout != inner;
    layout = inner;
  }
  std::optional<Places> places = layout ? placesOf(layout) : std::nullopt;
  if (!places || !producer(op->getResult(0)))
    return {};
  Value source = layout->getOperand(0), result = op->getResult(0);
  bool isAbsorbed = isa<ReshapeOp>(layout) && keepsDimensions(shapeOf(source), *places) &&
                    places->size() < shapeOf(result).size() && leadsToBroadcast(result);
  if (!areSeveral && !isAbsorbed && elementCount(source) == elementCount(result))
    return {};

  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    SplatElementsAttr splat = splatOf(operand);
    return splat ? builder.constant(splat, shapeOf(source))
                 : operand.getDefiningOp()->getOperand(0);
  });
  Value moved = builder.remake(layout, builder.remake(op, operands, shapeOf(source)))->getResult(0);
  moved.setType(result.getType());
  return moved;
}

} // namespace

void addCrossingRules(RuleSet &rules) {
  rules.addForAll(sinkLayout);
  rules.add<ReshapeOp, TransposeOp>(liftLayout);
}

} // namespace hlokit::simplify
