#include "hlokit/interpreter/ops/Accumulator.h"
#include "hlokit/interpreter/ops/Families.h"
#include "hlokit/interpreter/ops/Groups.h"
#include "hlokit/interpreter/plan/Plan.h"
#include "hlokit/ir/Ops.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

using enum Groups::Strategy;

void sendOperands(const Call &call, Process &process, int64_t channel, int64_t target) {
  process.grid.send({call.op->getName().getStringRef(), channel, process.id, target},
                    Tensors(call.operands));
}

/// The operands of another process, which may run another program.
Tensors receiveOperands(const Call &call, Process &process, int64_t channel, int64_t source) {
  Tensors theirs = process.grid.receive(
      {call.op->getName().getStringRef(), channel, source, process.id}, process.id);
  if (theirs.size() != call.operands.size())
    fail("has " + Twine(call.operands.size()) + " operands, but " + Twine(theirs.size()) +
         " in process " + Twine(source));
  for (auto [own, other] : llvm::zip_equal(call.operands, theirs))
    if (own.type != other.type || own.shape != other.shape)
      fail("has an operand of " + describe(own) + ", but of " + describe(other) + " in process " +
           Twine(source));
  return theirs;
}

/// What a process knows once its group has met.
struct Meeting {
  /// For each operand, that of each member in turn. Empty for a process in no group.
  SmallVector<Tensors, 1> operands;
  int64_t position = 0;
};

Meeting meet(const Call &call, Process &process, const Groups &groups) {
  Meeting meeting = {SmallVector<Tensors, 1>(call.operands.size())};
  SmallVector<Dims, 2> rows = groups.rowsWith(process);
  if (rows.empty())
    return meeting;
  meeting.position = llvm::find(rows[0], process.id) - rows[0].begin();
  for (int64_t member : rows[0])
    sendOperands(call, process, groups.channel, member);
  for (int64_t member : rows[0])
    for (auto [all, operand] :
         llvm::zip_equal(meeting.operands, receiveOperands(call, process, groups.channel, member)))
      all.push_back(operand);
  return meeting;
}

/// A step that makes each result from the operands of all members, and the position of its own.
using Combine = std::function<Tensor(const Call &, Tensors operands, int64_t position)>;

template <typename Op>
Step planForAll(Op op, Groups::Strategy withChannel, Combine combine) {
  return asProcess([groups = Groups(op, op.getReplicaGroups(), withChannel),
                    combine = std::move(combine)](Call &call, Process &process) {
    Meeting meeting = meet(call, process, groups);
    for (auto [result, operands] : llvm::zip_equal(call.results, meeting.operands)) {
      if (operands.empty())
        fail("has no group for process " + Twine(process.id));
      result = combine(call, operands, meeting.position);
    }
  });
}

Tensor concatenate(ArrayRef<Tensor> parts, int64_t d) {
  Dims shape = parts[0].shape, starts(shape.size());
  shape[d] *= parts.size();
  Tensor whole = Tensor::allocate(parts[0].type, shape);
  for (const Tensor &part : parts) {
    copy(part, whole.sliced(starts, part.shape));
    starts[d] += part.shape[d];
  }
  return whole;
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
    Meeting meeting = meet(call, process, groups);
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
        sendOperands(call, process, pairs.channel, pair[1]);
    for (const Dims &pair : own)
      if (pair[1] == process.id)
        call.results[0] = receiveOperands(call, process, pairs.channel, pair[0])[0];
  });
}

Tensor sumAll(const Call &, Tensors operands, int64_t) {
  ElementType type = operands[0].type, wide = computeType(type);
  Tensor sum = Tensor::allocate(wide, operands[0].shape);
  for (Tensor &operand : operands)
    operand = operand.reshaped(sum.size());
  reduce(Reducer::Add, wide, concatenate(operands, 0).as(wide).bytes, 1, operands.size(),
         sum.size(), Tensor::scalar(wide, 0).bytes, sum.bytes);
  return sum.as(type);
}

} // namespace

void registerCollectives(Registry &registry) {
  registry.add<AllGatherOp>(Quantized::Stored, [](AllGatherOp op, Planner &) {
    return planForAll(op, CrossReplicaAndPartition,
                      [d = op.getAllGatherDim()](const Call &, const Tensors &operands, int64_t) {
                        return concatenate(operands, d);
                      });
  });
  registry.add<AllToAllOp>(Quantized::Stored, [](AllToAllOp op, Planner &) {
    return planForAll(op, CrossPartition,
                      [split = op.getSplitDimension(), d = op.getConcatDimension()](
                          const Call &, Tensors operands, int64_t position) {
                        return concatenate(takeParts(std::move(operands), split, position), d);
                      });
  });
  registry.add<AllReduceOp>(Quantized::Stored, [](AllReduceOp op, Planner &planner) {
    return planForAll(op, CrossReplicaAndPartition,
                      [computation = Computation(op.getComputation(), planner)](
                          const Call &call, const Tensors &operands, int64_t) {
                        return reduceAll(call, computation, operands);
                      });
  });
  registry.add<ReduceScatterOp>(Quantized::Stored, [](ReduceScatterOp op, Planner &planner) {
    return planForAll(
        op, CrossReplicaAndPartition,
        [computation = Computation(op.getComputation(), planner),
         d = op.getScatterDimension()](const Call &call, Tensors operands, int64_t position) {
          return reduceAll(call, computation, takeParts(std::move(operands), d, position));
        });
  });
  registry.add<CrossReplicaSumOp>(Quantized::Expressed, [](CrossReplicaSumOp op, Planner &) {
    return planForAll(op, CrossReplica, sumAll);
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
