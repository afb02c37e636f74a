// Attention: two contractions around a softmax, whose axes play the right parts in any layout.

#include "hlokit/raising/Raiser.h"
#include "hlokit/raising/attention/Scores.h"

#include <cmath>

using namespace mlir;

namespace hlokit::raising {
namespace {

/// An operand of a contraction, followed back through widening converts and constant factors.
struct Source {
  Term *term;
  double factor = 1;
};

/// Goes no further than to a value of `type`, nor past a term that lacks some of `needed`.
Source findSource(Formula &formula, Term *term, bool takesFactors, Type type = {},
                  ArrayRef<Axis> needed = {}) {
  Source source{term};
  for (int steps = 0; steps < 8 && formula.axes.covers(source.term->index, needed); ++steps) {
    Term *at = source.term;
    if (Term *narrow = formula.beforeWidening(at); narrow && at->type() != type) {
      source.term = narrow;
      continue;
    }
    if (!takesFactors || (at->kind != Kind::Multiply && at->kind != Kind::Divide) ||
        formula.open(at).empty())
      break;
    Term *left = at->operands[0], *right = at->operands[1];
    if (at->kind == Kind::Multiply && left->kind == Kind::Constant)
      std::swap(left, right);
    if (right->kind != Kind::Constant)
      break;
    source = {left,
              source.factor * (at->kind == Kind::Divide ? 1 / right->constant : right->constant)};
  }
  return source;
}

AxisList joined(AxisList slow, ArrayRef<Axis> fast) {
  llvm::append_range(slow, fast);
  return slow;
}

class AttentionMatcher {
public:
  AttentionMatcher(Raiser &raiser, Operation *dot)
      : raiser(raiser), formula(raiser.newFormula()), axes(formula.axes),
        mixed(formula.liftResult(dot)), last(mixed) {}

  /// With the weights as this operand of the second contraction.
  bool raise(unsigned side) {
    std::optional<AxisList> contracted = formula.openDot(mixed);
    if (!contracted || !axes.covers(mixed->operands[side]->index, *contracted))
      return false;
    keyAxes = *contracted;
    Term *logits = findSoftmax(mixed->operands[side], axes.leaves(mixed->operandIndices[side]));
    if (!logits)
      return false;
    Scores scores(formula, logits);
    if (!scores.isFound())
      return false;
    if (!axes.same(axes.within(formula.frame, formula.rowAxes),
                   axes.within(formula.frame, keyAxes)))
      return refuse("its softmax is not over the keys, which the second contraction sums over");
    if (!scores.objection.empty())
      return refuse(scores.objection);
    if (weightMask && !scores.isMaskedOnlyBy(weightMask))
      return refuse("its weights are masked after the softmax");

    std::optional<AxisList> summed = formula.openDot(scores.dot);
    if (!summed)
      return false;
    depthAxes = *summed;
    unsigned keySide = axes.covers(scores.dot->operandIndices[1], keyAxes);
    if (!axes.covers(scores.dot->operandIndices[keySide], keyAxes) ||
        !axes.within(axes.leaves(scores.dot->operandIndices[1 - keySide]), keyAxes).empty())
      return refuse("its queries vary with the keys");
    uses[0] = {scores.dot, 1 - keySide};
    uses[1] = {scores.dot, keySide};
    uses[2] = {mixed, 1 - side};
    return assignAxes() && rewrite(scores);
  }

private:
  /// Where q, k or v enters a contraction.
  struct Use {
    Term *dot;
    unsigned side;

    Term *term() const { return dot->operands[side]; }
    const Index &index() const { return dot->operandIndices[side]; }
  };

  bool refuse(StringRef reason) { return raiser.refuse("attention", reason); }

  /// Returns the softmax's input.
  Term *findSoftmax(Term *operand, const AxisList &frame) {
    formula.frame = frame;
    Term *converted = weights = operand;
    for (int steps = 0;
         steps < 4 && weights->kind == Kind::Convert && !formula.open(weights).empty(); ++steps)
      converted = std::exchange(weights, weights->operands[0]);
    if (!axes.covers(weights->index, frame))
      return nullptr;

    if (weights->kind == Kind::Select && !formula.open(weights).empty() &&
        !weights->operandIndices[0].empty() && weights->operands[2]->kind == Kind::Constant &&
        weights->operands[2]->constant == 0 && axes.covers(weights->operands[1]->index, frame) &&
        softmaxDimension(raiser, weights->operands[1]->op)) {
      weightMask = weights->operands[0];
      weights = weights->operands[1];
    }
    if (std::optional<int64_t> dimension = softmaxDimension(raiser, weights->op)) {
      formula.rowAxes = weights->index[*dimension];
      weights->operands = {formula.lift({weights->op->getOperand(0), weights->index})};
      weights->operandIndices = {weights->index};
      return weights->operands[0];
    }
    if (!llvm::is_contained({Kind::Divide, Kind::Multiply, Kind::Exp, Kind::Select}, weights->kind))
      return nullptr;
    softmax = matchSoftmax(raiser, formula, weights,
                           converted->bits() < weights->bits() ? converted : weights);
    if (softmax)
      return softmax->inputs[0];
    return weights->kind == Kind::Exp ? findLateDivision() : nullptr;
  }

