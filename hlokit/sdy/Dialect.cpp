#include "hlokit/ir/Annotations.h"
#include "hlokit/sdy/Checker.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Transforms/InliningUtils.h"

#include "hlokit/sdy/Dialect.cpp.inc"

namespace mlir::sdy {
namespace {

using hlokit::kSdySharding;

struct SdyInliner : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  bool isLegalToInline(Region *, Region *, bool, IRMapping &) const final { return true; }
  bool isLegalToInline(Operation *op, Region *, bool, IRMapping &) const final {
    return !isa<FuncDataFlowEdgeOp>(op);
  }

  void handleTerminator(Operation *terminator, ValueRange results) const final {
    for (size_t index = 0; index < results.size(); ++index)
      results[index].replaceAllUsesWith(terminator->getOperand(index));
  }
};

/// MLIR's own hook for attributes of arguments has no symbol table, and each would search the
/// module.
struct ShardedFunction : SymbolUserOpInterface::ExternalModel<ShardedFunction, func::FuncOp> {
  LogicalResult verifySymbolUses(Operation *op, SymbolTableCollection &symbols) const {
    auto function = cast<func::FuncOp>(op);
    Checker check(op, symbols);
    auto checkAll = [&](StringRef kind, ArrayAttr attributes, TypeRange types) -> LogicalResult {
      for (size_t index = 0; attributes && index < types.size(); ++index) {
        Attribute said = cast<DictionaryAttr>(attributes[index]).get(kSdySharding);
        if (auto sharding = dyn_cast_if_present<TensorShardingAttr>(said))
          HLOKIT_TRY(check.sharding("the sharding of " + kind + " #" + Twine(index), sharding,
                                    types[index]));
        else if (said)
          return check.refuse(kind, " #", index, " needs a #sdy.sharding, but has ", said);
      }
      return success();
    };
    HLOKIT_TRY(checkAll("argument", function.getArgAttrsAttr(), function.getArgumentTypes()));
    return checkAll("result", function.getResAttrsAttr(), function.getResultTypes());
  }
};

} // namespace

void SdyDialect::initialize() {
  registerAttributes();
  registerBytecode();
  registerCollectivesOps(*this);
  registerComputationsOps(*this);
  registerPlacementOps(*this);
  addInterfaces<SdyInliner>();
  func::FuncOp::attachInterface<ShardedFunction>(*getContext());
}

LogicalResult SdyDialect::verifyOperationAttribute(Operation *op, NamedAttribute attribute) {
  StringRef name = attribute.getName();
  Attribute value = attribute.getValue();
  auto wrongKind = [&](StringRef wanted) {
    return Rules(op).broken("", name, " must be ", wanted, ", but is ", value);
  };
  if (name == kSdySharding && !isa<TensorShardingPerValueAttr>(value))
    return wrongKind("a #sdy.sharding_per_value");
  if (name == hlokit::kSdyShardingRule) {
    auto rule = dyn_cast<OpShardingRuleAttr>(value);
    return rule ? verifyRule(op, rule) : wrongKind("a #sdy.op_sharding_rule");
  }
  if (name == "sdy.propagation_edges") {
    auto edges = dyn_cast<PropagationEdgesAttr>(value);
    return edges ? verifyEdges(op, edges) : wrongKind("a #sdy.propagation_edges");
  }
  if (name == "sdy.result_propagation_edges" || name == "sdy.block_arg_propagation_edges")
    if (auto list = dyn_cast<ArrayAttr>(value);
        !list || !llvm::all_of(list, llvm::IsaPred<PropagationEdgesAttr>))
      return wrongKind("a list of #sdy.propagation_edges");
  return success();
}

LogicalResult TensorShardingPerValueAttr::verifySymbolUses(Operation *op,
                                                           SymbolTableCollection &symbols) const {
  if (op->getDiscardableAttr(kSdySharding) != *this)
    return success();
  return Checker(op, symbols).shardings("result", *this, op->getResultTypes());
}

} // namespace mlir::sdy
