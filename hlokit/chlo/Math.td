include "hlokit/chlo/Base.td"

def Pointwise : StableHloTrait<"Pointwise">;

class MathOp<string mnemonic, string about, list<Trait> traits = []>
    : ChloOp<mnemonic, about, traits # [Pointwise, Pure, ShapeFunctionOverAnyValues]> {
  let extraClassDefinition = InferredBy<"inferCommonType">.definition;
}

class UnaryOp<string mnemonic, string about, Type input, Type output = input>
    : MathOp<mnemonic, about> {
  let arguments = (ins input:$operand);
  let results = (outs output:$result);
  let assemblyFormat = "$operand attr-dict `:` type($operand) `->` type($result)";
}

class TestOp<string mnemonic, string about> : UnaryOp<mnemonic, about, Floats, Booleans> {
  let extraClassDefinition = InferredBy<"inferBooleans", "op.getOperand()">.definition;
}

class BinaryOp<string mnemonic, string about, Type tensor, string first, string second,
               list<Trait> traits = []> : MathOp<mnemonic, about, traits> {
  let arguments = !dag(ins, [tensor, tensor], [first, second]);
  let results = (outs tensor:$result);
  let assemblyFormat = "$" # first # " `,` $" # second # " attr-dict `:` type($" # first
                       # ") `,` type($" # second # ") `->` type($result)";
}

def AcosOp : UnaryOp<"acos", "Inverse cosine", InexactNumbers>;
def AcoshOp : UnaryOp<"acosh", "Inverse hyperbolic cosine", InexactNumbers>;
def AsinOp : UnaryOp<"asin", "Inverse sine", InexactNumbers>;
def AsinhOp : UnaryOp<"asinh", "Inverse hyperbolic sine", InexactNumbers>;
def AtanOp : UnaryOp<"atan", "Inverse tangent", InexactNumbers>;
def AtanhOp : UnaryOp<"atanh", "Inverse hyperbolic tangent", InexactNumbers>;
def AsinAcosKernelOp : UnaryOp<"_asin_acos_kernel",
    "The step that the complex inverse sine and cosine share", ComplexNumbers>;
def BesselI1eOp : UnaryOp<"bessel_i1e",
    "The modified Bessel function of order 1, times exp(-abs(x))", InexactNumbers>;
def ConjOp : UnaryOp<"conj", "Complex conjugate", InexactNumbers>;
def CoshOp : UnaryOp<"cosh", "Hyperbolic cosine", InexactNumbers>;
def SinhOp : UnaryOp<"sinh", "Hyperbolic sine", InexactNumbers>;
def SquareOp : UnaryOp<"square", "x * x", InexactNumbers>;
def TanOp : UnaryOp<"tan", "Tangent", InexactNumbers>;
def DigammaOp : UnaryOp<"digamma", "The derivative of lgamma", Floats>;
def ErfOp : UnaryOp<"erf", "The error function", Floats>;
def ErfInvOp : UnaryOp<"erf_inv", "The inverse of the error function", Floats>;
def ErfcOp : UnaryOp<"erfc", "1 - erf(x), accurate for large x", Floats>;
def LgammaOp : UnaryOp<"lgamma", "The logarithm of the gamma function's magnitude", Floats>;

def IsInfOp : TestOp<"is_inf", "Whether x is infinite">;
def IsNegInfOp : TestOp<"is_neg_inf", "Whether x is minus infinity">;
def IsPosInfOp : TestOp<"is_pos_inf", "Whether x is plus infinity">;

def NextAfterOp : BinaryOp<"next_after", "The float next to x, towards y", Floats, "x", "y">;
def PolygammaOp : BinaryOp<"polygamma", "The n-th derivative of digamma at x", Floats, "n", "x">;
def ZetaOp : BinaryOp<"zeta", "The Hurwitz zeta function: the sum of (q + k)^-x over k >= 0",
    Floats, "x", "q">;
def MulhiOp : BinaryOp<"mulhi", "The upper half of the double-width product",
    OfAnyRank<IntTensor>, "lhs", "rhs", [Commutative]>;
