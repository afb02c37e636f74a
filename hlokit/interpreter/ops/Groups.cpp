#include "hlokit/interpreter/ops/Groups.h"

#include "hlokit/analysis/ReplicaGroups.h"
#include "hlokit/ir/Ops.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

std::vector<Dims> rowsOfTable(DenseIntElementsAttr table) {
  if (table.empty())
    return {};
  if (table.getType().getRank() != 2 || table.size() > kMaxProcesses)
    fail("needs a table of rank 2 that lists at most " + Twine(kMaxProcesses) + " processes");
  std::vector<Dims> rows(table.getType().getDimSize(0));
  for (auto [i, id] : llvm::enumerate(table.getValues<int64_t>()))
    if (id != -1)
      rows[i / table.getType().getDimSize(1)].push_back(id);
  return rows;
}

std::vector<Dims> rowsOfMesh(Operation *op, ReplicaGroupMeshAxesAttr groups) {
  llvm::Expected<DenseIntElementsAttr> table = groupsAlongAxes(op, groups);
  if (!table)
    fail(toString(table.takeError()));
  return rowsOfTable(*table);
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
