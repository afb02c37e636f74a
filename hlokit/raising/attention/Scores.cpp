#include "hlokit/raising/attention/Scores.h"

#include "hlokit/raising/Piece.h"

#include <cmath>

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::raising {
namespace {

/// A score at or below this is masked. BERT's -10000 is -9984 in bf16.
constexpr double maskedScore = -9000;

/// Clipping scores this far out only keeps masked ones finite. The largest f16 is 65504.
constexpr double harmlessLimit = 60000;

/// A mask this low hides the scores as well without a gate, also in a row that is masked
/// throughout.
constexpr double gatedScore = -9e8;

/// Adding any score to a number below this leaves it as it is.
constexpr double absorbingScore = -1e20;

bool holdsBits(Operation *op) {
  auto isBit = [](Value value) {
    return llvm::is_contained({0.0, 1.0}, constantOf(value).value_or(2));
  };
  if (auto select = dyn_cast_if_present<SelectOp>(op))
    return isBit(select.getOnTrue()) && isBit(select.getOnFalse());
  return isa_and_present<ConvertOp>(op) && isTensorOf(op->getOperand(0).getType(), Elements::Bool);
}

} // namespace

Scores::Scores(Formula &formula, Term *last) : formula(formula) {
  int budget = 64;
  if (follow(last, budget))
    interpret();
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
  if (term->kind == Kind::Convert)
    return {Step::Keep, term, scores};
  if (term->kind == Kind::Tanh)
    return {Step::Cap, term, scores};
  if (term->kind == Kind::Negate)
    return {Step::Scale, term, scores, -1};
  if (term->operands.size() < 2)
    return {Step::Unknown, term, scores};
  if (term->kind == Kind::Clamp) {
    Term *low = term->operands[0], *high = term->operands[2];
    bool isFixed = low->kind == Kind::Constant && high->kind == Kind::Constant;
    return {isFixed ? Step::Limit : Step::Unknown, term, scores,
            std::min(-low->constant, high->constant)};
  }

  Term *other = term->operands[term->kind == Kind::Select ? 3 - scores : scores == 0];
  bool isConstant = other->kind == Kind::Constant;
  bool isShift = isConstant && std::abs(other->constant) < 1;
  if (term->kind == Kind::Add)
    return {isShift ? Step::Keep : Step::Add, term, scores};
  if (term->kind == Kind::Subtract && scores == 0)
    return {isShift ? Step::Keep : Step::Subtract, term, scores};
  if (term->kind == Kind::Multiply && isConstant)
    return {Step::Scale, term, scores, other->constant};
  if (term->kind == Kind::Divide && isConstant && scores == 0)
    return {Step::Scale, term, scores, 1 / other->constant};
  if ((term->kind == Kind::Multiply || (term->kind == Kind::Divide && scores == 0)) &&
      formula.axes.within(formula.axes.leaves(other->index), formula.rowAxes).empty())
    return {Step::Weigh, term, scores};
  if (term->kind == Kind::Multiply)
    return {Step::Gate, term, scores};
  if (term->kind == Kind::Select && isConstant)
    return {Step::Select, term, scores, other->constant};
  if (term->kind == Kind::Maximum && isConstant)
    return {Step::Limit, term, scores, -other->constant};
  if (term->kind == Kind::Minimum && isConstant)
    return {Step::Limit, term, scores, other->constant};
  return {Step::Unknown, term, scores};
}

/// As in `scores * seen - 1e10 * (1 - seen)`, where `seen` holds only zeros and ones.
bool Scores::isGateOfMask(const Step &gate) const {
  const Step *mask = &gate + 1;
  if (mask == steps.end() ||
      llvm::any_of(ArrayRef(mask, steps.end()),
                   [](const Step &step) { return step.effect == Step::Scale; }) ||
      (mask->effect != Step::Add && mask->effect != Step::Subtract) || !holdsBits(gate.other()->op))
    return false;
  std::optional<Piece> piece = Piece::between(formula, gate.other(), mask->other());

  return piece && !piece->hasReduction() &&
         piece->evaluate(Samples{0.0})[0] * (mask->effect == Step::Add ? 1 : -1) <= gatedScore;
}

void Scores::interpret() {
  bool isCapped = false;
  double afterCap = 1;
  const Step *firstMask = llvm::find_if(steps, [](const Step &step) { return step.isMask(); });
  for (const Step &step : steps) {
    if (step.effect == Step::Unknown ||
        (step.effect == Step::Gate && (firstMask < &step || !isGateOfMask(step))))
      objection = "its scores pass through an op that is no constant scale, soft cap or mask";
    if (step.effect == Step::Cap && (std::exchange(isCapped, true) || firstMask < &step))
      objection = "its scores are capped twice, or after they are masked";
    if (step.effect == Step::Weigh && (isCapped || firstMask < &step))
      objection = "its scores are scaled by a variable after they are capped or masked";
    if (step.effect == Step::Scale)
      (isCapped ? afterCap : scale) *= step.number;
    if (step.isMask() || (step.effect == Step::Scale && firstMask < &step))
      masking.assign(firstMask, &step + 1);
  }
  // b * tanh(a * s) is |b| * tanh(a * b * s / |b|).
  scale *= afterCap;
  softcap = isCapped ? std::abs(afterCap) : 0;

  double laterFactors = 1;
  for (const Step &step : llvm::reverse(steps))
    if (step.effect == Step::Scale)
      laterFactors *= step.number;
    else if (step.effect == Step::Weigh)
      laterFactors = 0;
    else if (step.effect == Step::Select && !(step.number * laterFactors <= maskedScore))
      objection = "its masked scores are not low enough to get no weight";
    else if (step.effect == Step::Limit && !(step.number * std::abs(laterFactors) >= harmlessLimit))
      objection = "its scores are clipped";
}

void Scores::skip(TermWriter &writer, const Step &step) const {
  Term *term = step.term;
  writer.bind(term, {writer.emit(term->operands[step.scores], term->index), term->index});
}

bool Scores::canWeigh(Type queryType) const {
  return llvm::all_of(steps, [&](const Step &step) {
    return step.effect != Step::Weigh || step.term->type() == queryType;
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

void Scores::skipFactors(TermWriter &writer) const {
  for (const Step &step : steps)
    if (step.effect == Step::Weigh || step.effect == Step::Gate)
      skip(writer, step);
}

unsigned Scores::narrowestBits() const {
  unsigned bits = dot->bits();
  for (const Step &step : steps)
    bits = std::min(bits, step.term->bits());
  return bits;
}

bool Scores::masksWith(Term *term) const {
  return llvm::any_of(masking,
                      [&](const Step &step) { return step.isMask() && step.other() == term; });
}

bool Scores::isMaskedOnlyBy(Term *condition) const {
  return masking.size() == 1 && masking[0].effect == Step::Select && masking[0].scores == 1 &&
         masking[0].other() == condition;
}

bool Scores::isBoolean() const {
  return llvm::all_of(masking, [&](const Step &step) {
    return !step.isMask() || (step.effect == Step::Select && step.number == masking[0].number);
  });
}

bool Scores::isSingleSum() const {
  return masking.size() == 1 && masking[0].effect == Step::Add &&
         masking[0].other()->kind != Kind::Constant;
}

std::optional<Placed> Scores::makeMask(TermWriter &writer, const Index &index) const {
  if (masking.empty())
    return std::nullopt;
  AxisList varying;
  for (const Step &step : masking)
    if (step.isMask())
      varying.append(formula.axes.leaves(step.other()->index));
  Index narrow = formula.axes.narrow(index, varying);
  return Placed{isBoolean() ? mergeBoolean(writer, narrow) : mergeAdditive(writer, narrow), narrow};
}

Value Scores::mergeBoolean(TermWriter &writer, const Index &index) const {
  Value merged;
  for (const Step &step : masking)
    if (step.isMask()) {
      Value kept = writer.fetch(step.other(), index);
      if (step.scores == 2)
        kept = writer.make<NotOp>(kept);
      merged = merged ? writer.make<AndOp>(merged, kept) : kept;
    }
  return merged;
}

/// What the steps make of scores that are all 0.
Value Scores::mergeAdditive(TermWriter &writer, const Index &index) const {
  Type type = masking.back().term->type();
  auto constant = [&](double number) { return writer.constant(type, number, index); };
  Value merged;
  for (const Step &step : masking)
    if (step.effect == Step::Scale) {
      merged = writer.make<MulOp>(merged, constant(step.number));
    } else if (step.effect == Step::Select) {
      Value kept = merged ? merged : constant(0), masked = constant(step.number);
      if (step.scores == 2)
        std::swap(kept, masked);
      merged = writer.make<SelectOp>(writer.fetch(step.other(), index), kept, masked);
    } else if (step.isMask()) {
      Value part = writer.convert(writer.fetch(step.other(), index), type);
      if (step.effect == Step::Subtract)
        part = writer.make<NegOp>(part);
      merged = merged ? writer.make<AddOp>(merged, part) : part;
    }
  return merged;
}

void Scores::bindMask(TermWriter &writer, const Placed &mask) const {
  if (isSingleSum())
    return writer.bind(masking[0].other(), mask);

  bool keepsFirst = isBoolean();
  if (keepsFirst) {
    Value condition = masking[0].scores == 2 ? writer.make<NotOp>(mask.value) : mask.value;
    // A condition of rank 0 stands for one of the full shape.
    masking[0].term->operandIndices[0] = masking[0].term->index;
    writer.bind(masking[0].other(), {condition, mask.index});
  }
  std::optional<double> weakFill;
  for (const Step &step : ArrayRef(masking).drop_front(keepsFirst)) {
    if (step.isMask())
      skip(writer, step);
    if (step.effect == Step::Select && step.number > absorbingScore)
      weakFill = step.number;
    else if (step.effect == Step::Scale && weakFill)
      *weakFill *= step.number;
  }
  if (keepsFirst)
    return;

  Term *last = masking.back().term;
  Value spread = writer.arrange(mask, last->index);
  Value masked = writer.make<AddOp>(writer.emit(last, last->index), spread);
  // In a row that is masked throughout, the scores would show through a mask that is only added.
  if (weakFill) {
    Value fill = writer.constant(last->type(), *weakFill, last->index);
    masked = writer.make<SelectOp>(writer.make<CompareOp>(spread, fill, ComparisonDirection::LE),
                                   spread, masked);
  }
  writer.bind(last, {masked, last->index});
}

} // namespace hlokit::raising
