#include "hlokit/rewrite/TypeChange.h"

#include "hlokit/analysis/Spellings.h"
#include "hlokit/analysis/Uses.h"
#include "hlokit/ir/Callees.h"
#include "hlokit/ir/Ops.h"
#include "hlokit/rewrite/Retype.h"
#include "hlokit/rewrite/Shardings.h"
#include "hlokit/support/Constants.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

Value withSameBits(OpBuilder &builder, Location location, Value value, Type type) {
  if (value.getType() == type)
    return value;
  if (isTensorOf(value.getType(), Elements::Any) && isTensorOf(type, Elements::Any))
    return BitcastConvertOp::create(builder, location, type, value);
  auto tuple = dyn_cast<TupleType>(type);
  if (!tuple)
    return UnrealizedConversionCastOp::create(builder, location, type, value).getResult(0);
  SmallVector<Value> elements;
  for (auto [index, element] : llvm::enumerate(tuple))
    elements.push_back(withSameBits(
        builder, location, GetTupleElementOp::create(builder, location, value, index), element));
  return TupleOp::create(builder, location, elements);
}

Attribute withElementType(Attribute constant, Type element) {
  if (auto dense = dyn_cast<DenseElementsAttr>(constant))
    return bitcastElements(dense, element);
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(constant))
    return DenseResourceElementsAttr::get(resource.getType().clone(element),
                                          resource.getRawHandle());
  if (auto sparse = dyn_cast<SparseElementsAttr>(constant))
    return SparseElementsAttr::get(sparse.getType().clone(element), sparse.getIndices(),
                                   sparse.getValues().bitcast(element));
  return constant;
}

class TypeChanger {
public:
  explicit TypeChanger(TypeChange change) : change(change) {}

  void run(Operation *root) {
    root->walk([&](CustomCallOp call) {
      if (ArrayAttr callees = call.getCalledComputationsAttr())
        for (auto callee : callees.getAsRange<FlatSymbolRefAttr>())
          pinned.insert(callee.getAttr());
    });
    root->walk([&](CompositeOp op) {
      if (!keeps(op) && changes(op))
        replaceByCall(op);
    });
    // The old types of operands are gone once their values have changed.
    SmallVector<std::pair<Operation *, SmallVector<Type>>> kept;
    SmallVector<Operation *> changed;
    root->walk([&](Operation *op) {
      if (keeps(op))
        kept.emplace_back(op, op->getOperandTypes());
      else
        changed.push_back(op);
    });
    auto casts =
        llvm::filter_to_vector(changed, [&](Operation *op) { return becomesIdentity(op); });
    for (Operation *op : changed)
      retypeInPlace(op);
    for (auto &[op, operandTypes] : kept)
      castAround(op, operandTypes);
    for (Operation *op : casts)
      eraseCast(op);
  }

private:
  Type map(Type type) {
    if (Type known = mapped.lookup(type))
      return known;
    auto mapAll = [&](TypeRange types) {
      return llvm::map_to_vector(types, [&](Type each) { return map(each); });
    };
    MLIRContext *context = type.getContext();
    Type result =
        llvm::TypeSwitch<Type, Type>(type)
            .Case([&](TupleType t) { return TupleType::get(context, mapAll(t.getTypes())); })
            .Case([&](FutureType t) { return FutureType::get(context, mapAll(t.getTypes())); })
            .Case([&](FunctionType t) {
              return FunctionType::get(context, mapAll(t.getInputs()), mapAll(t.getResults()));
            })
            .Default([&](Type other) { return change.map(other); });
    return mapped[type] = result;
  }

  bool changes(Operation *op) {
    auto differs = [&](Type type) { return map(type) != type; };
    return llvm::any_of(op->getOperandTypes(), differs) ||
           llvm::any_of(op->getResultTypes(), differs);
  }

  bool keeps(Operation *op) {
    if (op->hasTrait<OpTrait::IsTerminator>())
      op = op->getParentOp();
    StringAttr function = isa<func::FuncOp>(op) ? SymbolTable::getSymbolName(op) : calleeName(op);
    return function ? pinned.contains(function) : change.keepsTypes(op);
  }

