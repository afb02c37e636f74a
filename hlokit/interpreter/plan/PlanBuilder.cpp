#include "hlokit/interpreter/plan/PlanBuilder.h"

#include "hlokit/analysis/Reducers.h"
#include "hlokit/interpreter/fused/Chains.h"
#include "hlokit/interpreter/fused/SmallLoop.h"
#include "hlokit/ir/Extents.h"
#include "hlokit/ir/Ops.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

bool isDynamic(Type type) {
  auto tensor = dyn_cast<TensorType>(type);
  return tensor && !tensor.hasStaticShape();
}

bool isStaticTensor(Type type) { return isa<RankedTensorType>(type) && !isDynamic(type); }

/// Whether the op's result takes much less memory than its type suggests, as far as types tell.
bool makesSmallValue(Operation *op) {
  if (!isa<BroadcastInDimOp, DynamicBroadcastInDimOp, BroadcastOp>(op))
    return isa<IotaOp, DynamicIotaOp, GetDimensionSizeOp>(op);
  RankedTensorType from = tensorType(op->getOperand(0)), to = tensorType(op->getResult(0));
  return isDynamic(from) || isDynamic(to) || product(from.getShape()) <= product(to.getShape()) / 4;
}

/// Such a bitcast is a loop, so that it does not come between the loops around it.
bool keepsWidth(Operation *op) {
  if (!isa<BitcastConvertOp>(op))
    return false;
  Type from = getElementTypeOrSelf(op->getOperand(0)), to = getElementTypeOrSelf(op->getResult(0));
  Operation *source = op->getOperand(0).getDefiningOp();
  return source && source->hasTrait<Pointwise>() && from.isIntOrFloat() && to.isIntOrFloat() &&
         from.getIntOrFloatBitWidth() == to.getIntOrFloatBitWidth();
}

/// A contraction in f32 converts its operands as it reads them, so it can skip a `convert` to f32.
Value storedFactor(OpOperand &operand) {
  auto dot = dyn_cast<DotGeneralOp>(operand.getOwner());
  auto convert = operand.get().getDefiningOp<ConvertOp>();
  auto isSingle = [](Type type) {
    return isStaticTensor(type) && getElementTypeOrSelf(type).isF32();
  };
  if (!dot || !convert || !dot.isPlain() || dot.getAlgorithmAttr() ||
      convert->getBlock() != dot->getBlock() || !llvm::all_of(dot->getOperandTypes(), isSingle) ||
      !isSingle(dot.getType()) || !isStaticTensor(convert.getOperand().getType()))
    return nullptr;
  Type stored = getElementTypeOrSelf(convert.getOperand());
  return stored.isBF16() || stored.isF16() || stored.isInteger(8) ? convert.getOperand() : Value();
}

/// The value of a constant op of any dialect, as a tensor attribute.
ElementsAttr constantValue(Operation *op) {
  if (!op || op->getNumOperands() || !op->hasTrait<OpTrait::ConstantLike>())
    return nullptr;
  Attribute value = op->getAttr(op->hasAttr("value") ? "value" : "shape");
  if (isa_and_present<IntegerAttr, FloatAttr>(value))
    return DenseElementsAttr::get(RankedTensorType::get({}, cast<TypedAttr>(value).getType()),
                                  value);
  return dyn_cast_if_present<ElementsAttr>(value);
}

void appendLeaves(Type type, SmallVectorImpl<Type> &leaves) {
  if (auto tuple = dyn_cast<TupleType>(type))
    for (Type element : tuple)
      appendLeaves(element, leaves);
  else if (auto future = dyn_cast<FutureType>(type))
    for (Type element : future.getTypes())
      appendLeaves(element, leaves);
  else
    leaves.push_back(type);
}

} // namespace

SmallVector<Type> leavesOf(TypeRange types) {
  SmallVector<Type> leaves;
  for (Type type : types)
    appendLeaves(type, leaves);
  return leaves;
}

