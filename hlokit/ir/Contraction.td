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

    Either side may be scaled or sparse. The two configurations name the operands that this takes by
    position, so the first of `ext_operands` is 2. A scaled side stands for
    `(element - zero_point) * scale`, with one scale and zero point for each block of elements. A
    sparse side holds one element of each `block_size` along a contracted dimension; its indices say
    which, and the others are zero. Scaling comes first.
  }];
  let arguments = (ins HloTensor:$lhs, AnyHloTensor:$rhs,
                       DotDimensionNumbersAttr:$dot_dimension_numbers,
                       OptionalAttr<PrecisionConfigAttr>:$precision_config,
                       OptionalAttr<DotAlgorithmAttr>:$algorithm,
                       Variadic<AnyHloTensor>:$ext_operands,
                       OptionalAttr<BlockScalingConfigAttr>:$block_scaling_config,
                       OptionalAttr<SparsityConfigAttr>:$sparsity_config);
  let results = (outs AnyHloTensor:$result);
  let builders = !foreach(result, ["Type", "TypeRange"],
    OpBuilder<!con(!dag(ins, [result], ["result"]),
                   (ins "Value":$lhs, "Value":$rhs, "DotDimensionNumbersAttr":$dimensions,
                        "ArrayAttr":$precisions, "DotAlgorithmAttr":$algorithm)), [{
      build($_builder, $_state, result, lhs, rhs, dimensions, precisions, algorithm, ValueRange(),
            BlockScalingConfigAttr(), SparsityConfigAttr());
    }]>);
  let assemblyFormat = Functional<[{
    $lhs `,` $rhs `,` (`[` $ext_operands^ `]` `,`)? custom<DotDimensions>($dot_dimension_numbers)
    `` custom<Precisions>($precision_config, $algorithm)
  }]>.format;
  let extraClassDeclaration = [{
    /// Whether this is just the product of `lhs` and `rhs`, with neither scaled nor sparse.
    bool isPlain() { return getNumOperands() == 2; }
  }];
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
