#include "hlokit/interpreter/fused/BlockRunner.h"

#include "hlokit/ir/Ops.h"
#include "hlokit/kernels/Lookahead.h"
#include "hlokit/kernels/Parallel.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace hlokit {
namespace {

/// What the blocks of all threads may take together, however many threads there are.
constexpr int64_t mostWorkingBytes = 1 << 29;

/// Blocks that need less than this use buffers that stay with their thread, and so in its cache.
constexpr int64_t mostThreadBytes = 1 << 23;

/// The next block's part of a tensor is fetched ahead if it matters, and fits the cache.
constexpr int64_t leastFetchedBytes = 1 << 13, mostFetchedBytes = 1 << 18;

/// No less than a run of the plan allocates at once.
int64_t workingBytes(const Plan &plan) {
  int64_t bytes = 1;
  for (const Plan::Instruction &instruction : plan.instructions)
    if (!isa<stablehlo::BroadcastInDimOp, stablehlo::TransposeOp>(instruction.ops.back()))
      for (const Plan::Result &result : instruction.results)
        bytes += result.type.shape.getNumElements() * byteWidth(result.type.element);
  return bytes;
}

/// One execution of a chain.
class BlockPass {
public:
  BlockPass(const BlockRunner &runner, Call &call);
  void runAll();

private:
  /// Along each axis.
  struct Range {
    Dims starts, extents;
    int64_t block;
  };

  void placeResult(size_t number);
  Range rangeOf(int64_t block) const;
  Tensor partOf(size_t whole, const Range &range) const;
  void expectBlock(const Range &range, Lookahead &lookahead) const;
  void runBlock(const Range &range, Run &run) const;
  void shareOutTime(double seconds) const;

