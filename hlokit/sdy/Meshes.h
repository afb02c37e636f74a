#pragma once

#include "hlokit/sdy/Attributes.h"

// Arithmetic on meshes. Unless it says otherwise, a function takes verified shardings.

namespace mlir::sdy {

/// Axes are found by a search, which this keeps short.
constexpr size_t kMostAxes = 256;

/// A checked mesh. Ids that are in row-major order anyway are dropped, so that equal meshes are
/// one.
MeshAttr makeMesh(function_ref<InFlightDiagnostic()> emitError, MLIRContext *context,
                  ArrayRef<MeshAxisAttr> axes, ArrayRef<int64_t> ids);

/// The mesh of a sharding on `user`, or null if there is none of that name.
MeshAttr meshOf(TensorShardingAttr sharding, Operation *user, SymbolTableCollection &symbols);
/// The same by a search from the top of the module, where meshes usually are.
MeshAttr meshOf(TensorShardingAttr sharding, Operation *user);

/// What the op that defines a value, or owns it as an argument, says of it. It may be null.
TensorShardingAttr shardingOf(Value value);

/// An axis or a sub-axis. Think of an axis of size 12 as reshaped to [2, 3, 2]: its middle factor,
/// written `"x":(2)3`, has `before` = 2 and `through` = 6. The whole axis has 1 and 12.
struct AxisPart {
  unsigned axis;
  int64_t before, through;

  int64_t size() const { return through / before; }
  bool overlaps(AxisPart other) const {
    return *this == other ||
           (axis == other.axis && before < other.through && other.before < through);
  }
  /// Whether this and `next` are together one part.
  bool adjoins(AxisPart next) const { return axis == next.axis && through == next.before; }
  /// In the order of the mesh.
  auto operator<=>(const AxisPart &) const = default;
};
using AxisParts = SmallVector<AxisPart, 2>;

AxisPart partOf(AxisRefAttr axis, MeshAttr mesh);
AxisParts partsOf(ArrayRef<AxisRefAttr> axes, MeshAttr mesh);

/// The number of pieces that these cut a dimension into.
int64_t pieceCount(ArrayRef<AxisPart> parts);

/// Those of `axes` that are among `manualAxes`, and the same for each dimension of a tensor.
AxisParts manualParts(ArrayRef<AxisRefAttr> axes, MeshAttr mesh, ArrayRef<StringAttr> manualAxes);
SmallVector<AxisParts> manualParts(TensorShardingAttr sharding, MeshAttr mesh, int64_t rank,
                                   ArrayRef<StringAttr> manualAxes);

/// The shape of one piece. Dynamic sizes stay so, and others are rounded up.
SmallVector<int64_t> localShape(ArrayRef<int64_t> shape, ArrayRef<AxisParts> partsPerDimension);

/// How far apart, in the mesh's row-major order, two devices are that are neighbours along `part`.
int64_t strideOf(AxisPart part, MeshAttr mesh);

} // namespace mlir::sdy
