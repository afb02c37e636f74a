#ifndef HLOKIT_CHLO_ATTRIBUTES_TD
#define HLOKIT_CHLO_ATTRIBUTES_TD

include "hlokit/chlo/Dialect.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"

class ChloEnum<string name, string summary, list<string> names>
    : I32EnumAttr<name, summary, !foreach(i, !range(names), I32EnumAttrCase<names[i], i>)> {
  let cppNamespace = "::mlir::chlo";
  let genSpecializedAttr = 0;
}

def ChloComparisonDirection : ChloEnum<"ComparisonDirection", "the relation that is tested",
    ["EQ", "NE", "GE", "GT", "LE", "LT"]>;
def ChloComparisonType : ChloEnum<"ComparisonType", "the order in which values are compared",
    ["NOTYPE", "FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED", "WEAKORDER"]>;
def ChloPrecision : ChloEnum<"Precision", "the balance of speed and accuracy for an operand",
    ["DEFAULT", "HIGH", "HIGHEST"]>;

def ChloComparisonDirectionAttr
    : EnumAttr<Chlo_Dialect, ChloComparisonDirection, "comparison_direction">;
def ChloComparisonTypeAttr : EnumAttr<Chlo_Dialect, ChloComparisonType, "comparison_type">;
def ChloPrecisionAttr : EnumAttr<Chlo_Dialect, ChloPrecision, "precision">;

defvar Dimensions = ArrayRefParameter<"int64_t", "dimensions">;

def RaggedDotDimensionNumbersAttr : AttrDef<Chlo_Dialect, "RaggedDotDimensionNumbers"> {
  let mnemonic = "ragged_dot";
  let summary = "the role of each dimension in a ragged dot product";
  let parameters = (ins
    Dimensions:$lhsBatchingDimensions, Dimensions:$rhsBatchingDimensions,
    Dimensions:$lhsContractingDimensions, Dimensions:$rhsContractingDimensions,
    Dimensions:$lhsRaggedDimensions, Dimensions:$rhsGroupDimensions);
  let hasCustomAssemblyFormat = 1;
}

#endif
