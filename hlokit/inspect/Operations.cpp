#include "hlokit/inspect/Operations.h"

#include "hlokit/catalogue/Catalogue.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace hlokit::catalogue;

namespace hlokit {
namespace {

std::string describeElements(unsigned elements) {
  using namespace stablehlo::Elements;
  SmallVector<StringRef> kinds;
  for (auto [flags, word] : {std::pair<unsigned, StringRef>{Float, "floats"},
                             {Integer, "integers"},
                             {Bool, "booleans"},
                             {Complex, "complex numbers"}})
    if (elements & flags)
      kinds.push_back(word);
  return llvm::join(kinds, " or ");
}

std::string describeForm(const AttributeSpec &spec) {
  switch (spec.form) {
  case AttributeSpec::Number:
    return "a float";
  case AttributeSpec::Integer:
    return "an integer";
  case AttributeSpec::Integers:
    return "a list of integers";
  case AttributeSpec::Flag:
    return "`true` or `false`";
  case AttributeSpec::Word:
    return "`\"" + llvm::join(spec.words, "\"` or `\"") + "\"`";
  case AttributeSpec::Axis:
    return "a dimension";
  case AttributeSpec::Axes:
    return "a list of dimensions, in order";
  }
  llvm_unreachable("no such form");
}

void writeEntry(raw_ostream &os, const Entry &entry) {
  os << "\n## `" << kPrefix << entry.name << "`\n\n" << entry.summary << "\n\n";
  os << "| Name | Is | Holds |\n|---|---|---|\n";
  auto writeRow = [&](StringRef name, StringRef role, bool isOptional, StringRef holds) {
    os << "| `" << name << "` | " << (isOptional ? "an optional " : "an ") << role << " | " << holds
       << " |\n";
  };
  for (const OperandSpec &spec : entry.operands)
    writeRow(spec.name, "operand", spec.isOptional, describeElements(spec.elements));
  for (const AttributeSpec &spec : entry.attributes)
    writeRow(spec.name, "attribute", spec.isOptional, describeForm(spec));
  if (entry.results != 1)
    os << "\nIt has " << entry.results << " results.\n";
}

} // namespace

void writeOperations(raw_ostream &os) {
  SmallVector<const Entry *> sorted(entries());
  llvm::sort(sorted, [](const Entry *a, const Entry *b) { return a->name < b->name; });
  for (const Entry *entry : sorted)
    writeEntry(os, *entry);
}

} // namespace hlokit
