include "mlir/Pass/PassBase.td"

def AnnotateInferredTypesPass : Pass<"hlokit-annotate-inferred-types"> {
  let summary = "Shows the types that each op's shape function gives";
  let description = [{
    Attaches `hlokit.inferred = [types]` to each op that has a shape function. The types follow from
    the op's operands, attributes and regions alone, so they can be more or less specific than its
    results. Nothing else changes.
  }];
}
