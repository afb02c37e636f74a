// The text and the checks of a rule such as `([i, k], [k, j])->([i, j]) {i=2, j=3, k=4}`.

#include "hlokit/sdy/Families.h"
#include "hlokit/sdy/Lists.h"

namespace mlir::sdy {
namespace {

constexpr int64_t kLastLetter = 'z' - 'i';
constexpr StringLiteral kFactorKinds[] = {"reduction", "need_replication", "permutation",
                                          "blocked_propagation"};

std::array<ArrayRef<int64_t>, 4> factorsByKind(OpShardingRuleAttr rule) {
  return {rule.getReductionFactors(), rule.getNeedReplicationFactors(),
          rule.getPermutationFactors(), rule.getBlockedPropagationFactors()};
}

/// Factors are named i to z, and then z_1, z_2 and so on.
std::string factorName(int64_t factor) {
  assert(factor >= 0 && "no parser or decoder gives a negative factor");
  return factor <= kLastLetter ? std::string(1, 'i' + factor)
                               : "z_" + std::to_string(factor - kLastLetter);
}

/// One word, such as `ijz_2`.
ParseResult parseFactors(AsmParser &parser, SmallVectorImpl<int64_t> &factors) {
  SMLoc start = parser.getCurrentLocation();
  StringRef word;
  HLOKIT_TRY(parser.parseKeyword(&word));
  for (StringRef rest = word; !rest.empty();) {
    if (uint32_t number; rest.consume_front("z_")) {
      if (rest.starts_with("0") || rest.consumeInteger(10, number))
        return parser.emitError(start, "expected a positive number after 'z_' in '") << word << "'";
      factors.push_back(kLastLetter + number);
    } else if (rest.front() >= 'i' && rest.front() <= 'z') {
      factors.push_back(rest.front() - 'i');
      rest = rest.drop_front();
    } else {
      return parser.emitError(start, "factors are named i to z, and then z_1 and so on, unlike '")
             << word << "'";
    }
  }
  return success();
}

ParseResult parseFactorSize(AsmParser &parser, SmallVectorImpl<int64_t> &sizes) {
  std::string name = factorName(sizes.size());
  return failure(parser.parseKeyword(name, ", since sizes are listed in the order of the names") ||
                 parser.parseEqual() || parser.parseInteger(sizes.emplace_back()));
}

/// Notes in `used` which factors these values have.
LogicalResult checkMappings(const Rules &rules, StringRef kind, TypeRange types,
                            ArrayRef<TensorMappingAttr> mappings, ArrayRef<int64_t> sizes,
                            llvm::BitVector &used) {
  if (types.empty() || types.size() != mappings.size())
    return rules.broken("", "has ", types.size(), " ", kind, "(s) and a sharding rule for ",
                        mappings.size(), ", but needs as many and at least one");
  for (size_t index = 0; index < types.size(); ++index) {
    auto refuse = [&](const auto &...parts) {
      return rules.broken("", "the sharding rule for ", kind, " #", index, parts...);
    };
    auto type = dyn_cast<ShapedType>(types[index]);
    ArrayRef<DimMappingAttr> dimensions = mappings[index].getDimMappings();
    if (!type || !type.hasStaticShape() || type.getRank() != dimensions.size())
      return refuse(" needs ", dimensions.size(), " static dimension(s), but the type is ",
                    types[index]);
    llvm::SmallDenseSet<int64_t, 8> own;
    for (DimMappingAttr dimension : dimensions) {
      ArrayRef<int64_t> factors = dimension.getFactorIndices();
      if (factors.empty())
        return refuse(" has a dimension without a factor");
      for (int64_t factor : factors) {
        if (factor >= sizes.size())
          return refuse(" has the factor ", factorName(factor), ", which has no size");
        if (!own.insert(factor).second)
          return refuse(" has the factor ", factorName(factor), " twice");
        if (sizes[factor] == 1 && factors.size() > 1)
          return refuse(" has the factor ", factorName(factor), " of size 1 beside others");
        used.set(factor);
      }
    }
  }
  return success();
}

} // namespace

Attribute DimMappingAttr::parse(AsmParser &parser, Type) {
  SmallVector<int64_t> factors;
  return parseFactors(parser, factors) ? nullptr : get(parser.getContext(), factors);
}

void DimMappingAttr::print(AsmPrinter &printer) const {
  for (int64_t factor : getFactorIndices())
    printer << factorName(factor);
}

Attribute TensorMappingAttr::parse(AsmParser &parser, Type) {
  return parseListAttribute<TensorMappingAttr, DimMappingAttr>(parser, Brackets::Square);
}

void TensorMappingAttr::print(AsmPrinter &printer) const {
  printList(printer, "[]", getDimMappings());
}

Attribute OpShardingRuleAttr::parse(AsmParser &parser, Type) {
  SmallVector<TensorMappingAttr> operands, results;
  SmallVector<int64_t> sizes, byKind[std::size(kFactorKinds)];
  if (parser.parseLess() || parseList(parser, Brackets::Paren, operands) || parser.parseArrow() ||
      parseList(parser, Brackets::Paren, results) ||
      parser.parseCommaSeparatedList(Brackets::OptionalBraces,
                                     [&] { return parseFactorSize(parser, sizes); }))
    return {};
  for (auto [kind, factors] : llvm::zip(kFactorKinds, byKind))
    if (succeeded(parser.parseOptionalKeyword(kind)) &&
        (parser.parseEqual() || parser.parseCommaSeparatedList(Brackets::OptionalBraces, [&] {
          return parseFactors(parser, factors);
        })))
      return {};
  bool isCustom = succeeded(parser.parseOptionalComma());
  if ((isCustom && parser.parseKeyword("custom")) || parser.parseGreater())
    return {};
  return get(parser.getContext(), sizes, operands, results, byKind[0], byKind[1], byKind[2],
             byKind[3], isCustom);
}

void OpShardingRuleAttr::print(AsmPrinter &printer) const {
  printList(printer << '<', "()", getOperandMappings());
  printList(printer << "->", "()", getResultMappings());
  for (auto [factor, size] : llvm::enumerate(getFactorSizes()))
    printer << (factor ? ", " : " {") << factorName(factor) << '=' << size;
  if (!getFactorSizes().empty())
    printer << '}';
  for (auto [kind, factors] : llvm::zip(kFactorKinds, factorsByKind(*this)))
    if (!factors.empty())
      printer << ' ' << kind << "={" << llvm::join(llvm::map_to_vector(factors, factorName), ", ")
              << '}';
  printer << (getIsCustomRule() ? ", custom>" : ">");
}

LogicalResult verifyRule(Operation *op, OpShardingRuleAttr rule) {
  Rules rules(op);
  ArrayRef<int64_t> sizes = rule.getFactorSizes();
  llvm::BitVector inResults(sizes.size()), hasKind(sizes.size());
  HLOKIT_TRY(checkMappings(rules, "result", op->getResultTypes(), rule.getResultMappings(), sizes,
                           inResults));
  llvm::BitVector used = inResults;
  HLOKIT_TRY(checkMappings(rules, "operand", op->getOperandTypes(), rule.getOperandMappings(),
                           sizes, used));
  auto refuse = [&](int64_t factor, const auto &...parts) {
    return rules.broken("", "the factor ", factorName(factor), " of the sharding rule ", parts...);
  };
  if (!used.all())
    return refuse(used.find_first_unset(), "is in no operand or result");

  for (auto [kind, factors] : llvm::zip(kFactorKinds, factorsByKind(rule))) {
    int64_t last = -1;
    for (int64_t factor : factors) {
      if (factor >= sizes.size())
        return refuse(factor, "has no size");
      if (factor <= std::exchange(last, factor))
        return refuse(factor, "is repeated or out of order in ", kind);
      if (kind == "reduction" && inResults[factor])
        return refuse(factor, "is reduced, and so cannot be in a result");
      // A factor of any kind may also be blocked.
      if (kind != "blocked_propagation" && hasKind[factor])
        return refuse(factor, "is of two kinds");
      hasKind.set(factor);
    }
  }
  return success();
}

} // namespace mlir::sdy
