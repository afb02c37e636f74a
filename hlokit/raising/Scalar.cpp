#include "hlokit/raising/Scalar.h"

#include "hlokit/analysis/Reducers.h"
#include "hlokit/analysis/Spellings.h"
#include "hlokit/raising/Axes.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringMap.h"

#include <cmath>

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::raising {
namespace {

Kind pointwiseKind(Operation *op) {
  using enum Kind;
  static const llvm::StringMap<Kind> kinds = {
      {"stablehlo.convert", Convert},
      {"stablehlo.add", Add},
      {"stablehlo.subtract", Subtract},
      {"stablehlo.multiply", Multiply},
      {"stablehlo.divide", Divide},
      {"stablehlo.negate", Negate},
      {"stablehlo.power", Power},
      {"stablehlo.sqrt", Sqrt},
      {"stablehlo.rsqrt", Rsqrt},
      {"stablehlo.exponential", Exp},
      {"stablehlo.exponential_minus_one", Expm1},
      {"stablehlo.log", Log},
      {"stablehlo.log_plus_one", Log1p},
      {"stablehlo.logistic", Logistic},
      {"stablehlo.tanh", Tanh},
      {"stablehlo.abs", Abs},
      {"stablehlo.sign", Sign},
      {"stablehlo.maximum", Maximum},
      {"stablehlo.minimum", Minimum},
      {"stablehlo.clamp", Clamp},
      {"stablehlo.compare", Compare},
      {"stablehlo.select", Select},
      {"stablehlo.is_finite", IsFinite},
      {"stablehlo.not", Not},
      {"stablehlo.and", And},
      {"stablehlo.or", Or},
      {"chlo.square", Square},
      {"chlo.erf", Erf},
      {"chlo.erfc", Erfc},
  };
  return op->getNumResults() == 1 ? kinds.lookup(meaningOf(op)) : Opaque;
}

Kind reductionKind(ReduceOp op) {
  std::optional<Reducer> reducer = recognizeReducer(op.getBody());
  if (reducer == Reducer::Maximum || reducer == Reducer::Or)
    return Kind::Largest;
  if (reducer == Reducer::Minimum || reducer == Reducer::And)
    return Kind::Smallest;
  return reducer == Reducer::Add ? Kind::Sum : Kind::Opaque;
}

bool holdsFloats(Type type) { return isa<FloatType>(getElementTypeOrSelf(type)); }

bool compare(ComparisonDirection direction, double a, double b) {
  switch (direction) {
  case ComparisonDirection::EQ:
    return a == b;
  case ComparisonDirection::NE:
    return a != b;
  case ComparisonDirection::GE:
    return a >= b;
  case ComparisonDirection::GT:
    return a > b;
  case ComparisonDirection::LE:
    return a <= b;
  case ComparisonDirection::LT:
    return a < b;
  }
  llvm_unreachable("no such direction");
}

/// Nothing for a number that an integer type does not hold exactly.
std::optional<double> roundTo(Type type, double number) {
  if (auto real = dyn_cast<FloatType>(type)) {
    APFloat rounded(number);
    bool isInexact;
    rounded.convert(real.getFloatSemantics(), APFloat::rmNearestTiesToEven, &isInexact);
    return FloatAttr::getValueAsDouble(rounded);
  }
  if (!type.isInteger() || number != std::trunc(number) ||
      (number < 0 && !type.isSignlessInteger()))
    return std::nullopt;
  double limit = type.isInteger(1) ? 2 : std::exp2(std::min(type.getIntOrFloatBitWidth(), 53U) - 1);
  return std::abs(number) < limit ? std::optional(number) : std::nullopt;
}

std::optional<double> fold(Value value, int &budget) {
  Operation *op = value.getDefiningOp();
  if (!op || --budget < 0)
    return std::nullopt;
  if (isLayout(op) || isa<SliceOp>(op))
    return fold(op->getOperand(0), budget);
  Type type = getElementTypeOrSelf(value);
  if (auto constant = dyn_cast<ConstantOp>(op)) {
    auto splat = dyn_cast<SplatElementsAttr>(constant.getValue());
    if (splat && isa<FloatType>(type))
      return FloatAttr::getValueAsDouble(splat.getSplatValue<APFloat>());
    if (!splat || !type.isInteger())
      return std::nullopt;
    return splat.getSplatValue<APInt>().roundToDouble(!type.isUnsignedInteger() &&
                                                      !type.isInteger(1));
  }

  Kind kind = pointwiseKind(op);
  if (kind == Kind::Opaque || (kind >= Kind::Not && !type.isInteger(1)))
    return std::nullopt;
  double operands[3] = {};
  for (auto [operand, number] : llvm::zip(op->getOperands(), operands)) {
    std::optional<double> folded = fold(operand, budget);
    if (!folded)
      return std::nullopt;
    number = *folded;
  }
  return roundTo(type, apply(kind, op, operands[0], operands[1], operands[2]));
}

} // namespace

bool isPlainTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || tensor.getEncoding() || llvm::is_contained(tensor.getShape(), 0))
    return false;
  return holdsFloats(type) ? tensor.getElementTypeBitWidth() >= 16
                           : tensor.getElementType().isInteger(1);
}

