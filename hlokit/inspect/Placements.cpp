#include "hlokit/inspect/Placements.h"

#include "hlokit/ir/Annotations.h"
#include "hlokit/sdy/Meshes.h"
#include "hlokit/sdy/Ops.h"
#include "hlokit/support/Text.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace hlokit {
namespace {

std::string spellSharding(Attribute sharding) {
  if (auto text = dyn_cast_if_present<StringAttr>(sharding))
    return text.str();
  auto shardy = dyn_cast_if_present<sdy::TensorShardingAttr>(sharding);
  return shardy ? sdy::spell(shardy) : "";
}

SmallVector<sdy::MeshOp> meshesIn(ModuleOp module) {
  SmallVector<sdy::MeshOp> meshes;
  module.walk([&](sdy::MeshOp mesh) { meshes.push_back(mesh); });
  return meshes;
}

/// The most frequent first.
std::vector<std::pair<std::string, int64_t>> countShardings(ModuleOp module) {
  llvm::MapVector<Attribute, int64_t> counts;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto text = op->getAttrOfType<StringAttr>(kMhloSharding))
      ++counts[text];
    SmallVector<Value> values(op->getResults());
    if (isa<sdy::ManualComputationOp, sdy::NamedComputationOp>(op))
      llvm::append_range(values, op->getRegion(0).getArguments());
    for (Value value : values)
      if (sdy::TensorShardingAttr sharding = sdy::shardingOf(value))
        ++counts[sharding];
  });
  std::vector<std::pair<std::string, int64_t>> sorted;
  for (auto [sharding, count] : counts)
    sorted.emplace_back(spellSharding(sharding), count);
  std::ranges::sort(sorted, {}, [](const auto &entry) {
    return std::pair(-entry.second, StringRef(entry.first));
  });
  return sorted;
}

} // namespace

std::string shardingText(DictionaryAttr attributes) {
  if (!attributes)
    return "";
  Attribute shardy = attributes.get(kSdySharding);
  return spellSharding(shardy ? shardy : attributes.get(kMhloSharding));
}

void printPlacements(ModuleOp module, raw_ostream &os) {
  constexpr size_t kMostLines = 8, kWidth = 100;
  SmallVector<sdy::MeshOp> meshes = meshesIn(module);
  if (!meshes.empty())
    os << "\nMeshes:\n";
  for (sdy::MeshOp op : meshes) {
    sdy::MeshAttr mesh = op.getMesh();
    os << "  @" << printable(op.getSymName()) << " = " << printable(sdy::spell(mesh), kWidth);
    if (!mesh.empty())
      os << "  " << mesh.getTotalSize() << (mesh.getTotalSize() == 1 ? " device" : " devices");
    os << '\n';
  }
  std::vector<std::pair<std::string, int64_t>> counts = countShardings(module);
  if (!counts.empty())
    os << "\nShardings of ops:\n";
  for (const auto &[text, count] : ArrayRef(counts).take_front(kMostLines))
    os << llvm::formatv("{0,7}  {1}\n", count, printable(text, kWidth));
  if (counts.size() > kMostLines)
    os << "  ... and " << counts.size() - kMostLines << " more shardings (--json has all)\n";
}

void writePlacements(ModuleOp module, llvm::json::OStream &json) {
  using llvm::json::Array, llvm::json::Object;
  json.attributeArray("meshes", [&] {
    for (sdy::MeshOp op : meshesIn(module)) {
      Array axes;
      for (sdy::MeshAxisAttr axis : op.getMesh().getAxes())
        axes.push_back(Object{{"name", validText(axis.getName())}, {"size", axis.getSize()}});
      ArrayRef<int64_t> ids = op.getMesh().getDeviceIds();
      json.value(Object{{"name", validText(op.getSymName())},
                        {"axes", std::move(axes)},
                        {"device_ids", ids.empty() ? llvm::json::Value(nullptr) : Array(ids)}});
    }
  });
  json.attributeArray("shardings", [&] {
    for (const auto &[text, count] : countShardings(module))
      json.value(Object{{"sharding", validText(text)}, {"count", count}});
  });
}

} // namespace hlokit
