#include "hlokit/composite/BlockOrder.h"

#include "hlokit/composite/Marker.h"
#include "hlokit/ir/Guards.h"

using namespace mlir;

namespace hlokit {

BlockOrder::BlockOrder(Block &block, Callees &callees) {
  int64_t position = 0, effects = 0;
  for (Operation &op : block) {
    // It does not matter which of two guards fails first.
    bool hasEffects = !isMarker(&op) && !isGuard(&op) && callees.hasEffects(&op);
    places[&op] = {position++, effects, hasEffects};
    effects += hasEffects;
  }
}

LogicalResult BlockOrder::place(Operation *op, int64_t position, ArrayRef<Operation *> body) {
  Place whole{position};
  for (Operation *member : body) {
    Place part = places.lookup(member);
    if (part.effects == 0)
      continue;
    if (whole.effects == 0)
      whole.firstEffect = part.firstEffect;
    else if (part.firstEffect != whole.firstEffect + whole.effects)
      return failure();
    whole.effects += part.effects;
  }
  places[op] = whole;
  return success();
}

SmallVector<Operation *> BlockOrder::sort(SmallVectorImpl<Operation *> &ops) const {
  enum class State { Waiting, Open, Done };
  struct Entry {
    Operation *op;
    Place place;
    Entry *previousEffect = nullptr;
    State state = State::Waiting;
  };
  std::vector<Entry> entries;
  for (Operation *op : ops)
    entries.push_back({op, places.lookup(op)});
  llvm::sort(entries, [](auto &a, auto &b) { return a.place.position < b.place.position; });

  DenseMap<Operation *, Entry *> entryOf(entries.size());
  SmallVector<Entry *> effects;
  for (Entry &entry : entries) {
    entryOf[entry.op] = &entry;
    if (entry.place.effects != 0)
      effects.push_back(&entry);
  }
  llvm::sort(effects, [](auto *a, auto *b) { return a->place.firstEffect < b->place.firstEffect; });
  for (size_t i = 1; i < effects.size(); ++i)
    effects[i]->previousEffect = effects[i - 1];

  ops.clear();
  // An entry is on the stack twice: to be opened, and, below what it needs, to be finished.
  SmallVector<std::pair<Entry *, bool>> stack;
  for (Entry &entry : llvm::reverse(entries))
    stack.push_back({&entry, false});
  while (!stack.empty()) {
    auto [entry, isFinished] = stack.pop_back_val();
    if (isFinished) {
      entry->state = State::Done;
      ops.push_back(entry->op);
    } else if (entry->state == State::Open) {
      SmallVector<Operation *> cycle;
      while (cycle.empty() || cycle.back() != entry->op)
        if (auto [member, isOnPath] = stack.pop_back_val(); isOnPath)
          cycle.push_back(member->op);
      return cycle;
    } else if (entry->state == State::Waiting) {
      entry->state = State::Open;
      stack.push_back({entry, true});
      size_t firstNeed = stack.size();
      auto need = [&](Entry *needed) {
        if (needed && needed->state != State::Done)
          stack.push_back({needed, false});
      };
      need(entry->previousEffect);
      forEachInput(entry->op, [&](Value input) { need(entryOf.lookup(input.getDefiningOp())); });
      std::reverse(stack.begin() + firstNeed, stack.end());
    }
  }
  return {};
}

} // namespace hlokit
