#include "hlokit/backends/expand/Expansions.h"
#include "hlokit/backends/read/Fields.h"
#include "hlokit/portable/Forms.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

using namespace mlir;
using namespace hlokit::profiles;

namespace hlokit {
namespace {

/// The name and the text of each file in the folder `profiles`.
constexpr std::pair<StringLiteral, StringLiteral> kShipped[] = {
#include "hlokit/backends/Shipped.inc"
};

constexpr StringLiteral kRulesAttribute = "hlokit.profile", kTargetAttribute = "hlokit.target";

bool isShipped(StringRef name) {
  return llvm::is_contained(llvm::make_first_range(kShipped), name);
}

OwningOpRef<ModuleOp> openProfile(StringRef nameOrPath, MLIRContext *context) {
  for (auto [name, text] : kShipped)
    if (name == nameOrPath)
      return parseSourceString<ModuleOp>(text, context, name);
  if (llvm::sys::fs::exists(nameOrPath))
    return loadProgram(nameOrPath, context);
  emitError(UnknownLoc::get(context), "the profile '")
      << nameOrPath << "' is neither a file nor one of " << shippedProfiles();
  return nullptr;
}

LogicalResult readKeeps(Fields &fields, Target &target, ErrorStart error) {
  std::vector<CompositeFilter> keeps;
  for (Attribute entry : fields.list<Attribute>("keeps", "a list")) {
    Fields own(isa<StringAttr>(entry) ? DictionaryAttr::get(entry.getContext(), {{"from", entry}})
                                      : entry,
               error);
    keeps.push_back(readFilter(own));
    HLOKIT_TRY(own.finish());
  }
  target.keeps.insert(target.keeps.begin(), keeps.begin(), keeps.end());
  return success();
}

LogicalResult readWidenings(Fields &fields, Target &target, ErrorStart error) {
  for (Attribute entry : fields.list<Attribute>("widen", "a list")) {
    Fields own(entry, error);
    target.widenings.push_back({own.texts("ops"), own.elementTypes("from"), own.elementType("to")});
    if (!target.widenings.back().to)
      own.reject("needs 'to' in", entry);
    HLOKIT_TRY(own.finish());
  }
  return success();
}

/// Lists add to what `target` has from the profile that this one extends.
LogicalResult readTarget(Fields &fields, Target &target, ErrorStart error) {
  for (auto [key, text] : {std::pair("version", &target.version),
                           {"engine", &target.engine},
                           {"suffix", &target.suffix},
                           {"platform", &target.platform}})
    if (StringRef given = fields.text(key); !given.empty())
      *text = given;
  target.needsStaticShapes |= fields.flag("static_shapes");
  target.keepsShardings |= fields.flag("shardings");
  target.narrowFloats.append(fields.elementTypes("narrow_floats"));
  target.narrowPorts.append(fields.elementTypes("narrow_ports"));
  if (SmallVector<int64_t> bits = fields.integers("weight_bits", "a list"); !bits.empty())
    target.weightBits = bits;
  target.expansions.append(fields.texts("expand"));
  HLOKIT_TRY(readKeeps(fields, target, error));
  HLOKIT_TRY(readWidenings(fields, target, error));
  HLOKIT_TRY(fields.finish());

  if (!target.version.empty() && failed(Version::fromString(target.version)))
    return error() << "needs X.Y.Z as 'version', but has " << target.version;
  if (!llvm::all_of(target.narrowFloats, [](Type t) { return isa<Float16Type, BFloat16Type>(t); }))
    return error() << "may have f16 and bf16 in 'narrow_floats'";
  if (!llvm::all_of(target.weightBits, [](int64_t bits) { return bits == 4 || bits == 8; }))
    return error() << "may have 4 and 8 in 'weight_bits'";
  for (StringRef name : target.expansions)
    if (!llvm::is_contained(targets::expansionNames(), name))
      return error() << "may expand " << llvm::join(targets::expansionNames(), ", ") << ", but has "
                     << name;
  return success();
}

/// Puts `own` first, and drops the inherited rules for the composites in `except`.
void inherit(ProfileRules &rules, const ProfileRules &own, ArrayRef<StringRef> except) {
  llvm::erase_if(rules, [&](ProfileRule &rule) { return llvm::is_contained(except, rule.from); });
  rules.insert(rules.begin(), own.begin(), own.end());
}

} // namespace

FailureOr<BackEndProfile> loadProfile(StringRef nameOrPath, MLIRContext *context) {
  OwningOpRef<ModuleOp> file = openProfile(nameOrPath, context);
  if (!file)
    return failure();
  Location location = file->getLoc();
  Attribute listed = (*file)->getAttr(kRulesAttribute), target = (*file)->getAttr(kTargetAttribute);
  if (listed ? !isa<ArrayAttr>(listed) : !target)
    return emitError(location, "a profile is a module with a list of rules as its attribute '")
           << kRulesAttribute << "'";
  auto error = [&] { return emitError(location, "the profile's target "); };
  Fields fields(target ? target : DictionaryAttr::get(context), error);

  StringRef base = fields.text("extends");
  if (!base.empty() && !isShipped(base))
    return error() << "may extend one of " << shippedProfiles() << ", but extends " << base;
  FailureOr<BackEndProfile> profile = base.empty() ? BackEndProfile() : loadProfile(base, context);
  HLOKIT_TRY(profile);
  auto rules = readRules(cast_if_present<ArrayAttr>(listed), location, "the profile");
  HLOKIT_TRY(rules);
  auto targetRules = readRules(fields.get<ArrayAttr>("rules", "a list"), location, "the target");
  HLOKIT_TRY(targetRules);
  SmallVector<StringRef> except = fields.texts("except");
  inherit(profile->rules, *rules, except);
  inherit(profile->targetRules, *targetRules, except);
  HLOKIT_TRY(readTarget(fields, profile->target, error));

  auto all = llvm::concat<const ProfileRule>(profile->rules, profile->targetRules);
  for (const ProfileRule &rule : all)
    if (llvm::any_of(all, [&](const ProfileRule &other) { return other.from == rule.name; }))
      return emitError(location, "the profile both makes and rewrites '") << rule.name << "'";
  return profile;
}

std::string shippedProfiles() {
  auto names = llvm::to_vector(llvm::make_first_range(kShipped));
  llvm::sort(names);
  return llvm::join(names, ", ");
}

llvm::MapVector<StringRef, Target> shippedEngines(MLIRContext *context) {
  llvm::MapVector<StringRef, Target> engines;
  for (StringRef name : llvm::make_first_range(kShipped))
    if (Target target = loadProfile(name, context).value_or(BackEndProfile()).target;
        target.engine == name)
      engines[name] = target;
  return engines;
}

} // namespace hlokit
