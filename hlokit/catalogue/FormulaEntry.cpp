#include "hlokit/catalogue/Entries.h"
#include "hlokit/catalogue/Formulas.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::catalogue {
namespace {

Signature signatureOf(const FormulaSpec &spec) {
  Signature signature{spec.name, spec.summary, {{"x"}, {"scale"}, {"bias"}}, {}};
  signature.operands.resize(1 + spec.parameters);
  std::vector<AttributeSpec> &attributes = signature.attributes;
  if (spec.reach == Reach::Axis)
    attributes = {{"axis", AttributeSpec::Axis}};
  else if (spec.reach == Reach::Axes)
    attributes = {{"axes", AttributeSpec::Axes}};
  else if (spec.reach == Reach::Groups)
    attributes = {{"groups", AttributeSpec::Integer}, {"channel_axis", AttributeSpec::Axis}};
  if (!spec.number.name.empty())
    attributes.push_back({spec.number.name, AttributeSpec::Number});
  if (!spec.word.name.empty())
    attributes.push_back(spec.word);
  return signature;
}

} // namespace

FormulaEntry::FormulaEntry(FormulaSpec spec) : Entry(signatureOf(spec)), spec(std::move(spec)) {}

SmallVector<int64_t> FormulaEntry::rowDimensions(CompositeOp op) const {
  if (spec.reach == Reach::Groups)
    return dimensionRange(1, tensorType(op.getOperand(0)).getRank());
  return integersOf(op, spec.reach == Reach::Axis ? "axis" : "axes");
}

SmallVector<int64_t> FormulaEntry::parameterDimensions(CompositeOp op) const {
  return spec.reach == Reach::Groups ? integersOf(op, "channel_axis") : rowDimensions(op);
}

LogicalResult FormulaEntry::checkShapes(const Rules &rules, CompositeOp op) const {
  ArrayRef<int64_t> shape = tensorType(op.getOperand(0)).getShape();
  SmallVector<int64_t> along = parameterDimensions(op);
  if (spec.reach == Reach::Groups) {
    int64_t groups = integersOf(op, "groups")[0], channels = shape[along[0]];
    if (along[0] == 0 || groups < 1 || channels == kDynamic || channels % groups != 0)
      return rules.broken("", "needs a 'channel_axis' after the first, whose size is static and "
                              "a multiple of 'groups'");
  }
  auto sizes = llvm::map_to_vector(along, [&](int64_t dimension) { return shape[dimension]; });
  for (unsigned number = 1; number < operands.size(); ++number)
    HLOKIT_TRY(checkShape(rules, "a " + operands[number].name.str(), op.getOperand(number), sizes));
  if (!isTensorOf(op.getType(0), Elements::Float))
    return rules.broken("", "gives floats, but its result is ", op.getType(0));
  return checkShape(rules, "a result", op.getResult(0), shape);
}

SmallVector<Value, 2> FormulaEntry::define(TensorBuilder &builder, CompositeOp op,
                                           ArrayRef<Value> operands) const {
  Sizes whole = builder.sizesOf(operands[0]), sizes = whole;
  SmallVector<int64_t> row = rowDimensions(op), along = parameterDimensions(op);
  SmallVector<Value> values(operands);
  for (Value &parameter : llvm::drop_begin(values))
    parameter = builder.broadcast(parameter, whole, along);
  if (spec.reach == Reach::Groups) {
    // The groups get a dimension of their own, just before the channels within each.
    int64_t groups = integersOf(op, "groups")[0], channel = along[0];
    sizes[channel] = whole[channel].extent.size / groups;
    sizes.insert(sizes.begin() + channel, groups);
    row = dimensionRange(1, sizes.size());
    llvm::erase(row, channel);
    for (Value &value : values)
      value = builder.reshape(value, sizes);
  }

  Rows rows(builder, sizes, row);
  FormulaInputs in{rows, rows.of(values[0])};
  if (spec.parameters > 0)
    in.scale = rows.of(values[1]);
  if (spec.parameters > 1)
    in.bias = rows.of(values[2]);
  if (!row.empty())
    in.length = rows.length(in.x.element());
  in.number = numberOf(op, spec.number.name);
  if (auto word = op.getCompositeAttributes().getAs<StringAttr>(spec.word.name))
    in.word = word;
  Value result = spec.formula(in).value;
  return {spec.reach == Reach::Groups ? builder.reshape(result, whole) : result};
}

Factors FormulaEntry::factors(CompositeOp op) const {
  Factors found;
  SmallVector<int64_t> row = rowDimensions(op);
  Factors::OfTensor x, parameter;
  for (auto [dimension, size] : llvm::enumerate(tensorType(op.getOperand(0)).getShape()))
    x.push_back(found.add(size, llvm::is_contained(row, int64_t(dimension)) ? Factor::Whole
                                                                            : Factor::Parallel));
  for (int64_t dimension : parameterDimensions(op))
    parameter.push_back(x[dimension]);
  found.operands = {x};
  found.operands.append(spec.parameters, parameter);
  found.results = {x};
  return found;
}

} // namespace hlokit::catalogue
