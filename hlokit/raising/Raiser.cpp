#include "hlokit/raising/Raiser.h"

using namespace mlir;

namespace hlokit::raising {

void Raiser::forEachAnchor(function_ref<bool(Operation *)> isAnchor,
                           function_ref<bool(Operation *)> raise) {
  rewriter.forEachAnchor(isAnchor, [&](Operation *anchor, bool isRetry) {
    nearestMiss.clear();
    if (raise(anchor))
      return true;
    if (!isRetry && !nearestMiss.empty())
      emitRemark(anchor->getLoc(), nearestMiss);
    return false;
  });
}

bool Raiser::refuse(StringRef operation, const Twine &reason, double distance) {
  if (options.explain && wants(operation) && (nearestMiss.empty() || distance < nearestDistance)) {
    nearestMiss = ("not raised to hlokit." + operation + ": " + reason).str();
    nearestDistance = distance;
  }
  return false;
}

SmallVector<Operation *> Raiser::possibleResults(Operation *anchor, int maxSteps) const {
  constexpr size_t maxOps = 64;
  SmallVector<std::pair<Operation *, int>> reached = {{anchor, 0}};
  SmallPtrSet<Operation *, 16> seen;
  SmallVector<Operation *> results;
  size_t uses = 0;
  for (size_t next = 0; next < reached.size(); ++next)
    for (Operation *user : reached[next].first->getUsers()) {
      if (++uses > maxOps)
        break;
      Kind kind = kindOf(user);
      bool isStep = !isLayout(user) && kind != Kind::Convert;
      int steps = reached[next].second + isStep;
      if ((isStep && !isPointwise(kind)) || steps > maxSteps || !seen.insert(user).second)
        continue;
      reached.push_back({user, steps});
      if (isStep && !user->use_empty() &&
          stablehlo::isTensorOf(user->getResult(0).getType(), stablehlo::Elements::Float))
        results.push_back(user);
    }
  const Positions &positions = rewriter.positions();
  llvm::sort(results, [&](auto *a, auto *b) { return positions.lookup(a) > positions.lookup(b); });
  return results;
}

void Raiser::replace(Formula &formula, Placed old, function_ref<Placed(TermWriter &)> make) {
  Location location = old.value.getLoc();
  Block *block = old.value.getParentBlock();
  while (std::optional<Placed> next = formula.axes.stepForward(old)) {
    if (next->value.getParentBlock() != block)
      break;
    old = std::move(*next);
  }
  TermWriter writer(OpBuilder(old.value.getDefiningOp()), location, formula.axes, outliner);
  rewriter.replace(old.value, writer.arrange(make(writer), old.index));
}

CompositeInfo Raiser::announce(StringRef operation, ArrayRef<NamedAttribute> attributes,
                               Location location) const {
  CompositeInfo info{("hlokit." + operation).str(), attributes};
  if (options.explain) {
    InFlightDiagnostic remark = emitRemark(location, "raised ") << info.name;
    if (!attributes.empty())
      remark << " " << info.attributes.getDictionary(location.getContext());
  }
  return info;
}

Value emitUnary(TermWriter &writer, const CompositeInfo &info, const Piece &piece, Value x) {
  const Index &index = piece.result->index;
  return writer.composite(info, {{x, index}}, [&](TermWriter &inside, ArrayRef<Placed> arguments) {
    inside.bind(piece.inputs[0], arguments[0]);
    return inside.emit(piece.result, index);
  });
}

} // namespace hlokit::raising