DeclaredType declaredTypeOf(Type leaf, Quantized as) {
  if (isa<TokenType>(leaf))
    return {};
  if (std::optional<DeclaredType> type = declaredShapeType(leaf))
    return *type;
  Type element = getElementTypeOrSelf(leaf);
  std::optional<ElementType> stored = elementTypeOf(element);
  if (auto uniform = dyn_cast<quant::QuantizedType>(element); uniform && as == Quantized::Expressed)
    stored = stored ? elementTypeOf(uniform.getExpressedType()) : stored;
  if (!stored) {
    std::string name;
    llvm::raw_string_ostream(name) << leaf;
    fail("has a value of a type that the interpreter does not support: " + name);
  }
  auto shaped = dyn_cast<ShapedType>(leaf);
  if (!shaped || isa<RankedTensorType>(leaf) || !shaped.hasRank())
    return {*stored, shaped ? dyn_cast<RankedTensorType>(leaf) : RankedTensorType::get({}, leaf)};
  return {*stored, RankedTensorType::get(shaped.getShape(), element)};
}

DeclaredType Program::declared(Type leaf, Quantized as) {
  auto found = declaredTypes.find({leaf, as});
  if (found == declaredTypes.end())
    found = declaredTypes.try_emplace({leaf, as}, declaredTypeOf(leaf, as)).first;
  return found->second;
}

const Plan &Program::requestFunction(func::FuncOp function) {
  Plan *&plan = functions[function];
  if (!plan) {
    plan = &plans.emplace_back();
    requested.push_back(function);
  }
  return *plan;
}

void Program::planRequested() {
  for (size_t i = 0; i < requested.size(); ++i) {
    func::FuncOp function = requested[i];
    try {
      PlanBuilder(*this, *functions[function]).buildRegion(function.getBody());
    } catch (const std::exception &) {
      rethrowAt(function);
    }
  }
  requested.clear();
}

const Plan &Program::planEntry(func::FuncOp function) {
  const Plan &plan = requestFunction(function);
  planRequested();
  return plan;
}

const Plan &Program::planSingleOp(Operation *op) {
  Plan &plan = plans.emplace_back();
  PlanBuilder(*this, plan).buildSingleOp(op);
  planRequested();
  return plan;
}

void PlanBuilder::addRegion(Region &region) {
  if (!region.hasOneBlock())
    fail(region.empty() ? "has no body to run" : "has several blocks, which is not supported");
  // Most ops make one of each, and growing would copy them all.
  size_t count = region.front().getOperations().size() + region.getNumArguments();
  graph.values.reserve(count + count / 4);
  graph.nodes.reserve(count);
  scope.reserve(count);
  for (BlockArgument argument : region.getArguments())
    llvm::append_range(graph.arguments, scope[argument] = addValues(argument.getType()));
  graph.results = addBlock(region.front());
  dropUnusedNodes(graph);
  if (!isa<func::FuncOp>(region.getParentOp()))
    fuseWholeGraph(graph, plan);
}

void PlanBuilder::finish() {
  formChains(graph);
  schedule(graph, plan);
}

void PlanBuilder::buildRegion(Region &region) {
  addRegion(region);
  finish();
}

void PlanBuilder::buildSingleOp(Operation *single) {
  for (Value operand : single->getOperands())
    llvm::append_range(graph.arguments, scope[operand] = addValues(operand.getType()));
  mustVerify = true;
  addOp(single);
  graph.results = lookUp(single->getResults());
  if (!captured.empty())
    fail("cannot run alone, since its regions use values from outside");
  schedule(graph, plan);
}

Body PlanBuilder::planRegion(Region &region) {
  Body body;
  Plan &inner = program.plans.emplace_back();
  auto builder = std::make_unique<PlanBuilder>(program, inner);
  builder->isLoopBody = isa<WhileOp>(op);
  builder->addRegion(region);
  if (builder->isLoopBody)
    loopGraphs.push_back(builder->graph);
  builder->finish();
  body.plan = &inner;
  body.firstCapture = regionCaptures.size();
  body.callDepth = inlineDepth;
  llvm::append_range(regionCaptures, lookUp(builder->captured));
  return body;
}

