#include "hlokit/analysis/ReplicaGroups.h"

#include "hlokit/kernels/Offsets.h"
#include "hlokit/sdy/Ops.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

/// JAX writes `{axes = [{name = "x", size = 2}], device_ids = dense<...>}`.
MeshAttr meshOfDictionary(DictionaryAttr mesh) {
  auto entries = mesh.getAs<ArrayAttr>("axes");
  auto ids = mesh.getAs<DenseIntElementsAttr>("device_ids");
  if (!entries || (!ids && mesh.contains("device_ids")))
    return nullptr;
  SmallVector<MeshAxisAttr> axes;
  for (Attribute entry : entries) {
    auto axis = dyn_cast<DictionaryAttr>(entry);
    auto name = axis ? axis.getAs<StringAttr>("name") : nullptr;
    auto size = axis ? axis.getAs<IntegerAttr>("size") : nullptr;
    if (!name || !size)
      return nullptr;
    axes.push_back(MeshAxisAttr::get(mesh.getContext(), name.getValue(),
                                     size.getValue().trySExtValue().value_or(0)));
  }
  return MeshAttr::get(mesh.getContext(), axes, ids);
}

MeshAttr meshOfShardy(sdy::MeshAttr mesh) {
  Builder builder(mesh.getContext());
  auto axes = llvm::map_to_vector(mesh.getAxes(), [](sdy::MeshAxisAttr axis) {
    return MeshAxisAttr::get(axis.getContext(), axis.getName(), axis.getSize());
  });
  ArrayRef<int64_t> ids = mesh.getDeviceIds();
  return MeshAttr::get(mesh.getContext(), axes,
                       ids.empty() ? nullptr : builder.getI64TensorAttr(ids));
}

MeshAttr findMesh(Operation *op, Attribute mesh) {
  auto symbol = dyn_cast<FlatSymbolRefAttr>(mesh);
  Operation *definition = symbol ? SymbolTable::lookupNearestSymbolFrom(op, symbol) : nullptr;
  if (!definition)
    return dyn_cast<MeshAttr>(mesh);
  if (auto shardy = dyn_cast<sdy::MeshOp>(definition))
    return meshOfShardy(shardy.getMesh());
  for (NamedAttribute attribute : definition->getAttrDictionary())
    if (auto found = dyn_cast<MeshAttr>(attribute.getValue()))
      return found;
  auto dictionary = definition->getAttrOfType<DictionaryAttr>("stablehlo.mesh");
  return dictionary ? meshOfDictionary(dictionary) : nullptr;
}

} // namespace

llvm::Expected<DenseIntElementsAttr> groupsAlongAxes(Operation *op,
                                                     ReplicaGroupMeshAxesAttr groups) {
  auto refuse = [](const Twine &reason) { return llvm::createStringError(reason); };
  MeshAttr mesh = findMesh(op, groups.getMesh());
  if (!mesh)
    return refuse("has replica_groups on a mesh that is not given as a #stablehlo.mesh");
  Dims meshShape, shape, strides;
  for (MeshAxisAttr axis : mesh.getAxes()) {
    if (axis.getSize() < 1 || axis.getSize() > kMaxProcesses / product(meshShape))
      return refuse("needs a mesh of 1 to " + Twine(kMaxProcesses) + " devices");
    meshShape.push_back(axis.getSize());
  }
  for (Attribute entry : groups.getAxes()) {
    auto named = dyn_cast<AxisRefAttr>(entry);
    const MeshAxisAttr *axis = llvm::find_if(mesh.getAxes(), [&](MeshAxisAttr candidate) {
      return named && candidate.getName() == named.getName();
    });
    if (axis == mesh.getAxes().end())
      return refuse("has replica_groups along an axis that the mesh lacks");
    SubAxisInfoAttr part = named.getSubAxisInfo();
    int64_t whole = axis->getSize();
    int64_t before = part ? part.getPreSize() : 1, size = part ? part.getSize() : whole;
    if (before < 1 || size < 1 || whole % before || whole / before % size ||
        size > product(meshShape) / product(shape))
      return refuse("has replica_groups whose axes do not divide the mesh");
    shape.push_back(size);
    strides.push_back(rowMajorStrides(meshShape)[axis - mesh.getAxes().begin()] *
                      (whole / before / size));
  }

  int64_t count = product(meshShape), groupSize = product(shape);
  DenseIntElementsAttr ids = mesh.getDeviceIds();
  if (ids && ids.size() != count)
    return refuse("has a mesh of " + Twine(count) + " devices with " + Twine(ids.size()) + " ids");
  std::vector<int64_t> table;
  std::vector<bool> isTaken(count);
  for (int64_t first = 0; first < count; ++first) {
    if (isTaken[first])
      continue;
    for (int64_t i = 0; i < groupSize; ++i) {
      int64_t position = first + offsetAt(shape, strides, i);
      if (position >= count || isTaken[position])
        return refuse("has replica_groups whose axes overlap");
      isTaken[position] = true;
      table.push_back(ids ? ids.getValues<APInt>()[position].getSExtValue() : position);
    }
  }
  auto type = RankedTensorType::get({count / groupSize, groupSize}, Builder(op).getI64Type());
  return DenseIntElementsAttr::get(type, ArrayRef(table));
}

} // namespace hlokit
