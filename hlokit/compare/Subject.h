#pragma once

#include "hlokit/interpreter/Interpreter.h"

namespace hlokit {

/// A function to run, with the arguments that are not the user's to give.
struct Subject {
  /// An array or a token that the user gives. A tuple counts as its leaves.
  struct Input {
    mlir::Type type;
    mlir::BlockArgument argument;
    /// Empty if it has none.
    std::string name;
  };

  llvm::SmallVector<Input> inputs() const;

  /// All that a run takes: the weights, and `inputs` in the places that they leave.
  Tensors withWeights(llvm::ArrayRef<Tensor> inputs) const;

  /// Takes the other's weights if it has none, and as many arguments. This lets a saved export be
  /// compared with the plain program that a pass made of it.
  void borrowWeights(const Subject &other);

  /// Mutable, since an op is a handle whose accessors are not const.
  mutable mlir::func::FuncOp function;
  /// By the number of their argument.
  std::map<unsigned, Tensor> weights = {};
};

/// What is left of the types when tuples are taken apart.
llvm::SmallVector<mlir::Type> flatTypes(mlir::TypeRange types);

} // namespace hlokit
