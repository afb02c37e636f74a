#include "hlokit/catalogue/Entries.h"
#include "hlokit/catalogue/Rows.h"
#include "hlokit/catalogue/Sampling.h"
#include "hlokit/catalogue/Slices.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;
using hlokit::expr::Expr;

namespace hlokit::catalogue {
namespace {

Value resizeAlong(TensorBuilder &builder, Value x, int64_t axis, int64_t size, bool isLinear,
                  StringRef sampling) {
  Rows line(builder, {size}, {});
  Type index = builder.getI64Type();
  Expr old = line.spread(builder.convert(builder.scalar(builder.sizesOf(x)[axis]), index), {});
  auto [exact, unit] = sourceOfSample(sampling, line.of(builder.iota(index, {size}, 0)), old, size);
  Expr source = min(max(exact, 0), (old - 1) * unit);
  auto take = [&](Expr positions) { return takeSlices(builder, x, axis, positions.value); };
  if (!isLinear)
    return take(sampling == "origin" ? source / unit : (source * 2 + unit) / (2 * unit));

  Expr low = source / unit;
  Value below = take(low), above = take(min(low + 1, old - 1));
  Rows all(builder, builder.sizesOf(below), {});
  Expr share = all.spread(((source - low * unit).as(getElementTypeOrSelf(x)) / unit).value, {axis});
  Expr kept = all.of(below) * (1 - share);
  return (kept + all.of(above) * share).value;
}

class ResizeEntry : public Entry {
public:
  ResizeEntry()
      : Entry(
            {.name = "resize",
             .summary =
                 "Gives each of `axes` its size in `sizes`. Element `i` of `n` is read from `m` "
                 "old ones at `i m / n` (`origin`), `(i + ½) m / n - ½` (`half_pixel`) or "
                 "`i (m - 1) / (n - 1)` (`align_corners`), held to their range. `linear` mixes "
                 "the two neighbours, with no antialiasing. `nearest` rounds down under `origin`, "
                 "and otherwise half up.",
             .operands = {{"x", Elements::Plain}},
             .attributes = {{"axes", AttributeSpec::Axes},
                            {"sizes", AttributeSpec::Integers},
                            {"mode", AttributeSpec::Word, false, {"nearest", "linear"}},
                            {"sampling",
                             AttributeSpec::Word,
                             false,
                             {std::begin(kSamplings), std::end(kSamplings)}}}}) {}

  LogicalResult checkShapes(const Rules &rules, CompositeOp op) const override {
    RankedTensorType x = tensorType(op.getOperand(0));
    SmallVector<int64_t> axes = integersOf(op, "axes"), sizes = integersOf(op, "sizes");
    HLOKIT_TRY(checkList(rules, op, "sizes", axes.size(), 1));
    if (wordOf(op, "mode") == "linear" && !isTensorOf(x, Elements::Float))
      return rules.broken("", "needs floats for the mode \"linear\", but has ", Type(x));
    SmallVector<int64_t> shape(x.getShape());
    for (auto [axis, size] : llvm::zip_equal(axes, sizes))
      if (std::exchange(shape[axis], size) == 0)
        return rules.broken("", "has no elements to read along axis ", axis);
    return checkResult(rules, op.getResult(0), shape, x.getElementType());
  }

  SmallVector<Value, 2> define(TensorBuilder &builder, CompositeOp op,
                               ArrayRef<Value> operands) const override {
    Value x = operands[0];
    for (auto [axis, size] : llvm::zip_equal(integersOf(op, "axes"), integersOf(op, "sizes")))
      x = resizeAlong(builder, x, axis, size, wordOf(op, "mode") == "linear",
                      wordOf(op, "sampling"));
    return {x};
  }

  Factors factors(CompositeOp op) const override {
    return factorsApartFrom(op, integersOf(op, "axes"));
  }

private:
  static StringRef wordOf(CompositeOp op, StringRef name) {
    return op.getCompositeAttributes().getAs<StringAttr>(name);
  }
};

} // namespace

const Entry &resizeEntry() {
  static const ResizeEntry entry;
  return entry;
}

} // namespace hlokit::catalogue
