// Finds the catalogue's row-wise formulas: any arithmetic around a sum that gives their numbers.

#include "hlokit/raising/Softmax.h"
#include "hlokit/raising/formulas/Lengths.h"
#include "hlokit/raising/formulas/Match.h"
#include "hlokit/raising/formulas/OuterFactor.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::raising {
namespace {

/// From a layer norm's first sum to its bias, with the variance in one pass.
constexpr int maxStepsAfterSum = 12;

class RowMatcher {
public:
  RowMatcher(Raiser &raiser, Operation *anchor, DenseSet<Operation *> &explained)
      : raiser(raiser), facts(raiser.facts()), anchor(anchor), explained(explained) {}

  bool run() {
    SmallVector<Operation *> roots = raiser.possibleResults(anchor, maxStepsAfterSum);
    if (facts.kindOf(anchor) == Kind::Standardize && !anchor->getResult(0).use_empty())
      roots.push_back(anchor);
    auto sizeOf = [](Value value) {
      return tensorType(value).hasStaticShape() ? checkedProduct(shapeOf(value)) : std::nullopt;
    };
    llvm::erase_if(roots, [&](Operation *root) {
      return sizeOf(root->getResult(0)) != sizeOf(anchor->getOperand(0)) ||
             rescalesSharedValue(root);
    });
    auto raiseWhole = [&](Operation *root) {
      Formula formula = newFormula();
      return raiseTerm(formula, formula.liftResult(root), nullptr);
    };
    if (llvm::any_of(roots, raiseWhole))
      return true;
    takesMixedTypes = true;
    if (hasPassedOverMixedTypes && llvm::any_of(roots, raiseWhole))
      return true;
    return !isKnown && llvm::any_of(llvm::reverse(roots), [&](Operation *root) {
      return mayHoldOuterFactor(facts, root) && raiseWithoutFactorAt(root);
    });
  }

private:
  /// Whether `op` only applies constants to a value that has other uses. If the two together are an
  /// operation, that value is one too, and the better place to end it.
  bool rescalesSharedValue(Operation *op) const {
    for (int steps = 0; steps < 4 && isPointwise(facts.kindOf(op)) && op->getNumOperands() == 2;
         ++steps) {
      Value variable = op->getOperand(facts.constantOf(op->getOperand(0)).has_value());
      if (variable == op->getOperand(0) && !facts.constantOf(op->getOperand(1)))
        return false;
      if (!variable.hasOneUse())
        return true;
      op = variable.getDefiningOp();
    }
    return false;
  }

  Formula newFormula() const {
    Formula formula = raiser.newFormula();
    formula.axes.followsDynamicReshapes = true;
    return formula;
  }

  bool raiseWithoutFactorAt(Operation *root) {
    Formula formula = newFormula();
    return llvm::any_of(
        outerFactorsOf(formula, formula.liftResult(root)), [&](const OuterFactor &factor) {
          return factor.newProducts.empty() && raiseTerm(formula, factor.rest, &factor);
        });
  }

  /// With a `factor`, the result is what is left without that.
  bool raiseTerm(Formula &formula, Term *result, const OuterFactor *factor) {
    Term *sum = findAnchor(formula, result);
    if (!sum)
      return false;
    for (Formula::Cut cut : formula.cuts(sum)) {
      SmallVector<Term *, 4> inputs = {cut.input}, lengths;
      if (!findInputs(formula, result, inputs, lengths))
        continue;
      std::optional<Piece> piece = Piece::withConverts(
          formula, inputs, result, factor ? result : formula.narrowedTo(result));
      auto isLength = [&](Term *term) { return isRowLength(formula, *piece, term->value); };
      if (!piece || !llvm::all_of(lengths, isLength))
        continue;
      const Verdict &verdict = raiser.judge.verdictOn(*piece, lengths.size());
      if (verdict.readings.empty()) {
        if (!factor)
          explain(*piece, verdict);
        continue;
      }
      for (const Reading &reading : verdict.readings)
        if (std::optional<Placement> placement = place(raiser, formula, *piece, reading)) {
          isKnown = true;
          if (!takesMixedTypes && piece->operandType() != piece->result->type()) {
            hasPassedOverMixedTypes = true;
            return false;
          }
          return isToRaise(raiser, *piece, reading) &&
                 rewrite(formula, *piece, reading, *placement, lengths.size(), factor);
        }
      return false;
    }
    return false;
  }

  /// One remark will do for all the sums of a near miss.
  void explain(const Piece &piece, const Verdict &verdict) {
    if (verdict.nearest.empty() || explained.contains(anchor))
      return;
    isKnownFormula(raiser, verdict);
    for (Term *step : piece.steps)
      if (isReduction(step->kind) && step->op != anchor)
        explained.insert(step->op);
  }

  Term *findAnchor(Formula &formula, Term *result) const {
    int64_t position = facts.positionOf(anchor);
    llvm::SmallSetVector<Term *, 32> reached;
    reached.insert(result);
    for (size_t next = 0; next < std::min(reached.size(), Formula::maxTerms); ++next)
      if (Term *term = reached[next]; term->op == anchor)
        return term;
      else if (term->position > position && isPointwise(term->kind))
        reached.insert_range(formula.open(term));
    return nullptr;
  }

  using Dependents = llvm::SmallDenseMap<Term *, bool, 64>;

  static bool dependsOn(Formula &formula, Term *term, Term *x, Dependents &known) {
    if (term == x || term->position <= x->position || known.size() > Formula::maxTerms)
      return term == x;
    if (auto [entry, isNew] = known.try_emplace(term); !isNew)
      return entry->second;
    bool depends = false;
    for (Term *operand : formula.open(term))
      depends |= dependsOn(formula, operand, x, known);
    return known[term] = depends;
  }

