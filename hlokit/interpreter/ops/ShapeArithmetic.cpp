// The ops of MLIR's own dialects with which programs work out dynamic shapes. An index is a scalar
// of 64 bits, a shape is a vector of them, and a witness is a boolean.

#include "hlokit/interpreter/ops/Families.h"
#include "hlokit/interpreter/plan/PlanBuilder.h"
#include "hlokit/kernels/Elementwise.h"
#include "mlir/Dialect/Shape/IR/Shape.h"

using namespace mlir;

namespace hlokit {
namespace {

using enum ElementType;

Tensor vectorOf(ArrayRef<int64_t> values) {
  return Tensor::borrow(I64, values.size(), values.data()).writable();
}

Tensor sizeScalar(int64_t value) { return vectorOf(value).reshaped({}); }

int64_t elementAt(ArrayRef<int64_t> values, const Tensor &position) {
  int64_t index = position.integers()[0];
  if (index < 0 || index >= values.size())
    fail("has no dimension " + Twine(index) + " in " + formatShape(values));
  return values[index];
}

std::optional<Dims> broadcastShapes(ArrayRef<Tensor> shapes) {
  Dims result;
  for (const Tensor &shape : shapes) {
    Dims sizes = shape.integers();
    if (sizes.size() > result.size())
      std::swap(sizes, result);
    for (auto [size, common] : llvm::zip(llvm::reverse(sizes), llvm::reverse(result))) {
      if (size != 1 && common != 1 && size != common)
        return std::nullopt;
      common = size == 1 ? common : size;
    }
  }
  return result;
}

bool areEqual(ArrayRef<Tensor> shapes) {
  return llvm::all_equal(llvm::map_to_vector(shapes, [](const Tensor &t) { return t.integers(); }));
}

std::string describeShapes(ArrayRef<Tensor> shapes) {
  return llvm::join(
      llvm::map_to_vector(shapes, [](const Tensor &t) { return formatShape(t.integers()); }),
      " and ");
}

Tensor broadcastOrFail(Call &call) {
  std::optional<Dims> shape = broadcastShapes(call.operands);
  if (!shape)
    fail("cannot broadcast " + describeShapes(call.operands) + " together");
  return vectorOf(*shape);
}

/// A constraint that does not hold stops the run, so every witness is true.
Tensor witness() { return Tensor::scalar(Bool, 1); }

Tensor extract(Call &call) {
  const Tensor &tensor = call.operands[0];
  Dims index;
  for (const Tensor &position : call.operands.drop_front())
    index.push_back(position.integers()[0]);
  for (auto [position, size] : llvm::zip(index, tensor.shape))
    if (position < 0 || position >= size)
      fail("has no element " + formatShape(index) + " in " + formatShape(tensor.shape));
  return tensor.sliced(index, Dims(index.size(), 1)).reshaped({}).compacted();
}

Tensor fromElements(Call &call) {
  auto type = cast<ShapedType>(call.op->getResult(0).getType());
  Tensor result = Tensor::allocate(*elementTypeOf(type), type.getShape());
  for (auto [i, element] : llvm::enumerate(call.operands))
    copy(element, result.strided({}, {}, i));
  return result;
}

Tensor joinExtents(Call &call) {
  Dims sizes;
  for (const Tensor &operand : call.operands)
    llvm::append_range(sizes, operand.integers());
  return vectorOf(sizes);
}

} // namespace

std::optional<DeclaredType> declaredShapeType(Type type) {
  if (isa<shape::ShapeType>(type))
    return DeclaredType{
        I64, RankedTensorType::get(ShapedType::kDynamic, IndexType::get(type.getContext()))};
  if (isa<shape::SizeType, shape::WitnessType>(type))
    return DeclaredType{isa<shape::SizeType>(type) ? I64 : Bool,
                        RankedTensorType::get({}, IndexType::get(type.getContext()))};
  return std::nullopt;
}

void registerShapeArithmetic(Registry &registry) {
  auto add = [&](StringRef name, Tensor (*compute)(Call &)) {
    registry.add(name, Quantized::Stored, [compute](Operation *, Planner &) -> Step {
      return [compute](Call &call) { call.results[0] = compute(call); };
    });
  };
  add("tensor.dim",
      [](Call &c) { return sizeScalar(elementAt(c.operands[0].shape, c.operands[1])); });
  add("shape.dim",
      [](Call &c) { return sizeScalar(elementAt(c.operands[0].shape, c.operands[1])); });
  add("tensor.rank", [](Call &c) { return sizeScalar(c.operands[0].rank()); });
  add("tensor.extract", extract);
  add("tensor.from_elements", fromElements);
  add("shape.shape_of", [](Call &c) { return vectorOf(c.operands[0].shape); });
  add("shape.rank", [](Call &c) { return sizeScalar(c.operands[0].size()); });
  add("shape.num_elements", [](Call &c) { return sizeScalar(product(c.operands[0].integers())); });
  add("shape.get_extent",
      [](Call &c) { return sizeScalar(elementAt(c.operands[0].integers(), c.operands[1])); });
  add("shape.from_extents", joinExtents);
  add("shape.concat", joinExtents);
  add("shape.broadcast", broadcastOrFail);
  add("shape.is_broadcastable",
      [](Call &c) { return Tensor::scalar(Bool, broadcastShapes(c.operands).has_value()); });
  add("shape.shape_eq", [](Call &c) { return Tensor::scalar(Bool, areEqual(c.operands)); });
  add("shape.assuming_all", [](Call &) { return witness(); });
  add("shape.cstr_broadcastable", [](Call &call) {
    broadcastOrFail(call);
    return witness();
  });
  add("shape.cstr_eq", [](Call &call) {
    if (!areEqual(call.operands))
      fail("needs equal shapes, but has " + describeShapes(call.operands));
    return witness();
  });
  registry.add("shape.assuming", Quantized::Stored, [](Operation *op, Planner &planner) -> Step {
    return [body = planner.planRegion(op->getRegion(0))](Call &call) {
      llvm::move(body.runLast(call), call.results.begin());
    };
  });

  const std::pair<const char *, Reducer> commutative[] = {
      {"arith.addi", Reducer::Add},      {"arith.addf", Reducer::Add},
      {"arith.muli", Reducer::Multiply}, {"arith.mulf", Reducer::Multiply},
      {"arith.maxsi", Reducer::Maximum}, {"arith.minsi", Reducer::Minimum},
      {"arith.andi", Reducer::And},      {"arith.ori", Reducer::Or},
      {"arith.xori", Reducer::Xor},      {"shape.add", Reducer::Add},
      {"shape.mul", Reducer::Multiply}};
  for (auto [name, reducer] : commutative)
    registry.addElementwise(name, [reducer](ElementType t) { return reducerLoop(reducer, t); });
  const std::pair<const char *, Arithmetic> others[] = {
      {"arith.subi", Arithmetic::Subtract},   {"arith.subf", Arithmetic::Subtract},
      {"arith.divsi", Arithmetic::Divide},    {"arith.divf", Arithmetic::Divide},
      {"arith.remsi", Arithmetic::Remainder}, {"arith.negf", Arithmetic::Negate}};
  for (auto [name, operation] : others)
    registry.addElementwise(name, [operation](ElementType t) { return loopOf(operation, t); });
}

} // namespace hlokit
