#pragma once

#include "hlokit/portable/Serialization.h"
#include "hlokit/portable/write/Tables.h"

namespace hlokit::portable {

/// Writes a module as an artifact, straight from its StableHLO ops.
class OpWriter {
public:
  /// Plans the artifact, for a target that exists.
  OpWriter(ModuleOp module, Version target, ArtifactOptions options);

  const Needs &needs() const { return found; }

  /// The target must be at least what the module needs.
  void writeTo(raw_ostream &os);

private:
  struct PlannedOp {
    RowId name, location, dictionary = kNoRow;
    /// Of its attributes.
    Encoding encoding = Encoding::Wire;
    /// A bit for each.
    uint8_t optionalProperties = 0;
    SmallVector<RowId, 1> types = {};
    SmallVector<RowId, 2> properties = {};
  };
  struct PlannedBlock {
    /// The type and location of each.
    SmallVector<std::pair<RowId, RowId>> arguments;
    std::vector<PlannedOp> ops;
  };
  struct PlannedCast {
    RowId name, location, type;
    uint64_t number = 0;
  };
  using NamedRows = SmallVector<std::pair<StringRef, RowId>, 8>;

  bool hasProperties() const;
  RowId addLocation(Location location);
  std::pair<const WireOp *, RowId> lookUp(OperationName name);
  NamedRows planFields(Operation *op, const WireOp &wire);
  void planAttributes(Operation *op, const NamedRows &fields, PlannedOp &plan);
  PlannedOp planOp(Operation *op);
  /// Adds the regions of its ops to `pending`.
  void planBlock(Block &block, SmallVectorImpl<Region *> &pending);
  void noteCaptures(Operation *op);

  void writeOp(Operation *op, const PlannedOp &plan, uint64_t visibleValues, Bytes &out);
  void writeRegion(Region &region, uint64_t firstValue, Bytes &out);
  void writeBlock(Block &block, uint64_t visibleValues, Bytes &out);
  uint64_t propertiesNumber(const PlannedOp &plan);

  // Unversioned.cpp
  NamedRows planPlainFields(Operation *op, PlannedOp &plan);
  Encoding encodingOfValues(Operation *op) const;
  bool needsCast(Operation *user, Value value) const;
  void planCasts(Operation *user);
  void numberCasts(ValueRange values, uint64_t &next);
  void writeCasts(ValueRange values, Bytes &out);

  ModuleOp module;
  /// Null unless it is loaded.
  Dialect *shardy = module.getContext()->getLoadedDialect("sdy");
  ArtifactOptions options;
  Needs found;
  Tables tables;
  RowId unknownLocation;
  DenseMap<OperationName, std::pair<const WireOp *, RowId>> names;
  PlannedOp root;
  DenseMap<Block *, PlannedBlock> blocks;
  /// The ops whose regions use values from outside.
  DenseSet<Operation *> capturing;
  DenseMap<Value, uint64_t> valueNumbers;
  DenseMap<Value, PlannedCast> casts;
  DenseMap<Block *, size_t> castCounts;
  llvm::StringMap<uint64_t> propertiesNumbers;
  Bytes properties;
};

} // namespace hlokit::portable
