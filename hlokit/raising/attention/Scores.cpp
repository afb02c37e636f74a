#include "hlokit/raising/attention/Scores.h"

#include "hlokit/raising/Piece.h"

#include <cmath>

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::raising {
namespace {

double rounded(Type type, double number) { return FloatAttr::get(type, number).getValueAsDouble(); }

/// Whether only an infinity or an overflow reaches a score of this size. Real scores reach the end
/// of f16.
bool isBeyondScores(double size, Type type) {
  APFloat largest = APFloat::getLargest(cast<FloatType>(type).getFloatSemantics());
  return size == INFINITY || (!type.isF16() && size >= FloatAttr::getValueAsDouble(largest) / 2);
}

bool holdsBits(Operation *op) {
  auto isBit = [](Value value) {
    return llvm::is_contained({0.0, 1.0}, constantOf(value).value_or(2));
  };
  if (auto select = dyn_cast_if_present<SelectOp>(op))
    return isBit(select.getOnTrue()) && isBit(select.getOnFalse());
  return isa_and_present<ConvertOp>(op) && isTensorOf(op->getOperand(0).getType(), Elements::Bool);
}

/// What a term gives if one operand is `score`, and the others are constants.
double valueAt(const Term *term, unsigned operand, double score) {
  double operands[3] = {};
  for (auto [each, number] : llvm::zip(term->operands, operands))
    number = each->constant;
  operands[operand] = score;
  return rounded(term->type(), apply(term->kind, term->op, operands[0], operands[1], operands[2]));
}

} // namespace

Condition simplified(Formula &formula, Condition condition) {
  auto isTrue = [](Term *term) { return term->kind == Kind::Constant && term->constant != 0; };
  for (int steps = 0; steps < 8; ++steps) {
    Term *term = condition.term;
    if (term->kind == Kind::Not && !formula.open(term).empty())
      condition = {term->operands[0], !condition.isNegated};
    else if (term->kind == Kind::And && llvm::any_of(formula.open(term), isTrue))
      condition.term = term->operands[isTrue(term->operands[0])];
  }
  return condition;
}

Scores::Scores(Formula &formula, Term *last) : formula(formula) {
  int budget = 64;
  if (follow(last, budget))
    objection = interpret();
}

bool Scores::follow(Term *term, int &budget) {
  if (--budget < 0 || term->kind == Kind::Constant ||
      !formula.axes.covers(term->index, formula.frame))
    return false;
  if (kindOf(term->op) == Kind::Dot) {
    dot = term;
    return true;
  }
  if (!isPointwise(term->kind) || !isa<FloatType>(term->type()))
    return false;
  for (auto [number, operand] : llvm::enumerate(formula.open(term)))
    if (follow(operand, budget)) {
      steps.push_back(classify(term, number));
      return true;
    }
  return false;
}

Scores::Step Scores::classify(Term *term, unsigned scores) const {
  auto step = [&](Step::Effect effect, double number = 0) {
    return Step{effect, term, scores, number};
  };
  if (term->kind == Kind::Convert)
    return step(Step::Keep);
  if (term->kind == Kind::Tanh)
    return step(Step::Cap);
  if (term->kind == Kind::Negate)
    return step(Step::Scale, -1);
  if (term->operands.size() < 2)
    return step(Step::Unknown);
  if (term->kind == Kind::Clamp) {
    Term *low = term->operands[0], *high = term->operands[2];
    bool isFixed = low->kind == Kind::Constant && high->kind == Kind::Constant;
    return step(isFixed ? Step::Limit : Step::Unknown, std::min(-low->constant, high->constant));
  }

  Term *other = step(term->kind == Kind::Select ? Step::Hide : Step::Unknown).other();
  bool isConstant = other->kind == Kind::Constant;
  bool isQuotient = term->kind == Kind::Divide && scores == 0;
  if (term->kind == Kind::Add || (term->kind == Kind::Subtract && scores == 0))
    return step(isConstant && other->constant == 0 ? Step::Keep : Step::Bias);
  if (term->kind == Kind::Multiply || isQuotient) {
    if (isConstant)
      return step(Step::Scale, isQuotient ? 1 / other->constant : other->constant);
    if (formula.axes.within(formula.axes.leaves(other->index), formula.rowAxes).empty())
      return step(Step::Weigh);
    return step(isQuotient ? Step::Unknown : Step::Gate);
  }
  if (term->kind == Kind::Select && isConstant)
    return step(Step::Hide, other->constant);
  if (term->kind == Kind::Maximum && isConstant)
    return step(Step::Limit, -other->constant);
  if (term->kind == Kind::Minimum && isConstant)
    return step(Step::Limit, other->constant);
  return step(Step::Unknown);
}

/// `scores * seen - 1e10 * (1 - seen)` is a mask if `seen` holds only zeros and ones.
void Scores::readGate(Step &gate) {
  Step *fill = &gate + 1;
  auto masksToo = [&](const Step &step) {
    return &step != fill && (step.effect == Step::Hide || step.effect == Step::Bias);
  };
  gate.effect = Step::Unknown;
  if (fill == steps.end() || fill->effect != Step::Bias || llvm::any_of(steps, masksToo) ||
      !holdsBits(gate.other()->op))
    return;
  std::optional<Piece> piece = Piece::between(formula, gate.other(), fill->other());
  if (!piece || piece->hasReduction())
    return;
  Samples added = piece->evaluate(Samples{0.0, 1.0});
  gate.number = rounded(fill->term->type(), fill->term->kind == Kind::Add ? added[0] : -added[0]);
  if (added[1] == 0 && std::isfinite(gate.number)) {
    gate.effect = Step::Gate;
    fill->effect = Step::Fill;
  }
}

StringRef Scores::readMask(const Step &step, std::optional<double> hidden) {
  Condition mask = step.effect == Step::Gate
                       ? Condition{step.other()}
                       : simplified(formula, {step.term->operands[0], step.scores == 2});
  if (!llvm::is_contained(masks, mask))
    masks.push_back(mask);
  maskStep = &step;
  return masks.size() > 1 && hidden != step.number ? "its masks give hidden keys different scores"
                                                   : "";
}

StringRef Scores::interpret() {
  bool isCapped = false;
  double afterCap = 1;
  std::optional<double> hidden;
  for (Step &step : steps) {
    if (step.effect == Step::Gate)
      readGate(step);
    bool isVariableBias = step.effect == Step::Bias && step.other()->kind != Kind::Constant;
    switch (step.effect) {
    case Step::Unknown:
      return "its scores pass through an op that is no scale, soft cap, bias or mask";
    case Step::Weigh:
      if (isCapped || hidden || hasBias())
        return "its scores are scaled by a variable after they are capped or masked";
      break;
    case Step::Cap:
      if (std::exchange(isCapped, true) || hasBias())
        return "its scores are capped twice, or after something is added to them";
      break;
    case Step::Scale:
      (isCapped ? afterCap : scale) *= step.number;
      if (hasBias() && step.term->type().isF16() && std::abs(step.number) > 1)
        return "its f16 scores could overflow if they were scaled before their bias is added";
      biasStep = hasBias() ? &step : nullptr;
      break;
    case Step::Limit:
      if (!isBeyondScores(step.number, step.term->type()))
        return "its scores are clipped";
      break;
    case Step::Bias:
      if (isVariableBias && hidden.value_or(-INFINITY) != -INFINITY)
        return "a bias is added to the finite score of its hidden keys";
      biasStep = &step;
      break;
    case Step::Hide:
    case Step::Gate:
      if (StringRef conflict = readMask(step, hidden); !conflict.empty())
        return conflict;
      break;
    case Step::Keep:
    case Step::Fill:
      break;
    }
    if (maskStep == &step)
      hidden = step.number;
    else if (hidden && !isVariableBias && step.effect != Step::Fill)
      hidden = valueAt(step.term, step.scores, *hidden);
    step.hidden = hidden;
  }
  // b * tanh(a * s) is |b| * tanh(a * b * s / |b|).
  scale *= afterCap;
  softcap = isCapped ? std::abs(afterCap) : 0;
  maskedScore = hidden.value_or(-INFINITY);

  // A bias must not reach a finite score of hidden keys.
  if (hasBias() && maskStep && maskStep < biasStep && biasStep->hidden != -INFINITY)
    maskStep = biasStep;
  return maskedScore < INFINITY ? "" : "its hidden keys get a score of NaN or +infinity";
}

SmallVector<Term *> Scores::path() const {
  SmallVector<Term *> terms = {dot};
  for (const Step &step : steps)
    terms.push_back(step.term);
  return terms;
}

bool Scores::hidesFully() const {
  return maskedScore == -INFINITY ||
         (!hasBias() && isBeyondScores(-maskedScore, steps.back().term->type()));
}

void Scores::dropMasks() {
  masks.clear();
  maskStep = nullptr;
  maskedScore = -INFINITY;
}

bool Scores::canWeigh(Type queryType) const {
  // In f16, queries times a factor overflow where the scores do not.
  return llvm::all_of(steps, [&](const Step &step) {
    return step.effect != Step::Weigh || (step.term->type() == queryType && !queryType.isF16());
  });
}

Value Scores::weigh(TermWriter &writer, const Placed &queries) const {
  Value weighed = queries.value;
  for (const Step &step : steps)
    if (step.effect == Step::Weigh) {
      Value factor = writer.fetch(step.other(), queries.index);
      weighed = step.term->kind == Kind::Divide ? writer.make<DivOp>(weighed, factor)
                                                : writer.make<MulOp>(weighed, factor);
    }
  return weighed;
}

Placed Scores::mergeMasks(TermWriter &writer, const Index &index) const {
  AxisList varying;
  for (Condition mask : masks)
    varying.append(formula.axes.leaves(mask.term->index));
  Placed merged{{}, formula.axes.narrow(index, varying)};
  for (auto [term, isNegated] : masks) {
    Value seen = writer.fetch(term, merged.index);
    if (isa<FloatType>(term->type()))
      seen = writer.make<CompareOp>(seen, writer.constant(term->type(), 0, merged.index),
                                    ComparisonDirection::NE);
    if (isNegated)
      seen = writer.make<NotOp>(seen);
    merged.value = merged.value ? writer.make<AndOp>(merged.value, seen) : seen;
  }
  return merged;
}

/// That of a single bias. Otherwise it is wide enough that working on the biases without the scores
/// makes no overflow.
Type Scores::biasType() const {
  SmallVector<Type> types;
  for (const Step &step : steps)
    if (step.effect == Step::Bias ||
        (!types.empty() && (step.effect == Step::Scale || step.effect == Step::Limit)))
      types.push_back(step.term->type());
  if (types.size() == 1 || (llvm::all_equal(types) && !types[0].isF16()))
    return types[0];
  Builder builder(dot->op);
  return llvm::is_contained(types, builder.getF64Type()) ? builder.getF64Type()
                                                         : builder.getF32Type();
}

Placed Scores::mergeBiases(TermWriter &writer, const Index &index) const {
  AxisList varying;
  for (const Step &step : steps)
    if (step.effect == Step::Bias && step.other()->kind != Kind::Constant)
      varying.append(formula.axes.leaves(step.other()->index));
  Index narrow = formula.axes.narrow(index, varying);
  Type type = biasType();
  auto constant = [&](double number) { return writer.constant(type, number, narrow); };

  Value merged;
  for (const Step &step : steps)
    if (step.effect == Step::Bias) {
      Value part = writer.convert(writer.fetch(step.other(), narrow), type);
      if (step.term->kind == Kind::Subtract)
        part = writer.make<NegOp>(part);
      merged = merged ? writer.make<AddOp>(merged, part) : part;
    } else if (merged && step.effect == Step::Scale) {
      merged = writer.make<MulOp>(merged, constant(step.number));
    } else if (merged && step.effect == Step::Limit) {
      Value low = constant(valueAt(step.term, step.scores, -INFINITY));
      Value high = constant(valueAt(step.term, step.scores, INFINITY));
      merged = writer.make<ClampOp>(low, merged, high);
    }
  return {merged, narrow};
}

void Scores::bindSteps(TermWriter &writer, const Placed &mask, const Placed &bias) const {
  // A gate keeps its own ops, unless the mask had to be repeated for a part of a dimension.
  bool isGated = maskStep && maskStep->effect == Step::Gate &&
                 formula.axes.covers(maskStep->other()->index, formula.axes.leaves(mask.index));
  if (isGated)
    writer.bind(maskStep->other(),
                {writer.convert(mask.value, maskStep->term->type()), mask.index});
  for (const Step &step : steps) {
    Term *term = step.term;
    const Index &index = term->index;
    bool isMerged = llvm::is_contained({Step::Weigh, Step::Bias, Step::Hide}, step.effect) ||
                    (!isGated && (step.effect == Step::Gate || step.effect == Step::Fill));
    Value scores = writer.emit(isMerged ? term->operands[step.scores] : term, index);
    if (&step == biasStep) {
      Value wide = writer.convert(scores, biasType());
      scores = writer.convert(writer.make<AddOp>(wide, writer.arrange(bias, index)), term->type());
    }
    if (&step == maskStep && !isGated) {
      Value seen = writer.arrange(mask, index);
      scores =
          writer.make<SelectOp>(seen, scores, writer.constant(term->type(), *step.hidden, index));
    }
    writer.bind(term, {scores, index});
  }
}

} // namespace hlokit::raising
