// Attention: two contractions around a softmax, whose axes play the right parts in any layout.

#include "hlokit/raising/attention/Diagonals.h"
#include "hlokit/raising/attention/EmptyRows.h"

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

/// Whether an attribute of type f32 holds it, rounded but neither 0 nor infinite.
bool fitsAttribute(double number) { return std::isnormal(float(number)); }

class AttentionMatcher {
public:
  AttentionMatcher(Raiser &raiser, MaskReader &maskReader, Operation *dot)
      : raiser(raiser), maskReader(maskReader), formula(raiser.newFormula()), axes(formula.axes),
        mixed(formula.liftResult(dot)), last(mixed) {}

  /// With the weights as this operand of the second contraction.
  bool raise(unsigned side) {
    std::optional<AxisList> contracted = formula.openDot(mixed);
    if (!contracted || !axes.covers(mixed->operands[side]->index, *contracted))
      return false;
    keyAxes = *contracted;
    logits = findSoftmax(mixed->operands[side], axes.leaves(mixed->operandIndices[side]));
    if (!logits)
      return false;
    Scores scores(formula, logits);
    if (!scores.dot)
      return false;
    if (!axes.same(axes.within(formula.frame, formula.rowAxes),
                   axes.within(formula.frame, keyAxes)))
      return refuse("its softmax is not over the keys, which the second contraction sums over");
    if (!scores.objection.empty())
      return refuse(scores.objection);
    if (!findGuard(scores))
      return refuse("some of its weights are set to 0 after the softmax");

    std::optional<AxisList> summed = formula.openDot(scores.dot);
    if (!summed)
      return false;
    unsigned keySide = axes.covers(scores.dot->operandIndices[1], keyAxes);
    if (!axes.covers(scores.dot->operandIndices[keySide], keyAxes) ||
        !axes.within(axes.leaves(scores.dot->operandIndices[1 - keySide]), keyAxes).empty())
      return refuse("its queries vary with the keys");
    uses[0] = {scores.dot, 1 - keySide};
    uses[1] = {scores.dot, keySide};
    uses[2] = {mixed, 1 - side};
    return findRoles(*summed) && findInputs(scores) && rewrite(scores);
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
    while (afterSoftmax.size() < 6 && axes.covers(weights->index, frame)) {
      Term *before = zeroing ? nullptr : EmptyRowGuard::guardedBy(formula, weights);
      if (before)
        zeroing = weights;
      else if (weights->kind == Kind::Convert && !formula.open(weights).empty())
        before = weights->operands[0];
      else
        break;
      converted = weights == zeroing ? before : weights;
      afterSoftmax.push_back(std::exchange(weights, before));
    }
    if (!axes.covers(weights->index, frame))
      return nullptr;

    if (std::optional<int64_t> dimension = softmaxDimension(raiser, weights->op)) {
      formula.rowAxes = weights->index[*dimension];
      weights->operands = {formula.lift({weights->op->getOperand(0), weights->index})};
      weights->operandIndices = {weights->index};
      return weights->operands[0];
    }
    if (!llvm::is_contained({Kind::Divide, Kind::Multiply, Kind::Exp}, weights->kind))
      return nullptr;
    softmax = matchSoftmax(raiser, formula, weights,
                           converted->bits() < weights->bits() ? converted : weights);
    if (softmax)
      return softmax->inputs[0];
    return weights->kind == Kind::Exp && !zeroing ? findLateDivision() : nullptr;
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

  /// Fails if the weights pass through a select that is no guard. One on the result may stay there.
  bool findGuard(const Scores &scores) {
    if (zeroing) {
      guard = EmptyRowGuard::match(formula, zeroing, scores, logits);
      return guard.has_value();
    }
    Operation *user = last->value.hasOneUse() ? *last->value.user_begin() : nullptr;
    if (kindOf(user) != Kind::Select || user->getResult(0).getType() != last->value.getType())
      return true;
    Term *select = formula.lift({user->getResult(0), last->index});
    if (EmptyRowGuard::guardedBy(formula, select) != last)
      return true;
    std::optional<EmptyRowGuard> found = EmptyRowGuard::match(formula, select, scores, logits);
    if (found && found->test != EmptyRowGuard::KeyIsSeen && found->isAttribute(scores)) {
      guard = found;
      last = select;
    }
    return true;
  }

  bool findRoles(const AxisList &depthAxes) {
    AxisEvidence evidence{depthAxes, keyAxes, {}, uses[1].index(), weights->index, mixed->index};
    AxisList known;
    for (unsigned number : {0, 1, 2}) {
      evidence.sources[number] = findSource(formula, uses[number].term(), number != 2).term->index;
      known.append(axes.leaves(evidence.sources[number]));
    }
    roles = assignAxes(axes, evidence);

    for (unsigned number : {0, 1, 2}) {
      Index layout = roles.operand(number);
      if (number != 0 && !axes.covers(uses[number].index(), axes.leaves(layout)))
        return refuse("its keys and values do not share their batch and head axes");
      for (const AxisList &dimension : layout)
        if (ShapedType::isDynamic(axes.size(dimension)) &&
            (axes.leaves(dimension).size() != 1 || axes.within(dimension, known).empty()))
          return refuse("a dimension of dynamic size would have to be merged with another");
    }
    return true;
  }

  /// Chooses the terms at which the composite begins and ends, with one element type if it can.
  bool findInputs(const Scores &scores) {
    result = formula.narrowedTo(last);
    if (result->type() != findSource(formula, uses[0].term(), true).term->type())
      result = last;

    scale = scores.scale;
    for (unsigned number : {0, 1, 2}) {
      Index layout = roles.operand(number);
      auto fits = [&](Term *term) { return axes.covers(layout, axes.leaves(term->index)); };
      auto find = [&](Type type) {
        return findSource(formula, uses[number].term(), number != 2, type, axes.leaves(layout));
      };
      // Key heads may be converted or scaled after they are repeated.
      Source source = find(result->type());
      if (!fits(formula.beforeAllWidening(source.term)))
        source = find({});
      if (!fits(formula.beforeAllWidening(source.term)))
        return refuse("its operands are repeated in a way that cannot be undone");
      // Only with heads of width 1 can one term play two parts.
      if (llvm::is_contained(inputs, source.term))
        return refuse("two of its operands cannot be told apart");
      inputs.push_back(source.term);
      scale *= source.factor;
    }

    if (!fitsAttribute(scale) || (scores.softcap != 0 && !fitsAttribute(scores.softcap)))
      return refuse("its scale is 0 or not finite");
    if (std::isinf(float(scores.maskedScore)) != std::isinf(scores.maskedScore) &&
        !inputs[0]->type().isF64())
      return refuse("the score of its hidden keys is beyond the range of its operands");
    if (!scores.canWeigh(inputs[0]->type()))
      return refuse("its scale is a variable that its queries' type cannot take in");

    Term *coarsest = inputs[0]->bits() < result->bits() ? inputs[0] : result;
    auto isCoarser = [&](Term *term) {
      return term->bits() <= coarsest->bits() && term->type() != coarsest->type();
    };
    if (llvm::any_of(scores.path(), isCoarser) || llvm::any_of(afterSoftmax, isCoarser) ||
        isCoarser(weights) || isCoarser(mixed))
      return refuse("it rounds to a narrower type within");
    return true;
  }

  /// Learned queries are the same for the whole batch, but the operand that holds them need not be.
  void bindBatchedDot(TermWriter &inside, const Placed &queries) {
    Index keys = {roles.batch, roles.heads, roles.keys, roles.depth};
    auto dot = cast<stablehlo::DotGeneralOp>(uses[0].dot->op);
    auto numbers =
        stablehlo::DotDimensionNumbersAttr::get(dot.getContext(), {0, 1}, {0, 1}, {3}, {3});
    Value product = inside.make<stablehlo::DotGeneralOp>(
        RankedTensorType::get(axes.shape(roles.scores()), uses[0].dot->type()), queries.value,
        inside.emit(uses[1].term(), keys), numbers, dot.getPrecisionConfigAttr(),
        dot.getAlgorithmAttr());
    inside.bind(uses[0].dot, {product, roles.scores()});
  }

  CompositeInfo announce(const Scores &scores, bool isCausal) const {
    Builder builder(mixed->op);
    SmallVector<NamedAttribute> attributes = {{"scale", builder.getF32FloatAttr(scale)}};
    if (scores.softcap != 0)
      attributes.emplace_back("softcap", builder.getF32FloatAttr(scores.softcap));
    if (double score = scores.maskedScore; std::isfinite(score))
      attributes.emplace_back("masked_score", std::isfinite(float(score))
                                                  ? builder.getF32FloatAttr(score)
                                                  : builder.getF64FloatAttr(score));
    if (guard && guard->isAttribute(scores))
      attributes.emplace_back("zero_empty_rows", builder.getBoolAttr(true));
    if (isCausal)
      attributes.emplace_back("causal", builder.getBoolAttr(true));
    return raiser.announce("attention", attributes, mixed->op->getLoc());
  }

  /// Makes the guard read the composite's mask, or leaves it out if it is no attribute.
  void bindGuard(TermWriter &inside, const Scores &scores, const Placed &mask) {
    const Index &index = guard->select->index;
    Placed x{inside.emit(EmptyRowGuard::guardedBy(formula, guard->select), index), index};
    if (guard->test == EmptyRowGuard::AnyScoreIsAboveInfinity) {
      Value all = inside.emit(logits, roles.scores());
      Value seen = inside.make<stablehlo::CompareOp>(
          all, inside.constant(logits->type(), -INFINITY, roles.scores()),
          stablehlo::ComparisonDirection::NE);
      x.value = keepRowsThatSee(inside, axes, x, {seen, roles.scores()}, keyAxes);
    } else if (guard->isAttribute(scores) && guard->test == EmptyRowGuard::AnyKeyIsSeen) {
      x.value = keepRowsThatSee(inside, axes, x, mask, keyAxes);
    } else if (guard->isAttribute(scores)) {
      Value seen = inside.arrange(mask, index);
      x.value = inside.make<stablehlo::SelectOp>(seen, x.value,
                                                 inside.constant(guard->select->type(), 0, index));
    }
    inside.bind(guard->select, x);
  }

  Value decompose(TermWriter &inside, const Scores &scores, ArrayRef<Placed> arguments) {
    for (auto [input, argument] : llvm::zip(inputs, arguments))
      inside.bind(input, argument);
    if (!axes.covers(uses[0].index(), axes.leaves(roles.operand(0))))
      bindBatchedDot(inside, arguments[0]);
    Placed mask = scores.masks.empty() ? Placed() : arguments[3];
    scores.bindSteps(inside, mask, arguments.back());
    if (softmax && raiser.wants("softmax")) {
      const Index &index = softmax->result->index;
      Value x = inside.emit(softmax->inputs[0], index);
      CompositeInfo inner = announceSoftmax(raiser, formula, *softmax);
      inside.bind(softmax->result, {emitUnary(inside, inner, *softmax, x), index});
    }
    if (guard)
      bindGuard(inside, scores, mask);
    return inside.emit(result, roles.result());
  }

  Placed fetchInput(TermWriter &writer, unsigned number) {
    Index layout = roles.operand(number);
    Term *input = inputs[number];
    if (!axes.covers(layout, axes.leaves(input->index)))
      input = formula.beforeAllWidening(input);
    return {writer.convert(writer.fetch(input, layout), inputs[number]->type()), layout};
  }

  bool rewrite(Scores &scores) {
    MaskShape shape = scores.masks.empty() ? MaskShape::Unknown
                                           : maskReader.shapeOfMask(axes, roles, scores.masks);
    if (shape == MaskShape::AllTrue)
      scores.dropMasks();
    CompositeInfo info = announce(scores, shape == MaskShape::LowerTriangle);

    raiser.replace(formula, *result, [&](TermWriter &writer) {
      for (Term *input : inputs)
        writer.readSizesFrom(*input);
      SmallVector<Placed> operands = {fetchInput(writer, 0), fetchInput(writer, 1),
                                      fetchInput(writer, 2)};
      operands[0].value = scores.weigh(writer, operands[0]);
      if (!scores.masks.empty())
        operands.push_back(scores.mergeMasks(writer, roles.scores()));
      if (scores.hasBias())
        operands.push_back(scores.mergeBiases(writer, roles.scores()));
      auto body = [&](TermWriter &inside, ArrayRef<Placed> arguments) {
        return decompose(inside, scores, arguments);
      };
      Placed attended{writer.composite(info, operands, body), roles.result()};
      if (guard && !guard->isAttribute(scores) && !scores.masks.empty())
        attended.value = keepRowsThatSee(writer, axes, attended, operands[3], keyAxes);
      return attended;
    });
    return true;
  }

  Raiser &raiser;
  MaskReader &maskReader;
  Formula formula;
  Axes &axes;
  /// The result of the second contraction, and the input and the result of the softmax.
  Term *mixed, *logits = nullptr, *weights = nullptr;
  /// The converts between the softmax and the second contraction, and the select if there is one.
  SmallVector<Term *> afterSoftmax;
  Term *zeroing = nullptr;
  std::optional<EmptyRowGuard> guard;
  /// The result of the attention, before and after any convert.
  Term *last, *result = nullptr;
  /// Nothing if the softmax is a composite already, or ends after the second contraction.
  std::optional<Piece> softmax;
  AxisList keyAxes;
  AxisRoles roles;
  /// Of q, k and v.
  Use uses[3] = {};
  SmallVector<Term *, 3> inputs;
  double scale = 1;
};

} // namespace

void raiseAttentions(Raiser &raiser) {
  MaskReader masks(raiser);
  if (raiser.wants("attention"))
    raiser.forEachAnchor(
        [](Operation *op) { return isa<stablehlo::DotGeneralOp>(op) && kindOf(op) == Kind::Dot; },
        [&](Operation *dot) {
          return AttentionMatcher(raiser, masks, dot).raise(0) ||
                 AttentionMatcher(raiser, masks, dot).raise(1);
        });
}

} // namespace hlokit::raising
