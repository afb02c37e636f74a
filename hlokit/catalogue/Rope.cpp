#include "hlokit/catalogue/Entries.h"
#include "hlokit/catalogue/Rows.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::catalogue {
namespace {

class RopeEntry : public Entry {
public:
  RopeEntry()
      : Entry({.name = "rope",
               .summary = "`x * cos + turned * sin`, where each pair `(a, b)` of x is `(-b, a)` in "
                          "`turned`. Pairs are neighbours in the last dimension if `interleaved`, "
                          "and otherwise at the same place in its two halves. `cos` and `sin` have "
                          "the rank of x, and broadcast.",
               .operands = {{"x"}, {"cos"}, {"sin"}},
               .attributes = {{"interleaved", AttributeSpec::Flag}}}) {}

  LogicalResult checkShapes(const Rules &rules, CompositeOp op) const override {
    ArrayRef<int64_t> shape = tensorType(op.getOperand(0)).getShape();
    if (shape.empty() || shape.back() == kDynamic || shape.back() % 2 != 0)
      return rules.broken("", "needs x to end in a dimension of static, even size, but has ",
                          op.getOperand(0).getType());
    HLOKIT_TRY(checkShape(rules, "cos", op.getOperand(1), shape, /*mayBroadcast=*/true));
    HLOKIT_TRY(checkShape(rules, "sin", op.getOperand(2), shape, /*mayBroadcast=*/true));
    return checkShape(rules, "a result", op.getResult(0), shape);
  }

  SmallVector<Value, 2> define(TensorBuilder &builder, CompositeOp op,
                               ArrayRef<Value> operands) const override {
    Sizes sizes = builder.sizesOf(operands[0]), split = sizes;
    int64_t last = sizes.size() - 1, pair = last + flagOf(op, "interleaved");
    split.back() = sizes.back().extent.size / 2;
    split.insert(split.begin() + pair, 2);
    Value pairs = builder.reshape(operands[0], split);
    Value a = builder.slice(pairs, pair, 0, 1), b = builder.slice(pairs, pair, 1, 1);
    Value minusB = builder.emit<NegOp>(b);
    Value turned = builder.reshape(builder.emit<ConcatenateOp>(ValueRange{minusB, a}, pair), sizes);
    Rows all(builder, sizes, {});
    expr::Expr along = all.of(operands[0]) * all.spread(operands[1]);
    return {(along + all.of(turned) * all.spread(operands[2])).value};
  }

  Factors factors(CompositeOp op) const override {
    Factors found;
    ArrayRef<int64_t> shape = tensorType(op.getOperand(0)).getShape();
    Factors::OfTensor x = found.add(shape.drop_back());
    x.push_back(found.add(shape.back(), Factor::Whole));
    for (Value operand : op.getOperands())
      found.operands.push_back(broadcastFactors(operand, x));
    found.results = {x};
    return found;
  }
};

} // namespace

const Entry &ropeEntry() {
  static const RopeEntry entry;
  return entry;
}

} // namespace hlokit::catalogue
