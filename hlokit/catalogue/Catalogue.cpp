#include "hlokit/catalogue/Entries.h"
#include "hlokit/catalogue/Formulas.h"
#include "hlokit/ir/Constants.h"
#include "hlokit/rewrite/Retype.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::catalogue {

ArrayRef<const Entry *> entries() {
  static const std::vector<const Entry *> all = [] {
    std::vector<const Entry *> list;
    for (const FormulaEntry &entry : formulaEntries())
      list.push_back(&entry);
    list.insert(list.end(), {&ropeEntry(), &attentionEntry(), &embeddingEntry(),
                             &cacheUpdateEntry(), &resizeEntry(), &averagePoolEntry(), &topKEntry(),
                             &argmaxEntry(), &quantizeEntry(), &dequantizeEntry()});
    return list;
  }();
  return all;
}

const Entry *lookup(StringRef name) {
  if (name.consume_front(kPrefix))
    for (const Entry *entry : entries())
      if (entry->name == name)
        return entry;
  return nullptr;
}

SmallVector<Value, 2> buildDefinition(TensorBuilder &builder, CompositeOp op, ValueRange operands) {
  assert(isValid(op) && operands.size() == op.getNumOperands());
  bool hasDoubles =
      llvm::any_of(operands, [](Value value) { return getElementTypeOrSelf(value).isF64(); });
  Type wide = hasDoubles ? Type(builder.getF64Type()) : builder.getF32Type();
  auto widened = llvm::map_to_vector(operands, [&](Value value) {
    return isTensorOf(value.getType(), Elements::Float) ? builder.convert(value, wide) : value;
  });
  SmallVector<Value, 2> results = lookup(op.getName())->define(builder, op, widened);
  for (auto [result, type] : llvm::zip_equal(results, op.getResultTypes()))
    result = retype(builder, builder.convert(result, getElementTypeOrSelf(type)), type);
  return results;
}

std::optional<Factors> factorsOf(CompositeOp op) {
  return isValid(op) ? std::optional(lookup(op.getName())->factors(op)) : std::nullopt;
}

Factors::OfTensor broadcastFactors(Value operand, Factors::OfTensor whole) {
  for (auto [size, dimension] : llvm::zip_equal(tensorType(operand).getShape(), whole))
    if (size == 1)
      dimension.clear();
  return whole;
}

double numberOf(CompositeOp op, StringRef name, double ifAbsent) {
  auto number = op.getCompositeAttributes().getAs<FloatAttr>(name);
  return number ? number.getValueAsDouble() : ifAbsent;
}

SmallVector<int64_t> integersOf(CompositeOp op, StringRef name) {
  Attribute value = op.getCompositeAttributes().get(name);
  if (auto single = dyn_cast_if_present<IntegerAttr>(value))
    return {single.getValue().getSExtValue()};
  return stablehlo::integersOf(value).value_or(SmallVector<int64_t>());
}

bool flagOf(CompositeOp op, StringRef name) {
  auto flag = op.getCompositeAttributes().getAs<BoolAttr>(name);
  return flag && flag.getValue();
}

} // namespace hlokit::catalogue
