#pragma once

#include "hlokit/ir/Extents.h"
#include "mlir/IR/Operation.h"

/// Returns from the enclosing function if a check has failed.
#define HLOKIT_TRY(...)                                                                            \
  do {                                                                                             \
    if (::mlir::failed(__VA_ARGS__))                                                               \
      return ::mlir::failure();                                                                    \
  } while (false)

namespace mlir::stablehlo {

/// A rule's label in the specification, such as "C4" or "I2"; empty where it has none.
using Constraint = StringRef;

/// One piece of an error message. Lists are shown in brackets.
class MessagePart {
public:
  MessagePart(const char *text) : text(text) {}
  MessagePart(StringRef text) : text(text) {}
  MessagePart(const std::string &text) : text(text) {}
  MessagePart(std::integral auto number) : text(std::to_string(number)) {}
  MessagePart(Type type);
  MessagePart(Attribute attribute);
  MessagePart(Extent extent);
  MessagePart(ArrayRef<int64_t> numbers);
  MessagePart(ArrayRef<Extent> extents);
  MessagePart(TypeRange types);
  MessagePart(const SmallVectorImpl<Type> &types) : MessagePart(TypeRange(types)) {}

  std::string text;
};

/// Reports the broken rules of one op, which need not exist yet. `what` names a value for the user.
class Rules {
public:
  /// Without a location, checks fail silently.
  Rules(MLIRContext *context, std::optional<Location> location, StringRef opName)
      : context(context), location(location), opName(opName) {}
  explicit Rules(Operation *op)
      : Rules(op->getContext(), op->getLoc(), op->getName().getStringRef()) {}

  MLIRContext *getContext() const { return context; }

  /// Reports `'op' op <parts> (<constraint>)` and fails.
  template <typename... Parts>
  LogicalResult broken(Constraint constraint, const Parts &...parts) const {
    return report(constraint, {MessagePart(parts)...});
  }

  LogicalResult enoughOperands(ValueRange operands, unsigned fewest) const;
  LogicalResult rankedTensors(ValueRange operands) const;
  LogicalResult inRange(Constraint, StringRef what, ArrayRef<int64_t> dims, int64_t rank) const;
  LogicalResult unique(Constraint, StringRef what, ArrayRef<int64_t> values) const;
  LogicalResult sorted(Constraint, StringRef what, ArrayRef<int64_t> values) const;
  LogicalResult atLeast(Constraint, StringRef what, ArrayRef<int64_t> values, int64_t least) const;
  LogicalResult count(Constraint, StringRef what, int64_t actual, int64_t expected) const;

  /// The shape that all of the ranked tensors share.
  FailureOr<Extents> sameShape(Constraint, StringRef what, TypeRange types) const;
  LogicalResult sameElement(Constraint, StringRef what, TypeRange types) const;
  LogicalResult sameBaselineElement(Constraint, StringRef what, TypeRange types) const;

  LogicalResult resultShape(Constraint, Type result, ArrayRef<Extent> expected) const;
  LogicalResult resultTypes(Constraint shape, Constraint element, TypeRange results,
                            TypeRange expected) const;

private:
  LogicalResult report(Constraint constraint, ArrayRef<MessagePart> parts) const;

  MLIRContext *context;
  std::optional<Location> location;
  StringRef opName;
};

/// Runs the op's shape function, and holds its results to the constraints on shapes and elements.
template <typename OpType>
LogicalResult verifyInferredTypes(OpType op, Constraint shape, Constraint element) {
  Rules rules(op);
  SmallVector<Type, 2> types;
  HLOKIT_TRY(OpType::inferTypes(rules, op, types));
  return rules.resultTypes(shape, element, op->getResultTypes(), types);
}

} // namespace mlir::stablehlo
