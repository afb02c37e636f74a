include "hlokit/ir/Base.td"

def Pointwise : StableHloTrait<"Pointwise">;

class PointwiseOp<string mnemonic, string about, list<Trait> traits = []>
    : StableHloOp<mnemonic, about, traits # [Pointwise, PureIfStatic]>;

defvar SameTypeInference = [{
  ::llvm::LogicalResult $cppClass::inferTypes(const Rules &rules, Adaptor op,
                                              SmallVectorImpl<Type> &types) {
    return inferSameType(rules, op.getOperands(), types);
  }
}];
defvar SameTypeRules = SameTypeInference # [{
  ::llvm::LogicalResult $cppClass::verify() { return verifySameType(*this); }
}];

class UnaryOp<string mnemonic, string about, Type input, Type output = input>
    : PointwiseOp<mnemonic, about, [ShapeFunction]> {
  let arguments = (ins input:$operand);
  let results = (outs output:$result);
  let assemblyFormat = "$operand attr-dict `:` custom<SameType>(type($operand), type($result))";
}

class SameTypeUnaryOp<string mnemonic, string about, Type tensor>
    : UnaryOp<mnemonic, about, tensor> {
  let extraClassDefinition = SameTypeRules;
}

class TranscendentalOp<string mnemonic, string about>
    : SameTypeUnaryOp<mnemonic, about, InexactOrQuantizedTensor> {
  let description = "`result_accuracy` asks for the highest accuracy, or for a stated tolerance.";
  let arguments = (ins InexactOrQuantizedTensor:$operand,
    DefaultValuedOptionalAttr<ResultAccuracyAttr,
                              "::mlir::stablehlo::ResultAccuracyMode::DEFAULT">:$result_accuracy);
}

class BinaryOp<string mnemonic, string about, Type tensor, list<Trait> traits = []>
    : PointwiseOp<mnemonic, about, traits # [ShapeFunction]> {
  let arguments = (ins tensor:$lhs, tensor:$rhs);
  let results = (outs tensor:$result);
  let assemblyFormat = [{
    $lhs `,` $rhs attr-dict `:` custom<SameType>(type($lhs), type($rhs), type($result))
  }];
  let extraClassDefinition = SameTypeRules;
}

def CbrtOp : TranscendentalOp<"cbrt", "Cube root">;
def CosineOp : TranscendentalOp<"cosine", "Cosine">;
def ExpOp : TranscendentalOp<"exponential", "e to the power of x">;
def Exp2Op : TranscendentalOp<"exp2", "2 to the power of x">;
def Expm1Op : TranscendentalOp<"exponential_minus_one", "exp(x) - 1, accurate near zero">;
def LogOp : TranscendentalOp<"log", "Natural logarithm">;
def Log1pOp : TranscendentalOp<"log_plus_one", "log(1 + x), accurate near zero">;
def Log2Op : TranscendentalOp<"log2", "Logarithm to base 2">;
def LogisticOp : TranscendentalOp<"logistic", "1 / (1 + exp(-x))">;
def RsqrtOp : TranscendentalOp<"rsqrt", "1 / sqrt(x)">;
def SineOp : TranscendentalOp<"sine", "Sine">;
def SqrtOp : TranscendentalOp<"sqrt", "Square root">;
def TanOp : TranscendentalOp<"tan", "Tangent">;
def TanhOp : TranscendentalOp<"tanh", "Hyperbolic tangent">;

def CeilOp : SameTypeUnaryOp<"ceil", "Rounds up to a whole number", FloatOrQuantizedTensor>;
def FloorOp : SameTypeUnaryOp<"floor", "Rounds down to a whole number", FloatOrQuantizedTensor>;
def RoundOp : SameTypeUnaryOp<"round_nearest_afz",
    "Rounds to the nearest whole number, with halves away from zero", FloatOrQuantizedTensor>;
def RoundNearestEvenOp : SameTypeUnaryOp<"round_nearest_even",
    "Rounds to the nearest whole number, with halves to the even one", FloatOrQuantizedTensor>;
