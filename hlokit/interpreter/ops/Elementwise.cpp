#include "hlokit/kernels/Elementwise.h"

#include "hlokit/analysis/Literals.h"
#include "hlokit/chlo/Ops.h"
#include "hlokit/interpreter/ops/Families.h"
#include "hlokit/interpreter/plan/PlanBuilder.h"
#include "hlokit/ir/Ops.h"
#include "hlokit/kernels/Shortcuts.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

using enum ElementType;

template <typename Kind>
Registry::ChooseLoop loopsOfKind(Kind kind) {
  if constexpr (std::same_as<Kind, Reducer>)
    return [kind](ElementType type) { return reducerLoop(kind, type); };
  else
    return [kind](ElementType type) { return loopOf(kind, type); };
}

template <typename Kind>
void addAll(Registry &registry, std::initializer_list<std::pair<const char *, Kind>> ops) {
  for (auto [name, kind] : ops)
    registry.addElementwise(std::string("stablehlo.") + name, loopsOfKind(kind));
}

/// CHLO has enums of its own, with the same values.
template <typename Attribute, typename ChloAttribute>
auto enumOf(mlir::Attribute attribute) {
  using Enum = decltype(Attribute().getValue());
  if (auto chlo = dyn_cast_if_present<ChloAttribute>(attribute))
    return Enum(chlo.getValue());
  return attribute ? cast<Attribute>(attribute).getValue() : Enum();
}

/// Norms and activations square and cube through `power`, which is forty times the work.
Loop fixedPower(const std::optional<Tensor> &exponent) {
  if (!exponent || !exponent->isSplat() || !exponent->size() || !isFloat(exponent->type))
    return nullptr;
  return fixedPowerLoop(*exponent->strided({}, {}).as(F64).data<double>(),
                        computeType(exponent->type));
}

/// Whether `b` is `32 - a`, as constants, as tensors or as the scalars that both repeat.
bool addUpTo32(Value a, Value b) {
  if (auto first = integerOf(a), second = integerOf(b); first && second)
    return *first + *second == 32;
  auto repeatedA = a.getDefiningOp<BroadcastInDimOp>(),
       repeatedB = b.getDefiningOp<BroadcastInDimOp>();
  if (repeatedA && repeatedB && repeatedA.getBroadcastDimensions().empty() &&
      repeatedB.getBroadcastDimensions().empty())
    return addUpTo32(repeatedA->getOperand(0), repeatedB->getOperand(0));
  auto difference = b.getDefiningOp<SubtractOp>();
  auto whole = difference ? integerOf(difference->getOperand(0)) : std::nullopt;
  return whole && *whole == 32 && difference->getOperand(1) == a;
}

/// The x and a of `x << a | x >> 32 - a` on 32 bits.
std::optional<SmallVector<Value>> rotationOperands(Operation *op) {
  if (!isa<OrOp>(op))
    return std::nullopt;
  auto left = op->getOperand(0).getDefiningOp<ShiftLeftOp>();
  auto right = op->getOperand(1).getDefiningOp<ShiftRightLogicalOp>();
  if (!left || !right || left->getOperand(0) != right->getOperand(0) ||
      left->getBlock() != op->getBlock() || right->getBlock() != op->getBlock() ||
      !tensorType(op->getResult(0)).getElementType().isInteger(32) ||
      !addUpTo32(left->getOperand(1), right->getOperand(1)))
    return std::nullopt;
  return SmallVector<Value>{left->getOperand(0), left->getOperand(1)};
}

ElementType withSign(ElementType type, bool isUnsigned) {
  int offset = int(U2) - int(I2);
  return isSigned(type) && isUnsigned              ? ElementType(int(type) + offset)
         : hlokit::isUnsigned(type) && !isUnsigned ? ElementType(int(type) - offset)
                                                   : type;
}

} // namespace

