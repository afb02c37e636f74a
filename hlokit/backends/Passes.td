include "mlir/Pass/PassBase.td"

def PreparePass : Pass<"hlokit-prepare", "::mlir::ModuleOp"> {
  let summary = "Does all that a back end needs";
  let description = [{
    Fixes sizes, raises, gives composites the back end's names, inlines those that it does not know,
    expands the ops that it cannot take, and simplifies. Only the entry function is kept, as
    `@main`, and its guards are dropped. `hlokit prepare` does the same, and reports what it did.
  }];
  let options = [
    Option<"backEnd", "for", "std::string", "", "The name of a shipped profile, or a file">,
    ListOption<"shapes", "shape", "std::string", "Shapes of arguments, such as tokens=1x8 or 0=1x8">,
    Option<"dynamicSize", "dynamic-size", "unsigned", "0", "The value of all other dynamic sizes">,
    ListOption<"keep", "keep", "std::string", "More composites that the back end knows">,
    Option<"explain", "explain", "bool", "false",
           "Say in remarks what is raised, and why a near miss is not">
  ];
  let dependentDialects = ["::mlir::func::FuncDialect", "::mlir::stablehlo::StablehloDialect",
                           "::mlir::chlo::ChloDialect", "::mlir::quant::QuantDialect"];
}
