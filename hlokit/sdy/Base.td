#ifndef HLOKIT_SDY_BASE_TD
#define HLOKIT_SDY_BASE_TD

include "hlokit/sdy/Attributes.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class SdyOp<string mnemonic, string about, list<Trait> traits = []>
    : Op<Sdy_Dialect, mnemonic, traits> {
  let summary = about;
}

def KeepsValueTrait : NativeOpTrait<"KeepsValue"> { let cppNamespace = "::mlir::sdy"; }
def KeepsValue : TraitList<[SameOperandsAndResultType, InferTypeOpInterface, KeepsValueTrait]>;

// Shardings are verified with the module's symbols, so that finding a mesh takes constant time.
def HasShardings : DeclareOpInterfaceMethods<SymbolUserOpInterface>;

#endif
