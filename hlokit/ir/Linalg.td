include "hlokit/ir/Base.td"

def CholeskyOp : StableHloOp<"cholesky", "The Cholesky factor of each matrix in a batch",
    [PureIfStatic, ShapeFunction]> {
  let description = "Only the triangle that `lower` names is read, and holds the factor.";
  let arguments = (ins InexactOrQuantizedTensor:$a,
                       DefaultValuedOptionalAttr<BoolAttr, "false">:$lower);
  let results = (outs InexactOrQuantizedTensor:$result);
  let assemblyFormat = [{
    $a (`,` `lower` `=` $lower^)? attr-dict `:` custom<SameType>(type($a), type($result))
  }];
}

def TriangularSolveOp : StableHloOp<"triangular_solve",
    "Solves a x = b or x a = b for each triangular matrix in a batch",
    [PureIfStatic, ShapeFunction]> {
  let description = [{
    `left_side` chooses `a x = b`. Only the triangle that `lower` names is read, and under
    `unit_diagonal` the diagonal counts as ones. `transpose_a` is applied to `a` first.
  }];
  let arguments = (ins InexactOrQuantizedTensor:$a, InexactOrQuantizedTensor:$b,
                       BoolAttr:$left_side, BoolAttr:$lower, BoolAttr:$unit_diagonal,
                       TransposeAttr:$transpose_a);
  let results = (outs InexactOrQuantizedTensor:$result);
}

def FftOp : StableHloOp<"fft", "The Fourier transform, or its inverse, of the last dimensions",
    [PureIfStatic, ShapeFunction]> {
  let description = [{
    `RFFT` takes real numbers and keeps the first `n / 2 + 1` of the `n` frequencies of the last
    dimension; `IRFFT` undoes it. The inverse transforms divide by the number of points.
  }];
  let arguments = (ins InexactTensor:$operand, FftTypeAttr:$fft_type, DenseI64ArrayAttr:$fft_length);
  let results = (outs InexactTensor:$result);
  let assemblyFormat =
      Functional<"$operand `,` `type` `=` $fft_type `,` `length` `=` $fft_length">.format;
}
