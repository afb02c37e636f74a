include "hlokit/ir/Types.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"

def Check_Dialect : Dialect {
  let name = "check";
  let cppNamespace = "::mlir::stablehlo::check";
  let summary = "Assertions with which a program tests itself in the interpreter";
}

class CheckOp<string mnemonic, string about, list<Trait> traits>
    : Op<Check_Dialect, mnemonic, traits> {
  let summary = about;
}

defvar Tolerance = DefaultValuedOptionalAttr<F64Attr, "1e-4">;

def ExpectEqOp : CheckOp<"expect_eq", "Fails unless two tensors are equal", [SameTypeOperands]> {
  let arguments = (ins AnyHloTensor:$lhs, AnyHloTensor:$rhs);
  let assemblyFormat = "$lhs `,` $rhs attr-dict `:` type($lhs)";
}

def ExpectEqConstOp : CheckOp<"expect_eq_const", "Fails unless a tensor equals a constant",
    [AllTypesMatch<["lhs", "value"]>]> {
  let arguments = (ins AnyHloTensor:$lhs, ElementsAttr:$value);
  let assemblyFormat = "$lhs `,` $value attr-dict";
}

def ExpectAlmostEqOp : CheckOp<"expect_almost_eq",
    "Fails unless two tensors are within an absolute tolerance", [SameTypeOperands]> {
  let arguments = (ins AnyHloTensor:$lhs, AnyHloTensor:$rhs, Tolerance:$tolerance);
  let assemblyFormat = "$lhs `,` $rhs (`,` `tolerance` `=` $tolerance^)? attr-dict `:` type($lhs)";
}

def ExpectAlmostEqConstOp : CheckOp<"expect_almost_eq_const",
    "Fails unless a tensor is within an absolute tolerance of a constant",
    [AllTypesMatch<["lhs", "value"]>]> {
  let arguments = (ins InexactTensor:$lhs, ElementsAttr:$value, Tolerance:$tolerance);
  let assemblyFormat = "$lhs `,` $value (`,` `tolerance` `=` $tolerance^)? attr-dict";
}

def ExpectCloseOp : CheckOp<"expect_close",
    "Fails unless two tensors are within some units in the last place", [SameTypeOperands]> {
  let arguments = (ins InexactTensor:$actual, InexactTensor:$expected,
                       DefaultValuedAttr<UI64Attr, "1">:$max_ulp_difference,
                       DefaultValuedOptionalAttr<UI64Attr, "0">:$min_ulp_difference);
  let assemblyFormat = [{
    $actual `,` $expected `,` `max_ulp_difference` `=` $max_ulp_difference
    (`,` `min_ulp_difference` `=` $min_ulp_difference^)? `:` attr-dict type(operands)
  }];
}
