// Shardy's ops have no versioned form, and are stored as any MLIR bytecode would store them.
//
// A value has a versioned type or a plain one, according to the op that defines it. Where an op of
// the other kind uses it, a cast stands between them, which exists only in the file:
//
//   %0 = vhlo.tanh_v2 ...                    : !vhlo.tensor_v1<2x!vhlo.f32_v1>
//   %1 = unrealized_conversion_cast %0       to tensor<2xf32>
//   %2 = sdy.sharding_constraint %1 ...      : tensor<2xf32>

#include "hlokit/portable/write/OpWriter.h"
#include "hlokit/sdy/Ops.h"

namespace hlokit::portable {

namespace {

bool isOptionalField(Operation *op, StringRef name) {
  return isa<ModuleOp, sdy::DataFlowEdgeOp>(op) || name == "reduction_op" ||
         (isa<sdy::NamedComputationOp>(op) && name != "name");
}

} // namespace

OpWriter::NamedRows OpWriter::planPlainFields(Operation *op, PlannedOp &plan) {
  NamedRows fields;
  for (StringAttr name : op->getName().getAttributeNames()) {
    Attribute value = op->getAttr(name);
    fields.emplace_back(name, value ? tables.add(value, Encoding::Plain) : kNoRow);
  }
  llvm::sort(fields, llvm::less_first());
  for (auto [index, field] : llvm::enumerate(fields))
    plan.optionalProperties |= isOptionalField(op, field.first) << index;
  plan.encoding = Encoding::Plain;
  return fields;
}

Encoding OpWriter::encodingOfValues(Operation *op) const {
  return shardy && op->getDialect() == shardy ? Encoding::Plain : Encoding::Wire;
}

bool OpWriter::needsCast(Operation *user, Value value) const {
  if (!shardy)
    return false;
  Operation *owner = value.getDefiningOp();
  return encodingOfValues(user) !=
         encodingOfValues(owner ? owner : value.getParentBlock()->getParentOp());
}

void OpWriter::planCasts(Operation *user) {
  for (Value operand : user->getOperands()) {
    if (!needsCast(user, operand) || casts.contains(operand))
      continue;
    PlannedCast cast{tables.addOpName("builtin", "unrealized_conversion_cast"),
                     addLocation(operand.getLoc()),
                     tables.add(operand.getType(), encodingOfValues(user))};
    for (RowId row : {cast.name, cast.type, cast.location})
      tables.use(row);
    casts[operand] = cast;
    ++castCounts[operand.getParentBlock()];
  }
}

void OpWriter::numberCasts(ValueRange values, uint64_t &next) {
  for (Value value : values)
    if (auto cast = casts.find(value); cast != casts.end())
      cast->second.number = next++;
}

void OpWriter::writeCasts(ValueRange values, Bytes &out) {
  for (Value value : values) {
    auto cast = casts.find(value);
    if (cast == casts.end())
      continue;
    out.varint(tables.number(cast->second.name));
    out.byte(bytecode::OpEncodingMask::kHasResults | bytecode::OpEncodingMask::kHasOperands);
    out.varint(tables.number(cast->second.location));
    // A list of result types and a list of operands, each of one.
    for (uint64_t item : {tables.number(cast->second.type), valueNumbers.lookup(value)}) {
      out.varint(1);
      out.varint(item);
    }
  }
}

} // namespace hlokit::portable
