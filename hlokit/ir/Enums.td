#ifndef HLOKIT_IR_ENUMS_TD
#define HLOKIT_IR_ENUMS_TD

include "mlir/IR/EnumAttr.td"

class NamedCases<list<string> names, int first> {
  list<I32EnumAttrCase> cases =
      !foreach(i, !range(names), I32EnumAttrCase<names[i], !add(i, first)>);
}

class StableHloEnum<string name, string summary, list<string> names, int first = 0>
    : I32EnumAttr<name, summary, NamedCases<names, first>.cases> {
  let cppNamespace = "::mlir::stablehlo";
  let genSpecializedAttr = 0;
}

def ComparisonDirection : StableHloEnum<"ComparisonDirection", "the relation that is tested",
    ["EQ", "NE", "GE", "GT", "LE", "LT"]>;
def ComparisonType : StableHloEnum<"ComparisonType", "the order in which values are compared",
    ["NOTYPE", "FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED", "WEAKORDER"]>;
def FftType : StableHloEnum<"FftType", "the kind of Fourier transform",
    ["FFT", "IFFT", "RFFT", "IRFFT"]>;
def Precision : StableHloEnum<"Precision", "the balance of speed and accuracy for an operand",
    ["DEFAULT", "HIGH", "HIGHEST"]>;
def ResultAccuracyMode : StableHloEnum<"ResultAccuracyMode", "how an accuracy is requested",
    ["DEFAULT", "HIGHEST", "TOLERANCE"]>;
def RngAlgorithm : StableHloEnum<"RngAlgorithm", "the generator of random bits",
    ["DEFAULT", "THREE_FRY", "PHILOX"]>;
def RngDistribution : StableHloEnum<"RngDistribution", "the distribution of random numbers",
    ["UNIFORM", "NORMAL"], 1>;
def Transpose : StableHloEnum<"Transpose", "how a matrix is read",
    ["TRANSPOSE_INVALID", "NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"]>;

// Unlike the others, this one is stored as a plain i32.
def CustomCallApiVersionAttr : StableHloEnum<"CustomCallApiVersion", "a calling convention",
    ["API_VERSION_UNSPECIFIED", "API_VERSION_ORIGINAL", "API_VERSION_STATUS_RETURNING",
     "API_VERSION_STATUS_RETURNING_UNIFIED", "API_VERSION_TYPED_FFI"]> {
  let genSpecializedAttr = 1;
}

#endif
