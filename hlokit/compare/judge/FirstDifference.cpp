#include "hlokit/compare/judge/FirstDifference.h"

#include "hlokit/analysis/Factors.h"
#include "hlokit/compare/judge/Trace.h"
#include "hlokit/ir/Ops.h"
#include "hlokit/support/Text.h"

#include <set>

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

/// Finds out whether a trace has the equal of an event.
class EventIndex {
public:
  /// The events' tolerances count `leniency` times.
  EventIndex(const Trace &trace, double leniency) : leniency(leniency) {
    for (const Trace::Event &event : trace.events)
      byFirstSum.emplace(std::pair(event.sketch.size, event.sketch.sums[0]), &event);
  }

  bool hasEqual(const Trace::Event &event) const {
    // The other's tolerance is about as large, if it is the same value.
    double reach = 4 * leniency * event.tolerance, sum = event.sketch.sums[0];
    auto begin = byFirstSum.lower_bound({event.sketch.size, sum - reach});
    auto end = byFirstSum.upper_bound({event.sketch.size, sum + reach});
    return std::any_of(begin, end, [&](const auto &entry) {
      return event.sketch.distanceTo(entry.second->sketch) <=
             std::min(reach, leniency * (event.tolerance + entry.second->tolerance));
    });
  }

private:
  double leniency;
  std::multimap<std::pair<int64_t, double>, const Trace::Event *> byFirstSum;
};

/// The events that lead to a result without passing one that the index has too.
std::set<int> unequalAncestors(const Trace &trace, size_t result, const EventIndex &index) {
  SmallVector<int> pending(trace.eventsOfResult(result));
  std::set<int> unequal, seen(pending.begin(), pending.end());
  while (!pending.empty()) {
    int next = pending.pop_back_val();
    if (index.hasEqual(trace.events[next]))
      continue;
    unequal.insert(next);
    for (int input : trace.events[next].inputs)
      if (seen.insert(input).second)
        pending.push_back(input);
  }
  return unequal;
}

/// As text, since the two programs may live in different contexts.
std::string kindOf(const Trace::Event &event) {
  Operation *op = event.value.getDefiningOp();
  return (op ? op->getName().getStringRef().str() : "") + shortType(event.value.getType());
}

/// The part of one program that has no equal in the other.
struct Divergence {
  Divergence(const Trace &trace, size_t result, const EventIndex &other)
      : trace(trace), unequal(unequalAncestors(trace, result, other)) {
    for (int index : unequal)
      kinds.insert(kindOf(trace.events[index]));
    for (const Trace::Event &event : trace.events)
      isFromInputs.push_back(
          isa<BlockArgument>(event.value) ||
          llvm::any_of(event.inputs, [&](int i) -> bool { return isFromInputs[i]; }));
  }

  size_t countLike(const Trace::Event *event) const {
    return event ? kinds.count(kindOf(*event)) : 0;
  }

  /// Rewrites move data about and compute tables in ways of their own. So such a step counts only
  /// if the other program makes a step like it, and gets something else.
  const Trace::Event *start(const Divergence &other) const {
    for (int index : unequal) {
      const Trace::Event &event = trace.events[index];
      Operation *op = event.value.getDefiningOp();
      if (isFromInputs[index] && !isLayout(op) && !isa_and_present<SliceOp, ConcatenateOp>(op) &&
          forwardedTo(event.value).empty())
        return other.countLike(&event) ? rootOf(index, /*onlyTables=*/true) : &event;
      if (other.countLike(&event))
        return rootOf(index, /*onlyTables=*/false);
    }
    return unequal.empty() ? nullptr : &trace.events[*unequal.begin()];
  }

  const Trace::Event *rootOf(int index, bool onlyTables) const {
    while (true) {
      ArrayRef<int> inputs = trace.events[index].inputs;
      const int *earlier = llvm::find_if(
          inputs, [&](int i) { return unequal.contains(i) && !(onlyTables && isFromInputs[i]); });
      if (earlier == inputs.end())
        return &trace.events[index];
      index = *earlier;
    }
  }

  const Trace &trace;
  std::vector<bool> isFromInputs;
  std::set<int> unequal;
  std::multiset<std::string> kinds;
};

} // namespace

FirstDifference findFirstDifference(func::FuncOp first, ArrayRef<Tensor> firstArguments,
                                    func::FuncOp second, ArrayRef<Tensor> secondArguments,
                                    size_t result, const RunOptions &options) {
  Precision coarsest = coarsestPrecision(first);
  Trace a(first, coarsest), b(second, coarsest);
  if (failed(a.record(firstArguments, options)) || failed(b.record(secondArguments, options)))
    return {};
  // A difference in a few small elements may hide in the noise of a whole tensor's sketch.
  double leniency = 1;
  while (leniency > 1e-6 && unequalAncestors(b, result, {a, leniency}).empty() &&
         unequalAncestors(a, result, {b, leniency}).empty())
    leniency /= 16;
  Divergence inA(a, result, {b, leniency}), inB(b, result, {a, leniency});
  const Trace::Event *startA = inA.start(inB), *startB = inB.start(inA);
  // Where one program only adds a step, the other's start is just the next step that both make.
  bool isSharedA = inB.countLike(startA) >= inA.countLike(startA);
  bool isSharedB = inA.countLike(startB) >= inB.countLike(startB);
  FirstDifference found;
  if (startA && (!isSharedA || isSharedB || !startB))
    found.inFirst = a.placeOf(*startA);
  if (startB && (!isSharedB || isSharedA || !startA))
    found.inSecond = b.placeOf(*startB);
  return found;
}

} // namespace hlokit
