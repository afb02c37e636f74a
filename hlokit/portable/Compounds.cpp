#include "hlokit/portable/Compounds.h"

#include "hlokit/ir/Constants.h"
#include "hlokit/ir/Ops.h"

namespace hlokit::portable {
namespace {

using namespace stablehlo;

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
    std::optional<SmallVector<int64_t>> list = storedIntegers(values[index]);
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

Attribute build(Kind kind, ArrayRef<Attribute> values, Members &m,
                function_ref<InFlightDiagnostic()> emitError) {
  MLIRContext *context = values[0].getContext();
  switch (kind) {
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
    return nullptr;
  }
}

} // namespace

std::optional<SmallVector<int64_t>> storedIntegers(Attribute value) {
  // A splat could stand for any number of elements, at each of its uses.
  constexpr int64_t kMostInSplat = 1 << 12;
  auto tensor = dyn_cast<DenseIntElementsAttr>(value);
  if (!tensor || (tensor.isSplat() && tensor.size() > kMostInSplat))
    return std::nullopt;
  return integersOf(tensor);
}

Compound splitCompound(Attribute value) {
  Builder builder(value.getContext());
  auto one = [&](int64_t number) -> Attribute { return builder.getI64IntegerAttr(number); };
  auto many = [&](ArrayRef<int64_t> list) -> Attribute { return builder.getI64TensorAttr(list); };
  if (auto a = dyn_cast<ChannelHandleAttr>(value))
    return {Kind::Channel, {one(a.getHandle()), one(a.getType())}};
  if (auto a = dyn_cast<DotDimensionNumbersAttr>(value))
    return {Kind::DotDimensions,
            {many(a.getLhsBatchingDimensions()), many(a.getRhsBatchingDimensions()),
             many(a.getLhsContractingDimensions()), many(a.getRhsContractingDimensions())}};
  if (auto a = dyn_cast<DotAlgorithmAttr>(value))
    return {Kind::DotAlgorithm,
            {TypeAttr::get(a.getLhsPrecisionType()), TypeAttr::get(a.getRhsPrecisionType()),
             TypeAttr::get(a.getAccumulationType()), one(a.getLhsComponentCount()),
             one(a.getRhsComponentCount()), one(a.getNumPrimitiveOperations()),
             builder.getBoolAttr(a.getAllowImpreciseAccumulation())}};
  if (auto a = dyn_cast<ConvDimensionNumbersAttr>(value))
    return {Kind::ConvDimensions,
            {one(a.getInputBatchDimension()), one(a.getInputFeatureDimension()),
             many(a.getInputSpatialDimensions()), one(a.getKernelInputFeatureDimension()),
             one(a.getKernelOutputFeatureDimension()), many(a.getKernelSpatialDimensions()),
             one(a.getOutputBatchDimension()), one(a.getOutputFeatureDimension()),
             many(a.getOutputSpatialDimensions())}};
  if (auto a = dyn_cast<GatherDimensionNumbersAttr>(value))
    return {Kind::GatherDimensions,
            {many(a.getOffsetDims()), many(a.getCollapsedSliceDims()),
             many(a.getOperandBatchingDims()), many(a.getStartIndicesBatchingDims()),
             many(a.getStartIndexMap()), one(a.getIndexVectorDim())}};
  if (auto a = dyn_cast<ScatterDimensionNumbersAttr>(value))
    return {Kind::ScatterDimensions,
            {many(a.getUpdateWindowDims()), many(a.getInsertedWindowDims()),
             many(a.getInputBatchingDims()), many(a.getScatterIndicesBatchingDims()),
             many(a.getScatterDimsToOperandDims()), one(a.getIndexVectorDim())}};
  return {Kind::Same, {}};
}

Attribute joinCompound(Kind kind, ArrayRef<Attribute> values,
                       function_ref<InFlightDiagnostic()> emitError) {
  Members members(values);
  Attribute value = build(kind, values, members, emitError);
  return members.areValid() ? value : nullptr;
}

} // namespace hlokit::portable
