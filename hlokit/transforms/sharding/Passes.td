def StripShardingsPass : Pass<"hlokit-strip-shardings", "::mlir::ModuleOp"> {
  let summary = "Leaves a program for one device, with no meshes or shardings";
  let description = [{
    Removes Shardy's ops and attributes, and `mhlo.sharding`. A manual computation over several
    devices has no such form, and is an error.
  }];
  let dependentDialects = ["::mlir::stablehlo::StablehloDialect"];
}
