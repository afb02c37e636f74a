#pragma once

#include "hlokit/raising/Scalar.h"

#include <map>

namespace hlokit::raising {

/// Asks the interpreter what a pointwise op makes of numbers, once for each distinct question.
class ScalarFolder {
public:
  std::optional<double> fold(mlir::Operation *op, llvm::ArrayRef<double> operands);

private:
  std::map<llvm::SmallVector<uint64_t, 12>, std::optional<double>> answers;
};

/// What is known of each op of a function that is alive. Matchers ask for the same op many times.
class Facts {
public:
  /// A reader that never asks for a constant can save the time of finding them.
  enum class Constants { Found, Ignored };

  explicit Facts(ScalarFolder &folder, Constants wanted = Constants::Found)
      : folder(folder), wanted(wanted) {}

  void reserve(size_t opCount) { known.reserve(opCount); }
  /// Adds all ops of the region, with positions that grow along it.
  void addAll(mlir::Region &region);
  /// The ops that it reads must have been added.
  void add(mlir::Operation *op, int64_t position);
  void erase(mlir::Operation *op) {
    known.erase(op);
    constants.erase(op);
  }
  bool contains(mlir::Operation *op) const { return known.contains(op); }

  /// No greater than that of its users, and -1 for null. An op that is made takes the position of
  /// the one that it is put before.
  int64_t positionOf(mlir::Operation *op) const { return op ? known.lookup(op).position : -1; }
  Kind kindOf(mlir::Operation *op) const;

  /// The one number that all elements of `value` are, if that follows from constants alone.
  std::optional<double> constantOf(mlir::Value value) const {
    assert(wanted == Constants::Found);
    return constants.lookup(value.getDefiningOp());
  }

private:
  struct OfOp {
    int64_t position = -1;
    /// Worked out when it is first asked for, since users' patterns never ask.
    mutable std::optional<Kind> kind = std::nullopt;
  };
  std::optional<double> fold(mlir::Operation *op) const;

  ScalarFolder &folder;
  Constants wanted;
  llvm::DenseMap<mlir::Operation *, OfOp> known;
  llvm::DenseMap<mlir::Operation *, std::optional<double>> constants;
};

} // namespace hlokit::raising
