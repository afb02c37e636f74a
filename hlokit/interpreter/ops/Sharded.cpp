// Shardy's ops. Outside a manual computation tensors are whole, so where pieces lie changes
// nothing.

#include "hlokit/interpreter/ops/Families.h"
#include "hlokit/interpreter/ops/Tiling.h"
#include "hlokit/interpreter/plan/PlanBuilder.h"
#include "hlokit/sdy/Ops.h"

using namespace mlir;

namespace hlokit {
namespace {

/// One for each leaf.
std::vector<Tiling> tilingsOf(sdy::ManualComputationOp op, TypeRange types,
                              sdy::TensorShardingPerValueAttr shardings) {
  std::vector<Tiling> tilings;
  for (auto [type, sharding] : llvm::zip(types, shardings.getShardings())) {
    Tiling tiling(sharding, sdy::meshOf(sharding, op), op.getManualAxes());
    if (isa<RankedTensorType>(type)) {
      if (stablehlo::isQuantized(type) && !sharding.getUnreducedAxes().empty())
        fail("cannot run on unreduced quantized values");
      tilings.push_back(std::move(tiling));
      continue;
    }
    // Tokens and tuples are not cut, but their mesh still says how many devices run the body.
    tilings.insert(tilings.end(), leavesOf(type).size(), Tiling(tiling.devices, {}, {}));
  }
  return tilings;
}

void runOnNewGrid(Call &call, int64_t devices, const Body &body, ArrayRef<Tiling> in,
                  ArrayRef<Tiling> out) {
  ProcessGrid grid(1, devices);
  std::vector<Tensors> values(devices, takeOperands(call));
  for (auto [device, pieces] : llvm::enumerate(values))
    cutAll(in, pieces, {grid, int64_t(device)});
  grid.run(call, [&](Process &process) {
    process.isObserved = process.id == 0;
    values[process.id] = body.runAsProcess(call, std::move(values[process.id]), process);
  });
  for (auto [index, tiling] : llvm::enumerate(out)) {
    Tensors pieces;
    for (int64_t device : tiling.holders(0))
      pieces.push_back(std::move(values[device][index]));
    call.results[index] = tiling.join(pieces);
  }
}

/// Every device of the mesh runs the body, also where only some axes are manual, since collectives
/// name devices of the whole mesh. Along the other axes they then all do the same.
Step planManual(sdy::ManualComputationOp op, Planner &planner) {
  std::vector<Tiling> in = tilingsOf(op, op.getOperandTypes(), op.getInShardings()),
                      out = tilingsOf(op, op.getResultTypes(), op.getOutShardings());
  int64_t devices = in.empty() && out.empty() ? partitionCount(op) : 1;
  for (const Tiling &tiling : llvm::concat<const Tiling>(in, out))
    devices = std::max(devices, tiling.devices);
  checkDeviceCount(devices);
  if (op.getManualAxes().empty()) {
    devices = 1;
    in.assign(in.size(), {});
    out.assign(out.size(), {});
  }

  return [in, out, devices, body = planner.planRegion(op.getBody())](Call &call) {
    Process *process = call.process();
    if (!process && devices > 1)
      return runOnNewGrid(call, devices, body, in, out);
    if (process)
      cutAll(in, call.operands, *process);
    llvm::move(body.run(call, takeOperands(call)), call.results.begin());
    if (process)
      joinAll(out, call.results, *process);
  };
}

} // namespace

void registerShardy(Registry &registry) {
  registry.add<sdy::ManualComputationOp>(Quantized::Stored, planManual);
  registry.add<sdy::NamedComputationOp>(
      Quantized::Stored, [](sdy::NamedComputationOp op, Planner &planner) -> Step {
        return [body = planner.planRegion(op.getBody())](Call &call) {
          llvm::move(body.run(call, takeOperands(call)), call.results.begin());
        };
      });
  registry.add<sdy::ConstantOp>(Quantized::Stored,
                                [](sdy::ConstantOp op, Planner &planner) -> Step {
                                  Tensor value = Tensor::fromAttribute(op.getValue());
                                  // The integers of a quantized constant may differ in signedness
                                  // from its storage type.
                                  value.type = planner.typeOf(op);
                                  return [value](Call &call) { call.results[0] = value; };
                                });
  registry.add<sdy::ShardingGroupOp>(
      Quantized::Stored, [](sdy::ShardingGroupOp, Planner &) -> Step { return [](Call &) {}; });
}

} // namespace hlokit
