#include "hlokit/analysis/ReplicaGroups.h"
#include "hlokit/analysis/Spellings.h"
#include "hlokit/ir/Annotations.h"
#include "hlokit/sdy/Meshes.h"
#include "hlokit/sdy/Ops.h"
#include "hlokit/transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {

#define GEN_PASS_DEF_STRIPSHARDINGSPASS
#include "hlokit/transforms/Passes.h.inc"

namespace {

/// What jaxlib writes in place of Shardy's ops and attributes for a reader without that dialect.
constexpr StringLiteral kEncodedPrefix = "xla.sdy.";
constexpr StringLiteral kPartitionCount = "mhlo.num_partitions";
constexpr StringLiteral kGroups = "replica_groups";

DictionaryAttr withoutShardings(DictionaryAttr attributes) {
  NamedAttrList kept;
  for (NamedAttribute entry : attributes) {
    StringRef name = entry.getName();
    if (auto frontend = dyn_cast<DictionaryAttr>(entry.getValue());
        frontend && name == kFrontendAttributes) {
      if (DictionaryAttr rest = withoutShardings(frontend); !rest.empty())
        kept.append(name, rest);
    } else if (!name.starts_with("sdy.") && !name.starts_with(kEncodedPrefix) &&
               name != kMhloSharding && !name.starts_with("mhlo.spmd_")) {
      kept.append(entry);
    }
  }
  return kept.getDictionary(attributes.getContext());
}

class Stripper {
public:
  explicit Stripper(ModuleOp module) : module(module), rewriter(module.getContext()) {}

  LogicalResult run() {
    // Meshes are looked up before any is gone.
    if (module.walk([&](Operation *op) { return WalkResult(checkIsForOneDevice(op)); })
            .wasInterrupted())
      return failure();
    module.walk([&](Operation *op) { strip(op); });
    return success();
  }

private:
  static LogicalResult refuse(Operation *op) {
    return op->emitOpError("runs on several devices, so it has no form without shardings");
  }

  LogicalResult checkIsForOneDevice(Operation *op) {
    if (auto manual = dyn_cast<sdy::ManualComputationOp>(op)) {
      wasSpread = true;
      return devicesOf(manual) == 1 ? success() : refuse(op);
    }
    if (isa_and_present<StablehloDialect>(op->getDialect()) && op->hasAttr(kGroups))
      return checkGroups(op);
    auto call = dyn_cast<CustomCallOp>(op);
    if (!call || !llvm::is_contained({kFullToShardTarget, kShardToFullTarget,
                                      StringLiteral("xla.sdy.GlobalToLocalShape"),
                                      StringLiteral("xla.sdy.LocalToGlobalShape")},
                                     call.getCallTargetName()))
      return success();
    bool isAlone = !hasPartitions(op) && op->getOperandTypes() == op->getResultTypes();
    return isAlone ? success() : refuse(op);
  }

  static bool hasPartitions(Operation *op) {
    auto count = op->getParentOfType<ModuleOp>()->getAttrOfType<IntegerAttr>(kPartitionCount);
    return count && !count.getValue().isOne();
  }

  /// A program that is already partitioned has collectives without a manual computation.
  LogicalResult checkGroups(Operation *op) {
    auto table = op->getAttrOfType<DenseIntElementsAttr>(kGroups);
    if (auto axes = op->getAttrOfType<ReplicaGroupMeshAxesAttr>(kGroups))
      table = llvm::expectedToOptional(groupsAlongAxes(op, axes)).value_or(nullptr);
    else if (!hasPartitions(op) || !op->hasAttr("channel_handle"))
      return success();
    wasSpread = true;
    return table && table.getType().getShape().back() == 1 ? success() : refuse(op);
  }

  int64_t devicesOf(sdy::ManualComputationOp op) {
    auto shardings = llvm::concat<const sdy::TensorShardingAttr>(
        op.getInShardings().getShardings(), op.getOutShardings().getShardings());
    int64_t count = 1;
    for (StringAttr name : op.getManualAxes()) {
      // Without a sharding, nothing says which mesh the axis is of.
      int64_t size = shardings.begin() == shardings.end() ? 0 : 1;
      for (sdy::TensorShardingAttr sharding : shardings) {
        sdy::MeshAttr mesh = sdy::meshOf(sharding, op, symbols);
        if (std::optional<unsigned> axis = mesh.findAxis(name))
          size = mesh.getAxes()[*axis].getSize();
      }
      count *= size;
    }
    return count;
  }

