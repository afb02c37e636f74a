#include "hlokit/raising/Raiser.h"

#include "hlokit/catalogue/Catalogue.h"

using namespace mlir;

namespace hlokit::raising {

void Raiser::forEachAnchor(function_ref<bool(Operation *)> isAnchor,
                           function_ref<bool(Operation *)> raise) {
  forEachAnchor(rewriter.select(isAnchor), isAnchor, raise);
}

void Raiser::forEachAnchor(ArrayRef<Operation *> anchors, function_ref<bool(Operation *)> isAnchor,
                           function_ref<bool(Operation *)> raise) {
  for (Operation *anchor : anchors)
    // A new op may have the address of an anchor that is gone.
    for (bool isRetry = false; facts().contains(anchor) && isAnchor(anchor); isRetry = true) {
      nearestMiss.clear();
      if (int64_t before = replacements; raise(anchor) && replacements != before)
        continue;
      if (!isRetry && !nearestMiss.empty())
        emitRemark(anchor->getLoc(), nearestMiss);
      break;
    }
}

bool Raiser::refuse(StringRef operation, const Twine &reason, double distance) {
  if (options.explain && wants(operation) && (nearestMiss.empty() || distance < nearestDistance)) {
    nearestMiss = ("not raised to hlokit." + operation + ": " + reason).str();
    nearestDistance = distance;
  }
  return false;
}

SmallVector<Operation *> Raiser::possibleResults(Operation *anchor, int maxSteps) const {
  constexpr size_t maxOps = 96;
  SmallVector<std::pair<Operation *, int>, 32> reached = {{anchor, 0}};
  SmallPtrSet<Operation *, 32> seen;
  SmallVector<Operation *> results;
  size_t uses = 0;
  for (size_t next = 0; next < reached.size(); ++next)
    for (Operation *user : reached[next].first->getUsers()) {
      if (++uses > maxOps)
        break;
      Kind kind = facts().kindOf(user);
      bool isStep = !isLayout(user) && kind != Kind::Convert;
      int steps = reached[next].second + isStep;
      if ((isStep && !isPointwise(kind)) || steps > maxSteps || !seen.insert(user).second)
        continue;
      reached.push_back({user, steps});
      if (isStep && !user->use_empty() &&
          stablehlo::isTensorOf(user->getResult(0).getType(), stablehlo::Elements::Float))
        results.push_back(user);
    }
  llvm::sort(results,
             [&](auto *a, auto *b) { return facts().positionOf(a) > facts().positionOf(b); });
  return results;
}

Placed Raiser::afterLayoutOps(Axes &axes, Placed placed) const {
  while (!rewriter.isAnythingSaidOf(placed.value)) {
    std::optional<Placed> next = axes.stepForward(placed);
    if (!next || next->value.getParentBlock() != placed.value.getParentBlock())
      break;
    placed = std::move(*next);
  }
  return placed;
}

bool Raiser::replace(Formula &formula, const Placed &old, function_ref<Placed(TermWriter &)> make) {
  Location location = old.value.getLoc();
  Placed last = afterLayoutOps(formula.axes, old);
  return replace(last.value, last.value.getDefiningOp(), [&](OpBuilder &builder, Draft &draft) {
    TermWriter writer(builder, location, formula.axes, draft);
    return SmallVector<Value>{writer.arrange(make(writer), last.index)};
  });
}

bool Raiser::replace(ArrayRef<Value> old, Operation *position, Rewriter::Write write) {
  StringRef objection = rewriter.replace(old, position, write);
  auto made = std::exchange(announced, {});
  if (!objection.empty())
    return !made.empty() &&
           refuse(StringRef(made[0].first.name).drop_front(catalogue::kPrefix.size()), objection);
  for (auto &[info, where] : made) {
    InFlightDiagnostic remark = emitRemark(where, "raised ") << info.name;
    if (!info.attributes.empty())
      remark << " " << info.attributes.getDictionary(where.getContext());
  }
  ++replacements;
  return true;
}

CompositeInfo Raiser::announce(StringRef operation, ArrayRef<NamedAttribute> attributes,
                               Location location) {
  CompositeInfo info{(catalogue::kPrefix + operation).str(), attributes};
  if (options.explain)
    announced.emplace_back(info, location);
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
