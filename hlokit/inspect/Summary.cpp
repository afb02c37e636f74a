#include "hlokit/inspect/Summary.h"

#include "hlokit/analysis/Ports.h"
#include "hlokit/inspect/Describe.h"
#include "hlokit/inspect/Placements.h"
#include "hlokit/ir/Callees.h"
#include "hlokit/support/Text.h"
#include "hlokit/transforms/Serialize.h"
#include "mlir/Support/DebugStringHelper.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
namespace json = llvm::json;

namespace hlokit {
namespace {

StringRef nameOf(Form form) {
  constexpr StringRef kNames[] = {"text", "bytecode", "artifact", "exported"};
  return kNames[int(form)];
}

std::vector<std::pair<StringRef, int64_t>> countOps(ModuleOp module) {
  DenseMap<OperationName, int64_t> counts;
  module.getBody()->walk([&](Operation *op) {
    if (!isa<func::FuncOp>(op) && !op->hasTrait<OpTrait::IsTerminator>())
      ++counts[op->getName()];
  });
  std::vector<std::pair<StringRef, int64_t>> sorted;
  for (auto [name, count] : counts)
    sorted.emplace_back(name.getStringRef(), count);
  std::ranges::sort(sorted, {}, [](auto entry) { return std::pair(-entry.second, entry.first); });
  return sorted;
}

void printValues(raw_ostream &os, StringRef kind, TypeRange types,
                 function_ref<StringRef(unsigned)> nameOf, ArrayAttr attributes) {
  constexpr size_t kMostListed = 8;
  for (auto [index, type] : llvm::enumerate(types.take_front(kMostListed))) {
    os << "  " << kind << ' ' << index << ": " << debugString(type);
    if (!nameOf(index).empty())
      os << "  " << printable(nameOf(index));
    if (attributes)
      if (std::string sharding = shardingText(cast<DictionaryAttr>(attributes[index]));
          !sharding.empty())
        os << "  " << printable(sharding, 100);
    os << '\n';
  }
  if (types.size() > kMostListed)
    os << "  ... and " << types.size() - kMostListed << " more " << kind << "s (--json has all)\n";
}

void printComposite(raw_ostream &os, stablehlo::CompositeOp op, int64_t count) {
  os << printable(op.getName());
  if (op.getVersion())
    os << " v" << op.getVersion();
  if (count > 1)
    os << " x" << count;
  if (!op.getCompositeAttributes().empty())
    os << "  " << printable(debugString(op.getCompositeAttributes()), 80);
  if (op.getNumResults())
    os << "  -> "
       << printable(llvm::join(llvm::map_to_vector(op.getResultTypes(), shortType), ", "));
  os << '\n';
}

/// Siblings that are alike share a line.
void printTree(raw_ostream &os, const CompositeTree &tree, const std::string &indent) {
  using Kind = std::tuple<Attribute, Attribute, Attribute, uint32_t>;
  llvm::MapVector<Kind, std::pair<const CompositeNode *, int64_t>> groups;
  for (const CompositeNode &node : tree) {
    stablehlo::CompositeOp op = node.op;
    Kind kind(op.getNameAttr(), calleeName(op), op.getCompositeAttributes(), op.getVersion());
    ++groups.try_emplace(kind, &node, 0).first->second.second;
  }
  for (auto [node, count] : groups.values()) {
    bool isLast = node == groups.back().second.first;
    os << indent << (isLast ? "└─ " : "├─ ");
    printComposite(os, node->op, count);
    printTree(os, node->children, indent + (isLast ? "   " : "│  "));
  }
}

void writeTree(StringRef key, const CompositeTree &tree, json::OStream &json) {
  json.attributeArray(key, [&] {
    for (const CompositeNode &node : tree) {
      stablehlo::CompositeOp op = node.op;
      json.objectBegin();
      json.attribute("name", validText(op.getName()));
      json.attribute("version", op.getVersion());
      json.attributeBegin("attributes");
      writeJson(op.getCompositeAttributes(), json);
      json.attributeEnd();
      json.attribute("decomposition", validText(op.getDecomposition()));
      writeTree("children", node.children, json);
      json.objectEnd();
    }
  });
}

json::Value versionJson(std::optional<Version> version) {
  return version ? json::Value(version->toString()) : nullptr;
}

} // namespace

FailureOr<Summary> Summary::of(Buffer file, MLIRContext *context) {
  Summary summary;
  summary.form = formOf(file->getBuffer());
  summary.version = storedVersion(file->getBuffer());
  summary.module = readProgram(std::move(file), context);
  if (!summary.module)
    return failure();
  FailureOr<CompositeTree> composites = compositeTree(*summary.module);
  if (failed(composites))
    return failure();
  summary.composites = std::move(*composites);
  summary.opCounts = countOps(*summary.module);

  ScopedDiagnosticHandler keepReason(context, [&](Diagnostic &diagnostic) {
    if (summary.obstacle.empty())
      summary.obstacle = diagnostic.str();
  });
  summary.oldest = oldestTarget(*summary.module);
  return summary;
}

void Summary::print(raw_ostream &os) const {
  os << "Form: " << nameOf(form);
  if (version)
    os << " of version " << *version;
  os << "\nOldest version that can hold it: "
     << (oldest ? oldest->toString() : "none (" + printable(obstacle) + ")") << "\n";

  for (func::FuncOp function : rootFunctions(*module)) {
    os << "\nFunction @" << printable(function.getName()) << '\n';
    printValues(
        os, "input", function.getArgumentTypes(),
        [&](unsigned index) { return argumentName(function, index); }, function.getArgAttrsAttr());
    printValues(
        os, "output", function.getResultTypes(),
        [&](unsigned index) { return resultName(function, index); }, function.getResAttrsAttr());
  }
  printPlacements(*module, os);

  os << "\nOps: " << llvm::sum_of(llvm::make_second_range(opCounts), int64_t(0)) << '\n';
  for (auto [name, count] : opCounts)
    os << llvm::formatv("{0,7}  {1}\n", count, name);

  os << (composites.empty() ? "\nComposites: none\n" : "\nComposites:\n");
  printTree(os, composites, "");
}

void Summary::printJson(raw_ostream &os) const {
  json::OStream json(os);
  json.object([&] {
    json.attribute("form", nameOf(form));
    json.attribute("version", versionJson(version));
    json.attribute("oldest_version", versionJson(oldest));
    json.attributeArray("functions", [&] {
      for (func::FuncOp function : rootFunctions(*module))
        writeSignature(function, json);
    });
    writePlacements(*module, json);
    json.attributeObject("ops", [&] {
      for (auto [name, count] : opCounts)
        json.attribute(name, count);
    });
    writeTree("composites", composites, json);
  });
  os << '\n';
}

} // namespace hlokit
