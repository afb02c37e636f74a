#include "hlokit/backends/Profile.h"
#include "hlokit/portable/Forms.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

using namespace mlir;

namespace hlokit {
namespace {

/// The name and the text of each .mlir file in this folder.
constexpr std::pair<StringLiteral, StringLiteral> kShipped[] = {
#include "hlokit/backends/Shipped.inc"
};

/// Reads the fields of one dictionary, and reports the first fault.
class Fields {
public:
  Fields(Attribute attribute, function_ref<InFlightDiagnostic()> error)
      : dictionary(dyn_cast<DictionaryAttr>(attribute)), error(error) {
    if (!dictionary)
      reject("must be a dictionary, but is", attribute);
  }

  template <typename Kind>
  Kind get(StringRef key, StringRef kind) {
    known.push_back(key);
    Attribute given = dictionary ? dictionary.get(key) : nullptr;
    if (given && !isa<Kind>(given))
      reject("needs " + kind + " as '" + key + "', but has", given);
    return dyn_cast_if_present<Kind>(given);
  }

  template <typename Kind>
  SmallVector<Kind> list(StringRef key, StringRef kind) {
    auto given = get<ArrayAttr>(key, kind);
    if (given && !llvm::all_of(given, llvm::IsaPred<Kind>))
      reject("needs " + kind + " as '" + key + "', but has", given);
    return given && isValid ? llvm::to_vector(given.getAsRange<Kind>()) : SmallVector<Kind>();
  }

  StringRef compositeName(StringRef key) {
    auto name = get<StringAttr>(key, "a string");
    if (!name || !stablehlo::CompositeOp::isValidName(name))
      reject("needs a name such as \"acme.gelu\" as '" + key + "' in", dictionary);
    return name ? name.getValue() : "";
  }

  std::optional<int32_t> count(StringRef key) {
    auto given = get<IntegerAttr>(key, "an integer");
    if (given && (given.getValue().isNegative() || !given.getValue().isIntN(31)))
      reject("needs an integer that is not negative as '" + key + "', but has", given);
    return given ? std::optional<int32_t>(given.getValue().getLimitedValue()) : std::nullopt;
  }

  SmallVector<int64_t> permutation(StringRef key) {
    auto values = llvm::map_to_vector(list<IntegerAttr>(key, "a permutation"), [](IntegerAttr a) {
      return static_cast<int64_t>(a.getValue().getLimitedValue());
    });
    auto sorted = values;
    llvm::sort(sorted);
    if (!llvm::equal(sorted, llvm::seq<int64_t>(sorted.size())))
      reject("needs a permutation as '" + key + "', but has", dictionary.get(key));
    return values;
  }

  void reject(const Twine &message, Attribute culprit) {
    if (std::exchange(isValid, false))
      error() << message << " " << culprit;
  }

