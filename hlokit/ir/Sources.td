include "hlokit/ir/Base.td"

def ConstantOp : StableHloOp<"constant", "A tensor that is given in the program",
    [ConstantLike, Pure, ShapeFunction,
     DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmResultNames"]>]> {
  let description = "A quantized constant is given as integers of its storage type.";
  let arguments = (ins ElementsAttr:$value);
  let results = (outs Static<AnyHloTensor>:$output);
  let builders = [OpBuilder<(ins "Attribute":$value)>];
  let hasCustomAssemblyFormat = 1;
  let hasFolder = 1;
  let extraClassDeclaration = [{
    static ::llvm::LogicalResult refineReturnTypes(
        MLIRContext *context, std::optional<Location> location, ValueRange operands,
        DictionaryAttr attributes, OpaqueProperties properties, RegionRange regions,
        SmallVectorImpl<Type> &types);
  }];
}

def IotaOp : StableHloOp<"iota", "Counts up from zero along one dimension", [Pure]> {
  let arguments = (ins I64Attr:$iota_dimension);
  let results = (outs Static<NumberTensor>:$output);
  let assemblyFormat = "`dim` `=` $iota_dimension attr-dict `:` type($output)";
}

def DynamicIotaOp : StableHloOp<"dynamic_iota", "An iota whose shape is an operand",
    [NoMemoryEffect]> {
  let arguments = (ins Static<SizesTensor>:$output_shape, I64Attr:$iota_dimension);
  let results = (outs HloTensor:$result);
  let assemblyFormat = Functional<"$output_shape `,` `dim` `=` $iota_dimension">.format;
}

def RngOp : StableHloOp<"rng", "Random numbers from a hidden state",
    [ShapeFunction, MemoryEffects<[MemRead, MemWrite]>]> {
  let description = [{
    Uniform in `[a, b)`, or normal with mean `a` and standard deviation `b`.
  }];
  let arguments = (ins
    TensorOfKinds<"Bool | Integer | Float", "real numbers or booleans", 0>:$a,
    TensorOfKinds<"Bool | Integer | Float", "real numbers or booleans", 0>:$b,
    Static<SizesTensor>:$shape, RngDistributionAttr:$rng_distribution);
  let results = (outs PlainTensor:$result);
  let assemblyFormat =
      Functional<"$a `,` $b `,` $shape `,` `distribution` `=` $rng_distribution">.format;
}

def RngBitGeneratorOp : StableHloOp<"rng_bit_generator",
    "Random bits and the next state, from a given state", [PureIfStatic]> {
  let description = [{
    The output is a function of the state. Only a named algorithm gives the same bits on every back
    end.
  }];
  let arguments = (ins RngAlgorithmAttr:$rng_algorithm,
                       TensorOfKinds<"Integer | Float", "integers or floats">:$initial_state);
  let results = (outs TensorOfKinds<"Integer | Float", "integers or floats">:$output_state,
                      Static<TensorOfKinds<"Integer | Float", "integers or floats">>:$output);
  let assemblyFormat = Functional<"$initial_state `,` `algorithm` `=` $rng_algorithm">.format;
}