Kind kindOf(Operation *op) {
  if (!op)
    return Kind::Opaque;
  auto reduce = dyn_cast<ReduceOp>(op);
  Kind kind = reduce                  ? reductionKind(reduce)
              : isa<DotGeneralOp>(op) ? Kind::Dot
                                      : pointwiseKind(op);
  if (kind == Kind::Opaque || !llvm::all_of(op->getOperandTypes(), isPlainTensor) ||
      !isPlainTensor(op->getResult(0).getType()))
    return Kind::Opaque;
  bool isArithmetic = kind < Kind::Maximum || kind == Kind::Sum || kind == Kind::Dot;
  if (isArithmetic && !(llvm::all_of(op->getOperandTypes(), holdsFloats) &&
                        holdsFloats(op->getResult(0).getType())))
    return Kind::Opaque;
  return kind;
}

bool isOverwrite(Operation *op) {
  if (!isa<ScatterOp>(op) || op->getNumResults() != 1)
    return false;
  Block &body = op->getRegion(0).front();
  return llvm::hasSingleElement(body) && body.back().getOperand(0) == body.getArgument(1);
}

double apply(Kind kind, Operation *op, double a, double b, double c) {
  switch (kind) {
  case Kind::Add:
    return a + b;
  case Kind::Subtract:
    return a - b;
  case Kind::Multiply:
    return a * b;
  case Kind::Divide:
    return a / b;
  case Kind::Negate:
    return -a;
  case Kind::Power:
    return std::pow(a, b);
  case Kind::Square:
    return a * a;
  case Kind::Sqrt:
    return std::sqrt(a);
  case Kind::Rsqrt:
    return 1 / std::sqrt(a);
  case Kind::Exp:
    return std::exp(a);
  case Kind::Expm1:
    return std::expm1(a);
  case Kind::Log:
    return std::log(a);
  case Kind::Log1p:
    return std::log1p(a);
  case Kind::Logistic:
    return 1 / (1 + std::exp(-a));
  case Kind::Tanh:
    return std::tanh(a);
  case Kind::Erf:
    return std::erf(a);
  case Kind::Erfc:
    return std::erfc(a);
  case Kind::Abs:
    return std::abs(a);
  case Kind::Sign:
    return (a > 0) - (a < 0);
  case Kind::Maximum:
  case Kind::Or:
    return std::max(a, b);
  case Kind::Minimum:
  case Kind::And:
    return std::min(a, b);
  case Kind::Clamp:
    return std::min(std::max(b, a), c);
  case Kind::Compare:
    return compare(cast<CompareOp>(op).getComparisonDirection(), a, b);
  case Kind::Select:
    return a != 0 ? b : c;
  case Kind::IsFinite:
    return std::isfinite(a);
  case Kind::Not:
    return a == 0;
  default:
    return a;
  }
}

std::optional<double> constantOf(Value value) {
  int budget = 32;
  return fold(value, budget);
}

} // namespace hlokit::raising