def NegOp : SameTypeUnaryOp<"negate", "Changes the sign", NumberTensor>;
def SignOp : SameTypeUnaryOp<"sign", "x / abs(x), keeping zeros and NaNs", SignedTensor>;
def NotOp : SameTypeUnaryOp<"not", "Flips every bit", BitsTensor>;
def ClzOp : SameTypeUnaryOp<"count_leading_zeros", "Zero bits above the highest one", IntTensor>;
def PopulationCountOp : SameTypeUnaryOp<"popcnt", "The number of one bits", IntTensor>;

def AbsOp : UnaryOp<"abs", "Magnitude, which is real for a complex number", SignedTensor>;
def RealOp : UnaryOp<"real", "Real part", InexactTensor, FloatTensor>;
def ImagOp : UnaryOp<"imag", "Imaginary part, or zero for a float", InexactTensor, FloatTensor>;

def IsFiniteOp : PointwiseOp<"is_finite", "Whether x is neither infinite nor NaN", [ShapeFunction]> {
  let arguments = (ins FloatOrQuantizedTensor:$x);
  let results = (outs BoolTensor:$y);
  let assemblyFormat = Functional<"$x">.format;
}

def AddOp : BinaryOp<"add", "Sum, or OR of booleans", AnyHloTensor, [Commutative]> {
  let extraClassDefinition = "";
}
def MulOp : BinaryOp<"multiply", "Product, or AND of booleans", HloTensor, [Commutative]>;
def MaxOp : BinaryOp<"maximum", "The larger value, or NaN if there is one", HloTensor, [Commutative]>;
def MinOp : BinaryOp<"minimum", "The smaller value, or NaN if there is one", HloTensor, [Commutative]>;
def SubtractOp : BinaryOp<"subtract", "Difference", NumberTensor>;
def DivOp : BinaryOp<"divide", "Quotient, truncated for integers", NumberTensor> {
  let description = "Integer division by zero gives a value that each back end chooses.";
}
def RemOp : BinaryOp<"remainder", "Remainder, with the sign of the dividend", NumberTensor>;
def PowOp : BinaryOp<"power", "lhs to the power of rhs", NumberTensor>;
def Atan2Op : BinaryOp<"atan2", "The angle of the point (rhs, lhs)", InexactOrQuantizedTensor>;
def AndOp : BinaryOp<"and", "Bitwise AND", BitsTensor, [Commutative]>;
def OrOp : BinaryOp<"or", "Bitwise OR", BitsTensor, [Commutative]>;
def XorOp : BinaryOp<"xor", "Bitwise exclusive OR", BitsTensor, [Commutative]>;
def ShiftLeftOp : BinaryOp<"shift_left", "Shifts bits up", IntTensor>;
def ShiftRightArithmeticOp
    : BinaryOp<"shift_right_arithmetic", "Shifts bits down, repeating the top one", IntTensor>;
def ShiftRightLogicalOp
    : BinaryOp<"shift_right_logical", "Shifts bits down, filling with zeros", IntTensor>;

def FmaOp : PointwiseOp<"fma", "a * b + c, rounded once", [ShapeFunction]> {
  let arguments = (ins FloatTensor:$a, FloatTensor:$b, FloatTensor:$c);
  let results = (outs FloatTensor:$result);
  let assemblyFormat = [{
    $a `,` $b `,` $c attr-dict `:` custom<SameType>(type($a), type($b), type($c), type($result))
  }];
  let extraClassDefinition = SameTypeRules;
}

def ComplexOp : PointwiseOp<"complex", "Joins real and imaginary parts", [ShapeFunction]> {
  let arguments = (ins FloatTensor:$lhs, FloatTensor:$rhs);
  let results = (outs ComplexTensor:$result);
  let assemblyFormat = [{
    $lhs `,` $rhs attr-dict `:` custom<ComplexType>(type($lhs), type($rhs), type($result))
  }];
}

