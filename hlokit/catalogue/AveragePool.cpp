#include "hlokit/catalogue/Entries.h"
#include "hlokit/catalogue/Rows.h"
#include "hlokit/ir/Window.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::catalogue {
namespace {

Value sumWindows(TensorBuilder &builder, CompositeOp op, Value x) {
  SmallVector<int64_t> padding;
  for (auto [low, high] : llvm::zip_equal(integersOf(op, "low"), integersOf(op, "high")))
    padding.append({low, high});
  auto pairs = RankedTensorType::get({tensorType(x).getRank(), 2}, builder.getI64Type());
  Value zero = builder.zeros(getElementTypeOrSelf(x), {});
  return builder
      .emit<ReduceWindowOp>(ValueRange(x), ValueRange(zero),
                            builder.getDenseI64ArrayAttr(integersOf(op, "window")),
                            builder.getDenseI64ArrayAttr(integersOf(op, "strides")), nullptr,
                            nullptr, DenseIntElementsAttr::get(pairs, padding),
                            [](OpBuilder &inside, Location location, ValueRange two) {
                              Value sum = AddOp::create(inside, location, two[0], two[1]);
                              ReturnOp::create(inside, location, sum);
                            })
      .getResult(0);
}

class AveragePoolEntry : public Entry {
public:
  AveragePoolEntry()
      : Entry({.name = "avg_pool",
               .summary = "The mean of each window, after `low` and `high` zeros are put around x. "
                          "They count among a window's elements only under `count_padding`. Each "
                          "list has an entry for every axis.",
               .operands = {{"x"}},
               .attributes = {{"window", AttributeSpec::Integers},
                              {"strides", AttributeSpec::Integers},
                              {"low", AttributeSpec::Integers},
                              {"high", AttributeSpec::Integers},
                              {"count_padding", AttributeSpec::Flag}}}) {}

  LogicalResult checkShapes(const Rules &rules, CompositeOp op) const override {
    RankedTensorType x = tensorType(op.getOperand(0));
    for (auto [name, least] : {std::pair("window", 1), {"strides", 1}, {"low", 0}, {"high", 0}})
      HLOKIT_TRY(checkList(rules, op, name, x.getRank(), least));
    SmallVector<int64_t> shape;
    for (auto [size, window, stride, low, high] :
         llvm::zip_equal(x.getShape(), integersOf(op, "window"), integersOf(op, "strides"),
                         integersOf(op, "low"), integersOf(op, "high"))) {
      FailureOr<Extent> count = countWindows(rules, "", size, window, {stride, low, high});
      HLOKIT_TRY(count);
      shape.push_back(count->size);
    }
    return checkResult(rules, op.getResult(0), shape, x.getElementType());
  }

  SmallVector<Value, 2> define(TensorBuilder &builder, CompositeOp op,
                               ArrayRef<Value> operands) const override {
    Value x = operands[0], sums = sumWindows(builder, op, x);
    if (!flagOf(op, "count_padding")) {
      Value ones =
          builder.splat(builder.getFloatAttr(getElementTypeOrSelf(x), 1), builder.sizesOf(x));
      return {builder.emit<DivOp>(sums, sumWindows(builder, op, ones))};
    }
    double count = 1;
    for (int64_t size : integersOf(op, "window"))
      count *= size;
    Rows all(builder, builder.sizesOf(sums), {});
    return {(all.of(sums) / count).value};
  }

  Factors factors(CompositeOp op) const override {
    SmallVector<int64_t> window = integersOf(op, "window"), strides = integersOf(op, "strides"),
                         low = integersOf(op, "low"), high = integersOf(op, "high");
    SmallVector<int64_t> pooled = dimensionRange(0, window.size());
    llvm::erase_if(pooled, [&](int64_t axis) {
      return window[axis] == 1 && strides[axis] == 1 && low[axis] == 0 && high[axis] == 0;
    });
    return factorsApartFrom(op, pooled);
  }
};

} // namespace

const Entry &averagePoolEntry() {
  static const AveragePoolEntry entry;
  return entry;
}

} // namespace hlokit::catalogue
