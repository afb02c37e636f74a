#ifndef HLOKIT_IR_ATTRIBUTES_TD
#define HLOKIT_IR_ATTRIBUTES_TD

include "hlokit/ir/Dialect.td"
include "hlokit/ir/Enums.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"
include "mlir/IR/TensorEncoding.td"

def ComparisonDirectionAttr
    : EnumAttr<Stablehlo_Dialect, ComparisonDirection, "comparison_direction">;
def ComparisonTypeAttr : EnumAttr<Stablehlo_Dialect, ComparisonType, "comparison_type">;
def FftTypeAttr : EnumAttr<Stablehlo_Dialect, FftType, "fft_type">;
def PrecisionAttr : EnumAttr<Stablehlo_Dialect, Precision, "precision">;
def RngAlgorithmAttr : EnumAttr<Stablehlo_Dialect, RngAlgorithm, "rng_algorithm">;
def RngDistributionAttr : EnumAttr<Stablehlo_Dialect, RngDistribution, "rng_distribution">;
def TransposeAttr : EnumAttr<Stablehlo_Dialect, Transpose, "transpose">;
def ResultAccuracyModeAttr
    : EnumAttr<Stablehlo_Dialect, ResultAccuracyMode, "result_accuracy_mode"> {
  let assemblyFormat = "`<` $value `>`";
}

class StableHloAttr<string name, string keyword, string about, list<Trait> traits = []>
    : AttrDef<Stablehlo_Dialect, name, traits> {
  let mnemonic = keyword;
  let summary = about;
}

def DimensionList : ArrayRefParameter<"int64_t", "dimensions"> {
  let parser = "::mlir::stablehlo::parseIntegerList($_parser)";
  let printer = "::mlir::stablehlo::printIntegerList($_printer, $_self)";
}

def OptionalSizeList : OptionalArrayRefParameter<"int64_t", "a size for each dimension"> {
  let parser = DimensionList.parser;
  let printer = DimensionList.printer;
}

def ChannelHandleAttr : StableHloAttr<"ChannelHandle", "channel_handle", "a channel and its kind"> {
  let parameters = (ins "int64_t":$handle, "int64_t":$type);
  let assemblyFormat = "`<` struct(params) `>`";
}

def ConvDimensionNumbersAttr : StableHloAttr<"ConvDimensionNumbers", "conv",
    "the role of each dimension in a convolution"> {
  let parameters = (ins
    "int64_t":$inputBatchDimension, "int64_t":$inputFeatureDimension,
    DimensionList:$inputSpatialDimensions,
    "int64_t":$kernelInputFeatureDimension, "int64_t":$kernelOutputFeatureDimension,
    DimensionList:$kernelSpatialDimensions,
    "int64_t":$outputBatchDimension, "int64_t":$outputFeatureDimension,
    DimensionList:$outputSpatialDimensions);
  let hasCustomAssemblyFormat = 1;
}

def DotAlgorithmAttr : StableHloAttr<"DotAlgorithm", "dot_algorithm",
    "the precisions and steps of a dot product"> {
  let parameters = (ins
    "::mlir::Type":$lhsPrecisionType, "::mlir::Type":$rhsPrecisionType,
    "::mlir::Type":$accumulationType, "int64_t":$lhsComponentCount, "int64_t":$rhsComponentCount,
    "int64_t":$numPrimitiveOperations, "bool":$allowImpreciseAccumulation);
  let assemblyFormat = [{
    `<` `lhs_precision_type` `=` $lhsPrecisionType `,` `rhs_precision_type` `=` $rhsPrecisionType
    `,` `accumulation_type` `=` $accumulationType `,` `lhs_component_count` `=` $lhsComponentCount
    `,` `rhs_component_count` `=` $rhsComponentCount
    `,` `num_primitive_operations` `=` $numPrimitiveOperations
    `,` `allow_imprecise_accumulation` `=` $allowImpreciseAccumulation `>`
  }];
  let genVerifyDecl = 1;
}

def DotDimensionNumbersAttr : StableHloAttr<"DotDimensionNumbers", "dot",
    "the batching and contracting dimensions of a dot product"> {
  let parameters = (ins
    DimensionList:$lhsBatchingDimensions, DimensionList:$rhsBatchingDimensions,
    DimensionList:$lhsContractingDimensions, DimensionList:$rhsContractingDimensions);
  let hasCustomAssemblyFormat = 1;
}

def TensorBlockScalingConfigAttr : StableHloAttr<"TensorBlockScalingConfig",
    "tensor_block_scaling_config", "which operands scale one side of a dot product, in which blocks"> {
  let parameters = (ins "int64_t":$scale_idx, OptionalParameter<"std::optional<int64_t>">:$zero_idx,
                        OptionalSizeList:$strides, OptionalSizeList:$steps,
                        OptionalSizeList:$block_sizes);
  let assemblyFormat = "`<` struct(params) `>`";
}

def TensorSparsityConfigAttr : StableHloAttr<"TensorSparsityConfig", "tensor_sparsity_config",
    "how one side of a dot product is compressed"> {
  let parameters = (ins "int64_t":$num_non_zero, "int64_t":$block_size, "int64_t":$dimension,
                        "int64_t":$stride, "int64_t":$idx);
  let assemblyFormat = "`<` struct(params) `>`";
}

