#include "hlokit/composite/Outliner.h"

#include "hlokit/analysis/FunctionFactors.h"
#include "hlokit/catalogue/Catalogue.h"
#include "hlokit/rewrite/EqualFunctions.h"
#include "hlokit/rewrite/ShardingRule.h"
#include "hlokit/rewrite/Shardings.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using stablehlo::CompositeOp;

namespace hlokit {
namespace {

/// Cuts every tie of `function` to the values around it, and appends those it now takes.
void isolate(func::FuncOp function, SmallVectorImpl<Value> &operands) {
  Block &body = function.front();
  OpBuilder constants = OpBuilder::atBlockBegin(&body);
  IRMapping inside;
  forEachCapture(function, [&](OpOperand &use) {
    Value outside = use.get();
    if (!inside.contains(outside)) {
      Operation *source = outside.getDefiningOp();
      if (source && isConstant(source)) {
        constants.clone(*source, inside);
      } else {
        inside.map(outside, body.addArgument(outside.getType(), outside.getLoc()));
        operands.push_back(outside);
      }
    }
    use.set(inside.lookup(outside));
  });
}

std::string decompositionName(StringRef name, int64_t index) {
  return index == 0 ? (name + ".impl").str() : (name + ".impl_" + Twine(index - 1)).str();
}

} // namespace

Outliner::Outliner(ModuleOp module) : symbols(module), writesShardingRules(hasMesh(module)) {}

func::FuncOp Outliner::share(StringRef name, OwningOpRef<func::FuncOp> function, Operation *user) {
  Family &family = families[name];
  // The functions of an earlier pass are shared too.
  while (Operation *taken = symbols.lookup(decompositionName(name, family.namesTaken))) {
    ++family.namesTaken;
    auto earlier = dyn_cast<func::FuncOp>(taken);
    if (earlier && earlier.isPrivate() && !earlier.isExternal())
      family.byHash.emplace(hashWithoutLocations(earlier), earlier);
  }

  // Layers repeat, so this mostly saves the hash.
  auto isShared = [&](func::FuncOp other) {
    return !other->isAncestor(user) && areEqualFunctions(other, *function);
  };
  if (family.last && isShared(family.last))
    return family.last;
  size_t hash = hashWithoutLocations(*function);
  for (auto [ignored, other] : llvm::make_range(family.byHash.equal_range(hash)))
    if (isShared(other))
      return family.last = other;

  function->setName(decompositionName(name, family.namesTaken++));
  symbols.insert(*function);
  family.byHash.emplace(hash, *function);
  return family.last = function.release();
}

CompositeOp Outliner::create(OpBuilder &builder, Location location, const CompositeInfo &info,
                             ValueRange operands, BodyBuilder body) {
  OwningOpRef<func::FuncOp> function =
      func::FuncOp::create(location, "impl", builder.getFunctionType({}, {}));
  function->setPrivate();
  Block &block = function->getBody().emplaceBlock();
  for (Value operand : operands)
    block.addArgument(operand.getType(), operand.getLoc());
  OpBuilder inside = OpBuilder::atBlockEnd(&block);
  auto results = func::ReturnOp::create(inside, location, body(inside, block.getArguments()));

  OperationState state(location, CompositeOp::getOperationName());
  state.addOperands(operands);
  isolate(*function, state.operands);
  state.addAttributes(hoistAnnotations(block));
  state.addTypes(results.getOperandTypes());
  function->setType(builder.getFunctionType(block.getArgumentTypes(), state.types));

  func::FuncOp decomposition =
      share(info.name, std::move(function), builder.getBlock()->getParentOp());
  state.addAttribute("name", builder.getStringAttr(info.name));
  state.addAttribute("decomposition", FlatSymbolRefAttr::get(decomposition.getSymNameAttr()));
  if (!info.attributes.empty())
    state.addAttribute("composite_attributes", info.attributes.getDictionary(builder.getContext()));
  if (info.version != 0)
    state.addAttribute("version", builder.getI32IntegerAttr(info.version));
  auto op = cast<CompositeOp>(builder.create(state));
  if (!writesShardingRules)
    return op;
  // The catalogue knows more than follows from a decomposition.
  Attribute rule;
  if (std::optional<Factors> factors = catalogue::factorsOf(op)) {
    rule = shardingRuleOf(*factors, builder.getContext());
  } else {
    auto [derived, isNew] = shardingRules.try_emplace(decomposition);
    if (auto ofBody = isNew ? FunctionFactors(symbols).of(decomposition) : std::nullopt)
      derived->second = shardingRuleOf(*ofBody, builder.getContext());
    rule = derived->second;
  }
  if (rule)
    op->setDiscardableAttr(kSdyShardingRule, rule);
  return op;
}

CompositeOp Outliner::outline(OpBuilder &builder, Location location, const CompositeInfo &info,
                              ValueRange operands, ArrayRef<Operation *> ops, ValueRange results) {
  return create(builder, location, info, operands, [&](OpBuilder &inside, ValueRange arguments) {
    IRMapping copies;
    copies.map(operands, arguments);
    for (Operation *op : ops)
      inside.clone(*op, copies);
    return llvm::map_to_vector(results, [&](Value value) { return copies.lookupOrDefault(value); });
  });
}

CompositeOp Outliner::copyIntoComposite(OpBuilder &builder, Operation *op,
                                        const CompositeInfo &info) {
  // Operands are set by position, so that `add(x, x)` shares its decomposition with `add(x, y)`.
  return create(builder, op->getLoc(), info, op->getOperands(),
                [&](OpBuilder &inside, ValueRange arguments) {
                  Operation *copy = inside.clone(*op);
                  copy->setOperands(arguments);
                  return SmallVector<Value>(copy->getResults());
                });
}

CompositeOp Outliner::wrap(Operation *op, const CompositeInfo &info) {
  OpBuilder builder(op);
  CompositeOp composite = copyIntoComposite(builder, op, info);
  op->replaceAllUsesWith(composite);
  eraseUnused(op);
  return composite;
}

} // namespace hlokit
