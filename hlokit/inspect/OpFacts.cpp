#include "hlokit/inspect/OpFacts.h"

#include "hlokit/ir/Ops.h"
#include "hlokit/portable/Fields.h"
#include "hlokit/support/Text.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

Attribute plain(Attribute attribute) {
  MLIRContext *context = attribute.getContext();
  return TypeSwitch<Attribute, Attribute>(attribute)
      .Case<ComparisonDirectionAttr, ComparisonTypeAttr, FftTypeAttr, PrecisionAttr,
            RngAlgorithmAttr, RngDistributionAttr, TransposeAttr>(
          [&](auto each) { return StringAttr::get(context, stringifyEnum(each.getValue())); })
      .Case([](FlatSymbolRefAttr symbol) { return symbol.getAttr(); })
      .Case(
          [&](ArrayAttr list) { return ArrayAttr::get(context, llvm::map_to_vector(list, plain)); })
      .Default(attribute);
}

} // namespace

DictionaryAttr plainAttributes(Operation *op) {
  NamedAttrList attributes;
  for (NamedAttribute attribute : op->getAttrDictionary())
    attributes.append(attribute.getName(), plain(attribute.getValue()));
  // An artifact stores each member of these apart, under the specification's name.
  if (const portable::WireOp *wire =
          portable::findWireOp(op->getName(), Version::getCurrentVersion()))
    for (const portable::Field &field : wire->row->fields) {
      if (field.kind < portable::Kind::Channel || !attributes.get(field.name))
        continue;
      SmallVector<Attribute> values;
      portable::splitField(field, op, values);
      NamedAttrList members;
      for (auto [slot, value] : llvm::zip_equal(field.slots, values))
        members.append(slot.name, value);
      attributes.set(field.name, members.getDictionary(op->getContext()));
    }
  return attributes.getDictionary(op->getContext());
}

std::string originOf(Operation *op) {
  LocationAttr location = op->getLoc();
  std::string text;
  if (auto scope = location.findInstanceOf<NameLoc>())
    text = scope.getName().str();
  if (auto place = location.findInstanceOf<FileLineColRange>())
    text +=
        llvm::formatv("{0}{1}:{2}:{3}", text.empty() ? "" : " at ", place.getFilename().getValue(),
                      place.getStartLine(), place.getStartColumn());
  return validText(text);
}

} // namespace hlokit
