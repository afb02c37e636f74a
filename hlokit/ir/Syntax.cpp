#include "hlokit/ir/Syntax.h"

#include "hlokit/ir/Rules.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

namespace mlir::stablehlo {

FailureOr<SmallVector<int64_t>> parseIntegerList(AsmParser &parser) {
  SmallVector<int64_t> values;
  HLOKIT_TRY(parser.parseCommaSeparatedList(
      AsmParser::Delimiter::Square, [&] { return parser.parseInteger(values.emplace_back()); }));
  return values;
}

void printIntegerList(AsmPrinter &printer, ArrayRef<int64_t> values) {
  printer << '[';
  llvm::interleaveComma(values, printer);
  printer << ']';
}

ParseResult parseFields(AsmParser &parser, ArrayRef<ParsedField> fields) {
  llvm::StringSet<> seen;
  while (failed(parser.parseOptionalGreater())) {
    SMLoc location = parser.getCurrentLocation();
    StringRef name;
    HLOKIT_TRY(parser.parseKeyword(&name));
    const auto *field = llvm::find_if(fields, [&](const ParsedField &f) { return f.name == name; });
    if (field == fields.end()) {
      InFlightDiagnostic error = parser.emitError(location, "unknown field '" + name + "'; use ");
      llvm::interleaveComma(fields, error, [&](const ParsedField &f) { error << f.name; });
      return error;
    }
    if (!seen.insert(name).second)
      return parser.emitError(location, "field '" + name + "' is given twice");
    HLOKIT_TRY(parser.parseEqual());
    if (field->number) {
      HLOKIT_TRY(parser.parseInteger(*field->number));
    } else {
      FailureOr<SmallVector<int64_t>> list = parseIntegerList(parser);
      HLOKIT_TRY(list);
      *field->list = std::move(*list);
    }
    if (failed(parser.parseOptionalComma()))
      return parser.parseGreater();
  }
  return success();
}

void printFields(AsmPrinter &printer, ArrayRef<PrintedField> fields) {
  llvm::ListSeparator separator;
  for (const PrintedField &field : fields) {
    if (field.list.empty() && field.number == 0)
      continue;
    printer << StringRef(separator) << field.name << " = ";
    if (field.list.empty())
      printer << field.number;
    else
      printIntegerList(printer, field.list);
  }
  printer << '>';
}

ParseResult assignFunctionType(OpAsmParser &parser, SMLoc location, FunctionType function,
                               ArrayRef<Type *> types) {
  if (function.getNumInputs() != types.size() - 1 || function.getNumResults() != 1)
    return parser.emitError(location) << "needs " << types.size() - 1
                                      << " operand types and one result type, but has " << function;
  for (auto [type, input] : llvm::zip(types, function.getInputs()))
    *type = input;
  *types.back() = function.getResult(0);
  return success();
}

ParseResult parseSameTypeList(OpAsmParser &parser, ArrayRef<Type *> types) {
  SMLoc location = parser.getCurrentLocation();
  Type parsed;
  HLOKIT_TRY(parser.parseType(parsed));
  if (auto function = dyn_cast<FunctionType>(parsed))
    return assignFunctionType(parser, location, function, types);
  for (Type *type : types)
    *type = parsed;
  return success();
}

void printSameTypeList(OpAsmPrinter &printer, Operation *op) {
  Type result = op->getResult(0).getType();
  if (llvm::all_of(op->getOperandTypes(), [&](Type type) { return type == result; }))
    printer.printType(result);
  else
    printer.printFunctionalType(op);
}

} // namespace mlir::stablehlo
