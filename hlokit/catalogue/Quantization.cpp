#include "hlokit/catalogue/Entries.h"
#include "hlokit/catalogue/Rows.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;
using hlokit::expr::Expr;

namespace hlokit::catalogue {
namespace {

/// An operation on each element of its first operand, with a scale and a zero point.
class ScaledEntry : public Entry {
public:
  using Entry::Entry;

  Factors factors(CompositeOp op) const override {
    Factors found;
    Factors::OfTensor x = addFactors(found, op.getOperand(0), {});
    for (Value operand : op.getOperands())
      found.operands.push_back(broadcastFactors(operand, x));
    found.results = {x};
    return found;
  }

protected:
  /// The result has the elements of the operand `like`.
  static LogicalResult checkScaled(const Rules &rules, CompositeOp op, unsigned like) {
    ArrayRef<int64_t> shape = tensorType(op.getOperand(0)).getShape();
    HLOKIT_TRY(checkShape(rules, "a scale", op.getOperand(1), shape, /*mayBroadcast=*/true));
    HLOKIT_TRY(checkShape(rules, "a zero point", op.getOperand(2), shape, /*mayBroadcast=*/true));
    return checkResult(rules, op.getResult(0), shape, getElementTypeOrSelf(op.getOperand(like)));
  }
};

class QuantizeEntry : public ScaledEntry {
public:
  QuantizeEntry()
      : ScaledEntry(
            {.name = "quantize",
             .summary = "`round(x / scale) + zero_point`, held between `min` and `max`, in the "
                        "zero point's type. A half is rounded to even. The scale and the zero "
                        "point have the rank of x, and broadcast.",
             .operands = {{"x"}, {"scale"}, {"zero_point", Elements::Integer}},
             .attributes = {{"min", AttributeSpec::Integer}, {"max", AttributeSpec::Integer}}}) {}

  LogicalResult checkShapes(const Rules &rules, CompositeOp op) const override {
    Type type = getElementTypeOrSelf(op.getOperand(2));
    int64_t low = integersOf(op, "min")[0], high = integersOf(op, "max")[0];
    auto fits = [&](int64_t limit) {
      return type.isUnsignedInteger() ? limit >= 0 && llvm::isUIntN(elementBits(type), limit)
                                      : llvm::isIntN(elementBits(type), limit);
    };
    if (low > high || !fits(low) || !fits(high))
      return rules.broken("", "needs 'min' and 'max' to be a range of ", type, ", but has ", low,
                          " and ", high);
    return checkScaled(rules, op, 2);
  }

  SmallVector<Value, 2> define(TensorBuilder &builder, CompositeOp op,
                               ArrayRef<Value> operands) const override {
    Rows all(builder, builder.sizesOf(operands[0]), {});
    Expr steps = round(all.of(operands[0]) / all.spread(operands[1]));
    steps = steps + all.spread(builder.convert(operands[2], steps.element()));
    return {min(max(steps, integersOf(op, "min")[0]), integersOf(op, "max")[0]).value};
  }
};

class DequantizeEntry : public ScaledEntry {
public:
  DequantizeEntry()
      : ScaledEntry(
            {.name = "dequantize",
             .summary = "`(q - zero_point) * scale`, in the scale's type. The scale and the zero "
                        "point have the rank of q, and broadcast.",
             .operands = {{"q", Elements::Integer}, {"scale"}, {"zero_point", Elements::Integer}},
             .attributes = {}}) {}

  LogicalResult checkShapes(const Rules &rules, CompositeOp op) const override {
    return checkScaled(rules, op, 1);
  }

  SmallVector<Value, 2> define(TensorBuilder &builder, CompositeOp,
                               ArrayRef<Value> operands) const override {
    Rows all(builder, builder.sizesOf(operands[0]), {});
    Expr scale = all.spread(operands[1]), q = all.of(operands[0]).as(scale.element());
    return {((q - all.spread(builder.convert(operands[2], scale.element()))) * scale).value};
  }
};

} // namespace

const Entry &quantizeEntry() {
  static const QuantizeEntry entry;
  return entry;
}

const Entry &dequantizeEntry() {
  static const DequantizeEntry entry;
  return entry;
}

} // namespace hlokit::catalogue
