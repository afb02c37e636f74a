#include "hlokit/compare/cut/Search.h"

#include "hlokit/analysis/Uses.h"
#include "hlokit/compare/cut/Open.h"
#include "hlokit/compare/watch/Probes.h"
#include "hlokit/ir/Callees.h"
#include "hlokit/ir/Ops.h"
#include "hlokit/support/Text.h"

using namespace mlir;

namespace hlokit {
namespace {

/// The other steps: first those that `last` is computed from, the nearest first, and then the rest,
/// the latest first.
Steps byNearness(Operation *last, ArrayRef<Operation *> others) {
  DenseSet<Operation *> left(others.begin(), others.end());
  Steps order{last};
  for (size_t next = 0; next < order.size(); ++next)
    forEachInput(order[next], [&](Value input) {
      if (left.erase(input.getDefiningOp()))
        order.push_back(input.getDefiningOp());
    });
  order.erase(order.begin());
  llvm::copy_if(llvm::reverse(others), std::back_inserter(order),
                [&](Operation *op) { return left.contains(op); });
  return order;
}

std::string describeCall(Operation *call) {
  auto composite = dyn_cast<stablehlo::CompositeOp>(call);
  return composite ? "the composite " + printable(composite.getName())
                   : "a call of @" + printable(calleeName(call));
}

} // namespace

Search::Search(Tester &tester, Culprit start) : best(std::move(start)), tester(tester) {
  double ops = 0;
  best.piece->module.get().walk([&](Operation *) { ++ops; });
  // One run is kept for confirming a timeout.
  mostRuns = 39 + 4 * std::max(0.0, std::floor(std::log2(ops / 1000)));
  mostRuns = std::max(mostRuns, tester.runs + 24);
}

Search::Result Search::tryCase(FailureOr<Case> piece, const Twine &what) {
  if (tester.options.isCancelled())
    cutShort = "it was interrupted";
  else if (tester.runs >= mostRuns)
    cutShort = "it had used its " + std::to_string(mostRuns) + " runs";
  if (!cutShort.empty())
    return Passes;
  if (failed(piece))
    return Unclear;
  Fault sought = best.finding.fault;
  if (sought == Fault::WrongValues && piece->expected.empty())
    return Passes;

  FailureOr<Finding> finding =
      tester.test(*piece, what + countOps(*piece), sought == Fault::Timeout);
  if (failed(finding)) {
    cutShort =
        tester.options.isCancelled() ? "it was interrupted" : "the back end could not be run";
    return Passes;
  }
  // A piece may have an input or a result that the back end refuses, which says nothing either way.
  if (finding->fault != sought)
    return finding->fault == Fault::None || finding->fault == Fault::WrongValues ? Passes : Unclear;
  best.piece = std::make_shared<Case>(std::move(*piece));
  best.finding = std::move(*finding);
  return Fails;
}

Search::Result Search::trySteps(const Case &whole, Steps steps) {
  if (!cutShort.empty())
    return Passes;
  llvm::sort(steps, [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
  return tryCase(cutCase(whole, steps, tester.options.run), "");
}

size_t Search::bisect(size_t passing, size_t failing, function_ref<Result(size_t)> attempt) {
  while (failing - passing > 1 && cutShort.empty()) {
    size_t gap = failing - passing, middle = passing + gap / 2;
    Result result = attempt(middle);
    if (size_t other = passing + gap / 4; result == Unclear && other > passing) {
      Result second = attempt(other);
      if (second != Unclear)
        result = second, middle = other;
    }
    (result == Fails ? failing : passing) = middle;
  }
  return failing;
}

void Search::shrink() {
  std::shared_ptr<const Case> whole = best.piece;
  Steps steps = stepsOf(whole->entry().front());
  if (steps.empty())
    return;
  size_t length = bisect(0, steps.size(), [&](size_t count) {
    return trySteps(*whole, Steps(ArrayRef(steps).take_front(count)));
  });

  // Throughout, the needed steps and all the candidates together are known to fail.
  Steps needed{steps[length - 1]};
  Steps candidates = byNearness(needed[0], ArrayRef(steps).take_front(length - 1));
  auto tryWith = [&](size_t count) {
    Steps chosen = needed;
    llvm::append_range(chosen, ArrayRef(candidates).take_front(count));
    return trySteps(*whole, chosen);
  };
  while (!candidates.empty() && cutShort.empty() && tryWith(0) != Fails) {
    size_t passing = 0, count = 1;
    for (; count < candidates.size() && tryWith(count) != Fails; count *= count < 4 ? 2 : 4)
      passing = count;
    count = bisect(passing, std::min(count, candidates.size()), tryWith);
    needed.push_back(candidates[count - 1]);
    candidates.resize(count - 1);
  }
  // If all steps are needed, some arguments still may not be.
  if (best.piece == whole && sourcesOf(steps).size() < whole->entry().getNumArguments())
    trySteps(*whole, steps);
}

bool Search::openLoop(const Case &whole, Operation *loop) {
  const RunOptions &options = tester.options.run;
  size_t rounds = countRounds(whole, loop, options);
  auto tryRound = [&](size_t round) {
    std::string name = "round " + std::to_string(round + 1) + " of a loop";
    if (tryCase(regionOf(whole, loop, round, options), name + ", ") != Fails)
      return false;
    best.within.push_back(name);
    return true;
  };
  if (rounds == 0)
    return false;
  if (tryRound(0))
    return true;
  // The fewest last rounds that fail. The first of them is then at fault.
  size_t count = bisect(0, rounds, [&](size_t last) {
    return tryCase(loopFrom(whole, loop, rounds - last, options),
                   "a loop from round " + Twine(rounds - last + 1) + ", ");
  });
  return count < rounds && tryRound(rounds - count);
}

bool Search::open() {
  std::shared_ptr<const Case> whole = best.piece;
  Steps steps = stepsOf(whole->entry().front());
  for (Operation *step : steps) {
    if (calleeName(step) &&
        tryCase(withCallsOpened(*whole, step), "inside " + describeCall(step) + ", ") == Fails) {
      best.within.push_back(describeCall(step));
      return true;
    }
  }
  if (steps.size() != 1 || !isControlFlow(steps[0]))
    return false;
  if (isa<stablehlo::WhileOp>(steps[0]))
    return openLoop(*whole, steps[0]);
  if (tryCase(regionOf(*whole, steps[0], 0, tester.options.run), "a branch, ") != Fails)
    return false;
  best.within.emplace_back("a branch");
  return true;
}

void Search::run() {
  Culprit start = best;
  // Otherwise a piece would get its shapes as data, which few back ends take.
  if (FailureOr<Case> fixed = withStaticShapes(*best.piece); succeeded(fixed))
    tryCase(std::move(fixed), "with static shapes, ");
  do
    shrink();
  while (cutShort.empty() && open());

  if (best.finding.fault != Fault::Timeout || best.piece == start.piece ||
      best.finding.seconds >= timeLimit(*best.piece, tester.options) ||
      tester.options.isCancelled())
    return;
  FailureOr<Finding> again =
      tester.test(*best.piece, "with the full time limit, " + countOps(*best.piece));
  if (succeeded(again) && again->fault == Fault::Timeout) {
    best.finding = *again;
  } else if (succeeded(again)) {
    best = start;
    cutShort = "the back end is slow rather than stuck, so try a longer --timeout";
  }
}

} // namespace hlokit
