#include "hlokit/transforms/shapes/Sizes.h"

#include "hlokit/analysis/Reducers.h"
#include "hlokit/analysis/Uses.h"
#include "hlokit/interpreter/Interpreter.h"
#include "hlokit/ir/Constants.h"
#include "hlokit/sdy/Ops.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::shapes {
namespace {

/// An integer as an element of some tensor, if any, plus a constant.
struct ShiftedElement {
  Value base;
  int64_t index;
  int64_t offset = 0;
};

std::optional<int64_t> constantAt(Value value, int64_t index) {
  DenseElementsAttr constant = constantSizes(value);
  auto values = integersOf(constant);
  return values ? std::optional((*values)[index]) : std::nullopt;
}

/// The op itself, or the one op that a composite wraps.
Operation *unwrapped(Operation *op, const SymbolTable *symbols) {
  auto composite = dyn_cast<CompositeOp>(op);
  auto function =
      composite && symbols ? symbols->lookup<func::FuncOp>(composite.getDecomposition()) : nullptr;
  if (!function || function.isExternal())
    return op;
  Block &body = function.front();
  bool isOneOp = llvm::equal(body.front().getOperands(), body.getArguments()) &&
                 llvm::equal(body.front().getResults(), body.back().getOperands());
  return isOneOp ? &body.front() : op;
}

/// Follows the term to the operand that its element comes from, if there is one.
bool stepBack(ShiftedElement &term, const SymbolTable *symbols) {
  Operation *op = term.base.getDefiningOp();
  if (!op || !llvm::all_of(op->getOperandTypes(), mayHoldSizes))
    return false;
  Operation *kind = unwrapped(op, symbols);
  bool widens = isa<ConvertOp>(kind) && isTensorOf(op->getOperand(0).getType(), Elements::Signed) &&
                isTensorOf(term.base.getType(), Elements::Signed) &&
                elementBits(term.base.getType()) >= elementBits(op->getOperand(0).getType());
  if (widens || isa<ReshapeOp>(kind)) {
    term.base = op->getOperand(0);
    return true;
  }
  if (auto joined = dyn_cast<ConcatenateOp>(kind); joined && joined.getDimension() == 0)
    for (Value part : op->getOperands()) {
      term.base = part;
      if (term.index < tensorType(part).getNumElements())
        return true;
      term.index -= tensorType(part).getNumElements();
    }
  if (isa<AddOp>(kind))
    for (int side : {0, 1})
      if (auto known = constantAt(op->getOperand(side), term.index))
        if (auto offset = llvm::checkedAdd(term.offset, *known)) {
          term = {op->getOperand(1 - side), term.index, *offset};
          return true;
        }
  return false;
}

ShiftedElement originOf(Value value, int64_t index, const SymbolTable *symbols = nullptr) {
  // Keeps a long chain of sums from being walked again for each of its users.
  constexpr int kMostSteps = 32;
  ShiftedElement term{value, index};
  for (int step = 0; step < kMostSteps; ++step) {
    if (auto known = constantAt(term.base, term.index))
      if (auto sum = llvm::checkedAdd(term.offset, *known))
        return {nullptr, 0, *sum};
    if (!stepBack(term, symbols))
      break;
  }
  return term;
}

bool isExact(Operation *op) {
  if (isa<AbsOp, AddOp, BroadcastInDimOp, BroadcastOp, CeilOp, ClampOp, CompareOp, ConcatenateOp,
          ConvertOp, DivOp, DynamicSliceOp, DynamicUpdateSliceOp, FloorOp, GatherOp, MaxOp, MinOp,
          MulOp, NegOp, PadOp, RemOp, ReshapeOp, ReverseOp, RoundNearestEvenOp, RoundOp, SelectOp,
          SignOp, SliceOp, SqrtOp, SubtractOp, TransposeOp>(op))
    return true;
  auto isIntegral = [](Type type) { return isTensorOf(type, Elements::Bool | Elements::Integer); };
  if (!llvm::all_of(op->getOperandTypes(), isIntegral) || !isIntegral(op->getResult(0).getType()))
    return false;
  if (auto reduce = dyn_cast<ReduceOp>(op))
    return recognizeReducer(reduce.getBody()).has_value();
  return isa<IotaOp>(op) || op->hasTrait<Pointwise>();
}

} // namespace

Extents extentsIn(Value shape) {
  Extents extents(tensorType(shape).getNumElements());
  for (auto [index, extent] : llvm::enumerate(extents))
    if (ShiftedElement term = originOf(shape, index); !term.base && term.offset >= 0)
      extent = term.offset;
  return extents;
}

Extents distances(Value starts, Value limits, int64_t count, const SymbolTable &symbols) {
  Extents extents(count);
  for (auto [index, extent] : llvm::enumerate(extents)) {
    ShiftedElement start = originOf(starts, index, &symbols),
                   limit = originOf(limits, index, &symbols);
    auto distance = llvm::checkedSub(limit.offset, start.offset);
    if (start.base == limit.base && start.index == limit.index && distance >= 0)
      extent = *distance;
  }
  return extents;
}

bool mayHoldSizes(Type type) {
  constexpr int64_t kMostElements = 128;
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || !tensor.hasStaticShape() || tensor.getRank() > 2 ||
      checkedProduct(tensor.getShape()).value_or(INT64_MAX) > kMostElements)
    return false;
  Type element = tensor.getElementType();
  return element.isIntOrIndex() || ((element.isF32() || element.isF64()) && tensor.getRank() == 0);
}

DenseElementsAttr constantSizes(Value value) {
  // Not `m_Constant`, which hides the value of an annotated constant.
  Operation *source = value.getDefiningOp();
  // Under explicit axes, JAX puts a constraint after every op. It stays, and so says what it did.
  while (source && source->hasTrait<sdy::KeepsValue>())
    source = source->getOperand(0).getDefiningOp();
  if (!source || !isConstant(source) || !mayHoldSizes(value.getType()))
    return nullptr;
  return source->getAttrOfType<DenseElementsAttr>(source->hasAttr("value") ? "value" : "shape");
}

DenseElementsAttr foldSizes(Operation *op) {
  if (op->getNumResults() != 1 || !mayHoldSizes(op->getResult(0).getType()))
    return nullptr;
  auto type = tensorType(op->getResult(0));
  if (auto size = dyn_cast<GetDimensionSizeOp>(op)) {
    Extent extent = extentsOf(size.getOperand())[size.getDimension()];
    unsigned width = type.getElementTypeBitWidth();
    return extent.isStatic() && llvm::isIntN(width, extent.size)
               ? DenseElementsAttr::get(type, APInt(width, extent.size))
               : nullptr;
  }
  if (!isExact(op) || type.getElementType().isIndex())
    return nullptr;
  SmallVector<ElementsAttr> operands;
  for (Value operand : op->getOperands()) {
    DenseElementsAttr constant = constantSizes(operand);
    if (!constant)
      return nullptr;
    operands.push_back(constant);
  }
  auto results = evaluateConstants(op, operands);
  return succeeded(results) && results->front().getType() == type ? results->front() : nullptr;
}

} // namespace hlokit::shapes
