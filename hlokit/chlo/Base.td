#ifndef HLOKIT_CHLO_BASE_TD
#define HLOKIT_CHLO_BASE_TD

include "hlokit/chlo/Attributes.td"
include "hlokit/ir/Base.td"

class ChloOp<string mnemonic, string about, list<Trait> traits>
    : Op<Chlo_Dialect, mnemonic, traits> {
  let summary = about;
  let hasVerifier = 1;
}

// Unlike StableHLO, CHLO takes tensors of unknown rank.
class OfAnyRank<TensorOfKinds tensor> : Type<
    CPred<"::mlir::chlo::isTensorOfAnyRank($_self, [] {"
          # " using namespace ::mlir::stablehlo::Elements; return " # tensor.elementKinds # "; }())">,
    "tensor of " # tensor.elements, "::mlir::TensorType">;

def AnyValues : OfAnyRank<AnyHloTensor>;
def Booleans : OfAnyRank<BoolTensor>;
def Bits : OfAnyRank<BitsTensor>;
def Floats : OfAnyRank<FloatTensor>;
def ComplexNumbers : OfAnyRank<ComplexTensor>;
def InexactNumbers : OfAnyRank<InexactTensor>;

// An op whose shape function is `function(rules, operands, types)`, and is all that it checks.
class InferredBy<string function, string arguments = "op.getOperands()"> {
  string definition = [{
    ::llvm::LogicalResult $cppClass::inferTypes(const Rules &rules, Adaptor op,
                                                SmallVectorImpl<Type> &types) {
      return }] # function # "(rules, " # arguments # [{, types);
    }
    ::llvm::LogicalResult $cppClass::verify() {
      return stablehlo::verifyInferredTypes(*this, "", "");
    }
  }];
}

#endif