def CompareOp : PointwiseOp<"compare", "Tests a relation between two values", [ShapeFunction]> {
  let description = [{
    Floats compare as in IEEE 754, where NaN equals nothing. Under `TOTALORDER` they instead run
    from -NaN through -0 and +0 to +NaN. Under `WEAKORDER` the two zeros are equal, and all NaNs
    are equal and come after infinity. Complex numbers compare by real part, then imaginary.
  }];
  let arguments = (ins HloTensor:$lhs, HloTensor:$rhs,
                       ComparisonDirectionAttr:$comparison_direction,
                       OptionalAttr<ComparisonTypeAttr>:$compare_type);
  let results = (outs BoolTensor:$result);
  let builders = [OpBuilder<(ins "Value":$lhs, "Value":$rhs, "ComparisonDirection":$direction,
                                 CArg<"ComparisonType", "ComparisonType::NOTYPE">:$order)>];
  let assemblyFormat =
      Functional<"$comparison_direction `,` $lhs `,` $rhs (`,` $compare_type^)?">.format;
}

def SelectOp : PointwiseOp<"select", "Picks one of two values by a condition", [ShapeFunction]> {
  let description = "A scalar condition picks a whole tensor.";
  let arguments = (ins BoolTensor:$pred, HloTensor:$on_true, HloTensor:$on_false);
  let results = (outs HloTensor:$result);
  let assemblyFormat = [{
    operands attr-dict `:`
    custom<SelectType>(type($pred), type($on_true), type($on_false), type($result))
  }];
}

def ClampOp : PointwiseOp<"clamp", "Limits a value to a range", [ShapeFunction]> {
  let description = "Either end of the range may be a scalar.";
  let arguments = (ins HloTensor:$min, HloTensor:$operand, HloTensor:$max);
  let results = (outs HloTensor:$result);
  let assemblyFormat = [{
    $min `,` $operand `,` $max attr-dict `:`
    custom<SameType>(type($min), type($operand), type($max), type($result))
  }];
}

def ReducePrecisionOp : PointwiseOp<"reduce_precision",
    "Rounds to a narrower float format and keeps the type", [ShapeFunction]> {
  let description = [{
    Rounds to the nearest value with `mantissa_bits`, ties to even. What `exponent_bits` cannot hold
    then becomes infinite or zero.
  }];
  let arguments = (ins FloatOrQuantizedTensor:$operand, I32Attr:$exponent_bits,
                       I32Attr:$mantissa_bits);
  let results = (outs FloatOrQuantizedTensor:$output);
  let assemblyFormat = [{
    $operand `,` `format` `=` custom<FloatFormat>($exponent_bits, $mantissa_bits) attr-dict `:`
    custom<SameType>(type($operand), type($output))
  }];
  let extraClassDefinition = SameTypeInference;
}

class ConversionOp<string mnemonic, string about, Type input, Type output, list<Trait> traits = []>
    : PointwiseOp<mnemonic, about, traits> {
  let arguments = (ins input:$operand);
  let results = (outs output:$result);
  let assemblyFormat = "$operand attr-dict `:` custom<SameType>(type($operand), type($result))";
}

def ConvertOp : ConversionOp<"convert", "Changes the element type", PlainTensor, PlainTensor> {
  let description = [{
    A float is truncated on its way to an integer, any value but zero becomes true, and a complex
    number loses its imaginary part on its way to a real type. A value that the result cannot hold
    has no defined outcome.
  }];
  let builders = [OpBuilder<(ins "Value":$operand, "Type":$elementType)>];
}
def UniformQuantizeOp : ConversionOp<"uniform_quantize", "Quantizes floats, or requantizes",
    TensorOfKinds<"Float | Quantized", "floats or quantized values">, QuantizedTensor> {
  let description = [{
    Stores `x / scale + zero_point`, clamped to the storage range and rounded to even.
  }];
}
def UniformDequantizeOp : ConversionOp<"uniform_dequantize",
    "The floats that quantized values stand for", QuantizedTensor, FloatTensor, [ShapeFunction]>;
