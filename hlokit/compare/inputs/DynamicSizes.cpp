#include "hlokit/compare/inputs/DynamicSizes.h"

#include "hlokit/compare/Hash.h"

using namespace mlir;

namespace hlokit {

/// For each of the two searches. An attempt that fails mostly does so at once, at an assertion.
constexpr size_t kMostSizeAttempts = 300;

DynamicSizes::DynamicSizes(std::vector<stablehlo::Extents> all,
                           std::function<bool(const Shapes &)> runs)
    : extents(std::move(all)), runs(std::move(runs)) {
  for (auto [argument, shape] : llvm::enumerate(extents))
    for (auto [axis, extent] : llvm::enumerate(shape))
      if (!extent.isStatic())
        dimensions.emplace_back(argument, axis);
}

DynamicSizes::Shapes DynamicSizes::shapesOf(const Choice &choice) const {
  Shapes shapes;
  const int64_t *next = choice.data();
  for (const stablehlo::Extents &shape : extents) {
    Dims &sizes = shapes.emplace_back();
    for (stablehlo::Extent extent : shape)
      sizes.push_back(extent.isStatic()                     ? extent.size
                      : extent.bound == stablehlo::kDynamic ? *next++
                                                            : std::min(*next++, extent.bound));
  }
  return shapes;
}

DynamicSizes::Shapes DynamicSizes::all(int64_t size) const {
  return shapesOf(Choice(dimensions.size(), size));
}

bool DynamicSizes::accepts(const Choice &choice) {
  auto [entry, isNew] = tried.emplace(choice, false);
  if (isNew)
    entry->second = runs(shapesOf(choice));
  return entry->second;
}

bool DynamicSizes::findBase() {
  for (int64_t size : {7, 8, 4, 2, 12, 16, 3, 1, 15, 32, 48, 64, 128, 224, 256}) {
    base = Choice(dimensions.size(), size);
    if (accepts(base))
      return true;
  }
  // Then some follow from others, as n and 2n do, or a cache and the mask that is one longer.
  for (size_t attempt = 0; attempt < kMostSizeAttempts; ++attempt) {
    for (auto [index, place] : llvm::enumerate(dimensions)) {
      size_t kind = attempt % 2 ? index : extents[place.first].size() * 8 + place.second;
      base[index] = 2 + randomBits(attempt, kind) % (attempt < kMostSizeAttempts / 2 ? 3 : 7);
    }
    if (accepts(base))
      return true;
  }
  base.assign(dimensions.size(), 7);
  return false;
}

void DynamicSizes::findGroups() {
  Group rest = llvm::to_vector<4>(llvm::seq(dimensions.size()));
  size_t budget = tried.size() + kMostSizeAttempts;
  auto split = [&](const Group &group) {
    if (group.empty() || group.size() == rest.size() || tried.size() >= budget)
      return false;
    // Doubling keeps a multiple one. A step down suits a size that has an upper bound.
    auto runsWith = [&](auto change) {
      Choice choice = base;
      for (size_t index : group)
        choice[index] = change(choice[index]);
      return choice != base && accepts(choice);
    };
    if (!runsWith([](int64_t size) { return 2 * size; }) &&
        !runsWith([](int64_t size) { return std::max<int64_t>(size - 1, 2); }))
      return false;
    groups.push_back(group);
    llvm::erase_if(rest, [&](size_t index) { return llvm::is_contained(group, index); });
    return true;
  };

  for (size_t index : Group(rest))
    split({index});
  for (size_t axis : {0, 1, 2, 3})
    split(llvm::to_vector<4>(
        llvm::make_filter_range(rest, [&](size_t i) { return dimensions[i].second == axis; })));
  // Any subset of what is left, the smaller ones first.
  for (int size = 2; size <= int(rest.size()) / 2 && rest.size() <= 12; ++size) {
    for (unsigned subset = 0; subset < 1u << rest.size(); ++subset) {
      Group group;
      for (auto [bit, index] : llvm::enumerate(rest))
        if (subset >> bit & 1)
          group.push_back(index);
      if (group.size() == size && split(group))
        subset = 0;
    }
  }
  groups.push_back(rest);
  llvm::sort(groups, [](const Group &a, const Group &b) { return a.front() < b.front(); });
}

DynamicSizes::Shapes DynamicSizes::near(function_ref<int64_t(size_t, size_t)> wanted) {
  if (empty())
    return all(0);
  if (base.empty() && findBase())
    findGroups();

  Choice choice = base;
  for (auto [number, group] : llvm::enumerate(groups)) {
    int64_t goal = wanted(number, groups.size()), from = base[group.front()];
    bool areEqual = llvm::all_of(group, [&](size_t index) { return base[index] == from; });
    // As a new size, a step or a factor for the whole group.
    auto tryWith = [&](int64_t factor, int64_t step) {
      Choice next = choice;
      for (size_t index : group)
        next[index] = base[index] * factor + step;
      bool isGood = llvm::all_of(next, [](int64_t size) { return size > 0; }) && accepts(next);
      if (isGood)
        choice = next;
      return isGood;
    };
    for (; goal != from || !areEqual; goal = (goal + from) / 2)
      if (tryWith(1, goal - from) || tryWith(llvm::divideCeil(goal, from) + (goal < from), 0) ||
          goal <= from + 1)
        break;
  }
  return shapesOf(choice);
}

} // namespace hlokit