  /// Some programs divide by the sum of the weights only after they have mixed the values.
  Term *findLateDivision() {
    Placed moved = *mixed;
    while (std::optional<Placed> next = axes.stepForward(moved))
      moved = std::move(*next);
    Operation *user = moved.value.hasOneUse() ? *moved.value.user_begin() : nullptr;
    if (!llvm::is_contained({Kind::Divide, Kind::Multiply}, kindOf(user)) ||
        user->getResult(0).getType() != moved.value.getType())
      return nullptr;
    Term *quotient = formula.lift({user->getResult(0), moved.index});
    if (llvm::count(formula.open(quotient), mixed) != 1 ||
        (quotient->kind == Kind::Divide && quotient->operands[0] != mixed))
      return nullptr;
    // It is an attention if the same division makes a softmax of the weights.
    Term early = *quotient;
    static_cast<Placed &>(early) = *weights;
    *llvm::find(early.operands, mixed) = weights;
    std::optional<Piece> piece = matchSoftmax(raiser, formula, &early, &early);
    if (!piece)
      return nullptr;
    last = quotient;
    return piece->inputs[0];
  }

  /// Sorts the axes of the scores into batch, heads and queries. Any sorting in which k and v vary
  /// only with batch and heads is right; this looks for the one that the model's author meant.
  bool assignAxes() {
    auto support = [&](int operand) {
      return axes.leaves(findSource(formula, uses[operand].term(), operand != 2).term->index);
    };
    AxisList inKeysOrValues = joined(support(1), support(2));
    AxisList outer = axes.without(axes.leaves(weights->index), keyAxes);
    AxisList shared = axes.within(outer, inKeysOrValues), queryLike = axes.without(outer, shared);

    // Queries are the last dimension of the scores that k does not have, even if it has size 1.
    AxisList queries;
    for (auto [number, dimension] : llvm::enumerate(weights->index))
      if (axes.without(dimension, queryLike).empty() &&
          (!dimension.empty() || number + 2 == weights->index.size()))
        queries = axes.without(dimension, axes.leaves(uses[1].index()));
    if (queries.empty())
      queries = soleQueryAxis(queryLike);

    AxisList batch = shared, heads;
    const Index &q = findSource(formula, uses[0].term(), true).term->index;
    if (shared.size() > 1 || (!shared.empty() && !q.empty() && axes.within(shared, q[0]).empty()))
      heads.push_back(batch.pop_back_val());
    AxisList allHeads = joined(heads, axes.without(queryLike, queries));
    AxisList width = axes.without(axes.leaves(mixed->index), outer);

    layouts[0] = {batch, allHeads, queries, depthAxes};
    layouts[1] = {batch, heads, keyAxes, depthAxes};
    layouts[2] = {batch, heads, keyAxes, width};
    maskLayout = {batch, allHeads, queries, keyAxes};
    resultLayout = {batch, allHeads, queries, width};

    AxisList known = joined(support(0), inKeysOrValues);
    for (auto [use, layout] : llvm::zip(uses, layouts)) {
      if (&use != uses && !axes.covers(use.index(), axes.leaves(layout)))
        return refuse("its keys and values do not share their batch and head axes");
      for (const AxisList &dimension : layout)
        if (ShapedType::isDynamic(axes.size(dimension)) &&
            (axes.leaves(dimension).size() != 1 || axes.within(dimension, known).empty()))
          return refuse("a dimension of dynamic size would have to be merged with another");
    }
    return true;
  }

  /// For scores whose dimensions are merged: the last of `queryLike` that the first contraction
  /// does not batch over, unless the scores have a dimension of size 1 for it.
  AxisList soleQueryAxis(ArrayRef<Axis> queryLike) const {
    AxisList free = axes.without(queryLike, axes.leaves(uses[1].index()));
    if (free.empty() || weights->index.end()[-2].empty())
      return {};
    return {free.back()};
  }