  LogicalResult finish() {
    for (NamedAttribute entry : dictionary ? dictionary.getValue() : ArrayRef<NamedAttribute>())
      if (!llvm::is_contained(known, entry.getName()))
        reject("may have " + llvm::join(known, ", ") + ", but has", entry.getName());
    return success(isValid);
  }

private:
  DictionaryAttr dictionary;
  function_ref<InFlightDiagnostic()> error;
  SmallVector<StringRef> known;
  bool isValid = true;
};

FailureOr<ProfileRule::Operand> readOperand(Attribute entry,
                                            function_ref<InFlightDiagnostic()> error) {
  Fields fields(entry, error);
  std::optional<int32_t> from = fields.count("from");
  if (!from)
    fields.reject("needs 'from' in the operand", entry);
  ProfileRule::Operand operand{from.value_or(0), fields.permutation("transpose"),
                               static_cast<bool>(fields.get<UnitAttr>("additive_mask", "no value")),
                               static_cast<bool>(fields.get<UnitAttr>("span_keys", "no value"))};
  HLOKIT_TRY(fields.finish());
  return operand;
}

ProfileRule::NamedValue readAttribute(NamedAttribute entry, Fields &fields) {
  using enum ProfileRule::NamedValue::Source;
  auto string = dyn_cast<StringAttr>(entry.getValue());
  StringRef text = string ? string.getValue() : "";
  if (!text.consume_front("$"))
    return {entry.getName(), Literal, entry.getValue()};
  if (!text.contains('('))
    return {entry.getName(), Copy, StringAttr::get(string.getContext(), text)};
  auto [function, argument] = text.split('(');
  unsigned operand = 0;
  if ((function != "shape" && function != "last_axis") || !argument.consume_back(")") ||
      argument.getAsInteger(10, operand))
    fields.reject("may use $attribute, $shape(N) and $last_axis(N), but has", string);
  return {entry.getName(), function == "shape" ? Shape : LastAxis, nullptr, operand};
}

FailureOr<ProfileRule> readRule(Attribute entry, function_ref<InFlightDiagnostic()> error) {
  Fields fields(entry, error);
  ProfileRule rule;
  rule.from = fields.compositeName("from");
  rule.name = fields.compositeName("name");
  rule.version = fields.count("version").value_or(0);
  rule.when = fields.get<DictionaryAttr>("when", "a dictionary");
  llvm::append_range(rule.unless, fields.list<StringAttr>("unless", "a list of strings"));
  for (StringAttr name : fields.list<StringAttr>("requires", "a list of strings")) {
    ArrayRef<ProfileRule::Requirement> known = ProfileRule::knownRequirements();
    auto names = llvm::map_range(known, [](auto &requirement) { return requirement.name; });
    size_t index = llvm::find(names, name.getValue()) - names.begin();
    if (index < known.size())
      rule.requirements.push_back(&known[index]);
    else
      fields.reject("may require " + llvm::join(names, ", ") + ", but requires", name);
  }
  if (auto attributes = fields.get<DictionaryAttr>("attributes", "a dictionary"))
    for (NamedAttribute attribute : attributes)
      rule.attributes.push_back(readAttribute(attribute, fields));
  rule.resultTranspose = fields.permutation("result_transpose");
  auto operands = fields.get<ArrayAttr>("operands", "a list");
  HLOKIT_TRY(fields.finish());
  if (!operands)
    return rule;
  rule.operands.emplace();
  for (Attribute listed : operands) {
    FailureOr<ProfileRule::Operand> operand = readOperand(listed, error);
    HLOKIT_TRY(operand);
    if (llvm::any_of(*rule.operands, [&](auto &other) { return other.from == operand->from; }))
      return error() << "lists operand " << operand->from << " twice";
    rule.operands->push_back(*operand);
  }
  return rule;
}

OwningOpRef<ModuleOp> openProfile(StringRef nameOrPath, MLIRContext *context) {
  for (auto [name, text] : kShipped)
    if (name == nameOrPath)
      return parseSourceString<ModuleOp>(text, context, name);
  if (llvm::sys::fs::exists(nameOrPath))
    return loadProgram(nameOrPath, context);
  emitError(UnknownLoc::get(context), "the profile '")
      << nameOrPath << "' is neither a file nor one of "
      << llvm::join(llvm::make_first_range(kShipped), ", ");
  return nullptr;
}

} // namespace

FailureOr<BackEndProfile> loadProfile(StringRef nameOrPath, MLIRContext *context) {
  OwningOpRef<ModuleOp> file = openProfile(nameOrPath, context);
  if (!file)
    return failure();
  auto rules = (*file)->getAttrOfType<ArrayAttr>("hlokit.profile");
  if (!rules)
    return emitError(file->getLoc(), "a profile is a module with a list of rules as its attribute "
                                     "'hlokit.profile'");
  BackEndProfile profile;
  for (Attribute entry : rules) {
    FailureOr<ProfileRule> rule = readRule(entry, [&] {
      return emitError(file->getLoc(), "rule ") << profile.size() + 1 << " of the profile ";
    });
    HLOKIT_TRY(rule);
    profile.push_back(*rule);
  }
  for (const ProfileRule &rule : profile)
    if (llvm::any_of(profile, [&](const ProfileRule &other) { return other.from == rule.name; }))
      return emitError(file->getLoc(), "the profile both makes and rewrites '") << rule.name << "'";
  return profile;
}

} // namespace hlokit
