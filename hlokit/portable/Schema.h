#pragma once

#include "hlokit/portable/Codes.h"
#include "mlir/IR/Operation.h"

// How each op is stored in each release. Reading, writing and refusing all follow from this table.

namespace hlokit::portable {

/// What a slot holds when its op lacks the attribute.
enum class Default {
  Required,
  False,
  Zero,
  MinusOne,
  EmptyString,
  EmptyArray,
  EmptyDictionary,
  EmptyTensor,
  NoType,
  Ones,
  NoPadding,
  NoReversal,
  Precisions,
  CompareType,
  Accuracy,
  OriginalApi,
  BackendConfig,
};

/// How an attribute differs from its slots. From `Channel` on, each member has its own slot.
enum class Kind {
  Same,
  Integers,
  Booleans,
  Symbol,
  Symbols,
  Unit,
  Layouts,
  ApiVersion,
  CompositeAttributes,
  BlockScaling,
  Sparsity,
  Obsolete,
  Channel,
  ConvDimensions,
  DotAlgorithm,
  DotDimensions,
  GatherDimensions,
  ScatterDimensions,
};

constexpr Version kNever = {INT64_MAX, 0};

/// An attribute of a stored op.
struct Slot {
  StringRef name;
  Default absent = Default::Required;
  Version since = kFirstVersion;
  Version removed = kNever;
};

/// An attribute of an op in memory.
struct Field {
  Field(StringRef name, Kind kind = Kind::Same, Default absent = Default::Required,
        Version since = kFirstVersion)
      : name(name), kind(kind), slots{{name, absent, since}} {}
  Field(StringRef name, Kind kind, std::initializer_list<Slot> slots)
      : name(name), kind(kind), slots(slots) {}

  StringRef name;
  Kind kind;
  std::vector<Slot> slots;
};

/// A use of an op, other than an attribute, that only later releases allow.
struct Gate {
  Version since;
  StringRef what;
  bool (*applies)(Operation *);
};

struct OpRow {
  /// Without a dialect, the name of a StableHLO op.
  StringRef name;
  /// The releases that added NAME_v1, NAME_v2 and so on.
  std::vector<Version> revisions = {kFirstVersion};
  std::vector<Field> fields = {};
  std::vector<Gate> gates = {};
};

/// One revision of a stored op, such as `gather_v2`.
struct WireOp {
  struct Position {
    StringRef name;
    /// Counts through the slots of all the row's fields.
    unsigned slot;
    Kind kind;
  };

  const OpRow *row;
  std::string opName, wireName = {};
  unsigned slotsInRow = 0;
  /// The slots of this revision, in the order in which they are stored.
  std::vector<Position> layout = {};
};

bool usesTypedFfi(Operation *customCall);

/// The slots for all members of a compound kind.
ArrayRef<Slot> membersOf(Kind kind);

/// Null if no release has such an op.
const WireOp *findWireOp(StringRef wireName);

/// The revision that `target` uses, or else the first one. Null if the op cannot be stored.
const WireOp *findWireOp(OperationName name, Version target);

} // namespace hlokit::portable
