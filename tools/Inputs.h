#pragma once

#include "hlokit/interpreter/Interpreter.h"
#include "tools/Tool.h"

// What the commands that run a program share.

namespace hlokit::tools {

constexpr llvm::StringRef kInputHelp =
    R"(  --inputs FILE...    One .npz file, or a .npy file for each argument. Keys are matched to the
                      arguments by name, by number (arr_0, in0, ...), or else in order.
  --random            Make up the inputs
  --seed N            The seed of random inputs (0)
  --dynamic-size N    Their size along dynamic dimensions (2)
  --memory-limit MIB  Fail if the run needs more memory than this
)";

/// Its positional files follow those that are declared before it.
struct Inputs {
  cl::list<std::string> morePaths{cl::Positional, cl::desc("IN.npy...")};
  cl::list<std::string> paths{"inputs"};
  cl::opt<bool> isRandom{"random"};
  cl::opt<uint64_t> seed{"seed"};
  cl::opt<unsigned> dynamicSize{"dynamic-size", cl::init(2)}, memoryLimit{"memory-limit"};

  mlir::FailureOr<Tensors> make(mlir::func::FuncOp function, bool randomByDefault) const;
  RunOptions options() const { return {.memoryLimit = int64_t(memoryLimit) << 20}; }
};

struct LoadedProgram {
  mlir::LogicalResult load(llvm::StringRef path, mlir::MLIRContext &context);

  mlir::OwningOpRef<mlir::ModuleOp> module;
  mlir::FailureOr<mlir::func::FuncOp> entry;
};

} // namespace hlokit::tools
