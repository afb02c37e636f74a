#ifndef HLOKIT_IR_TYPES_TD
#define HLOKIT_IR_TYPES_TD

include "hlokit/ir/Dialect.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"

def Token : TypeDef<Stablehlo_Dialect, "Token"> {
  let mnemonic = "token";
  let summary = "token";
  let description = "Carries no data, and orders the ops that pass it along.";
}

def Future : TypeDef<Stablehlo_Dialect, "Future"> {
  let mnemonic = "future";
  let summary = "future";
  let description = "Tensors that an asynchronous op is still computing.";
  let parameters = (ins ArrayRefParameter<"::mlir::Type">:$types);
  let assemblyFormat = "`<` $types `>`";
  let genVerifyDecl = 1;
}

// `kinds` is a C++ expression over the flags of `Elements` in Types.h.
class TensorOfKinds<string kinds, string about, int rank = -1> : Type<
    CPred<"::mlir::stablehlo::isTensorOf($_self, [] { using namespace ::mlir::stablehlo::Elements;"
          # " return " # kinds # "; }(), " # rank # ")">,
    !if(!lt(rank, 0), "ranked", rank # "-dimensional") # " tensor of " # about,
    "::mlir::RankedTensorType"> {
  string elementKinds = kinds;
  string elements = about;
}
class OfRank<int rank, TensorOfKinds tensor>
    : TensorOfKinds<tensor.elementKinds, tensor.elements, rank>;

def HloTensor : TensorOfKinds<"Plain | PerTensor", "numbers, booleans or per-tensor quantized values">;
def AnyHloTensor : TensorOfKinds<"Any", "numbers, booleans or quantized values">;
def PlainTensor : TensorOfKinds<"Plain", "numbers or booleans">;
def BoolTensor : TensorOfKinds<"Bool", "booleans">;
def IntTensor : TensorOfKinds<"Integer", "integers">;
def BitsTensor : TensorOfKinds<"Bool | Integer", "booleans or integers">;
def FloatTensor : TensorOfKinds<"Float", "floats">;
def ComplexTensor : TensorOfKinds<"Complex", "complex numbers">;
def InexactTensor : TensorOfKinds<"Float | Complex", "floats or complex numbers">;
def QuantizedTensor : TensorOfKinds<"PerTensor | PerAxis", "quantized values">;
def FloatOrQuantizedTensor
    : TensorOfKinds<"Float | PerTensor", "floats or per-tensor quantized values">;
def InexactOrQuantizedTensor : TensorOfKinds<"Float | Complex | PerTensor",
    "floats, complex numbers or per-tensor quantized values">;
def NumberTensor : TensorOfKinds<"Integer | Float | Complex | PerTensor",
    "numbers or per-tensor quantized values">;
def SignedTensor : TensorOfKinds<"Signed | Float | Complex | PerTensor",
    "signed numbers or per-tensor quantized values">;
def SizesTensor : TensorOfKinds<"Integer | Index", "integers or indices", 1>;

class Static<Type tensor> : Type<And<[tensor.predicate, HasStaticShapePred]>,
    "statically shaped " # tensor.summary, tensor.cppType>;

def HloBuffer : Type<CPred<"::mlir::stablehlo::isBuffer($_self)">, "buffer", "::mlir::MemRefType">;
def HloTuple : Type<CPred<"::mlir::stablehlo::isTuple($_self)">,
    "tuple of tensors, tokens, buffers or tuples", "::mlir::TupleType">;
def TensorOrToken : AnyTypeOf<[AnyHloTensor, Token], "ranked tensor or token">;
def HloValue : AnyTypeOf<[AnyHloTensor, Token, HloBuffer, HloTuple],
    "ranked tensor, token, buffer or tuple">;

#endif
