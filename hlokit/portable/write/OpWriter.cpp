#include "hlokit/portable/write/OpWriter.h"

#include "hlokit/ir/Ops.h"
#include "hlokit/portable/Fields.h"

namespace hlokit::portable {

namespace Has = bytecode::OpEncodingMask;

OpWriter::OpWriter(ModuleOp module, Version target, ArtifactOptions options)
    : module(module), options(options), tables(target, found),
      unknownLocation(tables.add(UnknownLoc::get(module.getContext()), Encoding::Plain)) {
  // Types are compared with the token type, even in a module that has no StableHLO op.
  module.getContext()->loadDialect<stablehlo::StablehloDialect>();
  root = planOp(module);
  // The order of first use settles the numbers of rows, and MLIR visits the last region first.
  SmallVector<Region *> pending = {&module.getBodyRegion()};
  while (!pending.empty())
    for (Block &block : *pending.pop_back_val())
      planBlock(block, pending);
}

bool OpWriter::hasProperties() const {
  return tables.containerVersion >= bytecode::kNativePropertiesEncoding;
}

RowId OpWriter::addLocation(Location location) {
  return options.stripLocations ? unknownLocation
                                : tables.add(LocationAttr(location), Encoding::Plain);
}

std::pair<const WireOp *, RowId> OpWriter::lookUp(OperationName name) {
  auto [known, isNew] = names.try_emplace(name);
  if (isNew) {
    const WireOp *wire = findWireOp(name, tables.target);
    known->second = {wire, wire
                               ? tables.addOpName(kWireDialect, wire->wireName)
                               : tables.addOpName(name.getDialectNamespace(), name.stripDialect())};
  }
  return known->second;
}

OpWriter::NamedRows OpWriter::planFields(Operation *op, const WireOp &wire) {
  found.add(wire.row->revisions.front(), "");
  for (const Gate &gate : wire.row->gates)
    if (gate.applies(op))
      found.add(gate.since, "with {0}", gate.what);

  SmallVector<Attribute, 20> values;
  for (const Field &field : wire.row->fields) {
    splitField(field, op, values);
    for (auto [slot, value] :
         llvm::zip(field.slots, ArrayRef(values).take_back(field.slots.size()))) {
      if (slot.since == kFirstVersion || isDefault(slot.absent, value))
        continue;
      StringRef name = field.kind == Kind::DotAlgorithm ? field.name : slot.name;
      found.add(slot.since, "with the attribute '{0}'", name);
      // The value may need more than its slot does, even where the target lacks the slot.
      tables.add(value, Encoding::Wire);
    }
  }

  NamedRows rows;
  for (auto [name, slot, kind] : wire.layout)
    rows.emplace_back(name, kind == Kind::ApiVersion
                                ? tables.addApiVersion(cast<IntegerAttr>(values[slot]))
                                : tables.add(values[slot], Encoding::Wire));
  return rows;
}

void OpWriter::planAttributes(Operation *op, const NamedRows &fields, PlannedOp &plan) {
  NamedRows named;
  for (NamedAttribute attribute : op->getRawDictionaryAttrs()) {
    StringRef name = attribute.getName();
    if (llvm::is_contained(llvm::make_first_range(fields), name))
      found.add(kNever, "with an extra attribute under the reserved name '{0}'", name);
    named.emplace_back(name, tables.add(attribute.getValue(), plan.encoding));
  }
  for (auto [name, row] : fields) {
    if (hasProperties())
      plan.properties.push_back(row);
    else if (row != kNoRow)
      named.emplace_back(name, row);
  }
  if (named.empty())
    return;
  llvm::sort(named, llvm::less_first());
  SmallVector<RowId> items;
  for (auto [name, row] : named)
    items.append({tables.add(StringAttr::get(op->getContext(), name), Encoding::Plain), row});
  plan.dictionary = tables.addDictionary(items);
}

OpWriter::PlannedOp OpWriter::planOp(Operation *op) {
  found.visited = op;
  auto [wire, name] = lookUp(op->getName());
  PlannedOp plan{name, addLocation(op->getLoc())};
  NamedRows fields;
  if (wire) {
    fields = planFields(op, *wire);
  } else if (isa<ModuleOp>(op) || encodingOfValues(op) == Encoding::Plain) {
    fields = planPlainFields(op, plan);
  } else {
    found.add(kNever, "");
  }
  planAttributes(op, fields, plan);
  for (Type type : op->getResultTypes())
    plan.types.push_back(tables.add(type, plan.encoding));

  auto use = [&](ArrayRef<RowId> rows) {
    for (RowId row : rows)
      if (row != kNoRow)
        tables.use(row);
  };
  use(plan.name);
  use(plan.types);
  use(plan.dictionary);
  use(plan.properties);
  use(plan.location);
  return plan;
}

void OpWriter::planBlock(Block &block, SmallVectorImpl<Region *> &pending) {
  PlannedBlock plan;
  found.visited = block.getParentOp();
  for (BlockArgument argument : block.getArguments()) {
    RowId type = tables.add(argument.getType(), encodingOfValues(block.getParentOp()));
    RowId location = addLocation(argument.getLoc());
    tables.use(location);
    tables.use(type);
    plan.arguments.emplace_back(type, location);
  }
  for (Operation &op : block) {
    plan.ops.push_back(planOp(&op));
    noteCaptures(&op);
    if (shardy)
      planCasts(&op);
    llvm::append_range(pending, llvm::make_pointer_range(op.getRegions()));
  }
  blocks[&block] = std::move(plan);
}

void OpWriter::noteCaptures(Operation *op) {
  for (Value operand : op->getOperands()) {
    Region *home = operand.getParentRegion();
    for (Region *region = op->getParentRegion(); region != home; region = region->getParentRegion())
      capturing.insert(region->getParentOp());
  }
}

uint64_t OpWriter::propertiesNumber(const PlannedOp &plan) {
  Bytes record;
  unsigned optional = plan.optionalProperties;
  for (RowId row : plan.properties) {
    if (!(std::exchange(optional, optional >> 1) & 1))
      record.varint(tables.number(row));
    else
      record.flagged(row == kNoRow ? 0 : tables.number(row), row != kNoRow);
  }
  auto [known, isNew] = propertiesNumbers.try_emplace(record.numbers(), propertiesNumbers.size());
  if (isNew) {
    properties.varint(record.size());
    properties.append(record);
  }
  return known->second;
}

void OpWriter::writeOp(Operation *op, const PlannedOp &plan, uint64_t visibleValues, Bytes &out) {
  out.varint(tables.number(plan.name));
  out.byte((plan.dictionary != kNoRow ? Has::kHasAttrs : 0) |
           (!plan.properties.empty() ? Has::kHasProperties : 0) |
           (op->getNumResults() ? Has::kHasResults : 0) |
           (op->getNumOperands() ? Has::kHasOperands : 0) |
           (op->getNumRegions() ? Has::kHasInlineRegions : 0));
  out.varint(tables.number(plan.location));
  if (plan.dictionary != kNoRow)
    out.varint(tables.number(plan.dictionary));
  if (!plan.properties.empty())
    out.varint(propertiesNumber(plan));
  if (op->getNumResults())
    out.varint(op->getNumResults());
  for (RowId type : plan.types)
    out.varint(tables.number(type));
  if (op->getNumOperands())
    out.varint(op->getNumOperands());
  for (Value operand : op->getOperands())
    out.varint(needsCast(op, operand) ? casts.at(operand).number : valueNumbers.lookup(operand));
  if (!op->getNumRegions())
    return;

  bool isIsolated = !capturing.contains(op);
  bool hasSection = isIsolated && tables.containerVersion >= bytecode::kLazyLoading;
  out.flagged(op->getNumRegions(), isIsolated);
  Bytes section;
  for (Region &region : op->getRegions())
    writeRegion(region, isIsolated ? 0 : visibleValues, hasSection ? section : out);
  if (hasSection)
    out.section(bytecode::Section::kIR, section);
}

void OpWriter::writeRegion(Region &region, uint64_t firstValue, Bytes &out) {
  out.varint(region.getBlocks().size());
  if (region.empty())
    return;
  uint64_t next = firstValue;
  auto number = [&](auto values) {
    for (Value value : values)
      valueNumbers[value] = next++;
    if (!casts.empty())
      numberCasts(values, next);
  };
  for (Block &block : region) {
    number(block.getArguments());
    for (Operation &op : block)
      number(op.getResults());
  }
  out.varint(next - firstValue);
  for (Block &block : region)
    writeBlock(block, next, out);
}

void OpWriter::writeBlock(Block &block, uint64_t visibleValues, Bytes &out) {
  const PlannedBlock &plan = blocks.at(&block);
  out.flagged(plan.ops.size() + castCounts.lookup(&block), !plan.arguments.empty());
  if (!plan.arguments.empty()) {
    out.varint(plan.arguments.size());
    bool mayOmitLocation = tables.containerVersion >= bytecode::kElideUnknownBlockArgLocation;
    for (auto [type, location] : plan.arguments) {
      if (mayOmitLocation)
        out.flagged(tables.number(type), location != unknownLocation);
      else
        out.varint(tables.number(type));
      if (!mayOmitLocation || location != unknownLocation)
        out.varint(tables.number(location));
    }
    // No order of uses is recorded.
    if (tables.containerVersion >= bytecode::kUseListOrdering)
      out.byte(0);
  }
  writeCasts(block.getArguments(), out);
  for (auto [op, planned] : llvm::zip(block, plan.ops)) {
    writeOp(&op, planned, visibleValues, out);
    if (!casts.empty())
      writeCasts(op.getResults(), out);
  }
}

void OpWriter::writeTo(raw_ostream &os) {
  std::string producer = kProducerPrefix.str() + tables.target.toString();
  Bytes file;
  file.append(kMagic);
  file.varint(tables.containerVersion);
  file.append(producer);
  file.byte(0);
  tables.writeRows(file);

  Bytes ops;
  ops.flagged(/*ops*/ 1, /*arguments*/ false);
  writeOp(module, root, 0, ops);
  file.section(bytecode::Section::kIR, ops);

  Bytes noResources;
  noResources.varint(0);
  file.section(bytecode::Section::kResourceOffset, noResources);
  file.section(bytecode::Section::kResource, {});
  tables.writeStrings(file);
  if (hasProperties()) {
    Bytes counted;
    counted.varint(propertiesNumbers.size());
    counted.append(properties);
    file.section(bytecode::Section::kProperties, counted);
  }
  file.writeTo(os);
}

} // namespace hlokit::portable