ElementType PlanBuilder::typeOf(Value value) const {
  return program.declared(value.getType(), quantized).element;
}

int PlanBuilder::addValue(DeclaredType type) {
  graph.values.push_back({type});
  return graph.values.size() - 1;
}

int PlanBuilder::addConstant(Tensor tensor, RankedTensorType shape) {
  DeclaredType type{tensor.type, shape};
  graph.values.push_back({type, std::move(tensor), true});
  return graph.values.size() - 1;
}

StepGraph::Values PlanBuilder::addValues(TypeRange types, Quantized as) {
  Values values;
  for (Type leaf : leavesOf(types))
    values.push_back(addValue(program.declared(leaf, as)));
  return values;
}

StepGraph::Values PlanBuilder::lookUp(Value value) {
  if (auto found = scope.find(value); found != scope.end())
    return found->second;
  if (ElementsAttr attribute = constantValue(value.getDefiningOp())) {
    auto found = program.constants.find(attribute);
    if (found == program.constants.end())
      found = program.constants.try_emplace(attribute, Tensor::fromAttribute(attribute)).first;
    // The integers of a quantized constant may differ in signedness from its storage type.
    DeclaredType type = program.declared(value.getType());
    Tensor tensor = found->second;
    if (bitWidth(tensor.type) == bitWidth(type.element))
      tensor.type = type.element;
    if (!type.admits(tensor))
      fail("has a constant of " + describe(tensor) + " where it needs " + type.describe());
    return scope[value] = {addConstant(std::move(tensor), type.shape)};
  }
  captured.push_back(value);
  llvm::append_range(graph.captures, scope[value] = addValues(value.getType()));
  return scope[value];
}

StepGraph::Values PlanBuilder::lookUp(ValueRange values) {
  Values leaves;
  for (Value value : values)
    llvm::append_range(leaves, lookUp(value));
  return leaves;
}

void PlanBuilder::defineResults(ArrayRef<int> leaves) {
  if (leaves.size() != leavesOf(op->getResultTypes()).size())
    fail("must have " + Twine(leaves.size()) + " results");
  for (Value result : op->getResults()) {
    Values values;
    for (Type leaf : leavesOf(result.getType())) {
      int value = leaves.consume_front();
      DeclaredType known = graph.values[value].type, promised = program.declared(leaf);
      bool isImplied =
          known.element == promised.element &&
          (!promised.shape || (known.shape && known.shape.getShape() == promised.shape.getShape()));
      values.push_back(isImplied ? value : addValue(promised));
      if (!isImplied) {
        addStep(forwardOperands, {value}, {values.back()});
        graph.nodes.back().isView = true;
      }
    }
    scope[result] = values;
  }
}

void PlanBuilder::addStep(Step step, Values operands, Values results) {
  llvm::append_range(operands, regionCaptures);
  graph.nodes.push_back({op, std::move(operands), std::move(results), std::move(step),
                         unsigned(regionCaptures.size())});
  regionCaptures.clear();
}

