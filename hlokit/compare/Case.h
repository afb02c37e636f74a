#pragma once

#include "hlokit/arrays/Npy.h"
#include "hlokit/compare/Subject.h"

// A failure has been reported as a diagnostic.

namespace hlokit {

/// A program with all that it needs to run. It is stored as a folder with program.mlir, inputs.npz
/// and expected.npz, whose arrays are in order.
struct Case {
  /// A copy of the function's module, in which it is the public @main.
  static Case of(mlir::func::FuncOp function, Tensors inputs, Tensors expected);

  static mlir::FailureOr<Case> load(llvm::StringRef folder, mlir::MLIRContext *context);

  /// Makes the folder if need be, and leaves other files in it alone.
  mlir::LogicalResult save(llvm::StringRef folder) const;
  /// All but what is expected.
  mlir::LogicalResult saveQuestion(llvm::StringRef folder) const;

  mlir::func::FuncOp entry() const;

  mlir::OwningOpRef<mlir::ModuleOp> module;
  Tensors inputs, expected;
};

constexpr llvm::StringLiteral kCaseProgram = "program.mlir", kCaseInputs = "inputs.npz",
                              kCaseExpected = "expected.npz";

/// The cases at or below a folder, sorted. There are none in a file.
std::vector<std::string> findCases(llvm::StringRef path);

/// Gives arrays from outside the types of the results that they stand for. Tokens may be left out.
/// Throws RunError unless they are as many as `expected`, and of the same types and shapes.
Tensors asResults(llvm::ArrayRef<Array> arrays, mlir::func::FuncOp function,
                  llvm::ArrayRef<Tensor> expected);

} // namespace hlokit
