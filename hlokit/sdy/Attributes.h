#pragma once

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/SymbolTable.h"

#include "hlokit/sdy/Dialect.h.inc"
#include "hlokit/sdy/Enums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "hlokit/sdy/Attributes.h.inc"

namespace mlir::sdy {

/// An attribute as it is written inside another, such as `<@mesh, [{"x"}]>`.
template <typename T>
std::string spell(T attribute) {
  std::string text;
  llvm::raw_string_ostream os(text);
  attribute.printStripped(os);
  return text.substr(T::getMnemonic().size());
}

} // namespace mlir::sdy
