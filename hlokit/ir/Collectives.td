include "hlokit/ir/Base.td"
include "mlir/IR/SymbolInterfaces.td"

def ReplicaGroupsAttr : AnyAttrOf<[I64ElementsAttr, ReplicaGroupMeshAxesAttr]>;

class GroupOp<string mnemonic, string about, list<Trait> traits = []> : StableHloOp<mnemonic, about,
    traits # [Communicates, DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let results = (outs Variadic<HloTensor>);
  let extraClassDefinition = [{
    ::llvm::LogicalResult $cppClass::verifySymbolUses(SymbolTableCollection &symbols) {
      return verifyMeshSymbol(*this, getReplicaGroups(), symbols);
    }
  }];
}

def AllGatherOp : GroupOp<"all_gather", "Concatenates the operands of all processes in a group"> {
  let description = [{
    Each row of `replica_groups` is a group. Its ids are replicas; with a channel, each stands for
    all its partitions, unless `use_global_device_ids` makes them single processes. The other
    collectives form groups alike.
  }];
  let arguments = (ins Variadic<HloTensor>:$operands, I64Attr:$all_gather_dim,
                       ReplicaGroupsAttr:$replica_groups,
                       OptionalAttr<ChannelHandleAttr>:$channel_handle,
                       UnitAttr:$use_global_device_ids);
}

def AllReduceOp : GroupOp<"all_reduce", "Reduces over a group, and gives each process the result",
    [ShapeFunction, EndsInReturn]> {
  let description = "Groups may differ in size: -1 pads the shorter rows of `replica_groups`.";
  let arguments = (ins Variadic<HloTensor>:$operands, ReplicaGroupsAttr:$replica_groups,
                       OptionalAttr<ChannelHandleAttr>:$channel_handle,
                       UnitAttr:$use_global_device_ids);
  let regions = (region SizedRegion<1>:$computation);
}

def ReduceScatterOp : GroupOp<"reduce_scatter",
    "Reduces over a group, and gives each process one part of the result", [EndsInReturn]> {
  let arguments = (ins HloTensor:$operand, I64Attr:$scatter_dimension,
                       ReplicaGroupsAttr:$replica_groups,
                       OptionalAttr<ChannelHandleAttr>:$channel_handle,
                       UnitAttr:$use_global_device_ids);
  let results = (outs HloTensor:$result);
  let regions = (region SizedRegion<1>:$computation);
}

def AllToAllOp : GroupOp<"all_to_all", "Exchanges parts between all processes in a group",
    [ShapeFunction]> {
  let description = [{
    Each process splits an operand into `split_count` parts, sends the i-th to the i-th process of
    its group, and concatenates what it receives.
  }];
  let arguments = (ins Variadic<HloTensor>:$operands, I64Attr:$split_dimension,
                       I64Attr:$concat_dimension, I64Attr:$split_count,
                       ReplicaGroupsAttr:$replica_groups,
                       OptionalAttr<ChannelHandleAttr>:$channel_handle);
  let builders = [OpBuilder<(ins "Type":$type, "Value":$operand, "IntegerAttr":$split,
                                 "IntegerAttr":$concat, "IntegerAttr":$count, "Attribute":$groups), [{
    build($_builder, $_state, type, operand, split, concat, count, groups, ChannelHandleAttr());
  }]>];
}

def CollectiveBroadcastOp : GroupOp<"collective_broadcast",
    "Gives each process in a group the operands of its root", [ShapeFunction]> {
  let description = [{
    The root is the first process of a group. Under `has_dynamic_root`, the last operand instead
    holds a position in the group for each of the others. A process in no group gets zeros.
  }];
  let arguments = (ins Variadic<HloTensor>:$operands, ReplicaGroupsAttr:$replica_groups,
                       OptionalAttr<ChannelHandleAttr>:$channel_handle, UnitAttr:$has_dynamic_root);
}

def CollectiveReduceOp : GroupOp<"collective_reduce",
    "Reduces over a group, and gives its root the result", [ShapeFunction, EndsInReturn]> {
  let description = "The root is chosen as in `collective_broadcast`.";
  let arguments = (ins Variadic<HloTensor>:$operands, ReplicaGroupsAttr:$replica_groups,
                       OptionalAttr<ChannelHandleAttr>:$channel_handle,
                       UnitAttr:$use_global_device_ids, UnitAttr:$has_dynamic_root);
  let regions = (region SizedRegion<1>:$computation);
}

def CollectivePermuteOp : StableHloOp<"collective_permute",
    "Sends the operand from each source process to its target", [ShapeFunction, Communicates]> {
  let description = "A process that is no target gets zeros.";
  let arguments = (ins HloTensor:$operand, I64ElementsAttr:$source_target_pairs,
                       OptionalAttr<ChannelHandleAttr>:$channel_handle);
  let results = (outs HloTensor:$result);
  let builders = [OpBuilder<(ins "Type":$type, "Value":$operand, "DenseIntElementsAttr":$pairs), [{
    build($_builder, $_state, type, operand, pairs, ChannelHandleAttr());
  }]>];
}

def CrossReplicaSumOp : StableHloOp<"cross-replica-sum", "Sums over the replicas of a group",
    [ShapeFunction, Communicates]> {
  let description = "Deprecated in favour of `all_reduce`.";
  let arguments = (ins HloTensor:$operand, I64ElementsAttr:$replica_groups);
  let results = (outs HloTensor:$result);
}

def AsyncStartOp : StableHloOp<"async_start", "Starts a collective or a slice, and does not wait",
    [ShapeFunction, EndsInReturn, IsolatedFromAbove, Communicates]> {
  let description = "`body` takes the operands, and holds that one op and a return of its result.";
  let arguments = (ins Variadic<HloTensor>:$operands);
  let results = (outs Future:$result);
  let regions = (region SizedRegion<1>:$body);
}

def AsyncDoneOp : StableHloOp<"async_done", "Waits for the result of an `async_start`",
    [ShapeFunctionOverAnyValues, Communicates]> {
  let arguments = (ins Future:$operand);
  let results = (outs HloTensor:$result);
}

class ProcessIdOp<string mnemonic, string about>
    : StableHloOp<mnemonic, about, [ShapeFunction, Pure]> {
  let results = (outs RankedTensorOf<[UI32]>:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}
def ReplicaIdOp : ProcessIdOp<"replica_id", "The replica that this process belongs to">;
def PartitionIdOp : ProcessIdOp<"partition_id", "The partition that this process belongs to">;
