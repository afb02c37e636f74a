#include "hlokit/chlo/Ops.h"
#include "hlokit/ir/Callees.h"
#include "hlokit/rewrite/Erase.h"
#include "hlokit/rewrite/Retype.h"
#include "hlokit/rewrite/Shardings.h"
#include "hlokit/sdy/Ops.h"
#include "hlokit/transforms/Passes.h"
#include "hlokit/transforms/shapes/Assertions.h"
#include "hlokit/transforms/shapes/Guards.h"
#include "hlokit/transforms/shapes/Pieces.h"
#include "hlokit/transforms/shapes/ResultTypes.h"
#include "hlokit/transforms/shapes/Sizes.h"
#include "hlokit/transforms/shapes/Specializations.h"
#include "hlokit/transforms/shapes/StaticForms.h"
#include "hlokit/transforms/shapes/Types.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace shapes {
namespace {

using Types = SmallVector<Type>;

/// Of calls, composites and regions together.
constexpr int kDeepest = 2000;
/// Past this, a function is no longer copied for each set of constant arguments.
constexpr size_t kMostCopies = 1000;

/// Whether the op stays valid when its operands get more specific types.
bool followsOperands(Operation *op) {
  if (op->hasTrait<OpTrait::IsTerminator>())
    op = op->getParentOp();
  if (auto call = dyn_cast<CustomCallOp>(op))
    return call.getCalledComputations().empty() || takesSizes(op) ||
           call.getCallTargetName() == "ApproxTopK";
  return isa<func::CallOp, func::FuncOp, UnrealizedConversionCastOp>(op) ||
         (isa_and_present<StablehloDialect, chlo::ChloDialect, sdy::SdyDialect>(op->getDialect()) &&
          !isa<AsyncStartOp>(op));
}

/// Users that need the old type get a placeholder, which becomes a conversion once it is reached.
void sharpen(Value value, Type known) {
  Type old = value.getType(), type = sharpened(old, known);
  if (type == old)
    return;
  value.setType(type);
  for (OpOperand *use : llvm::to_vector(llvm::make_pointer_range(value.getUses())))
    if (Operation *user = use->getOwner(); !followsOperands(user)) {
      OpBuilder builder(user);
      use->set(
          UnrealizedConversionCastOp::create(builder, user->getLoc(), old, value).getResult(0));
    }
}

void sharpenAll(ValueRange values, TypeRange known) {
  for (auto [value, type] : llvm::zip(values, known))
    sharpen(value, type);
}

void replaceByConstant(Value value, Attribute constant) {
  OpBuilder builder(value.getContext());
  builder.setInsertionPointAfterValue(value);
  Value known = ConstantOp::create(builder, value.getLoc(), constant);
  if (Operation *op = value.getDefiningOp(); op && op->getNumResults() == 1)
    known = carryAnnotations(builder, op, known)[0];
  value.replaceAllUsesWith(known);
}

ValueRange returnedBy(Region &region) { return region.front().getTerminator()->getOperands(); }

/// Whether the first result has the type of the first operand, or a less specific one.
bool isLoosening(Operation *op) {
  return refines(op->getOperand(0).getType(), op->getResult(0).getType());
}

bool isIdentity(Operation *op) {
  auto call = dyn_cast<CustomCallOp>(op);
  if (call && call.getCallTargetName() == kRetypeTarget)
    return op->getNumOperands() && op->getNumResults() == 1 && isLoosening(op);
  return isa<ConvertOp, BitcastConvertOp>(op) && isLoosening(op);
}

/// Walks a program once, in the order in which it runs.
class Refiner {
public:
  explicit Refiner(ModuleOp module) : module(module), functions(module) {}

  LogicalResult run() {
    for (func::FuncOp function : llvm::to_vector(module.getOps<func::FuncOp>())) {

      if (!functions.isDynamic(function) || functions.isInternal(function) ||
          !function.getBody().hasOneBlock())
        continue;
      Types declared(function.getResultTypes());
      HLOKIT_TRY(refineFunction(function, function));
      if (functions.isReferenced(function)) {
        retypeOperands(function.front().getTerminator(), declared);
        updateSignature(function);
      }
    }
    functions.finish();
    return success();
  }

private:
  static void updateSignature(func::FuncOp function) {
    function.setType(FunctionType::get(function.getContext(), function.front().getArgumentTypes(),
                                       returnedBy(function.getBody()).getTypes()));
  }

  LogicalResult refineFunction(func::FuncOp function, func::FuncOp original) {
    running.insert(original);
    HLOKIT_TRY(refineRegions(function));
    running.erase(original);
    eraseDeadOps(function, callees);
    updateSignature(function);
    return success();
  }

  LogicalResult refineRegions(Operation *op) {
    llvm::SaveAndRestore deeper(depth, depth + 1);
    if (op->getNumRegions() && depth > kDeepest)
      return emitError(op->getLoc(), "calls, composites and regions nest deeper than ") << kDeepest;
    for (Region &region : op->getRegions())
      for (Block &block : region)
        for (Operation *inner = &block.front(); inner;) {
          // A placeholder may appear just before the next op, so that is found afterwards.
          FailureOr<Operation *> last = refine(inner);
          HLOKIT_TRY(last);
          inner = (*last)->getNextNode();
        }
    return success();
  }

