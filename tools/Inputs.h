#pragma once

#include "hlokit/compare/Options.h"
#include "hlokit/compare/Subject.h"
#include "tools/Tool.h"

// What the commands that run a program share.

namespace hlokit::tools {

constexpr llvm::StringRef kInputHelp =
    R"(  --inputs FILE...    One .npz file, or a .npy file for each argument. Keys are matched to the
                      arguments by name, by number (arr_0, in0, ...), or else in order.
  --function NAME     The entry of a saved export, whose weights need no inputs
  --seed N            The seed of made-up inputs and of random ops (0)
  --dynamic-size N    The size of made-up inputs along every dynamic dimension
  --memory-limit MIB  Fail if a run of the interpreter needs more memory than this
)";

constexpr llvm::StringRef kVerdictHelp =
    R"(  --trials N          Make N trials
  --trial N           Make only trial N
  --atol X, --rtol X  Take no measure of rounding noise: floats agree if
                      |a - b| <= atol + rtol * |a|. One that is left out is 1e-5 or 1e-4.
)";

struct LoadedProgram {
  mlir::OwningOpRef<mlir::ModuleOp> module;
  Subject subject;
};

/// Its positional files follow those that are declared before it.
struct Inputs {
  cl::list<std::string> morePaths{cl::Positional, cl::desc("IN.npy...")};
  cl::list<std::string> paths{"inputs"};
  cl::opt<std::string> function{"function"};
  cl::opt<bool> isRandom{"random"};
  cl::opt<uint64_t> seed{"seed"};
  cl::opt<unsigned> dynamicSize{"dynamic-size", cl::init(2)}, memoryLimit{"memory-limit"};

  /// With the weights of a saved export.
  mlir::FailureOr<LoadedProgram> open(llvm::StringRef path, mlir::MLIRContext &context,
                                      bool picksFunction = true) const;

  /// Loads the files that were given, if any.
  mlir::LogicalResult fill(CompareOptions &options, const Subject &subject) const;
};

/// For the commands that give one.
struct VerdictFlags {
  cl::opt<unsigned> trials{"trials"}, onlyTrial{"trial"};
  cl::opt<double> absolute{"atol", cl::init(Tolerance().absolute)};
  cl::opt<double> relative{"rtol", cl::init(Tolerance().relative)};

  mlir::LogicalResult fill(CompareOptions &options, mlir::MLIRContext &context) const;
};

mlir::LogicalResult printReport(llvm::StringRef text, mlir::MLIRContext &context);

} // namespace hlokit::tools
