#include "hlokit/analysis/Reducers.h"
#include "hlokit/backends/expand/Expansions.h"
#include "hlokit/interpreter/Tensor.h"
#include "hlokit/rewrite/Shardings.h"
#include "hlokit/rewrite/TypeChange.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::targets {
namespace {

/// Replaces some element types of tensors by one other.
struct ElementMap {
  bool changes(Type type) const {
    return isa<RankedTensorType>(type) && llvm::is_contained(from, getElementTypeOrSelf(type));
  }
  Type operator()(Type type) const {
    return changes(type) ? cast<RankedTensorType>(type).clone(to) : type;
  }
  void retype(ValueRange values) const {
    for (Value value : values)
      value.setType((*this)(value.getType()));
  }
  void retype(func::FuncOp function) const {
    function.setType(FunctionType::get(function.getContext(),
                                       llvm::map_to_vector(function.getArgumentTypes(), *this),
                                       llvm::map_to_vector(function.getResultTypes(), *this)));
  }

  ArrayRef<Type> from;
  Type to;
};

/// Puts conversions around an op, so that it keeps its types while all else changes.
void fenceIn(Operation *op, const ElementMap &map) {
  TensorBuilder builder(op->getLoc(), op);
  for (OpOperand &operand : op->getOpOperands())
    if (Type type = operand.get().getType(); map.changes(type))
      operand.set(builder.emit<ConvertOp>(type, operand.get()));
}

void convertForUsers(TensorBuilder &builder, Value value, const ElementMap &map) {
  if (!map.changes(value.getType()))
    return;
  builder.setInsertionPointAfterValue(value);
  auto wide = builder.emit<ConvertOp>(map(value.getType()), value);
  value.replaceAllUsesExcept(wide, wide);
}

/// Each port meets a conversion, which then changes nothing.
void widenPorts(func::FuncOp entry, const ElementMap &map) {
  map.retype(entry.getArguments());
  for (Block &block : entry)
    if (auto exit = dyn_cast<func::ReturnOp>(block.getTerminator()))
      map.retype(exit.getOperands());
  map.retype(entry);
}

} // namespace

int64_t widenOps(const Target::Widening &widening, ModuleOp module) {
  ElementMap map{widening.from, widening.to};
  auto changes = [&](Type type) { return map.changes(type); };
  int64_t count = 0;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    // A reducer is only known for one as long as it is a single op.
    bool isReduction = op->getNumRegions() == 1 && recognizeReducer(op->getRegion(0));
    if (!isa_and_present<StablehloDialect>(op->getDialect()) ||
        !llvm::is_contained(widening.ops, op->getName().stripDialect()) ||
        !llvm::any_of(op->getOperandTypes(), changes) || (op->getNumRegions() != 0 && !isReduction))
      return isReduction ? WalkResult::skip() : WalkResult::advance();
    TensorBuilder builder(op->getLoc(), op);
    auto operands = llvm::map_to_vector(op->getOperands(), [&](Value value) {
      return changes(value.getType()) ? builder.convert(value, map.to) : value;
    });
    Operation *wide = copyWith(builder, op, operands);
    if (auto compare = dyn_cast<CompareOp>(wide))
      compare.removeCompareTypeAttr();
    else
      wide->walk([&](Operation *each) { map.retype(each->getResults()); });
    for (Region &region : wide->getRegions())
      map.retype(region.getArguments());
    SmallVector<Value> results;
    for (auto [result, type] : llvm::zip(wide->getResults(), op->getResultTypes()))
      results.push_back(builder.convert(result, getElementTypeOrSelf(type)));
    op->replaceAllUsesWith(carryAnnotations(builder, op, results));
    op->erase();
    ++count;
    return WalkResult::skip();
  });
  return count;
}

int64_t widenFloats(const Target &target, func::FuncOp entry) {
  ElementMap map{target.narrowFloats, Float32Type::get(entry.getContext())};
  auto changes = [&](Type type) { return map.changes(type); };
  // These depend on the very type, so conversions go around them.
  auto keepsTypes = [&](Operation *op) {
    return isa<BitcastConvertOp, UniformQuantizeOp, UniformDequantizeOp>(op) ||
           hasOpaqueMeaning(op) || (isa<func::ReturnOp>(op) && op->getParentOp() == entry);
  };
  SmallVector<Operation *> ops;
  entry->getParentOp()->walk([&](Operation *op) { ops.push_back(op); });
  ops.pop_back();
  for (Operation *op : ops)
    if (keepsTypes(op))
      fenceIn(op, map);

  auto ports = llvm::filter_to_vector(
      target.narrowPorts, [&](Type type) { return llvm::is_contained(map.from, type); });
  int64_t count = 0;
  TensorBuilder builder(entry.getLoc(), entry.getContext());
  for (Operation *op : ops) {
    count += llvm::any_of(op->getResultTypes(), changes) ? 1 : 0;
    auto constant = dyn_cast<ConstantOp>(op);
    if (keepsTypes(op) || op == entry) {
      for (Value value : op == entry ? ValueRange(entry.getArguments()) : op->getResults())
        convertForUsers(builder, value, map);
      continue;
    }
    if (constant && changes(constant.getType()))
      constant.setValueAttr(Tensor::fromAttribute(constant.getValue())
                                .as(ElementType::F32)
                                .toAttribute(op->getContext()));
    map.retype(op->getResults());
    for (Region &region : op->getRegions())
      for (Block &block : region)
        map.retype(block.getArguments());
    if (auto function = dyn_cast<func::FuncOp>(op))
      map.retype(function);
  }
  widenPorts(entry, {ports, map.to});
  return count;
}

} // namespace hlokit::targets