  void strip(Operation *op) {
    if (DictionaryAttr all = op->getDiscardableAttrDictionary(); !all.empty())
      op->setDiscardableAttrs(withoutShardings(all));
    rewriter.setInsertionPoint(op);
    if (auto function = dyn_cast<func::FuncOp>(op))
      return stripSignature(function);
    if (isa<ModuleOp>(op) && op->hasAttr(kPartitionCount))
      return op->setAttr(kPartitionCount, rewriter.getI32IntegerAttr(1));
    if (auto call = dyn_cast<CustomCallOp>(op))
      return stripCustomCall(call);
    if (op->hasTrait<sdy::KeepsValue>())
      return rewriter.replaceOp(op, op->getOperands());
    if (auto constant = dyn_cast<sdy::ConstantOp>(op))
      return (void)rewriter.replaceOpWithNewOp<ConstantOp>(op, constant.getValue());
    if (isa<sdy::ManualComputationOp, sdy::NamedComputationOp>(op))
      return dissolve(op);
    if (isa<sdy::MeshOp, sdy::ShardingGroupOp>(op))
      return rewriter.eraseOp(op);
    if (wasSpread && isa_and_present<StablehloDialect>(op->getDialect()))
      keepToFirstDevice(op);
  }

  static void stripSignature(func::FuncOp function) {
    for (unsigned index : llvm::seq(function.getNumArguments()))
      if (DictionaryAttr all = function.getArgAttrDict(index))
        function.setArgAttrs(index, withoutShardings(all));
    for (unsigned index : llvm::seq(function.getNumResults()))
      if (DictionaryAttr all = function.getResultAttrDict(index))
        function.setResultAttrs(index, withoutShardings(all));
  }

  void stripCustomCall(CustomCallOp op) {
    StringRef target = op.getCallTargetName();
    if (!target.starts_with(kEncodedPrefix) &&
        !llvm::is_contained({kShardingTarget, kFullToShardTarget, kShardToFullTarget}, target))
      return;
    if (op->getNumResults() == 0)
      rewriter.eraseOp(op);
    else if (op->getOperandTypes() == op->getResultTypes())
      rewriter.replaceOp(op, op->getOperands());
  }

  void dissolve(Operation *op) {
    Block &body = op->getRegion(0).front();
    Operation *end = body.getTerminator();
    rewriter.inlineBlockBefore(&body, op, op->getOperands());
    rewriter.replaceOp(op, end->getOperands());
    rewriter.eraseOp(end);
  }

  /// A collective over axes of size 1 lists each device of the mesh as a group of its own.
  void keepToFirstDevice(Operation *op) {
    if (!op->hasAttr("channel_handle") && !op->getAttrOfType<ReplicaGroupMeshAxesAttr>(kGroups))
      return;
    auto only = [&](int64_t rows, int64_t columns) {
      return DenseElementsAttr::get(RankedTensorType::get({rows, columns}, rewriter.getI64Type()),
                                    rewriter.getI64IntegerAttr(0));
    };
    if (Attribute groups = op->getAttr(kGroups)) {
      auto listed = dyn_cast<DenseIntElementsAttr>(groups);
      if (!listed || listed.getType().getShape().back() == 1)
        op->setAttr(kGroups, only(1, 1));
    }
    if (auto pairs = op->getAttrOfType<DenseIntElementsAttr>("source_target_pairs"))
      op->setAttr("source_target_pairs", only(pairs.empty() ? 0 : 1, 2));
  }

  ModuleOp module;
  IRRewriter rewriter;
  SymbolTableCollection symbols;
  bool wasSpread = false;
};

struct StripShardings : impl::StripShardingsPassBase<StripShardings> {
  void runOnOperation() override {
    if (failed(Stripper(getOperation()).run()))
      signalPassFailure();
  }
};

} // namespace
} // namespace hlokit
