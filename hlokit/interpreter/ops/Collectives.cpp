#include "hlokit/interpreter/ops/Accumulator.h"
#include "hlokit/interpreter/ops/Families.h"
#include "hlokit/interpreter/ops/Groups.h"
#include "hlokit/interpreter/ops/Meetings.h"
#include "hlokit/ir/Ops.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

using enum Groups::Strategy;

Mailbox lineOf(const Call &call, const Groups &groups) {
  return {call.op->getName().getStringRef(), groups.channel};
}

Dims groupOf(const Process &process, const Groups &groups) {
  SmallVector<Dims, 2> rows = groups.rowsWith(process);
  if (rows.empty())
    fail("has no group for process " + Twine(process.id));
  return rows[0];
}

/// Makes a result from the operands of all members, and the position of the one that it is for.
using Combine = std::function<Tensor(const Call &, Tensors operands, int64_t position)>;

enum class Outcome { Shared, ByPosition };

template <typename Op>
Step planForAll(Op op, Groups::Strategy withChannel, Outcome outcome, Combine combine) {
  return asProcess([groups = Groups(op, op.getReplicaGroups(), withChannel), outcome,
                    combine = std::move(combine)](Call &call, Process &process) {
    auto combineEach = [&](const Meeting &meeting) {
      return llvm::map_to_vector<2>(meeting.operands, [&](const Tensors &operands) {
        return combine(call, operands, meeting.position);
      });
    };
    Mailbox line = lineOf(call, groups);
    Dims group = groupOf(process, groups);
    llvm::move(outcome == Outcome::Shared
                   ? onceForGroup(process, line, group, call.operands, combineEach)
                   : combineEach(meet(process, line, group, call.operands)),
               call.results.begin());
  });
}

/// Cuts each of n tensors into n parts, and keeps one of them.
Tensors takeParts(Tensors tensors, int64_t d, int64_t position) {
  Dims shape = tensors[0].shape, starts(shape.size());
  if (shape[d] % tensors.size() != 0)
    fail("cannot split a size of " + Twine(shape[d]) + " between " + Twine(tensors.size()) +
         " processes");
  shape[d] /= tensors.size();
  starts[d] = position * shape[d];
  for (Tensor &tensor : tensors)
    tensor = tensor.sliced(starts, shape);
  return tensors;
}

Tensor reduceAll(const Call &call, const Computation &computation, ArrayRef<Tensor> operands) {
  Tensor sum = computation.promoted(operands[0])[0];
  for (const Tensor &operand : operands.drop_front())
    sum = computation.body.map(call, {sum, computation.promoted(operand)[0]})[0];
  return sum;
}

/// Zero, or what stands for it in a quantized type.
Tensor zeroOf(Value value, Planner &planner) {
  auto quantized = dyn_cast<quant::UniformQuantizedType>(getElementTypeOrSelf(value));
  return Tensor::scalar(planner.typeOf(value), quantized ? quantized.getZeroPoint() : 0);
}

/// A step for an op with a root. `combine` gives nothing for a process that gets zeros.
using CombineAtRoot =
    std::function<std::optional<Tensor>(const Call &, const Tensors &, int64_t own, int64_t root)>;

template <typename Op>
Step planWithRoot(Op op, Planner &planner, CombineAtRoot combine) {
  Tensors zeros;
  for (Value result : op.getResults())
    zeros.push_back(zeroOf(result, planner));
  return asProcess([groups = Groups(op, op.getReplicaGroups(), CrossPartition), zeros,
                    hasRoots = op.getHasDynamicRoot(),
                    combine = std::move(combine)](Call &call, Process &process) {
    SmallVector<Dims, 2> rows = groups.rowsWith(process);
    Meeting meeting =
        meet(process, lineOf(call, groups), rows.empty() ? Dims() : rows[0], call.operands);
    Dims roots = hasRoots ? call.operands.back().integers() : Dims(zeros.size());
    for (auto [i, root] : llvm::enumerate(roots)) {
      const Tensors &operands = meeting.operands[i];
      call.results[i] = zeros[i].broadcast(call.operands[i].shape);
      if (operands.empty())
        continue;
      if (root < 0 || root >= operands.size())
        fail("has root " + Twine(root) + " in a group of " + Twine(operands.size()));
      call.results[i] = combine(call, operands, meeting.position, root).value_or(call.results[i]);
    }
  });
}

