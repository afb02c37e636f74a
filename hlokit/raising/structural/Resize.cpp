#include "hlokit/catalogue/Sampling.h"
#include "hlokit/raising/structural/Resampling.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::raising {
namespace {

constexpr int maxRepeatSteps = 5;

struct Resize {
  /// More is better: a linear resize is made of lookups that may be nearest ones.
  auto merit() const { return std::tuple(isLinear, axes.size(), llvm::is_sorted(order)); }

  Value result;
  /// The axis of x that each dimension of the result is.
  SmallVector<int64_t> order = {};
  SmallVector<int64_t> axes = {}, sizes = {};
  bool isLinear = false;
  StringRef sampling = {};
};

Mix definedMix(bool isLinear, StringRef sampling, int64_t at, int64_t old, int64_t size) {
  auto [source, unit] = catalogue::sourceOfSample(sampling, at, old, size);
  source = std::clamp<int64_t>(source, 0, (old - 1) * unit);
  if (!isLinear)
    return {{sampling == "origin" ? source / unit : (2 * source + unit) / (2 * unit), 1}};
  double share = double(source % unit) / unit;
  return mixed({{source / unit, 1 - share}}, {{source / unit + 1, 1}}, share);
}

/// The largest difference of a weight from that in `expected`; infinite for a NaN.
double weightError(const Line &line, int64_t size, function_ref<Mix(int64_t)> expected) {
  double error = 0;
  for (int64_t at = 0; at < size; ++at)
    for (auto [position, difference] : mixed(line.at(at), expected(at), -1))
      error = std::isnan(difference) ? INFINITY : std::max(error, std::abs(difference));
  return error;
}

/// Which axes change, if the value has each axis of x once and nothing else.
std::optional<Resize> readShape(Value x, Value value, const Resampling &resampling) {
  if (rankOf(value) != rankOf(x) || getElementTypeOrSelf(value) != getElementTypeOrSelf(x) ||
      resampling.gain != 1 || !resampling.unmerged.empty() || value.use_empty())
    return std::nullopt;
  Resize resize{value};
  for (const Line &line : resampling.lines)
    resize.order.push_back(line.axis);
  for (auto [axis, old] : llvm::enumerate(shapeOf(x))) {
    int64_t *place = llvm::find(resize.order, int64_t(axis));
    // A reshape does not tell which dimensions of size 1 are which.
    if (place == resize.order.end() && old == 1)
      place = llvm::find(resize.order, kNoDimension);
    if (place == resize.order.end())
      return std::nullopt;
    int64_t size = shapeOf(value)[place - resize.order.begin()];
    const Line &line = resampling.lines[place - resize.order.begin()];
    if (std::exchange(*place, axis) == kNoDimension && size != 1)
      return std::nullopt;
    if (line.mixes.empty() ||
        (size == old && weightError(line, size, [](int64_t at) { return Line().at(at); }) == 0))
      continue;
    if (size == old || old == kDynamic)
      return std::nullopt;
    resize.axes.push_back(axis);
    resize.sizes.push_back(size);
  }
  return resize.axes.empty() ? std::nullopt : std::optional(resize);
}

/// Sets the mode and the sampling that come nearest. Gives the error as a multiple of what rounding
/// explains: of the weights themselves, and of positions that are computed in f32.
double fitSampling(Resize &resize, Value x, const Resampling &resampling) {
  double best = INFINITY;
  for (bool isLinear : {false, true})
    for (StringRef sampling : catalogue::kSamplings) {
      double error = 0;
      for (auto [axis, size] : llvm::zip_equal(resize.axes, resize.sizes)) {
        int64_t old = shapeOf(x)[axis];
        const Line &line = resampling.lines[llvm::find(resize.order, axis) - resize.order.begin()];
        double rounding = std::min(resampling.roundoff + 0x1p-22 * old, 0x1p-6);
        error = std::max(error, weightError(line, size, [&](int64_t at) {
                                  return definedMix(isLinear, sampling, at, old, size);
                                }) / rounding);
      }
      if (error < best)
        best = error, resize.isLinear = isLinear, resize.sampling = sampling;
    }
  return best;
}

/// Heads are repeated and rows are picked along one axis too, and an interpolation of any kind
/// starts with lookups.
bool isOnlyLookup(const Resize &resize, Value x, const Resamplings &all, Operation *anchor) {
  if (resize.isLinear)
    return false;
  if (resize.axes.size() == 1 &&
      (isLayout(anchor) || resize.axes[0] == 0 || resize.sizes[0] < shapeOf(x)[resize.axes[0]]))
    return true;
  auto isSum = [](auto &each) { return isa_and_present<AddOp>(each.first.getDefiningOp()); };
  auto goesOn = [&](Operation *user) {
    return isa<AddOp, SubtractOp, MulOp>(user) && all.contains(user->getResult(0));
  };
  return llvm::any_of(resize.result.getUsers(), goesOn) &&
         llvm::any_of(llvm::drop_begin(all), isSum);
}

std::optional<Resize> findResize(Search &search, KnownTensors &known, Value x, Operation *anchor) {
  Resamplings all = followResamplings(search, known, x);
  std::optional<Resize> best;
  for (auto &[value, resampling] : all) {
    std::optional<Resize> resize = readShape(x, value, resampling);
    if (!resize)
      continue;
    if (fitSampling(*resize, x, resampling) > 1) {
      if (resize->axes.size() > 1 || resampling.roundoff > 0)
        search.raiser.refuse("resize", "its weights are neither those of the nearest element nor "
                                       "linear ones without antialiasing, under any sampling");
    } else if (!isOnlyLookup(*resize, x, all, anchor) &&
               (!best || resize->merit() >= best->merit())) {
      best = resize;
    }
  }
  return best;
}

/// The tensor that the anchor resamples, if its other operands allow that.
Value resampledBy(KnownTensors &known, Operation *anchor) {
  if (auto dot = dyn_cast<DotGeneralOp>(anchor))
    return resamplingMatrix(known, dot, 1)   ? dot.getLhs()
           : resamplingMatrix(known, dot, 0) ? Value(dot.getRhs())
                                             : nullptr;
  if (!isLayout(anchor))
    return anchor->getOperand(0);
  // Repeats are made in dimensions of their own, which the anchor merges.
  Value x = anchor->getOperand(0);
  for (int step = 0; step < maxRepeatSteps && isLayout(x.getDefiningOp()); ++step)
    if (x = x.getDefiningOp()->getOperand(0); rankOf(x) == rankOf(anchor->getResult(0)))
      return x;
  return nullptr;
}

bool isBroadcast(Operation *op) {
  return isa_and_present<BroadcastInDimOp, DynamicBroadcastInDimOp>(op);
}

} // namespace

