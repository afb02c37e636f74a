include "mlir/Pass/PassBase.td"

defvar FoldLimitOption = Option<"foldOpElementLimit", "fold-op-element-limit", "int64_t", "65536",
    "The most elements that a folded result may have, unless they are all the same">;

defvar FolderOptions = [
  Option<"assumeNoUndeclaredSideEffects", "assume-no-undeclared-side-effects", "bool", "false",
         "Removes an unused loop even if it holds calls or unknown ops">,
  FoldLimitOption,
  Option<"optimizeFloat", "optimize-float", "bool", "true",
         "With false, leaves whatever could change a bit of a float">];

// Each runs on a module or on one function.
class SimplifyingPass<string flag> : Pass<flag> {
  let dependentDialects = ["::mlir::stablehlo::StablehloDialect"];
}

def StablehloAggressiveFolderPass : SimplifyingPass<"stablehlo-aggressive-folder"> {
  let summary = "Computes what follows from constants";
  let description = [{
    The interpreter runs each op whose operands are constant. Ops that change nothing go too, as do
    branches that are not taken and loops that never start.
  }];
  let options = FolderOptions;
}

def StablehloAggressiveSimplificationPass : SimplifyingPass<"stablehlo-aggressive-simplification"> {
  let summary = "Rewrites ops into fewer or cheaper ones";
  let description = [{
    Merges layout changes, slices and conversions, makes dynamic ops static, and drops the values of
    loops, reductions and sorts that nothing needs. It folds only what is exact and makes no
    constant larger.
  }];
  let options = [FoldLimitOption];
}

def StablehloTargetIndependentOptimizationPass
    : SimplifyingPass<"stablehlo-target-independent-optimization"> {
  let summary = "Folds and simplifies together, which gets further than one after the other";
  let options = FolderOptions;
}
