#include "hlokit/compare/judge/Trace.h"

#include "hlokit/analysis/Ports.h"
#include "hlokit/analysis/Uses.h"
#include "hlokit/compare/Hash.h"
#include "hlokit/compare/Results.h"
#include "hlokit/compare/Subject.h"
#include "hlokit/compare/watch/Quiet.h"
#include "hlokit/ir/Ops.h"
#include "hlokit/support/Text.h"

using namespace mlir;

namespace hlokit {

Sketch Sketch::of(const Tensor &tensor) {
  Sketch sketch{tensor.size()};
  ElementReader reader(tensor);
  for (int64_t i = 0; i < sketch.size; ++i) {
    std::complex<double> element = reader.next();
    double value = element.real() + 0.7 * element.imag();
    // What fills a mask would drown the rest.
    if (!(value > -1e8 && value < 1e30))
      value = std::isnan(value) ? 3 : std::copysign(2, value);
    uint64_t bits = randomBits(0, i);
    sketch.sums[bits / 2 % sketch.sums.size()] += bits % 2 ? value : -value;
  }
  return sketch;
}

double Sketch::distanceTo(const Sketch &other) const {
  double sum = 0;
  for (size_t i = 0; i < sums.size(); ++i)
    sum += (sums[i] - other.sums[i]) * (sums[i] - other.sums[i]);
  return std::sqrt(sum);
}

Trace::Trace(func::FuncOp function, Precision coarsest)
    : program(function), flattener(program.entry) {
  auto consider = [&](ValueRange values) {
    for (Value value : values)
      if (isa<TensorType>(value.getType()) && !value.use_empty() && !splatValue(value))
        probed.insert(value);
  };
  consider(program.entry.getArguments());
  program.entry.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    consider(op->getResults());
    if (!isControlFlow(op))
      return WalkResult::skip();
    if (auto loop = dyn_cast<stablehlo::WhileOp>(op))
      consider(loop.getBody().getArguments());
    return WalkResult::advance();
  });
  for (OpOperand &result : program.entry.front().back().getOpOperands())
    for (size_t count = flatTypes(result.get().getType()).size(); count--;)
      addSources(result.get(), resultSources.emplace_back());

  // Probes come between ops, so the sources are all found before the first is added.
  SmallVector<SmallVector<Value>> sources(probed.size());
  for (auto [value, own] : llvm::zip(probed, sources)) {
    auto add = [&](Value input) { addSources(input, own); };
    llvm::for_each(forwardedTo(value), add);
    if (Operation *op = value.getDefiningOp(); op && (own.empty() || !isControlFlow(op))) {
      own.clear();
      forEachInput(op, add);
      if (isa<stablehlo::IfOp, stablehlo::CaseOp>(op->getParentOp()))
        add(op->getParentOp()->getOperand(0));
    }
  }
  for (auto [value, own] : llvm::zip(probed, sources))
    program.change(value, [this, value, own = std::move(own)](const Tensor &tensor) {
      note(value, own, tensor);
      return tensor;
    });
  jitter.addTo(program, coarsest);
}

void Trace::addSources(Value value, SmallVectorImpl<Value> &sources) const {
  if (probed.contains(value))
    sources.push_back(value);
  else if (Operation *op = value.getDefiningOp(); op && isa<TupleType>(value.getType()))
    forEachInput(op, [&](Value input) { addSources(input, sources); });
}

void Trace::note(Value value, ArrayRef<Value> sources, const Tensor &tensor) {
  if (repeats) {
    ArrayRef<int> earlier = eventsOf[value];
    if (size_t time = (*repeats)[value]++; time < earlier.size()) {
      Event &event = events[earlier[time]];
      event.tolerance = std::max(event.tolerance, 2 * event.sketch.distanceTo(Sketch::of(tensor)));
    }
    return;
  }
  constexpr size_t kMostEvents = 200'000;
  if (events.size() == kMostEvents)
    fail("has too many steps to trace");

  Event event{value, Sketch::of(tensor), 0, {}};
  event.tolerance =
      Slack::of(tensor.type, value.getContext()).ofTypical * event.sketch.distanceTo({});
  for (Value source : sources)
    if (ArrayRef<int> earlier = eventsOf[source]; !earlier.empty())
      event.inputs.push_back(earlier.back());
  // A loop or a branch passes on whichever of its sources was made last.
  Operation *op = value.getDefiningOp();
  if ((!op || isControlFlow(op)) && !event.inputs.empty())
    event.inputs = {*llvm::max_element(event.inputs)};
  eventsOf[value].push_back(events.size());
  events.push_back(std::move(event));
}

LogicalResult Trace::record(ArrayRef<Tensor> arguments, const RunOptions &options) {
  QuietScope quiet(program.entry.getContext());
  Stopwatch watch;
  if (failed(program.run(arguments, options)))
    return failure();
  double seconds = watch.seconds();
  for (unsigned sample : {0, 1}) {
    repeats.emplace();
    jitter.choose(sample);
    std::ignore = program.run(arguments, withDeadline(options, 1 + 10 * seconds));
  }
  return success();
}

SmallVector<int, 2> Trace::eventsOfResult(size_t leaf) const {
  SmallVector<int, 2> found;
  for (Value source : resultSources[leaf])
    if (auto made = eventsOf.find(source); made != eventsOf.end() && !made->second.empty())
      found.push_back(made->second.back());
  return found;
}

Place Trace::placeOf(const Event &event) const {
  auto argument = dyn_cast<BlockArgument>(event.value);
  if (argument && argument.getOwner()->getParentOp() == program.entry) {
    std::string name = printable(argumentName(program.entry, argument.getArgNumber()));
    return {.op = "argument " + std::to_string(argument.getArgNumber()) +
                  (name.empty() ? "" : " (" + name + ")")};
  }
  Place place = flattener.placeOf(argument ? argument.getOwner()->getParentOp()
                                           : event.value.getDefiningOp());
  if (SmallVector<int, 1> all = eventsOf.lookup(event.value); all.size() > 1)
    place.within.insert(place.within.begin(),
                        llvm::formatv("round {0} of a loop",
                                      llvm::find(all, &event - events.data()) - all.begin() + 1));
  return place;
}

} // namespace hlokit
