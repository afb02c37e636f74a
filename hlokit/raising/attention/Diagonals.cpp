// A mask is followed back to its iotas as a formula in the query t and the key s, which works for
// any sizes. For `not (t + 0 < s)`:
//
//   t + 0 and s are lines;  their comparison is {lowest: 0, 1: 1};  `not` gives {lowest: 1, 1: 0}
//
// A part of static shape that is made in another way from constants is computed and looked at.

#include "hlokit/raising/attention/Diagonals.h"

#include "hlokit/raising/Known.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>
#include <set>

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::raising {
namespace {

KnownTensors maskParts(Raiser &raiser) {
  return KnownTensors(raiser.facts(),
                      {.calleeOf = [&](Operation *op) { return raiser.calleeOf(op); },
                       .computesWithWeights = true});
}

constexpr int64_t lowestDiagonal = std::numeric_limits<int64_t>::min();

/// Integers up to this size are exact in f32, and sums of a few do not wrap in i32.
constexpr int64_t largestPosition = 1 << 22;

constexpr int64_t mostComputed = 1 << 22;

/// `perQuery * t + perKey * s + offset`
struct Line {
  int64_t perQuery = 0, perKey = 0, offset = 0;
};

/// Where a tensor is read: for each dimension t or s plus an offset, a constant, or unknown.
using Coordinates = SmallVector<std::optional<Line>, 4>;

/// What is known of a tensor. One that is the same throughout is both.
struct Reading {
  std::optional<Line> line = std::nullopt;
  Diagonals diagonals = {};
};

/// A call that is being looked into.
struct CallFrame {
  Operation *call;
  const CallFrame *caller;
};

double onDiagonal(const Diagonals &diagonals, int64_t which) {
  return std::prev(diagonals.upper_bound(which))->second;
}

bool isPosition(double number) {
  return number == std::trunc(number) && std::abs(number) <= largestPosition;
}

Reading uniform(double number) {
  return {isPosition(number) ? std::optional(Line{0, 0, int64_t(number)}) : std::nullopt,
          {{lowestDiagonal, number}}};
}

bool holdsPositions(Value value) {
  Type type = getElementTypeOrSelf(value);
  return type.isSignlessInteger(32) || type.isSignlessInteger(64) || type.isF32() || type.isF64();
}

std::optional<Line> lineSum(std::optional<Line> a, std::optional<Line> b, int64_t sign) {
  if (!a || !b)
    return std::nullopt;
  Line sum{a->perQuery + sign * b->perQuery, a->perKey + sign * b->perKey,
           a->offset + sign * b->offset};
  bool isSmall = std::abs(sum.perQuery) <= 1 && std::abs(sum.perKey) <= 1 && isPosition(sum.offset);
  return isSmall ? std::optional(sum) : std::nullopt;
}

/// Compares two lines whose difference is `line`.
Diagonals compareLines(CompareOp op, Line line) {
  Diagonals result;
  int64_t zeroAt = -line.offset * line.perKey;
  if (line.perQuery == -line.perKey)
    for (int64_t start : {lowestDiagonal, zeroAt, zeroAt + 1})
      result[start] =
          apply(Kind::Compare, op, line.perKey * std::max(start, zeroAt - 1) + line.offset, 0, 0);
  return result;
}

/// An op of any element type that is exact on the numbers that masks are made of.
Kind exactKind(Operation *op) {
  if (isa<AndOp, OrOp, NotOp, MinOp, MaxOp>(op))
    return kindOf(op);
  return isa<SelectOp>(op)     ? Kind::Select
         : isa<CompareOp>(op)  ? Kind::Compare
         : isa<ConvertOp>(op)  ? Kind::Convert
         : isa<SubtractOp>(op) ? Kind::Subtract
         : isa<AddOp>(op)      ? Kind::Add
         : isa<MulOp>(op)      ? Kind::Multiply
                               : Kind::Opaque;
}

/// JAX writes a slice of dynamic size as a gather with one start for each dimension.
bool isGatheredSlice(Operation *op) {
  auto gather = dyn_cast<DynamicGatherOp>(op);
  return gather && isTensorOf(gather.getStartIndices().getType(), Elements::Any, 1) &&
         gather.getDimensionNumbers().getIndexVectorDim() == 0 &&
         gather.getDimensionNumbers().getCollapsedSliceDims().empty();
}

Diagonals combine(Kind kind, Operation *op, ArrayRef<Reading> operands) {
  std::set<int64_t> starts;
  for (const Reading &operand : operands) {
    if (operand.diagonals.empty())
      return {};
    for (auto [start, number] : operand.diagonals)
      starts.insert(start);
  }
  Diagonals result;
  for (int64_t start : starts) {
    double in[3] = {};
    for (auto [operand, number] : llvm::zip(operands, in))
      number = onDiagonal(operand.diagonals, start);
    double out = result[start] = apply(kind, op, in[0], in[1], in[2]);
    // Only 0 and 1 are sure to be neither rounded nor wrapped.
    if (kind != Kind::Select && out != 0 && out != 1)
      return {};
  }
  return result;
}

class DiagonalTracer {
public:
  DiagonalTracer(Raiser &raiser, int64_t queries, int64_t keys)
      : raiser(raiser), queries(queries), keys(keys) {}

  Reading read(Value value, const Coordinates &at, const CallFrame *frame, bool mayCompute) {
    if (--budget < 0 || !isa<RankedTensorType>(value.getType()))
      return {};
    if (std::optional<double> number = constantOf(value))
      return std::isnan(*number) ? Reading() : uniform(*number);
    if (auto argument = dyn_cast<BlockArgument>(value))
      return frame ? read(frame->call->getOperand(argument.getArgNumber()), at, frame->caller,
                          mayCompute)
                   : Reading();

    // Only the outermost static value is computed, and only if no formula is found for it.
    bool isStatic = ShapedType::isStaticShape(shapeOf(value));
    Reading reading = readOp(cast<OpResult>(value), at, frame, mayCompute && !isStatic);
    bool isCheap = isStatic && checkedProduct(shapeOf(value)).value_or(INT64_MAX) <= mostComputed;
    if (!reading.line && reading.diagonals.empty() &&
        ((isCheap && mayCompute) || value.getDefiningOp<ConstantOp>()))
      if (std::optional<Tensor> known = maskParts(raiser).of(value);
          known && !isComplex(known->type))
        return readElements(known->broadcast(shapeOf(value), dimensionRange(0, at.size())), at);
    return reading;
  }

private:
  Reading readOp(OpResult value, Coordinates at, const CallFrame *frame, bool mayCompute) {
    Operation *op = value.getOwner();
    if (isa<IotaOp, DynamicIotaOp>(op) && holdsPositions(value))
      return {at[op->getAttrOfType<IntegerAttr>("iota_dimension").getInt()]};
    if (func::FuncOp callee = raiser.calleeOf(op); callee && callee.getBody().hasOneBlock()) {
      CallFrame inner{op, frame};
      return read(callee.front().back().getOperand(value.getResultNumber()), at, &inner,
                  mayCompute);
    }
    if (isLayout(op) || isa<SliceOp, RealDynamicSliceOp>(op) || isGatheredSlice(op))
      return moveBack(value, at) ? read(op->getOperand(0), at, frame, mayCompute) : Reading();

    Kind kind = exactKind(op);
    if (kind == Kind::Opaque)
      return {};
    SmallVector<Reading, 3> operands;
    for (Value operand : op->getOperands())
      operands.push_back(read(operand, tensorType(operand).getRank() == 0 ? Coordinates() : at,
                              frame, mayCompute));
    Reading result{std::nullopt, combine(kind, op, operands)};
    if (kind == Kind::Compare && result.diagonals.empty()) {
      if (std::optional<Line> difference = lineSum(operands[0].line, operands[1].line, -1))
        result.diagonals = compareLines(cast<CompareOp>(op), *difference);
    } else if (kind == Kind::Convert && holdsPositions(value)) {
      result.line = operands[0].line;
    } else if (kind == Kind::Multiply) {
      for (unsigned side : {0, 1})
        if (operands[side].diagonals == uniform(1).diagonals)
          return operands[1 - side];
    } else if ((kind == Kind::Add || kind == Kind::Subtract) && holdsPositions(value)) {
      result.line = lineSum(operands[0].line, operands[1].line, kind == Kind::Add ? 1 : -1);
    }
    return result;
  }

  /// Turns coordinates in the result of a layout op or a slice into those in its operand.
  bool moveBack(OpResult value, Coordinates &at) {
    Operation *op = value.getOwner();
    if (isLayout(op)) {
      Axes axes;
      Index index = axes.add(shapeOf(value));
      std::optional<Placed> source = axes.stepBack({value, index});
      Coordinates moved;
      for (const AxisList &dimension : source ? source->index : Index()) {
        moved.push_back(dimension.empty() ? std::optional(Line()) : std::nullopt);
        for (auto [other, coordinate] : llvm::zip(index, at))
          if (!dimension.empty() && axes.same(dimension, other))
            moved.back() = coordinate;
      }
      at = moved;
      return source.has_value();
    }

    auto slice = dyn_cast<SliceOp>(op);
    auto integers = [&](unsigned operand) {
      return maskParts(raiser).integersOf(op->getOperand(operand));
    };
    auto starts = slice ? llvm::to_vector(slice.getStartIndices()) : integers(1);
    auto strides = slice                      ? llvm::to_vector(slice.getStrides())
                   : isa<DynamicGatherOp>(op) ? SmallVector<int64_t>(at.size(), 1)
                                              : integers(3);
    // A gather would move any other start to keep its slice within bounds.
    if (!starts || !strides || (isa<DynamicGatherOp>(op) && llvm::count(*starts, 0) != at.size()))
      return false;
    for (auto [coordinate, start, stride] : llvm::zip(at, *starts, *strides))
      coordinate = stride == 1 && isPosition(start) ? lineSum(coordinate, Line{0, 0, start}, 1)
                                                    : std::nullopt;
    return true;
  }

  /// The query and the key at which an element is read, or nothing if it never is.
  std::optional<std::pair<int64_t, int64_t>> locate(int64_t element, ArrayRef<int64_t> shape,
                                                    const Coordinates &at) const {
    int64_t query = 0, key = 0;
    for (auto [size, line] : llvm::zip(llvm::reverse(shape), llvm::reverse(at))) {
      int64_t position = std::exchange(element, element / size) % size;
      if (!line)
        continue;
      position -= line->offset;
      if (position < 0 || position >= (line->perQuery != 0 ? queries
                                       : line->perKey != 0 ? keys
                                                           : 1))
        return std::nullopt;
      query += line->perQuery * position;
      key += line->perKey * position;
    }
    return std::pair(query, key);
  }

  Reading readElements(const Tensor &elements, const Coordinates &at) const {
    Line slope;
    for (std::optional<Line> line : at)
      if (line)
        slope = {slope.perQuery + line->perQuery, slope.perKey + line->perKey};
    bool isMatrix = slope.perQuery != 0 && slope.perKey != 0;

    DenseMap<int64_t, double> byDiagonal;
    std::optional<double> offset;
    bool isLine = !isMatrix, isDiagonal = true;
    // A piece at a time, since most tensors that are no mask show it at once.
    constexpr int64_t piece = 1 << 12;
    Tensor flat = elements.reshaped(elements.size());
    for (int64_t element = 0; element < flat.size() && (isLine || isDiagonal);)
      for (double number : numbersOf(flat.sliced(element, std::min(piece, flat.size() - element))))
        if (auto place = locate(element++, elements.shape, at)) {
          auto [query, key] = *place;
          isDiagonal &=
              byDiagonal.try_emplace(isMatrix ? key - query : 0, number).first->second == number;
          offset = offset.value_or(number - double(query + key));
          isLine &= offset == number - double(query + key);
        }

    Reading reading;
    if (isLine && offset && isPosition(*offset))
      reading.line = Line{slope.perQuery, slope.perKey, int64_t(*offset)};
    if (isDiagonal && !byDiagonal.empty()) {
      reading.diagonals.insert(byDiagonal.begin(), byDiagonal.end());
      reading.diagonals.emplace(lowestDiagonal, reading.diagonals.begin()->second);
    }
    return reading;
  }

  Raiser &raiser;
  int64_t queries, keys;
  int budget = 200;
};

} // namespace

MaskShape MaskReader::shapeOfMask(const Axes &axes, const AxisRoles &roles,
                                  ArrayRef<Condition> masks) {
  auto countOf = [&](const AxisList &list) {
    return ShapedType::isDynamic(axes.size(list)) ? largestPosition : axes.size(list);
  };
  int64_t queries = countOf(roles.queries), keys = countOf(roles.keys);
  if (std::max(queries, keys) > largestPosition)
    return MaskShape::Unknown;

  SmallVector<const Diagonals *> parts;
  std::set<int64_t> starts = {1 - queries, 1};
  for (Condition mask : masks) {
    Coordinates at;
    std::vector<int64_t> key = {queries, keys};
    for (const AxisList &dimension : mask.term->index) {
      Line line{!dimension.empty() && axes.same(dimension, roles.queries),
                !dimension.empty() && axes.same(dimension, roles.keys)};
      bool isKnown = dimension.empty() || line.perQuery != 0 || line.perKey != 0;
      at.push_back(isKnown ? std::optional(line) : std::nullopt);
      key.push_back(line.perKey - line.perQuery);
    }
    auto [entry, isNew] = known.try_emplace({mask.term->value.getAsOpaquePointer(), key});
    if (isNew)
      entry->second =
          DiagonalTracer(raiser, queries, keys).read(mask.term->value, at, nullptr, true).diagonals;
    if (entry->second.empty())
      return MaskShape::Unknown;
    parts.push_back(&entry->second);
    for (auto [start, number] : entry->second)
      starts.insert(start);
  }

  bool isTriangle = true, isAllTrue = true;
  for (int64_t start : starts)
    if (start > -queries && start < keys) {
      bool isSeen = true;
      for (auto [mask, part] : llvm::zip(masks, parts))
        isSeen &= (onDiagonal(*part, start) != 0) != mask.isNegated;
      isTriangle &= isSeen == (start <= 0);
      isAllTrue &= isSeen;
    }
  return isAllTrue    ? MaskShape::AllTrue
         : isTriangle ? MaskShape::LowerTriangle
                      : MaskShape::Unknown;
}

} // namespace hlokit::raising
