#include "hlokit/interpreter/ops/Accumulator.h"

#include "hlokit/kernels/Cast.h"
#include "hlokit/kernels/Scalars.h"

#include <cstring>

using namespace mlir;

namespace hlokit {

Computation::Computation(Region &region, Body body, Planner &planner)
    : body(body), reducer(recognizeReducer(region)) {
  auto newValues = region.getArguments().drop_front(region.getNumArguments() / 2);
  for (Value value : newValues)
    types.push_back(planner.typeOf(value));
  overwrites = llvm::hasSingleElement(region.front()) &&
               llvm::equal(region.front().back().getOperands(), newValues);
}

Tensors Computation::promoted(ArrayRef<Tensor> tensors) const {
  Tensors results;
  for (auto [tensor, type] : llvm::zip_equal(tensors, types))
    results.push_back(tensor.as(type));
  return results;
}

Accumulator::Accumulator(const Computation &computation, const Call &call, ArrayRef<Tensor> targets,
                         ArrayRef<Tensor> values)
    : computation(computation), call(call), targets(targets), values(values),
      wideType(computeType(targets[0].type)) {
  for (const Tensor &target : targets)
    widths.push_back(byteWidth(target.type));
  if (computation.reducer)
    loop = reducerLoop(*computation.reducer, wideType);
  else if (!computation.overwrites)
    function = computation.body.onElements(call);
}

void Accumulator::add(int64_t target, int64_t value, int64_t count) {
  unchecked += count;
  if (unchecked > 65536) {
    unchecked = 0;
    call.checkCancelled();
  }
  auto targetAt = [&](size_t i) { return targets[i].bytes + target * widths[i]; };
  auto valueAt = [&](size_t i) { return values[i].bytes + value * widths[i]; };
  size_t n = targets.size();
  if (loop)
    return addWithLoop(targetAt(0), valueAt(0), count);
  if (computation.overwrites) {
    for (size_t i = 0; i < n; ++i)
      std::memcpy(targetAt(i), valueAt(i), count * widths[i]);
    return;
  }
  SmallVector<void *> arguments(2 * n);
  for (; count > 0; --count, ++target, ++value) {
    for (size_t i = 0; i < n; ++i) {
      arguments[i] = targetAt(i);
      arguments[n + i] = valueAt(i);
    }
    function(arguments.data(), arguments.data());
  }
}

void Accumulator::addRuns(ArrayRef<std::pair<int64_t, int64_t>> runs, int64_t count) {
  // The processor cannot guess where the next runs lie.
  constexpr size_t ahead = 3;
  constexpr int64_t cacheLine = 64, mostFetchedBytes = 1024;
  int64_t width = widths[0], fetched = std::min(count * width, mostFetchedBytes);
  for (size_t i = 0; i < runs.size(); ++i) {
    auto [target, value] = runs[std::min(i + ahead, runs.size() - 1)];
    for (int64_t offset = 0; offset < fetched; offset += cacheLine) {
      __builtin_prefetch(targets[0].bytes + target * width + offset);
      __builtin_prefetch(values[0].bytes + value * width + offset);
    }
    add(runs[i].first, runs[i].second, count);
  }
}

void Accumulator::addEach(ArrayRef<int64_t> positions, int64_t first) {
  auto sumAs = [&]<typename T>(T) {
    T *sums = targets[0].data<T>(), *terms = values[0].data<T>() + first;
    for (size_t i = 0; i < positions.size(); ++i)
      if (positions[i] >= 0)
        sums[positions[i]] += terms[i];
  };
  // Histograms and gradients add one number at a time, which a call for each would dwarf.
  if (computation.reducer == Reducer::Add && targets[0].type == wideType &&
      wideType != ElementType::Bool)
    return withComputeType(wrapping(wideType), sumAs);
  for (size_t i = 0; i < positions.size(); ++i)
    if (positions[i] >= 0)
      add(positions[i], first + i, 1);
}

void Accumulator::addWithLoop(std::byte *target, const std::byte *value, int64_t count) const {
  constexpr int64_t tile = 256;
  alignas(64) std::byte old[tile * sizeof(std::complex<double>)], added[sizeof old],
      sum[sizeof old];
  ElementType type = targets[0].type;
  if (type == wideType)
    return loop(target, target, value, nullptr, count, 0);
  for (; count > 0; count -= tile, target += tile * widths[0], value += tile * widths[0]) {
    int64_t length = std::min(tile, count);
    cast(type, target, wideType, old, length);
    cast(type, value, wideType, added, length);
    loop(sum, old, added, nullptr, length, 0);
    cast(wideType, sum, type, target, length);
  }
}

} // namespace hlokit
