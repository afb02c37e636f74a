include "mlir/Pass/PassBase.td"

// These run on a module or, nested, on each function.
class ExpanderPass<string name> : Pass<name> {
  let dependentDialects = ["::mlir::stablehlo::StablehloDialect"];
}

def StablehloCompatibilityExpanderPass : ExpanderPass<"stablehlo-compatibility-expander"> {
  let summary = "Writes what an older version of StableHLO lacks with ops that it has";
  let description = [{
    What has no older form stays as it is. Writing an artifact for a target does the same in a copy,
    and reports what is left.
  }];
  let options = [
    Option<"targetVersionOption", "target", "std::string", "", "The version, as X.Y.Z or current">,
    Option<"splitFma", "split-fma", "bool", "false",
           "Write fma as a multiply and an add, which is far shorter but rounds twice">
  ];
}

def StablehloComplexMathExpanderPass : ExpanderPass<"stablehlo-complex-math-expander"> {
  let summary = "Computes complex exponential, log, log_plus_one and sqrt with real ops";
  let description = [{
    The formulas are accurate in each part, and do not overflow on the way to a finite result.
  }];
}

def StablehloLegalizeDeprecatedOpsPass : ExpanderPass<"stablehlo-legalize-deprecated-ops"> {
  let summary = "Replaces deprecated ops with their successors";
  let description = [{
    These are `broadcast`, `create_token`, `cross-replica-sum`, `dot` and `unary_einsum`.
  }];
  let options = [Option<"failOnUnusedOps", "fail-on-unused", "bool", "true",
                        "Make map and rng, which have no successor, errors">];
}

def StablehloConvertToSignlessPass : Pass<"stablehlo-convert-to-signless", "::mlir::ModuleOp"> {
  let summary = "Replaces unsigned integers with signless ones that hold the same bits";
  let description = [{
    Ops that depend on the sign, such as `divide` and `compare`, are rewritten to give the same bits.
  }];
  let dependentDialects = ["::mlir::stablehlo::StablehloDialect"];
}

def ShapeLegalizeToStablehloPass : ExpanderPass<"shape-legalize-to-stablehlo"> {
  let summary = "Computes shapes with StableHLO ops instead of those of shape, tensor and arith";
  let description = [{
    An `index` becomes a `tensor<i64>`, and a constraint on shapes becomes a shape assertion.
  }];
}
