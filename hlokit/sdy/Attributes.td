#ifndef HLOKIT_SDY_ATTRIBUTES_TD
#define HLOKIT_SDY_ATTRIBUTES_TD

include "hlokit/sdy/Dialect.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/SymbolInterfaces.td"

class SdyEnum<string name, string summary, list<string> names>
    : I32EnumAttr<name, summary, !foreach(i, !range(names),
                                          I32EnumAttrCase<!toupper(names[i]), i, names[i]>)> {
  let cppNamespace = "::mlir::sdy";
}

def SdyDirection : SdyEnum<"PropagationDirection", "the way in which shardings may spread",
    ["NONE", "FORWARD", "BACKWARD", "BOTH"]>;
def SdyReduction : SdyEnum<"ReductionOp", "how partial values combine", ["sum", "max", "min"]>;
def SdyEdgeEnd : SdyEnum<"EdgeNodeType", "a kind of value of an op", ["operand", "result"]>;

class SdyAttr<string name, string keyword, string about, list<Trait> traits = []>
    : AttrDef<Sdy_Dialect, name, traits> {
  let mnemonic = keyword;
  let summary = about;
  let hasCustomAssemblyFormat = 1;
}

class SdyList<string name, string keyword, string item, string about, list<Trait> traits = []>
    : ArrayOfAttr<Sdy_Dialect, name, keyword, item, traits> {
  let summary = about;
  let assemblyFormat = ?;
  let hasCustomAssemblyFormat = 1;
}

class Many<string item> : ArrayRefParameter<item>;
defvar NamesMesh = DeclareAttrInterfaceMethods<SymbolUserAttrInterface>;

// Meshes

def SdyMeshAxis : SdyAttr<"MeshAxis", "mesh_axis", "an axis of a mesh"> {
  let parameters = (ins StringRefParameter<>:$name, "int64_t":$size);
  let genVerifyDecl = 1;
}

def SdyMesh : SdyAttr<"Mesh", "mesh", "a grid of devices with named axes"> {
  let parameters = (ins Many<"MeshAxisAttr">:$axes, Many<"int64_t">:$device_ids);
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    /// It stands for a mesh that is not chosen yet.
    bool empty() const { return getAxes().empty() && getDeviceIds().empty(); }
    /// It names one device, which holds all of a value.
    bool isMaximal() const { return getAxes().empty() && !getDeviceIds().empty(); }
    int64_t getTotalSize() const;
    std::optional<unsigned> findAxis(StringRef name) const;
  }];
}

def SdySubAxisInfo : SdyAttr<"SubAxisInfo", "sub_axis_info", "a factor of an axis"> {
  let parameters = (ins "int64_t":$pre_size, "int64_t":$size);
}

def SdyAxisRef : SdyAttr<"AxisRef", "axis_ref", "an axis, or a factor of one"> {
  let parameters = (ins StringRefParameter<>:$name, "SubAxisInfoAttr":$sub_axis_info);
  let builders = [AttrBuilder<(ins "StringRef":$name), "return $_get($_ctxt, name, nullptr);">];
}

def SdyManualAxes : SdyList<"ManualAxes", "manual_axes", "StringAttr", "names of axes">;
def SdyAxisRefList : SdyList<"AxisRefList", "axis_ref_list", "AxisRefAttr", "axes">;
def SdyAxesPerDimension : SdyList<"ListOfAxisRefLists", "list_of_axis_ref_lists", "AxisRefListAttr",
    "axes for each dimension">;

def SdyAllToAllParam : SdyAttr<"AllToAllParam", "all_to_all_param",
    "axes that move from one dimension to another"> {
  let parameters = (ins Many<"AxisRefAttr">:$axes, "int64_t":$src_dim, "int64_t":$tgt_dim);
}
def SdyAllToAllParams : SdyList<"AllToAllParamList", "all_to_all_param_list", "AllToAllParamAttr",
    "moves of axes between dimensions">;

