#include "hlokit/raising/Formula.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::raising {
namespace {

constexpr size_t maxLayoutOps = 32, maxCuts = 6;

} // namespace

Term *Formula::lift(Placed placed) {
  SmallVector<Placed, 1> views;
  std::optional<double> constant = facts.constantOf(placed.value);
  while (!constant && views.size() < maxLayoutOps) {
    std::optional<Placed> source = axes.stepBack(placed);
    if (!source || tensorType(source->value).getEncoding())
      break;
    views.push_back(std::exchange(placed, std::move(*source)));
  }

  SmallVector<Term *, 1> &known = termsOfValue[placed.value];
  for (Term *term : known)
    if (axes.same(term->index, placed.index))
      return term;
  Operation *op = placed.value.getDefiningOp();
  Kind kind = constant ? Kind::Constant : facts.kindOf(op);
  if (kind == Kind::Standardize && placed.value != op->getResult(0))
    kind = Kind::Opaque;
  terms.push_back(
      {std::move(placed), kind, op, facts.positionOf(op), constant.value_or(0), std::move(views)});
  return known.emplace_back(&terms.back());
}

Term *Formula::liftResult(Operation *op) {
  Index index = axes.add(shapeOf(op->getResult(0)));
  frame = axes.leaves(index);
  return lift({op->getResult(0), index});
}

void Formula::addOperand(Term *term, Index index) {
  Value operand = term->op->getOperand(term->operands.size());
  if (!llvm::equal(shapeOf(operand), axes.shape(index))) {
    term->kind = Kind::Opaque;
    return;
  }
  term->operands.push_back(lift({operand, index}));
  term->operandIndices.push_back(std::move(index));
}

ArrayRef<Term *> Formula::open(Term *term) {
  if (term->operands.empty() && isPointwise(term->kind)) {
    for (Value operand : term->op->getOperands())
      if (term->kind != Kind::Opaque)
        addOperand(term, shapeOf(operand).empty() ? Index() : term->index);
  } else if (term->operands.empty() && isReduction(term->kind) && !openReduction(term)) {
    term->kind = Kind::Opaque;
  }
  return term->kind == Kind::Opaque ? ArrayRef<Term *>() : term->operands;
}

bool Formula::takeAsRow(const AxisList &list) {
  if (list.empty() || (!rowAxes.empty() && !axes.same(list, rowAxes)))
    return false;
  rowAxes = list;
  return true;
}

bool Formula::openReduction(Term *term) {
  if (auto norm = dyn_cast<BatchNormTrainingOp>(term->op)) {
    Index feature = {term->index[norm.getFeatureIndex()]};
    if (!axes.covers(term->index, frame) || !takeAsRow(axes.without(frame, feature[0])))
      return false;
    for (const Index &index : {term->index, feature, feature})
      if (term->kind != Kind::Opaque)
        addOperand(term, index);
    return term->kind != Kind::Opaque;
  }
  // Of contractions, only a sum of products within each row, such as a sum of squares.
  if (auto dot = dyn_cast<DotGeneralOp>(term->op);
      dot && dot.getDotDimensionNumbers().getLhsBatchingDimensions().size() != term->index.size())
    return false;
  std::optional<Factors> factors = factorsOf(term->op);
  AxisList lacking = axes.without(frame, axes.leaves(term->index));
  return factors && axes.regroup(lacking, reducedSizes(*factors)) && takeAsRow(lacking) &&
         readOperands(term, *factors, lacking) &&
         (term->kind == Kind::Dot || term->operands[1]->kind == Kind::Constant);
}

bool Formula::readOperands(Term *term, const Factors &factors, ArrayRef<Axis> reduced) {
  std::optional<SmallVector<Index, 2>> indices = axes.operandIndices(factors, term->index, reduced);
  if (indices)
    for (Index &index : *indices)
      if (term->kind != Kind::Opaque)
        addOperand(term, std::move(index));
  return indices && term->kind != Kind::Opaque;
}

std::optional<AxisList> Formula::openDot(Term *term) {
  if (term->kind == Kind::Constant || facts.kindOf(term->op) != Kind::Dot ||
      !term->operands.empty())
    return std::nullopt;
  term->kind = Kind::Dot;
  std::optional<Factors> factors = factorsOf(term->op);
  if (!factors)
    return std::nullopt;
  AxisList contracted = axes.leaves(axes.add(reducedSizes(*factors)));
  return readOperands(term, *factors, contracted) ? std::optional(contracted) : std::nullopt;
}

SmallVector<Formula::Cut> Formula::cuts(Term *result) {
  SmallVector<Cut> found;
  SmallVector<Term *> frontier = {result};
  SmallPtrSet<Term *, 32> seen;
  int reductions = 0;
  // Opening the latest term first leaves a single one whenever all paths meet.
  while (!frontier.empty() && seen.size() < maxTerms && found.size() < maxCuts) {
    std::iter_swap(
        llvm::max_element(frontier, [](Term *a, Term *b) { return a->position < b->position; }),
        frontier.end() - 1);
    Term *latest = frontier.pop_back_val();
    if (frontier.empty() && latest != result && axes.covers(latest->index, frame) &&
        isa<FloatType>(latest->type()))
      found.push_back({latest, reductions});
    if (open(latest).empty())
      break;
    reductions += isReduction(latest->kind);
    for (Term *operand : latest->operands)
      if (operand->kind != Kind::Constant && seen.insert(operand).second)
        frontier.push_back(operand);
  }
  llvm::sort(found, [](Cut a, Cut b) {
    return std::pair(a.reductions, a.input->position) > std::pair(b.reductions, b.input->position);
  });
  return found;
}

Term *Formula::beforeWidening(Term *term) {
  if (term->kind != Kind::Convert || open(term).empty())
    return nullptr;
  Term *source = term->operands[0];
  return stablehlo::holdsAllOf(term->type(), source->type()) ? source : nullptr;
}

Term *Formula::beforeAllWidening(Term *term) {
  for (size_t steps = 0; steps < maxTerms && beforeWidening(term); ++steps)
    term = beforeWidening(term);
  return term;
}

Term *Formula::widenedFrom(Term *term, Type type) {
  AxisList needed = axes.leaves(term->index);
  for (size_t steps = 0; term && term->type() != type; ++steps)
    term = steps < maxTerms ? beforeWidening(term) : nullptr;
  return term && axes.covers(term->index, needed) ? term : nullptr;
}

Term *Formula::narrowedTo(Term *term) {
  Operation *user = term->value.hasOneUse() ? *term->value.user_begin() : nullptr;
  if (facts.kindOf(user) != Kind::Convert || shapeOf(user->getResult(0)) != shapeOf(term->value))
    return term;
  Term *converted = lift({user->getResult(0), term->index});
  return converted->bits() < term->bits() && !open(converted).empty() ? converted : term;
}

Term *Formula::withOperand(Term *term, unsigned number, Term *operand) {
  Term &copy = terms.emplace_back(*term);
  copy.operands[number] = operand;
  return &copy;
}

Term *Formula::one(Term *like) {
  terms.push_back({*like, Kind::Constant, nullptr, -1, 1});
  return &terms.back();
}

} // namespace hlokit::raising
