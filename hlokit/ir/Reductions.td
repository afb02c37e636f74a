include "hlokit/ir/Base.td"

class ScalarRegionOp<string mnemonic, string about, list<Trait> traits = []>
    : StableHloOp<mnemonic, about, traits # [ShapeFunction, EndsInReturn, RecursivelyPureIfStatic]>;

def ReduceOp : ScalarRegionOp<"reduce", "Folds some dimensions away with a binary function",
    [SameVariadicOperandSize]> {
  let description = [{
    `body` takes an accumulator for each input, then an element of each input, and returns the next
    accumulators. It may work in a wider type than the inputs, which is then that of the results.
    The order of the folding, and how often an initial value is used, are left open.
  }];
  let arguments = (ins Variadic<HloTensor>:$inputs, Variadic<HloTensor>:$init_values,
                       DenseI64ArrayAttr:$dimensions);
  let results = (outs Variadic<HloTensor>);
  let regions = (region SizedRegion<1>:$body);
  let builders = [OpBuilder<(ins "ValueRange":$inputs, "ValueRange":$initValues,
                                 "DenseI64ArrayAttr":$dimensions, "TypeRange":$elementTypes)>];
  let hasCustomAssemblyFormat = 1;
}

def ReduceWindowOp : ScalarRegionOp<"reduce_window", "Reduces each position of a sliding window",
    [SameVariadicOperandSize]> {
  let description = [{
    The inputs are dilated by `base_dilations` and padded, both with the initial values. `body` is
    as in `reduce`. Pooling and cumulative sums are written with this op.
  }];
  let arguments = (ins Variadic<HloTensor>:$inputs, Variadic<HloTensor>:$init_values,
                       DenseI64ArrayAttr:$window_dimensions,
                       OptionalAttr<DenseI64ArrayAttr>:$window_strides,
                       OptionalAttr<DenseI64ArrayAttr>:$base_dilations,
                       OptionalAttr<DenseI64ArrayAttr>:$window_dilations,
                       OptionalAttr<I64ElementsAttr>:$padding);
  let results = (outs Variadic<HloTensor>);
  let regions = (region SizedRegion<1>:$body);
  let builders = [OpBuilder<(ins "ValueRange":$inputs, "ValueRange":$initValues,
    "DenseI64ArrayAttr":$dimensions, "DenseI64ArrayAttr":$strides,
    "DenseI64ArrayAttr":$baseDilations, "DenseI64ArrayAttr":$windowDilations,
    "DenseIntElementsAttr":$padding,
    "function_ref<void(OpBuilder &, Location, ValueRange)>":$buildBody)>];
}

def SelectAndScatterOp : ScalarRegionOp<"select_and_scatter",
    "Sends a value to one chosen element of each window"> {
  let description = [{
    In each window of `operand`, `select` picks an element: true keeps the earlier of two. The
    window's element of `source` is combined into that place of the result by `scatter`, starting
    from `init_value`. This is the gradient of max pooling.
  }];
  let arguments = (ins HloTensor:$operand, HloTensor:$source, HloTensor:$init_value,
                       OptionalAttr<DenseI64ArrayAttr>:$window_dimensions,
                       OptionalAttr<DenseI64ArrayAttr>:$window_strides,
                       OptionalAttr<I64ElementsAttr>:$padding);
  let results = (outs HloTensor:$result);
  let regions = (region SizedRegion<1>:$select, SizedRegion<1>:$scatter);
}

def SortOp : ScalarRegionOp<"sort", "Sorts several tensors together along one dimension"> {
  let description = [{
    `comparator` takes two elements of the first input, then two of the second, and so on, and says
    whether the first of each pair goes first. A negative `dimension` counts from the end.
  }];
  let arguments = (ins Variadic<HloTensor>:$inputs,
                       DefaultValuedOptionalAttr<I64Attr, "-1">:$dimension,
                       DefaultValuedOptionalAttr<BoolAttr, "false">:$is_stable);
  let results = (outs Variadic<HloTensor>);
  let regions = (region SizedRegion<1>:$comparator);
}

def MapOp : ScalarRegionOp<"map", "Applies a function of scalars at each index"> {
  let description = "`dimensions` lists every dimension, in order.";
  let arguments = (ins Variadic<HloTensor>:$inputs, DenseI64ArrayAttr:$dimensions);
  let results = (outs HloTensor:$result);
  let regions = (region SizedRegion<1>:$computation);
}
