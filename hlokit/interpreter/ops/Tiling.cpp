#include "hlokit/interpreter/ops/Tiling.h"

#include "hlokit/interpreter/ops/Meetings.h"
#include "hlokit/interpreter/plan/Plan.h"

using namespace mlir;

namespace hlokit {
namespace {

int64_t countOf(ArrayRef<Tiling::Digit> digits) {
  int64_t count = 1;
  for (Tiling::Digit digit : digits)
    count *= digit.size;
  return count;
}

int64_t readDigits(ArrayRef<Tiling::Digit> digits, int64_t position) {
  int64_t number = 0;
  for (auto [size, stride] : digits)
    number = number * size + position / stride % size;
  return number;
}

void checkGrid(const Tiling &tiling, const Process &process) {
  if (tiling.devices != 1 && tiling.devices != process.grid.partitions)
    fail("has a sharding over " + Twine(tiling.devices) + " devices, but runs on " +
         Twine(process.grid.partitions));
}

} // namespace

void checkDeviceCount(int64_t count) {
  if (count < 1 || count > maxDevices)
    fail("needs " + Twine(count) + " devices, but the interpreter runs 1 to " + Twine(maxDevices));
}

int64_t partitionCount(Operation *op) {
  auto module = op->getParentOfType<ModuleOp>();
  auto count = module ? module->getAttrOfType<IntegerAttr>("mhlo.num_partitions") : nullptr;
  return count ? count.getValue().getLimitedValue(INT64_MAX) : 1;
}

Tiling::Tiling(int64_t devices, ArrayRef<int64_t> order, SmallVector<Digits> cuts)
    : devices(devices), order(order), positions(order.size()), cuts(std::move(cuts)) {
  assert((order.empty() || order.size() == devices) && "the order is a permutation");
  checkDeviceCount(devices);
  for (auto [position, device] : llvm::enumerate(order))
    positions[device] = position;
}

Tiling::Tiling(sdy::TensorShardingAttr sharding, sdy::MeshAttr mesh,
               ArrayRef<StringAttr> manualAxes)
    : Tiling(mesh.getTotalSize(), mesh.isMaximal() ? ArrayRef<int64_t>() : mesh.getDeviceIds(),
             {}) {
  auto digitsOf = [&](ArrayRef<sdy::AxisRefAttr> axes) {
    Digits digits;
    for (sdy::AxisPart part : sdy::manualParts(axes, mesh, manualAxes))
      digits.push_back({part.size(), sdy::strideOf(part, mesh)});
    return digits;
  };
  for (sdy::DimensionShardingAttr dimension : sharding.getDimShardings())
    cuts.push_back(digitsOf(dimension.getAxes()));
  unreduced = digitsOf(sharding.getUnreducedAxes());
  if (sharding.getReductionOp() != sdy::ReductionOp::SUM)
    reducer =
        sharding.getReductionOp() == sdy::ReductionOp::MAX ? Reducer::Maximum : Reducer::Minimum;
}

Dims Tiling::counts() const { return llvm::map_to_vector<5>(cuts, countOf); }

Tensor Tiling::cut(const Tensor &whole, int64_t device) const {
  if (devices == 1 || (cuts.empty() && unreduced.empty()))
    return whole;
  assert(whole.rank() == cuts.size() && "the sharding was held to the type");
  int64_t position = positionOf(device);
  Dims shape = whole.shape, starts;
  for (auto [size, digits] : llvm::zip_equal(shape, cuts)) {
    if (size % countOf(digits))
      fail("cannot cut a size of " + Twine(size) + " into " + Twine(countOf(digits)) +
           " equal pieces");
    size /= countOf(digits);
    starts.push_back(size * readDigits(digits, position));
  }
  // Any terms with the right sum will do, so the first is all of it.
  if (reducer == Reducer::Add && readDigits(unreduced, position) != 0)
    return Tensor::scalar(whole.type, 0).broadcast(shape);
  return whole.sliced(starts, shape);
}

Dims Tiling::holders(int64_t device) const {
  if (devices == 1)
    return {device};
  int64_t own = positionOf(device);
  Dims found = {own};
  auto vary = [&](ArrayRef<Digit> digits) {
    for (Digit digit : digits)
      for (int64_t position : std::exchange(found, {}))
        for (int64_t value = 0; value < digit.size; ++value)
          found.push_back(position + (value - readDigits(digit, own)) * digit.stride);
  };
  llvm::for_each(cuts, vary);
  vary(unreduced);
  if (!order.empty())
    for (int64_t &position : found)
      position = order[position];
  return found;
}

Tensor Tiling::join(ArrayRef<Tensor> pieces) const {
  const Tensor &first = pieces.front();
  if (pieces.size() == 1)
    return first;
  Dims grid = counts(), shape = first.shape, strides = rowMajorStrides(grid);
  for (auto [size, count] : llvm::zip_equal(shape, grid))
    if (llvm::MulOverflow(size, count, size))
      fail("has a result that is too large");
  for (const Tensor &piece : pieces)
    if (piece.shape != first.shape)
      fail("cannot join pieces of " + describe(first) + " and " + describe(piece));

  Tensor whole = Tensor::allocate(first.type, shape);
  for (int64_t index = 0, terms = countOf(unreduced); index < product(grid); ++index) {
    Dims starts;
    for (auto [size, count, stride] : llvm::zip_equal(first.shape, grid, strides))
      starts.push_back(index / stride % count * size);
    copy(combineAll(reducer, pieces.slice(index * terms, terms)),
         whole.sliced(starts, first.shape));
  }
  return whole;
}

void cutAll(ArrayRef<Tiling> tilings, MutableArrayRef<Tensor> tensors, const Process &process) {
  for (auto [tiling, tensor] : llvm::zip_equal(tilings, tensors)) {
    checkGrid(tiling, process);
    tensor = tiling.cut(tensor, process.partition());
  }
}

void joinAll(ArrayRef<Tiling> tilings, MutableArrayRef<Tensor> pieces, Process &process) {
  for (auto [tiling, piece] : llvm::zip_equal(tilings, pieces)) {
    checkGrid(tiling, process);
    Dims group = tiling.holders(process.partition());
    for (int64_t &device : group)
      device += process.id - process.partition();
    piece = onceForGroup(process, {"join"}, group, piece, [&](const Meeting &meeting) {
      return Tensors{tiling.join(meeting.operands[0])};
    })[0];
  }
}

} // namespace hlokit
