#ifndef HLOKIT_IR_BASE_TD
#define HLOKIT_IR_BASE_TD

include "hlokit/ir/Attributes.td"
include "hlokit/ir/Types.td"
include "mlir/IR/OpAsmInterface.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class StableHloOp<string mnemonic, string about, list<Trait> traits = []>
    : Op<Stablehlo_Dialect, mnemonic, traits> {
  let summary = about;
  let hasVerifier = 1;
}

class StableHloTrait<string name, code declaration = "", code definition = "">
    : NativeOpTrait<name, [], declaration, definition> {
  let cppNamespace = "::mlir::stablehlo";
}

// The op defines `inferTypes`, and gets the builders that take no result types. `inferTypes` may
// rely on enough operands, valid attribute kinds and, under `tensorsOnly`, ranked tensors.
class ShapeFunctionOver<string tensorsOnly> : TraitList<[
  DeclareOpInterfaceMethods<InferTypeOpInterface>,
  StableHloTrait<"HasShapeFunction", [{
    static ::llvm::LogicalResult inferTypes(const ::mlir::stablehlo::Rules &rules, Adaptor op,
                                            ::llvm::SmallVectorImpl<::mlir::Type> &types);
    static bool isCompatibleReturnTypes(::mlir::TypeRange a, ::mlir::TypeRange b) {
      return ::mlir::stablehlo::areCompatible(a, b);
    }
  }], [{
    ::llvm::LogicalResult $cppClass::inferReturnTypes(
        ::mlir::MLIRContext *context, std::optional<::mlir::Location> location,
        ::mlir::ValueRange operands, ::mlir::DictionaryAttr attributes,
        ::mlir::OpaqueProperties properties, ::mlir::RegionRange regions,
        ::llvm::SmallVectorImpl<::mlir::Type> &types) {
      ::mlir::stablehlo::Rules rules(context, location, getOperationName());
      HLOKIT_TRY(rules.enoughOperands(operands, ::mlir::stablehlo::kFewestOperands<$cppClass>));
      Adaptor adaptor(operands, attributes, properties, regions);
      if (::mlir::failed(adaptor.verify(location.value_or(::mlir::UnknownLoc::get(context)))))
        return ::mlir::failure();
      if (}] # tensorsOnly # [{ && ::mlir::failed(rules.rankedTensors(operands)))
        return ::mlir::failure();
      return inferTypes(rules, adaptor, types);
    }
  }]>]>;
def ShapeFunction : ShapeFunctionOver<"true">;
def ShapeFunctionOverAnyValues : ShapeFunctionOver<"false">;

// Dynamic sizes may disagree at run time, which is undefined, so only static ops may be hoisted.
def SpeculatableIfStatic
    : TraitList<[ConditionallySpeculatable, StableHloTrait<"SpeculatableIfStatic">]>;
def PureIfStatic : TraitList<[NoMemoryEffect] # SpeculatableIfStatic.traits>;
def RecursivelyPureIfStatic : TraitList<[RecursiveMemoryEffects] # SpeculatableIfStatic.traits>;

// The op waits for, or is seen by, something outside this process.
def Communicates : MemoryEffects<[MemRead, MemWrite]>;

def EndsInReturn : SingleBlockImplicitTerminator<"::mlir::stablehlo::ReturnOp">;

// Custom syntax that ends in the attributes and `: (operand types) -> result types`.
class Functional<string head> {
  string format = head # " attr-dict `:` functional-type(operands, results)";
}

#endif