  /// Learned queries are the same for the whole batch, but the operand that holds them need not be.
  void bindBatchedDot(TermWriter &inside, const Placed &queries) {
    Index keys = maskLayout;
    keys[2] = keyAxes;
    keys[3] = depthAxes;
    auto dot = cast<stablehlo::DotGeneralOp>(uses[0].dot->op);
    auto numbers =
        stablehlo::DotDimensionNumbersAttr::get(dot.getContext(), {0, 1}, {0, 1}, {3}, {3});
    Value product = inside.make<stablehlo::DotGeneralOp>(
        RankedTensorType::get(axes.shape(maskLayout), uses[0].dot->type()), queries.value,
        inside.emit(uses[1].term(), keys), numbers, dot.getPrecisionConfigAttr(),
        dot.getAlgorithmAttr());
    inside.bind(uses[0].dot, {product, maskLayout});
  }

  bool rewrite(const Scores &scores) {
    Term *narrowest = findSource(formula, uses[0].term(), true).term;
    Term *result = formula.narrowedTo(last);
    if (result->type() != narrowest->type())
      result = last;

    double scale = scores.scale;
    SmallVector<Term *> inputs;
    for (auto [use, layout] : llvm::zip(uses, layouts)) {
      Source source =
          findSource(formula, use.term(), inputs.size() != 2, result->type(), axes.leaves(layout));
      // Only with heads of width 1 can one term play two parts.
      if (llvm::is_contained(inputs, source.term) || scores.masksWith(source.term))
        return refuse("two of its operands cannot be told apart");
      inputs.push_back(source.term);
      scale *= source.factor;
    }
    if (!std::isfinite(scale) || scale == 0 || !std::isfinite(scores.softcap))
      return refuse("its scale is 0 or not finite");
    if (std::min({scores.narrowestBits(), weights->bits(),
                  mixed->operands[1 - uses[2].side]->bits(), mixed->bits()}) <
        std::min(inputs[0]->bits(), result->bits()))
      return refuse("it rounds to a narrower type within");

    if (!scores.canWeigh(inputs[0]->type()))
      return refuse("its scale is a variable of another type than its queries");

    Builder builder(mixed->op);
    SmallVector<NamedAttribute> attributes = {{"scale", builder.getF32FloatAttr(scale)}};
    if (scores.softcap != 0)
      attributes.emplace_back("softcap", builder.getF32FloatAttr(scores.softcap));
    CompositeInfo info = raiser.announce("attention", attributes, mixed->op->getLoc());

    auto body = [&](TermWriter &inside, ArrayRef<Placed> arguments) {
      for (auto [input, argument] : llvm::zip(inputs, arguments))
        inside.bind(input, argument);
      if (!axes.covers(uses[0].index(), axes.leaves(layouts[0])))
        bindBatchedDot(inside, arguments[0]);
      scores.skipFactors(inside);
      if (arguments.size() > inputs.size())
        scores.bindMask(inside, arguments.back());
      if (softmax && raiser.wants("softmax")) {
        const Index &index = softmax->result->index;
        Value x = inside.emit(softmax->inputs[0], index);
        CompositeInfo inner = announceSoftmax(raiser, formula, *softmax);
        inside.bind(softmax->result, {emitUnary(inside, inner, *softmax, x), index});
      }
      return inside.emit(result, resultLayout);
    };
    raiser.replace(formula, *result, [&](TermWriter &writer) {
      for (Term *input : inputs)
        writer.readSizesFrom(*input);
      SmallVector<Placed> operands;
      for (auto [input, layout] : llvm::zip(inputs, layouts))
        operands.push_back({writer.fetch(input, layout), layout});
      operands[0].value = scores.weigh(writer, operands[0]);
      if (std::optional<Placed> mask = scores.makeMask(writer, maskLayout))
        operands.push_back(*mask);
      return Placed{writer.composite(info, operands, body), resultLayout};
    });
    return true;
  }

  Raiser &raiser;
  Formula formula;
  Axes &axes;
  /// The results of the second contraction and of the softmax.
  Term *mixed, *weights = nullptr;
  /// Sets masked weights to 0, which they are already unless a whole row is masked.
  Term *weightMask = nullptr;
  /// The result of the attention, before any convert.
  Term *last;
  /// Nothing if the softmax is a composite already, or ends after the second contraction.
  std::optional<Piece> softmax;
  AxisList keyAxes, depthAxes;
  /// Of q, k and v.
  Use uses[3] = {};
  Index layouts[3], maskLayout, resultLayout;
};

} // namespace

void raiseAttentions(Raiser &raiser) {
  if (raiser.wants("attention"))
    raiser.forEachAnchor(
        [](Operation *op) { return isa<stablehlo::DotGeneralOp>(op) && kindOf(op) == Kind::Dot; },
        [&](Operation *dot) {
          return AttentionMatcher(raiser, dot).raise(0) || AttentionMatcher(raiser, dot).raise(1);
        });
}

} // namespace hlokit::raising
