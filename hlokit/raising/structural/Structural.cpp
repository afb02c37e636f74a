#include "hlokit/raising/structural/Matchers.h"

using namespace mlir;

namespace hlokit::raising {
namespace {

struct Matcher {
  StringLiteral operation;
  bool (*isAnchor)(Operation *);
  bool (*raise)(Search &, Operation *);
};

void raiseInTurn(Raiser &raiser, ArrayRef<Matcher> matchers) {
  Search search{raiser, EqualSizes(raiser.view())};
  SmallVector<Operation *> candidates = raiser.view().select([&](Operation *op) {
    return llvm::any_of(matchers, [&](const Matcher &matcher) { return matcher.isAnchor(op); });
  });
  for (const Matcher &matcher : matchers) {
    auto isAnchor = [&](Operation *op) {
      return matcher.isAnchor(op) && !op->use_empty() &&
             llvm::all_of(op->getOperands(), isOrdinary) &&
             llvm::all_of(op->getResults(), isOrdinary);
    };
    if (raiser.wants(matcher.operation))
      raiser.forEachAnchor(candidates, isAnchor,
                           [&](Operation *anchor) { return matcher.raise(search, anchor); });
  }
}

} // namespace

Operation *Search::onlyUser(Value value) const {
  // An open call only seems to use its operands.
  auto users = llvm::make_filter_range(
      value.getUsers(), [&](Operation *user) { return raiser.view().callOf(user) != user; });
  return llvm::hasSingleElement(users) ? *users.begin() : nullptr;
}

void raiseQuantization(Raiser &raiser) {
  // A fake quantization has no integers to dequantize until its first half is raised.
  raiseInTurn(raiser, {{"quantize", mayStartQuantize, raiseQuantize}});
  raiseInTurn(raiser, {{"dequantize", mayEndDequantize, raiseDequantize}});
}

void raiseStructuralOperations(Raiser &raiser) {
  // A resize along the first axis looks up rows too.
  raiseInTurn(raiser, {{"resize", mayStartResize, raiseResize},
                       {"embedding", mayBeEmbedding, raiseEmbedding},
                       {"cache_update", mayBeCacheUpdate, raiseCacheUpdate},
                       {"avg_pool", mayStartAveragePool, raiseAveragePool},
                       {"top_k", mayStartTopK, raiseTopK},
                       {"argmax", mayBeArgmax, raiseArgmax}});
}

} // namespace hlokit::raising