  /// Gives the last op that is done. Ops that are replaced stay behind, dead, until the end.
  FailureOr<Operation *> refine(Operation *op) {
    if (op->hasTrait<OpTrait::IsTerminator>() || op->hasTrait<OpTrait::ConstantLike>())
      return op;
    if (auto loop = dyn_cast<WhileOp>(op))
      return refineLoop(loop);
    if (auto scan = dyn_cast<chlo::ScanOp>(op))
      sharpenScanArguments(scan);
    if (isa<sdy::ManualComputationOp, sdy::NamedComputationOp>(op))
      return refineComputation(op);
    HLOKIT_TRY(refineRegions(op));
    if (calleeName(op))
      return refineCall(op);
    if (isa<UnrealizedConversionCastOp>(op))
      return resolveCast(op);
    if (isIdentity(op) && !isAnnotated(op))
      return replace(op, op->getOperand(0));
    if (!followsOperands(op))
      return op;
    return refinePlainOp(op);
  }

  FailureOr<Operation *> refinePlainOp(Operation *op) {
    HLOKIT_TRY(sharpenResults(op));
    if (takesSizes(op)) {
      FailureOr<Operation *> fixed = makeStatic(op, functions.symbols);
      HLOKIT_TRY(fixed);
      op = *fixed;
      HLOKIT_TRY(sharpenResults(op));
    }
    if (isa<IfOp, CaseOp>(op))
      for (Region &branch : op->getRegions())
        retypeOperands(branch.front().getTerminator(), op->getResultTypes());
    HLOKIT_TRY(op->getName().verifyInvariants(op));
    if (DenseElementsAttr constant = foldSizes(op))
      replaceByConstant(op->getResult(0), constant);
    return op;
  }

  LogicalResult sharpenResults(Operation *op) {
    if (areStatic(op->getResultTypes()))
      return success();
    FailureOr<Types> types = isa<IfOp, CaseOp>(op) ? branchTypes(op)
                             : op->hasTrait<sdy::KeepsValue>()
                                 ? Types(op->getOperandTypes())
                                 : deduceResultTypes(op, functions.symbols);
    HLOKIT_TRY(types);
    sharpenAll(op->getResults(), *types);
    return success();
  }

  static Types branchTypes(Operation *op) {
    Types types(returnedBy(op->getRegion(0)).getTypes());
    for (Region &branch : op->getRegions())
      for (auto [type, value] : llvm::zip(types, returnedBy(branch)))
        type = covering(type, value.getType());
    return types;
  }

  /// Replaces an op of one result, and gives an op from which the walk goes on to its successor.
  static Operation *replace(Operation *op, Value value) {
    sharpen(op->getResult(0), value.getType());
    OpBuilder builder(op);
    op->getResult(0).replaceAllUsesWith(retype(builder, value, op->getResult(0).getType()));
    return leaveDead(op);
  }

  static Operation *resolveCast(Operation *op) {
    if (op->getNumOperands() != 1 || op->getNumResults() != 1 || !isLoosening(op))
      return op;
    if (llvm::all_of(op->getUsers(), followsOperands))
      return replace(op, op->getOperand(0));
    OpBuilder builder(op);
    op->getResult(0).replaceAllUsesWith(
        retype(builder, op->getOperand(0), op->getResult(0).getType()));
    return op;
  }

  /// Puts an unused constant in place of an op whose effects would keep it alive.
  static Operation *leaveDead(Operation *op) {
    OpBuilder builder(op);
    Operation *marker = ConstantOp::create(builder, op->getLoc(), builder.getBoolAttr(false));
    op->erase();
    return marker;
  }

  FailureOr<Operation *> refineComputation(Operation *op) {
    Region &body = op->getRegion(0);
    sharpenAll(body.getArguments(), typesInside(op, functions.symbols));
    HLOKIT_TRY(refineRegions(op));
    sharpenAll(op->getResults(), typesOutside(op, functions.symbols));
    return op;
  }

  static void sharpenScanArguments(chlo::ScanOp op) {
    Types types;
    for (Value input : op.getInputs()) {
      Extents extents = extentsOf(input);
      extents.erase(extents.begin() + op.getDimension());
      types.push_back(tensorOf(extents, getElementTypeOrSelf(input)));
    }
    llvm::append_range(types, op.getInits().getTypes());
    sharpenAll(op.getBody().getArguments(), types);
  }