  /// Appends to `inputs`, which holds x, whatever else `result` reads. Fails unless that can be a
  /// scale, a bias and, for rows of dynamic size, scalars that may be their length.
  static bool findInputs(Formula &formula, Term *result, SmallVectorImpl<Term *> &inputs,
                         SmallVectorImpl<Term *> &lengths) {
    Axes &axes = formula.axes;
    bool isDynamic = ShapedType::isDynamic(axes.size(formula.rowAxes));
    Dependents known;
    llvm::SmallSetVector<Term *, 32> reached;
    reached.insert(result);
    for (size_t next = 0; next < reached.size(); ++next) {
      Term *term = reached[next];
      if (term == inputs[0] || term->kind == Kind::Constant)
        continue;
      if (reached.size() > Formula::maxTerms)
        return false;
      if (dependsOn(formula, term, inputs[0], known)) {
        reached.insert_range(term->operands);
        continue;
      }
      AxisList own = axes.leaves(term->index), others = axes.without(own, formula.rowAxes);
      bool isSpreadConvert = term->kind == Kind::Convert && !others.empty();
      bool mayBeOfLength = isDynamic && own.size() == others.size() && isPointwise(term->kind);
      if ((isSpreadConvert || mayBeOfLength) && !formula.open(term).empty())
        reached.insert_range(term->operands);
      else if (!isa<FloatType>(term->type()) || (own.empty() && !isDynamic) ||
               (!others.empty() && axes.covers(term->index, formula.frame)))
        return false;
      else if (!own.empty())
        inputs.push_back(term);
      else
        lengths.push_back(term);
    }
    inputs.append(lengths);
    return inputs.size() - lengths.size() <= 3;
  }

  bool rewrite(Formula &formula, const Piece &piece, const Reading &reading,
               const Placement &placement, size_t lengths, const OuterFactor *factor) {
    const Index &index = placement.index;
    SmallVector<unsigned, 2> parameters = {reading.scale, reading.bias};
    parameters.truncate(reading.spec->parameters);
    // The program's ops can take a parameter only if it has all axes of the operand, and a bias
    // only after a scale. Otherwise they get neutral ones, and the operands are applied after them.
    auto isWhole = [&](unsigned input) {
      return formula.axes.covers(piece.inputs[input]->index,
                                 formula.axes.leaves(placement.parameters));
    };
    bool takesParameters = reading.scale != 0 && llvm::all_of(parameters, isWhole);
    auto neutral = [](size_t number) { return number == 0 ? 1.0 : 0.0; };

    auto body = [&](TermWriter &inside, ArrayRef<Placed> arguments) {
      inside.bind(piece.inputs[0], arguments[0]);
      for (Term *length : ArrayRef(piece.inputs).take_back(lengths))
        inside.bind(length,
                    {inside.convert(inside.count(formula.rowAxes), length->type()), Index()});
      for (auto [number, input] : llvm::enumerate(parameters))
        if (Term *term = piece.inputs[input]; input != 0)
          inside.bind(term, takesParameters
                                ? arguments[1 + number]
                                : Placed{inside.constant(term->type(), neutral(number), {}), {}});
      Value y = inside.emit(piece.result, index);
      for (auto [number, input] : llvm::enumerate(parameters))
        if (!takesParameters || input == 0) {
          Value spread =
              inside.convert(inside.arrange(arguments[1 + number], index), piece.result->type());
          y = number == 0 ? inside.make<MulOp>(y, spread) : inside.make<AddOp>(y, spread);
        }
      return y;
    };
    CompositeInfo info = announceReading(raiser, piece, reading, placement.attributes);
    return raiser.replace(formula, *piece.result, [&](TermWriter &writer) {
      SmallVector<Placed, 3> operands = {
          {writer.convert(writer.fetch(piece.inputs[0], index), piece.operandType()), index}};
      for (auto [number, input] : llvm::enumerate(parameters))
        operands.push_back({input != 0 ? writer.fetch(piece.inputs[input], placement.parameters)
                                       : writer.constant(piece.result->type(), neutral(number),
                                                         placement.parameters),
                            placement.parameters});
      Value value = writer.composite(info, operands, body);
      return Placed{factor ? factor->apply(writer, value, index) : value, index};
    });
  }

  Raiser &raiser;
  const Facts &facts;
  Operation *anchor;
  DenseSet<Operation *> &explained;
  /// Whether some piece was an operation, even one that is not to be raised.
  bool isKnown = false;
  /// A result of another type than x is a last resort: the scale that promotes it can stay outside.
  bool takesMixedTypes = false, hasPassedOverMixedTypes = false;
};

} // namespace

void raiseRowOperations(Raiser &raiser, Sums sums) {
  const Facts &facts = raiser.facts();
  auto isAnchor = [&](Operation *op) {
    if (!isa<ReduceOp, DotGeneralOp, BatchNormTrainingOp>(op))
      return false;
    Kind kind = facts.kindOf(op);
    if (auto dot = dyn_cast<DotGeneralOp>(op); kind == Kind::Dot)
      return sums == Sums::OfOthers &&
             dot.getDotDimensionNumbers().getLhsBatchingDimensions().size() == shapeOf(dot).size();
    Kind summed = facts.kindOf(summand(op));
    return (kind == Kind::Sum || kind == Kind::Standardize) &&
           (summed == Kind::Exp || summed == Kind::Exp2) == (sums == Sums::OfExponentials);
  };
  DenseSet<Operation *> explained;
  raiser.forEachAnchor(
      isAnchor, [&](Operation *anchor) { return RowMatcher(raiser, anchor, explained).run(); });
}

} // namespace hlokit::raising
