#include "hlokit/raising/Scalar.h"

#include "hlokit/analysis/Reducers.h"
#include "hlokit/analysis/Spellings.h"
#include "hlokit/raising/Axes.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::raising {
namespace {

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

/// The other orders put NaN or the two zeros elsewhere.
bool comparesAsNumbers(CompareOp op) {
  ComparisonType type = op.getCompareType().value_or(ComparisonType::NOTYPE);
  return type != ComparisonType::TOTALORDER && type != ComparisonType::WEAKORDER;
}

} // namespace

Kind pointwiseKind(Operation *op) {
  using enum Kind;
  static const llvm::StringMap<Kind> kinds = {
      {"stablehlo.convert", Convert},
      {"stablehlo.add", Add},
      {"stablehlo.subtract", Subtract},
      {"stablehlo.multiply", Multiply},
      {"stablehlo.divide", Divide},
      {"stablehlo.negate", Negate},
      {"stablehlo.fma", Fma},
      {"stablehlo.exp2", Exp2},
      {"stablehlo.log2", Log2},
      {"stablehlo.floor", Floor},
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
  Kind kind =
      llvm::TypeSwitch<Operation *, Kind>(op)
          .Case([](ReduceOp op) { return reductionKind(op); })
          .Case([](DotGeneralOp op) { return op.isPlain() ? Kind::Dot : Kind::Opaque; })
          .Case([](BatchNormTrainingOp) { return Kind::Standardize; })
          .Case([](CompareOp op) { return comparesAsNumbers(op) ? Kind::Compare : Kind::Opaque; })
          .Default(pointwiseKind);
  if (kind == Kind::Opaque || !llvm::all_of(op->getOperandTypes(), isPlainTensor) ||
      !isPlainTensor(op->getResult(0).getType()))
    return Kind::Opaque;
  if (kind == Kind::Convert && !holdsFloats(op->getOperand(0).getType()) &&
      holdsFloats(op->getResult(0).getType()))
    return Kind::Indicator;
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

double apply(Kind kind, ComparisonDirection direction, double a, double b, double c) {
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
  case Kind::Fma:
    return std::fma(a, b, c);
  case Kind::Exp2:
    return std::exp2(a);
  case Kind::Log2:
    return std::log2(a);
  case Kind::Floor:
    return std::floor(a);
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
    return a > b || std::isnan(a) ? a : b;
  case Kind::Minimum:
  case Kind::And:
    return a < b || std::isnan(a) ? a : b;
  case Kind::Clamp:
    return std::min(std::max(b, a), c);
  case Kind::Compare:
    return compare(direction, a, b);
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

double apply(Kind kind, Operation *op, double a, double b, double c) {
  auto comparison = dyn_cast_if_present<CompareOp>(op);
  return apply(kind, comparison ? comparison.getComparisonDirection() : ComparisonDirection::EQ, a,
               b, c);
}

std::optional<double> numberIn(Attribute elements) {
  auto splat = dyn_cast<SplatElementsAttr>(elements);
  Type type = splat ? splat.getElementType() : nullptr;
  if (isa_and_present<FloatType>(type))
    return FloatAttr::getValueAsDouble(splat.getSplatValue<APFloat>());
  if (!isa_and_present<IntegerType>(type))
    return std::nullopt;
  double number =
      splat.getSplatValue<APInt>().roundToDouble(!type.isUnsignedInteger() && !type.isInteger(1));
  return std::abs(number) < 0x1p53 ? std::optional(number) : std::nullopt;
}

double largestOf(Type type) {
  return APFloat::getLargest(cast<FloatType>(type).getFloatSemantics()).convertToDouble();
}

TypedAttr elementOf(Type type, double number) {
  if (isa<FloatType>(type))
    return FloatAttr::get(type, number);
  return IntegerAttr::get(type, APInt(type.getIntOrFloatBitWidth(), int64_t(number),
                                      /*isSigned=*/true, /*implicitTrunc=*/true));
}

std::optional<double> constantOf(Value value) {
  Operation *op = value.getDefiningOp();
  for (int steps = 0; steps < 32 && isLayout(op); ++steps)
    op = op->getOperand(0).getDefiningOp();
  auto constant = dyn_cast_if_present<ConstantOp>(op);
  return constant ? numberIn(constant.getValue()) : std::nullopt;
}

} // namespace hlokit::raising
