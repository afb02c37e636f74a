#include "hlokit/backends/read/Fields.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace hlokit::profiles {
namespace {

FailureOr<ProfileRule::Operand> readOperand(Attribute entry, ErrorStart error) {
  Fields fields(entry, error);
  std::optional<int32_t> from = fields.count("from");
  if (!from)
    fields.reject("needs 'from' in the operand", entry);
  ProfileRule::Operand operand{
      from.value_or(0),          fields.flag("additive_mask"),  fields.flag("span_keys"),
      fields.computed("clamp"),  fields.elementType("convert"), fields.permutation("transpose"),
      fields.computed("reshape")};
  HLOKIT_TRY(fields.finish());
  return operand;
}

ProfileRule::NamedValue readAttribute(NamedAttribute entry, Fields &fields) {
  auto string = dyn_cast<StringAttr>(entry.getValue());
  StringRef text = string ? string.getValue() : "";
  if (!text.consume_front("$"))
    return {.name = entry.getName(), .literal = entry.getValue()};
  if (!text.contains('('))
    return {.name = entry.getName(), .copied = StringAttr::get(string.getContext(), text)};
  return {.name = entry.getName(), .computed = fields.parseComputed(string)};
}

ProfileRule::Form readForm(Fields &fields) {
  using enum ProfileRule::Form;
  auto place = fields.get<StringAttr>("custom_call", "a string");
  if (!place)
    return Composite;
  if (place != "backend_config" && place != "frontend_attributes")
    fields.reject(R"(needs "backend_config" or "frontend_attributes" as 'custom_call', but has)",
                  place);
  return place == "backend_config" ? CallWithConfig : CallWithFrontendAttributes;
}

FailureOr<ProfileRule> readRule(Attribute entry, ErrorStart error) {
  Fields fields(entry, error);
  ProfileRule rule;
  static_cast<CompositeFilter &>(rule) = readFilter(fields);
  rule.form = readForm(fields);
  bool isComposite = rule.form == ProfileRule::Form::Composite;
  rule.name = isComposite ? fields.compositeName("name") : fields.text("name");
  if (rule.name.empty())
    fields.reject("needs the custom call's target as 'name' in", entry);
  rule.version = fields.count("version").value_or(0);
  rule.isUnshared = fields.flag("unshared");
  if (auto attributes = fields.get<DictionaryAttr>("attributes", "a dictionary"))
    for (NamedAttribute attribute : attributes)
      rule.attributes.push_back(readAttribute(attribute, fields));
  rule.resultTranspose = fields.permutation("result_transpose");
  rule.resultReshape = fields.computed("result_reshape");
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

} // namespace

CompositeFilter readFilter(Fields &fields) {
  CompositeFilter filter{fields.text("from"),
                         fields.get<DictionaryAttr>("when", "a dictionary"),
                         fields.texts("unless"),
                         {}};
  if (!filter.from.ends_with("*"))
    fields.compositeName("from");
  const auto &named = CompositeFilter::namedRequirements();
  for (StringAttr name : fields.list<StringAttr>("requires", "a list of strings")) {
    if (named.contains(name))
      filter.requirements.push_back(named.lookup(name));
    else if (!name.getValue().starts_with("$"))
      fields.reject("may require " + llvm::join(llvm::make_first_range(named), ", ") +
                        " or a $(condition), but requires",
                    name);
    else if (std::optional<Computed> condition = fields.parseComputed(name))
      filter.requirements.push_back(
          {"it needs " + condition->text,
           [test = *condition](stablehlo::CompositeOp op) { return test.holds(op); }});
  }
  return filter;
}

FailureOr<ProfileRules> readRules(ArrayAttr list, Location location, StringRef place) {
  ProfileRules rules;
  for (Attribute entry : list ? list.getValue() : ArrayRef<Attribute>()) {
    FailureOr<ProfileRule> rule = readRule(entry, [&] {
      return emitError(location, "rule ") << rules.size() + 1 << " of " << place << " ";
    });
    HLOKIT_TRY(rule);
    rules.push_back(*rule);
  }
  return rules;
}

} // namespace hlokit::profiles
