include "hlokit/ir/Base.td"

defvar ConvolutionTail = (ins
  OptionalAttr<DenseI64ArrayAttr>:$lhs_dilation, OptionalAttr<DenseI64ArrayAttr>:$rhs_dilation,
  OptionalAttr<DenseBoolArrayAttr>:$window_reversal, ConvDimensionNumbersAttr:$dimension_numbers,
  I64Attr:$feature_group_count, I64Attr:$batch_group_count,
  OptionalAttr<PrecisionConfigAttr>:$precision_config);

def ConvolutionOp : StableHloOp<"convolution", "Slides the kernel rhs over lhs and sums products",
    [PureIfStatic]> {
  let description = [{
    The kernel is not flipped, except along the dimensions of `window_reversal`. `lhs_dilation`
    puts zeros between the elements of the input, as a transposed convolution needs. Groups split
    the input's features or its batch, and give each part its own share of the output features.
  }];
  let arguments = !con((ins HloTensor:$lhs, AnyHloTensor:$rhs,
                            OptionalAttr<DenseI64ArrayAttr>:$window_strides,
                            OptionalAttr<I64ElementsAttr>:$padding), ConvolutionTail);
  let results = (outs AnyHloTensor:$result);
  let assemblyFormat = Functional<[{
    `(` operands `)` `dim_numbers` `=` custom<ConvDimensions>($dimension_numbers) `,`
    `window` `=` `{` custom<ConvWindow>($window_strides, $padding, $lhs_dilation, $rhs_dilation,
                                        $window_reversal) `}`
  }]>.format;
}

def DynamicConvOp : StableHloOp<"dynamic_conv", "A convolution whose padding is an operand",
    [NoMemoryEffect]> {
  let arguments = !con((ins HloTensor:$lhs, AnyHloTensor:$rhs, Static<OfRank<2, IntTensor>>:$padding,
                            OptionalAttr<DenseI64ArrayAttr>:$window_strides), ConvolutionTail);
  let results = (outs AnyHloTensor:$result);
}
