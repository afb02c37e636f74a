include "hlokit/sdy/Base.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"

def ReturnOp : SdyOp<"return", "Ends the body of a computation", [Pure, ReturnLike, Terminator]> {
  let arguments = (ins Variadic<AnyType>:$results);
  let assemblyFormat = "attr-dict ($results^ `:` type($results))?";
}

class Computation<string mnemonic, string about, list<Trait> traits = []>
    : SdyOp<mnemonic, about, [HasShardings, IsolatedFromAbove, RecursiveMemoryEffects,
                              SingleBlockImplicitTerminator<"ReturnOp">] # traits> {
  let regions = (region SizedRegion<1>:$body);
}

def ManualComputationOp : Computation<"manual_computation",
    "Runs its body on each device, with that device's piece of each operand"> {
  let description = [{
    Only `manual_axes` cut the operands: a dimension's size in the body is its size outside, divided
    by the sizes of its manual axes. Those come before its other axes, and must divide it. The body
    may hold collectives, and further manual computations over other axes.
  }];
  let arguments = (ins Variadic<AnyType>:$tensors, SdyShardings:$in_shardings,
                       SdyShardings:$out_shardings, SdyManualAxes:$manual_axes);
  let results = (outs Variadic<AnyType>:$results);
  let assemblyFormat = [{
    `(` $tensors `)` `in_shardings` `` `=` `` custom<Shardings>($in_shardings)
    `out_shardings` `` `=` `` custom<Shardings>($out_shardings) `manual_axes` `` `=` `` $manual_axes
    custom<Body>($body) attr-dict `:` functional-type($tensors, $results)
  }];
}

def NamedComputationOp : Computation<"named_computation", "Runs its body once, like a call",
    [RecursivelySpeculatable]> {
  let arguments = (ins StrAttr:$name, Variadic<AnyType>:$inputs,
                       OptionalAttr<SdyShardings>:$in_shardings,
                       OptionalAttr<SdyShardings>:$out_shardings);
  let results = (outs Variadic<AnyType>:$results);
  let assemblyFormat = [{
    `<` $name `>` `` `(` $inputs `)` (`in_shardings` `` `=` `` custom<Shardings>($in_shardings)^)?
    (`out_shardings` `` `=` `` custom<Shardings>($out_shardings)^)?
    custom<Body>($body) attr-dict `:` functional-type($inputs, $results)
  }];
}
