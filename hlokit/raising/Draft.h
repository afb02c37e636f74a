#pragma once

#include "hlokit/composite/Outliner.h"
#include "hlokit/raising/Constraints.h"

namespace hlokit::raising {

/// The ops that are being written to replace some values, before the rewriter accepts them. It
/// carries over what the program says of each value: its constraints and its op's annotations.
class Draft {
public:
  Draft(Outliner &outliner, const HeldConstraints &constraints,
        llvm::ArrayRef<mlir::Value> replaced)
      : replaced(replaced), outliner(outliner), constraints(constraints) {}

  mlir::stablehlo::CompositeOp composite(mlir::OpBuilder &builder, mlir::Location location,
                                         const CompositeInfo &info, mlir::ValueRange operands,
                                         Outliner::BodyBuilder body);

  /// Gives up, but lets the writing go on with a value of the right type.
  mlir::Value spoil(mlir::Value standIn) {
    isSpoiled = true;
    return standIn;
  }

  bool hasStatements() const { return constraints.isAnythingSaid(); }

  /// Whether something is said of `old` that a value in its place must repeat. What is said of a
  /// replaced value is left to the rewriter.
  bool isToRestate(mlir::Value old) const;

  bool isRestated(mlir::Value old) const { return restated.contains(old); }

  /// Notes that `old` stays in the program as it is.
  void keep(mlir::Value old) { kept.insert(old); }

  /// Says of `value` what is said of `old`, and gives the value to go on with.
  mlir::Value restate(mlir::OpBuilder &builder, mlir::Value old, mlir::Value value);
  /// The same for the result of a copy of its op, which has the annotations already.
  mlir::Value restateOfCopy(mlir::OpBuilder &builder, mlir::Value old, mlir::Value copy);

  /// A copy of the ops that compute a constant, if something is said of one; otherwise null.
  mlir::Value copyIfAnythingIsSaid(mlir::OpBuilder &builder, mlir::Value constant);

  /// Whether nothing that is said would be lost with `dying`, the ops that only the replaced values
  /// need.
  bool restatesAll(llvm::ArrayRef<mlir::Operation *> dying) const;

  llvm::SmallVector<mlir::Value, 1> replaced;
  /// With those inside decompositions, by their functions.
  llvm::SmallVector<mlir::func::FuncOp, 2> decompositions;
  bool isSpoiled = false;

private:
  Outliner &outliner;
  const HeldConstraints &constraints;
  llvm::DenseSet<mlir::Value> kept, restated;
};

} // namespace hlokit::raising
