#include "hlokit/transforms/expand/ShapeArithmetic.h"

#include "hlokit/rewrite/Expression.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Shape/IR/Shape.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::expanding {
namespace {

using namespace expr;

/// Emits what one op computes, given its operands as tensors.
class ShapeOpWriter {
public:
  ShapeOpWriter(TensorBuilder &builder, Operation *op, ArrayRef<Value> operands)
      : builder(builder), op(op), operands(operands), scalars(builder, {}) {}

  Value constant() {
    Attribute value = op->getAttr(isa<shape::ConstShapeOp>(op)     ? "shape"
                                  : isa<shape::ConstWitnessOp>(op) ? "passing"
                                                                   : "value");
    auto type = cast<RankedTensorType>(asTensorType(op->getResult(0).getType()));
    if (auto list = dyn_cast<DenseElementsAttr>(value); list && list.getElementType().isIndex())
      value = list.bitcast(type.getElementType());
    else if (auto number = dyn_cast<IntegerAttr>(value))
      value = DenseElementsAttr::get(type, number.getValue());
    Value result = builder.emit<ConstantOp>(value);
    return isa<shape::ConstWitnessOp>(op) ? require(result, "a constraint is false") : result;
  }

  Value converted() { return builder.convert(operands[0], resultElement()); }
  Value shapeOf() { return vectorOf(sizesOf(operands[0])); }
  Value size() { return extent(vectorOf(sizesOf(operands[0]))); }
  Value getExtent() { return extent(operands[0]); }
  Value rankOfTensor() { return number(tensorType(operands[0]).getRank()).value; }
  Value rankOfShape() { return number(tensorType(operands[0]).getNumElements()).value; }

  Value countElements() {
    Expr count = number(1);
    for (Expr size : entriesOf(operands[0]))
      count = count * size;
    return count.value;
  }

  Value extract() {
    SmallVector<int64_t> ones(operands.size() - 1, 1);
    if (ones.empty())
      return operands[0];
    return builder.reshape(builder.emit<DynamicSliceOp>(operands[0], operands.drop_front(), ones),
                           {});
  }

  Value join() {
    auto parts = llvm::map_to_vector(operands, [&](Value part) {
      return tensorType(part).getRank() ? part : builder.reshape(part, {1});
    });
    return parts.empty() ? builder.zeros(resultElement(), {0})
                         : builder.emit<ConcatenateOp>(parts, 0);
  }

  Value fromElements() {
    ArrayRef<int64_t> shape = tensorType(op->getResult(0)).getShape();
    return builder.reshape(join(), Sizes(shape.begin(), shape.end()));
  }

  Value broadcast() { return vectorOf(broadcastShapes().first); }
  Value areBroadcastable() { return broadcastShapes().second.value; }
  Value requireBroadcastable() { return require(areBroadcastable(), "shapes do not broadcast"); }
  Value requireEqual() { return require(areEqual(), "shapes are not equal"); }
  /// A constraint that is false has stopped the program.
  Value allHold() { return truth(true).value; }

  Value areEqual() {
    Expr equal = truth(true);
    for (Value other : operands.drop_front(!operands.empty())) {
      if (other.getType() != operands[0].getType())
        return truth(false).value;
      for (auto [a, b] : llvm::zip_equal(entriesOf(operands[0]), entriesOf(other)))
        equal = equal & (a == b);
    }
    return equal.value;
  }

  Value compare() {
    StringRef name = stringifyCmpIPredicate(cast<arith::CmpIOp>(op).getPredicate());
    return builder.emit<CompareOp>(operands[0], operands[1],
                                   *symbolizeComparisonDirection(name.take_back(2).upper()));
  }

  Value arithmetic(StringRef mnemonic) {
    return apply(mnemonic, llvm::map_to_vector(operands, [&](Value v) { return Expr(scalars, v); }))
        .value;
  }

private:
  Type resultElement() { return getElementTypeOrSelf(asTensorType(op->getResult(0).getType())); }
  Expr number(int64_t n) { return {scalars, scalars.constant(builder.getI64IntegerAttr(n))}; }
  Expr truth(bool holds) { return {scalars, scalars.constant(builder.getBoolAttr(holds))}; }

  SmallVector<Expr> sizesOf(Value tensor) {
    return llvm::map_to_vector(builder.sizesOf(tensor), [&](const Size &size) {
      return size.value ? Expr(scalars, size.value).as(builder.getI64Type())
                        : number(size.extent.size);
    });
  }

  SmallVector<Expr> entriesOf(Value shape) {
    return llvm::map_to_vector(llvm::seq(tensorType(shape).getNumElements()), [&](int64_t i) {
      return Expr(scalars, builder.reshape(builder.slice(shape, 0, i, 1), {}));
    });
  }

  Value vectorOf(ArrayRef<Expr> entries) {
    auto parts =
        llvm::map_to_vector(entries, [&](Expr x) { return builder.reshape(x.value, {1}); });
    return parts.empty() ? builder.zeros(builder.getI64Type(), {0})
                         : builder.emit<ConcatenateOp>(parts, 0);
  }