  /// Assumes that the values keep their first sizes, and tries again for those that do not.
  FailureOr<Operation *> refineLoop(WhileOp loop) {
    Types declared(loop.getBody().getArgumentTypes()), assumed;
    for (auto [index, first] : llvm::enumerate(loop.getOperands())) {
      assumed.push_back(sharpened(declared[index], first.getType()));
      Value argument = loop.getBody().getArgument(index);
      if (constantSizes(first) && argument.getType() == first.getType() &&
          returnedBy(loop.getBody())[index] == argument)
        for (Value same :
             {argument, Value(loop.getCond().getArgument(index)), Value(loop.getResult(index))})
          if (same.getType() == first.getType())
            same.replaceAllUsesWith(first);
    }
    OpBuilder builder(loop);
    while (true) {
      auto attempt = assumed == declared ? loop : cast<WhileOp>(builder.clone(*loop));
      for (Region &region : attempt->getRegions())
        sharpenAll(region.getArguments(), assumed);
      HLOKIT_TRY(refineRegions(attempt));
      Types seen;
      for (auto [least, type, next] : llvm::zip(declared, assumed, returnedBy(attempt.getBody())))
        seen.push_back(sharpened(least, covering(type, next.getType())));
      if (seen == assumed)
        return settleLoop(loop, attempt, assumed);
      attempt.erase();
      assumed = seen;
    }
  }

  static FailureOr<Operation *> settleLoop(WhileOp loop, WhileOp refined, TypeRange types) {
    if (refined != loop) {
      loop.replaceAllUsesWith(refined);
      loop.erase();
    }
    sharpenAll(refined.getResults(), types);
    HLOKIT_TRY(refined->getName().verifyInvariants(refined));
    retypeOperands(refined, types);
    retypeOperands(refined.getBody().front().getTerminator(), types);
    return refined.getOperation();
  }

  /// A call loses the operands that are constant in its copy. A composite keeps all of its own.
  FailureOr<Operation *> refineCall(Operation *op) {
    auto callee = callees.calleeOf(op);
    if (!callee.getBody().hasOneBlock() || running.contains(callee)) {
      retypeOperands(op, callee.getArgumentTypes());
      return op;
    }
    bool isDynamic = functions.isDynamic(callee), hasRoom = functions.countOf(callee) < kMostCopies;
    BitVector constants(op->getNumOperands());
    for (auto [index, operand] : llvm::enumerate(op->getOperands()))
      constants[index] = hasRoom && constantSizes(operand) &&
                         (!isDynamic || getElementTypeOrSelf(operand).isIntOrIndex());
    // A static function matters only if it computes a size.
    FailureOr<func::FuncOp> copy = callee;
    if (isDynamic || (constants.all() && llvm::all_of(op->getResultTypes(), mayHoldSizes)))
      copy = specialize(callee, op, constants);
    HLOKIT_TRY(copy);
    if (isDynamic) {
      setCalleeName(op, copy->getSymNameAttr());
      if (isa<func::CallOp>(op))
        op->eraseOperands(constants);
      sharpenAll(op->getResults(), copy->getResultTypes());
      if (op->getResultTypes() != TypeRange(copy->getResultTypes()))
        return Rules(op).broken("", "has results ", TypeRange(op->getResultTypes()),
                                ", but its function gives ", TypeRange(copy->getResultTypes()));
    }
    for (auto [result, returned] : llvm::zip(op->getResults(), returnedBy(copy->getBody())))
      if (DenseElementsAttr constant = constantSizes(returned))
        replaceByConstant(result, constant);
    bool doesNothing = llvm::all_of(copy->front().without_terminator(), llvm::IsaPred<ConstantOp>);
    return doesNothing && op->use_empty() ? leaveDead(op) : op;
  }

  FailureOr<func::FuncOp> specialize(func::FuncOp callee, Operation *op,
                                     const BitVector &constants) {
    Builder builder(op);
    bool dropsConstants = isa<func::CallOp>(op) && constants.any();
    SmallVector<Attribute> key{builder.getBoolAttr(dropsConstants)};
    for (auto [index, operand] : llvm::enumerate(op->getOperands()))
      key.push_back(constants[index] ? Attribute(constantSizes(operand))
                                     : TypeAttr::get(operand.getType()));
    auto [copy, isNew] = functions.copyFor(callee, builder.getArrayAttr(key));
    if (!isNew)
      return copy;
    sharpenAll(copy.getArguments(), op->getOperandTypes());
    for (unsigned index : constants.set_bits())
      replaceByConstant(copy.getArgument(index), constantSizes(op->getOperand(index)));
    if (dropsConstants)
      HLOKIT_TRY(copy.eraseArguments(constants));
    HLOKIT_TRY(refineFunction(copy, callee));
    return copy;
  }

  ModuleOp module;
  Specializations functions;
  Callees callees{functions.symbols};
  DenseSet<Operation *> running;
  int depth = 0;
};

} // namespace
} // namespace shapes

#define GEN_PASS_DEF_STABLEHLOREFINESHAPESPASS
#include "hlokit/transforms/Passes.h.inc"

namespace {

struct RefineShapes : impl::StablehloRefineShapesPassBase<RefineShapes> {
  void runOnOperation() override {
    if (succeeded(shapes::Refiner(getOperation()).run())) {
      if (failed(shapes::resolveGuards(getOperation())))
        signalPassFailure();
      return;
    }
    // It is the likely cause of a contradiction, and speaks of the user's own dimensions.
    shapes::reportFirstViolation(getOperation());
    (void)shapes::reportFailedGuard(getOperation());
    signalPassFailure();
  }
};

} // namespace
} // namespace hlokit
