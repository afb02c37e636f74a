#include "hlokit/interpreter/fused/FusedLoop.h"

#include "hlokit/kernels/Parallel.h"

#include <cstring>
#include <forward_list>
#include <numeric>

using llvm::ArrayRef;
using llvm::MutableArrayRef;

namespace hlokit {
namespace {

/// The size of a register: a handful of them fit the first-level cache.
constexpr int64_t tileBytes = 2048;

struct alignas(64) Tile {
  std::byte bytes[tileBytes];
};

/// Cuts the dimensions along which every input repeats down to one index.
void dropRepeats(MutableArrayRef<Tensor> inputs, Dims &shape) {
  for (size_t d = 0; d < shape.size(); ++d) {
    if (shape[d] == 0 || llvm::any_of(inputs, [&](const Tensor &t) { return t.strides[d] != 0; }))
      continue;
    shape[d] = 1;
    for (Tensor &input : inputs)
      input.shape[d] = 1;
  }
}

bool isDense(const Tensor &tensor) { return tensor.isDense(); }

bool isBroadcast(const View &view) { return llvm::is_contained(collapse(view).strides, 0); }

bool isTransposed(const View &view) {
  View runs = collapse(view);
  return runs.strides.back() > 1 && llvm::is_contained(runs.strides, 1) && !isBroadcast(runs);
}

/// The order of dimensions in which the first input that is not a broadcast lies in memory, or
/// nothing if row-major order serves as well.
std::optional<Dims> betterOrder(ArrayRef<Tensor> inputs) {
  const Tensor *whole = llvm::find_if_not(inputs, isBroadcast);
  if (whole == inputs.end() || llvm::any_of(inputs, isDense))
    return std::nullopt;
  return memoryOrder(*whole);
}

} // namespace

Dims memoryOrder(const View &view) {
  Dims order(view.rank());
  std::iota(order.begin(), order.end(), 0);
  if (!view.isDense())
    llvm::sort(order, [&](int64_t a, int64_t b) {
      return std::pair(std::abs(view.strides[b]), a) < std::pair(std::abs(view.strides[a]), b);
    });
  return order;
}

Dims inverse(ArrayRef<int64_t> permutation) {
  Dims result(permutation.size());
  for (auto [to, from] : llvm::enumerate(permutation))
    result[from] = to;
  return result;
}

FusedLoop::FusedLoop(ArrayRef<ElementType> inputTypes, ArrayRef<Stage> stages,
                     ArrayRef<int> results)
    : inputCount(inputTypes.size()), resultValues(results) {
  llvm::SmallVector<ElementType> types(inputTypes);
  llvm::SmallVector<int> usesLeft(inputCount + stages.size()), freeRegisters;
  for (const Stage &stage : stages) {
    types.push_back(stage.resultType);
    for (int operand : stage.operands)
      ++usesLeft[operand];
  }
  for (int result : results) {
    ++usesLeft[result];
    resultTypes.push_back(types[result]);
  }
  for (ElementType type : types)
    widestElement = std::max(widestElement, byteWidth(type));

  for (const Stage &stage : stages) {
    int target = freeRegisters.empty() ? registerCount++ : freeRegisters.pop_back_val();
    Instruction instruction{stage.loop, stage.parameter, {}, target};
    llvm::copy(stage.operands, instruction.operands.begin());
    instructions.push_back(instruction);
    for (int operand : stage.operands)
      if (--usesLeft[operand] == 0 && operand >= inputCount)
        freeRegisters.push_back(instructions[operand - inputCount].resultRegister);
  }
}

void FusedLoop::runStages(const void **values, std::byte *registers, int64_t registerBytes,
                          int64_t count, void *lastResult) const {
  const void **next = values + inputCount;
  for (const Instruction &instruction : instructions) {
    void *target = lastResult && &instruction == &instructions.back()
                       ? lastResult
                       : registers + instruction.resultRegister * registerBytes;
    auto [a, b, c] = instruction.operands;
    instruction.loop(target, values[a], values[b], values[c], count, instruction.parameter);
    *next++ = target;
  }
}

void FusedLoop::runRange(ArrayRef<Source> inputs, ArrayRef<Tensor> results, bool isInPlace,
                         int64_t begin, int64_t end) const {
  thread_local std::vector<Tile> tiles;
  if (tiles.size() < inputCount + registerCount)
    tiles.resize(inputCount + registerCount);
  Tile *inputTiles = tiles.data();
  llvm::SmallVector<const void *, 64> values(inputCount + instructions.size());
  int64_t tile = tileBytes / widestElement;
  // Loops may assume that their result overlaps no operand.
  bool writesDirectly = !isInPlace && !instructions.empty() && resultValues[0] + 1 == values.size();

  for (int64_t first = begin; first < end; first += tile) {
    int64_t count = std::min(tile, end - first);
    for (int i = 0; i < inputCount; ++i) {
      const Source &input = inputs[i];
      if (input.strided && (first == begin || !input.isSplat))
        readElements(*input.strided, first, count, inputTiles[i].bytes);
      values[i] = input.strided ? inputTiles[i].bytes : input.bytes + first * input.width;
    }
    auto target = [&](size_t i) { return results[i].bytes + first * byteWidth(resultTypes[i]); };
    runStages(values.data(), reinterpret_cast<std::byte *>(inputTiles + inputCount), tileBytes,
              count, writesDirectly ? target(0) : nullptr);
    for (size_t i = writesDirectly; i < results.size(); ++i)
      std::memmove(target(i), values[resultValues[i]], count * byteWidth(resultTypes[i]));
  }
}

bool FusedLoop::placeResults(MutableArrayRef<Tensor> inputs, ArrayRef<int64_t> shape,
                             MutableArrayRef<Tensor> results) const {
  // A result that is a plain input is read after the others have been written.
  bool mayReuse = llvm::all_of(resultValues, [&](int value) { return value >= inputCount; });
  bool isFirstInPlace = false;
  for (size_t i = results.size(); i--;) {
    auto *reusable = llvm::find_if(inputs, [&](const Tensor &input) {
      return mayReuse && byteWidth(input.type) == byteWidth(resultTypes[i]) &&
             input.shape == shape && input.isWritable();
    });
    isFirstInPlace = reusable != inputs.end();
    results[i] = isFirstInPlace ? std::move(*reusable) : Tensor::allocate(resultTypes[i], shape);
    results[i].type = resultTypes[i];
  }
  return isFirstInPlace;
}

void FusedLoop::runInOrder(MutableArrayRef<Tensor> inputs, ArrayRef<int64_t> shape,
                           MutableArrayRef<Tensor> results) const {
  int64_t tile = tileBytes / widestElement, size = product(shape);
  llvm::SmallVector<Source, 8> sources;
  std::forward_list<View> views;
  for (const Tensor &input : inputs) {
    bool isDirect = input.size() == size && input.isDense();
    sources.push_back({input.bytes, byteWidth(input.type),
                       isDirect ? nullptr : &views.emplace_front(collapse(input)),
                       input.isSplat()});
  }
  bool isInPlace = placeResults(inputs, shape, results);
  int64_t tilesPerTask = std::max<int64_t>(96 / (instructions.size() + inputCount + 1), 4);
  parallelFor((size + tile - 1) / tile, tilesPerTask, [&](int64_t begin, int64_t end) {
    runRange(sources, results, isInPlace, begin * tile, std::min(size, end * tile));
  });
}

void FusedLoop::run(MutableArrayRef<Tensor> inputs, ArrayRef<int64_t> shape,
                    MutableArrayRef<Tensor> results) const {
  for (Tensor &input : inputs) {
    if (input.rank() == 0 && !shape.empty()) {
      input.shape.assign(shape.begin(), shape.end());
      input.strides.assign(shape.size(), 0);
    }
  }
  if (product(shape) <= tileBytes / widestElement && llvm::any_of(inputs, isDense))
    return runInOrder(inputs, shape, results);

  Dims sizes(shape);
  dropRepeats(inputs, sizes);
  std::optional<Dims> order = betterOrder(inputs);
  for (Tensor &input : inputs) {
    if (order)
      input = input.transposed(*order);
    // A whole copy goes tile by tile, which a range of rows cannot.
    if (isTransposed(input))
      input = input.dense();
  }
  runInOrder(inputs, Dims(inputs[0].shape), results);

  for (Tensor &result : results) {
    if (order)
      result = result.transposed(inverse(*order));
    for (size_t d = 0; d < shape.size(); ++d)
      if (std::exchange(result.shape[d], shape[d]) != shape[d])
        result.strides[d] = 0;
  }
}

FusedLoop::Scratch FusedLoop::makeScratch() const {
  return {std::vector<const void *>(inputCount + instructions.size()),
          std::vector<Bits128>(registerCount)};
}

void FusedLoop::runOnce(Scratch &scratch, void *const *results) const {
  runStages(scratch.values.data(), reinterpret_cast<std::byte *>(scratch.registers.data()),
            sizeof(Bits128), 1, nullptr);
  // Through a copy, since one result may go where another, which is a plain argument, comes from.
  llvm::SmallVector<Bits128, 4> elements(resultValues.size());
  for (auto [element, value, type] : llvm::zip(elements, resultValues, resultTypes))
    std::memcpy(&element, scratch.values[value], byteWidth(type));
  for (size_t i = 0; i < elements.size(); ++i)
    std::memcpy(results[i], &elements[i], byteWidth(resultTypes[i]));
}

} // namespace hlokit
