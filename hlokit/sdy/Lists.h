#pragma once

#include "mlir/IR/OpImplementation.h"

// Lists of attributes, which are written without their dialect and keyword.

namespace mlir::sdy {

using Brackets = AsmParser::Delimiter;

template <typename T>
ParseResult parseList(AsmParser &parser, Brackets brackets, SmallVectorImpl<T> &items) {
  return parser.parseCommaSeparatedList(
      brackets, [&] { return parser.parseCustomAttributeWithFallback(items.emplace_back()); });
}

/// `brackets` holds the opening and the closing one.
template <typename T>
void printList(AsmPrinter &printer, StringRef brackets, ArrayRef<T> items) {
  printer << brackets.front();
  llvm::interleaveComma(items, printer, [&](T item) { item.print(printer); });
  printer << brackets.back();
}

/// An attribute that is nothing but a list.
template <typename List, typename Item>
Attribute parseListAttribute(AsmParser &parser, Brackets brackets) {
  SmallVector<Item> items;
  return parseList(parser, brackets, items) ? nullptr : List::get(parser.getContext(), items);
}

} // namespace mlir::sdy