class ForBothSides<string name, string keyword, string about> : StableHloAttr<name, keyword, about> {
  let parameters = (ins OptionalParameter<"Tensor" # name # "Attr">:$lhs,
                        OptionalParameter<"Tensor" # name # "Attr">:$rhs);
  let assemblyFormat = "`<` struct(params) `>`";
}
def BlockScalingConfigAttr : ForBothSides<"BlockScalingConfig", "block_scaling_config",
    "the scaling of the sides of a dot product">;
def SparsityConfigAttr : ForBothSides<"SparsityConfig", "sparsity_config",
    "the compression of the sides of a dot product">;

def GatherDimensionNumbersAttr : StableHloAttr<"GatherDimensionNumbers", "gather",
    "the role of each dimension in a gather"> {
  let parameters = (ins
    DimensionList:$offsetDims, DimensionList:$collapsedSliceDims,
    DimensionList:$operandBatchingDims, DimensionList:$startIndicesBatchingDims,
    DimensionList:$startIndexMap, "int64_t":$indexVectorDim);
  let hasCustomAssemblyFormat = 1;
}

def ScatterDimensionNumbersAttr : StableHloAttr<"ScatterDimensionNumbers", "scatter",
    "the role of each dimension in a scatter"> {
  let parameters = (ins
    DimensionList:$updateWindowDims, DimensionList:$insertedWindowDims,
    DimensionList:$inputBatchingDims, DimensionList:$scatterIndicesBatchingDims,
    DimensionList:$scatterDimsToOperandDims, "int64_t":$indexVectorDim);
  let hasCustomAssemblyFormat = 1;
}

def OutputOperandAliasAttr : StableHloAttr<"OutputOperandAlias", "output_operand_alias",
    "a result that shares its memory with an operand"> {
  let parameters = (ins DimensionList:$outputTupleIndices, "int64_t":$operandIndex,
                        DimensionList:$operandTupleIndices);
  let assemblyFormat = [{
    `<` `output_tuple_indices` `=` $outputTupleIndices `,` `operand_index` `=` $operandIndex
    `,` `operand_tuple_indices` `=` $operandTupleIndices `>`
  }];
}

def ResultAccuracyAttr : StableHloAttr<"ResultAccuracy", "result_accuracy",
    "the accuracy asked of a transcendental function"> {
  let parameters = (ins APFloatParameter<"">:$atol, APFloatParameter<"">:$rtol, "int64_t":$ulps,
                        ResultAccuracyModeAttr:$mode);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
  let constBuilderCall = [{::mlir::stablehlo::ResultAccuracyAttr::get($_builder.getContext(),
      ::llvm::APFloat(0.0), ::llvm::APFloat(0.0), 0,
      ::mlir::stablehlo::ResultAccuracyModeAttr::get($_builder.getContext(), $0))}];
}

def SubAxisInfoAttr : StableHloAttr<"SubAxisInfo", "sub_axis_info", "a factor of a mesh axis"> {
  let parameters = (ins "int64_t":$pre_size, "int64_t":$size);
  let assemblyFormat = "`(` $pre_size `)` `` $size";
}

def AxisRefAttr : StableHloAttr<"AxisRef", "axis_ref", "a mesh axis, or a factor of one"> {
  let parameters = (ins StringRefParameter<>:$name,
                        OptionalParameter<"SubAxisInfoAttr">:$sub_axis_info);
  let assemblyFormat = "`<` struct(params) `>`";
}

def MeshAxisAttr : StableHloAttr<"MeshAxis", "mesh_axis", "a named axis of devices"> {
  let parameters = (ins StringRefParameter<>:$name, "int64_t":$size);
  let assemblyFormat = "`<` struct(params) `>`";
}

def MeshAttr : StableHloAttr<"Mesh", "mesh", "devices arranged along named axes"> {
  let parameters = (ins ArrayRefParameter<"MeshAxisAttr">:$axes,
                        OptionalParameter<"::mlir::DenseIntElementsAttr">:$device_ids);
  let assemblyFormat = [{
    `<` `axes` `` `=` `` `[` $axes `]` (`,` `device_ids` `` `=` `` $device_ids^)? `>`
  }];
}

def ReplicaGroupMeshAxesAttr : StableHloAttr<"ReplicaGroupMeshAxes", "replica_group_mesh_axes",
    "replica groups given as axes of a mesh"> {
  let parameters = (ins "::mlir::Attribute":$mesh, "::mlir::ArrayAttr":$axes);
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
}

def TypeExtensionsAttr : StableHloAttr<"TypeExtensions", "type_extensions",
    "upper bounds for the dynamic dimensions of a tensor",
    [DeclareAttrInterfaceMethods<VerifiableTensorEncoding>]> {
  let parameters = (ins ArrayRefParameter<"int64_t">:$bounds);
  let hasCustomAssemblyFormat = 1;
}

def PrecisionConfigAttr : TypedArrayAttrBase<PrecisionAttr, "a precision for each operand">;

#endif
