#include "hlokit/raising/formulas/Judge.h"

#include "hlokit/raising/Facts.h"

#include <cmath>
#include <numbers>
#include <numeric>

using namespace mlir;
using hlokit::catalogue::FormulaSpec;
using hlokit::catalogue::Reach;

namespace hlokit::raising {
namespace {

/// Builds a formula of the catalogue on one row, and reads it as any program is read.
Probe probeOfFormula(const FormulaSpec &spec, StringRef word, MLIRContext *context) {
  Region region;
  TensorBuilder builder(UnknownLoc::get(context), context);
  int64_t length = Probe::rowLength;
  Block *block = builder.enter(
      region, SmallVector<Type>(kRoles, RankedTensorType::get(length, builder.getF64Type())));
  catalogue::Rows rows(builder, {length}, {0});
  auto input = [&](Role role) { return rows.of(block->getArgument(role)); };
  Value result = spec.formula({.rows = rows,
                               .x = input(kData),
                               .scale = input(kScale),
                               .bias = input(kBias),
                               .number = input(kNumber),
                               .word = word,
                               .length = input(kLength)})
                     .value;

  ScalarFolder folder;
  Facts facts(folder);
  facts.addAll(region);
  Formula formula(facts);
  Term *last = formula.liftResult(result.getDefiningOp());
  auto inputs = llvm::map_to_vector(
      block->getArguments(), [&](Value argument) { return formula.lift({argument, last->index}); });
  std::optional<Piece> piece = Piece::between(formula, inputs, last);
  assert(piece && "a formula has only ops that raising knows");
  return piece->probe();
}

/// Gives each factor that is an ideal number, rounded, its exact value. Otherwise a mean in bf16,
/// as a sum times 1/768, would be further from the true mean than an unbiased variance is.
void idealize(Contest &contest, FloatType coarsest) {
  double length = contest.share * Probe::rowLength;
  SmallVector<double> ideals = {std::numbers::ln2};
  if (contest.spec.reach != Reach::Element)
    ideals.append({length, std::sqrt(length)});
  for (const Probe::Step &step : contest.definition.steps)
    if (step.kind == Kind::Constant && std::isnormal(step.constant))
      ideals.push_back(std::abs(step.constant));

  auto isRounded = [&](double written, double exact) {
    if (std::abs(written - exact) > exact / 128)
      return false;
    APFloat rounded(exact);
    bool isInexact;
    rounded.convert(coarsest.getFloatSemantics(), APFloat::rmNearestTiesToEven, &isInexact);
    // In a norm, five digits may be all that tells a mean from an unbiased one.
    double lastDigit = std::pow(10, std::floor(std::log10(exact)) - 4);
    if (contest.spec.reach == Reach::Element &&
        written == float(std::round(exact / lastDigit) * lastDigit))
      return true;
    return written == float(exact) || written == rounded.convertToDouble();
  };
  for (const Probe::Step &step : contest.candidate.steps)
    if (step.kind == Kind::Multiply || step.kind == Kind::Divide)
      for (unsigned side : {0, 1})
        if (Probe::Step &factor = contest.candidate.steps[step.operands[side]];
            factor.kind == Kind::Constant)
          for (double ideal : ideals)
            for (double exact : {ideal, 1 / ideal})
              if (isRounded(std::abs(factor.constant), exact))
                factor.constant = std::copysign(exact, factor.constant);
}

/// Sets the number to the f32 in its range with which the definition comes nearest, by bisection.
void measureNumber(Contest &contest) {
  const catalogue::MeasuredNumber &number = contest.spec.number;
  Samples x = probeRows({number.showsAt});
  if (contest.spec.reach == Reach::Element)
    x.resize(1);
  SmallVector<Samples, kRoles> inputs = contest.inputsFor(x);
  double target = contest.actual(x)[0];
  // Floats are in the order of their bits, apart from the sign.
  auto keyOf = [](float value) {
    return (value < 0 ? -1 : 1) * int64_t(llvm::bit_cast<int32_t>(std::abs(value)));
  };
  auto missAt = [&](int64_t key) {
    contest.number = std::copysign(llvm::bit_cast<float>(int32_t(std::abs(key))), key);
    llvm::fill(inputs[kNumber], contest.number);
    return contest.definition.trace(inputs, {contest.share}).result()[0] - target;
  };
  int64_t low = keyOf(number.lowest), high = keyOf(number.highest);
  double lowMiss = missAt(low), highMiss = missAt(high);
  bool isBelow = lowMiss < 0;
  while (high - low > 1 && lowMiss != 0 && isBelow != (highMiss < 0)) {
    int64_t middle = std::midpoint(low, high);
    double miss = missAt(middle);
    if (miss == 0 || (miss < 0) == isBelow)
      low = middle, lowMiss = miss;
    else
      high = middle, highMiss = miss;
  }
  missAt(std::abs(highMiss) < std::abs(lowMiss) ? high : low);
}

/// Whether the number makes the formula all but a simpler one, as a swish with a huge beta is a
/// relu.
bool isDegenerate(const FormulaSpec &spec, float number) {
  const catalogue::MeasuredNumber &range = spec.number;
  return llvm::any_of(range.except, [&](float each) { return std::abs(number - each) < 5e-5; }) ||
         (number != 0 && (number == range.lowest || number == range.highest));
}

/// The ways to take a piece's parameters as the scale and the bias of a formula.
SmallVector<Reading, 2> assignParameters(const FormulaSpec &spec, size_t count) {
  SmallVector<Reading, 2> readings;
  auto add = [&](unsigned scale, unsigned bias) {
    readings.push_back({.spec = &spec, .word = {}, .number = 0, .scale = scale, .bias = bias});
  };
  if (count <= spec.parameters)
    add(count > 0, count > 1 ? 2 : 0);
  if (count > 0 && spec.parameters == 2)
    add(count > 1 ? 2 : 0, 1);
  return readings;
}

} // namespace

SmallVector<Samples, kRoles> Contest::inputsFor(const Samples &x) const {
  auto all = [&](double value) { return Samples(x.size(), value); };
  return {x, all(1), all(0), all(share * Probe::rowLength), all(number)};
}

void Judge::readDefinitions(MLIRContext *context) {
  for (const catalogue::FormulaEntry &entry : catalogue::formulaEntries()) {
    const FormulaSpec &spec = entry.spec;
    for (StringRef word : spec.word.words.empty() ? std::vector<StringRef>(1) : spec.word.words)
      definitions.push_back({&spec, word, probeOfFormula(spec, word, context)});
  }
}

const Verdict &Judge::verdictOn(const Piece &piece, size_t lengths) {
  if (definitions.empty())
    readDefinitions(piece.result->value.getContext());
  Probe probe = piece.probe();
  std::vector<uint64_t> key = {lengths, llvm::bit_cast<uint64_t>(piece.share),
                               uint64_t(piece.inputs[0]->type().getAsOpaquePointer()),
                               uint64_t(piece.coarsestType().getAsOpaquePointer())};
  key.reserve(key.size() + 2 * probe.steps.size());
  for (const Probe::Step &step : probe.steps) {
    uint64_t packed = (unsigned(step.kind) * 8 + unsigned(step.direction)) * 2 + step.isDouble;
    for (unsigned operand : step.operands)
      packed = packed << 16 | operand;
    key.insert(key.end(), {packed, llvm::bit_cast<uint64_t>(step.constant)});
  }
  auto [entry, isNew] = verdicts.try_emplace(std::move(key));
  if (isNew)
    entry->second = decide(piece, probe, lengths);
  return entry->second;
}

Verdict Judge::decide(const Piece &piece, const Probe &probe, size_t lengths) const {
  size_t parameters = piece.inputs.size() - 1 - lengths;
  double limit = largestOf(piece.inputs[0]->type());
  FloatType coarsest = piece.coarsestType();
  double roundoff = std::exp2(-double(std::min(coarsest.getFPMantissaWidth(), 24U)));

  Verdict verdict;
  verdict.difference.error = INFINITY;
  double lastError = 0;
  for (const Definition &definition : definitions) {
    const FormulaSpec &spec = *definition.spec;
    if ((spec.reach != Reach::Element) != piece.hasReduction())
      continue;
    for (Reading reading : assignParameters(spec, parameters)) {
      Contest contest{spec, definition.probe, probe, piece.share, limit, roundoff};
      for (unsigned number = 1; number < piece.inputs.size(); ++number)
        contest.candidate.steps[number].constant = number == reading.scale  ? kScale
                                                   : number == reading.bias ? kBias
                                                                            : kLength;
      idealize(contest, coarsest);
      if (!spec.number.name.empty())
        measureNumber(contest);
      reading.word = definition.word;
      reading.number = contest.number;
      if (isDegenerate(spec, reading.number))
        continue;

      Difference difference =
          piece.hasReduction() ? compareOnRows(contest) : compareOnNumbers(contest);
      if (!difference.reason.empty()) {
        // Of two with one formula, the later is the general one.
        if (!difference.isFar && difference.error <= verdict.difference.error)
          verdict.nearest = spec.name, verdict.difference = difference;
      } else if (verdict.readings.empty() || verdict.readings.back().spec != &spec) {
        verdict.readings.push_back(reading);
        lastError = difference.error;
      } else if (difference.error < lastError) {
        // In bf16, both forms of gelu may be within the tolerance.
        verdict.readings.back() = reading;
      }
    }
  }
  return verdict;
}

} // namespace hlokit::raising
