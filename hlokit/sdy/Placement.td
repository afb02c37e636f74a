include "hlokit/sdy/Base.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"

def MeshOp : SdyOp<"mesh", "Names a grid of devices", [Symbol, HasParent<"ModuleOp">]> {
  let description = [{
    Devices are numbered in row-major order, unless `device_ids` lists another. Without axes, the
    mesh is either the one device that is listed, or a placeholder.
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, SdyMesh:$mesh);
  let assemblyFormat = "$sym_name `=` $mesh attr-dict";
}

class Resharding<string mnemonic, string about, list<Trait> traits = []>
    : SdyOp<mnemonic, about, [KeepsValue, HasShardings] # traits> {
  let arguments = (ins AnyType:$input, SdySharding:$sharding);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$input $sharding attr-dict `:` type($result)";
}

def ShardingConstraintOp : Resharding<"sharding_constraint", "Asks for a sharding of a value"> {
  let description = [{
    It speaks for the uses of its result. If there are none it speaks for the operand, so it is
    never removed as dead code.
  }];
}

def ReshardOp : Resharding<"reshard", "Gives the same value in another sharding", [Pure]>;

def ShardingGroupOp : SdyOp<"sharding_group", "Asks for one sharding of all values in a group"> {
  let arguments = (ins AnyRankedTensor:$input, I64Attr:$group_id);
  let assemblyFormat = "$input `group_id` `` `=` `` $group_id attr-dict `:` type($input)";
}

def PropagationBarrierOp : SdyOp<"propagation_barrier",
    "Lets shardings spread through a value in one direction at most", [KeepsValue, Pure]> {
  let arguments = (ins AnyRankedTensor:$input, SdyDirection:$allowed_direction);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat =
      "$input `allowed_direction` `` `=` `` $allowed_direction attr-dict `:` type($input)";
  let hasVerifier = 1;
}

def ConstantOp : SdyOp<"constant", "A constant that is not folded with its equals", [Pure]> {
  let description = "Each copy can so have a sharding of its own.";
  let arguments = (ins ElementsAttr:$value);
  let results = (outs AnyStaticShapeTensor:$output);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

def DataFlowEdgeOp : SdyOp<"data_flow_edge",
    "Holds the sharding of a value that is carried through regions", [KeepsValue, HasShardings]> {
  let description = "It is the only user of its operand, such as a result of a loop.";
  let arguments = (ins AnyShaped:$input, OptionalAttr<SdySharding>:$sharding);
  let results = (outs AnyShaped:$result);
  let assemblyFormat = "$input (`sharding` `` `=` `` $sharding^)? attr-dict `:` type($result)";
}

def FuncDataFlowEdgeOp : SdyOp<"func_data_flow_edge",
    "Stands for a function's argument or a call's result while shardings spread", [KeepsValue]> {
  let description = "It is the only user of its operand.";
  let arguments = (ins AnyShaped:$operand);
  let results = (outs AnyShaped:$result);
  let assemblyFormat = "$operand attr-dict `:` type($result)";
  let hasVerifier = 1;
}
