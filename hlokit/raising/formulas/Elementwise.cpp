// Finds the catalogue's elementwise formulas: any arithmetic on one value that gives their numbers.

#include "hlokit/raising/formulas/Match.h"
#include "hlokit/raising/formulas/OuterFactor.h"

using namespace mlir;

namespace hlokit::raising {
namespace {

bool givesFloats(Operation *op) {
  return stablehlo::isTensorOf(op->getResult(0).getType(), stablehlo::Elements::Float);
}

/// More than sums and products. Each formula has such an op, which is its anchor.
bool isCurved(Kind kind) { return isPointwise(kind) && kind > Kind::Fma; }

class ElementwiseMatcher {
public:
  explicit ElementwiseMatcher(Raiser &raiser) : raiser(raiser), facts(raiser.facts()) {}

  void run() {
    SmallVector<Operation *> anchors = raiser.view().select([&](Operation *op) {
      trace(op);
      return isCurved(facts.kindOf(op)) && givesFloats(op) && lineages.contains(op);
    });
    // The latest first, so that no part of a long formula is taken for a whole one.
    std::reverse(anchors.begin(), anchors.end());
    auto isAnchor = [&](Operation *op) { return isCurved(facts.kindOf(op)); };
    raiser.forEachAnchor(anchors, isAnchor, [&](Operation *anchor) {
      for (SmallVector<Operation *, 4> &roots = rootsOf[anchor]; !roots.empty();)
        if (Operation *root = roots.pop_back_val();
            isPointwise(facts.kindOf(root)) && !root->use_empty() && raiseAt(root, anchor))
          return true;
      return llvm::any_of(raiser.possibleResults(anchor, 4), [&](Operation *root) {
        return mayHoldOuterFactor(facts, root) && raiseWithoutFactorAt(root, anchor);
      });
    });
  }

private:
  /// Of an op that depends on constants and on one value alone, through pointwise and layout ops.
  struct Lineage {
    /// The earliest such value, and the latest curved op since.
    Value origin;
    Operation *anchor = nullptr;
  };

  Lineage lineageOf(Value value) const {
    auto found = value.getDefiningOp() ? lineages.find(value.getDefiningOp()) : lineages.end();
    return found == lineages.end() ? Lineage{value} : found->second;
  }

  void trace(Operation *op) {
    Kind kind = facts.kindOf(op);
    if ((!isPointwise(kind) && !isLayout(op)) || facts.constantOf(op->getResult(0)))
      return;
    Lineage own;
    for (Value operand : op->getOperands().take_front(isLayout(op) ? 1 : 3)) {
      if (facts.constantOf(operand))
        continue;
      Lineage each = lineageOf(operand);
      if (own.origin && own.origin != each.origin)
        return;
      if (!own.origin || facts.positionOf(each.anchor) > facts.positionOf(own.anchor))
        own = each;
    }
    if (isCurved(kind) && givesFloats(op))
      own.anchor = op;
    lineages[op] = own;
    if (own.anchor && isPointwise(kind) && kind != Kind::Convert && givesFloats(op))
      rootsOf[own.anchor].push_back(op);
  }

  bool raiseAt(Operation *root, Operation *anchor) {
    Formula formula = raiser.newFormula();
    return raiseTerm(formula, formula.liftResult(root), anchor, nullptr);
  }

  bool raiseWithoutFactorAt(Operation *root, Operation *anchor) {
    Formula formula = raiser.newFormula();
    return llvm::any_of(outerFactorsOf(formula, formula.liftResult(root)),
                        [&](const OuterFactor &factor) {
                          return raiseTerm(formula, factor.rest, anchor, &factor);
                        });
  }

  /// Without a small factor, `x * relu6(x + 3)` may overflow before it is divided by 6.
  static bool mayOverflow(Formula &formula, Term *x, const OuterFactor &factor) {
    return llvm::any_of(factor.newProducts, [&](Term *product) {
      double limit = largestOf(product->type());
      std::optional<Piece> part = Piece::between(formula, x, product);
      return !part || llvm::any_of(part->evaluate(Samples{limit, -limit}),
                                   [&](double number) { return !(std::abs(number) <= limit); });
    });
  }

  /// With a `factor`, the result is what is left without that.
  bool raiseTerm(Formula &formula, Term *result, Operation *anchor, const OuterFactor *factor) {
    for (auto [input, reductions] : formula.cuts(result)) {
      std::optional<Piece> piece =
          reductions == 0 ? Piece::withConverts(formula, input, result,
                                                factor ? result : formula.narrowedTo(result))
                          : std::nullopt;
      if (!piece || llvm::none_of(piece->steps, [&](Term *step) { return step->op == anchor; }))
        continue;
      const Verdict &verdict = raiser.judge.verdictOn(*piece);
      if (factor ? verdict.readings.empty() : !isKnownFormula(raiser, verdict))
        continue;
      const Reading &reading = verdict.readings[0];
      if (factor && mayOverflow(formula, input, *factor))
        return raiser.refuse(reading.spec->name, "it could overflow without a factor within it");
      if (!isToRaise(raiser, *piece, reading))
        return false;
      CompositeInfo info = announceReading(raiser, *piece, reading);
      return raiser.replace(formula, *piece->result, [&](TermWriter &writer) {
        const Index &index = result->index;
        Value x = writer.convert(writer.fetch(piece->inputs[0], index), piece->operandType());
        Value value = emitUnary(writer, info, *piece, x);
        return Placed{factor ? factor->apply(writer, value, index) : value, index};
      });
    }
    return false;
  }

  Raiser &raiser;
  const Facts &facts;
  /// These only say where to look, so it does no harm that a match outdates them.
  DenseMap<Operation *, Lineage> lineages;
  DenseMap<Operation *, SmallVector<Operation *, 4>> rootsOf;
};

} // namespace

void raiseElementwiseOperations(Raiser &raiser) { ElementwiseMatcher(raiser).run(); }

} // namespace hlokit::raising
