#include "hlokit/interpreter/ops/Groups.h"

#include "hlokit/ir/Ops.h"
#include "hlokit/kernels/Offsets.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

/// Each process is a thread, so no grid that could run has more.
constexpr int64_t maxProcesses = 1 << 20;

MeshAttr findMesh(Operation *op, Attribute mesh) {
  if (auto symbol = dyn_cast<FlatSymbolRefAttr>(mesh))
    if (Operation *definition = SymbolTable::lookupNearestSymbolFrom(op, symbol))
      for (NamedAttribute attribute : definition->getAttrDictionary())
        if (isa<MeshAttr>(attribute.getValue()))
          mesh = attribute.getValue();
  if (!isa<MeshAttr>(mesh))
    fail("has replica_groups on a mesh that is not given as a #stablehlo.mesh");
  return llvm::cast<MeshAttr>(mesh);
}

/// A group is the devices that differ only along the named axes.
std::vector<Dims> rowsOfMesh(Operation *op, ReplicaGroupMeshAxesAttr groups) {
  MeshAttr mesh = findMesh(op, groups.getMesh());
  Dims meshShape, shape, strides;
  for (MeshAxisAttr axis : mesh.getAxes()) {
    if (axis.getSize() < 1 || axis.getSize() > maxProcesses / product(meshShape))
      fail("needs a mesh of 1 to " + Twine(maxProcesses) + " devices");
    meshShape.push_back(axis.getSize());
  }
  for (Attribute entry : groups.getAxes()) {
    auto named = dyn_cast<AxisRefAttr>(entry);
    const MeshAxisAttr *axis = llvm::find_if(mesh.getAxes(), [&](MeshAxisAttr candidate) {
      return named && candidate.getName() == named.getName();
    });
    if (axis == mesh.getAxes().end())
      fail("has replica_groups along an axis that the mesh lacks");
    SubAxisInfoAttr part = named.getSubAxisInfo();
    int64_t whole = axis->getSize();
    int64_t before = part ? part.getPreSize() : 1, size = part ? part.getSize() : whole;
    if (before < 1 || size < 1 || whole % before || whole / before % size ||
        size > product(meshShape) / product(shape))
      fail("has replica_groups whose axes do not divide the mesh");
    shape.push_back(size);
    strides.push_back(rowMajorStrides(meshShape)[axis - mesh.getAxes().begin()] *
                      (whole / before / size));
  }

  int64_t count = product(meshShape);
  DenseIntElementsAttr ids = mesh.getDeviceIds();
  if (ids && ids.size() != count)
    fail("has a mesh of " + Twine(count) + " devices with " + Twine(ids.size()) + " ids");
  std::vector<Dims> rows;
  std::vector<bool> isTaken(count);
  for (int64_t first = 0; first < count; ++first) {
    if (isTaken[first])
      continue;
    Dims &row = rows.emplace_back();
    for (int64_t i = 0; i < product(shape); ++i) {
      int64_t position = first + offsetAt(shape, strides, i);
      if (position >= count || isTaken[position])
        fail("has replica_groups whose axes overlap");
      isTaken[position] = true;
      row.push_back(ids ? ids.getValues<APInt>()[position].getSExtValue() : position);
    }
  }
  return rows;
}

std::vector<Dims> rowsOfTable(DenseIntElementsAttr table) {
  if (table.empty())
    return {};
  if (table.getType().getRank() != 2 || table.size() > maxProcesses)
    fail("needs a table of rank 2 that lists at most " + Twine(maxProcesses) + " processes");
  std::vector<Dims> rows(table.getType().getDimSize(0));
  for (auto [i, id] : llvm::enumerate(table.getValues<int64_t>()))
    if (id != -1)
      rows[i / table.getType().getDimSize(1)].push_back(id);
  return rows;
}

} // namespace

Groups::Groups(Operation *op, Attribute table, Strategy withChannel) {
  if (auto handle = op->getAttrOfType<ChannelHandleAttr>("channel_handle"))
    channel = handle.getHandle();
  strategy = op->hasAttr("use_global_device_ids") ? Strategy::FlattenedIds
             : channel > 0                        ? withChannel
                                                  : Strategy::CrossReplica;
  auto axes = dyn_cast<ReplicaGroupMeshAxesAttr>(table);
  rows = axes ? rowsOfMesh(op, axes) : rowsOfTable(llvm::cast<DenseIntElementsAttr>(table));
}

Dims Groups::processesOf(ArrayRef<int64_t> row, const Process &process) const {
  int64_t partitions = process.grid.partitions;
  Dims processes;
  auto append = [&](int64_t first, int64_t stride) {
    for (int64_t id : row)
      processes.push_back(first + id * stride);
  };
  if (strategy == Strategy::CrossReplicaAndPartition)
    for (int64_t partition = 0; partition < partitions; ++partition)
      append(partition, partitions);
  else if (strategy == Strategy::CrossReplica)
    append(process.partition(), partitions);
  else
    append(strategy == Strategy::CrossPartition ? process.replica() * partitions : 0, 1);
  return processes;
}

SmallVector<Dims, 2> Groups::rowsWith(const Process &process) const {
  const ProcessGrid &grid = process.grid;
  auto [own, count, what] = strategy == Strategy::CrossPartition
                                ? std::tuple(process.partition(), grid.partitions, "partition")
                            : strategy == Strategy::FlattenedIds
                                ? std::tuple(process.id, grid.replicas * grid.partitions, "process")
                                : std::tuple(process.replica(), grid.replicas, "replica");
  if (rows.empty())
    return {processesOf(llvm::to_vector(llvm::seq(count)), process)};
  SmallVector<Dims, 2> found;
  for (const Dims &row : rows) {
    for (int64_t id : row)
      if (id < 0 || id >= count)
        fail("names " + Twine(what) + " " + Twine(id) + ", but the grid has only " + Twine(count) +
             "; interpreter.run_parallel sets its size");
    if (llvm::is_contained(row, own))
      found.push_back(processesOf(row, process));
  }
  return found;
}

} // namespace hlokit