void PlanBuilder::addPlannedStep(const Operations::Entry &entry) {
  quantized = entry.quantized;
  bool isExpressed = quantized == Quantized::Expressed;
  Values operands = isExpressed ? expressedOperands() : lookUp(op->getOperands());
  for (OpOperand &operand : op->getOpOperands()) {
    Type from = operand.get().getType(), to = promotedType(operand);
    unsigned i = operand.getOperandNumber();
    if (to && isQuantized(to) && getElementTypeOrSelf(from) != getElementTypeOrSelf(to))
      operands[i] = addQuantize(addDequantize(operands[i], from), to);
  }

  for (OpOperand &operand : op->getOpOperands())
    if (Value stored = mustVerify ? nullptr : storedFactor(operand))
      operands[operand.getOperandNumber()] = lookUp(stored)[0];

  Step step = entry.plan(op, *this);
  if (isa<WhileOp>(op) && op->getOperandTypes() == op->getRegion(1).getArgumentTypes() &&
      op->getOperandTypes() == op->getRegion(0).getArgumentTypes())
    step = planSmallLoop(loopGraphs[0], loopGraphs[1], std::move(step));
  loopGraphs.clear();
  bool leavesShapesToOthers =
      isa<WhileOp, IfOp, CaseOp, CustomCallOp>(op) ||
      !llvm::is_contained({"stablehlo", "chlo"}, op->getName().getDialectNamespace());
  if (!leavesShapesToOthers && (mustVerify || llvm::any_of(op->getOperandTypes(), isDynamic)))
    step = verifyingShapes(op, std::move(step));

  Values results = addValues(op->getResultTypes(), quantized);
  addStep(std::move(step), operands, results);
  graph.nodes.back().isView =
      makesSmallValue(op) || isa<BroadcastInDimOp, ReshapeOp, TransposeOp, SliceOp>(op);
  graph.nodes.back().isPlain = !mustVerify && graph.nodes.back().captureCount == 0 &&
                               llvm::all_of(op->getOperandTypes(), isStaticTensor) &&
                               llvm::all_of(op->getResultTypes(), isStaticTensor);
  if (makesSmallValue(op))
    graph.values[results[0]].isSmall = true;
  if (isExpressed)
    defineExpressedResults(results);
  else
    defineResults(results);
}

/// Adds an op that only renames values or spreads a constant, if it is one.
bool PlanBuilder::addAlias() {
  if (auto element = dyn_cast<GetTupleElementOp>(op)) {
    ArrayRef<Type> types = cast<TupleType>(op->getOperand(0).getType()).getTypes();
    Values leaves = lookUp(op->getOperand(0));
    defineResults(ArrayRef(leaves).slice(leavesOf(types.take_front(element.getIndex())).size(),
                                         leavesOf(types[element.getIndex()]).size()));
    return true;
  }
  if (auto broadcast = dyn_cast<BroadcastInDimOp>(op)) {
    std::optional<Tensor> constant = graph.values[lookUp(op->getOperand(0))[0]].constant;
    RankedTensorType type = tensorType(broadcast);
    if (constant && type.hasStaticShape() && !isDynamic(op->getOperand(0).getType())) {
      defineResults(addConstant(
          constant->broadcast(type.getShape(), broadcast.getBroadcastDimensions()), type));
      return true;
    }
  }
  bool keepsScalar = isa<BroadcastInDimOp, ReshapeOp>(op) &&
                     op->getOperand(0).getType() == op->getResult(0).getType() &&
                     tensorType(op->getResult(0)).getRank() == 0;
  if (!keepsScalar && !isIdentity(op))
    return false;
  defineResults(lookUp(op->getOperands()));
  return true;
}

void PlanBuilder::addOp(Operation *next) {
  llvm::SaveAndRestore current(op, next);
  try {
    if (constantValue(op))
      return (void)lookUp(op->getResult(0));
    if (addCall() || addUnrolledLoop() || addAlias())
      return;

    const Operations &operations = Operations::get();
    StringRef name = op->getName().getStringRef();
    auto customCall = dyn_cast<CustomCallOp>(op);
    const Operations::Entry *entry = customCall
                                         ? operations.findCustomCall(customCall.getCallTargetName())
                                         : operations.findOp(name);
    if (customCall && !entry)
      fail("has no kernel for the target '" + customCall.getCallTargetName() + "'");
    if (!mustVerify && keepsWidth(op))
      return addElementwise(nullptr);
    if (entry && entry->plan && entry->target.empty())
      return addPlannedStep(*entry);
    addElementwise(entry);
  } catch (const std::exception &) {
    rethrowAt(next);
  }
}

StepGraph::Values PlanBuilder::addBlock(Block &block) {
  for (Operation &next : block.without_terminator())
    addOp(&next);
  return lookUp(block.getTerminator()->getOperands());
}

} // namespace hlokit
