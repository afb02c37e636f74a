#include "hlokit/raising/attention/EmptyRows.h"

#include "hlokit/rewrite/Builder.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::raising {
namespace {

bool isNumber(const Term *term, double number) {
  return term->kind == Kind::Constant && term->constant == number;
}

/// `c` of a condition that is `any(c)` or `not all(not c)` over the keys.
std::optional<Condition> forAnyKey(Formula &formula, Condition condition) {
  Term *term = condition.term;
  auto reduce = dyn_cast_if_present<ReduceOp>(term->op);
  if (!reduce || term->kind != (condition.isNegated ? Kind::Smallest : Kind::Largest) ||
      reduce.getDimensions().size() != 1 ||
      constantOf(reduce.getInitValues()[0]) != double(condition.isNegated))
    return std::nullopt;
  Index index = term->index;
  index.insert(index.begin() + reduce.getDimensions()[0], formula.rowAxes);
  Value input = reduce.getInputs()[0];
  if (!llvm::equal(formula.axes.shape(index), shapeOf(input)))
    return std::nullopt;
  return simplified(formula, {formula.lift({input, index}), condition.isNegated});
}

/// Whether the condition is `logits != -infinity`.
bool isAboveInfinity(Formula &formula, Condition condition, Term *logits) {
  Term *term = condition.term;
  if (term->kind != Kind::Compare || formula.open(term).empty() ||
      cast<CompareOp>(term->op).getComparisonDirection() !=
          (condition.isNegated ? ComparisonDirection::EQ : ComparisonDirection::NE))
    return false;
  unsigned side = isNumber(term->operands[0], -INFINITY);
  return isNumber(term->operands[1 - side], -INFINITY) &&
         formula.beforeAllWidening(term->operands[side]) == formula.beforeAllWidening(logits);
}

} // namespace

Term *EmptyRowGuard::guardedBy(Formula &formula, Term *term) {
  if (term->kind != Kind::Select || formula.open(term).empty())
    return nullptr;
  if (isNumber(term->operands[2], 0))
    return term->operands[1];
  return isNumber(term->operands[1], 0) ? term->operands[2] : nullptr;
}

std::optional<EmptyRowGuard> EmptyRowGuard::match(Formula &formula, Term *select,
                                                  const Scores &scores, Term *logits) {
  auto isMask = [&](Condition condition) {
    return scores.masks.size() == 1 && scores.masks[0] == condition;
  };
  Condition keeps = simplified(formula, {select->operands[0], !isNumber(select->operands[2], 0)});
  if (isMask(keeps) && scores.hidesFully())
    return EmptyRowGuard{select, KeyIsSeen};
  std::optional<Condition> each = forAnyKey(formula, keeps);
  if (each && isMask(*each))
    return EmptyRowGuard{select, AnyKeyIsSeen};
  if (each && isAboveInfinity(formula, *each, logits))
    return EmptyRowGuard{select, AnyScoreIsAboveInfinity};
  return std::nullopt;
}

bool EmptyRowGuard::isAttribute(const Scores &scores) const {
  return test == AnyScoreIsAboveInfinity ||
         (!scores.masks.empty() && !scores.hasBias() && scores.maskedScore == -INFINITY);
}

Value keepRowsThatSee(TermWriter &writer, const Axes &axes, const Placed &x, const Placed &seen,
                      ArrayRef<Axis> keys) {
  Placed rows{seen.value, {}};
  SmallVector<int64_t> along;
  for (auto [number, dimension] : llvm::enumerate(seen.index))
    if (axes.within(dimension, keys).empty())
      rows.index.push_back(dimension);
    else
      along.push_back(number);

  Value zeros = writer.constant(getElementTypeOrSelf(x.value), 0, x.index);
  TensorBuilder builder(x.value.getLoc(), zeros.getContext());
  builder.setInsertionPointAfterValue(zeros);
  for (int64_t dimension : llvm::reverse(along))
    rows.value = builder.any(rows.value, dimension);
  return writer.make<SelectOp>(writer.arrange(rows, x.index), x.value, zeros);
}

} // namespace hlokit::raising
