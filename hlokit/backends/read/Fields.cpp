#include "hlokit/backends/read/Fields.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::profiles {

Fields::Fields(Attribute attribute, ErrorStart error)
    : dictionary(dyn_cast<DictionaryAttr>(attribute)), error(error) {
  if (!dictionary)
    reject("must be a dictionary, but is", attribute);
}

StringRef Fields::text(StringRef key) {
  auto given = get<StringAttr>(key, "a string");
  return given ? given.getValue() : "";
}

SmallVector<StringRef> Fields::texts(StringRef key) {
  return llvm::to_vector_of<StringRef>(list<StringAttr>(key, "a list of strings"));
}

StringRef Fields::compositeName(StringRef key) {
  StringRef name = text(key);
  if (!CompositeOp::isValidName(name))
    reject("needs a name such as \"acme.gelu\" as '" + key + "' in", dictionary);
  return name;
}

std::optional<int32_t> Fields::count(StringRef key) {
  auto given = get<IntegerAttr>(key, "an integer");
  if (given && (given.getValue().isNegative() || !given.getValue().isIntN(31)))
    reject("needs an integer that is not negative as '" + key + "', but has", given);
  return given ? std::optional<int32_t>(given.getValue().getLimitedValue()) : std::nullopt;
}

SmallVector<int64_t> Fields::integers(StringRef key, StringRef kind) {
  return llvm::map_to_vector(list<IntegerAttr>(key, kind), [](IntegerAttr each) {
    return static_cast<int64_t>(each.getValue().getLimitedValue());
  });
}

SmallVector<int64_t> Fields::permutation(StringRef key) {
  SmallVector<int64_t> values = integers(key, "a permutation"), sorted = values;
  llvm::sort(sorted);
  if (!llvm::equal(sorted, llvm::seq<int64_t>(sorted.size())))
    reject("needs a permutation as '" + key + "', but has", dictionary.get(key));
  return values;
}

Type Fields::checkedElement(TypeAttr type) {
  if (type && !(type.getValue().isIntOrFloat() && elementKind(type.getValue())))
    reject("needs a type such as i32 or f32, but has", type);
  return type ? type.getValue() : nullptr;
}

Type Fields::elementType(StringRef key) { return checkedElement(get<TypeAttr>(key, "a type")); }

SmallVector<Type> Fields::elementTypes(StringRef key) {
  return llvm::map_to_vector(list<TypeAttr>(key, "a list of types"),
                             [&](TypeAttr type) { return checkedElement(type); });
}

std::optional<Computed> Fields::computed(StringRef key) {
  auto given = get<StringAttr>(key, "a string");
  return given ? parseComputed(given) : std::nullopt;
}

std::optional<Computed> Fields::parseComputed(StringAttr string) {
  StringRef source = string;
  llvm::Expected<Computed> parsed = source.consume_front("$")
                                        ? Computed::parse(source)
                                        : llvm::createStringError("it does not start with $");
  if (parsed)
    return std::move(*parsed);
  reject("may use $attribute and $(expression), but " + toString(parsed.takeError()) + " in",
         string);
  return std::nullopt;
}

void Fields::reject(const Twine &message, Attribute culprit) {
  if (std::exchange(isValid, false))
    error() << message << " " << culprit;
}

LogicalResult Fields::finish() {
  for (NamedAttribute entry : dictionary ? dictionary.getValue() : ArrayRef<NamedAttribute>())
    if (!llvm::is_contained(known, entry.getName()))
      reject("may have " + llvm::join(known, ", ") + ", but has", entry.getName());
  return success(isValid);
}

} // namespace hlokit::profiles
