#include "hlokit/catalogue/Entries.h"
#include "hlokit/catalogue/Rows.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;
using hlokit::expr::Expr;

namespace hlokit::catalogue {
namespace {

constexpr unsigned kOrdered = Elements::Bool | Elements::Integer | Elements::Float;

/// The `count` largest along `axis` and their positions. NaN is the largest, as in the frameworks.
SmallVector<Value, 2> largestAlong(TensorBuilder &builder, Value x, int64_t axis, int64_t count) {
  Value positions = builder.iota(builder.getI32Type(), builder.sizesOf(x), axis);
  auto sort = builder.emit<SortOp>(ValueRange{x, positions}, axis, /*is_stable=*/true);
  {
    OpBuilder::InsertionGuard guard(builder);
    Type key = RankedTensorType::get({}, getElementTypeOrSelf(x));
    Type position = RankedTensorType::get({}, builder.getI32Type());
    Block *comparator = builder.enter(sort.getComparator(), {key, key, position, position});
    Rows pair(builder, {}, {});
    Expr a = pair.of(comparator->getArgument(0)), b = pair.of(comparator->getArgument(1));
    Expr isNanFirst = isNan(a) > isNan(b);
    builder.emit<ReturnOp>(((a > b) | isNanFirst).value);
  }
  return {builder.slice(sort.getResult(0), axis, 0, count),
          builder.slice(sort.getResult(1), axis, 0, count)};
}

class TopKEntry : public Entry {
public:
  TopKEntry()
      : Entry({.name = "top_k",
               .summary = "The `k` largest values along the last axis, the largest first, and "
                          "their indices as `i32`. Of equal values, the first comes first.",
               .operands = {{"x", kOrdered}},
               .attributes = {{"k", AttributeSpec::Integer}},
               .results = 2}) {}

  LogicalResult checkShapes(const Rules &rules, CompositeOp op) const override {
    RankedTensorType x = tensorType(op.getOperand(0));
    SmallVector<int64_t> shape(x.getShape());
    int64_t k = integersOf(op, "k")[0];
    if (shape.empty() || k < 0 || (shape.back() != kDynamic && k > shape.back()))
      return rules.broken("", "cannot take ", k, " values along the last axis of ", Type(x));
    shape.back() = k;
    HLOKIT_TRY(checkResult(rules, op.getResult(0), shape, x.getElementType()));
    return checkResult(rules, op.getResult(1), shape, IntegerType::get(op.getContext(), 32));
  }

  SmallVector<Value, 2> define(TensorBuilder &builder, CompositeOp op,
                               ArrayRef<Value> operands) const override {
    return largestAlong(builder, operands[0], tensorType(operands[0]).getRank() - 1,
                        integersOf(op, "k")[0]);
  }

  Factors factors(CompositeOp op) const override {
    return factorsApartFrom(op, {tensorType(op.getOperand(0)).getRank() - 1});
  }
};

class ArgmaxEntry : public Entry {
public:
  ArgmaxEntry()
      : Entry({.name = "argmax",
               .summary =
                   "The index, as `i32`, of the largest value along `axis`, which the result "
                   "does not have. Of equal values, that of the first.",
               .operands = {{"x", kOrdered}},
               .attributes = {{"axis", AttributeSpec::Axis}}}) {}

  LogicalResult checkShapes(const Rules &rules, CompositeOp op) const override {
    SmallVector<int64_t> shape(tensorType(op.getOperand(0)).getShape());
    int64_t axis = integersOf(op, "axis")[0];
    if (shape[axis] == 0)
      return rules.broken("", "has no elements to choose from along axis ", axis);
    shape.erase(shape.begin() + axis);
    return checkResult(rules, op.getResult(0), shape, IntegerType::get(op.getContext(), 32));
  }

  SmallVector<Value, 2> define(TensorBuilder &builder, CompositeOp op,
                               ArrayRef<Value> operands) const override {
    int64_t axis = integersOf(op, "axis")[0];
    return {builder.sum(largestAlong(builder, operands[0], axis, 1)[1], axis)};
  }

  Factors factors(CompositeOp op) const override {
    Factors found;
    int64_t axis = integersOf(op, "axis")[0];
    Factors::OfTensor x = addFactors(found, op.getOperand(0), {axis});
    found.operands = {x};
    x.erase(x.begin() + axis);
    found.results = {x};
    return found;
  }
};

} // namespace

const Entry &topKEntry() {
  static const TopKEntry entry;
  return entry;
}

const Entry &argmaxEntry() {
  static const ArgmaxEntry entry;
  return entry;
}

} // namespace hlokit::catalogue