void registerElementwise(Registry &registry) {
  addAll<Reducer>(registry, {{"add", Reducer::Add},
                             {"multiply", Reducer::Multiply},
                             {"maximum", Reducer::Maximum},
                             {"minimum", Reducer::Minimum},
                             {"and", Reducer::And},
                             {"or", Reducer::Or},
                             {"xor", Reducer::Xor}});
  addAll<Arithmetic>(registry, {{"subtract", Arithmetic::Subtract},
                                {"divide", Arithmetic::Divide},
                                {"remainder", Arithmetic::Remainder},
                                {"negate", Arithmetic::Negate},
                                {"abs", Arithmetic::Abs},
                                {"sign", Arithmetic::Sign},
                                {"real", Arithmetic::Real},
                                {"imag", Arithmetic::Imag},
                                {"complex", Arithmetic::Complex}});
  addAll<Bitwise>(registry, {{"not", Bitwise::Not},
                             {"shift_left", Bitwise::ShiftLeft},
                             {"shift_right_arithmetic", Bitwise::ShiftRightArithmetic},
                             {"shift_right_logical", Bitwise::ShiftRightLogical},
                             {"count_leading_zeros", Bitwise::Clz},
                             {"popcnt", Bitwise::Popcount}});
  addAll<Rounding>(registry, {{"floor", Rounding::Floor},
                              {"ceil", Rounding::Ceil},
                              {"round_nearest_even", Rounding::NearestEven},
                              {"round_nearest_afz", Rounding::NearestAway},
                              {"is_finite", Rounding::IsFinite}});
  using enum Transcendental;
  addAll<Transcendental>(registry, {{"sqrt", Sqrt},
                                    {"rsqrt", Rsqrt},
                                    {"cbrt", Cbrt},
                                    {"exponential", Exp},
                                    {"exp2", Exp2},
                                    {"exponential_minus_one", Expm1},
                                    {"log", Log},
                                    {"log2", Log2},
                                    {"log_plus_one", Log1p},
                                    {"logistic", Logistic},
                                    {"tanh", Tanh},
                                    {"sine", Sine},
                                    {"cosine", Cosine},
                                    {"tan", Tan},
                                    {"atan2", Atan2},
                                    {"power", Power}});
}

int PlanBuilder::addLoop(Loop loop, Values operands, ElementType resultType, int64_t parameter) {
  // Operands of rank 0 stand for any shape. Of the others, the most static says most.
  RankedTensorType shape = graph.values[operands[0]].type.shape;
  for (int operand : operands) {
    RankedTensorType other = graph.values[operand].type.shape;
    if (shape && (!other || other.getRank() > shape.getRank() ||
                  (other.getRank() == shape.getRank() && other.hasStaticShape())))
      shape = other;
  }
  int result = addValue({resultType, shape});
  graph.nodes.push_back({.op = op,
                         .operands = std::move(operands),
                         .results = {result},
                         .loop = loop,
                         .parameter = parameter});
  return result;
}

int PlanBuilder::addConvert(int value, ElementType type) {
  if (elementOf(value) == type)
    return value;
  // A scalar or splat is converted now, and not again for every tile.
  if (const std::optional<Tensor> &constant = graph.values[value].constant;
      constant && constant->isSplat() && constant->size())
    return addConstant(constant->strided({}, {}).as(type).broadcast(constant->shape),
                       graph.values[value].type.shape);
  for (CastStage stage : castStages(elementOf(value), type))
    value = addLoop(stage.loop, {value}, stage.resultType, stage.parameter);
  return value;
}

/// Widens the operands, applies the loop, and rounds to the result's type.
int PlanBuilder::addArithmetic(const Registry::ChooseLoop &choose, Values operands,
                               ElementType resultType) {
  ElementType type = elementOf(operands[0]);
  Loop loop = choose(computeType(type));
  if (!loop)
    fail("is not supported on " + numpyName(type));
  auto isStored = [&](int operand) { return elementOf(operand) == resultType; };
  if (Loop direct = llvm::all_of(operands, isStored) ? onStoredIntegers(loop, type) : nullptr)
    return addLoop(direct, operands, type);
  for (int &operand : operands)
    operand = addConvert(operand, computeType(type));
  return addConvert(addLoop(loop, operands, computeType(resultType), bitWidth(type)), resultType);
}

int PlanBuilder::addCompare(Values operands) {
  using enum ComparisonDirection;
  auto direction = enumOf<ComparisonDirectionAttr, chlo::ComparisonDirectionAttr>(
      op->getAttr("comparison_direction"));
  auto order = enumOf<ComparisonTypeAttr, chlo::ComparisonTypeAttr>(op->getAttr("compare_type"));
  ElementType type = computeType(elementOf(operands[0]));
  if (auto compare = dyn_cast<arith::CmpIOp>(op)) {
    constexpr ComparisonDirection directions[] = {EQ, NE, LT, LE, GT, GE, LT, LE, GT, GE};
    direction = directions[int(compare.getPredicate())];
    bool isUnsigned = compare.getPredicate() >= arith::CmpIPredicate::ult;
    for (int &operand : operands)
      operand = addConvert(operand, withSign(elementOf(operand), isUnsigned));
  }
  bool isTotal = order == ComparisonType::TOTALORDER;
  if ((isTotal || order == ComparisonType::WEAKORDER) && isFloat(type))
    for (int &operand : operands)
      operand = addLoop(isTotal ? totalOrderLoop(type) : weakOrderLoop(type),
                        {addConvert(operand, type)}, type == F32 ? I32 : I64);
  if (direction == GT || direction == GE)
    std::swap(operands[0], operands[1]);
  Comparison comparison = direction == EQ                      ? Comparison::Equal
                          : direction == NE                    ? Comparison::NotEqual
                          : direction == LT || direction == GT ? Comparison::Less
                                                               : Comparison::LessEqual;
  return addArithmetic(loopsOfKind(comparison), operands, Bool);
}