  /// The entry of `shape` that the second operand names.
  Value extent(Value shape) {
    APInt known;
    int64_t rank = tensorType(shape).getNumElements();
    if (auto joined = shape.getDefiningOp<ConcatenateOp>();
        joined && joined.getNumOperands() == rank && llvm::all_equal(joined.getOperandTypes()) &&
        matchPattern(operands[1], m_ConstantInt(&known)) && known.ult(rank))
      return builder.reshape(joined.getOperand(known.getZExtValue()), {});
    return builder.reshape(builder.slice(shape, 0, {Extent(), operands[1]}, 1), {});
  }

  /// The common shape, and whether there is one.
  std::pair<SmallVector<Expr>, Expr> broadcastShapes() {
    SmallVector<Expr> common;
    Expr fits = truth(true);
    for (Value shape : operands) {
      SmallVector<Expr> sizes = entriesOf(shape);
      if (sizes.size() > common.size())
        std::swap(sizes, common);
      for (auto [size, known] : llvm::zip(llvm::reverse(sizes), llvm::reverse(common))) {
        fits = fits & ((size == known) | (size == 1) | (known == 1));
        known = select(size == 1, known, size);
      }
    }
    return {common, fits};
  }

  Value require(Value condition, StringRef message) {
    auto call = builder.emit<CustomCallOp>(
        TypeRange(), ValueRange{condition},
        builder.getNamedAttr("call_target_name", builder.getStringAttr("shape_assertion")));
    call.setHasSideEffect(true);
    call->setAttr("error_message", builder.getStringAttr(message));
    return condition;
  }

  TensorBuilder &builder;
  Operation *op;
  ArrayRef<Value> operands;
  ExprScope scalars;
};

using W = ShapeOpWriter;
// clang-format off
constexpr std::pair<StringLiteral, Value (W::*)()> kShapeOps[] = {
  {"arith.cmpi", &W::compare},             {"arith.constant", &W::constant},
  {"arith.extsi", &W::converted},          {"arith.index_cast", &W::converted},
  {"arith.trunci", &W::converted},         {"shape.assuming_all", &W::allHold},
  {"shape.broadcast", &W::broadcast},      {"shape.concat", &W::join},
  {"shape.const_shape", &W::constant},     {"shape.const_size", &W::constant},
  {"shape.const_witness", &W::constant},   {"shape.cstr_broadcastable", &W::requireBroadcastable},
  {"shape.cstr_eq", &W::requireEqual},     {"shape.dim", &W::size},
  {"shape.from_extent_tensor", &W::converted}, {"shape.from_extents", &W::join},
  {"shape.get_extent", &W::getExtent},     {"shape.index_to_size", &W::converted},
  {"shape.is_broadcastable", &W::areBroadcastable}, {"shape.num_elements", &W::countElements},
  {"shape.rank", &W::rankOfShape},         {"shape.shape_eq", &W::areEqual},
  {"shape.shape_of", &W::shapeOf},         {"shape.size_to_index", &W::converted},
  {"shape.to_extent_tensor", &W::converted}, {"tensor.cast", &W::converted},
  {"tensor.dim", &W::size},                {"tensor.extract", &W::extract},
  {"tensor.from_elements", &W::fromElements}, {"tensor.rank", &W::rankOfTensor}};
constexpr std::pair<StringLiteral, StringLiteral> kShapeArithmetic[] = {
  {"arith.addi", "add"},       {"arith.andi", "and"},        {"arith.divsi", "divide"},
  {"arith.maxsi", "maximum"},  {"arith.minsi", "minimum"},   {"arith.muli", "multiply"},
  {"arith.ori", "or"},         {"arith.remsi", "remainder"}, {"arith.select", "select"},
  {"arith.subi", "subtract"},  {"arith.xori", "xor"},        {"shape.add", "add"},
  {"shape.mul", "multiply"}};
// clang-format on

} // namespace

Type asTensorType(Type type) {
  Builder builder(type.getContext());
  if (auto tensor = dyn_cast<RankedTensorType>(type); tensor && tensor.getElementType().isIndex())
    return tensor.clone(builder.getI64Type());
  if (isa<IndexType, shape::SizeType>(type))
    return RankedTensorType::get({}, builder.getI64Type());
  if (isa<shape::ShapeType>(type))
    return RankedTensorType::get({kDynamic}, builder.getI64Type());
  if (isa<shape::WitnessType>(type))
    return RankedTensorType::get({}, builder.getI1Type());
  return type.isIntOrFloat() && elementKind(type) ? RankedTensorType::get({}, type) : type;
}

void forEachShapeOp(function_ref<void(StringRef, ShapeOpEmitter)> visit) {
  for (auto [name, method] : kShapeOps)
    visit(name, [method](TensorBuilder &builder, Operation *op, ArrayRef<Value> operands) {
      return (ShapeOpWriter(builder, op, operands).*method)();
    });
  for (auto [name, mnemonic] : kShapeArithmetic)
    visit(name, [mnemonic](TensorBuilder &builder, Operation *op, ArrayRef<Value> operands) {
      return ShapeOpWriter(builder, op, operands).arithmetic(mnemonic);
    });
}

} // namespace hlokit::expanding