Step planPermute(CollectivePermuteOp op, Planner &planner) {
  return asProcess([pairs = Groups(op, op.getSourceTargetPairs(), CrossPartition),
                    hasPairs = !op.getSourceTargetPairs().empty(),
                    zero = zeroOf(op.getResult(), planner)](Call &call, Process &process) {
    call.results[0] = zero.broadcast(call.operands[0].shape);
    if (!hasPairs)
      return;
    SmallVector<Dims, 2> own = pairs.rowsWith(process);
    for (const Dims &pair : own)
      if (pair[0] == process.id)
        sendTo(process, lineOf(call, pairs), pair[1], call.operands);
    for (const Dims &pair : own)
      if (pair[1] == process.id)
        call.results[0] = receiveAlike(process, lineOf(call, pairs), pair[0], call.operands)[0];
  });
}

} // namespace

void registerCollectives(Registry &registry) {
  registry.add<AllGatherOp>(Quantized::Stored, [](AllGatherOp op, Planner &) {
    return planForAll(op, CrossReplicaAndPartition, Outcome::Shared,
                      [d = op.getAllGatherDim()](const Call &, const Tensors &operands, int64_t) {
                        return concatenateAlike(operands, d);
                      });
  });
  registry.add<AllToAllOp>(Quantized::Stored, [](AllToAllOp op, Planner &) {
    return planForAll(op, CrossPartition, Outcome::ByPosition,
                      [split = op.getSplitDimension(), d = op.getConcatDimension()](
                          const Call &, Tensors operands, int64_t position) {
                        return concatenateAlike(takeParts(std::move(operands), split, position), d);
                      });
  });
  registry.add<AllReduceOp>(Quantized::Stored, [](AllReduceOp op, Planner &planner) {
    return planForAll(op, CrossReplicaAndPartition, Outcome::Shared,
                      [computation = Computation(op.getComputation(), planner)](
                          const Call &call, const Tensors &operands, int64_t) {
                        return reduceAll(call, computation, operands);
                      });
  });
  registry.add<ReduceScatterOp>(Quantized::Stored, [](ReduceScatterOp op, Planner &planner) {
    return planForAll(
        op, CrossReplicaAndPartition, Outcome::ByPosition,
        [computation = Computation(op.getComputation(), planner),
         d = op.getScatterDimension()](const Call &call, Tensors operands, int64_t position) {
          return reduceAll(call, computation, takeParts(std::move(operands), d, position));
        });
  });
  registry.add<CrossReplicaSumOp>(Quantized::Expressed, [](CrossReplicaSumOp op, Planner &) {
    return planForAll(op, CrossReplica, Outcome::Shared,
                      [](const Call &, const Tensors &terms, int64_t) {
                        return combineAll(Reducer::Add, terms);
                      });
  });
  registry.add<CollectiveBroadcastOp>(
      Quantized::Stored, [](CollectiveBroadcastOp op, Planner &planner) {
        return planWithRoot(op, planner,
                            [](const Call &, const Tensors &operands, int64_t, int64_t root) {
                              return operands[root];
                            });
      });
  registry.add<CollectiveReduceOp>(Quantized::Stored, [](CollectiveReduceOp op, Planner &planner) {
    return planWithRoot(op, planner,
                        [computation = Computation(op.getComputation(), planner)](
                            const Call &call, const Tensors &operands, int64_t own, int64_t root) {
                          return own == root ? std::optional(reduceAll(call, computation, operands))
                                             : std::nullopt;
                        });
  });
  registry.add<CollectivePermuteOp>(Quantized::Stored, planPermute);
}

} // namespace hlokit
