include "hlokit/chlo/Base.td"

def Broadcasting : NativeOpTrait<"Broadcasting"> { let cppNamespace = "::mlir::chlo"; }

class BroadcastingOp<string mnemonic, string about>
    : ChloOp<"broadcast_" # mnemonic, about, [Broadcasting, PureIfStatic, ShapeFunctionOverAnyValues]> {
  let assemblyFormat = Functional<"operands">.format;
}

class BinaryOp<string mnemonic, Type input = AnyValues, Type output = input,
               string dialect = "stablehlo", dag more = (ins)>
    : BroadcastingOp<mnemonic, dialect # "." # mnemonic # " of operands that broadcast"> {
  let description = [{
    Shapes broadcast as in NumPy. `broadcast_dimensions` instead names the dimension of the operand
    of higher rank that each dimension of the other one meets.
  }];
  let arguments = !con((ins input:$lhs, input:$rhs,
                            OptionalAttr<DenseI64ArrayAttr>:$broadcast_dimensions), more);
  let results = (outs output:$result);
  let extraClassDefinition = InferredBy<"inferBroadcast",
      "op.getLhs().getType(), op.getRhs().getType(), op.getBroadcastDimensions()">.definition;
}

def BroadcastAddOp : BinaryOp<"add">;
def BroadcastAtan2Op : BinaryOp<"atan2">;
def BroadcastDivOp : BinaryOp<"divide">;
def BroadcastMaxOp : BinaryOp<"maximum">;
def BroadcastMinOp : BinaryOp<"minimum">;
def BroadcastMulOp : BinaryOp<"multiply">;
def BroadcastPowOp : BinaryOp<"power">;
def BroadcastRemOp : BinaryOp<"remainder">;
def BroadcastShiftLeftOp : BinaryOp<"shift_left">;
def BroadcastShiftRightArithmeticOp : BinaryOp<"shift_right_arithmetic">;
def BroadcastShiftRightLogicalOp : BinaryOp<"shift_right_logical">;
def BroadcastSubOp : BinaryOp<"subtract">;
def BroadcastAndOp : BinaryOp<"and", Bits>;
def BroadcastOrOp : BinaryOp<"or", Bits>;
def BroadcastXorOp : BinaryOp<"xor", Bits>;
def BroadcastNextAfterOp : BinaryOp<"next_after", AnyValues, AnyValues, "chlo">;
def BroadcastPolygammaOp : BinaryOp<"polygamma", AnyValues, AnyValues, "chlo">;
def BroadcastZetaOp : BinaryOp<"zeta", Floats, Floats, "chlo">;

def BroadcastComplexOp : BinaryOp<"complex", Floats, ComplexNumbers> {
  let extraClassDefinition = "";
}

def BroadcastCompareOp : BinaryOp<"compare", AnyValues, Booleans, "stablehlo",
    (ins ChloComparisonDirectionAttr:$comparison_direction,
         OptionalAttr<ChloComparisonTypeAttr>:$compare_type)> {
  let builders = [OpBuilder<(ins "Value":$lhs, "Value":$rhs, "DenseI64ArrayAttr":$dimensions,
                                 "ComparisonDirection":$direction,
                                 CArg<"ComparisonType", "ComparisonType::NOTYPE">:$order)>];
  let extraClassDefinition = "";
}

def BroadcastSelectOp : BroadcastingOp<"select", "stablehlo.select of operands that broadcast"> {
  let arguments = (ins Booleans:$pred, AnyValues:$on_true, AnyValues:$on_false);
  let results = (outs AnyValues:$result);
}
