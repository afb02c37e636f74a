#include "hlokit/catalogue/Entries.h"
#include "hlokit/catalogue/Rows.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;
using hlokit::expr::Expr;

namespace hlokit::catalogue {
namespace {

constexpr StringLiteral kAttentionSummary =
    "`softmax(scores) v` for q `[B,N,T,D]`, k `[B,M,S,D]` and v `[B,M,S,E]`. Query head `n` uses "
    "key head `n * M / N`, rounded down. The scores are made in this order:\n\n"
    "1. `s = scale * q kᵀ`.\n"
    "2. With a `softcap`, `s = softcap * tanh(s / softcap)`.\n"
    "3. The float `bias` is added.\n"
    "4. Where the boolean `mask` is false, the score is `masked_score`, or -∞ without one.\n\n"
    "The mask and the bias have rank 4, and broadcast to `[B,N,T,S]`. A row of scores that are all "
    "-∞ gives zeros under `zero_empty_rows`, and otherwise NaN. `causal` says that the mask is "
    "exactly the lower triangle; the mask is still passed.";

/// Batched over the first two dimensions; the last of `lhs` meets `summed` of `rhs`.
Value batchedProduct(TensorBuilder &builder, Value lhs, Value rhs, int64_t summed) {
  Extents extents = extentsOf(lhs);
  extents[3] = extentsOf(rhs)[summed == 3 ? 2 : 3];
  auto numbers = DotDimensionNumbersAttr::get(builder.getContext(), {0, 1}, {0, 1}, {3}, {summed});
  OperationState state(builder.getLoc(), DotGeneralOp::getOperationName(), {lhs, rhs},
                       tensorOf(extents, getElementTypeOrSelf(lhs)));
  state.addAttribute("dot_dimension_numbers", numbers);
  return static_cast<OpBuilder &>(builder).create(state)->getResult(0);
}

/// Gives keys or values a head for each head of the queries.
Value repeatHeads(TensorBuilder &builder, Value value, const Size &heads) {
  Sizes sizes = builder.sizesOf(value), grouped = sizes;
  int64_t own = sizes[1].extent.size;
  if (own == heads.extent.size)
    return value;
  sizes[1] = heads;
  if (own == 1)
    return builder.broadcast(value, sizes, {0, 1, 2, 3});
  grouped.insert(grouped.begin() + 2, heads.extent.size / own);
  return builder.reshape(builder.broadcast(value, grouped, {0, 1, 3, 4}), sizes);
}

class AttentionEntry : public Entry {
public:
  AttentionEntry()
      : Entry({.name = "attention",
               .summary = kAttentionSummary,
               .operands = {{"q"},
                            {"k"},
                            {"v"},
                            {.name = "mask", .elements = Elements::Bool, .isOptional = true},
                            {.name = "bias", .isOptional = true}},
               .attributes = {{"scale", AttributeSpec::Number},
                              {"softcap", AttributeSpec::Number, /*isOptional=*/true},
                              {"masked_score", AttributeSpec::Number, /*isOptional=*/true},
                              {"zero_empty_rows", AttributeSpec::Flag, /*isOptional=*/true},
                              {"causal", AttributeSpec::Flag, /*isOptional=*/true}}}) {}

  LogicalResult checkShapes(const Rules &rules, CompositeOp op) const override {
    for (Value operand : op.getOperands())
      if (tensorType(operand).getRank() != 4)
        return rules.broken("", "needs operands of rank 4, but has ", operand.getType());
    auto [q, k, v] = shapesOf(op);
    if (k[1] != 1 && k[1] != q[1] && (k[1] <= 0 || q[1] <= 0 || q[1] % k[1] != 0))
      return rules.broken("", "needs a multiple of its ", Extent(k[1]),
                          " key heads as query heads, but has ", Extent(q[1]));
    HLOKIT_TRY(checkShape(rules, "k", op.getOperand(1), {q[0], k[1], k[2], q[3]}));
    HLOKIT_TRY(checkShape(rules, "v", op.getOperand(2), {q[0], k[1], k[2], v[3]}));
    if (v[1] != k[1])
      return rules.broken("", "needs as many heads in v as in k");
    for (Value mask : op.getOperands().drop_front(3))
      HLOKIT_TRY(
          checkShape(rules, "a mask", mask, {q[0], q[1], q[2], k[2]}, /*mayBroadcast=*/true));
    if (flagOf(op, "causal") &&
        (op.getNumOperands() < 4 || !isTensorOf(op.getOperand(3).getType(), Elements::Bool)))
      return rules.broken("", "is causal, but has no boolean mask");
    return checkShape(rules, "a result", op.getResult(0), {q[0], q[1], q[2], v[3]});
  }

  SmallVector<Value, 2> define(TensorBuilder &builder, CompositeOp op,
                               ArrayRef<Value> operands) const override {
    Size heads = builder.sizesOf(operands[0])[1];
    Value product =
        batchedProduct(builder, operands[0], repeatHeads(builder, operands[1], heads), 3);
    Rows rows(builder, builder.sizesOf(product), {3});
    Expr scores = rows.of(product) * numberOf(op, "scale");
    if (double cap = numberOf(op, "softcap"); cap != 0)
      scores = cap * expr::apply("tanh", {scores / cap});
    for (Value mask : llvm::reverse(operands.drop_front(3)))
      scores = isTensorOf(mask.getType(), Elements::Bool)
                   ? expr::select(rows.spread(mask), scores,
                                  numberOf(op, "masked_score", -expr::kInfinity))
                   : scores + rows.spread(mask);
    Expr peak = rows.largest(scores), powers = exp(scores - peak);
    Expr weights = powers / rows.sum(powers);
    if (flagOf(op, "zero_empty_rows"))
      weights = expr::select(peak == -expr::kInfinity, 0, weights);
    return {batchedProduct(builder, weights.value, repeatHeads(builder, operands[2], heads), 2)};
  }

  Factors factors(CompositeOp op) const override {
    auto [q, k, v] = shapesOf(op);
    Factors found;
    Factors::OfDimension batch = found.add(q[0]), keyHeads = found.add(k[1]), heads = keyHeads;
    if (q[1] != k[1])
      heads.append(found.add(k[1] == 1 ? q[1] : q[1] / k[1]));
    // A part of the rows of a triangle is no triangle.
    Factors::OfDimension queries =
        found.add(q[2], flagOf(op, "causal") ? Factor::Whole : Factor::Parallel);
    Factors::OfDimension keys = found.add(k[2], Factor::Whole);
    Factors::OfDimension depth = found.add(q[3], Factor::Whole), width = found.add(v[3]);
    found.operands = {{batch, heads, queries, depth},
                      {batch, keyHeads, keys, depth},
                      {batch, keyHeads, keys, width}};
    for (Value mask : op.getOperands().drop_front(3))
      found.operands.push_back(broadcastFactors(mask, {batch, heads, queries, keys}));
    found.results = {{batch, heads, queries, width}};
    return found;
  }

private:
  static std::array<ArrayRef<int64_t>, 3> shapesOf(CompositeOp op) {
    auto shape = [&](unsigned number) { return tensorType(op.getOperand(number)).getShape(); };
    return {shape(0), shape(1), shape(2)};
  }
};

} // namespace

const Entry &attentionEntry() {
  static const AttentionEntry entry;
  return entry;
}

} // namespace hlokit::catalogue
