#include "hlokit/portable/Fields.h"

#include "hlokit/ir/Ops.h"
#include "hlokit/portable/Compounds.h"
#include "hlokit/portable/DotConfigs.h"

namespace hlokit::portable {
namespace {

using namespace stablehlo;

int64_t windowRank(Operation *op) {
  if (auto dimensions = op->getAttrOfType<ConvDimensionNumbersAttr>("dimension_numbers"))
    return dimensions.getInputSpatialDimensions().size();
  return cast<ShapedType>(op->getOperand(0).getType()).getRank();
}

Attribute defaultValue(Default absent, Operation *op) {
  MLIRContext *context = op->getContext();
  Builder builder(context);
  auto window = [&](ArrayRef<int64_t> shape, TypedAttr element) -> Attribute {
    auto type = RankedTensorType::get(shape, element.getType());
    return shape[0] ? DenseElementsAttr::get(type, element)
                    : DenseElementsAttr::getFromRawBuffer(type, {});
  };
  switch (absent) {
  case Default::Required:
    break;
  case Default::False:
    return builder.getBoolAttr(false);
  case Default::Zero:
    return builder.getI64IntegerAttr(0);
  case Default::MinusOne:
    return builder.getI64IntegerAttr(-1);
  case Default::EmptyString:
    return builder.getStringAttr("");
  case Default::EmptyArray:
    return builder.getArrayAttr({});
  case Default::EmptyDictionary:
    return builder.getDictionaryAttr({});
  case Default::EmptyTensor:
    return builder.getI64TensorAttr({});
  case Default::NoType:
    return TypeAttr::get(builder.getNoneType());
  case Default::Ones:
    return window(windowRank(op), builder.getI64IntegerAttr(1));
  case Default::NoPadding:
    return window({windowRank(op), 2}, builder.getI64IntegerAttr(0));
  case Default::NoReversal:
    return window(windowRank(op), builder.getIntegerAttr(builder.getI1Type(), 0));
  case Default::Precisions: {
    Attribute precision = PrecisionAttr::get(context, Precision::DEFAULT);
    return builder.getArrayAttr({precision, precision});
  }
  case Default::CompareType:
    return ComparisonTypeAttr::get(context, ComparisonType::NOTYPE);
  case Default::Accuracy:
    return ResultAccuracyAttr::get(
        context, APFloat(0.0), APFloat(0.0), 0,
        ResultAccuracyModeAttr::get(context, ResultAccuracyMode::DEFAULT));
  case Default::OriginalApi:
    return CustomCallApiVersionAttr::get(context, CustomCallApiVersion::API_VERSION_ORIGINAL);
  case Default::BackendConfig:
    return defaultValue(usesTypedFfi(op) ? Default::EmptyDictionary : Default::EmptyString, op);
  }
  return nullptr;
}

/// Whether `value` is a T that passes `test`.
template <typename T>
bool holds(Attribute value, function_ref<bool(T)> test) {
  auto typed = dyn_cast<T>(value);
  return typed && test(typed);
}

bool isInteger(Attribute value, int64_t expected) {
  return holds<IntegerAttr>(value, [&](auto a) { return a.getValue().trySExtValue() == expected; });
}

bool isAll(Attribute value, uint64_t expected) {
  return holds<DenseIntElementsAttr>(value, [&](DenseIntElementsAttr tensor) {
    return tensor.empty() || (tensor.isSplat() && tensor.getSplatValue<APInt>() == expected);
  });
}

Attribute toSymbol(Attribute value) {
  auto name = dyn_cast<StringAttr>(value);
  return name ? FlatSymbolRefAttr::get(name) : value;
}

/// Wrapping an op in a composite copies the op's own attributes, some of which the format can hold
/// only as their parts.
Attribute spellOut(DictionaryAttr attributes) {
  MLIRContext *context = attributes.getContext();
  SmallVector<NamedAttribute> items(attributes.getValue());
  for (NamedAttribute &item : items) {
    item.setValue(storeDotConfig(item.getValue()));
    if (isa<UnitAttr>(item.getValue())) {
      item.setValue(BoolAttr::get(context, true));
    } else if (auto [kind, values] = splitCompound(item.getValue()); kind != Kind::Same) {
      NamedAttrList members;
      for (auto [slot, value] : llvm::zip(membersOf(kind), values))
        members.append(slot.name, value);
      item.setValue(members.getDictionary(context));
    }
  }
  return DictionaryAttr::getWithSorted(context, items);
}

/// Null if a part is of the wrong kind. What is passed on unchanged is left to the op's own check
/// of its attributes.
Attribute join(Kind kind, ArrayRef<Attribute> values,
               function_ref<InFlightDiagnostic()> emitError) {
  if (kind >= Kind::Channel)
    return joinCompound(kind, values, emitError);
  MLIRContext *context = values[0].getContext();
  switch (kind) {
  case Kind::Integers:
  case Kind::Booleans: {
    std::optional<SmallVector<int64_t>> list = storedIntegers(values[0]);
    if (!list)
      return nullptr;
    if (kind == Kind::Integers)
      return DenseI64ArrayAttr::get(context, *list);
    return DenseBoolArrayAttr::get(
        context, llvm::map_to_vector(*list, [](int64_t bit) { return bit != 0; }));
  }
  case Kind::Symbol:
    return toSymbol(values[0]);
  case Kind::Symbols:
    if (auto names = dyn_cast<ArrayAttr>(values[0]))
      return ArrayAttr::get(context, llvm::map_to_vector(names, toSymbol));
    return values[0];
  case Kind::BlockScaling:
    return loadBlockScaling(values[0]);
  case Kind::Sparsity:
    return loadSparsity(values[0]);
  case Kind::Unit:
    return isa<BoolAttr>(values[0]) ? UnitAttr::get(context) : values[0];
  default:
    return values[0];
  }
}

} // namespace

bool isDefault(Default absent, Attribute value) {
  switch (absent) {
  case Default::Required:
    return false;
  case Default::False:
  case Default::Zero:
    return isInteger(value, 0);
  case Default::MinusOne:
    return isInteger(value, -1);
  case Default::OriginalApi:
    return isInteger(value, int64_t(CustomCallApiVersion::API_VERSION_ORIGINAL));
  case Default::EmptyString:
    return holds<StringAttr>(value, [](auto a) { return a.empty(); });
  case Default::EmptyArray:
    return holds<ArrayAttr>(value, [](auto a) { return a.empty(); });
  case Default::EmptyDictionary:
    return holds<DictionaryAttr>(value, [](auto a) { return a.empty(); });
  case Default::EmptyTensor:
    return holds<DenseElementsAttr>(value, [](auto a) { return a.empty(); });
  case Default::NoType:
    return holds<TypeAttr>(value, [](auto a) { return isa<NoneType>(a.getValue()); });
  case Default::Ones:
    return isAll(value, 1);
  case Default::NoPadding:
  case Default::NoReversal:
    return isAll(value, 0);
  case Default::Precisions:
    return holds<ArrayAttr>(value, [](ArrayAttr precisions) {
      Attribute usual = PrecisionAttr::get(precisions.getContext(), Precision::DEFAULT);
      return llvm::count(precisions, usual) == precisions.size();
    });
  case Default::CompareType:
    return holds<ComparisonTypeAttr>(value,
                                     [](auto a) { return a.getValue() == ComparisonType::NOTYPE; });
  case Default::Accuracy:
    return holds<ResultAccuracyAttr>(value, [](auto a) {
      return a.getAtol().isZero() && a.getRtol().isZero() && a.getUlps() == 0 &&
             a.getMode().getValue() == ResultAccuracyMode::DEFAULT;
    });
  case Default::BackendConfig:
    return isDefault(Default::EmptyString, value) || isDefault(Default::EmptyDictionary, value);
  }
  return false;
}

void splitField(const Field &field, Operation *op, SmallVectorImpl<Attribute> &values) {
  Attribute value = op->getInherentAttr(field.name).value_or(nullptr);
  if (!value) {
    // The members of a compound attribute are absent together, and so share their default.
    values.append(field.slots.size(), defaultValue(field.slots[0].absent, op));
    return;
  }
  if (field.kind == Kind::CompositeAttributes)
    return values.push_back(spellOut(cast<DictionaryAttr>(value)));
  if (field.kind == Kind::Unit)
    return values.push_back(BoolAttr::get(op->getContext(), true));
  if (field.kind == Kind::BlockScaling || field.kind == Kind::Sparsity)
    return values.push_back(storeDotConfig(value));
  // Symbols and dense arrays become strings and tensors wherever they stand.
  if (field.kind < Kind::Channel)
    return values.push_back(value);
  // A collective does not store its channel's type.
  llvm::append_range(values, ArrayRef(splitCompound(value).values).take_front(field.slots.size()));
}

LogicalResult joinFields(const OpRow &row, ArrayRef<Attribute> values, NamedAttrList &attributes,
                         function_ref<InFlightDiagnostic()> emitError) {
  for (const Field &field : row.fields) {
    ArrayRef<Attribute> own = values.take_front(field.slots.size());
    values = values.drop_front(own.size());
    bool isAbsent = llvm::all_of(llvm::zip(field.slots, own), [](auto pair) {
      auto [slot, value] = pair;
      return !value || isDefault(slot.absent, value);
    });
    if (isAbsent || field.kind == Kind::Obsolete)
      continue;
    Attribute value = join(field.kind, own, emitError);
    if (!value)
      return emitError() << "attribute '" << field.name << "' has a part of the wrong kind";
    attributes.append(field.name, value);
  }

  // Layouts are given for both operands and results, even if there are none of either.
  auto isLayouts = [](const Field &field) { return field.kind == Kind::Layouts; };
  for (const Field &given : llvm::make_filter_range(row.fields, isLayouts))
    if (Attribute layouts = attributes.get(given.name))
      for (const Field &other : llvm::make_filter_range(row.fields, isLayouts))
        if (!attributes.get(other.name))
          attributes.append(other.name, ArrayAttr::get(layouts.getContext(), {}));
  return success();
}

} // namespace hlokit::portable
