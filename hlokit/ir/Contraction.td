include "hlokit/ir/Base.td"

def DotOp : StableHloOp<"dot", "The product of two matrices or vectors", [PureIfStatic]> {
  let description = [{
    Deprecated in favour of `dot_general`. The last dimension of `lhs` is contracted with the first
    of `rhs`.
  }];
  let arguments = (ins HloTensor:$lhs, AnyHloTensor:$rhs,
                       OptionalAttr<PrecisionConfigAttr>:$precision_config);
  let results = (outs AnyHloTensor:$result);
  let assemblyFormat = Functional<"$lhs `,` $rhs `` custom<Precisions>($precision_config)">.format;
}

def DotGeneralOp : StableHloOp<"dot_general", "Sums products over any dimensions, in batches",
    [PureIfStatic]> {
  let description = [{
    The result has the batching dimensions, then the other dimensions of `lhs` that are not
    contracted, then those of `rhs`. Its element type is free, and is the one to accumulate in.
  }];
  let arguments = (ins HloTensor:$lhs, AnyHloTensor:$rhs,
                       DotDimensionNumbersAttr:$dot_dimension_numbers,
                       OptionalAttr<PrecisionConfigAttr>:$precision_config,
                       OptionalAttr<DotAlgorithmAttr>:$algorithm);
  let results = (outs AnyHloTensor:$result);
  let assemblyFormat = Functional<[{
    $lhs `,` $rhs `,` custom<DotDimensions>($dot_dimension_numbers)
    `` custom<Precisions>($precision_config, $algorithm)
  }]>.format;
}

def EinsumOp : StableHloOp<"einsum", "A contraction in Einstein's notation", [PureIfStatic]> {
  let description = [{
    Deprecated in favour of `dot_general`. `einsum_config`, such as `ab,bc->ac`, is not verified.
  }];
  let arguments = (ins HloTensor:$lhs, HloTensor:$rhs, StrAttr:$einsum_config);
  let results = (outs HloTensor:$result);
  let assemblyFormat = Functional<"$lhs `,` $rhs `,` `config` `=` $einsum_config">.format;
  let hasVerifier = 0;
}

def UnaryEinsumOp : StableHloOp<"unary_einsum", "An einsum of one operand", [PureIfStatic]> {
  let arguments = (ins HloTensor:$operand, StrAttr:$einsum_config);
  let results = (outs HloTensor:$result);
  let assemblyFormat = Functional<"$operand `,` `config` `=` $einsum_config">.format;
  let hasVerifier = 0;
}
