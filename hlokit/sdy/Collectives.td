include "hlokit/sdy/Base.td"

// These move pieces between devices. Their types are those of whole tensors, which do not change.
class Collective<string mnemonic, string about, dag own, string head>
    : SdyOp<mnemonic, about, [KeepsValue, HasShardings]> {
  let arguments = !con((ins AnyShaped:$tensor), own, (ins SdySharding:$out_sharding));
  let results = (outs AnyShaped:$result);
  let assemblyFormat =
      head # " $tensor `out_sharding` `` `=` `` $out_sharding attr-dict `:` type($result)";
}

defvar SumByDefault = DefaultValuedAttr<SdyReduction, "::mlir::sdy::ReductionOp::SUM">;

def AllGatherOp : Collective<"all_gather", "Takes axes off the end of each dimension's sharding",
    (ins SdyAxesPerDimension:$gathering_axes), "$gathering_axes">;

def AllSliceOp : Collective<"all_slice", "Adds axes to the end of each dimension's sharding",
    (ins SdyAxesPerDimension:$slicing_axes), "$slicing_axes">;

def AllToAllOp : Collective<"all_to_all",
    "Moves axes from the end of one dimension's sharding to the end of another's",
    (ins SdyAllToAllParams:$params), "$params">;

def CollectivePermuteOp : Collective<"collective_permute",
    "Changes axes or the order of devices, and keeps the size of each piece", (ins), "">;

def AllReduceOp : Collective<"all_reduce", "Combines the partial values along axes",
    (ins SdyAxisRefList:$reduction_axes, SumByDefault:$reduction_op),
    "($reduction_op^)? $reduction_axes">;

def ReduceScatterOp : Collective<"reduce_scatter", "An all_reduce, then an all_slice on its axes",
    (ins SdyAxesPerDimension:$reduce_scatter_axes, SumByDefault:$reduction_op),
    "($reduction_op^)? $reduce_scatter_axes">;

def ShardedToUnreducedOp : Collective<"sharded_to_unreduced",
    "Takes axes off the end of each dimension's sharding, and leaves partial sums along them",
    (ins SdyAxesPerDimension:$axes), "$axes">;

def ReplicatedToUnreducedOp : Collective<"replicated_to_unreduced",
    "Turns the copies along axes into partial sums", (ins SdyAxisRefList:$axes), "$axes">;
