#pragma once

#include "hlokit/portable/Version.h"
#include "mlir/IR/Types.h"

// The numbers under which artifacts store attributes and types, and the releases that added them.

namespace hlokit::portable {

using namespace mlir;

constexpr StringLiteral kMagic = "ML\xefR";
constexpr StringLiteral kProducerPrefix = "StableHLO_v";
constexpr StringLiteral kWireDialect = "vhlo";
constexpr Version kFirstVersion = Version::getMinimumVersion();
/// From this release on, an artifact may also hold attributes in their own dialect's encoding.
constexpr Version kFirstMixed = {1, 11};

enum class AttributeCode : uint64_t {
  Array = 1,
  Boolean,
  ComparisonDirection,
  ComparisonType,
  CustomCallApiVersion,
  Dictionary,
  FftType,
  Float,
  Integer,
  OutputOperandAlias,
  Precision,
  RngAlgorithm,
  RngDistribution,
  String,
  Tensor,
  Transpose,
  Type,
  TypeExtensions,
  ResultAccuracyMode,
  ResultAccuracy,
  SubAxisInfo,
  AxisRef,
  ReplicaGroupMeshAxes,
  MeshAxis,
  Mesh,
};

/// The types that have parameters. All others are in `plainTypes`.
enum class TypeCode : uint64_t {
  Complex = 1,
  Function = 8,
  RankedTensor = 20,
  RankedTensorWithEncoding = 21,
  Tuple = 23,
  UniformQuantized = 24,
  UnrankedTensor = 25,
  UniformQuantizedPerAxis = 30,
  RankedBuffer = 41,
  Future = 42,
  /// Has no parameters, but is not in `plainTypes` either, as MLIR 22 lacks it.
  F8E5M3FNU = 43,
};

Version since(AttributeCode code);
Version since(TypeCode code);

template <typename T>
Type plain(MLIRContext *context) {
  return T::get(context);
}

struct PlainType {
  uint64_t code;
  Type (*get)(MLIRContext *);
  Version since = kFirstVersion;
};

ArrayRef<PlainType> plainTypes();

} // namespace hlokit::portable
