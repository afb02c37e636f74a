include "mlir/Pass/PassBase.td"

class CompositePass<string name> : Pass<name, "::mlir::ModuleOp"> {
  let dependentDialects = ["::mlir::func::FuncDialect", "::mlir::stablehlo::StablehloDialect"];
}

def BuildCompositesPass : CompositePass<"hlokit-build-composites"> {
  let summary = "Turns boundary markers into composites";
  let description = [{
    Each set of `xla_mark_tensor` or `mark_tensor` custom calls that share a name and an id becomes
    a composite, whose decomposition holds the ops between them. Boundaries may nest.
  }];
  let options = [Option<"strict", "strict", "bool", "false", "Make warnings errors">];
}

def StablehloWrapInCompositePass : CompositePass<"stablehlo-wrap-in-composite"> {
  let summary = "Turns each of the named ops into a composite";
  let description = [{
    The composite has the op's name, operands and attributes. An op with regions is wrapped whole.
  }];
  let options = [
    ListOption<"opNamesOption", "op-names", "std::string", "The ops to wrap, such as stablehlo.add">,
    Option<"versionOption", "version", "int32_t", "0", "The version of the composites">,
    Option<"namespaceOption", "namespace", "std::string", "",
           "What the composites' names start with, in place of the op's dialect">,
    Option<"skipReducers", "skip-reducers", "bool", "false",
           "Spare the scalar bodies of reduce, sort and the like">
  ];
}

def StablehloLegalizeCompositeToCallPass : Pass<"stablehlo-legalize-composite-to-call"> {
  let summary = "Replaces composites by calls of their decompositions";
  let dependentDialects = ["::mlir::func::FuncDialect"];
  let options = [ListOption<"exceptListOption", "except", "std::string", "The composites to keep">];
}

def InlineCompositesPass : CompositePass<"hlokit-inline-composites"> {
  let summary = "Replaces composites by the ops of their decompositions";
  let description = [{
    Private decompositions that nothing refers to afterwards are erased. Calls stay calls.
  }];
  let options = [
    ListOption<"only", "only", "std::string", "The composites to inline; all if there are none">,
    ListOption<"except", "except", "std::string", "The composites to keep">
  ];
}

def DefineCompositesPass : CompositePass<"hlokit-define-composites"> {
  let summary = "Gives each `hlokit.*` composite the definition of its name as its decomposition";
  let description = [{
    The program then computes what a back end does that has a kernel for each of them, in f32 at
    least. A composite whose operands or attributes do not fit its name is an error.
  }];
  let dependentDialects = ["::mlir::func::FuncDialect", "::mlir::stablehlo::StablehloDialect",
                           "::mlir::chlo::ChloDialect"];
}

def RaiseCompositesPass : CompositePass<"hlokit-raise-composites"> {
  let summary = "Finds known operations in a program with no markers, and makes them composites";
  let description = [{
    Raises the [operations of the catalogue](operations.md) to `hlokit.*` composites, by what the
    ops compute rather than by how they are spelled.
  }];
  let options = [
    ListOption<"only", "only", "std::string", "The operations to raise; all if there are none">,
    ListOption<"except", "except", "std::string", "The operations to leave as they are">,
    ListOption<"patternFiles", "patterns", "std::string",
               "Files whose public functions are examples of more operations to raise">,
    Option<"profileName", "profile", "std::string", "",
           "The back end to write composites for: odml, tenstorrent or a file">,
    Option<"explain", "explain", "bool", "false",
           "Say in remarks what is raised, and why a near miss is not">
  ];
}