  void replaceByCall(CompositeOp op) {
    OpBuilder builder(op);
    auto call = func::CallOp::create(builder, op.getLoc(), op.getDecomposition(),
                                     op.getResultTypes(), op.getInputs());
    call->setDiscardableAttrs(op->getDiscardableAttrDictionary());
    op->replaceAllUsesWith(call);
    op->erase();
  }

  void retypeInPlace(Operation *op) {
    for (Value result : op->getResults())
      result.setType(map(result.getType()));
    for (Region &region : op->getRegions())
      for (Block &block : region)
        for (Value argument : block.getArguments())
          argument.setType(map(argument.getType()));
    if (auto function = dyn_cast<func::FuncOp>(op))
      function.setType(cast<FunctionType>(map(function.getFunctionType())));
    auto value = isConstant(op) ? op->getAttrOfType<ElementsAttr>("value") : nullptr;
    if (Type element = value ? getElementTypeOrSelf(op->getResult(0)) : nullptr;
        element && element != value.getElementType() && element.isInteger())
      op->setAttr("value", withElementType(value, element));
  }

  bool becomesIdentity(Operation *op) {
    if (!isa<BitcastConvertOp, ConvertOp, UnrealizedConversionCastOp>(op) ||
        op->getNumOperands() != 1 || op->getNumResults() != 1 || !changes(op))
      return false;
    Type from = map(op->getOperand(0).getType()), to = map(op->getResult(0).getType());
    return from == to || (isa<UnrealizedConversionCastOp>(op) && areCompatible(from, to));
  }

  void castAround(Operation *op, TypeRange operandTypes) {
    OpBuilder builder(op);
    for (auto [operand, type] : llvm::zip_equal(op->getOpOperands(), operandTypes))
      operand.set(withSameBits(builder, op->getLoc(), operand.get(), type));
    auto castUses = [&](Value value) {
      if (map(value.getType()) == value.getType())
        return;
      // The ops that keep their types take the value as it is.
      auto uses = llvm::filter_to_vector(llvm::make_pointer_range(value.getUses()),
                                         [&](OpOperand *use) { return !keeps(use->getOwner()); });
      if (uses.empty())
        return;
      builder.setInsertionPointAfterValue(value);
      Value changed = withSameBits(builder, op->getLoc(), value, map(value.getType()));
      for (OpOperand *use : uses)
        use->set(changed);
    };
    llvm::for_each(op->getResults(), castUses);
    for (Region &region : op->getRegions())
      for (Block &block : region)
        llvm::for_each(block.getArguments(), castUses);
  }

  void eraseCast(Operation *op) {
    Value operand = op->getOperand(0), result = op->getResult(0);
    // A cast that was made along with other ops has their frontend attributes.
    if (Attribute said = op->getDiscardableAttr(kFrontendAttributes)) {
      auto saysTheSame = [&](Operation *other) {
        return other && other->getDiscardableAttr(kFrontendAttributes) == said;
      };
      if (!saysTheSame(operand.getDefiningOp()) && llvm::none_of(result.getUsers(), saysTheSame))
        return;
      op->removeDiscardableAttr(kFrontendAttributes);
    }
    OpBuilder builder(op);
    op->dropAllReferences();
    result.replaceAllUsesWith(
        carryAnnotations(builder, op, retype(builder, operand, result.getType())).front());
    op->erase();
  }

  TypeChange change;
  DenseMap<Type, Type> mapped;
  /// The functions that custom calls run, which expect the old types.
  DenseSet<StringAttr> pinned;
};

} // namespace

void changeTypes(Operation *root, TypeChange change) { TypeChanger(change).run(root); }

bool hasOpaqueMeaning(Operation *op) {
  if (isa<CustomCallOp>(op))
    return !isIdentityCall(op);
  return !op->isRegistered() ||
         llvm::is_contained({"check", "interpreter"}, op->getName().getDialectNamespace());
}

} // namespace hlokit