// Shardings

def SdyDimensionSharding : SdyAttr<"DimensionSharding", "dimension_sharding",
    "the axes that cut one dimension, major first"> {
  let parameters = (ins Many<"AxisRefAttr">:$axes, "bool":$is_closed,
                        "std::optional<int64_t>":$priority);
  let builders = [AttrBuilder<(ins "ArrayRef<AxisRefAttr>":$axes, "bool":$is_closed),
                              "return $_get($_ctxt, axes, is_closed, std::nullopt);">];
}

def SdySharding : SdyAttr<"TensorSharding", "sharding", "how a tensor lies on a mesh"> {
  let parameters = (ins "Attribute":$mesh_or_ref, Many<"DimensionShardingAttr">:$dim_shardings,
                        Many<"AxisRefAttr">:$replicated_axes, Many<"AxisRefAttr">:$unreduced_axes,
                        "ReductionOp":$reduction_op);
  let builders = [
    AttrBuilder<(ins "Attribute":$mesh_or_ref, "ArrayRef<DimensionShardingAttr>":$dim_shardings,
                     CArg<"ArrayRef<AxisRefAttr>", "{}">:$replicated_axes,
                     CArg<"ArrayRef<AxisRefAttr>", "{}">:$unreduced_axes), [{
      return $_get($_ctxt, mesh_or_ref, dim_shardings, replicated_axes, unreduced_axes,
                   ReductionOp::SUM);
    }]>];
  let extraClassDeclaration = "int64_t getRank() const { return getDimShardings().size(); }";
}

def SdyShardings : SdyAttr<"TensorShardingPerValue", "sharding_per_value",
    "a sharding for each value", [NamesMesh]> {
  let parameters = (ins Many<"TensorShardingAttr">:$shardings);
}

// Sharding rules

def SdyDimMapping : SdyAttr<"DimMapping", "dim_mapping", "the factors of a dimension, major first"> {
  let parameters = (ins Many<"int64_t">:$factor_indices);
}

def SdyTensorMapping : SdyAttr<"TensorMapping", "tensor_mapping", "the factors of each dimension"> {
  let parameters = (ins Many<"DimMappingAttr">:$dim_mappings);
}

def SdyRule : SdyAttr<"OpShardingRule", "op_sharding_rule",
    "which dimensions of an op's operands and results are cut alike"> {
  let parameters = (ins
    Many<"int64_t">:$factor_sizes,
    Many<"TensorMappingAttr">:$operand_mappings, Many<"TensorMappingAttr">:$result_mappings,
    Many<"int64_t">:$reduction_factors, Many<"int64_t">:$need_replication_factors,
    Many<"int64_t">:$permutation_factors, Many<"int64_t">:$blocked_propagation_factors,
    "bool":$is_custom_rule);
}

// The trace that Shardy's propagation leaves when it is debugged

def SdyEdgeValueRef : SdyAttr<"EdgeValueRef", "edge_value_ref", "an operand or a result"> {
  let parameters = (ins "EdgeNodeType":$type, "int64_t":$index);
}

def SdyAxisSpread : SdyAttr<"AxisToPropagationDetails", "axis_to_propagation_details",
    "the values that got an axis from another"> {
  let parameters = (ins "AxisRefAttr":$axis_name, "EdgeValueRefAttr":$source,
                        Many<"EdgeValueRefAttr">:$targets);
}

def SdyPropagationStep : SdyAttr<"PropagationOneStep", "propagation_one_step",
    "the axes that spread in one step"> {
  let parameters = (ins "int64_t":$step_index, Many<"AxisToPropagationDetailsAttr">:$axis_entries);
}

def SdyPropagationEdges : SdyList<"PropagationEdges", "propagation_edges", "PropagationOneStepAttr",
    "the steps in which axes spread through an op"> {
  let genVerifyDecl = 1;
}

#endif
