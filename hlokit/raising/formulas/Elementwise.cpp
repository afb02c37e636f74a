// Finds the catalogue's elementwise formulas: any arithmetic on one value that gives their numbers.

#include "hlokit/raising/formulas/Match.h"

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
            isPointwise(facts.kindOf(root)) && !root->use_empty() && raiseAt(root, nullptr))
          return true;
      return llvm::any_of(raiser.possibleResults(anchor, 4), [&](Operation *root) {
        return facts.kindOf(root) == Kind::Multiply && !lineages.contains(root) &&
               raiseAt(root, lineages.lookup(anchor).origin);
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

  /// Takes out of a tree of products, such as `(x * y) * sigmoid(x)`, a factor that does not come
  /// from `origin`, and gives it. A factor of the root itself is outside the formula anyway.
  Term *takeOutFactor(Formula &formula, Term *product, Value origin, int depth = 3) const {
    auto isOwn = [&](Term *term) {
      return term->kind == Kind::Constant || lineageOf(term->value).origin == origin;
    };
    if (depth == 0 || product->kind != Kind::Multiply || formula.open(product).empty() ||
        isOwn(product->operands[0]) == isOwn(product->operands[1]))
      return nullptr;
    Term *&mixed = product->operands[isOwn(product->operands[0])];
    if (Term *deeper = takeOutFactor(formula, mixed, origin, depth - 1))
      return deeper;
    if (mixed->kind != Kind::Multiply || formula.open(mixed).empty() ||
        isOwn(mixed->operands[0]) == isOwn(mixed->operands[1]))
      return nullptr;
    unsigned foreign = isOwn(mixed->operands[0]);
    return std::exchange(mixed, mixed->operands[1 - foreign])->operands[foreign];
  }

  /// With an `origin`, the root is a formula of that, times some other value.
  bool raiseAt(Operation *root, Value origin) {
    Formula formula = raiser.newFormula();
    Term *result = formula.liftResult(root);
    Term *factor = origin ? takeOutFactor(formula, result, origin) : nullptr;
    if (origin && !factor)
      return false;
    for (auto [x, reductions] : formula.cuts(result)) {
      std::optional<Piece> piece =
          reductions == 0 ? Piece::withConverts(formula, x, result,
                                                factor ? result : formula.narrowedTo(result))
                          : std::nullopt;
      if (!piece || llvm::none_of(piece->steps, [](Term *step) { return isCurved(step->kind); }))
        continue;
      const Verdict &verdict = raiser.judge.verdictOn(*piece);
      if (!isKnownFormula(raiser, verdict))
        continue;
      if (!isToRaise(raiser, *piece, verdict.readings[0]))
        return false;
      CompositeInfo info = announceReading(raiser, *piece, verdict.readings[0]);
      return raiser.replace(formula, *piece->result, [&](TermWriter &writer) {
        const Index &index = result->index;
        Value value = emitUnary(writer, info, *piece, writer.fetch(piece->inputs[0], index));
        return Placed{factor ? writer.make<stablehlo::MulOp>(value, writer.fetch(factor, index))
                             : value,
                      index};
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
