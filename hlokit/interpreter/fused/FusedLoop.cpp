#include "hlokit/interpreter/fused/FusedLoop.h"

#include "hlokit/interpreter/fused/TileReader.h"
#include "hlokit/kernels/Lookahead.h"
#include "hlokit/kernels/Parallel.h"

#include <cstring>
#include <forward_list>
#include <numeric>

using llvm::ArrayRef;
using llvm::MutableArrayRef;

namespace hlokit {
namespace {

/// The tiles of a loop together stay in the first-level cache.
constexpr int64_t smallTileBytes = 2048, largeTileBytes = 4096, mostLargeTiles = 6;

/// A larger tensor is fetched ahead, since it will not be in the second-level cache.
constexpr int64_t cachedBytes = 1 << 19;

/// From this length on, rows are read where they lie, and tiles end where rows do.
constexpr int64_t longRow = 192;

struct alignas(64) CacheLine {
  std::byte bytes[64];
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

bool isBroadcast(const View &view) {
  for (auto [size, stride] : llvm::zip(view.shape, view.strides))
    if (size > 1 && stride == 0)
      return true;
  return false;
}

bool isTransposed(const View &view) {
  if (view.isDense() || isBroadcast(view))
    return false;
  View runs = collapse(view);
  return runs.strides.back() > 1 && llvm::is_contained(runs.strides, 1);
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
                     ArrayRef<int> results, int tapped)
    : inputCount(inputTypes.size()), tapped(tapped), lastReaders(inputCount, -1),
      resultValues(results) {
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
  if (tapped >= 0)
    ++usesLeft[tapped];

  for (const Stage &stage : stages) {
    int target = freeRegisters.empty() ? registerCount++ : freeRegisters.pop_back_val();
    Instruction instruction{stage.loop, stage.parameter, {}, target};
    instruction.operandCount = stage.operands.size();
    llvm::copy(stage.operands, instruction.operands.begin());
    instruction.onScalars = onScalars(stage.loop);
    instructions.push_back(instruction);
    for (int operand : stage.operands)
      if (operand < inputCount)
        lastReaders[operand] = instructions.size() - 1;
      else if (--usesLeft[operand] == 0)
        freeRegisters.push_back(instructions[operand - inputCount].resultRegister);
  }
  for (auto [index, value] : llvm::enumerate(results))
    if (value >= inputCount)
      instructions[value - inputCount].result = index;

  if (tapped >= 0 && tapped < inputCount)
    lastReaders[tapped] = instructions.size();

  auto widths = llvm::map_to_vector<32>(types, byteWidth);
  llvm::sort(widths);
  widestElement = widths.back();
  usualElement = widths[widths.size() * 3 / 4];
}

/// One run over all elements.
struct FusedLoop::Pass {
  struct Target {
    std::byte *bytes;
    int width;
    /// Whether its stage writes there, or else to a register that is copied at the end of the tile.
    bool isDirect;
  };
  llvm::SmallVector<TileSource, 16> sources;
  llvm::SmallVector<Target, 4> targets;
  /// The loop's own, or those on scalars where the sources allow.
  llvm::SmallVector<Instruction, 16> instructions;
  /// Whether strided sources are read where they lie, which takes tiles within their rows.
  bool readsRows = false;
  /// Tiles do not cross multiples of it, unless it is 0.
  int64_t rowLength = 0;
  Tap tap = nullptr;
  int64_t tileLength = 0;
  bool exceedsCache = false;
};

void FusedLoop::chooseLoops(Pass &pass) const {
  llvm::SmallVector<bool, 64> repeats(inputCount + instructions.size());
  for (auto [source, isRepeated] : llvm::zip(pass.sources, repeats))
    source.isScalar = isRepeated = source.kind == TileSource::Splat ||
                                   (pass.readsRows && source.view && !source.view->strides.back());
  auto needWholeTiles = [&](ArrayRef<int> values) {
    for (int value : values)
      if (value < inputCount)
        pass.sources[value].isScalar = false;
  };
  needWholeTiles(resultValues);
  if (tapped >= 0)
    needWholeTiles(tapped);
  pass.instructions.assign(instructions.begin(), instructions.end());
  for (Instruction &instruction : pass.instructions) {
    unsigned mask = 0;
    for (int i = 0; i < instruction.operandCount; ++i)
      mask |= repeats[instruction.operands[i]] << i;
    if (Loop loop = instruction.onScalars ? (*instruction.onScalars)[mask] : nullptr)
      instruction.loop = loop;
    else
      mask = 0;
    for (int i = 0; i < instruction.operandCount; ++i)
      if (!(mask >> i & 1))
        needWholeTiles(instruction.operands[i]);
  }
}

/// Both rows are products of the last sizes of one shape, so the shorter divides the longer.
void FusedLoop::chooseTiles(Pass &pass, int64_t shortestRow, int64_t tappedRow) const {
  int tiles =
      registerCount + llvm::count_if(pass.sources, [](auto &each) { return !each.isScalar; });
  // A long loop, such as a hash, uses few of its tiles at a time.
  bool areLarge = tiles <= mostLargeTiles || instructions.size() >= 4 * tiles;
  int64_t most = (areLarge ? largeTileBytes : smallTileBytes) / usualElement;
  if (pass.readsRows)
    pass.rowLength = shortestRow;
  if (tappedRow > most)
    pass.rowLength = pass.readsRows ? std::min(shortestRow, tappedRow) : tappedRow;
  // Whole rows, and if possible whole vectors too.
  int64_t unit = tappedRow > most ? 1 : tappedRow;
  for (int64_t multiple : {pass.readsRows ? 1 : shortestRow, int64_t(16)})
    if (multiple <= most && std::lcm(unit, multiple) <= most)
      unit = std::lcm(unit, multiple);
  pass.tileLength = most - most % unit;
}

void FusedLoop::runRange(const Pass &pass, int64_t begin, int64_t end) const {
  int64_t tileBytes = llvm::alignTo(pass.tileLength * widestElement, smallTileBytes);
  thread_local std::vector<CacheLine> memory;
  memory.resize(
      std::max(memory.size(), (inputCount + registerCount) * tileBytes / sizeof(CacheLine)));
  auto *registers = reinterpret_cast<std::byte *>(memory.data());
  std::byte *freeTile = registers + registerCount * tileBytes;
  llvm::SmallVector<const void *, 64> values(inputCount + instructions.size());
  int64_t longest = std::min({pass.tileLength, end - begin, pass.rowLength ? pass.rowLength : end});
  llvm::SmallVector<int, 8> denseInputs;
  llvm::SmallVector<TileReader, 8> readers;
  for (auto [input, source] : llvm::enumerate(pass.sources)) {
    TileReader reader{int(input), freeTile};
    if (source.kind == TileSource::Dense)
      denseInputs.push_back(input);
    else if (source.kind == TileSource::Splat)
      values[input] = reader.read(source, 0, 0, true, longest);
    else
      readers.push_back(reader);
    freeTile += source.kind == TileSource::Dense || source.isScalar ? 0 : tileBytes;
  }
  Lookahead own, *lookahead = pass.exceedsCache ? &own : Lookahead::current();

  int64_t rowEnd = pass.rowLength ? begin - begin % pass.rowLength : end;
  for (int64_t first = begin, count = 0; first < end; first += count) {
    rowEnd += first >= rowEnd ? pass.rowLength : 0;
    count = std::min({pass.tileLength, end - first, rowEnd - first});
    for (int input : denseInputs)
      values[input] = pass.sources[input].bytes + first * pass.sources[input].width;
    for (TileReader &reader : readers)
      values[reader.input] =
          reader.read(pass.sources[reader.input], first, count, pass.readsRows, longest);
    if (int64_t later = first + 2 * pass.tileLength; pass.exceedsCache && later + count <= end) {
      own.startRound();
      for (int input : denseInputs)
        own.expect(pass.sources[input].bytes + later * pass.sources[input].width,
                   count * pass.sources[input].width);
      for (const Pass::Target &target : pass.targets)
        own.expect(target.bytes + later * target.width, count * target.width);
    }

    const void **next = values.data() + inputCount;
    for (const Instruction &instruction : pass.instructions) {
      auto [a, b, c] = instruction.operands;
      int result = instruction.result;
      if (lookahead)
        lookahead->advance(count);
      void *out = result >= 0 && pass.targets[result].isDirect
                      ? pass.targets[result].bytes + first * pass.targets[result].width
                      : registers + instruction.resultRegister * tileBytes;
      instruction.loop(out, values[a], values[b], values[c], count, instruction.parameter);
      *next++ = out;
    }
    if (pass.tap) {
      if (lookahead)
        lookahead->advance(count);
      pass.tap(static_cast<const std::byte *>(values[tapped]), count);
    }
    for (size_t i = 0; i < resultValues.size(); ++i)
      if (auto [bytes, width, isDirect] = pass.targets[i]; !isDirect)
        std::memmove(bytes + first * width, values[resultValues[i]], count * width);
  }
}

void FusedLoop::placeResults(MutableArrayRef<Tensor> inputs, ArrayRef<int64_t> shape,
                             MutableArrayRef<Tensor> results, Pass &pass) const {
  // A result that is a plain input is read after the others have been written.
  bool mayReuse = llvm::all_of(resultValues, [&](int value) { return value >= inputCount; });
  for (size_t i = 0; i < results.size(); ++i) {
    Tensor &result = results[i];
    int width = byteWidth(resultTypes[i]), stage = resultValues[i] - inputCount;
    bool isDirect = stage >= 0 && instructions[stage].result == int(i);
    if (!result.bytes || result.shape != shape || !result.isDense()) {
      auto *reusable = llvm::find_if(inputs, [&](const Tensor &input) {
        return mayReuse && input.isWritable() && byteWidth(input.type) == width &&
               input.shape == shape;
      });
      bool isInPlace = reusable != inputs.end();
      // Loops may assume that their result overlaps no operand.
      isDirect &= !isInPlace || lastReaders[reusable - inputs.begin()] < stage;
      result = isInPlace ? std::move(*reusable) : Tensor::allocate(resultTypes[i], shape);
    }
    result.type = resultTypes[i];
    pass.targets.push_back({result.bytes, width, isDirect});
  }
}

void FusedLoop::runInOrder(MutableArrayRef<Tensor> inputs, ArrayRef<int64_t> shape,
                           MutableArrayRef<Tensor> results, int64_t tappedRow, Tap tap) const {
  int64_t size = product(shape), shortestRow = size;
  Pass pass;
  pass.tap = tap;
  std::forward_list<View> views;
  for (const Tensor &input : inputs) {
    TileSource source{TileSource::Dense, input.type, byteWidth(input.type), input.bytes};
    if (size > 1 && input.isSplat()) {
      source.kind = TileSource::Splat;
    } else if (!input.isDense()) {
      source.kind = TileSource::Strided;
      source.view = &views.emplace_front(collapse(input));
      shortestRow = std::min(shortestRow, source.view->shape.back());
    }
    pass.sources.push_back(source);
  }
  pass.readsRows = !views.empty() && shortestRow >= longRow;
  pass.exceedsCache = size * usualElement > cachedBytes;
  chooseLoops(pass);
  chooseTiles(pass, views.empty() ? 1 : std::max<int64_t>(shortestRow, 1), tappedRow);
  placeResults(inputs, shape, results, pass);
  if (tap)
    return runRange(pass, 0, size);
  constexpr int64_t workPerTask = 1 << 16;
  int64_t tilesPerTask = 1 + workPerTask / pass.tileLength / (instructions.size() + inputCount + 1);
  int64_t length = pass.tileLength;
  parallelFor(llvm::divideCeil(size, length), tilesPerTask, [&](int64_t begin, int64_t end) {
    runRange(pass, begin * length, std::min(size, end * length));
  });
}

void FusedLoop::run(MutableArrayRef<Tensor> inputs, ArrayRef<int64_t> shape,
                    MutableArrayRef<Tensor> results) const {
  auto isWhole = [&](const Tensor &input) { return input.shape == shape && input.isDense(); };
  if (llvm::any_of(inputs, isWhole) &&
      (product(shape) * usualElement <= largeTileBytes || llvm::none_of(inputs, isTransposed)))
    return runInOrder(inputs, shape, results);

  for (Tensor &input : inputs) {
    if (input.rank() == 0 && !shape.empty()) {
      input.shape.assign(shape.begin(), shape.end());
      input.strides.assign(shape.size(), 0);
    }
  }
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
  if (order && !llvm::is_sorted(*order))
    llvm::fill(results, Tensor());
  runInOrder(inputs, Dims(inputs[0].shape), results);

  for (Tensor &result : results) {
    if (order)
      result = result.transposed(inverse(*order));
    for (size_t d = 0; d < shape.size(); ++d)
      if (std::exchange(result.shape[d], shape[d]) != shape[d])
        result.strides[d] = 0;
  }
}

void FusedLoop::runTapped(MutableArrayRef<Tensor> inputs, ArrayRef<int64_t> shape,
                          MutableArrayRef<Tensor> results, int64_t rowLength, Tap tap) const {
  for (Tensor &input : inputs)
    if (isTransposed(input))
      input = input.dense();
  runInOrder(inputs, shape, results, rowLength, tap);
}

FusedLoop::Scratch FusedLoop::makeScratch() const {
  return {std::vector<const void *>(inputCount + instructions.size()),
          std::vector<Bits128>(registerCount)};
}

void FusedLoop::runOnce(Scratch &scratch, void *const *results) const {
  const void **values = scratch.values.data(), **next = values + inputCount;
  for (const Instruction &instruction : instructions) {
    void *out = &scratch.registers[instruction.resultRegister];
    auto [a, b, c] = instruction.operands;
    instruction.loop(out, values[a], values[b], values[c], 1, instruction.parameter);
    *next++ = out;
  }
  // Through a copy, since one result may go where another, which is a plain argument, comes from.
  llvm::SmallVector<Bits128, 4> elements(resultValues.size());
  for (auto [element, value, type] : llvm::zip(elements, resultValues, resultTypes))
    std::memcpy(&element, scratch.values[value], byteWidth(type));
  for (size_t i = 0; i < elements.size(); ++i)
    std::memcpy(results[i], &elements[i], byteWidth(resultTypes[i]));
}

} // namespace hlokit
