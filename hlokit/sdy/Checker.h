#pragma once

#include "hlokit/sdy/Families.h"
#include "hlokit/sdy/Meshes.h"

namespace mlir::sdy {

/// Verifies the shardings that one op holds. `what` names a value or a list for the user.
class Checker : public Rules {
public:
  Checker(Operation *op, SymbolTableCollection &symbols) : Rules(op), op(op), symbols(symbols) {}

  template <typename... Parts>
  LogicalResult refuse(const Parts &...parts) const {
    return broken("", parts...);
  }

  /// Null unless the mesh exists.
  MeshAttr mesh(TensorShardingAttr sharding) const { return meshOf(sharding, op, symbols); }

  /// That the sharding suits its mesh and the type, which is null for an op without results.
  LogicalResult fits(const Twine &what, TensorShardingAttr sharding, Type type) const;
  /// As `fits`, and that it leaves alone the axes of the manual computations around the op.
  LogicalResult sharding(const Twine &what, TensorShardingAttr sharding, Type type) const;
  LogicalResult shardings(StringRef what, TensorShardingPerValueAttr all, TypeRange types) const;

  /// That the axes are of the mesh, that each list is as short as can be, and that none overlap.
  LogicalResult axes(const Twine &what, ArrayRef<ArrayRef<AxisRefAttr>> lists, MeshAttr mesh) const;
  LogicalResult inMeshOrder(const Twine &what, ArrayRef<AxisRefAttr> axes, MeshAttr mesh) const;
  LogicalResult notYetManual(const Twine &what, StringRef axis) const;

private:
  LogicalResult axisExists(const Twine &what, AxisRefAttr axis, MeshAttr mesh) const;

  Operation *op;
  SymbolTableCollection &symbols;
};

/// The axes of each dimension, then the replicated ones, then the unreduced ones.
SmallVector<ArrayRef<AxisRefAttr>> axisListsOf(TensorShardingAttr sharding);

} // namespace mlir::sdy