bool mayStartResize(Operation *op) {
  if (isa<ReshapeOp, DynamicReshapeOp>(op)) {
    Operation *before = op->getOperand(0).getDefiningOp();
    if (isa_and_present<ReshapeOp, DynamicReshapeOp>(before))
      before = before->getOperand(0).getDefiningOp();
    return isBroadcast(before) && rankOf(op->getOperand(0)) > rankOf(op->getResult(0));
  }
  return isa<GatherOp, DynamicGatherOp>(op) ||
         (isa<DotGeneralOp>(op) && llvm::any_of(op->getOperands(), [](Value operand) {
            return operand.getDefiningOp() && rankOf(operand) == 2;
          }));
}

bool raiseResize(Search &search, Operation *anchor) {
  KnownTensors known(search.facts());
  Value wide = resampledBy(known, anchor);
  if (!wide || !isOrdinary(wide) || rankOf(wide) == 0 || search.facts().constantOf(wide))
    return false;
  Value x = beforeWidening(wide);
  std::optional<Resize> resize = findResize(search, known, x, anchor);
  if (!resize && x != wide)
    resize = findResize(search, known, x = wide, anchor);
  if (!resize)
    return false;

  Builder builder(anchor);
  NamedAttribute attributes[] = {
      {"axes", builder.getI64TensorAttr(resize->axes)},
      {"sizes", builder.getI64TensorAttr(resize->sizes)},
      {"mode", builder.getStringAttr(resize->isLinear ? "linear" : "nearest")},
      {"sampling", builder.getStringAttr(resize->sampling)}};
  int64_t rank = rankOf(x);
  SmallVector<int64_t> places(rank);
  for (auto [place, axis] : llvm::enumerate(resize->order))
    places[axis] = place;
  return Writer::raise(search.raiser, "resize", attributes, resize->result, [&](Writer &writer) {
    Value resized = writer.composite(x, [&](Writer &inside, ValueRange arguments) {
      inside.bind(x, arguments[0]);
      return Writer::Values{inside.arrange(inside.copy(resize->result), resize->order, rank)};
    })[0];
    return Writer::Values{writer.arrange(resized, places, rank)};
  });
}

} // namespace hlokit::raising
