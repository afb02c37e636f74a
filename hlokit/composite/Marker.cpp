#include "hlokit/composite/Marker.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

#include <map>

using namespace mlir;
namespace json = llvm::json;

namespace hlokit {
namespace {

/// Leaves room for the module around the attributes within the limit on the nesting of a file.
constexpr int maxJsonDepth = 100;

/// The same JSON with no negative numbers, or nothing if it nests too deep to parse. LLVM's reader
/// tells 2 from 2.0 but not -2 from -2.0, so this twin says which numbers are integers.
std::optional<std::string> withoutSigns(StringRef text) {
  std::string twin = text.str();
  int depth = 0;
  bool inString = false;
  for (size_t i = 0; i < text.size(); ++i) {
    char c = text[i];
    if (c == '"')
      inString = !inString;
    else if (inString)
      i += c == '\\';
    else if (c == '-' && i > 0 && llvm::toLower(text[i - 1]) != 'e')
      twin[i] = ' ';
    else if (c == ']' || c == '}')
      --depth;
    else if ((c == '[' || c == '{') && ++depth > maxJsonDepth)
      return std::nullopt;
  }
  return twin;
}

/// Null if the value has no such form.
Attribute toAttribute(Builder &builder, const json::Value &value, const json::Value &twin) {
  if (std::optional<bool> flag = value.getAsBoolean())
    return builder.getBoolAttr(*flag);
  if (std::optional<StringRef> text = value.getAsString())
    return builder.getStringAttr(*text);
  if (twin.getAsUINT64())
    return value.getAsInteger() ? builder.getI64IntegerAttr(*value.getAsInteger()) : nullptr;
  if (std::optional<double> number = value.getAsNumber())
    return builder.getF32FloatAttr(*number);

  if (const json::Object *object = value.getAsObject()) {
    SmallVector<NamedAttribute> entries;
    for (const auto &[key, entry] : *object) {
      if (entry.getAsNull())
        continue;
      Attribute converted = toAttribute(builder, entry, *twin.getAsObject()->get(key));
      if (!converted || StringRef(key).empty())
        return nullptr;
      entries.push_back(builder.getNamedAttr(key, converted));
    }
    return builder.getDictionaryAttr(entries);
  }

  if (!value.getAsArray())
    return nullptr;
  SmallVector<Attribute> items;
  for (auto [item, twinItem] : llvm::zip(*value.getAsArray(), *twin.getAsArray()))
    if (!items.emplace_back(toAttribute(builder, item, twinItem)))
      return nullptr;
  auto numberType = [](Attribute item) {
    return isa<IntegerAttr, FloatAttr>(item) ? cast<TypedAttr>(item).getType() : Type();
  };
  if (items.empty() || !numberType(items[0]) ||
      !llvm::all_equal(llvm::map_range(items, numberType)))
    return builder.getArrayAttr(items);
  return DenseElementsAttr::get(RankedTensorType::get(items.size(), numberType(items[0])), items);
}

struct Group {
  CompositeInfo info;
  std::map<int64_t, Operation *> inputs, outputs;
  Operation *first;
};

LogicalResult errorAcrossBlocks(const Boundary &boundary, Operation *one, Operation *other) {
  InFlightDiagnostic error = boundary.error(one->getLoc()) << "has markers in different blocks";
  error.attachNote(other->getLoc()) << "another of them is here";
  return error;
}

} // namespace

FailureOr<Marker> readMarker(Operation *op) {
  auto config = op->getAttrOfType<StringAttr>("backend_config");
  if (!config)
    return emitError(op->getLoc(), "a marker needs a JSON string as its backend_config");
  auto error = [&] {
    return emitError(op->getLoc(), "the marker ") << config.getValue().take_front(200) << " ";
  };
  if (op->getNumOperands() != 1 || op->getResultTypes() != op->getOperandTypes())
    return error() << "needs one operand, and one result of the same type";

  std::optional<std::string> twinText = withoutSigns(config);
  if (!twinText)
    return error() << "nests deeper than the limit of " << maxJsonDepth;
  llvm::Expected<json::Value> parsed = json::parse(config.getValue());
  if (!parsed)
    return error() << "is not valid JSON: " << toString(parsed.takeError());
  const json::Object *fields = parsed->getAsObject();
  if (!fields)
    return error() << "is not a JSON object";

  std::optional<StringRef> name = fields->getString("name"), id = fields->getString("id");
  std::optional<int64_t> position = fields->getInteger("pos"), idNumber = fields->getInteger("id");
  std::optional<bool> isInput = fields->getBoolean("is_input");
  if (!name)
    return error() << "needs a string as its \"name\"";
  if (!stablehlo::CompositeOp::isValidName(*name))
    return error()
           << "needs a name of words that dots join, the first a namespace, as in 'acme.gelu'";
  if (!id && !idNumber)
    return error() << "needs a string or an integer as its \"id\"";
  if (!position || *position < 0)
    return error() << "needs an integer that is not negative as its \"pos\"";
  if (!isInput)
    return error() << "needs true or false as its \"is_input\"";
  Marker marker{op, id ? id->str() : std::to_string(*idNumber), *position, *isInput, {name->str()}};

  if (const json::Value *version = fields->get("version"); version && !version->getAsNull()) {
    if (!version->getAsInteger() || !llvm::isUInt<31>(*version->getAsInteger()))
      return error() << "needs a 32-bit integer that is not negative as its \"version\"";
    marker.info.version = *version->getAsInteger();
  }
  if (const json::Value *attr = fields->get("attr"); attr && !attr->getAsNull() && !*isInput) {
    llvm::Expected<json::Value> twin = json::parse(*twinText);
    if (!twin)
      return error() << "is not valid JSON: " << toString(twin.takeError());
    Builder builder(op);
    auto attributes = dyn_cast_if_present<DictionaryAttr>(
        toAttribute(builder, *attr, *twin->getAsObject()->get("attr")));
    if (!attributes)
      return error() << "needs an object as its \"attr\", with no empty key, no null in a list and "
                        "no integer beyond 64 bits";
    marker.info.attributes = attributes;
  }
  return marker;
}

InFlightDiagnostic Boundary::error(Location location) const {
  return emitError(location, "boundary '") << info.name << "' ";
}

FailureOr<std::vector<Boundary>> findBoundaries(ModuleOp module) {
  using Key = std::pair<std::string, std::string>;
  std::vector<std::pair<Key, Group>> groups;
  for (func::FuncOp function : module.getOps<func::FuncOp>()) {
    std::map<Key, size_t> open;
    WalkResult walked = function.walk([&](Operation *op) {
      if (!isMarker(op))
        return WalkResult::advance();
      FailureOr<Marker> marker = readMarker(op);
      if (failed(marker))
        return WalkResult::interrupt();
      auto side = marker->isInput ? &Group::inputs : &Group::outputs;
      auto [entry, isNew] = open.try_emplace({marker->info.name, marker->id});
      if (isNew || (groups[entry->second].second.*side).contains(marker->position)) {
        entry->second = groups.size();
        groups.push_back({entry->first, {{marker->info.name}, {}, {}, op}});
      }
      Group &group = groups[entry->second].second;
      (group.*side)[marker->position] = op;
      for (NamedAttribute attribute : marker->info.attributes)
        group.info.attributes.set(attribute.getName(), attribute.getValue());
      group.info.version = std::max(group.info.version, marker->info.version);
      return WalkResult::advance();
    });
    if (walked.wasInterrupted())
      return failure();
  }

  std::vector<Boundary> boundaries;
  std::map<Key, Operation *> onlyInputs, onlyOutputs;
  for (auto &[key, group] : groups) {
    Boundary &boundary = boundaries.emplace_back(Boundary{std::move(group.info), {}, {}});
    for (auto [markers, side] :
         {std::pair(&group.inputs, &boundary.inputs), std::pair(&group.outputs, &boundary.outputs)})
      for (auto [position, op] : *markers) {
        if (op->getBlock() != group.first->getBlock())
          return errorAcrossBlocks(boundary, op, group.first);
        boundary.hasGap |= position != side->size();
        side->push_back(op);
      }
    // The halves of a boundary that starts in one function and ends in another.
    if (group.outputs.empty())
      onlyInputs[key] = group.first;
    if (group.inputs.empty())
      onlyOutputs[key] = group.first;
    if (onlyInputs.contains(key) && onlyOutputs.contains(key))
      return errorAcrossBlocks(boundary, onlyOutputs[key], onlyInputs[key]);
  }
  return boundaries;
}

} // namespace hlokit
