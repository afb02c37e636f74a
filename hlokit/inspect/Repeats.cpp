#include "hlokit/inspect/Repeats.h"

#include "llvm/ADT/BitVector.h"

#include <numeric>

using llvm::ArrayRef;

namespace hlokit {
namespace {

constexpr int kLongestLayer = 1000;
/// A box takes room too, so it must hide at least this many stages.
constexpr int kLeastHidden = 4;

/// Stages [start, end) look the same as those `length` before or after them.
struct Stretch {
  int start, end, length;

  int hidden() const { return ((end - start) / length - 1) * length; }
};

std::vector<Stretch> findStretches(ArrayRef<Stage> stages, int begin, int end) {
  std::vector<size_t> looks;
  for (const Stage &stage : stages.slice(begin, end - begin))
    looks.push_back(stage.look);
  std::vector<Stretch> stretches;
  for (int length = 1, size = end - begin; length <= std::min(kLongestLayer, size / 2); ++length) {
    for (int first = 0, last; first + length < size; first = last + 1) {
      for (last = first; last + length < size && looks[last] == looks[last + length];)
        ++last;
      Stretch stretch{begin + first, begin + last + length, length};
      if (last - first >= length && stretch.hidden() >= kLeastHidden)
        stretches.push_back(stretch);
    }
  }
  std::ranges::sort(stretches, {},
                    [](Stretch s) { return std::tuple(-s.hidden(), s.length, s.start); });
  return stretches;
}

/// For each position from `begin` on, how many earlier results are used there or later.
std::vector<int> countCrossings(ArrayRef<Stage> stages, int begin, int end) {
  std::vector<int> lastUse(end - begin), crossings(end - begin + 1);
  for (int i = begin; i < end; ++i)
    for (int producer : stages[i].producers)
      if (producer >= begin)
        lastUse[producer - begin] = i - begin;
  for (int i = 0; i < end - begin; ++i)
    if (lastUse[i] > i)
      ++crossings[i + 1], --crossings[lastUse[i] + 1];
  std::partial_sum(crossings.begin(), crossings.end(), crossings.begin());
  return crossings;
}

/// Whether the run at `next` is wired as the one at `first`, and takes a value from the one before.
bool continues(ArrayRef<Stage> stages, int first, int next, int length) {
  bool isFed = false;
  for (int i = 0; i < length; ++i) {
    for (auto [model, producer] :
         llvm::zip(stages[first + i].producers, stages[next + i].producers)) {
      if (std::max(model - first, -1) != std::max(producer - next, -1))
        return false;
      isFed |= producer < next && producer >= next - length;
    }
  }
  return isFed;
}

} // namespace

std::vector<Repeat> findRepeats(ArrayRef<Stage> stages, int begin, int end) {
  std::vector<int> crossings = countCrossings(stages, begin, end);
  std::vector<Repeat> repeats;
  llvm::BitVector taken(end - begin);
  for (Stretch stretch : findStretches(stages, begin, end)) {
    // A neighbouring repeat may have taken either end, as with a norm before and after the layers.
    int first = taken.find_first_unset_in(stretch.start - begin, stretch.end - begin);
    if (first < 0)
      continue;
    int firstTaken = taken.find_first_in(first, stretch.end - begin);
    int size = (firstTaken < 0 ? stretch.end - begin : firstTaken) - first;

    // The stretch may begin in the middle of a layer. A layer begins where the fewest values cross.
    ArrayRef<int> choices = ArrayRef(crossings).slice(first, size % stretch.length + 1);
    int start = llvm::min_element(choices) - crossings.data();
    Repeat repeat{begin + start, stretch.length, 1};
    while (repeat.count < size / repeat.length &&
           continues(stages, repeat.start, repeat.end(), repeat.length))
      ++repeat.count;
    if ((repeat.count - 1) * repeat.length < kLeastHidden)
      continue;
    taken.set(start, repeat.end() - begin);
    repeats.push_back(repeat);
  }
  std::ranges::sort(repeats, {}, &Repeat::start);
  return repeats;
}

} // namespace hlokit