  const BlockRunner &runner;
  Call &call;
  size_t operandCount;
  int64_t blockCount = 1;
  /// The operands, then the results, in the shapes of their cuts. A reduced result has a row for
  /// each block.
  SmallVector<Tensor, 8> wholes;
  /// Those whose parts are worth fetching ahead.
  SmallVector<size_t, 4> largeWholes;
  /// Whether a result has the memory of an operand.
  bool isInPlace = false;
  Profile profile;
};

Tensor borrowedAs(const Tensor &tensor, ArrayRef<int64_t> shape) {
  return Tensor::borrow(tensor.type, {}, tensor.bytes)
      .strided(tensor.shape, tensor.strides)
      .reshaped(shape);
}

BlockPass::BlockPass(const BlockRunner &runner, Call &call)
    : runner(runner), call(call), operandCount(call.operands.size()) {
  for (auto [size, extent] : llvm::zip(runner.sizes, runner.extents))
    blockCount *= llvm::divideCeil(size, extent);
  for (auto [operand, cut] : llvm::zip(call.operands, runner.cuts))
    wholes.push_back(borrowedAs(operand, cut.shape));
  for (size_t number = 0; number < call.results.size(); ++number)
    placeResult(number);
  for (auto [whole, tensor] : llvm::enumerate(wholes))
    if (int64_t bytes = tensor.size() * byteWidth(tensor.type) / blockCount;
        tensor.isDense() && bytes >= leastFetchedBytes && bytes <= mostFetchedBytes &&
        !llvm::is_contained(runner.cuts[whole].dimensions, -1))
      largeWholes.push_back(whole);
}

/// A dead operand that is cut in the same way will do, since each block reads only its own part.
void BlockPass::placeResult(size_t number) {
  const BlockRunner::Cut &cut = runner.cuts[operandCount + number];
  auto [element, type] = runner.resultTypes[number];
  Tensor &result = call.results[number] = {};
  if (runner.reducer && number + 1 == call.results.size()) {
    result = Tensor::allocate(element, type.getShape());
    wholes.push_back(Tensor::allocate(element, {blockCount, result.size()}));
    return;
  }
  for (auto [operand, its] : llvm::zip(call.operands, runner.cuts))
    if (!result.bytes && its == cut && operand.type == element && operand.isWritable()) {
      result = std::exchange(operand, {}).reshaped(type.getShape());
      isInPlace = true;
    }
  if (!result.bytes)
    result = Tensor::allocate(element, type.getShape());
  wholes.push_back(borrowedAs(result, cut.shape));
}

BlockPass::Range BlockPass::rangeOf(int64_t block) const {
  Dims starts(runner.sizes.size()), extents = runner.extents;
  int64_t left = block;
  for (int axis : llvm::reverse(runner.order)) {
    int64_t count = llvm::divideCeil(runner.sizes[axis], extents[axis]);
    starts[axis] = left % count * extents[axis];
    extents[axis] = std::min(extents[axis], runner.sizes[axis] - starts[axis]);
    left /= count;
  }
  return {starts, extents, block};
}

Tensor BlockPass::partOf(size_t whole, const Range &range) const {
  Tensor part = wholes[whole];
  if (runner.reducer && whole + 1 == wholes.size())
    return part.sliced({range.block, 0}, {1, part.shape[1]});
  for (auto [d, start, extent] :
       llvm::zip(runner.cuts[whole].dimensions, range.starts, range.extents)) {
    if (d < 0)
      continue;
    part.bytes += start * part.strides[d] * byteWidth(part.type);
    part.shape[d] = extent;
  }
  return part;
}

void BlockPass::expectBlock(const Range &range, Lookahead &lookahead) const {
  for (size_t whole : largeWholes)
    if (Tensor part = partOf(whole, range); part.isDense())
      lookahead.expect(part.bytes, part.size() * byteWidth(part.type));
}

void BlockPass::runBlock(const Range &range, Run &run) const {
  const BlockRunner::Variant &variant = runner.variants[range.extents != runner.extents];
  Tensors arguments, parts, destinations;
  arguments.reserve(operandCount);
  for (size_t i = 0; i < operandCount; ++i)
    arguments.push_back(partOf(i, range).reshaped(variant.shapes[i]));
  for (size_t i = operandCount; i < wholes.size(); ++i) {
    const Tensor &part = parts.emplace_back(partOf(i, range));
    destinations.push_back(!isInPlace && part.isDense() ? part.reshaped(variant.shapes[i])
                                                        : Tensor());
  }
  Tensors results = variant.plan.execute(run, std::move(arguments), destinations);
  // A result might be a view of an operand that another is about to overwrite.
  if (isInPlace)
    for (Tensor &result : results)
      result = std::move(result).writable();
  for (auto [result, part] : llvm::zip(results, parts))
    if (result.bytes != part.bytes)
      copy(result.reshaped(part.shape), part);
}

/// The threads' times add up to more than has passed, so they only decide each op's share.
void BlockPass::shareOutTime(double seconds) const {
  double total = 0;
  for (const auto &entry : profile.ops)
    total += entry.second.seconds;
  if (total <= 0)
    return;
  std::lock_guard lock(call.run.shared.mutex);
  for (const auto &entry : profile.ops)
    call.run.profile->ops[entry.first()].seconds += entry.second.seconds / total * seconds;
  call.run.secondsInside += seconds;
}

void BlockPass::runAll() {
  const Budget &budget = *call.run.shared.budget;
  int64_t bytes = workingBytes(runner.variants[0].plan), used = budget.used;
  int64_t workers = std::min(budget.limit - used, mostWorkingBytes) / bytes;
  // A few large blocks are better shared among the threads step by step.
  if (workers < 1 || (bytes > mostThreadBytes && blockCount < 2 * threadCount()))
    workers = 1;

  auto start = Run::Clock::now();
  parallelFor(blockCount, llvm::divideCeil(blockCount, workers), [&](int64_t begin, int64_t end) {
    thread_local auto threadPool = std::make_shared<BufferPool>();
    auto own = std::make_shared<Budget>(budget.limit,
                                        bytes > mostThreadBytes ? budget.pool.lock() : threadPool);
    own->used = used;
    BudgetScope scope(std::move(own));
    Run run{.shared = call.run.shared, .profile = call.run.profile ? &profile : nullptr};
    thread_local Lookahead lookahead;
    llvm::SaveAndRestore fetching(Lookahead::current(), &lookahead);
    for (int64_t block = begin; block < end; ++block) {
      lookahead.startRound();
      if (block + 1 < end)
        expectBlock(rangeOf(block + 1), lookahead);
      runBlock(rangeOf(block), run);
    }
  });
  if (const Tensor &parts = wholes.back(); runner.reducer)
    reduce(*runner.reducer, parts.type, parts.bytes, 1, blockCount, parts.shape[1], nullptr,
           call.results.back().bytes);
  if (call.run.profile)
    shareOutTime(std::chrono::duration<double>(Run::Clock::now() - start).count());
}

} // namespace

void BlockRunner::run(Call &call) const { BlockPass(*this, call).runAll(); }

} // namespace hlokit
