#include "hlokit/interpreter/ops/ManualCalls.h"

#include "hlokit/analysis/Spellings.h"
#include "hlokit/interpreter/ops/Families.h"
#include "hlokit/interpreter/ops/HloShardings.h"
#include "hlokit/interpreter/ops/Tiling.h"
#include "hlokit/interpreter/plan/PlanBuilder.h"
#include "hlokit/ir/Annotations.h"
#include "hlokit/ir/Callees.h"
#include "hlokit/sdy/Checker.h"
#include "hlokit/support/Limits.h"
#include "mlir/AsmParser/AsmParser.h"

using namespace mlir;
using stablehlo::CustomCallOp;

namespace hlokit {
namespace {

constexpr StringLiteral kGlobalToLocalTarget = "xla.sdy.GlobalToLocalShape";
constexpr StringLiteral kLocalToGlobalTarget = "xla.sdy.LocalToGlobalShape";
constexpr StringLiteral kEdgeTargets[] = {kFullToShardTarget, kShardToFullTarget,
                                          kGlobalToLocalTarget, kLocalToGlobalTarget};

bool cuts(CustomCallOp op) {
  return llvm::is_contained({kFullToShardTarget, kGlobalToLocalTarget}, op.getCallTargetName());
}

HloSharding hloShardingOf(Value value) {
  StringAttr text;
  if (Operation *op = value.getDefiningOp())
    text = op->getAttrOfType<StringAttr>(kMhloSharding);
  else if (auto function = dyn_cast<func::FuncOp>(value.getParentBlock()->getParentOp()))
    text = function.getArgAttrOfType<StringAttr>(cast<BlockArgument>(value).getArgNumber(),
                                                 kMhloSharding);
  return text ? parseHloSharding(text) : HloSharding();
}

/// The sharding of the whole tensor cuts it for manual and automatic axes alike, in that order.
/// That of the piece has only the automatic ones left.
Tiling tilingOfHloEdge(CustomCallOp op) {
  if (op.getNumOperands() != 1 || op.getNumResults() != 1)
    fail("needs one operand and one result");
  Value whole = op.getOperand(0), piece = op.getResult(0);
  if (!cuts(op))
    std::swap(whole, piece);
  HloSharding outer = hloShardingOf(whole), inner = hloShardingOf(piece);
  auto type = dyn_cast<RankedTensorType>(op.getOperand(0).getType());
  if (!type || outer.tiles.empty())
    return {};
  SmallVector<Tiling::Digits> digits;
  Dims strides = rowMajorStrides(outer.tiles);
  for (int64_t d = 0; d < type.getRank(); ++d) {
    int64_t automatic = d < inner.tiles.size() ? inner.tiles[d] : 1;
    if (d >= outer.tiles.size() || outer.tiles[d] % automatic)
      fail("has shardings that do not fit each other or its type");
    digits.push_back({{outer.tiles[d] / automatic, strides[d] * automatic}});
  }
  return Tiling(outer.devices.size(), outer.devices, digits);
}

StringRef frontendAttribute(Operation *op, StringRef name) {
  auto all = op ? op->getAttrOfType<DictionaryAttr>(kFrontendAttributes) : nullptr;
  auto text = all ? all.getAs<StringAttr>(name) : nullptr;
  return text ? text.getValue() : "";
}

/// Here Shardy's attributes are kept as text. It is parsed in a context of its own, since other
/// threads may be using that of the program.
std::vector<Tiling> tilingsOfShardyEdge(CustomCallOp op) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.loadDialect<sdy::SdyDialect>();
  std::string fault;
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &said) { fault = ": " + said.str(); });
  auto parse = [&]<typename T>(Operation *holder, StringRef name, T &value) {
    std::string text = frontendAttribute(holder, name).str();
    if (!text.empty() && succeeded(checkText({text, name}, &context)))
      value = dyn_cast_if_present<T>(parseAttribute(text, &context));
    if (!value)
      fail("needs a valid frontend attribute " + name + fault);
  };
  // Some releases put them on the call of the body.
  Operation *holder = op;
  if (frontendAttribute(op, "xla.sdy.manual_axes").empty() && op.getNumOperands() &&
      !op->use_empty())
    holder = cuts(op) ? *op->user_begin() : op.getOperand(0).getDefiningOp();
  sdy::ManualAxesAttr axes;
  sdy::TensorShardingPerValueAttr shardings;
  parse(holder, "xla.sdy.manual_axes", axes);
  parse(holder, cuts(op) ? "xla.sdy.in_shardings" : "xla.sdy.out_shardings", shardings);

  SmallVector<Type> types = leavesOf(op.getOperandTypes());
  if (!types.empty() && types.size() != shardings.getShardings().size())
    fail("needs a sharding for each of its " + Twine(types.size()) + " operands");
  OwningOpRef<ModuleOp> standIn = ModuleOp::create(UnknownLoc::get(&context));
  SymbolTableCollection none;
  DictionaryAttr meshes;
  std::vector<Tiling> tilings;
  for (auto [type, sharding] : llvm::zip(types, shardings.getShardings())) {
    auto mesh = dyn_cast<sdy::MeshAttr>(sharding.getMeshOrRef());
    if (!mesh && !meshes)
      parse(op->getParentOfType<ModuleOp>(), "xla.sdy.meshes", meshes);
    if (!mesh)
      mesh =
          meshes.getAs<sdy::MeshAttr>(cast<FlatSymbolRefAttr>(sharding.getMeshOrRef()).getAttr());
    auto tensor = dyn_cast<RankedTensorType>(type);
    if (!mesh || (!mesh.isMaximal() && sharding.getRank() != (tensor ? tensor.getRank() : 0)) ||
        (!tensor && !sharding.getUnreducedAxes().empty()) ||
        (mesh.isMaximal() && sharding.getRank()) ||
        failed(sdy::Checker(*standIn, none).axes("", sdy::axisListsOf(sharding), mesh)))
      fail("has the sharding " + sdy::spell(sharding) +
           ", which does not fit its mesh or its type");
    tilings.emplace_back(sharding, mesh, axes.getValue());
  }
  return tilings;
}

