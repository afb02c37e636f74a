#include "hlokit/compare/inputs/Trials.h"

#include "hlokit/compare/Hash.h"
#include "hlokit/compare/Results.h"
#include "hlokit/compare/judge/Precision.h"
#include "hlokit/compare/watch/Quiet.h"
#include "hlokit/ir/Ops.h"

#include <set>

using namespace mlir;

namespace hlokit {
namespace {

/// How far a trial holds back, to get results that are not NaN. Each includes those before.
enum Caution : unsigned { Free, WithinDomains, BinaryIntegers, OrdinaryScale, AllPositive };
constexpr StringRef kCautions[] = {"", ", within the ops' domains", ", with integers of 0 and 1",
                                   ", scaled back", ", all made positive"};

struct TrialKind {
  StringRef name;
  ArrayRecipe::Pattern pattern;
  /// The scale of a model's data, and that of its weights and biases.
  double data, weights;
  IntegerRange integers;
  /// Of the dynamic dimension whose turn it is. Zero is past the program's largest threshold.
  int64_t size;
  Caution caution = Free;
};

/// The most telling come first, since `check` makes only some.
constexpr TrialKind kTrialKinds[] = {
    {"ordinary values", ArrayRecipe::Bell, 1, 1, {-100, 100}, 7},
    {"large values", ArrayRecipe::Bell, 30, 1, {-30000, 30000}, 37},
    {"small values", ArrayRecipe::Bell, 1e-3, 1, {0, 1}, 1},
    {"ties and the program's thresholds", ArrayRecipe::Ties, 1, 1, {-1e9, 1e9}, 16},
    {"large weights", ArrayRecipe::Bell, 4, 4, {0, 9}, 0, WithinDomains},
    {"very large values", ArrayRecipe::Bell, 1e4, 1, {}, 9},
    {"positive values", ArrayRecipe::Positive, 2, 1, {0, 1000}, 0, WithinDomains},
    {"negative values", ArrayRecipe::Negative, 2, 1, {-1000, -1}, 0},
    {"very small values and weights", ArrayRecipe::Bell, 1e-6, 0.03, {-3, 3}, 2}};

const TrialKind &kindOfTrial(unsigned number) {
  return kTrialKinds[(number - 1) % std::size(kTrialKinds)];
}

/// The sum over the results of the share that is NaN, or infinite where most of one is.
double shareLost(ArrayRef<Tensor> results) {
  double lost = 0;
  for (const Tensor &result : results) {
    int64_t nans = 0, infinities = 0, count = result.size();
    ElementReader reader(result);
    for (int64_t i = 0; i < count && result.type > ElementType::U64; ++i) {
      double value = magnitude(reader.next());
      nans += std::isnan(value);
      infinities += std::isinf(value);
    }
    lost += (nans + (infinities > 0.9 * count ? infinities : 0)) / std::max<double>(count, 1);
  }
  return lost;
}

/// What both programs say of an input's shape; nothing if they cannot take the same array.
std::optional<stablehlo::Extents> sharedExtents(Type first, Type second) {
  auto a = dyn_cast<RankedTensorType>(first), b = dyn_cast<RankedTensorType>(second);
  if (!a && !b)
    return first.getTypeID() == second.getTypeID() ? std::optional(stablehlo::Extents())
                                                   : std::nullopt;
  stablehlo::Extents extents = stablehlo::extentsOf(a ? a : b),
                     others = stablehlo::extentsOf(b ? b : a);
  if (elementTypeOf(first) != elementTypeOf(second) || !areCompatible(extents, others))
    return std::nullopt;
  for (auto [extent, other] : llvm::zip(extents, others))
    extent = mostSpecific(extent, other);
  return extents;
}

} // namespace

FailureOr<std::unique_ptr<Trials>>
Trials::plan(const Subject &reference, const CompareOptions &options, const Subject *other) {
  FailureOr<Executable> executable = Executable::plan(reference.function);
  if (failed(executable))
    return failure();
  auto trials = std::make_unique<Trials>(reference, options, *executable);
  if (!options.inputs && failed(trials->study(other)))
    return failure();
  return trials;
}

LogicalResult Trials::study(const Subject *other) {
  func::FuncOp function = reference.function;
  SmallVector<Subject::Input> inputs = reference.inputs(),
                              others = other ? other->inputs() : inputs;
  if (inputs.size() != others.size())
    return emitError(other->function.getLoc())
           << "this program takes " << others.size() << " arrays, and the first " << inputs.size();

  ProgramNeeds needs(function);
  std::optional<ProgramNeeds> otherNeeds;
  if (other)
    otherNeeds.emplace(other->function);
  std::vector<stablehlo::Extents> extents;
  for (auto [index, input, second] : llvm::enumerate(inputs, others)) {
    std::optional<stablehlo::Extents> shared = sharedExtents(input.type, second.type);
    if (!shared)
      return emitError(second.argument.getLoc())
             << "input " << index << " is " << second.type << " here, and " << input.type
             << " in the first program";
    bool isToken = isa<stablehlo::TokenType>(input.type);
    if (!isToken && (!elementTypeOf(input.type) ||
                     !(isa<RankedTensorType>(input.type) || isa<RankedTensorType>(second.type))))
      return emitError(function.getLoc()) << "cannot make up input " << index << " of type "
                                          << input.type << "; give it with --inputs";
    extents.push_back(*shared);
    Slot &slot = slots.emplace_back(Slot{isToken ? Type() : getElementTypeOrSelf(input.type),
                                         needs.arguments[input.argument.getArgNumber()]});
    hasWeights |= slot.needs.fanIn > 0;
    if (otherNeeds) {
      const InputNeeds &more = otherNeeds->arguments[second.argument.getArgNumber()];
      slot.needs.narrow(more.range);
      slot.needs.isDistinct |= more.isDistinct;
    }
  }
  for (auto [own, member] : {std::pair(&floatThresholds, &ProgramNeeds::floatThresholds),
                             std::pair(&integerThresholds, &ProgramNeeds::integerThresholds)}) {
    *own = needs.*member;
    if (otherNeeds)
      llvm::append_range(*own, *otherNeeds.*member);
    llvm::sort(*own);
    own->erase(llvm::unique(*own), own->end());
  }
  hasShortRange = coarsestPrecision(function).largest < 1e10;
  mayLoopForever = mayNeverEnd(function);
  sizes.emplace(std::move(extents), [this](const auto &shapes) { return runsOn(shapes); });
  return success();
}

SmallVector<unsigned> Trials::numbers(unsigned most) const {
  if (options.inputs || slots.empty())
    return {1};
  if (options.onlyTrial)
    return {options.onlyTrial};
  unsigned count = std::min<unsigned>(most, std::size(kTrialKinds));
  for (const Slot &slot : slots)
    count = std::max<int64_t>(count, std::min<int64_t>(slot.needs.branches, most));
  return llvm::to_vector(llvm::seq_inclusive(1u, options.trials ? options.trials : count));
}

DynamicSizes::Shapes Trials::chooseShapes(unsigned number) {
  if (options.dynamicSize)
    return sizes->all(*options.dynamicSize);
  int64_t special = kindOfTrial(number).size, elements = 0;
  if (!special) {
    // A window shows in the program as a constant that distances are compared with.
    for (const Dims &shape : sizes->all(1))
      elements += product(shape);
    for (const Tensor &weight : llvm::make_second_range(reference.weights))
      elements += weight.size();
    special = 67;
    for (double threshold : integerThresholds)
      if (double size = std::abs(threshold); size <= 4096 && size * elements < 0x1p31)
        special = std::max(special, (int64_t(size) + 4) | 1);
  }
  return sizes->near([&](size_t group, size_t groups) -> int64_t {
    // The trials past the thresholds are 5, 7 and 8, and go to the last groups.
    size_t turn = number == 5 ? 0 : number >= 7 ? number - 6 : number - 2;
    constexpr int64_t kOddSizes[] = {3, 5, 11, 13};
    return groups - 1 - group == turn % groups ? special : kOddSizes[group % 4];
  });
}

Tensors Trials::draw(unsigned number, unsigned caution, const DynamicSizes::Shapes &shapes) const {
  const TrialKind &kind = kindOfTrial(number);
  DynamicSizes::Shapes ones = sizes->all(-1);
  int64_t leastSize = INT64_MAX;
  for (auto [shape, marked] : llvm::zip(shapes, ones))
    for (auto [size, mark] : llvm::zip(shape, marked))
      leastSize = mark < 0 ? std::min(leastSize, size) : leastSize;

  Tensors inputs;
  unsigned flags = 0;
  for (auto [index, slot, shape] : llvm::enumerate(slots, shapes)) {
    if (!slot.element) {
      inputs.push_back(Tensor::token());
      continue;
    }
    InputNeeds needs = slot.needs;
    bool holdsFloats = isa<FloatType, ComplexType>(slot.element);
    bool isWeight = holdsFloats && (needs.fanIn || (hasWeights && needs.isSpread));
    double scale = caution >= OrdinaryScale ? 1 : isWeight ? kind.weights : kind.data;
    // Squares must stay in range, since back ends differ in where they round to f16.
    if (hasShortRange)
      scale = std::clamp(scale, 0.05, 8.0);
    if (caution >= AllPositive)
      needs.isPositive = needs.isWithinOne = true;
    bool isFlag = slot.element.isInteger(1) && product(shape) == 1;
    inputs.push_back(drawArray(
        slot.element, shape, needs,
        {.pattern = isWeight || caution >= OrdinaryScale ? ArrayRecipe::Bell : kind.pattern,
         .scale = scale / std::sqrt(std::max<int64_t>(needs.fanIn, 1)),
         .keepsDomain = caution >= WithinDomains,
         .integers = caution >= BinaryIntegers ? IntegerRange{0, 1} : kind.integers,
         .thresholds = holdsFloats ? floatThresholds : integerThresholds,
         .turn = (number - 1) >> (isFlag ? flags++ % 3 : 0),
         .dynamicSize = leastSize,
         .key = randomBits(randomBits(options.seed, number), index)}));
  }
  return inputs;
}

LogicalResult Trials::run(Trial &trial) {
  trial.arguments = reference.withWeights(trial.inputs);
  // Made-up inputs may keep an iteration from converging.
  double patience = 2;
  for (const Tensor &argument : trial.arguments)
    patience += argument.size() * 1e-5;
  Stopwatch watch;
  FailureOr<Tensors> results = executable.run(
      trial.arguments, mayLoopForever ? withDeadline(options.run, patience) : options.run);
  trial.seconds = watch.seconds();
  if (succeeded(results))
    trial.results = std::move(*results);
  return results;
}

bool Trials::runsOn(const DynamicSizes::Shapes &shapes) {
  QuietScope quiet(reference.function.getContext());
  Trial trial;
  try {
    // One element of each array will do.
    trial.inputs = draw(1, BinaryIntegers, DynamicSizes::Shapes(shapes.size()));
    for (auto [input, slot, shape] : llvm::zip(trial.inputs, slots, shapes))
      if (slot.element)
        input = input.broadcast(shape);
  } catch (const RunError &) {
    return false;
  }
  return succeeded(run(trial));
}

FailureOr<Trial> Trials::make(unsigned number) {
  func::FuncOp function = reference.function;
  if (options.inputs || slots.empty()) {
    Trial trial{options.inputs ? "the given inputs" : "no inputs",
                options.inputs.value_or(Tensors())};
    mayLoopForever = false;
    if (failed(run(trial)))
      return failure();
    return trial;
  }

  DynamicSizes::Shapes shapes = chooseShapes(number), marks = sizes->all(-1);
  llvm::SetVector<std::string, std::vector<std::string>, std::set<std::string>> dynamicShapes;
  for (auto [shape, marked] : llvm::zip(shapes, marks))
    if (shape != marked && dynamicShapes.size() < 4)
      dynamicShapes.insert(formatShape(shape));

  std::string error;
  auto attempt = [&](unsigned caution) -> std::optional<Trial> {
    QuietScope quiet(function.getContext());
    Trial trial{(kindOfTrial(number).name + kCautions[caution]).str()};
    if (!dynamicShapes.empty())
      trial.description += ", in shapes " + llvm::join(dynamicShapes, " ");
    try {
      trial.inputs = draw(number, caution, shapes);
      if (succeeded(run(trial)))
        return trial;
      error = quiet.error;
    } catch (const RunError &thrown) {
      error = thrown.what();
    }
    return std::nullopt;
  };
  // Only one set of inputs is alive at a time, so the best of a bad lot is drawn again.
  std::optional<std::pair<double, unsigned>> best;
  for (unsigned caution = kindOfTrial(number).caution;
       caution <= AllPositive && !options.isCancelled(); ++caution) {
    if (std::optional<Trial> trial = attempt(caution)) {
      std::pair outcome(shareLost(trial->results), caution);
      if (outcome.first == 0)
        return std::move(*trial);
      // What is NaN whatever the inputs is no reason to hold back.
      if (!best || outcome.first < 0.8 * best->first)
        best = outcome;
    }
  }
  if (std::optional<Trial> trial = best ? attempt(best->second) : std::nullopt)
    return std::move(*trial);
  return emitError(function.getLoc())
         << "the program runs on none of the inputs that were made up for trial " << number
         << "; give some with --inputs. The last failure was: " << error;
}

} // namespace hlokit
