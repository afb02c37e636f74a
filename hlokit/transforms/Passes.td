include "mlir/Pass/PassBase.td"
include "hlokit/transforms/expand/Passes.td"
include "hlokit/transforms/quant/Passes.td"
include "hlokit/transforms/sharding/Passes.td"
include "hlokit/transforms/simplify/Passes.td"

def AnnotateInferredTypesPass : Pass<"hlokit-annotate-inferred-types"> {
  let summary = "Shows the types that each op's shape function gives";
  let description = [{
    Attaches `hlokit.inferred = [types]` to each op that has a shape function. The types follow from
    the op's operands, attributes and regions alone, so they can be more or less specific than its
    results. Nothing else changes.
  }];
}

def ChloLegalizeToStablehloPass : Pass<"chlo-legalize-to-stablehlo", "::mlir::ModuleOp"> {
  let summary = "Replaces each CHLO op with StableHLO ops";
  let description = [{
    Floats narrower than 32 bits are computed in `f32`. Sizes that are not static are read with
    `get_dimension_size`, so no other dialect is needed.
  }];
  let dependentDialects = ["::mlir::stablehlo::StablehloDialect"];
}

def StablehloRefineArgumentsPass : Pass<"stablehlo-refine-arguments", "::mlir::ModuleOp"> {
  let summary = "Gives the arguments of the entry function more specific types";
  let description = [{
    The program stays valid and runs as before. `--stablehlo-refine-shapes` then carries the new
    sizes through it.
  }];
  let options = [ListOption<"types", "types", "std::string", "A type for each argument">];
  let dependentDialects = ["::mlir::stablehlo::StablehloDialect"];
}

def StablehloRefineShapesPass : Pass<"stablehlo-refine-shapes", "::mlir::ModuleOp"> {
  let summary = "Makes every size static that follows from the arguments' types";
  let description = [{
    Goes through control flow, calls and composites, and folds the arithmetic on sizes. A function
    or a decomposition whose users differ is cloned.
  }];
  let dependentDialects = ["::mlir::stablehlo::StablehloDialect", "::mlir::chlo::ChloDialect"];
}

def StablehloCanonicalizeDynamismPass
    : Pass<"stablehlo-canonicalize-dynamism", "::mlir::ModuleOp"> {
  let summary = "Replaces ops whose shape operands are constant with their static forms";
  let dependentDialects = ["::mlir::stablehlo::StablehloDialect", "::mlir::chlo::ChloDialect"];
}

def StablehloCheckShapeAssertionsPass
    : Pass<"stablehlo-check-shape-assertions", "::mlir::ModuleOp"> {
  let summary = "Removes the shape assertions that hold, and reports the others";
  let options = [Option<"enableShapeAssertions", "enable-shape-assertions", "bool", "true",
                        "With false, removes them all without a check">];
}

def CheckGuardsPass : Pass<"hlokit-check-guards", "::mlir::ModuleOp"> {
  let summary = "Removes the guards that always hold, and reports one that always fails";
  let description = [{
    Guards are the checks of a program exported from PyTorch. This decides those that follow from
    constants and static sizes. `--stablehlo-refine-shapes` does the same as its last step.
  }];
}

def StripGuardsPass : Pass<"hlokit-strip-guards", "::mlir::ModuleOp"> {
  let summary = "Removes every guard, and the ops that only guards need";
}

def IsolateGuardsPass : Pass<"hlokit-isolate-guards", "::mlir::ModuleOp"> {
  let summary = "Leaves a program that has no results, and only checks its guards";
  let description = [{
    Other compilers drop guards. Run this program in the interpreter to check their inputs first.
  }];
}