std::vector<Tiling> tilingsOfEdge(CustomCallOp op) {
  if (leavesOf(op.getOperandTypes()).size() != leavesOf(op.getResultTypes()).size())
    fail("needs as many results as operands");
  if (op.getCallTargetName().starts_with("xla.sdy."))
    return tilingsOfShardyEdge(op);
  return std::vector(leavesOf(op.getOperandTypes()).size(), tilingOfHloEdge(op));
}

Step planEdge(Operation *edge, Planner &) {
  auto op = cast<CustomCallOp>(edge);
  std::vector<Tiling> tilings = tilingsOfEdge(op);
  return asProcess([tilings, isCut = cuts(op)](Call &call, Process &process) {
    isCut ? cutAll(tilings, call.operands, process) : joinAll(tilings, call.operands, process);
    forwardOperands(call);
  });
}

Step planHint(Operation *op, Planner &) {
  size_t results = leavesOf(op->getResultTypes()).size();
  if (results && results != leavesOf(op->getOperandTypes()).size())
    fail("needs as many results as operands");
  return results ? forwardOperands : +[](Call &) {};
}

} // namespace

int64_t devicesForManualCalls(func::FuncOp function) {
  SymbolTableCollection symbols;
  llvm::SetVector<Operation *> reached;
  reached.insert(function);
  int64_t devices = 1;
  auto visit = [&](Operation *op) {
    if (StringAttr name = calleeName(op))
      if (Operation *callee = symbols.lookupNearestSymbolFrom(op, name))
        reached.insert(callee);
    auto call = dyn_cast<CustomCallOp>(op);
    if (!call || devices > 1 || !llvm::is_contained(kEdgeTargets, call.getCallTargetName()))
      return;
    try {
      checkDeviceCount(devices = partitionCount(op));
      for (const Tiling &tiling : tilingsOfEdge(call))
        devices = std::max(devices, tiling.devices);
    } catch (const std::exception &) {
      rethrowAt(op);
    }
  };
  for (size_t next = 0; next < reached.size(); ++next)
    reached[next]->walk(visit);
  return devices;
}

Tensors executeOnDevices(const Plan &plan, Run &run, ArrayRef<Tensor> arguments, int64_t devices) {
  if (devices == 1)
    return plan.execute(run, Tensors(arguments));
  Tensors results;
  ProcessGrid(1, devices).run({nullptr, {}, {}, {}, run}, [&](Process &process) {
    process.isObserved = process.id == 0;
    Run own{run.shared, &process};
    BudgetScope scope(run.shared.budget);
    Tensors found = plan.execute(own, Tensors(arguments));
    if (process.id == 0)
      results = std::move(found);
  });
  return results;
}

void registerManualCalls(Registry &registry) {
  for (StringRef target : kEdgeTargets)
    registry.addCustomCall(target, Quantized::Stored, planEdge);
  for (StringRef target :
       {"xla.sdy.FuncResultSharding", "xla.sdy.PropagationBarrier", "xla.sdy.ShardingGroup"})
    registry.addCustomCall(target, Quantized::Stored, planHint);
}

} // namespace hlokit
