#include "hlokit/portable/Fields.h"

#include "hlokit/ir/Constants.h"
#include "hlokit/ir/Ops.h"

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

/// Takes the members of a compound attribute from its slots. A member of the wrong kind is given as
/// a harmless value, and the whole is then invalid.
class Members {
public:
  explicit Members(ArrayRef<Attribute> values) : values(values), lists(values.size()) {}

  bool areValid() const { return valid; }

  int64_t integer(unsigned index) {
    auto value = dyn_cast_if_present<IntegerAttr>(values[index]);
    std::optional<int64_t> number = value ? value.getValue().trySExtValue() : std::nullopt;
    valid &= number.has_value();
    return number.value_or(0);
  }

  ArrayRef<int64_t> integers(unsigned index) {
    // The lists that a later revision added are empty in earlier ones.
    if (!values[index])
      return {};
    // A splat could stand for any number of elements, at each of its uses.
    constexpr int64_t kMostInSplat = 1 << 12;
    auto tensor = dyn_cast<DenseIntElementsAttr>(values[index]);
    std::optional<SmallVector<int64_t>> list;
    if (tensor && (!tensor.isSplat() || tensor.size() <= kMostInSplat))
      list = integersOf(tensor);
    valid &= list.has_value();
    return lists[index] = std::move(list).value_or(SmallVector<int64_t>());
  }

  Type type(unsigned index) {
    auto value = dyn_cast_if_present<TypeAttr>(values[index]);
    valid &= bool(value);
    return value ? value.getValue() : nullptr;
  }

private:
  ArrayRef<Attribute> values;
  SmallVector<SmallVector<int64_t>, 9> lists;
  bool valid = true;
};

Attribute toSymbol(Attribute value) {
  auto name = dyn_cast<StringAttr>(value);
  return name ? FlatSymbolRefAttr::get(name) : value;
}

/// What is passed on unchanged is left to the op's own check of its attributes.
Attribute join(Kind kind, ArrayRef<Attribute> values, Members &m,
               function_ref<InFlightDiagnostic()> emitError) {
  MLIRContext *context = values[0].getContext();
  switch (kind) {
  case Kind::Integers:
    return DenseI64ArrayAttr::get(context, m.integers(0));
  case Kind::Booleans:
    return DenseBoolArrayAttr::get(
        context, llvm::map_to_vector(m.integers(0), [](int64_t bit) { return bit != 0; }));
  case Kind::Symbol:
    return toSymbol(values[0]);
  case Kind::Symbols:
    if (auto names = dyn_cast<ArrayAttr>(values[0]))
      return ArrayAttr::get(context, llvm::map_to_vector(names, toSymbol));
    return values[0];
  case Kind::Unit:
    return isa<BoolAttr>(values[0]) ? UnitAttr::get(context) : values[0];
  case Kind::Channel:
    return ChannelHandleAttr::get(context, m.integer(0), values.size() > 1 ? m.integer(1) : 0);
  case Kind::ConvDimensions:
    return ConvDimensionNumbersAttr::get(context, m.integer(0), m.integer(1), m.integers(2),
                                         m.integer(3), m.integer(4), m.integers(5), m.integer(6),
                                         m.integer(7), m.integers(8));
  case Kind::DotAlgorithm:
    if (!m.type(0) || !m.type(1) || !m.type(2))
      return nullptr;
    return DotAlgorithmAttr::getChecked(emitError, context, m.type(0), m.type(1), m.type(2),
                                        m.integer(3), m.integer(4), m.integer(5),
                                        m.integer(6) != 0);
  case Kind::DotDimensions:
    return DotDimensionNumbersAttr::get(context, m.integers(0), m.integers(1), m.integers(2),
                                        m.integers(3));
  case Kind::GatherDimensions:
    return GatherDimensionNumbersAttr::get(context, m.integers(0), m.integers(1), m.integers(2),
                                           m.integers(3), m.integers(4), m.integer(5));
  case Kind::ScatterDimensions:
    return ScatterDimensionNumbersAttr::get(context, m.integers(0), m.integers(1), m.integers(2),
                                            m.integers(3), m.integers(4), m.integer(5));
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
  Builder builder(op->getContext());
  auto one = [&](int64_t number) -> Attribute { return builder.getI64IntegerAttr(number); };
  auto many = [&](ArrayRef<int64_t> list) -> Attribute { return builder.getI64TensorAttr(list); };
  switch (field.kind) {
  case Kind::Unit:
    return values.push_back(builder.getBoolAttr(true));
  case Kind::Channel: {
    auto a = cast<ChannelHandleAttr>(value);
    values.push_back(one(a.getHandle()));
    if (field.slots.size() > 1)
      values.push_back(one(a.getType()));
    return;
  }
  case Kind::ConvDimensions: {
    auto a = cast<ConvDimensionNumbersAttr>(value);
    return values.append(
        {one(a.getInputBatchDimension()), one(a.getInputFeatureDimension()),
         many(a.getInputSpatialDimensions()), one(a.getKernelInputFeatureDimension()),
         one(a.getKernelOutputFeatureDimension()), many(a.getKernelSpatialDimensions()),
         one(a.getOutputBatchDimension()), one(a.getOutputFeatureDimension()),
         many(a.getOutputSpatialDimensions())});
  }
  case Kind::DotAlgorithm: {
    auto a = cast<DotAlgorithmAttr>(value);
    return values.append({TypeAttr::get(a.getLhsPrecisionType()),
                          TypeAttr::get(a.getRhsPrecisionType()),
                          TypeAttr::get(a.getAccumulationType()), one(a.getLhsComponentCount()),
                          one(a.getRhsComponentCount()), one(a.getNumPrimitiveOperations()),
                          builder.getBoolAttr(a.getAllowImpreciseAccumulation())});
  }
  case Kind::DotDimensions: {
    auto a = cast<DotDimensionNumbersAttr>(value);
    return values.append({many(a.getLhsBatchingDimensions()), many(a.getRhsBatchingDimensions()),
                          many(a.getLhsContractingDimensions()),
                          many(a.getRhsContractingDimensions())});
  }
  case Kind::GatherDimensions: {
    auto a = cast<GatherDimensionNumbersAttr>(value);
    return values.append({many(a.getOffsetDims()), many(a.getCollapsedSliceDims()),
                          many(a.getOperandBatchingDims()), many(a.getStartIndicesBatchingDims()),
                          many(a.getStartIndexMap()), one(a.getIndexVectorDim())});
  }
  case Kind::ScatterDimensions: {
    auto a = cast<ScatterDimensionNumbersAttr>(value);
    return values.append({many(a.getUpdateWindowDims()), many(a.getInsertedWindowDims()),
                          many(a.getInputBatchingDims()), many(a.getScatterIndicesBatchingDims()),
                          many(a.getScatterDimsToOperandDims()), one(a.getIndexVectorDim())});
  }
  default:
    // Symbols and dense arrays become strings and tensors wherever they stand.
    return values.push_back(value);
  }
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
    Members members(own);
    Attribute value = join(field.kind, own, members, emitError);
    if (!value || !members.areValid())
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