int PlanBuilder::addLoops(StringRef name, const Operations::Entry *entry, Values operands) {
  auto resultType = [&] { return typeOf(op->getResult(0)); };
  if (name == "stablehlo.power")
    if (Loop loop = fixedPower(graph.values[operands[1]].constant))
      return addArithmetic([loop](ElementType) { return loop; }, operands, resultType());
  // It reads its operand once.
  if (name == "stablehlo.multiply" && operands[0] == operands[1] && isFloat(elementOf(operands[0])))
    return addArithmetic([](ElementType type) { return fixedPowerLoop(2, type); }, {operands[0]},
                         resultType());
  if (auto rotated = mustVerify ? std::nullopt : rotationOperands(op))
    return addLoop(rotateLoop(), lookUp(*rotated), resultType());
  if (entry)
    return addArithmetic(entry->chooseLoop, operands, resultType());
  if (llvm::is_contained({"stablehlo.convert", "stablehlo.uniform_quantize",
                          "stablehlo.uniform_dequantize", "arith.index_cast", "arith.extsi",
                          "arith.trunci", "arith.sitofp", "arith.fptosi", "arith.extf",
                          "arith.truncf"},
                         name)) {
    int value = addConvert(operands[0], resultType());
    bool extendsTrue = name.starts_with("arith.") && elementOf(operands[0]) == Bool;
    return extendsTrue ? addArithmetic(loopsOfKind(Arithmetic::Negate), {value}, resultType())
                       : value;
  }
  if (name == "arith.extui" || name == "arith.index_castui")
    return addConvert(addConvert(operands[0], withSign(elementOf(operands[0]), true)),
                      resultType());
  if (name == "stablehlo.compare" || name == "arith.cmpi")
    return addCompare(operands);
  if (name == "stablehlo.select" || name == "arith.select")
    return addLoop(selectLoop(resultType()), {operands[1], operands[2], operands[0]}, resultType());
  if (name == "stablehlo.bitcast_convert")
    return addLoop(copyLoop(resultType()), operands, resultType());
  if (name == "stablehlo.fma")
    return addArithmetic([&](ElementType) { return fmaLoop(resultType()); }, operands,
                         resultType());
  if (name == "stablehlo.clamp") {
    int raised =
        addArithmetic(loopsOfKind(Reducer::Maximum), {operands[1], operands[0]}, resultType());
    return addArithmetic(loopsOfKind(Reducer::Minimum), {raised, operands[2]}, resultType());
  }
  if (auto reduce = dyn_cast<ReducePrecisionOp>(op)) {
    ElementType wide = computeType(resultType());
    int64_t format = int64_t(reduce.getExponentBits()) << 32 | reduce.getMantissaBits();
    return addConvert(
        addLoop(reducePrecisionLoop(wide), {addConvert(operands[0], wide)}, wide, format),
        resultType());
  }
  fail("is not supported by the interpreter");
}

/// Adds an op that is made of loops; without an entry it is one of those in `addLoops`, or unknown.
void PlanBuilder::addElementwise(const Operations::Entry *entry) {
  quantized = Quantized::Expressed;
  StringRef name = op->getName().getStringRef();
  // No verifier has seen to the types of a custom call.
  if (isa<CustomCallOp>(op) &&
      (op->getNumOperands() != 1 || op->getNumResults() != 1 ||
       !isa<RankedTensorType>(op->getOperand(0).getType()) ||
       !areCompatible(op->getOperand(0).getType(), op->getResult(0).getType())))
    fail("needs one tensor and one result of the same type");

  Values operands = expressedOperands();
  if (entry && entry->plan) {
    auto shape = dyn_cast<RankedTensorType>(op->getResult(0).getType());
    Values spread;
    for (int operand : operands)
      spread.push_back(addValue({elementOf(operand), shape}));
    auto step = [broadcast = entry->plan(op, *this)](Call &call) {
      broadcast(call);
      forwardOperands(call);
    };
    addStep(step, operands, spread);
    graph.nodes.back().isView = true;
    operands = spread;
    name = entry->target;
    entry = Operations::get().findOp(name);
  }
  defineExpressedResults({addLoops(name, entry, operands)});
}

} // namespace hlokit
