#include "hlokit/raising/Formula.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::raising {
namespace {

constexpr size_t maxLayoutOps = 32, maxCuts = 6;

SmallVector<int64_t> contractedSizes(DotGeneralOp dot) {
  SmallVector<int64_t> sizes;
  for (int64_t dimension : dot.getDotDimensionNumbers().getLhsContractingDimensions())
    sizes.push_back(shapeOf(dot.getLhs())[dimension]);
  return sizes;
}

} // namespace

Term *Formula::lift(Placed placed) {
  SmallVector<Placed, 1> views;
  std::optional<double> constant = constantOf(placed.value);
  while (!constant && views.size() < maxLayoutOps) {
    std::optional<Placed> source = axes.stepBack(placed);
    if (!source)
      break;
    views.push_back(std::exchange(placed, std::move(*source)));
  }

  SmallVector<Term *, 1> &known = termsOfValue[placed.value];
  for (Term *term : known)
    if (axes.same(term->index, placed.index))
      return term;
  Operation *op = placed.value.getDefiningOp();
  terms.push_back({std::move(placed), constant ? Kind::Constant : kindOf(op), op, positionOf(op),
                   constant.value_or(0), std::move(views)});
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
      addOperand(term, shapeOf(operand).empty() ? Index() : term->index);
  } else if (term->operands.empty() && isReduction(term->kind) && !openReduction(term)) {
    term->kind = Kind::Opaque;
  }
  return term->kind == Kind::Opaque ? ArrayRef<Term *>() : term->operands;
}

std::optional<Index> Formula::reducedIndex(const Term *term, ArrayRef<int64_t> sizes) {
  AxisList lacking = axes.without(frame, axes.leaves(term->index));
  if (lacking.empty() || (!rowAxes.empty() && !axes.same(lacking, rowAxes)))
    return std::nullopt;
  std::optional<Index> index = axes.regroup(lacking, sizes);
  if (index)
    rowAxes = lacking;
  return index;
}

bool Formula::openReduction(Term *term) {
  if (auto dot = dyn_cast<DotGeneralOp>(term->op)) {
    // Only a sum of products within each row, such as a sum of squares.
    if (dot.getDotDimensionNumbers().getLhsBatchingDimensions().size() != term->index.size())
      return false;
    std::optional<Index> contracted = reducedIndex(term, contractedSizes(dot));
    return contracted && readDot(term, axes.leaves(*contracted));
  }

  Value input = term->op->getOperand(0);
  auto dimensions = llvm::to_vector(cast<ReduceOp>(term->op).getDimensions());
  llvm::sort(dimensions);
  std::optional<Index> reduced = reducedIndex(
      term,
      llvm::map_to_vector(dimensions, [&](int64_t number) { return shapeOf(input)[number]; }));
  if (!reduced)
    return false;
  Index index = term->index;
  for (auto [dimension, list] : llvm::zip(dimensions, *reduced))
    index.insert(index.begin() + dimension, list);
  addOperand(term, index);
  addOperand(term, {});
  return term->kind != Kind::Opaque && term->operands[1]->kind == Kind::Constant;
}

bool Formula::readDot(Term *term, ArrayRef<Axis> contracted) {
  auto dot = cast<DotGeneralOp>(term->op);
  DotDimensionNumbersAttr numbers = dot.getDotDimensionNumbers();
  std::optional<Index> sums = axes.regroup(contracted, contractedSizes(dot));
  if (!sums)
    return false;
  size_t nextFree = numbers.getLhsBatchingDimensions().size();
  auto read = [&](Value operand, ArrayRef<int64_t> batching, ArrayRef<int64_t> contracting) {
    Index index;
    for (int64_t dimension : llvm::seq<int64_t>(shapeOf(operand).size()))
      if (const int64_t *batch = llvm::find(batching, dimension); batch != batching.end())
        index.push_back(term->index[batch - batching.begin()]);
      else if (const int64_t *sum = llvm::find(contracting, dimension); sum != contracting.end())
        index.push_back((*sums)[sum - contracting.begin()]);
      else
        index.push_back(term->index[nextFree++]);
    addOperand(term, index);
  };
  read(dot.getLhs(), numbers.getLhsBatchingDimensions(), numbers.getLhsContractingDimensions());
  read(dot.getRhs(), numbers.getRhsBatchingDimensions(), numbers.getRhsContractingDimensions());
  return term->kind != Kind::Opaque;
}

std::optional<AxisList> Formula::openDot(Term *term) {
  if (term->kind == Kind::Constant || kindOf(term->op) != Kind::Dot || !term->operands.empty())
    return std::nullopt;
  term->kind = Kind::Dot;
  AxisList contracted = axes.leaves(axes.add(contractedSizes(cast<DotGeneralOp>(term->op))));
  return readDot(term, contracted) ? std::optional(contracted) : std::nullopt;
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
  return source->type() == term->type() || source->bits() < term->bits() ? source : nullptr;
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
  if (kindOf(user) != Kind::Convert || shapeOf(user->getResult(0)) != shapeOf(term->value))
    return term;
  Term *converted = lift({user->getResult(0), term->index});
  return converted->bits() < term->bits() && !open(converted).empty() ? converted : term;
}

} // namespace hlokit::raising
