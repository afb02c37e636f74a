#include "hlokit/interpreter/fused/FusedLoop.h"

#include "hlokit/kernels/Elementwise.h"
#include "hlokit/kernels/Offsets.h"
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

/// From this length on, rows are read where they lie, and tiles end where rows do.
constexpr int64_t longRow = 192;

struct alignas(64) CacheLine {
  std::byte bytes[64];
};

/// An input, as tiles are read from it.
struct Source {
  enum Kind { Dense, Splat, Strided };
  Kind kind;
  ElementType type;
  int width;
  const std::byte *bytes;
  /// Collapsed, if it is strided.
  const View *view = nullptr;
  /// Whether each tile repeats one element, and the stages read just that.
  bool isScalar = false;
};

/// Gives the tiles of one input to one thread.
struct TileReader {
  /// `isInOneRow` says that the elements have one stride. No later tile is longer than `longest`.
  const void *read(const Source &source, int64_t first, int64_t count, bool isInOneRow,
                   int64_t longest) {
    if (source.kind == Source::Dense)
      return source.bytes + first * source.width;
    const std::byte *start = source.bytes;
    if (source.kind == Source::Strided) {
      const View &view = *source.view;
      int64_t stride = view.strides.back();
      if (!isInOneRow || (stride != 0 && stride != 1)) {
        // Rows that repeat, as a bias does, give the same tile again if it starts where they do.
        bool repeats = view.rank() == 2 && view.strides[0] == 0 && first % view.shape[1] == 0;
        if (std::exchange(repeated, repeats ? start : nullptr) != start || !repeats)
          readElements(view, first, count, tile);
        return tile;
      }
      start += offsetAt(view.shape, view.strides, first) * source.width;
      if (stride == 1 || source.isScalar)
        return start;
    }
    if (std::exchange(repeated, start) != start)
      fillLoop(source.type)(tile, start, nullptr, nullptr, longest, 0);
    return tile;
  }

  std::byte *tile;
  /// The element or the row that fills the tile, if one does.
  const std::byte *repeated = nullptr;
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
                     ArrayRef<int> results)
    : inputCount(inputTypes.size()), lastReaders(inputCount, -1), needsTiles(inputCount),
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

  for (const Stage &stage : stages) {
    int target = freeRegisters.empty() ? registerCount++ : freeRegisters.pop_back_val();
    Instruction instruction{stage.loop, stage.parameter, {}, target};
    llvm::copy(stage.operands, instruction.operands.begin());
    if (stage.operands.size() == 2 && stage.operands[1] < inputCount)
      instruction.onScalar = withScalarSecond(stage.loop);
    instructions.push_back(instruction);
    for (auto [position, operand] : llvm::enumerate(stage.operands))
      if (operand < inputCount && (position != 1 || !instruction.onScalar))
        needsTiles[operand] = true;
    for (int operand : stage.operands)
      if (operand < inputCount)
        lastReaders[operand] = instructions.size() - 1;
      else if (--usesLeft[operand] == 0)
        freeRegisters.push_back(instructions[operand - inputCount].resultRegister);
  }
  for (auto [index, value] : llvm::enumerate(results))
    if (value >= inputCount)
      instructions[value - inputCount].result = index;
    else
      needsTiles[value] = true;

  int widestElement = 1;
  for (ElementType type : types)
    widestElement = std::max(widestElement, byteWidth(type));
  tileBytes = inputCount + registerCount <= mostLargeTiles ? largeTileBytes : smallTileBytes;
  tileLength = tileBytes / widestElement;
}

/// One run over all elements.
struct FusedLoop::Pass {
  struct Target {
    std::byte *bytes;
    int width;
    /// Whether its stage writes there, or else to a register that is copied at the end of the tile.
    bool isDirect;
  };
  llvm::SmallVector<Source, 16> sources;
  llvm::SmallVector<Target, 4> targets;
  /// Tiles do not cross multiples of it, unless it is 0.
  int64_t rowLength = 0;
  int64_t tileLength = 0;
};

void FusedLoop::runRange(const Pass &pass, int64_t begin, int64_t end) const {
  thread_local std::vector<CacheLine> memory;
  memory.resize(
      std::max(memory.size(), (inputCount + registerCount) * tileBytes / sizeof(CacheLine)));
  auto *tiles = reinterpret_cast<std::byte *>(memory.data());
  std::byte *registers = tiles + inputCount * tileBytes;
  llvm::SmallVector<TileReader, 16> readers;
  for (int i = 0; i < inputCount; ++i)
    readers.push_back({tiles + i * tileBytes});
  llvm::SmallVector<const void *, 64> values(inputCount + instructions.size());
  int64_t longest = std::min({tileLength, end - begin, pass.rowLength ? pass.rowLength : end});

  for (int64_t first = begin, count = 0; first < end; first += count) {
    count = std::min(pass.tileLength, end - first);
    if (pass.rowLength)
      count = std::min(count, pass.rowLength - first % pass.rowLength);
    const void **next = values.data();
    for (int i = 0; i < inputCount; ++i)
      *next++ = readers[i].read(pass.sources[i], first, count, pass.rowLength, longest);
    for (const auto &[usual, parameter, operands, resultRegister, result, onScalar] :
         instructions) {
      Loop loop = onScalar && pass.sources[operands[1]].isScalar ? onScalar : usual;
      void *out = result >= 0 && pass.targets[result].isDirect
                      ? pass.targets[result].bytes + first * pass.targets[result].width
                      : registers + resultRegister * tileBytes;
      loop(out, values[operands[0]], values[operands[1]], values[operands[2]], count, parameter);
      *next++ = out;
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
                           MutableArrayRef<Tensor> results) const {
  int64_t size = product(shape), shortestRow = size;
  Pass pass;
  std::forward_list<View> views;
  for (const Tensor &input : inputs) {
    Source source{Source::Dense, input.type, byteWidth(input.type), input.bytes};
    if (size > 1 && input.isSplat()) {
      source.kind = Source::Splat;
    } else if (!input.isDense()) {
      source.kind = Source::Strided;
      source.view = &views.emplace_front(collapse(input));
      shortestRow = std::min(shortestRow, source.view->shape.back());
    }
    pass.sources.push_back(source);
  }
  pass.tileLength = tileLength;
  if (!views.empty() && shortestRow >= longRow)
    pass.rowLength = shortestRow;
  else if (!views.empty() && shortestRow > 0 && shortestRow < tileLength)
    pass.tileLength -= tileLength % shortestRow;
  for (auto [source, needsTile] : llvm::zip(pass.sources, needsTiles))
    source.isScalar = pass.rowLength && !needsTile && source.view && !source.view->strides.back();
  placeResults(inputs, shape, results, pass);
  constexpr int64_t workPerTask = 1 << 16;
  int64_t tilesPerTask = 1 + workPerTask / tileLength / (instructions.size() + inputCount + 1);
  int64_t length = pass.tileLength;
  parallelFor(llvm::divideCeil(size, length), tilesPerTask, [&](int64_t begin, int64_t end) {
    runRange(pass, begin * length, std::min(size, end * length));
  });
}

void FusedLoop::run(MutableArrayRef<Tensor> inputs, ArrayRef<int64_t> shape,
                    MutableArrayRef<Tensor> results) const {
  auto isWhole = [&](const Tensor &input) { return input.shape == shape && input.isDense(); };
  if (llvm::any_of(inputs, isWhole) &&
      (product(shape) <= tileLength || llvm::none_of(inputs, isTransposed)))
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
