#pragma once

// Pieces of custom syntax that several op families or attributes share.

#include "hlokit/ir/Attributes.h"
#include "mlir/IR/OpImplementation.h"

namespace mlir::stablehlo {

/// `[1, 2]`
FailureOr<SmallVector<int64_t>> parseIntegerList(AsmParser &parser);
void printIntegerList(AsmPrinter &printer, ArrayRef<int64_t> values);

/// One `name = value` of a dimension-numbers attribute. Zeros and empty lists are not printed.
struct ParsedField {
  StringRef name;
  SmallVector<int64_t> *list = nullptr;
  int64_t *number = nullptr;
};
struct PrintedField {
  StringRef name;
  ArrayRef<int64_t> list = {};
  int64_t number = 0;
};
/// Fields in any order, up to and including the closing `>`.
ParseResult parseFields(AsmParser &parser, ArrayRef<ParsedField> fields);
void printFields(AsmPrinter &printer, ArrayRef<PrintedField> fields);

/// `(a, b) -> c`, with as many inputs as `types` has entries before its last.
ParseResult assignFunctionType(OpAsmParser &parser, SMLoc location, FunctionType function,
                               ArrayRef<Type *> types);

/// One type if the operands and the result share it, and otherwise a function type.
ParseResult parseSameTypeList(OpAsmParser &parser, ArrayRef<Type *> types);
void printSameTypeList(OpAsmPrinter &printer, Operation *op);

template <typename... Types>
ParseResult parseSameType(OpAsmParser &parser, Types &...types) {
  return parseSameTypeList(parser, {&types...});
}
template <typename... Types>
void printSameType(OpAsmPrinter &printer, Operation *op, Types...) {
  printSameTypeList(printer, op);
}

// Slicing.cpp
ParseResult parseRanges(OpAsmParser &parser, DenseI64ArrayAttr &starts, DenseI64ArrayAttr &limits,
                        DenseI64ArrayAttr &strides);
void printRanges(OpAsmPrinter &printer, Operation *op, ArrayRef<int64_t> starts,
                 ArrayRef<int64_t> limits, ArrayRef<int64_t> strides);
ParseResult parseOperandsThenComma(OpAsmParser &parser,
                                   SmallVectorImpl<OpAsmParser::UnresolvedOperand> &operands);
void printOperandsThenComma(OpAsmPrinter &printer, Operation *op, OperandRange operands);

// Contraction.cpp
ParseResult parseDotDimensions(OpAsmParser &parser, DotDimensionNumbersAttr &dims);
void printDotDimensions(OpAsmPrinter &printer, Operation *op, DotDimensionNumbersAttr dims);
ParseResult parsePrecisions(OpAsmParser &parser, ArrayAttr &precisions);
ParseResult parsePrecisions(OpAsmParser &parser, ArrayAttr &precisions,
                            DotAlgorithmAttr &algorithm);
void printPrecisions(OpAsmPrinter &printer, Operation *op, ArrayAttr precisions,
                     DotAlgorithmAttr algorithm = {});

// Convolution.cpp
ParseResult parseConvWindow(OpAsmParser &parser, DenseI64ArrayAttr &strides,
                            DenseIntElementsAttr &padding, DenseI64ArrayAttr &lhsDilation,
                            DenseI64ArrayAttr &rhsDilation, DenseBoolArrayAttr &reversal);
void printConvWindow(OpAsmPrinter &printer, Operation *op, DenseI64ArrayAttr strides,
                     DenseIntElementsAttr padding, DenseI64ArrayAttr lhsDilation,
                     DenseI64ArrayAttr rhsDilation, DenseBoolArrayAttr reversal);

// ConvDimensions.cpp
ParseResult parseConvDimensions(AsmParser &parser, ConvDimensionNumbersAttr &dims);
void printConvDimensions(AsmPrinter &printer, Operation *op, ConvDimensionNumbersAttr dims);

// Elementwise.cpp
ParseResult parseComplexType(OpAsmParser &parser, Type &lhs, Type &rhs, Type &result);
void printComplexType(OpAsmPrinter &printer, Operation *op, Type lhs, Type rhs, Type result);
ParseResult parseSelectType(OpAsmParser &parser, Type &pred, Type &onTrue, Type &onFalse,
                            Type &result);
void printSelectType(OpAsmPrinter &printer, Operation *op, Type pred, Type onTrue, Type onFalse,
                     Type result);
ParseResult parseFloatFormat(OpAsmParser &parser, IntegerAttr &exponent, IntegerAttr &mantissa);
void printFloatFormat(OpAsmPrinter &printer, Operation *op, IntegerAttr exponent,
                      IntegerAttr mantissa);

// ControlFlow.cpp
ParseResult parsePairwiseTypes(OpAsmParser &parser, SmallVectorImpl<Type> &operands,
                               SmallVectorImpl<Type> &results);
void printPairwiseTypes(OpAsmPrinter &printer, Operation *op, TypeRange operands,
                        TypeRange results);
ParseResult parseTupleMembers(OpAsmParser &parser, SmallVectorImpl<Type> &members, Type &result);
void printTupleMembers(OpAsmPrinter &printer, Operation *op, TypeRange members, Type result);

// CustomCall.cpp
ParseResult parseCallTarget(AsmParser &parser, StringAttr &target);
void printCallTarget(AsmPrinter &printer, Operation *op, StringAttr target);

// Transfers.cpp
ParseResult parseVariadicSameType(OpAsmParser &parser,
                                  ArrayRef<OpAsmParser::UnresolvedOperand> operands,
                                  SmallVectorImpl<Type> &types, Type &result);
void printVariadicSameType(OpAsmPrinter &printer, Operation *op, ValueRange operands,
                           TypeRange types, Type result);

} // namespace mlir::stablehlo
