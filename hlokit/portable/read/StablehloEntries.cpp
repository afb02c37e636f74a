// Decodes the stablehlo dialect in plain bytecode from jaxlib or stablehlo-opt. Our own plain
// bytecode holds these attributes as text, which those tools read too.

#include "hlokit/ir/Ops.h"
#include "hlokit/portable/read/Entries.h"

namespace hlokit::portable {
namespace {

using namespace stablehlo;

enum class Code : uint64_t {
  ChannelHandle = 1,
  ComparisonDirection,
  ComparisonType,
  ConvDimensions,
  DotDimensions,
  FftType,
  GatherDimensions,
  Precision,
  RngAlgorithm,
  RngDistribution,
  ScatterDimensions,
  Transpose,
  TypeExtensions,
  OutputOperandAlias,
  DotAlgorithm,
  ResultAccuracyMode,
  ResultAccuracy,
  ReplicaGroupMeshAxes,
  SubAxisInfo,
  AxisRef,
  MeshAxis,
  Mesh,
  SideScaling,
  BlockScaling,
  SideSparsity,
  Sparsity,
};

constexpr std::pair<Code, AttributeCode> kAsInArtifacts[] = {
    {Code::ComparisonDirection, AttributeCode::ComparisonDirection},
    {Code::ComparisonType, AttributeCode::ComparisonType},
    {Code::FftType, AttributeCode::FftType},
    {Code::Precision, AttributeCode::Precision},
    {Code::RngAlgorithm, AttributeCode::RngAlgorithm},
    {Code::RngDistribution, AttributeCode::RngDistribution},
    {Code::Transpose, AttributeCode::Transpose},
    {Code::TypeExtensions, AttributeCode::TypeExtensions},
    {Code::OutputOperandAlias, AttributeCode::OutputOperandAlias},
    {Code::ResultAccuracyMode, AttributeCode::ResultAccuracyMode},
    {Code::ResultAccuracy, AttributeCode::ResultAccuracy},
    {Code::SubAxisInfo, AttributeCode::SubAxisInfo},
};

template <size_t count>
std::array<SmallVector<int64_t>, count> readLists(EntryReader &in) {
  std::array<SmallVector<int64_t>, count> lists;
  for (SmallVector<int64_t> &list : lists)
    list = in.signedVarints();
  return lists;
}

/// The dimensions of one side of a convolution.
struct Side {
  explicit Side(EntryReader &in)
      : first(in.signedVarint()), second(in.signedVarint()), spatial(in.signedVarints()) {}

  int64_t first, second;
  SmallVector<int64_t> spatial;
};

template <typename Config>
Attribute readBothSides(EntryReader &in) {
  using OneSide = decltype(Config().getLhs());
  auto lhs = in.optionalAttribute<OneSide>();
  return in.make<Config>(in.context, lhs, in.optionalAttribute<OneSide>());
}

} // namespace

Attribute readStablehloAttribute(EntryReader &in) {
  MLIRContext *context = in.context;
  auto code = Code(in.varint());
  for (auto [own, wire] : kAsInArtifacts)
    if (own == code)
      return readWireAttribute(in, wire);

  switch (code) {
  case Code::ChannelHandle: {
    int64_t handle = in.signedVarint();
    return ChannelHandleAttr::get(context, handle, in.signedVarint());
  }
  case Code::ConvDimensions: {
    Side input(in), kernel(in), output(in);
    return ConvDimensionNumbersAttr::get(context, input.first, input.second, input.spatial,
                                         kernel.first, kernel.second, kernel.spatial, output.first,
                                         output.second, output.spatial);
  }
  case Code::DotDimensions: {
    auto [a, b, c, d] = readLists<4>(in);
    return DotDimensionNumbersAttr::get(context, a, b, c, d);
  }
  case Code::GatherDimensions: {
    auto [a, b, c, d, e] = readLists<5>(in);
    return GatherDimensionNumbersAttr::get(context, a, b, c, d, e, in.signedVarint());
  }
  case Code::ScatterDimensions: {
    auto [a, b, c, d, e] = readLists<5>(in);
    return ScatterDimensionNumbersAttr::get(context, a, b, c, d, e, in.signedVarint());
  }
  case Code::DotAlgorithm: {
    Type lhs = in.type(), rhs = in.type(), sum = in.type();
    int64_t lhsParts = in.signedVarint(), rhsParts = in.signedVarint(), steps = in.signedVarint();
    return in.check<DotAlgorithmAttr>(context, lhs, rhs, sum, lhsParts, rhsParts, steps,
                                      in.byte() != 0);
  }
  case Code::ReplicaGroupMeshAxes: {
    Attribute mesh = in.attribute();
    return in.make<ReplicaGroupMeshAxesAttr>(context, mesh,
                                             dyn_cast_if_present<ArrayAttr>(in.arrayAttribute()));
  }
  case Code::AxisRef: {
    StringRef name = in.string();
    return AxisRefAttr::get(context, name, in.byte() ? in.attribute<SubAxisInfoAttr>() : nullptr);
  }
  case Code::MeshAxis: {
    StringRef name = in.string();
    return MeshAxisAttr::get(context, name, in.signedVarint());
  }
  case Code::Mesh: {
    auto axes = in.elements<MeshAxisAttr>();
    return in.make<MeshAttr>(context, axes,
                             in.byte() ? in.attribute<DenseIntElementsAttr>() : nullptr);
  }
  case Code::SideScaling: {
    int64_t scale = in.signedVarint();
    std::optional<int64_t> zero = in.byte() ? std::optional(in.signedVarint()) : std::nullopt;
    auto [strides, steps, sizes] = readLists<3>(in);
    return TensorBlockScalingConfigAttr::get(context, scale, zero, strides, steps, sizes);
  }
  case Code::SideSparsity: {
    int64_t kept = in.signedVarint(), slots = in.signedVarint(), dimension = in.signedVarint();
    int64_t stride = in.signedVarint();
    return TensorSparsityConfigAttr::get(context, kept, slots, dimension, stride,
                                         in.signedVarint());
  }
  case Code::BlockScaling:
    return readBothSides<BlockScalingConfigAttr>(in);
  case Code::Sparsity:
    return readBothSides<SparsityConfigAttr>(in);
  default:
    return in.unknown("stablehlo attribute", uint64_t(code));
  }
}

Type readStablehloType(EntryReader &in) {
  constexpr uint64_t kToken = 0, kFuture = 1;
  uint64_t code = in.varint();
  if (code == kToken)
    return TokenType::get(in.context);
  return code == kFuture ? readWireType(in, TypeCode::Future) : in.unknown("stablehlo type", code);
}

} // namespace hlokit::portable
