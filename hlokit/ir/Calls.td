include "hlokit/ir/Base.td"
include "mlir/IR/SymbolInterfaces.td"

def CompositeValue : AnyTypeOf<[AnyHloTensor, Token, HloTuple], "ranked tensor, token or tuple">;

def DecompositionAttr : Attr<FlatSymbolRefAttr.predicate, FlatSymbolRefAttr.summary> {
  let storageType = "::mlir::stablehlo::DecompositionRef";
  let returnType = FlatSymbolRefAttr.returnType;
  let constBuilderCall = FlatSymbolRefAttr.constBuilderCall;
  let convertFromStorage = FlatSymbolRefAttr.convertFromStorage;
}

def CompositeOp : StableHloOp<"composite", "A named op that is defined by a function",
    [DeclareOpInterfaceMethods<SymbolUserOpInterface>,
     DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let description = [{
    A back end that knows `name` may use its own kernel, which `composite_attributes` and `version`
    configure. Any other calls `decomposition`. The op has the side effects of that function.
  }];
  let arguments = (ins Variadic<CompositeValue>:$inputs, StrAttr:$name,
                       DefaultValuedOptionalAttr<DictionaryAttr, "{}">:$composite_attributes,
                       DecompositionAttr:$decomposition,
                       DefaultValuedOptionalAttr<I32Attr, "0">:$version);
  let results = (outs Variadic<CompositeValue>);
  let regions = (region VariadicRegion<AnyRegion>:$composite_regions);
  let builders = [
    OpBuilder<(ins "TypeRange":$types, "ValueRange":$inputs, "ArrayRef<NamedAttribute>":$attributes),
              [{ build($_builder, $_state, types, inputs, attributes, /*numRegions=*/0); }]>,
    OpBuilder<(ins "TypeRange":$types, "ValueRange":$inputs, "StringRef":$name,
                   "DictionaryAttr":$attributes, "StringRef":$decomposition,
                   CArg<"uint32_t", "0">:$version), [{
      build($_builder, $_state, types, inputs, name, attributes, decomposition, version,
            /*composite_regionsCount=*/0);
    }]>];
  let assemblyFormat = Functional<"$name $inputs (` ` `(` $composite_regions^ `)`)?">.format;
  let extraClassDeclaration = [{
    /// Whether `name` is a namespace and at least one more word, joined by dots.
    static bool isValidName(StringRef name);
  }];
}

def CustomCallValue : Type<CPred<"::mlir::stablehlo::isCustomCallValue($_self)">,
    "tensor, token, buffer, future or tuple">;
def IndexListAttr : Attr<CPred<"::mlir::stablehlo::isIndexList($_self)">,
    "1-dimensional tensor of indices">;
def LayoutsAttr : TypedArrayAttrBase<IndexListAttr, "array of 1-dimensional tensors of indices">;
def CalleesAttr : TypedArrayAttrBase<FlatSymbolRefAttr, "array of function names">;

def CustomCallOp : StableHloOp<"custom_call", "Calls code that a back end knows by name",
    [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let description = [{
    `backend_config` is a dictionary under `api_version` 4, and a string otherwise. A layout lists
    dimensions from minor to major. The targets `CreateBuffer`, `Pin` and `Unpin` make and release
    buffers; for any other, each buffer result must alias an operand. A call counts as free of side
    effects unless it says `has_side_effect` or handles a buffer or a future.
  }];
  let arguments = (ins Variadic<CustomCallValue>:$inputs, StrAttr:$call_target_name,
    DefaultValuedOptionalAttr<BoolAttr, "false">:$has_side_effect,
    OptionalAttr<AnyAttrOf<[StrAttr, DictionaryAttr]>>:$backend_config,
    DefaultValuedOptionalAttr<CustomCallApiVersionAttr,
        "::mlir::stablehlo::CustomCallApiVersion::API_VERSION_ORIGINAL">:$api_version,
    DefaultValuedOptionalAttr<CalleesAttr, "{}">:$called_computations,
    OptionalAttr<LayoutsAttr>:$operand_layouts, OptionalAttr<LayoutsAttr>:$result_layouts,
    DefaultValuedOptionalAttr<TypedArrayAttrBase<OutputOperandAliasAttr, "array of aliases">,
                              "{}">:$output_operand_aliases,
    OptionalAttr<TypedArrayAttrBase<LayoutsAttr, "array of tilings">>:$result_tilings);
  let results = (outs Variadic<CustomCallValue>);
  let assemblyFormat = Functional<"custom<CallTarget>($call_target_name) `(` $inputs `)`">.format;
  let extraClassDeclaration = [{
    /// `backend_config`, or else the empty string or dictionary that suits `api_version`.
    Attribute getBackendConfigOrDefault();
    bool hasEmptyBackendConfig();
  }];
}
