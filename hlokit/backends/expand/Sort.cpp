// A sort by its first input, in any spelling, becomes the one sort that top-k kernels are matched
// from: of keys and an i32 iota along the last dimension, with a plain `>`. The inputs are then
// gathered in the order that it gives.

#include "hlokit/backends/Layout.h"
#include "hlokit/backends/expand/Expansions.h"
#include "hlokit/interpreter/Interpreter.h"
#include "hlokit/rewrite/Expression.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;
using hlokit::expr::Expr;

namespace hlokit::targets {
namespace {

enum class Direction { Ascending, Descending };

/// Null unless it is a boolean, a zero or a NaN.
DenseElementsAttr landmarkOf(Value value) {
  DenseElementsAttr constant;
  if (!matchPattern(value, m_Constant(&constant)) || !constant.isSplat())
    return nullptr;
  auto number = dyn_cast<FloatAttr>(constant.getSplatValue<Attribute>());
  bool isLandmark = isTensorOf(value.getType(), Elements::Bool) || matchPattern(value, m_Zero()) ||
                    (number && (number.getValue().isZero() || number.getValue().isNaN()));
  return isLandmark ? constant : nullptr;
}

/// What a comparator says of two keys. Nothing unless it only compares them, with each other and
/// with zero.
std::optional<bool> comesFirst(Block &comparator, int a, int b) {
  DenseMap<Value, ElementsAttr> known;
  for (auto [argument, key] : llvm::zip(comparator.getArguments(), std::array{a, b})) {
    Type type = getElementTypeOrSelf(argument);
    known[argument] = DenseElementsAttr::get(
        tensorType(argument), isa<FloatType>(type) ? Attribute(FloatAttr::get(type, key))
                                                   : Attribute(IntegerAttr::get(type, key)));
  }
  auto valueOf = [&](Value value) -> ElementsAttr {
    return known.contains(value) ? known.lookup(value) : ElementsAttr(landmarkOf(value));
  };
  for (Operation &op : comparator.without_terminator()) {
    if (isa<ConstantOp>(op))
      continue;
    auto operands = llvm::map_to_vector(op.getOperands(), valueOf);
    bool isLogic =
        isa<AndOp, OrOp, NotOp, XorOp>(op) && isTensorOf(op.getResult(0).getType(), Elements::Bool);
    if (!(isLogic || isa<CompareOp, SelectOp>(op)) || llvm::is_contained(operands, ElementsAttr()))
      return std::nullopt;
    auto results = evaluateConstants(&op, operands).value_or(SmallVector<DenseElementsAttr>(1));
    known[op.getResult(0)] = results[0];
  }
  ElementsAttr answer = valueOf(comparator.getTerminator()->getOperand(0));
  return answer ? std::optional(answer.getSplatValue<bool>()) : std::nullopt;
}

/// Such a comparator can tell no more than these keys show: their order and their signs.
std::optional<Direction> directionOf(SortOp sort) {
  Type keys = sort.getInputs()[0].getType();
  bool isSigned = isTensorOf(keys, Elements::Signed | Elements::Float);
  if (!isSigned && (!isTensorOf(keys, Elements::Bool | Elements::Unsigned) ||
                    elementBits(getElementTypeOrSelf(keys)) > 32))
    return std::nullopt;
  int highest = isTensorOf(keys, Elements::Bool) ? 1 : 2, lowest = isSigned ? -2 : 0;
  bool ascends = true, descends = true;
  for (int a = lowest; a <= highest; ++a)
    for (int b = lowest; b <= highest; ++b) {
      std::optional<bool> isFirst = comesFirst(sort.getComparator().front(), a, b);
      ascends &= isFirst == (a < b);
      descends &= isFirst == (a > b);
    }
  return ascends || descends ? std::optional(ascends ? Direction::Ascending : Direction::Descending)
                             : std::nullopt;
}

/// Keys whose descending order is the wanted one. NaN counts as the largest number.
Value descendingKeys(TensorBuilder &builder, Value keys, Direction direction) {
  expr::ExprScope scope(builder, builder.sizesOf(keys));
  Expr x(scope, keys);
  bool ascends = direction == Direction::Ascending;
  if (isa<FloatType>(x.element())) {
    x = select(isNan(x), expr::kInfinity, x);
    return (ascends ? -x : x).value;
  }
  bool isLong = elementBits(x.element()) + (x.element().isUnsignedInteger() ? 1 : 0) > 32;
  x = x.as(builder.getIntegerType(isLong ? 64 : 32));
  return (ascends ? x.withBits(APInt::getAllOnes(isLong ? 64 : 32)) - x : x).value;
}

Value descendingOrder(TensorBuilder &builder, Value keys) {
  Value positions = builder.iota(builder.getI32Type(), builder.sizesOf(keys), 1);
  SmallVector<Value> inputs = {keys, positions};
  auto sort = builder.emit<SortOp>(ValueRange(inputs).getTypes(), inputs, 1, /*is_stable=*/true);
  OpBuilder::InsertionGuard guard(builder);
  Type key = tensorType(keys).clone(ArrayRef<int64_t>());
  Type position = tensorType(positions).clone(ArrayRef<int64_t>());
  Block *body = builder.enter(sort.getComparator(), {key, key, position, position});
  builder.emit<ReturnOp>(
      builder.emit<CompareOp>(body->getArgument(0), body->getArgument(1), ComparisonDirection::GT)
          ->getResults());
  return sort.getResult(1);
}

Value takeFromRows(TensorBuilder &builder, Value rows, Value order) {
  Sizes sizes = builder.sizesOf(order);
  expr::ExprScope scope(builder, sizes);
  Expr starts =
      Expr(scope, builder.iota(builder.getI32Type(), sizes, 0)) * double(shapeOf(rows)[1]);
  Value places = reshaped(builder, (starts + Expr(scope, order)).value, joined(shapeOf(order), 1));
  return builder.emit<GatherOp>(
      rows.getType(), reshaped(builder, rows, tensorType(rows).getNumElements()), places,
      GatherDimensionNumbersAttr::get(builder.getContext(), {}, 0, {}, {}, 0, 2),
      ArrayRef<int64_t>(1));
}

Replacements sortAsTopK(TensorBuilder &builder, Operation *op) {
  auto sort = cast<SortOp>(op);
  Value keys = sort.getInputs()[0];
  int64_t rank = tensorType(keys).getRank();
  int64_t dimension = (int64_t(sort.getDimension()) + rank) % rank,
          length = shapeOf(keys)[dimension];
  SmallVector<int64_t> moved = leadingWith(dimension, rank);
  std::rotate(moved.begin(), moved.begin() + 1, moved.end());
  auto movedShape = llvm::map_to_vector(moved, [&](int64_t from) { return shapeOf(keys)[from]; });
  auto asRows = [&](Value input) {
    return reshaped(builder, transposed(builder, input, moved),
                    {tensorType(keys).getNumElements() / length, length});
  };
  Direction direction = directionOf(sort).value_or(Direction::Ascending);
  Value order = descendingOrder(builder, descendingKeys(builder, asRows(keys), direction));
  return llvm::map_to_vector<2>(sort.getInputs(), [&](Value input) {
    auto iota = input.getDefiningOp<IotaOp>();
    Value rows = iota && int64_t(iota.getIotaDimension()) == dimension
                     ? builder.convert(order, getElementTypeOrSelf(input))
                     : takeFromRows(builder, asRows(input), order);
    return undoLayout(builder, {.transpose = moved}, reshaped(builder, rows, movedShape),
                      input.getType());
  });
}

constexpr NamedExpansion kSort = {"sort",
                                  {"stablehlo.sort",
                                   [](Operation *op) {
                                     return llvm::isInt<32>(
                                                tensorType(op->getOperand(0)).getNumElements()) &&
                                            directionOf(cast<SortOp>(op)).has_value();
                                   },
                                   sortAsTopK}};

} // namespace

ArrayRef<NamedExpansion> sortExpansions() { return kSort; }

} // namespace hlokit::targets
